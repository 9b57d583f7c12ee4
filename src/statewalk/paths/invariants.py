"""Facts that hold in each state at every depth, which prove goals unreachable.

Regions start around the configurations that searches have seen. The solver then looks for a
move that leads out of them, and they grow to take in where it leads, until there is none
(Reps, Sagiv and Yorsh, 2004). What is left is true by induction.
"""

from collections import deque
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from statewalk.algorithms.smt import SORTS, Answer, Solver, both, either, symbol, term
from statewalk.model.expressions.linear import degree
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.tree import (
    TRUE,
    Constant,
    Expression,
    Name,
    apply,
    names_in,
    negated,
)
from statewalk.paths.goals import Goal
from statewalk.paths.landmarks import landmarks
from statewalk.paths.regions import Growth, Region
from statewalk.paths.slicing import Move, TransitionSystem
from statewalk.paths.space import SOLVER_LIMIT, Space

_SAMPLES_PER_STATE = 40
_SAMPLES_FOR_SHARED_REGIONS = 2_500
_QUESTIONS_BEFORE_HASTE = 400
_MOST_CLAUSES = 1_200
_AFTER = "after"


class Focus(NamedTuple):
    """What an analysis keeps track of. Other variables may hold anything."""

    tracked: tuple[str, ...]
    split_by: tuple[str, ...]
    """Each combination of values of these gets a region of its own."""
    per_state: bool = True
    """Without it all states share their regions, which is coarser and far quicker."""


class Case(NamedTuple):
    """One way for things to stand in a state."""

    given: list[Expression]
    facts: list[Expression]


