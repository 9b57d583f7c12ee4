"""The graph of a system's configurations, worked out node by node as searches ask for it."""

from collections.abc import Callable, Iterable, Sequence
from collections.abc import Set as AbstractSet
from contextlib import suppress
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from statewalk.algorithms.smt import Solver
from statewalk.model.errors import LimitError
from statewalk.model.expressions.evaluate import defined, evaluator, substituted
from statewalk.model.expressions.tree import TRUE, Expression, names_in
from statewalk.paths.arguments import FEW_VALUES, Arguments, Row
from statewalk.paths.goals import Goal
from statewalk.paths.slicing import Action, TransitionSystem

ROOT = 0
"""The node of the initial configuration."""

SOLVER_LIMIT = 300_000
_MOST_HINTS = 8


class Edge(NamedTuple):
    source: int
    target: int
    move: int
    args: Row
    goals: tuple[int, ...]


Path: TypeAlias = list[Edge]


class Space:
    """Nodes are numbered configurations. A variable that is not live holds its initial value.

    A transition has an edge for each different effect that its arguments were found to have. Where
    it keeps a parameter that has many values, those edges are only a sample.
    """

    def __init__(
        self, system: TransitionSystem, goals: Sequence[Goal], *, few: int = FEW_VALUES
    ) -> None:
        """A parameter with at most `few` values has each of them tried."""
        self._few = few
        self.system = system
        self.goals = goals
        self.states: list[int] = []
        self.values: list[Row] = []
        self.known: list[list[Edge]] = []
        """Each node's edges so far."""
        self.sampled: set[int] = set()
        """Expanded nodes that may have more successors than they have edges."""
        self.covering_edges: dict[int, list[Edge]] = {}
        """For each goal seen, the first few edges that meet it."""
        self.expanded = 0
        self.work = 0
        self._numbers: list[dict[Row, int]] = [{} for _ in system.live]
        self._open: list[bool] = []
        self.solver = Solver(SOLVER_LIMIT)
        self._predicates: list[list[tuple[int, Expression]]] = [[] for _ in system.transitions]
        for number, goal in enumerate(goals):
            for transition, condition in goal.disjuncts:
                self._predicates[transition].append((number, condition))
        self._takers: list[_Taker | None] = [None] * len(system.transitions)
        self.node(system.initial, system.start)

    @property
    def exhausted(self) -> bool:
        """Whether every configuration that can be reached, and every edge, is known."""
        return self.expanded == len(self.states) and not self.sampled

    def node(self, state: int, values: Row) -> int:
        number = self._numbers[state].setdefault(values, len(self.states))
        if number == len(self.states):
            self.states.append(state)
            self.values.append(values)
            self.known.append([])
            self._open.append(True)
        return number

    def nodes_at(self, state: int) -> Iterable[int]:
        return self._numbers[state].values()

    def may_end(self, node: int) -> bool:
        return not self.system.final or self.states[node] in self.system.final

    def edges(self, node: int) -> list[Edge]:
        self.work += 1
        if self._open[node]:
            self._expand(node)
        return self.known[node]

    def may_meet(self, node: int, transitions: Iterable[int], goals: AbstractSet[int]) -> bool:
        """Whether one of these transitions meets one of the goals. It makes no new node."""
        if not self._open[node]:
            return any(not goals.isdisjoint(edge.goals) for edge in self.known[node])
        options = (
            each for transition in transitions for each in self._options(node, transition)[0]
        )
        return any(not goals.isdisjoint(met) for _, met in options)

    def after(self, node: int, step: Action) -> Row:
        """The values that an enabled step leads to."""
        return self._taker(step.transition).after(self.values[node], step.args)

    def taken(self, node: int, step: Action) -> Edge | None:
        """The edge of a step, which is not kept; None if the step is not enabled."""
        taker, row = self._taker(step.transition), (*self.values[node], *step.args)
        with suppress(LimitError):
            if taker.enabled(row):
                return self._edge(node, step.transition, taker, step.args, taker.goals_met(row))
        return None

    def followed(self, node: int, steps: Iterable[Action]) -> Path | None:
        """The path of these steps, which becomes known; None if one of them is not enabled."""
        path = []
        for step in steps:
            if not (edge := self.taken(node, step)):
                return None
            if edge not in self.edges(node):
                self._keep(edge)
            path.append(edge)
            node = edge.target
        return path

    def _expand(self, node: int) -> None:
        self._open[node] = False
        self.expanded += 1
        for transition in self.system.leaving[self.states[node]]:
            options, whole = self._options(node, transition)
            try:
                for args, goals in options:
                    self._keep(self._edge(node, transition, self._taker(transition), args, goals))
            except LimitError:
                whole = False
            if not whole:
                self.sampled.add(node)

    def _options(self, node: int, transition: int) -> "_Options":
        taker = self._takers[transition] or self._taker(transition)
        try:
            return taker.options(self.values[node])
        except LimitError:
            return [], False
        finally:
            self.work += 1 + (taker.arguments.take_work() if taker.arguments else 0)

    def _edge(
        self, node: int, transition: int, taker: "_Taker", args: Row, goals: tuple[int, ...]
    ) -> Edge:
        target = self.node(taker.target, taker.after(self.values[node], args))
        return Edge(node, target, transition, args, goals)

    def _keep(self, edge: Edge) -> None:
        self.known[edge.source].append(edge)
        for goal in edge.goals:
            if len(seen := self.covering_edges.setdefault(goal, [])) < 4:
                seen.append(edge)

    def _taker(self, transition: int) -> "_Taker":
        taker = self._takers[transition] or _Taker(
            self.system, transition, self._predicates[transition], self.solver, self._few
        )
        self._takers[transition] = taker
        return taker


