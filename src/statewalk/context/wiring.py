"""Which machine receives each message."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from statewalk.model.errors import Location, ModelError, OptionError, did_you_mean
from statewalk.model.machine import ANY_OUTPUT, Machine
from statewalk.model.words import listed

COMPONENT = 0
OUTSIDE = -1


class Message(NamedTuple):
    """One of the receiver's inputs, or an external output if the receiver is `OUTSIDE`."""

    receiver: int
    symbol: int


class Wiring:
    """An output goes to the other machine that has an input of its name, or else outside.

    The context's remaining inputs are external. The component's never are.
    """

    def __init__(self, machines: Sequence[Machine], wires: Mapping[str, str]) -> None:
        self.machines = machines
        self._wires = wires
        self._check_wires()
        self._outputs: dict[str, int] = {}
        self.routes = [
            [*(self._route(sender, name) for name in machine.outputs), Message(OUTSIDE, ANY_OUTPUT)]
            for sender, machine in enumerate(machines)
        ]
        """By machine and output. `ANY_OUTPUT` is -1, so it finds the last entry."""
        self.outputs = tuple(self._outputs)
        self.entries = self._entries()
        """The external inputs by name."""

    def _check_wires(self) -> None:
        outputs = [name for each in self.machines for name in _spellings(each, each.outputs)]
        inputs = [name for each in self.machines for name in _spellings(each, each.inputs)]
        for wire in self._wires.items():
            for name, kind, known in zip(wire, ("output", "input"), (outputs, inputs), strict=True):
                if name not in known:
                    raise OptionError(
                        f"the wire {'='.join(wire)} names the {kind} {name!r}, which no machine has",
                        hint=did_you_mean(name, known),
                    )

    def _route(self, sender: int, output: str) -> Message:
        origin = self.machines[sender]
        name = self._wires.get(f"{origin.name}.{output}", self._wires.get(output, output))
        receivers = [
            Message(receiver, machine.input_index[symbol])
            for receiver, machine in enumerate(self.machines)
            for symbol in {name, name.removeprefix(f"{machine.name}.")}
            if receiver != sender and symbol in machine.input_index
        ]
        if len(receivers) > 1:
            names = [self.machines[each.receiver].name for each in receivers]
            raise ModelError(
                f"{output!r} from {origin.name} is an input of {listed(names)}, but a message "
                "has one receiver",
                where=Location(origin.origin.file),
                hint=f"Choose one with --wire {origin.name}.{output}={names[0]}.{name}.",
            )
        if receivers:
            return receivers[0]
        return Message(OUTSIDE, self._outputs.setdefault(output, len(self._outputs)))

    def _entries(self) -> dict[str, Message]:
        internal = {message for routes in self.routes for message in routes}
        component = self.machines[COMPONENT]
        if not any(message.receiver == COMPONENT for message in internal):
            raise ModelError(
                f"no output of the context is an input of {component.name} "
                f"({listed(component.inputs)})",
                where=Location(component.origin.file),
                hint="Give them the same names, or connect them with --wire OUTPUT=INPUT.",
            )
        entries: dict[str, Message] = {}
        for receiver, machine in enumerate(self.machines):
            for symbol, name in enumerate(machine.inputs):
                message = Message(receiver, symbol)
                if receiver == COMPONENT or message in internal:
                    continue
                if entries.setdefault(name, message) != message:
                    raise ModelError(
                        f"the external input {name!r} belongs to both "
                        f"{self.machines[entries[name].receiver].name} and {machine.name}",
                        where=Location(machine.origin.file),
                        hint="Rename one of them.",
                    )
        if not entries:
            raise ModelError(
                "every input of the context comes from another machine, so a test can send none",
                where=Location(self.machines[-1].origin.file),
                hint="Give the external inputs names that no machine has as an output.",
            )
        return entries


def _spellings(machine: Machine, symbols: Sequence[str]) -> list[str]:
    return [*symbols, *(f"{machine.name}.{symbol}" for symbol in symbols)]
