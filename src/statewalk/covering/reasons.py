"""Why a goal is unreachable, in the model's own words."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

from statewalk.algorithms.smt import Answer, Solver, term
from statewalk.covering.goals import START, CoverageTask, Goal, reaching_definitions
from statewalk.covering.invariants import Case, Invariants
from statewalk.covering.proofs import Proof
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
from statewalk.semantics.data.sliced import SOLVER_LIMIT
from statewalk.semantics.data.slicing import TransitionSystem

_MOST_CAUSES = 4


class _Conflict(NamedTuple):
    """The least of a condition, and the fewest facts, that contradict each other."""

    needed: Expression
    facts: Expression | None
    """None where the condition contradicts itself, and true where only history contradicts it."""


class Explainer:
    def __init__(self, task: CoverageTask, system: TransitionSystem) -> None:
        self._history = task.history
        self._model = task.model
        self._system = system
        self._solver = Solver(SOLVER_LIMIT)
        self._reaching = cache(partial(reaching_definitions, task.model))

    def reason(self, goal: Goal, proof: Proof) -> str:
        if isinstance(proof, Invariants):
            explain = self._one_way if len(goal.disjuncts) == 1 else self._several_ways
            return explain(goal, proof)
        return self._needs(goal, proof.words) if proof.about_values else proof.words

    def _one_way(self, goal: Goal, invariants: Invariants) -> str:
        ((transition, predicate),) = goal.disjuncts
        state = self._system.transitions[transition].source
        name = self._model.transition_id(transition)
        subject = "it" if name == goal.id else name
        if not (cases := invariants.cases(state)):
            return self._never_entered(state)
        needed, facts = self._conflict(transition, predicate, cases)
        if facts == TRUE:
            return f"state {self._model.states[state]!r} is never reached {goal.context}"
        if not names_in(needed):
            return f"{subject} is switched off: `{self._written_guard(transition)}` is always false"
        if facts is None:
            domains = self._system.domains(transition)
            bounded = [n for n in names_in(needed) if domains[n].holds(Name(n)) != TRUE]
            types = f" ({', '.join(f'{n} is {domains[n]}' for n in bounded)})" if bounded else ""
            return f"{subject} needs `{text_of(needed)}`, which no values satisfy{types}"
        return f"{subject} needs `{text_of(needed)}`, but {self._always(facts, [state], goal)}"

    def _several_ways(self, goal: Goal, invariants: Invariants) -> str:
        states_by_facts: dict[Expression, dict[int, None]] = {}
        never_entered: dict[int, None] = {}
        disabled = []
        for transition, predicate in goal.disjuncts:
            state = self._system.transitions[transition].source
            if not (cases := invariants.cases(state)):
                never_entered[state] = None
                continue
            facts = self._conflict(transition, predicate, cases).facts
            if facts is None or facts == TRUE:
                disabled.append(self._model.transition_id(transition))
            else:
                states_by_facts.setdefault(facts, {})[state] = None
        causes = [self._always(facts, [*states], goal) for facts, states in states_by_facts.items()]
        causes += map(self._never_entered, never_entered)
        if disabled:
            causes.append(f"the guard rules it out for {listed(disabled)}")
        if len(causes) > _MOST_CAUSES:
            causes[_MOST_CAUSES - 1 :] = ["and so on for other ways"]
        return "; ".join(causes)

    def _needs(self, goal: Goal, verdict: str) -> str:
        if len(goal.disjuncts) > 1:
            return f"it needs certain values, {verdict}"
        ((transition, predicate),) = goal.disjuncts
        state = self._system.transitions[transition].source
        needed = self._without_history(conjuncts(self._system.condition(transition, predicate)))
        place = f"state {self._model.states[state]!r} {goal.context}".strip()
        what = place if needed == TRUE else f"`{text_of(needed)}` in {place}"
        return f"it needs {what}, {verdict}{self._provenance(needed, [state], goal)}"

    def _always(self, facts: Expression, states: list[int], goal: Goal) -> str:
        names = listed([repr(self._model.states[state]) for state in states])
        place = f"in state{'s' * (len(states) > 1)} {names}"
        place += f", {goal.context}," if goal.context else ""
        return f"{place} `{text_of(facts)}` always holds{self._provenance(facts, states, goal)}"

    def _never_entered(self, state: int) -> str:
        transitions = enumerate(self._system.transitions)
        ways = [
            self._model.transition_id(n) for n, m in transitions if m.target == state != m.source
        ]
        cause = f", as {listed(ways)} cannot be taken" if ways else ""
        return f"state {self._model.states[state]!r} is never entered{cause}"

    def _conflict(self, transition: int, predicate: Expression, cases: list[Case]) -> _Conflict:
        solver, wanted = self._solver, conjuncts(self._system.condition(transition, predicate))
        with solver.assuming():
            solver.declare(self._system.domains(transition))
            if solver.possible(*map(term, wanted)) is Answer.IMPOSSIBLE:
                return _Conflict(all_of(self._least(wanted, [])), None)
            known = any_of(all_of([*given, *facts]) for given, facts in cases)
            needed = self._least(wanted, [known])
            grounds = [self._least([*given, *facts], needed) for given, facts in cases]
        facts = [each for each in map(self._without_history, grounds) if each != TRUE]
        return _Conflict(self._without_history(needed), any_of(dict.fromkeys(facts or [TRUE])))

    def _least(self, parts: Sequence[Expression], given: Sequence[Expression]) -> list[Expression]:
        """Drop parts, the last first, for as long as the rest still contradict what is given."""
        kept = list(parts)
        with self._solver.assuming(*map(term, given)):
            for part in reversed(parts):
                others = [each for each in kept if each is not part]
                if self._solver.possible(*map(term, others)) is Answer.IMPOSSIBLE:
                    kept = others
        return kept

    def _without_history(self, parts: Iterable[Expression]) -> Expression:
        return all_of(each for each in parts if self._history.keys().isdisjoint(names_in(each)))

    def _provenance(self, condition: Expression, states: list[int], goal: Goal) -> str:
        """Where the values that a condition's variables have in these states can come from."""
        if goal.context:
            return ""
        model = self._model
        names = [name for name in names_in(condition) if name in model.variables]
        sentences = [self._origins(name, states) for name in names]
        gates = [
            f"{model.transition_id(number)} (`{self._written_guard(number)}`)"
            for number, transition in enumerate(self._system.transitions)
            if [transition.target] == states != [transition.source]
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

    def _written_guard(self, transition: int) -> str:
        return text_of(self._model.rules[transition].guard)
