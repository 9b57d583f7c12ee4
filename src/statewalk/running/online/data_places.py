"""The places of a model with data, and varied valid arguments for its moves."""

import string
from collections.abc import Callable, Iterator, Sequence
from random import Random

from statewalk.algorithms.smt import Solver
from statewalk.model.data_follower import DataFollower
from statewalk.model.data_model import DataModel
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import Value
from statewalk.model.follower import Args, Follower
from statewalk.model.suite import Suite, Test
from statewalk.paths.arguments import Arguments, Row
from statewalk.paths.slicing import Action, sliced
from statewalk.paths.space import ROOT, SOLVER_LIMIT, Space
from statewalk.running.online.places import Edge

_MOST_PLACES = 200_000
_DRAWS = 6
_BOUNDARY_SHARE = 0.3
_LARGEST_DRAWN_BITS = 31
_LONGEST_DRAWN_STRING = 12
_LETTERS = string.ascii_letters + string.digits


class DataPlaces:
    start = ROOT
    most_searched = 1_000.0

    def __init__(self, model: DataModel, covering: Callable[[], Suite]) -> None:
        self.machine = model.control
        self._model, self._covering = model, covering
        self._solved: list[list[Edge]] | None = None
        self._system = sliced(model)
        self._space = Space(self._system, ())
        self._slots = [list(model.variables).index(name) for name in self._system.variables]
        self._solver = Solver(SOLVER_LIMIT)
        self._arguments: dict[int, Arguments] = {}

    def edges(self, place: int) -> Sequence[Edge]:
        return self._space.edges(place)

    def place_after(self, move: int, follower: Follower) -> int:
        assert isinstance(follower, DataFollower)
        state, values = follower.configurations[0]
        live, variables = self._system.live[state], self._system.variables.items()
        kept = (
            values[slot] if name in live else variable.initial
            for slot, (name, variable) in zip(self._slots, variables, strict=True)
        )
        return self._space.node(state, tuple(kept))

    def edge(self, place: int, move: int, args: Row) -> Edge | None:
        if self._system.transitions[move].source != self._space.states[place]:
            return None
        return self._space.taken(place, Action(move, args))

    def varied(self, edge: Edge, rng: Random, *, same_target: bool) -> Edge:
        for args in self._draws(edge, rng) if edge.args else ():
            other = self.edge(edge.source, edge.move, args)
            if other and (other.target == edge.target or not same_target):
                return other
        return edge

    def call(self, edge: Edge) -> tuple[str, Args]:
        spelled = (self._model.stand_ins.get(value, value) for value in edge.args)
        names = self._model.parameters_of(edge.move)
        return self._model.input_of(edge.move), dict(zip(names, spelled, strict=True))

    def solved_routes(self) -> Sequence[list[Edge]]:
        if self._solved is None:
            self._solved = [list(self._route_of(test)) for test in self._covering()]
        return self._solved

    def forget(self) -> bool:
        if len(self._space.states) < _MOST_PLACES:
            return False
        self._space, self._solved = Space(self._system, ()), None
        return True

    def _route_of(self, test: Test) -> Iterator[Edge]:
        model, place = self._model, self.start
        stand_ins = model.stand_ins_by_text
        for step, symbol in enumerate(test.inputs):
            given = (
                test.args[step][name] for name in model.parameters.get(symbol, ()) if test.args
            )
            args = tuple(stand_ins.get(value, value) for value in given)
            moves = model.choices.get((self._space.states[place], symbol), ())
            if not (edge := next(filter(None, (self.edge(place, x, args) for x in moves)), None)):
                return
            yield edge
            place = edge.target

    def _draws(self, edge: Edge, rng: Random) -> Iterator[Row]:
        """Arguments from all over their types, or on and between the guard's boundaries."""
        domains = list(self._model.parameters_of(edge.move).values())
        on_a_boundary = rng.random() < _BOUNDARY_SHARE
        if not on_a_boundary:
            yield from (tuple(_drawn(each, rng) for each in domains) for _ in range(_DRAWS))
        values = self._space.values[edge.source]
        rows = [row[len(values) :] for row in self._arguments_of(edge.move).rows(values).rows]
        for _ in range(_DRAWS if rows else 0):
            first, second = rng.choice(rows), rng.choice(rows)
            yield (
                first
                if on_a_boundary
                else tuple(_near(*each, rng) for each in zip(domains, first, second, strict=True))
            )

    def _arguments_of(self, number: int) -> Arguments:
        if number not in self._arguments:
            move = self._system.transitions[number]
            self._arguments[number] = Arguments(
                self._system.domains(number), [*move.parameters], move.condition, self._solver
            )
        return self._arguments[number]


def _drawn(domain: Domain, rng: Random) -> Value:
    """Any value. Half the numbers are drawn by their order of magnitude, so small ones occur."""
    if domain.choices or domain.kind is bool:
        return rng.choice(domain.values)
    if domain.kind is str:
        return "".join(rng.choices(_LETTERS, k=rng.randint(1, _LONGEST_DRAWN_STRING)))
    if domain.low is not None and domain.high is not None and rng.random() < 0.5:
        return rng.randint(domain.low, domain.high)
    middle = domain.nearest(0)
    size = rng.getrandbits(rng.randint(1, (domain.size or 2**_LARGEST_DRAWN_BITS - 1).bit_length()))
    inside = [each for each in (middle + size, middle - size) if each in domain]
    return rng.choice(inside or [middle])


def _near(domain: Domain, first: Value, second: Value, rng: Random) -> Value:
    """A value between two valid ones, or now and then any, for a parameter that is free."""
    if rng.random() < 0.25:
        return _drawn(domain, rng)
    if domain.kind is int and not domain.choices:
        return rng.randint(*sorted([int(first), int(second)]))
    return first
