"""Best-first search for one goal, steered by how far the variables are from its condition."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from heapq import heappop, heappush
from itertools import count
from operator import itemgetter

from statewalk.covering.graph import SlicedGraph
from statewalk.model.errors import LimitError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import Evaluator, defined, evaluator, substituted
from statewalk.model.expressions.linear import comparisons, gap, kind_of, linear
from statewalk.model.expressions.operators import COMPARISONS
from statewalk.model.expressions.tree import TRUE, Apply, Expression, names_in, negated
from statewalk.semantics.data.arguments import Arguments, Row
from statewalk.semantics.data.slicing import Firing
from statewalk.semantics.graph import Edge, Path, Tree, path_to

_DISTANCE_WEIGHT = 6
"""How many steps a search will spend to bring a comparison one unit nearer to holding."""
_REPEAT_PENALTY = 8
"""For a node that differs from an earlier one only in variables that the goal does not read."""
_REPEATS_PER_STEP = 2
"""The penalty grows slowly with the repeats: such nodes may be the only way on."""
_MOST_CONDITIONS = 8
"""Each is evaluated at every node, so a goal with many is steered to by its first few."""


class Heuristic:
    """Points to states where conditions on the variables hold, from which a goal is near."""

    def __init__(
        self, graph: SlicedGraph, goal: int, subgoals: Sequence[tuple[int, Expression]]
    ) -> None:
        system = graph.system
        self.graph = graph
        self.goal = goal
        self._transitions_left = system.distances({state for state, _ in subgoals}, backwards=True)
        conditions = dict.fromkeys(condition for _, condition in subgoals)
        self._conditions = list(conditions)[:_MOST_CONDITIONS]
        variables = system.variable_domains
        self._distance = _joined(
            min, [_distance(condition, variables) for condition in self._conditions]
        )
        self._read = set(names_in(*self._conditions))
        self._widened: set[int] = set()
        self._setter = cache(self._setter_of)
        slots = [slot for slot, name in enumerate(variables) if name in self._read]
        self.values_read: Callable[[Row], object] = itemgetter(*slots) if slots else len
        self._distances: dict[object, int] = {}

    def distance(self, node: int) -> int:
        """The branch distance: how far the variables are from meeting a condition."""
        values = self.graph.values[node]
        if (distance := self._distances.get(read := self.values_read(values))) is None:
            try:
                distance = int(self._distance(values))
            except LimitError:
                distance = 0
            self._distances[read] = distance
        return distance

    def estimate(self, node: int) -> int | None:
        transitions = self._transitions_left[self.graph.states[node]]
        return None if transitions is None else transitions + _DISTANCE_WEIGHT * self.distance(node)

    def edges(self, node: int) -> list[Edge[Firing]]:
        """A node's edges, with more where an argument can set a variable just as it is needed."""
        graph, values = self.graph, self.graph.values[node]
        edges = graph.edges(node)
        if node not in graph.sampled or node in self._widened:
            return edges
        self._widened.add(node)
        for transition in graph.system.leaving[graph.states[node]]:
            if not (setter := self._setter(transition)):
                continue
            with suppress(LimitError):
                steps = [Firing(transition, row[len(values) :]) for row in setter.rows(values).rows]
                graph.work += setter.take_work() + len(steps)
                if steps:
                    after = graph.semantics.after
                    nearest = min(steps, key=lambda step: self._distance(after(values, step)))
                    graph.followed(node, [nearest])
        return edges

    def _setter_of(self, number: int) -> Arguments | None:
        system = self.graph.system
        transition = system.transitions[number]
        values = (transition.updates[name] for name in self._read & transition.updates.keys())
        if transition.parameters.keys().isdisjoint(names_in(*values)):
            return None
        after = (substituted(each, transition.updates) for each in comparisons(*self._conditions))
        return Arguments(
            system.domains(number),
            [*transition.parameters],
            transition.condition,
            self.graph.solver,
            hints=[*after],
        )


def heuristic_for(graph: SlicedGraph, goal: int) -> Heuristic:
    system = graph.system
    subgoals = [
        (system.transitions[m].source, system.asked_of_variables(m, predicate))
        for m, predicate in graph.goals[goal].disjuncts
    ]
    return Heuristic(graph, goal, subgoals)


def best_first(
    heuristic: Heuristic, starts: Iterable[int], limit: int, *, avoided: Container[int] = ()
) -> Path | None:
    """Best first from any start to the heuristic's goal, not ending on an `avoided` node."""
    graph, order = heuristic.graph, count()
    tree: Tree = dict.fromkeys(starts)
    waiting: list[tuple[int, int, int, int]] = []
    had: dict[tuple[object, ...], int] = {}

    def offer(node: int, depth: int) -> None:
        if (estimate := heuristic.estimate(node)) is not None:
            projection = graph.states[node], heuristic.values_read(graph.values[node])
            repeats = had[projection] = had.get(projection, -1) + 1
            penalty = repeats and _REPEAT_PENALTY + repeats // _REPEATS_PER_STEP
            heappush(waiting, (depth + estimate + penalty, next(order), depth, node))

    for node in tree:
        offer(node, 0)
    stop = graph.work + limit
    while waiting and graph.work < stop:
        _, _, depth, node = heappop(waiting)
        for edge in heuristic.edges(node):
            if heuristic.goal in edge.goals and edge.target not in avoided:
                return [*path_to(tree, node), edge]
            if edge.target not in tree:
                tree[edge.target] = edge
                graph.work += 1
                offer(edge.target, depth + 1)
    return None


_DISTANCES: dict[str, Callable[[int], int]] = {
    "==": abs,
    "!=": lambda difference: int(difference == 0),
    "<": lambda difference: max(0, difference + 1),
    "<=": lambda difference: max(0, difference),
    ">": lambda difference: max(0, 1 - difference),
    ">=": lambda difference: max(0, -difference),
}


def _distance(condition: Expression, variables: Mapping[str, Domain]) -> Evaluator:
    """Korel's branch distance: 0 where the condition holds."""
    match condition:
        case Apply("and" | "or" as joiner, operands):
            return _joined(
                sum if joiner == "and" else min, [_distance(x, variables) for x in operands]
            )
        case Apply("not", (Apply("and" | "or" as joiner, operands),)):
            distances = [_distance(negated(operand), variables) for operand in operands]
            return _joined(min if joiner == "and" else sum, distances)
        case Apply("not", (Apply(operator) as inner,)) if operator in COMPARISONS:
            return _distance(negated(inner), variables)
    if defined(condition) != TRUE:
        return lambda _: 0
    slots = {name: slot for slot, name in enumerate(variables)}
    if (
        isinstance(condition, Apply)
        and condition.operator in COMPARISONS
        and kind_of(condition.operands[0], variables) is int
        and not any(" " in name for name in names_in(condition))  # history variables hold labels
    ):
        difference, distance = evaluator(gap(condition), slots), _DISTANCES[condition.operator]
        form = linear(gap(condition))
        stride = max([1, *(abs(weight) for _, weight in form.weights)]) if form else 1
        return lambda values: -(-distance(difference(values)) // stride)
    holds = evaluator(condition, slots)
    return lambda values: not holds(values)


def _joined(join: Callable[[list[int]], int], distances: list[Evaluator]) -> Evaluator:
    def distance(values: Sequence[object]) -> int:
        return join([each(values) for each in distances])

    return distance