class Invariants:
    """One analysis, which gives up after `limit` work of the solver."""

    def __init__(self, space: Space, focus: Focus, limit: int) -> None:
        system = self._system = space.system
        self._focus = focus
        self._domains = {name: variable.domain for name, variable in system.variables.items()}
        unseen = [goal for number, goal in enumerate(space.goals) if number not in space.sightings]
        self._landmarks = landmarks(system, unseen, focus.tracked)
        self._regions: list[dict[tuple[Value, ...], Region]] = [{} for _ in system.live]
        if not focus.per_state:
            self._regions = [{}] * len(system.live)
        self._terms: dict[int, str] = {}
        self._verdicts: dict[tuple[object, ...], bool] = {}
        self._solver = Solver(SOLVER_LIMIT)
        self._solver.declare(self._domains)
        self._solver.declare(self._domains, _AFTER)
        samples = _SAMPLES_PER_STATE
        if not focus.per_state:
            samples = min(samples, 1 + _SAMPLES_FOR_SHARED_REGIONS // len(system.live))
        for state in range(len(system.live)):
            nodes = (node for node in space.nodes_at(state) if _modest(space.values[node]))
            for node in islice(nodes, samples):
                self._add(
                    state,
                    dict(zip(system.variables, space.values[node], strict=True)),
                    Growth.EXACT,
                )
        self._add(
            system.initial, dict(zip(system.variables, system.start, strict=True)), Growth.EXACT
        )
        self.inductive = self._close(limit)
        """Whether the regions were proved to hold everything that can be reached."""
        self.work = self._solver.work
        del self._solver  # each holds tens of megabytes, and analyses are kept

    def cases(self, state: int) -> list[Case]:
        """Whenever the system is in this state, one of these holds."""
        live = self._system.live[state]
        return [
            Case(given, [fact for fact in facts if live.issuperset(names_in(fact))])
            for given, facts in self._cases(state)
        ]

    def _cases(self, state: int) -> list[Case]:
        names = self._live(state, self._focus.split_by)
        return [
            Case([*map(_equals, names, values)], region.facts())
            for values, region in self._regions[state].items()
        ]

    def rule_out(self, goal: Goal, solver: Solver) -> bool:
        for number, wish in goal.places:
            move = self._system.moves[number]
            with solver.assuming():
                solver.declare(self._system.domains(number))
                terms = _term_of(self.cases(move.source)), term(move.condition), term(wish)
                if solver.possible(*terms) is not Answer.IMPOSSIBLE:
                    return False
        return True

    def _close(self, limit: int) -> bool:
        system = self._system
        tracked, everywhere = set(self._focus.tracked), not self._focus.per_state
        writers = [n for n, move in enumerate(system.moves) if tracked & move.updates.keys()]
        entered = (n for n, move in enumerate(system.moves) if self._regions[move.source])
        waiting = deque(writers if everywhere else entered)
        haste_after = _QUESTIONS_BEFORE_HASTE + len(waiting)
        queued = set(waiting)
        while waiting:
            queued.remove(number := waiting.popleft())
            move = system.moves[number]
            if everywhere and self._harmless(move):
                continue
            target = move.target
            for escape in self._escapes(move):
                if escape is None or self._solver.work > limit:
                    return False
                self._add(
                    target,
                    escape,
                    Growth.LEAP if self._solver.questions < haste_after else Growth.BOLT,
                )
                affected = writers if everywhere else system.leaving[target]
                waiting += [each for each in affected if each not in queued]
                queued.update(affected)
        return True

    def _harmless(self, move: Move) -> bool:
        """Whether its updates keep to the shared regions under any guard. Many moves share them."""
        updates = (move.updates.get(name) for name in self._focus.tracked)
        if (key := (*updates, *move.parameters.items())) not in self._verdicts:
            with closing(self._escapes(move._replace(condition=TRUE))) as escapes:
                self._verdicts[key] = not [*islice(escapes, 1)]
        return self._verdicts[key]

    def _escapes(self, move: Move) -> Generator[dict[str, Value] | None, None, None]:
        """Points outside its target's regions that a move leads to; None if the solver gives up."""
        solver = self._solver
        names = self._live(move.target, (*self._focus.split_by, *self._focus.tracked))
        if self._regions[move.target] and not names:
            return
        with solver.assuming():
            solver.declare(move.parameters)
            solver.require(term(move.condition))
            for name in names:
                solver.require(
                    f"(= {symbol(name, _AFTER)} {term(move.updates.get(name, Name(name)))})"
                )
            while True:
                outside = f"(not {self._term(move.target).replace('@|', f'@{_AFTER}|')})"
                with solver.assuming(self._term(move.source), outside):
                    if (answer := solver.check()) is Answer.IMPOSSIBLE:
                        return
                    found = solver.values(names, _AFTER) if answer is Answer.POSSIBLE else None
                    yield None if found is None else dict(zip(names, found, strict=True))

    def _add(self, state: int, values: Mapping[str, Value], growth: Growth) -> None:
        key = tuple(values[name] for name in self._live(state, self._focus.split_by))
        point = {name: values[name] for name in self._live(state, self._focus.tracked)}
        if region := self._regions[state].get(key):
            region.add(point, growth)
        else:
            self._regions[state][key] = Region(point, self._domains, self._landmarks)
        self._terms.pop(state * self._focus.per_state, None)
        self._verdicts.clear()

    def _term(self, state: int) -> str:
        state *= self._focus.per_state
        if state not in self._terms:
            self._terms[state] = _term_of(self._cases(state))
        return self._terms[state]

    def _live(self, state: int, names: Sequence[str]) -> list[str]:
        live = self._system.live[state] if self._focus.per_state else names
        return [name for name in names if name in live]


def _modest(values: Sequence[Value]) -> bool:
    return all(isinstance(value, str) or value.bit_length() < 128 for value in values)


def _term_of(cases: Sequence[Case]) -> str:
    return either(both(map(term, [*given, *facts])) for given, facts in cases)


def _equals(name: str, value: Value) -> Expression:
    if isinstance(value, bool):
        return Name(name) if value else negated(Name(name))
    return apply("==", Name(name), Constant(value))


def ruled_out_by_clauses(system: TransitionSystem, goal: Goal, limit: int) -> bool:
    """Let z3's Horn-clause engine look for an invariant of any shape."""
    if len(system.moves) > _MOST_CLAUSES:
        return False  # its preparation counts no steps, and takes gigabytes at 5,000 moves
    if any(degree(value, {}) > 1 for move in system.moves for value in move.updates.values()):
        return False  # it is no good at these, and may not stop
    solver = Solver(limit, horn=True)
    live = [[name for name in system.variables if name in names] for names in system.live]

    def at(state: int, values: Mapping[str, Expression]) -> str:
        arguments = " ".join(term(values.get(name, Name(name))) for name in live[state])
        return f"(state{state} {arguments})" if arguments else f"state{state}"

    def clause(number: int, wish: Expression, consequence: str) -> None:
        move, domains = system.moves[number], system.domains(number)
        inside = (domain.holds(Name(name)) for name, domain in move.parameters.items())
        premise = both([at(move.source, {}), *map(term, (move.condition, wish, *inside))])
        bound = " ".join(f"({symbol(name)} {SORTS[d.kind]})" for name, d in domains.items())
        solver.require(f"(forall ((unused Bool) {bound}) (=> {premise} {consequence}))")

    for state, names in enumerate(live):
        solver.declare_relation(f"state{state}", [system.variables[name].domain for name in names])
    solver.require(
        at(system.initial, {n: Constant(v.initial) for n, v in system.variables.items()})
    )
    for number, move in enumerate(system.moves):
        clause(number, Constant(True), at(move.target, move.updates))
    for number, wish in goal.places:
        clause(number, wish, "false")
    return solver.check() is Answer.POSSIBLE  # there are relations that satisfy every clause
