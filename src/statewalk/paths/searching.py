"""Searches through a space of configurations, each within a stated amount of work."""

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import count

from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import Evaluator, defined, evaluator
from statewalk.model.expressions.linear import gap, kind_of
from statewalk.model.expressions.operators import COMPARISONS
from statewalk.model.expressions.tree import TRUE, Apply, Expression, all_of, names_in, negated
from statewalk.paths.arguments import Row
from statewalk.paths.space import ROOT, Edge, Path, Space

Tree = dict[int, Edge | None]
"""For each node found, the edge that it was found by; None for where the search began."""

_MISS_WEIGHT = 6
"""How many steps a search will spend to bring a comparison one unit nearer to holding."""
_REPEAT_PENALTY = 8


def path_to(tree: Tree, node: int) -> Path:
    path = []
    while edge := tree[node]:
        path.append(edge)
        node = edge.source
    return path[::-1]


def layers(space: Space, tree: Tree, limit: int) -> Iterator[list[Edge]]:
    """Breadth first from the tree's nodes: all the edges that leave each depth in turn."""
    layer, stop = list(tree), space.work + limit
    while layer and space.work < stop:
        edges: list[Edge] = []
        for node in layer:
            edges += space.edges(node)
            if space.work >= stop:
                break
        layer = []
        for edge in edges:
            if edge.target not in tree:
                tree[edge.target] = edge
                layer.append(edge.target)
        yield edges


def sweep(space: Space, wanted: Iterable[int], patience: int, *, only_new_values: bool) -> None:
    """Explore from the start until all is seen, or `patience` work has shown no new goal.

    With `only_new_values`, a node counts only if it gives some variable a value that it has
    not had in that state (Lipovetzky and Geffner's width 1), which gets much deeper.
    """
    missing = set(wanted) - space.sightings.keys()
    queue, queued = deque([ROOT]), {ROOT}
    had: list[set[tuple[int, object]]] = [set() for _ in space.system.live]
    stop = space.work + patience
    while queue and missing and space.work < stop:
        for edge in space.edges(queue.popleft()):
            if not missing.isdisjoint(edge.goals):
                missing.difference_update(edge.goals)
                stop = space.work + patience
            if (node := edge.target) in queued:
                continue
            queued.add(node)
            if only_new_values:
                values = had[space.states[node]]
                if values and values.issuperset(enumerate(space.values[node])):
                    continue
                values.update(enumerate(space.values[node]))
            queue.append(node)


class Compass:
    """Estimates how far a configuration is from a goal, in moves and in values."""

    def __init__(self, space: Space, goal: int) -> None:
        system, places = space.system, space.goals[goal].places
        self.space = space
        self.goal = goal
        self.moves_left = system.distances(
            {system.moves[m].source for m, _ in places}, backwards=True
        )
        self._misses: list[Evaluator] = []
        read: set[str] = set()
        variables = {name: variable.domain for name, variable in system.variables.items()}
        for move, wish in places[:8]:
            condition = all_of([system.moves[move].condition, wish])
            self._misses.append(_miss(condition, variables))
            read.update(names_in(condition))
        self.slots = [slot for slot, name in enumerate(system.variables) if name in read]

    def miss(self, node: int) -> int:
        """How far the variables are from meeting the goal's condition."""
        values = self.space.values[node]
        return int(min([miss(values) for miss in self._misses]))

    def estimate(self, node: int) -> int | None:
        moves = self.moves_left[self.space.states[node]]
        return None if moves is None else moves + _MISS_WEIGHT * self.miss(node)


def hunt(
    compass: Compass, starts: Iterable[int], limit: int, *, shunned: Container[int] = ()
) -> Path | None:
    """Best first from any of the starts to the compass's goal, not ending on a `shunned` node."""
    space, order = compass.space, count()
    tree: Tree = dict.fromkeys(starts)
    waiting: list[tuple[int, int, int, int]] = []
    had: set[tuple[object, ...]] = set()

    def offer(node: int, depth: int) -> None:
        if (estimate := compass.estimate(node)) is not None:
            values = space.values[node]
            essence = (space.states[node], *[values[slot] for slot in compass.slots])
            penalty = _REPEAT_PENALTY if essence in had else 0
            had.add(essence)
            heappush(waiting, (depth + estimate + penalty, next(order), depth, node))

    for node in tree:
        offer(node, 0)
    stop = space.work + limit
    while waiting and space.work < stop:
        _, _, depth, node = heappop(waiting)
        for edge in space.edges(node):
            if compass.goal in edge.goals and edge.target not in shunned:
                return [*path_to(tree, node), edge]
            if edge.target not in tree:
                tree[edge.target] = edge
                space.work += 1
                offer(edge.target, depth + 1)
    return None


_MISSES: dict[str, Callable[[int], int]] = {
    "==": abs,
    "!=": lambda difference: int(difference == 0),
    "<": lambda difference: max(0, difference + 1),
    "<=": lambda difference: max(0, difference),
    ">": lambda difference: max(0, 1 - difference),
    ">=": lambda difference: max(0, -difference),
}


def _miss(condition: Expression, variables: Mapping[str, Domain]) -> Evaluator:
    """Korel's branch distance: 0 where the condition holds. Parameters are taken to oblige."""
    match condition:
        case Apply("and" | "or" as joiner, operands):
            return _joined(sum if joiner == "and" else min, [_miss(x, variables) for x in operands])
        case Apply("not", (Apply("and" | "or" as joiner, operands),)):
            misses = [_miss(negated(operand), variables) for operand in operands]
            return _joined(min if joiner == "and" else sum, misses)
        case Apply("not", (Apply(operator) as inner,)) if operator in COMPARISONS:
            return _miss(negated(inner), variables)
    if not variables.keys() >= {*names_in(condition)} or defined(condition) != TRUE:
        return lambda _: 0
    slots = {name: slot for slot, name in enumerate(variables)}
    if (
        isinstance(condition, Apply)
        and condition.operator in COMPARISONS
        and kind_of(condition.operands[0], variables) is int
        and not any(" " in name for name in names_in(condition))  # a monitor's numbers are labels
    ):
        difference, miss = evaluator(gap(condition), slots), _MISSES[condition.operator]
        return lambda values: miss(difference(values))
    holds = evaluator(condition, slots)
    return lambda values: not holds(values)


def _joined(join: Callable[[list[int]], int], misses: list[Evaluator]) -> Evaluator:
    def miss(values: Row) -> int:
        return join([each(values) for each in misses])

    return miss
