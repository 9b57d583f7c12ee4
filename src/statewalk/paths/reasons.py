"""Why a goal is unreachable, in the model's own words."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

from statewalk.algorithms.smt import Answer, Solver, term
from statewalk.model.expressions.text import assignments_text, text_of, value_text
from statewalk.model.expressions.tree import (
    TRUE,
    Expression,
    Name,
    all_of,
    any_of,
    conjuncts,
    names_in,
)
from statewalk.model.words import listed
from statewalk.paths.goals import START, CoverageTask, Goal, reaching_definitions
from statewalk.paths.invariants import Case, Invariants
from statewalk.paths.proofs import Proof
from statewalk.paths.slicing import TransitionSystem
from statewalk.paths.space import SOLVER_LIMIT


class _Conflict(NamedTuple):
    """The least of a condition, and the fewest facts, that contradict each other."""

    needed: Expression
    facts: Expression | None
    """None where the condition contradicts itself, and true where only monitors contradict it."""


class Explainer:
    def __init__(self, task: CoverageTask, system: TransitionSystem) -> None:
        self._monitors = task.monitors
        self._model = task.model
        self._system = system
        self._solver = Solver(SOLVER_LIMIT)
        self._reaching = cache(partial(reaching_definitions, task.model))

    def reason(self, goal: Goal, proof: Proof) -> str:
        if isinstance(proof, Invariants):
            explain = self._one_way if len(goal.places) == 1 else self._several_ways
            return explain(goal, proof)
        return self._needs(goal, proof.words) if proof.about_values else proof.words

    def _one_way(self, goal: Goal, invariants: Invariants) -> str:
        ((move, wish),) = goal.places
        state, name = self._system.moves[move].source, self._model.transition_id(move)
        subject = "it" if name == goal.id else name
        if not (cases := invariants.cases(state)):
            return self._never_entered(state)
        needed, facts = self._conflict(move, wish, cases)
        if facts == TRUE:
            return f"state {self._model.states[state]!r} is never reached {goal.context}"
        if not names_in(needed):
            return f"{subject} is switched off: `{self._written_guard(move)}` is always false"
        if facts is None:
            domains = self._system.domains(move)
            bounded = [n for n in names_in(needed) if domains[n].holds(Name(n)) != TRUE]
            types = f" ({', '.join(f'{n} is {domains[n]}' for n in bounded)})" if bounded else ""
            return f"{subject} needs `{text_of(needed)}`, which no values satisfy{types}"
        return f"{subject} needs `{text_of(needed)}`, but {self._always(facts, [state], goal)}"

    def _several_ways(self, goal: Goal, invariants: Invariants) -> str:
        states_by_facts: dict[Expression, dict[int, None]] = {}
        never_entered: dict[int, None] = {}
        disabled = []
        for move, wish in goal.places:
            state = self._system.moves[move].source
            if not (cases := invariants.cases(state)):
                never_entered[state] = None
            elif (facts := self._conflict(move, wish, cases).facts) is None or facts == TRUE:
                disabled.append(self._model.transition_id(move))
            else:
                states_by_facts.setdefault(facts, {})[state] = None
        causes = [self._always(facts, [*states], goal) for facts, states in states_by_facts.items()]
        causes += map(self._never_entered, never_entered)
        if disabled:
            causes.append(f"the guard rules it out for {listed(disabled)}")
        return "; ".join(causes if len(causes) <= 4 else [*causes[:3], "and so on for other ways"])

    def _needs(self, goal: Goal, verdict: str) -> str:
        if len(goal.places) > 1:
            return f"it needs certain values, {verdict}"
        ((move, wish),) = goal.places
        state = self._system.moves[move].source
        needed = self._without_monitors(conjuncts(self._system.condition(move, wish)))
        place = f"state {self._model.states[state]!r} {goal.context}".strip()
        what = place if needed == TRUE else f"`{text_of(needed)}` in {place}"
        return f"it needs {what}, {verdict}{self._history(needed, [state], goal)}"

    def _always(self, facts: Expression, states: list[int], goal: Goal) -> str:
        names = listed([repr(self._model.states[state]) for state in states])
        place = f"in state{'s' * (len(states) > 1)} {names}"
        place += f", {goal.context}," if goal.context else ""
        return f"{place} `{text_of(facts)}` always holds{self._history(facts, states, goal)}"

    def _never_entered(self, state: int) -> str:
        moves = enumerate(self._system.moves)
        ways = [self._model.transition_id(n) for n, m in moves if m.target == state != m.source]
        cause = f", as {listed(ways)} cannot be taken" if ways else ""
        return f"state {self._model.states[state]!r} is never entered{cause}"

    def _conflict(self, move: int, wish: Expression, cases: list[Case]) -> _Conflict:
        solver, wanted = self._solver, conjuncts(self._system.condition(move, wish))
        with solver.assuming():
            solver.declare(self._system.domains(move))
            if solver.possible(*map(term, wanted)) is Answer.IMPOSSIBLE:
                return _Conflict(all_of(self._least(wanted, [])), None)
            known = any_of(all_of([*given, *facts]) for given, facts in cases)
            needed = self._least(wanted, [known])
            grounds = [self._least([*given, *facts], needed) for given, facts in cases]
        facts = [each for each in map(self._without_monitors, grounds) if each != TRUE]
        return _Conflict(self._without_monitors(needed), any_of(dict.fromkeys(facts or [TRUE])))

    def _least(self, parts: Sequence[Expression], given: Sequence[Expression]) -> list[Expression]:
        """Drop parts, the last first, for as long as the rest still contradict what is given."""
        kept = list(parts)
        with self._solver.assuming(*map(term, given)):
            for part in reversed(parts):
                others = [each for each in kept if each is not part]
                if self._solver.possible(*map(term, others)) is Answer.IMPOSSIBLE:
                    kept = others
        return kept

    def _without_monitors(self, parts: Iterable[Expression]) -> Expression:
        return all_of(each for each in parts if self._monitors.keys().isdisjoint(names_in(each)))

    def _history(self, condition: Expression, states: list[int], goal: Goal) -> str:
        """Where the values that a condition's variables have in these states can come from."""
        if goal.context:
            return ""
        model = self._model
        names = [name for name in names_in(condition) if name in model.variables]
        sentences = [self._origins(name, states) for name in names]
        gates = [
            f"{model.transition_id(number)} (`{self._written_guard(number)}`)"
            for number, move in enumerate(self._system.moves)
            if [move.target] == states != [move.source]
            and {*names} & {*names_in(model.rules[number].guard)}
        ]
        sentences += [f"the state is entered by {listed(gates, most=3)}"] if gates else []
        return f": {'; '.join(sentences)}" if sentences else ""

    def _origins(self, name: str, states: list[int]) -> str:
        model, reaching = self._model, self._reaching(name)
        definitions = sorted({each for state in states for each in reaching[state]})
        start = f"starts at {value_text(model.variables[name].initial)} and "
        writers = []
        for number in (each for each in definitions if each != START):
            own = [each for each in model.rules[number].assignments if each.variable == name]
            writers.append(
                f"{model.transition_id(number)} (`{assignments_text(own) or '?' + name}`)"
            )
        if not writers:
            return f"{name} {start}nothing on the way assigns it"
        return f"{name} {start * (START in definitions)}is assigned by {listed(writers, most=4)}"

    def _written_guard(self, move: int) -> str:
        return text_of(self._model.rules[move].guard)
