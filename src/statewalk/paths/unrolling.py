"""Whole paths as one question to the solver, which finds arguments that matter only later."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache

from statewalk.algorithms.smt import Answer, Solver, both, either, symbol, term
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.linear import degree
from statewalk.model.expressions.tree import Constant, Expression, Name
from statewalk.paths.arguments import Row
from statewalk.paths.goals import Goal
from statewalk.paths.slicing import Step, TransitionSystem

_MOVE, _STATE = "the move", "the state"
_MOST_DEGREE = 256
_NOW, _NEXT = "\0", "\1"


class Unrolling:
    """All paths from one configuration, a step longer with each call of `extend`."""

    def __init__(self, system: TransitionSystem, state: int, values: Row, solver: Solver) -> None:
        self.length = 0
        self._system = system
        self._solver = solver
        self._states = {state}
        self._moves: list[list[int]] = []
        self._variables = {name: variable.domain for name, variable in system.variables.items()}
        self._degrees: dict[str, int] = {}
        self._too_steep = False
        self._relation = cache(self._move_relation)
        self._declare_configuration()
        for name, value in ((_STATE, state), *zip(system.variables, values, strict=True)):
            solver.require(f"(= {symbol(name, 0)} {term(Constant(value))})")

    def extend(self, allowed: Collection[int] | None = None) -> None:
        """Add a step, which takes any move or one of the `allowed`."""
        system, solver, now = self._system, self._solver, self.length
        moves = [move for state in sorted(self._states) for move in system.leaving[state]]
        moves = [move for move in moves if allowed is None or move in allowed]
        self._note_growth(moves)
        if self._too_steep:
            self.length += 1
            return
        solver.declare({_MOVE: Domain(int)}, now)
        slots = {self._slot(move, name): kind for move in moves for name, kind in self._kinds(move)}
        solver.declare(slots, now)
        self.length += 1
        self._declare_configuration()
        solver.require(_at(either(map(self._relation, moves)), now))
        for name in system.variables:
            writers = (self._taken(m, now) for m in moves if name in system.moves[m].updates)
            solver.require(either([*writers, f"(= {symbol(name, now + 1)} {symbol(name, now)})"]))
        self._moves.append(moves)
        self._states = {system.moves[move].target for move in moves}

    def paths(self, goal: Goal) -> Iterator[list[Step] | Answer]:
        """Each sequence of moves of the present length that meets the goal with its last step.

        Last comes `IMPOSSIBLE` if there are no more, or else `UNKNOWN`.
        """
        if self._too_steep:
            yield Answer.UNKNOWN
            return
        last = self.length - 1
        ways = [
            both([self._taken(move, last), _at(self._term(move, wish), last)])
            for move, wish in goal.places
            if move in self._moves[last]
        ]
        demands = [either(ways)]
        while ways:
            with self._solver.assuming(*demands):
                if (answer := self._solver.check()) is not Answer.POSSIBLE:
                    break
                steps = list(filter(None, map(self._step, range(self.length))))
            if len(steps) < self.length:
                answer = Answer.UNKNOWN
                break
            yield steps
            same = both(self._taken(step.move, index) for index, step in enumerate(steps))
            demands.append(f"(not {same})")
        yield answer if ways else Answer.IMPOSSIBLE

    def _note_growth(self, moves: Sequence[int]) -> None:
        """Repeated squaring makes numbers that z3 spends forever on, without counting the work."""
        before = dict(self._degrees)
        for move in moves:
            for name, value in self._system.moves[move].updates.items():
                if self._variables[name].size is None:
                    self._degrees[name] = max(self._degrees.get(name, 1), degree(value, before))
        self._too_steep |= max(self._degrees.values(), default=0) > _MOST_DEGREE

    def _step(self, index: int) -> Step | None:
        (move,) = map(int, self._solver.values([_MOVE], index) or ())
        slots = [self._slot(move, name) for name in self._system.moves[move].parameters]
        return None if (args := self._solver.values(slots, index)) is None else Step(move, args)

    def _declare_configuration(self) -> None:
        self._solver.declare({_STATE: Domain(int), **self._variables}, self.length)

    def _move_relation(self, number: int) -> str:
        move = self._system.moves[number]
        inside = (domain.holds(Name(name)) for name, domain in move.parameters.items())
        updates = (
            f"(= {symbol(name, _NEXT)} {self._term(number, value)})"
            for name, value in move.updates.items()
        )
        return both(
            [
                self._taken(number, _NOW),
                f"(= {symbol(_STATE, _NOW)} {move.source})",
                f"(= {symbol(_STATE, _NEXT)} {move.target})",
                *(self._term(number, each) for each in (move.condition, *inside)),
                *updates,
            ]
        )

    def _term(self, move: int, expression: Expression) -> str:
        text = term(expression, _NOW)
        for name in self._system.moves[move].parameters:
            text = text.replace(symbol(name, _NOW), symbol(self._slot(move, name), _NOW))
        return text

    def _kinds(self, move: int) -> list[tuple[str, Domain]]:
        return [(name, Domain(d.kind)) for name, d in self._system.moves[move].parameters.items()]

    def _slot(self, move: int, parameter: str) -> str:
        """Parameters of different inputs share an unknown if they have one name and kind."""
        return f"{parameter}.{self._system.moves[move].parameters[parameter].kind.__name__}"

    @staticmethod
    def _taken(move: int, index: object) -> str:
        return f"(= {symbol(_MOVE, index)} {move})"


def _at(template: str, index: int) -> str:
    return template.replace(_NOW, str(index)).replace(_NEXT, str(index + 1))


def solved_path(
    system: TransitionSystem, moves: Sequence[int], goal: Goal, solver: Solver
) -> list[Step] | Answer:
    """Arguments for these moves from the start, with which the last one meets the goal."""
    with solver.assuming():
        unrolling = Unrolling(system, system.initial, system.start, solver)
        for move in moves:
            unrolling.extend([move])
        return next(unrolling.paths(goal))
