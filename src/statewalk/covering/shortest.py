"""Wu and Ge's MBFS: for each goal a shortest feasible path, by breadth-first search with revisits.

Their conflict check samples values; here a prefix is kept only if it has real arguments. Where
those are a sample of the possible ones, the solver looks for the paths that were missed.
"""

from collections.abc import Iterable
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from statewalk.algorithms.smt import Answer, Solver
from statewalk.covering.feasibility import FeasibilityMeasure, PathPenalty
from statewalk.covering.graph import SlicedGraph
from statewalk.covering.survey import Survey
from statewalk.covering.unrolling import Unrolling, solved_path
from statewalk.model.expressions.tree import TRUE
from statewalk.semantics.data.slicing import Firing, sliced
from statewalk.semantics.graph import ROOT, Edge, Path

_MOST_TIES = 100
"""How many equally short paths the solver lists for the measure to choose from."""
_SHARE_OF_A_QUESTION = Fraction(1, 8)
"""Of the solver's work, so that one hard goal leaves some for the others."""

_Trail = tuple["_Trail", Edge[Firing]] | None


class Shortest(NamedTuple):
    path: Path
    proved: bool
    """Whether no feasible path is shorter."""


class _Prefix(NamedTuple):
    tally: PathPenalty
    trail: _Trail


class _Arrival(NamedTuple):
    """A path to a goal, with its feasibility measure."""

    value: float
    trail: _Trail


def shortest_feasible_paths(
    survey: Survey, measure: FeasibilityMeasure | None
) -> dict[int, Shortest]:
    """For each goal that the survey reached. The measure, if any, chooses among the shortest."""
    graph = survey.graph
    found, complete_to = _breadth_first(survey, graph, measure)
    paths = {goal: found.get(goal, path) for goal, path in survey.paths.items()}
    depth = survey.system.distances([survey.system.initial])
    transitions, lower_bounds = survey.system.transitions, {}
    for goal in paths:
        origins = (depth[transitions[each].source] for each in survey.goals[goal].transitions)
        lower_bounds[goal] = max(complete_to, min(each for each in origins if each is not None)) + 1
    # A path that was found within the depth where nothing is missed is beyond doubt.
    doubtful = [g for g, path in paths.items() if len(path) >= lower_bounds[g] + (measure is None)]

    solver = Solver(survey.limits.share(_SHARE_OF_A_QUESTION).solving)
    unrolling = Unrolling(graph.system, graph.system.initial, graph.system.start, solver)
    while (
        doubtful and unrolling.length < survey.limits.depth and solver.work < survey.limits.solving
    ):
        unrolling.extend()
        for goal in [each for each in doubtful if lower_bounds[each] == unrolling.length]:
            if solver.work >= survey.limits.solving:
                break
            answers = list(
                islice(unrolling.paths(survey.goals[goal]), _MOST_TIES if measure else 1)
            )
            ties = (graph.followed(ROOT, each) for each in answers if not isinstance(each, Answer))
            paths[goal] = _best(survey, measure, [paths[goal], *filter(None, ties)])
            lower_bounds[goal] += answers == [Answer.IMPOSSIBLE]
        doubtful = [
            g
            for g in doubtful
            if unrolling.length < lower_bounds[g] <= len(paths[g]) - (not measure)
        ]
    return {goal: Shortest(path, len(path) <= lower_bounds[goal]) for goal, path in paths.items()}


def unchecked_paths(
    survey: Survey, measure: FeasibilityMeasure | None
) -> dict[int, tuple[list[int], Path | None]]:
    """With no conflict check: each goal's shortest path in the graph, guards aside.

    Its transitions come with the path that has arguments for them, if they happen to be feasible.
    """
    free = [each._replace(parameters={}, condition=TRUE) for each in survey.task.transitions]
    goals = [g._replace(disjuncts=tuple((m, TRUE) for m in g.transitions)) for g in survey.goals]
    graph = SlicedGraph(sliced(survey.task.model, transitions=free), goals)
    solver = Solver(survey.limits.share(_SHARE_OF_A_QUESTION).solving)
    results = {}
    paths, _ = _breadth_first(survey, graph, measure)
    for goal, path in sorted(paths.items()):
        transitions = [edge.action.transition for edge in path]
        steps = solved_path(survey.system, transitions, survey.goals[goal], solver)
        feasible = None if isinstance(steps, Answer) else survey.graph.followed(ROOT, steps)
        results[goal] = transitions, feasible
    return results


def _best(survey: Survey, measure: FeasibilityMeasure | None, paths: Iterable[Path]) -> Path:
    return min(
        (path for path in paths if survey.ending(path[-1].target) is not None),
        key=lambda path: (
            len(path),
            measure.of([e.action.transition for e in path]) if measure else 0,
        ),
    )


def _breadth_first(
    survey: Survey, graph: SlicedGraph, measure: FeasibilityMeasure | None
) -> tuple[dict[int, Path], int]:
    """The goals' paths, and the length up to which no feasible path was missed."""
    checked = graph is survey.graph
    wanted = set(survey.paths if checked else range(len(survey.goals)))
    start = measure.start if measure else PathPenalty(0, ())
    # Paths with the same key have the same future. A penalty of 0 is apart, as f jumps there.
    layer: dict[tuple[int, tuple[str, ...], bool], _Prefix]
    layer = {(ROOT, start.sources, True): _Prefix(start, None)}
    paths: dict[int, Path] = {}
    seen, stop, length, complete_to = {ROOT}, graph.work + survey.limits.search, 0, 0
    while layer and wanted and graph.work < stop:
        length += 1
        arrivals: dict[int, _Arrival] = {}
        before, layer = layer, {}
        for (node, _, _), (tally, trail) in before.items():
            if graph.work >= stop:
                return paths, complete_to
            for edge in graph.edges(node):
                graph.work += 1
                after = measure.after(tally, edge.action.transition) if measure else tally
                for goal in wanted.intersection(edge.goals):
                    value = measure.value(after.penalty, length) if measure else 0
                    if (goal not in arrivals or value < arrivals[goal].value) and (
                        not checked or survey.ending(edge.target) is not None
                    ):
                        arrivals[goal] = _Arrival(value, (trail, edge))
                key = edge.target, after.sources, not after.penalty
                if edge.target not in seen and (key not in layer or after < layer[key].tally):
                    layer[key] = _Prefix(after, (trail, edge))
        if complete_to == length - 1 and not any(node in graph.sampled for node, _, _ in before):
            complete_to = length
        seen.update(node for node, _, _ in layer)
        paths |= {goal: _path(trail) for goal, (_, trail) in arrivals.items()}
        wanted -= arrivals.keys()
    return paths, complete_to


def _path(trail: _Trail) -> Path:
    path = []
    while trail:
        trail, edge = trail
        path.append(edge)
    return path[::-1]
