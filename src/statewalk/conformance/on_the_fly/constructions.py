"""The two constructions, and the limits on their size."""

from collections.abc import Callable, Iterator

import numpy as np

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.conformance.chaining import Chains
from statewalk.conformance.harmonised import write_words
from statewalk.conformance.obligations import NO_OBLIGATIONS, Obligations
from statewalk.conformance.on_the_fly.separators import Chooser, separate
from statewalk.conformance.on_the_fly.tree import (
    NONE,
    Tree,
    TreeFullError,
    append,
    converge,
)
from statewalk.conformance.plans import Plan
from statewalk.conformance.sizing import estimated_symbols
from statewalk.conformance.specification import Job
from statewalk.conformance.walks import batch_ranges
from statewalk.model.arrays import Longs, offsets_of
from statewalk.model.errors import LimitError
from statewalk.model.machine import UNSPECIFIED

MAX_STATES = 4_000
"""Each word's end is compared with every state, by a table of all pairs."""

MAX_NODES = 40_000_000
"""The tree is held in memory, at about 50 bytes a node."""

MAX_COMPARISONS = 5e10
"""The steps after the state cover, times the states: a minute or two of work."""

_COVER_WEIGHT = 30
"""The cover's own identifiers cost the most, as each pair of states is searched step by step."""

_PART_STEPS = 4_000_000


def h_plan(job: Job, identifiers: Obligations) -> Plan:
    """The H method (Dorofeeva, El-Fakih and Yevtushenko, 2005).

    The paper leaves the choice of each new separator open. Taking the one that adds least now often
    loses to HSI in the end. Taking it from HSI's `identifiers` never does, so both are tried.
    """
    sources = [NO_OBLIGATIONS] + [identifiers] * job.spec.fully_specified
    symbols = _checked_size(job, identifiers)
    plans = (_grown(job, symbols, source, _h) for source in sources)
    return min(plans, key=lambda plan: plan.cost)


def spyh_plan(job: Job, identifiers: Obligations) -> Plan:
    """The SPYH method (Soucha and Bogdanov, 2018). The identifiers only serve to size it.

    Transitions are verified in order of the lengths of their two states' cover words, summed.
    """
    spec = job.spec
    symbols, transitions = _checked_size(job, identifiers), np.argwhere(spec.frontier)
    lengths = spec.depth[transitions[:, 0]] + spec.depth[spec.target[spec.frontier]]
    in_order = np.ascontiguousarray(transitions[np.argsort(lengths, kind="stable")])
    return _grown(job, symbols, NO_OBLIGATIONS, _spyh, in_order)


def _checked_size(job: Job, identifiers: Obligations) -> float:
    states, symbols = job.spec.state_count, estimated_symbols(job, identifiers)
    if states > MAX_STATES:
        raise _refused(f"the limit is {MAX_STATES:,} states, where this model has {states:,}")
    in_cover = int(identifiers.lengths.sum())
    if symbols + in_cover > MAX_NODES:
        raise _refused(
            f"the limit is {MAX_NODES:.1e} steps, where this needs {symbols + in_cover:.1e}"
        )
    if (work := states * (symbols + _COVER_WEIGHT * in_cover)) > MAX_COMPARISONS:
        raise _refused(
            f"the limit is {MAX_COMPARISONS:.0e} comparisons, where this needs {work:.1e}"
        )
    return symbols + in_cover


def _refused(reason: str) -> LimitError:
    return LimitError(
        f"this method holds all its tests in memory to compare them state by state, and {reason}",
        hint="Leave out --method, or use --method hsi: neither has such a limit.",
    )


def _grown(
    job: Job, symbols: float, source: Obligations, construct: Callable[..., None], *more: Longs
) -> Plan:
    spec = job.spec
    work = symbols * (spec.state_count + 20 * spec.input_count)
    # Memory that is never touched costs nothing, so the first guess is generous.
    room = int(4 * symbols) + 2 * spec.state_count
    while True:
        room = min(room, MAX_NODES)
        tree, by = Tree.of_cover(spec, room), Chooser.of(job, source, room)
        try:
            sized(construct, work)(tree, by, min(job.extra_states, room), *more)
        except TreeFullError:
            if room == MAX_NODES:
                raise _refused(f"they have outgrown the limit of {MAX_NODES:.1e} steps") from None
            room *= 4
        else:
            return _plan(job, tree)


