"""Making a failing walk shorter and its values simpler, by running variants of it.

The model rules out and repairs variants for free, so only valid tests cost a rerun.
"""

from collections.abc import Callable, Iterator, Mapping

from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import Value
from statewalk.model.semantics import Action
from statewalk.semantics.graph import ROOT, BreadthFirst, Edge, Path, StateGraph

_EVERY_CUT_UP_TO = 12


class OutOfRerunsError(Exception):
    """Raised by `failing_steps` when no more reruns may be spent."""


class Shrinker:
    def __init__(
        self,
        graph: StateGraph[Action],
        failing_steps: Callable[[Path], int],
        path: Path,
        most_searched: float,
    ) -> None:
        """`failing_steps` runs a path, and says at which step it fails alike, or else 0.

        It is given only paths simpler than `best`, so the last that failed is the result.
        """
        self._graph, self._failing_steps = graph, failing_steps
        self._most_searched = most_searched
        self.best = list(path)
        self._tried: set[tuple[object, ...]] = set()

    def shrink(self) -> None:
        before = None
        while before is not self.best:
            before = self.best
            self._shorten()
            for step, edge in enumerate(self.best):
                for name in self._domains(edge):
                    self._simplify(step, name)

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
        """Try to replace some steps by the shortest way to the next one, or by nothing."""
        before, after = self.best[:first], self.best[stop:]
        search = BreadthFirst(self._graph.edges, [self.best[first].source])
        found = search.nearest(lambda edge: edge.goals == after[0].goals, self._most_searched)
        bridge = search.path_through(found[0])[:-1] if found else []
        return self._try(before + bridge + after) or self._try(before + after)

    def _simplify(self, step: int, name: str) -> None:
        """Bisect an argument's way to its simplest value."""
        if step >= len(self.best) or name not in self.best[step].action.args:
            return
        edge = self.best[step]
        domain, value = self._domains(edge)[name], edge.action.args[name]
        if value not in domain:  # it stands for one that the system chose
            return

        def fails_with(other: Value) -> bool:
            action = Action(edge.action.input, {**edge.action.args, name: other})
            changed = self._graph.taken(edge.source, action, edge.goals)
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

    def _try(self, wanted: Path) -> bool:
        path = list(self._repaired(wanted))
        if not path or self._complexity(path) >= self._complexity(self.best):
            return False
        key = tuple(str(edge.action) for edge in path)
        if key in self._tried:
            return False
        self._tried.add(key)
        if steps := self._failing_steps(path):
            self.best = path[:steps]
        return bool(steps)

    def _repaired(self, wanted: Path) -> Iterator[Edge[Action]]:
        """The steps as far as the model allows: with other arguments, or else left out."""
        node = ROOT
        for step in wanted:
            if edge := step if step.source == node else self._substitute(node, step):
                yield edge
                node = edge.target

    def _substitute(self, node: int, step: Edge[Action]) -> Edge[Action] | None:
        graph = self._graph
        alike = (edge for edge in graph.edges(node) if edge.goals == step.goals)
        same = graph.taken(node, step.action, step.goals)
        return same or next(alike, None) or graph.taken(node, step.action)

    def _domains(self, edge: Edge[Action]) -> Mapping[str, Domain]:
        return self._graph.semantics.domains(edge.action.input)

    def _complexity(self, path: Path) -> tuple[int, list[tuple[int, int]]]:
        values = (
            _distance(edge.action.args[name], domain)
            for edge in path
            for name, domain in self._domains(edge).items()
        )
        return len(path), list(values)


def _distance(value: Value, domain: Domain) -> tuple[int, int]:
    """How far a value is from the simplest of its type."""
    if value not in domain:
        return 0, 0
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
