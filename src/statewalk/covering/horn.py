"""Proving a goal unreachable with constrained Horn clauses."""

from collections.abc import Mapping

from statewalk.algorithms.smt import SORTS, Answer, Solver, both, symbol, term
from statewalk.covering.goals import Goal
from statewalk.model.expressions.linear import degree
from statewalk.model.expressions.tree import Constant, Expression, Name
from statewalk.semantics.data.slicing import TransitionSystem

_MOST_CLAUSES = 1_200


def ruled_out_by_clauses(system: TransitionSystem, goal: Goal, limit: int) -> bool:
    """Let z3's Horn-clause engine look for an invariant of any shape."""
    if len(system.transitions) > _MOST_CLAUSES:
        return False  # its preparation counts no steps, and takes gigabytes at 5,000 transitions
    if any(
        degree(value, {}) > 1
        for transition in system.transitions
        for value in transition.updates.values()
    ):
        return False  # it is no good at these, and may not stop
    solver = Solver(limit, horn=True)
    live = [[name for name in system.variables if name in names] for names in system.live]

    def at(state: int, values: Mapping[str, Expression]) -> str:
        arguments = " ".join(term(values.get(name, Name(name))) for name in live[state])
        return f"(state{state} {arguments})" if arguments else f"state{state}"

    def clause(number: int, predicate: Expression, consequence: str) -> None:
        transition, domains = system.transitions[number], system.domains(number)
        inside = (domain.holds(Name(name)) for name, domain in transition.parameters.items())
        premise = both(
            [at(transition.source, {}), *map(term, (transition.condition, predicate, *inside))]
        )
        bound = " ".join(f"({symbol(name)} {SORTS[d.kind]})" for name, d in domains.items())
        solver.require(f"(forall ((unused Bool) {bound}) (=> {premise} {consequence}))")

    for state, names in enumerate(live):
        solver.declare_relation(f"state{state}", [system.variables[name].domain for name in names])
    solver.require(
        at(system.initial, {n: Constant(v.initial) for n, v in system.variables.items()})
    )
    for number, transition in enumerate(system.transitions):
        clause(number, Constant(True), at(transition.target, transition.updates))
    for number, predicate in goal.disjuncts:
        clause(number, predicate, "false")
    return solver.check() is Answer.POSSIBLE  # there are relations that satisfy every clause
