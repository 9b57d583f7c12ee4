"""Making a failing test shorter and its values simpler, by running variants of it.

The model rules out and repairs variants for free, so only valid tests cost a rerun.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from statewalk.model.expressions.domains import Domain
from statewalk.model.semantics import Action
from statewalk.semantics.graph import ROOT, BreadthFirst, Edge, Path, StateGraph

_EVERY_CUT_UP_TO = 12
_MOST_SUBSTITUTES = 20
_MOST_TRIED_IN_TURN = 4
"""Of simpler values. Among more, bisection looks for the simplest that still fails."""


class Shrinker:
    def __init__(
        self,
        graph: StateGraph[Action],
        failing_steps: Callable[[Path], int],
        path: Path,
        search_work: int,
    ) -> None:
        """`failing_steps` runs a path, and says at which step it fails alike, or else 0.

        It is given only paths simpler than `best`, so the last that failed is the result.
        The searches for shortcuts together may do `search_work` in new parts of the graph.
        """
        self._graph, self._failing_steps, self._search_work = graph, failing_steps, search_work
        self.best = list(path)
        self._tried: set[tuple[object, ...]] = set()

    def shrink(self) -> None:
        before = None
        while before is not self.best:
            before = self.best
            self._shorten()
            for step, edge in enumerate(self.best):
                for name in edge.action.args:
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
        """Try to replace some steps by nothing, or by the shortest way to the next one."""
        before, after = self.best[:first], self.best[stop:]
        if self._try(before + after):
            return True
        search = BreadthFirst(self._edges, [self.best[first].source])
        most = max(self._search_work, len(self._graph))
        found = search.nearest(lambda edge: edge.goals == after[0].goals, most)
        return bool(found) and self._try(before + search.path_through(found[0])[:-1] + after)

    def _edges(self, node: int) -> Sequence[Edge[Action]]:
        graph = self._graph
        if not graph.is_expanded(node) and self._search_work > 0:
            self._search_work -= 1 + len(graph.edges(node))
        return graph.known[node]

    def _simplify(self, step: int, name: str) -> None:
        """Make an argument simpler: wherever its value is sent, or else in this step alone."""
        if step >= len(self.best) or name not in self.best[step].action.args:
            return
        edge = self.best[step]
        value, domain = edge.action.args[name], self._domain(edge, name)

        def fails_with(other: Any) -> bool:
            best = self.best
            if step >= len(best) or name not in (args := best[step].action.args):
                return False
            everywhere = [_renamed(each, args[name], other) for each in best]
            here = _with_args(best[step], {**args, name: other})
            return self._try(everywhere) or self._try([*best[:step], here, *best[step + 1 :]])

        if domain is None or domain.choices or domain.kind is bool:
            simpler = self._simpler(edge, name)
            if len(simpler) <= _MOST_TRIED_IN_TURN:
                any(map(fails_with, simpler))
            else:
                _least(len(simpler), lambda place: fails_with(simpler[place]))
        elif value not in domain:  # it stands for one that the system chose
            return
        elif isinstance(value, str):
            length = _least(len(value), lambda n: fails_with("a" * n) or fails_with(value[:n]))
            any(fails_with(letter * length) for letter in "abc")
        else:
            simplest = domain.nearest(0)
            sign = 1 if value > simplest else -1
            _least(abs(value - simplest), lambda distance: fails_with(simplest + sign * distance))

    def _simpler(self, edge: Edge[Action], name: str) -> list[Any]:
        """The listed values of a parameter that are simpler than the edge's, the simplest first."""
        domain = self._domain(edge, name)
        offered = (each.args[name] for each in self._alike(edge.source, edge.action))
        sizes = {_size(each, domain): each for each in (domain.values if domain else offered)}
        return [
            sizes[each] for each in sorted(sizes) if each < _size(edge.action.args[name], domain)
        ]

    def _try(self, wanted: Path) -> bool:
        """First the very same calls; then, if they differ, those that take the same transitions."""
        return any(self._run(list(self._repaired(wanted, same))) for same in (False, True))

    def _run(self, path: Path) -> bool:
        while path and self._place(path[-1]) != self._place(self.best[-1]):
            path.pop()  # no such step could fail alike
        if not path or self._complexity(path) >= self._complexity(self.best):
            return False
        key = tuple(str(edge.action) for edge in path)
        if key in self._tried:
            return False
        self._tried.add(key)
        if steps := self._failing_steps(path):
            self.best = path[:steps]
        return bool(steps)

    def _repaired(self, wanted: Path, same_transitions: bool) -> Iterator[Edge[Action]]:
        """The steps as far as the model allows: as they are, with other arguments, or left out."""
        graph, node = self._graph, ROOT
        for step in wanted:
            edge = step if step.source == node else graph.taken(node, step.action, step.goals)
            if not edge and same_transitions:
                others = islice(self._alike(node, step.action), _MOST_SUBSTITUTES)
                edge = next(filter(None, (graph.taken(node, x, step.goals) for x in others)), None)
            if edge := edge or graph.taken(node, step.action):
                yield edge
                node = edge.target

    def _alike(self, node: int, action: Action) -> list[Action]:
        """The actions on offer that have the same input and parameters."""
        graph = self._graph
        offered = graph.semantics.actions(graph.configurations[node]).actions if action.args else ()
        return [
            x for x in offered if (x.input, x.args.keys()) == (action.input, action.args.keys())
        ]

    def _place(self, edge: Edge[Action]) -> tuple[str, str]:
        graph = self._graph
        return edge.action.input, graph.semantics.state(graph.configurations[edge.source])

    def _domain(self, edge: Edge[Action], name: str) -> Domain | None:
        return self._graph.semantics.domains(edge.action.input).get(name)

    def _complexity(self, path: Path) -> tuple[int, list[tuple[int, str]]]:
        return len(path), [
            _size(value, self._domain(edge, name))
            for edge in path
            for name, value in edge.action.args.items()
        ]


def _with_args(edge: Edge[Action], args: dict[str, Any]) -> Edge[Action]:
    """It has no source, so that it is worked out anew wherever it stands."""
    return edge._replace(source=-1, action=Action(edge.action.input, args))


def _renamed(edge: Edge[Action], old: Any, new: Any) -> Edge[Action]:
    args = edge.action.args
    hits = {name: new for name, value in args.items() if type(value) is type(old) and value == old}
    return _with_args(edge, {**args, **hits}) if hits else edge


def _size(value: Any, domain: Domain | None) -> tuple[int, str]:
    """How far a value is from the simplest of its type."""
    if domain and value not in domain:
        return 0, ""
    if domain and domain.choices:
        return domain.choices.index(value), ""
    if isinstance(value, int):
        return abs(value - (domain.nearest(0) if domain else 0)), "-" * (value < 0)
    text = value if isinstance(value, str) else repr(value)
    return len(text), "".join(each if each.islower() else f"~{each}" for each in text)


def _least(known: int, holds: Callable[[int], bool]) -> int:
    """The least number that bisection finds to hold, given one that does."""
    if known == 0 or holds(0):
        return 0
    low = 0
    while known - low > 1:
        middle = (low + known) // 2
        low, known = (low, middle) if holds(middle) else (middle, known)
    return known
