"""Following a model step by step while the real system answers."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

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


class MachineFollower:
    """Follows a plain machine. Where a reply leaves several states possible, it keeps all."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._moves: dict[int, dict[str, list[tuple[int, str | None, int]]]] = {}
        self.reset()

    @property
    def state(self) -> str:
        return " or ".join(self.machine.states[state] for state in self._states)

    def reset(self) -> None:
        self._states = [self.machine.initial]

    def arguments(self, symbol: str, args: Args) -> Args:
        return args

    def allowed(self, symbol: str, args: Args) -> tuple[str | None, ...]:
        choices = [self._moves_of(state).get(symbol, []) for state in self._states]
        if not all(choices):
            return ()
        return tuple({output: None for moves in choices for _, output, _ in moves})

    def advance(self, symbol: str, args: Args, reply: object) -> tuple[int, ...] | None:
        observed = output_name(reply)
        taken = {
            transition: target
            for state in self._states
            for transition, output, target in self._moves_of(state).get(symbol, [])
            if output is None or output == observed
        }
        if not taken:
            return None
        self._states = sorted(set(taken.values()))
        return tuple(taken)

    def _moves_of(self, state: int) -> dict[str, list[tuple[int, str | None, int]]]:
        """By input, each transition with its output and target; built on a state's first visit."""
        if state not in self._moves:
            machine = self.machine
            order, starts = machine.outgoing
            moves = self._moves[state] = {}
            for transition in order[starts[state] : starts[state + 1]].tolist():
                move = transition, machine.output_of(transition), int(machine.target[transition])
                moves.setdefault(machine.inputs[machine.input[transition]], []).append(move)
        return self._moves[state]
