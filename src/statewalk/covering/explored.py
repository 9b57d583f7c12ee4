"""A covering suite for a model that is known only by exploring it."""

from statewalk.conformance.claims import NO_WAY_TO_END, fewest_steps
from statewalk.covering.exploration import Exploration, limits_for
from statewalk.covering.guidance import Guide
from statewalk.covering.summary import covering
from statewalk.covering.tours import merged
from statewalk.model.effort import Effort
from statewalk.model.guarantees import Goals
from statewalk.model.suite import ListedTests, Suite
from statewalk.model.words import counted
from statewalk.semantics.explored import ExploredModel
from statewalk.semantics.monitor import Monitor


def explored_suite(model: ExploredModel, *, effort: Effort, reset_cost: int, seed: int) -> Suite:
    graph = model.explore(effort)
    goals, whole, searched = set(graph.covering_edges), graph.exhausted, len(graph)
    exploration = Exploration(graph, limits_for(effort))
    exploration.collect_paths(sorted(goals), goals)
    paths, shortest = merged(Guide(exploration), reset_cost=reset_cost, seed=seed)
    monitor = Monitor(model.semantics)
    tests = [monitor.completed([edge.action for edge in path]) for path in paths]
    claim = "" if whole else f" that were found among {counted(searched, 'configuration')}"
    claim += fewest_steps(reset_cost) if shortest and tests else ""
    if any(test.outputs is None for test in tests):
        claim += ", provided that the system chooses as the tests were planned"
    why = NO_WAY_TO_END if whole else "no way to end a test afterwards was found"
    missed = {str(goal): why for goal in sorted(goals - exploration.paths.keys())}
    met = list(map(str, exploration.paths))
    fates = Goals(met, unreachable=missed) if whole else Goals(met, undecided=missed)
    return covering(model, ListedTests(tests), fates, "transition", claim, {"shortest": shortest})