def _plan(job: Job, tree: Tree) -> Plan:
    nodes, size = tree.nodes, tree.size[0]
    leaves = np.flatnonzero((nodes.after.symbol[:size] == NONE) & (nodes.depth[:size] > 0))
    offsets = offsets_of(nodes.depth[leaves])

    def parts() -> Iterator[Chains]:
        for first, stop in batch_ranges(offsets, _PART_STEPS):
            within = offsets[first : stop + 1] - offsets[first]
            written = np.empty(within[-1], dtype=np.int32)
            sized(write_words, len(written))(
                nodes.parent, nodes.symbol, leaves[first:stop], within, written
            )
            start = np.full(stop - first, job.spec.machine.initial)
            yield Chains.unlinked(Obligations.packed(written, within, start))

    cost = int(offsets[-1]) + job.reset_cost * len(leaves)
    return Plan(parts, cost, cost)


@lean_kernel
def _h(tree: Tree, by: Chooser, extra_states: int) -> None:
    """The paper's four steps. Nothing converges, so each node is a class of its own."""
    state_count, input_count = tree.target.shape
    # 1. The state cover, followed by every word of up to k + 1 inputs.
    begin, end = 0, state_count
    for _ in range(extra_states + 1):
        for node in range(begin, end):
            for symbol in range(input_count):
                if tree.target[tree.classes.state[node], symbol] != UNSPECIFIED:
                    _step(tree, by, node, symbol)
        begin, end = end, int(tree.size[0])
        if begin == end:
            break
    # 2. The cover's words are set apart from each other.
    for state in range(state_count):
        separate(tree, by, state, _cover_as_rivals(tree, by, state + 1))
    # 3. So are the others from those. The longest go first: their tests often serve their prefixes.
    for node in range(end - 1, state_count - 1, -1):
        separate(tree, by, node, _cover_as_rivals(tree, by, 0))
    # 4. And from their own prefixes.
    for node in range(end - 1, state_count - 1, -1):
        count, prefix = 0, tree.nodes.parent[node]
        while prefix >= state_count:
            by.rivals[count] = prefix
            count, prefix = count + 1, tree.nodes.parent[prefix]
        separate(tree, by, node, count)


@lean_kernel
def _spyh(tree: Tree, by: Chooser, extra_states: int, transitions: Longs) -> None:
    for state in range(len(tree.target)):
        separate(tree, by, state, _cover_as_rivals(tree, by, state + 1))
    for row in range(len(transitions)):
        source, symbol = transitions[row, 0], transitions[row, 1]
        by.path[0, 0], by.path[0, 1] = _step(tree, by, source, symbol), tree.target[source, symbol]
        _verify(tree, by, extra_states)
        converge(tree, source, symbol, by.frames)


@lean_kernel
def _verify(tree: Tree, by: Chooser, extra_states: int) -> None:
    """Follow a transition and its target's cover word by every word of up to k inputs, and set each
    class on the way apart from the cover and from those before it, on both sides.
    """
    (state_count, input_count), path = tree.target.shape, by.path
    level = path[0, 2] = 0
    while level >= 0:
        symbol = int(path[level, 2])
        for side in range(2):
            if symbol == 0 and path[level, side] >= state_count:
                count = _cover_as_rivals(tree, by, 0)
                for earlier in range(2 * level):
                    by.rivals[count + earlier] = path[earlier // 2, earlier % 2]
                separate(tree, by, int(path[level, side]), count + 2 * level)
        path[level, 2] += 1
        if symbol == input_count or level == extra_states:
            level -= 1
        elif tree.target[tree.classes.state[path[level, 0]], symbol] != UNSPECIFIED:
            for side in range(2):
                path[level + 1, side] = _step(tree, by, int(path[level, side]), symbol)
            level += 1
            path[level, 2] = 0


@lean_kernel
def _step(tree: Tree, by: Chooser, class_: int, symbol: int) -> int:
    by.word[0] = symbol
    return append(tree, class_, by.word, 1)


@lean_kernel
def _cover_as_rivals(tree: Tree, by: Chooser, first: int) -> int:
    for state in range(first, len(tree.target)):
        by.rivals[state - first] = state
    return len(tree.target) - first
