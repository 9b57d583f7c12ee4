"""Making a failing walk shorter and its values simpler, by running variants of it.

The model rules out and repairs variants for free, so only valid tests cost a rerun.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import Value
from statewalk.running.online.places import Edge, PlaceGraph, RouteSearch

_EVERY_CUT_UP_TO = 12


class OutOfRerunsError(Exception):
    """Raised by `failing_steps` when no more reruns may be spent."""


class Shrinker:
    def __init__(
        self,
        graph: PlaceGraph,
        domains: Callable[[int], Mapping[str, Domain]],
        failing_steps: Callable[[Sequence[Edge]], int],
        path: Sequence[Edge],
    ) -> None:
        """`failing_steps` runs a path, and says at which step it fails alike, or else 0.

        It is given only paths simpler than `best`, so the last that failed is the result.
        """
        self._graph, self._domains, self._failing_steps = graph, domains, failing_steps
        self.best = list(path)
        self._tried: set[tuple[object, ...]] = set()

    def shrink(self) -> None:
        before = None
        while before is not self.best:
            before = self.best
            self._shorten()
            for step in range(len(self.best)):
                for position in range(len(self.best[step].args) if step < len(self.best) else 0):
                    self._simplify(step, position)

    def _shorten(self) -> None:
        # Most faults depend only on the last few steps, so first go straight to those.
        kept = 1
        while kept < len(self.best) and not self._cut(0, len(self.best) - kept):
            kept *= 2
        size = len(self.best) // 2
        while size:
            first = 0
            while first + size < len(self.best):
                if not self._cut(first, first + size):
                    first += 1 if len(self.best) <= _EVERY_CUT_UP_TO else size
            size = size - 1 if len(self.best) <= _EVERY_CUT_UP_TO else size // 2

    def _cut(self, first: int, stop: int) -> bool:
        """Try to replace some steps by the shortest way to the next one's move, or by nothing."""
        before, after = self.best[:first], self.best[stop:]
        search = RouteSearch(self._graph, self.best[first].source, ())
        bridge = search.route(lambda edge: edge.move == after[0].move)[:-1]
        return self._try(before + bridge + after) or self._try(before + after)

    def _simplify(self, step: int, position: int) -> None:
        """Bisect an argument's way to its simplest value."""
        if step >= len(self.best) or position >= len(self.best[step].args):
            return
        edge = self.best[step]
        domain = list(self._domains(edge.move).values())[position]
        value = edge.args[position]

        def fails_with(other: Value) -> bool:
            args = (*edge.args[:position], other, *edge.args[position + 1 :])
            changed = self._graph.edge(edge.source, edge.move, args)
            return bool(changed and self._try([*self.best[:step], changed, *self.best[step + 1 :]]))

        if domain.choices or domain.kind is bool:
            any(map(fails_with, domain.values[: domain.values.index(value)]))
        elif isinstance(value, str):
            length = _least(len(value), lambda n: fails_with("a" * n) or fails_with(value[:n]))
            fails_with("a" * length)
        else:
            simplest = domain.nearest(0)
            sign = 1 if value > simplest else -1
            _least(abs(value - simplest), lambda distance: fails_with(simplest + sign * distance))

    def _try(self, wanted: Sequence[Edge]) -> bool:
        path = list(self._repaired(wanted))
        if not path or self._complexity(path) >= self._complexity(self.best):
            return False
        key = tuple((int(self._graph.machine.input[edge.move]), edge.args) for edge in path)
        if key in self._tried:
            return False
        self._tried.add(key)
        if steps := self._failing_steps(path):
            self.best = path[:steps]
        return bool(steps)

    def _repaired(self, wanted: Sequence[Edge]) -> Iterator[Edge]:
        """The steps as far as the model allows: with other arguments, or else left out."""
        place = self._graph.start
        for step in wanted:
            edge = step if step.source == place else self._stand_in(place, step)
            if edge:
                yield edge
                place = edge.target

    def _stand_in(self, place: int, step: Edge) -> Edge | None:
        graph, inputs = self._graph, self._graph.machine.input
        if edge := graph.edge(place, step.move, step.args):
            return edge
        alike = [x for x in graph.edges(place) if inputs[x.move] == inputs[step.move]]
        same_move = (each for each in alike if each.move == step.move)
        same_args = filter(None, (graph.edge(place, each.move, step.args) for each in alike))
        return next(same_move, None) or next(same_args, None)

    def _complexity(self, path: Sequence[Edge]) -> tuple[int, list[tuple[int, int]]]:
        values = (
            _distance(value, domain)
            for edge in path
            if edge.args
            for value, domain in zip(edge.args, self._domains(edge.move).values(), strict=True)
        )
        return len(path), list(values)


def _distance(value: Value, domain: Domain) -> tuple[int, int]:
    """How far a value is from the simplest of its type."""
    if domain.choices:
        return domain.choices.index(value), 0
    if isinstance(value, str):
        return len(value), len(value) - value.count("a")
    return abs(value - domain.nearest(0)), 0


def _least(known: int, holds: Callable[[int], bool]) -> int:
    """The least number that bisection finds to hold, given one that does."""
    if known == 0 or holds(0):
        return 0
    low = 0
    while known - low > 1:
        middle = (low + known) // 2
        low, known = (low, middle) if holds(middle) else (middle, known)
    return known