_Options: TypeAlias = tuple[list[tuple[Row, tuple[int, ...]]], bool]
"""Arguments with the goals that they meet, and whether they show all that the transition can do."""


class _Taker:
    """Takes one transition on concrete values."""

    def __init__(
        self,
        system: TransitionSystem,
        number: int,
        predicates: list[tuple[int, Expression]],
        solver: Solver,
        few: int,
    ) -> None:
        transition, domains = system.transitions[number], system.domains(number)
        slots = {name: slot for slot, name in enumerate(domains)}
        self.target = transition.target
        self.enabled = evaluator(transition.condition, slots)
        self._always = tuple(goal for goal, predicate in predicates if predicate == TRUE)
        self._predicates = [
            (goal, evaluator(predicate, slots))
            for goal, predicate in predicates
            if predicate != TRUE
        ]
        self._updates = [
            (slots[n], evaluator(value, slots)) for n, value in transition.updates.items()
        ]
        dying = system.live[transition.source] - system.live[transition.target]
        self._resets = [(slots[name], system.variables[name].initial) for name in dying]
        self._plain: _Options = [((), self._always)], True
        self.arguments = None
        if transition.parameters:
            kept = {
                n: v
                for n, v in transition.updates.items()
                if transition.parameters.keys() & names_in(v)
            }
            hints = _later_comparisons(system, number, kept) if kept else []
            conditions = [predicate for _, predicate in predicates if predicate != TRUE]
            self.arguments = Arguments(
                domains,
                [*transition.parameters],
                transition.condition,
                solver,
                predicates=conditions,
                hints=hints,
                few=few,
            )
            self._kept = [evaluator(value, slots) for value in kept.values()]
            self._hints = [evaluator(hint, slots) for hint in hints]
            stored = names_in(*kept.values())
            ways = zip(transition.parameters, self.arguments.parameters, strict=True)
            self._every_value = all(way.exhaustive for name, way in ways if name in stored)
            read = names_in(transition.condition, *conditions, *hints, *kept.values())
            read_slots = [slots[name] for name in read if name in system.variables]
            self._key: Callable[[Row], Any] = itemgetter(*read_slots) if read_slots else len
            self._found: dict[Any, _Options] = {}

    def goals_met(self, row: Row) -> tuple[int, ...]:
        if not self._predicates:
            return self._always
        return (*self._always, *[goal for goal, holds in self._predicates if holds(row)])

    def after(self, values: Row, args: Row) -> Row:
        if not self._updates and not self._resets:
            return values
        row, changed = values + args, list(values)
        for slot, update in self._updates:
            changed[slot] = update(row)
        for slot, value in self._resets:
            changed[slot] = value
        return tuple(changed)

    def options(self, values: Row) -> _Options:
        if self.arguments is None:
            if not self.enabled(values):
                return [], True
            return ([((), self.goals_met(values))], True) if self._predicates else self._plain
        if (key := self._key(values)) not in self._found:
            self._found[key] = self._distinct(self.arguments, values)
        return self._found[key]

    def _distinct(self, arguments: Arguments, values: Row) -> _Options:
        rows, all_tried, certain = arguments.rows(values)
        results = [tuple(value(row) for value in self._kept) for row in rows]
        extremes = (min(results), max(results)) if results else ()
        chosen: dict[Any, tuple[Row, tuple[int, ...]]] = {}
        for row, result in zip(rows, results, strict=True):
            # Of many values to keep: the least, the greatest, and one for each way that later
            # comparisons can come out.
            alike = (
                result if self._every_value or result in extremes else [h(row) for h in self._hints]
            )
            goals = self.goals_met(row)
            chosen.setdefault((goals, type(alike), *alike), (row[len(values) :], goals))
        whole = all_tried and self._every_value if self._kept and rows else certain
        return list(chosen.values()), whole


def _later_comparisons(
    system: TransitionSystem, number: int, kept: dict[str, Expression]
) -> list[Expression]:
    """The nearest comparisons of variables that keep a transition's arguments, as tests of them."""
    transition = system.transitions[number]
    found: dict[Expression, None] = {}
    states, seen = [transition.target], {transition.target}
    for state in states:
        for following in system.leaving[state]:
            later = system.transitions[following]
            for comparison in system.tests[following]:
                read = set(names_in(comparison))
                if read & kept.keys() and read <= system.live[transition.target]:
                    hint = substituted(comparison, transition.updates)
                    if defined(hint) == TRUE:
                        found[hint] = None
            if later.target not in seen and kept.keys() & system.live[later.target]:
                seen.add(later.target)
                states.append(later.target)
        if len(found) >= _MOST_HINTS:
            break
    return list(found)
