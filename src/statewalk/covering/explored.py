"""A covering suite for a model that is known only by exploring it."""

from dataclasses import replace

from statewalk.conformance.claims import NO_WAY_TO_END, fewest_steps
from statewalk.covering.exploration import Exploration, limits_for
from statewalk.covering.fixed_tests import AS_PLANNED
from statewalk.covering.guidance import Guide
from statewalk.covering.summary import covering
from statewalk.covering.tours import merged
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import LimitError
from statewalk.model.guarantees import Goals
from statewalk.model.kinds import Model
from statewalk.model.semantics import Action
from statewalk.model.suite import ListedTests, Suite, Test
from statewalk.model.words import counted
from statewalk.semantics.classes.model import ClassModel
from statewalk.semantics.explored import ExploredModel
from statewalk.semantics.graph import StateGraph
from statewalk.semantics.monitor import Monitor
from statewalk.validation.classes import class_warnings


def explored_suite(model: ExploredModel, *, effort: Effort, reset_cost: int, seed: int) -> Suite:
    graph = model.with_effort(effort).graph.copy()
    goals, whole, searched = set(graph.covering_edges), graph.exhausted, len(graph)
    # A step of the user's own code costs far more than one of a table, and merging only shortens.
    if isinstance(model, ClassModel) and not whole:
        graph.most_expanded = 2 * graph.expanded
    limits = limits_for(effort)
    search = by_effort(effort, low=100_000, normal=300_000, high=limits.search)
    exploration = Exploration(graph, limits._replace(search=search))
    exploration.collect_paths(sorted(goals), goals)
    paths, shortest = merged(Guide(exploration), reset_cost=reset_cost, seed=seed)
    shortest &= graph.expanded < graph.most_expanded  # or the proof overlooked some steps
    monitor = Monitor(model.semantics)
    tests = [followed(monitor, [edge.action for edge in path]) for path in paths]
    claim = "" if whole else f" that were found among {counted(searched, 'configuration')}"
    claim += fewest_steps(reset_cost) if shortest and tests else ""
    claim += provisos(tests, has_ids=model.semantics.has_ids)
    why = NO_WAY_TO_END if whole else "no way to end a test afterwards was found"
    missed = {str(goal): why for goal in sorted(goals - exploration.paths.keys())}
    missed |= never_enabled(model, graph, whole=whole)
    met = list(map(str, exploration.paths))
    fates = Goals(met, unreachable=missed) if whole else Goals(met, undecided=missed)
    suite = covering(model, ListedTests(tests), fates, "transition", claim, {"shortest": shortest})
    return replace(suite, notes=(*suite.notes, *_lines_left_out(model)))


def provisos(tests: list[Test], *, has_ids: bool) -> str:
    """What a guarantee assumes of the system's choices."""
    if any(test.outputs is None for test in tests):
        return AS_PLANNED + " and gives no id twice" * has_ids
    return ", provided that the system gives no id twice" * has_ids


def never_enabled(model: Model, graph: StateGraph[Action], *, whole: bool) -> dict[str, str]:
    """The inputs that no known edge takes, each with the reason."""
    taken = {edge.action.input for edge in graph.known_edges()}
    why = "it is never enabled" if whole else "it was never found enabled"
    return {name: why for name in model.inputs if name not in taken}


def followed(monitor: Monitor, actions: list[Action]) -> Test:
    """The test of these actions, unless a run would have to give up on it part of the way."""
    test = monitor.completed(actions)
    if len(monitor.configurations) > (most := monitor.semantics.most_followed):
        raise LimitError(
            f"in one test, the system's choices leave more than {most:,} configurations possible",
            hint="Return what it chose, or choose among fewer options.",
        )
    return test


def _lines_left_out(model: ExploredModel) -> list[str]:
    found = class_warnings(model) if isinstance(model, ClassModel) else ()
    return [f"{each.where}: {each.message}." for each in found if each.kind == "unreached-line"]
