"""The semantics of a model's slice, which picks arguments that show what each transition can do.

Its actions name their transition, and its outcomes fire the goals that they meet. That is what
searches need, and several times quicker than stepping the whole model.
"""

from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any, TypeAlias

from statewalk.algorithms.smt import Solver
from statewalk.model.errors import LimitError
from statewalk.model.expressions.evaluate import defined, evaluator, substituted
from statewalk.model.expressions.tree import TRUE, Expression, names_in
from statewalk.model.semantics import Options, Outcome, Semantics
from statewalk.semantics.data.arguments import FEW_VALUES, Arguments, Row
from statewalk.semantics.data.slicing import Firing, TransitionSystem

SOLVER_LIMIT = 300_000
_MOST_HINTS = 8

_At: TypeAlias = tuple[int, Row]
"""A state, and the values of the slice's variables. One that is not live has its initial value."""


class SlicedSemantics(Semantics[Firing]):
    """A transition has an action for each different effect that its arguments were found to have.

    Where it keeps a parameter that has many values, those are only a sample.
    """

    def __init__(
        self,
        system: TransitionSystem,
        goals: Sequence[Sequence[tuple[int, Expression]]] = (),
        few: int = FEW_VALUES,
    ) -> None:
        """A goal is met by any of its transitions, taken while the predicate beside it holds.

        A parameter with at most `few` values has each of them tried.
        """
        self.system, self.solver = system, Solver(SOLVER_LIMIT)
        self.initial = system.initial, system.start
        self.unsought: set[int] = set()
        """Goals for which the solver is no longer asked, so edges that meet them may be missed."""
        self._few, self._work = few, 0
        self._predicates: list[list[tuple[int, Expression]]] = [[] for _ in system.transitions]
        for number, disjuncts in enumerate(goals):
            for transition, predicate in disjuncts:
                self._predicates[transition].append((number, predicate))
        self._compiled: list[_CompiledTransition | None] = [None] * len(system.transitions)

    def actions(self, at: _At) -> Options[Firing]:
        options = [self.options(at[1], transition) for transition in self.system.leaving[at[0]]]
        firings = [firing for found, _ in options for firing, _ in found]
        return Options(firings, all(whole for _, whole in options))

    def step(self, at: _At, action: Firing) -> list[Outcome]:
        compiled, row = self._compile(action.transition), at[1] + action.args
        with suppress(LimitError):
            if compiled.enabled(row):
                after = compiled.target, compiled.after(at[1], action.args)
                return [Outcome(after, None, compiled.goals_met(row))]
        return []

    def successors(
        self, at: _At, alphabet: Sequence[Firing] | None = None
    ) -> Options[tuple[Firing, Outcome]]:
        (state, values), successors, all_whole = at, [], True
        for transition in self.system.leaving[state]:
            options, whole = self.options(values, transition)
            try:
                for firing, goals in options:
                    compiled = self._compile(transition)
                    after = compiled.target, compiled.after(values, firing.args)
                    successors.append((firing, Outcome(after, None, goals)))
            except LimitError:
                whole = False
            all_whole &= whole
        return Options(successors, all_whole)

    def may_end(self, at: _At) -> bool:
        return not self.system.final or at[0] in self.system.final

    def options(self, values: Row, transition: int) -> "_Options":
        compiled = self._compiled[transition] or self._compile(transition)
        try:
            return compiled.options(values, self.unsought)
        except LimitError:
            return [], False
        finally:
            self._work += 1 + (compiled.arguments.take_work() if compiled.arguments else 0)

    def boundaries_of(self, at: _At, transition: int) -> list[Firing]:
        """All the arguments that were tried and enable a transition, alike in effect or not."""
        arguments, values = self._compile(transition).arguments, at[1]
        rows = arguments.rows(values).rows if arguments else ()
        return [Firing(transition, row[len(values) :]) for row in rows]

    def after(self, values: Row, firing: Firing) -> Row:
        """The values that an enabled transition leads to."""
        return self._compile(firing.transition).after(values, firing.args)

    def take_work(self) -> int:
        """The work done since the last call, in transitions tried."""
        work, self._work = self._work, 0
        return work

    def _compile(self, transition: int) -> "_CompiledTransition":
        compiled = self._compiled[transition] or _CompiledTransition(
            self.system, transition, self._predicates[transition], self.solver, self._few
        )
        self._compiled[transition] = compiled
        return compiled


_Options: TypeAlias = tuple[list[tuple[Firing, tuple[int, ...]]], bool]
"""Arguments with the goals that they meet, and whether they show all that the transition can do."""


class _CompiledTransition:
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
        self._bare = Firing(number, ())
        self._plain: _Options = [(self._bare, self._always)], True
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

    def options(self, values: Row, unsought: Container[int]) -> _Options:
        if self.arguments is None:
            if not self.enabled(values):
                return [], True
            return (
                ([(self._bare, self.goals_met(values))], True) if self._predicates else self._plain
            )
        if (key := self._key(values)) not in self._found:
            self._found[key] = self._distinct(self.arguments, values, unsought)
        return self._found[key]

    def _distinct(self, arguments: Arguments, values: Row, unsought: Container[int]) -> _Options:
        sought = (goal not in unsought for goal, _ in self._predicates)
        rows, all_tried, certain = arguments.rows(values, sought)
        results = [tuple(value(row) for value in self._kept) for row in rows]
        extremes = (min(results), max(results)) if results else ()
        chosen: dict[Any, tuple[Firing, tuple[int, ...]]] = {}
        for row, result in zip(rows, results, strict=True):
            # Of many values to keep: the least, the greatest, and one for each way that later
            # comparisons can come out.
            alike = (
                result if self._every_value or result in extremes else [h(row) for h in self._hints]
            )
            goals = self.goals_met(row)
            if (key := (goals, type(alike), *alike)) not in chosen:
                chosen[key] = Firing(self._bare.transition, row[len(values) :]), goals
        whole = all_tried and self._every_value if self._kept and rows else certain
        return list(chosen.values()), whole


def _later_comparisons(
    system: TransitionSystem, number: int, kept: dict[str, Expression]
) -> list[Expression]:
    """The nearest comparisons of variables that keep a transition's arguments, in terms of them."""
    transition = system.transitions[number]
    found: dict[Expression, None] = {}
    states, seen = [transition.target], {transition.target}
    for state in states:
        for following in system.leaving[state]:
            later = system.transitions[following]
            for comparison in system.atoms[following]:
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
