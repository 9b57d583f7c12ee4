"""Following a model step by step while the real system answers."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, Protocol, TypeAlias

from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.outputs import output_name

Args: TypeAlias = Mapping[str, Any]


class Follower(Protocol):
    """Where a model stands after the inputs sent and the replies seen since `reset`."""

    @property
    def machine(self) -> Machine:
        """The control graph, whose transitions `advance` numbers."""

    @property
    def state(self) -> str:
        """The current state's name."""

    def reset(self) -> None: ...

    def arguments(self, symbol: str, args: Args) -> Args:
        """What to send for a test's `args`, with the values captured so far filled in."""

    def allowed(self, symbol: str, args: Args) -> tuple[str | None, ...]:
        """The outputs allowed now, as text; None is any. Empty where the input is unspecified."""

    def advance(self, symbol: str, args: Args, reply: object) -> tuple[int, ...] | None:
        """Take the transitions that explain a reply, and return them.

        The reply is what the adapter returned, or an output as a suite writes it. Where the
        model does not allow it, stay and return None.
        """


def follower_of(model: Model) -> Follower:
    if isinstance(model, Machine):
        return MachineFollower(model)
    if model.diagram is not None:
        from statewalk.model.diagram_follower import DiagramFollower

        return DiagramFollower(model)
    from statewalk.model.data_follower import DataFollower

    return DataFollower(model)


class _Move(NamedTuple):
    transition: int
    output: str | None
    target: int


class _Place(NamedTuple):
    """The states that a machine may be in, and their moves by input."""

    name: str
    moves: dict[str, list[_Move]]
    allowed: dict[str, tuple[str | None, ...]]
    """The outputs of each input that all of the states specify."""


class MachineFollower:
    """Follows a plain machine. Where a reply leaves several states possible, it keeps all."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._place_of = cache(self._visit)
        self.reset()

    @property
    def state(self) -> str:
        return self._place.name

    def reset(self) -> None:
        self._place = self._place_of(self.machine.initial)

    def arguments(self, symbol: str, args: Args) -> Args:
        return args

    def allowed(self, symbol: str, args: Args) -> tuple[str | None, ...]:
        return self._place.allowed.get(symbol, ())

    def advance(self, symbol: str, args: Args, reply: object) -> tuple[int, ...] | None:
        observed = reply if type(reply) is str else output_name(reply)
        moves = self._place.moves.get(symbol, ())
        if len(moves) == 1:  # nearly every step, so it is worth the shortcut
            transition, output, target = moves[0]
            if output != observed and not self.machine.accepts(output, observed):
                return None
            self._place = self._place_of(target)
            return (transition,)
        if not (taken := [move for move in moves if self.machine.accepts(move.output, observed)]):
            return None
        targets = sorted({move.target for move in taken})
        self._place = _any_of([self._place_of(target) for target in targets])
        return tuple(move.transition for move in taken)

    def _visit(self, state: int) -> _Place:
        machine, moves = self.machine, dict[str, list[_Move]]()
        order, starts = machine.outgoing
        for transition in order[starts[state] : starts[state + 1]].tolist():
            move = _Move(transition, machine.output_of(transition), int(machine.target[transition]))
            moves.setdefault(machine.inputs[machine.input[transition]], []).append(move)
        return _Place(machine.states[state], moves, _outputs(moves))


def _any_of(places: list[_Place]) -> _Place:
    if len(places) == 1:
        return places[0]
    moves: dict[str, list[_Move]] = {}
    for place in places:
        for symbol, own in place.moves.items():
            moves.setdefault(symbol, []).extend(own)
    common = {s: each for s, each in moves.items() if all(s in place.moves for place in places)}
    return _Place(" or ".join(place.name for place in places), moves, _outputs(common))


def _outputs(moves: dict[str, list[_Move]]) -> dict[str, tuple[str | None, ...]]:
    return {symbol: tuple({move.output: None for move in each}) for symbol, each in moves.items()}
