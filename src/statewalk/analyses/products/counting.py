"""How many products there are."""

import json
import subprocess
import sys
from importlib.util import find_spec

from statewalk.algorithms.sat import OutOfEffortError
from statewalk.analyses.products.circuits.compiling import compile_circuit
from statewalk.analyses.products.rules import FeatureRules
from statewalk.analyses.products.runs import RunRules
from statewalk.model.effort import Effort, by_effort
from statewalk.model.progress import stage

# Ganak's interface has no limit, count of work or interrupt, so only a clock can stop its process.
_GANAK = """
import json, sys, pyganak
clauses, features = json.load(sys.stdin)
counter = pyganak.Counter()
counter.add_clauses(clauses)
counter.set_sampling_set(range(1, features + 1))
print(hex(counter.count()))
"""


def has_counter() -> bool:
    return find_spec("pyganak") is not None


@stage("Counting the products")
def count_products(
    rules: FeatureRules, fixed: list[int], feature_count: int, effort: Effort
) -> int | None:
    """The exact number, or None if it is undecided within the effort.

    `fixed` are literals known to hold in every product, which shorten the search.
    """
    cnf = rules.cnf.extended([literal] for literal in fixed)
    work = by_effort(effort, low=1e7, normal=3e8, high=5e9)
    try:
        first = range(1, feature_count + 1) if isinstance(rules, RunRules) else ()
        return compile_circuit(cnf, work=work, first=first).count()
    except OutOfEffortError:
        if not has_counter():
            return None
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", _GANAK],
            input=json.dumps([cnf.clauses, feature_count]),
            capture_output=True,
            text=True,
            check=True,
            timeout=by_effort(effort, low=1, normal=5, high=300),
        )
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
        return None
    return int(done.stdout.split()[-1], 16)
