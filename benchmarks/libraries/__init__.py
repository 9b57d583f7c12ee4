"""Real stateful libraries, each with a model written from its documentation, and an adapter.

A module has `Model`, `System`, and in `CODE` the library's classes that get mutated.
"""

TUNED_ON = (
    "ordered_dict",
    "sorted_list",
    "ttl_cache",
    "buffered_file",
    "indexed_set",
    "interval_tree",
)
KEPT_ASIDE = "priority_queue", "trie"
"""No choice in the design of the fault-seeking tests may rest on these."""
