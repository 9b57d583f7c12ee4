"""Which machine receives each message."""

from collections.abc import Iterator, Mapping, Sequence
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
        self._wires = dict(self._directed(wires))
        self._outputs: dict[str, int] = {}
        self.routes = [
            [*(self._route(sender, name) for name in machine.outputs), Message(OUTSIDE, ANY_OUTPUT)]
            for sender, machine in enumerate(machines)
        ]
        """By machine and output. `ANY_OUTPUT` is -1, so it finds the last entry."""
        self.outputs = tuple(self._outputs)
        component, messages = machines[COMPONENT], {each for own in self.routes for each in own}
        self.to_component = tuple(
            name for i, name in enumerate(component.inputs) if Message(COMPONENT, i) in messages
        )
        self.from_component = tuple(
            name
            for name, to in zip(component.outputs, self.routes[COMPONENT], strict=False)
            if to.receiver != OUTSIDE
        )
        self.entries = self._entries(messages)
        """The external inputs by name."""

    def _directed(self, wires: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """A wire gives two names for one message, in either order. This puts the output first."""
        outputs = [
            name for each in self.machines for name in _plain_and_qualified(each, each.outputs)
        ]
        inputs = [
            name for each in self.machines for name in _plain_and_qualified(each, each.inputs)
        ]
        for wire in wires.items():
            for name in wire:
                if name not in outputs + inputs:
                    raise OptionError(
                        f"--wire {'='.join(wire)}: no machine has an input or output {name!r}",
                        hint=did_you_mean(name, outputs + inputs),
                    )
            fitting = [(a, b) for a, b in (wire, wire[::-1]) if a in outputs and b in inputs]
            if not fitting:
                raise OptionError(f"--wire {'='.join(wire)} must join an output and an input")
            yield from fitting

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

    def _entries(self, internal: set[Message]) -> dict[str, Message]:
        component = self.machines[COMPONENT]
        if not self.to_component:
            raise ModelError(
                f"no output of the context is an input of {component.name} "
                f"({listed(component.inputs)})",
                where=Location(component.origin.file),
                hint="Use the same names, or join two with --wire CONTEXT_NAME=COMPONENT_NAME.",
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


def _plain_and_qualified(machine: Machine, symbols: Sequence[str]) -> list[str]:
    return [*symbols, *(f"{machine.name}.{symbol}" for symbol in symbols)]
