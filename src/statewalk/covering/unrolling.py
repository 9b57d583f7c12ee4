"""Whole paths as one question to the solver, which finds arguments that matter only later."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache

from statewalk.algorithms.smt import Answer, Solver, both, either, symbol, term
from statewalk.covering.goals import Goal
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.linear import degree
from statewalk.model.expressions.tree import Constant, Expression, Name
from statewalk.semantics.data.arguments import Row
from statewalk.semantics.data.slicing import Firing, TransitionSystem

_TRANSITION, _STATE = "the move", "the state"
_MOST_DEGREE = 256
_NOW, _NEXT = "\0", "\1"


class Unrolling:
    """All paths from one configuration, a step longer with each call of `extend`."""

    def __init__(self, system: TransitionSystem, state: int, values: Row, solver: Solver) -> None:
        self.length = 0
        self._system = system
        self._solver = solver
        self._states = {state}
        self._transitions: list[list[int]] = []
        self._variables = system.variable_domains
        self._degrees: dict[str, int] = {}
        self._too_steep = False
        self._relation = cache(self._transition_relation)
        self._declare_configuration()
        for name, value in ((_STATE, state), *zip(system.variables, values, strict=True)):
            solver.require(f"(= {symbol(name, 0)} {term(Constant(value))})")

    def extend(self, allowed: Collection[int] | None = None) -> None:
        """Add a step, which takes any transition or one of the `allowed`."""
        system, solver, now = self._system, self._solver, self.length
        leaving = (each for state in sorted(self._states) for each in system.leaving[state])
        transitions = [each for each in leaving if allowed is None or each in allowed]
        self._note_growth(transitions)
        if self._too_steep:
            self.length += 1
            return
        solver.declare({_TRANSITION: Domain(int)}, now)
        slots = {slot: kind for each in transitions for slot, kind in self._slots(each).items()}
        solver.declare(slots, now)
        self.length += 1
        self._declare_configuration()
        solver.require(_at(either(map(self._relation, transitions)), now))
        for name in system.variables:
            writers = (
                self._taken(m, now) for m in transitions if name in system.transitions[m].updates
            )
            solver.require(either([*writers, f"(= {symbol(name, now + 1)} {symbol(name, now)})"]))
        self._transitions.append(transitions)
        self._states = {system.transitions[transition].target for transition in transitions}

    def paths(self, goal: Goal) -> Iterator[list[Firing] | Answer]:
        """Each path of the present length that meets the goal with its last step.

        Last comes `IMPOSSIBLE` if there are no more, or else `UNKNOWN`.
        """
        if self._too_steep:
            yield Answer.UNKNOWN
            return
        last = self.length - 1
        ways = [
            both([self._taken(transition, last), _at(self._term(transition, predicate), last)])
            for transition, predicate in goal.disjuncts
            if transition in self._transitions[last]
        ]
        assertions = [either(ways)]
        while ways:
            with self._solver.assuming(*assertions):
                if (answer := self._solver.check()) is not Answer.POSSIBLE:
                    break
                steps = list(filter(None, map(self._step, range(self.length))))
            if len(steps) < self.length:
                answer = Answer.UNKNOWN
                break
            yield steps
            same = both(self._taken(step.transition, index) for index, step in enumerate(steps))
            assertions.append(f"(not {same})")
        yield answer if ways else Answer.IMPOSSIBLE

    def _note_growth(self, transitions: Sequence[int]) -> None:
        """Repeated squaring makes numbers that z3 spends forever on, without counting the work."""
        before = dict(self._degrees)
        for transition in transitions:
            for name, value in self._system.transitions[transition].updates.items():
                if self._variables[name].size is None:
                    self._degrees[name] = max(self._degrees.get(name, 1), degree(value, before))
        self._too_steep |= max(self._degrees.values(), default=0) > _MOST_DEGREE

    def _step(self, index: int) -> Firing | None:
        (transition,) = map(int, self._solver.values([_TRANSITION], index) or ())
        args = self._solver.values(list(self._slots(transition)), index)
        return None if args is None else Firing(transition, args)

    def _declare_configuration(self) -> None:
        self._solver.declare({_STATE: Domain(int), **self._variables}, self.length)

    def _transition_relation(self, number: int) -> str:
        transition = self._system.transitions[number]
        inside = (domain.holds(Name(name)) for name, domain in transition.parameters.items())
        updates = (
            f"(= {symbol(name, _NEXT)} {self._term(number, value)})"
            for name, value in transition.updates.items()
        )
        return both(
            [
                self._taken(number, _NOW),
                f"(= {symbol(_STATE, _NOW)} {transition.source})",
                f"(= {symbol(_STATE, _NEXT)} {transition.target})",
                *(self._term(number, each) for each in (transition.condition, *inside)),
                *updates,
            ]
        )

    def _term(self, transition: int, expression: Expression) -> str:
        text = term(expression, _NOW)
        names = self._system.transitions[transition].parameters
        for name, slot in zip(names, self._slots(transition), strict=True):
            text = text.replace(symbol(name, _NOW), symbol(slot, _NOW))
        return text

    def _slots(self, transition: int) -> dict[str, Domain]:
        """An unknown for each parameter, which it shares with any of the same name and kind."""
        parameters = self._system.transitions[transition].parameters.items()
        return {f"{name}.{each.kind.__name__}": Domain(each.kind) for name, each in parameters}

    @staticmethod
    def _taken(transition: int, index: object) -> str:
        return f"(= {symbol(_TRANSITION, index)} {transition})"


def _at(template: str, index: int) -> str:
    return template.replace(_NOW, str(index)).replace(_NEXT, str(index + 1))


def solved_path(
    system: TransitionSystem, transitions: Sequence[int], goal: Goal, solver: Solver
) -> list[Firing] | Answer:
    """Arguments for these transitions from the start, with which the last one meets the goal."""
    with solver.assuming():
        unrolling = Unrolling(system, system.initial, system.start, solver)
        for transition in transitions:
            unrolling.extend([transition])
        return next(unrolling.paths(goal))
