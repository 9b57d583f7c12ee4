"""The system as a tester sees it: one machine over the external inputs and outputs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from statewalk.algorithms.observable import explored
from statewalk.analyses.context.system import MAX_STATES, Ending, Exchange, States, WiredSystem
from statewalk.analyses.context.wiring import COMPONENT, OUTSIDE
from statewalk.model.errors import ModelError
from statewalk.model.machine import ANY_OUTPUT, Machine


@dataclass(frozen=True)
class Livelock:
    """After the last of the inputs, the machines pass messages for ever and never answer."""

    inputs: tuple[str, ...]
    lead_in: tuple[str, ...]
    loop: tuple[str, ...]

    def __str__(self) -> str:
        steps = [
            *(f"  {hop}" for hop in self.lead_in),
            *(f"  {hop}  (repeats)" for hop in self.loop),
        ]
        return "\n".join([f"on {' '.join(self.inputs)}, the last input is never answered:", *steps])


@dataclass(frozen=True)
class Unhandled:
    """After the last of the inputs, a machine gets a message that it has no transition for."""

    inputs: tuple[str, ...]
    machine: str
    state: str
    message: str

    def __str__(self) -> str:
        return (
            f"on {' '.join(self.inputs)}, {self.machine} gets {self.message!r} in state "
            f"{self.state!r}, which has no transition for it"
        )


@dataclass(frozen=True)
class Difference:
    """Inputs whose last gets different answers with two components."""

    inputs: tuple[str, ...]
    expected: str
    observed: str


class Composed:
    """Inputs that end in a livelock or an unhandled message are left unspecified."""

    def __init__(self, system: WiredSystem) -> None:
        self.system = system
        self.exercised: set[int] = set()
        """The component's transitions that some external inputs make it take."""
        self._entered: dict[States, tuple[States, int] | None] = {system.initial: None}
        self._livelocks: dict[frozenset[object], Livelock] = {}
        self._unhandled: dict[object, Unhandled] = {}
        states, transitions = explored(
            system.initial, self._moves, most=MAX_STATES, what="the composed machine"
        )
        names = tuple(map(system.name, states))
        name = f"{system.component.name}_in_context"
        machine = Machine(name, names, system.inputs, system.outputs, 0, *transitions)
        self.machine = replace(machine, final=self._final(states))
        self.livelocks = tuple(self._livelocks.values())
        """One for each loop, with the shortest inputs that cause it."""
        self.unhandled = tuple(self._unhandled.values())

    def require_no_livelock(self) -> None:
        if self.livelocks:
            raise ModelError(
                f"the models themselves livelock: {self.livelocks[0]}",
                hint="Change a transition in the loop so that it answers the outside.",
            )

    @cached_property
    def composed_context(self) -> Machine:
        """All machines of the context as one, with the component's own names for its messages."""
        system, component = self.system, self.system.component
        heard = zip(component.outputs, system.replies, strict=True)
        messages = system.wiring.entries | {
            name: reply for name, reply in heard if reply.receiver != OUTSIDE
        }
        outputs = tuple(dict.fromkeys([*system.outputs, *component.inputs]))

        def moves(states: States) -> Iterator[tuple[int, int, States]]:
            for symbol, message in enumerate(messages.values()):
                if result := system.in_context(states, message):
                    after, (receiver, sent) = result
                    asks = receiver == COMPONENT
                    yield symbol, outputs.index(component.inputs[sent]) if asks else sent, after

        states, transitions = explored(system.initial, moves, most=MAX_STATES, what="the context")
        names = tuple(map(system.context_name, states))
        return Machine("context", names, tuple(messages), outputs, 0, *transitions)

    def _moves(self, states: States) -> Iterator[tuple[int, int, States]]:
        system = self.system
        for symbol, message in enumerate(system.entries):
            exchange = system.exchange(states, message)
            self.exercised.update(
                hop.transition for hop in exchange.hops if hop.machine == COMPONENT
            )
            if exchange.ending is Ending.DELIVERED:
                self._entered.setdefault(exchange.states, (states, symbol))
                yield symbol, exchange.message.symbol, exchange.states
            elif exchange.hops:
                self._record(exchange, states, symbol)

    def _record(self, exchange: Exchange, states: States, symbol: int) -> None:
        system, (receiver, message) = self.system, exchange.message
        if exchange.ending is Ending.LIVELOCK:
            parts = exchange.hops[: exchange.loop_start], exchange.hops[exchange.loop_start :]
            if (loop := frozenset(parts[1])) not in self._livelocks:
                described = (tuple(map(system.describe, part)) for part in parts)
                self._livelocks[loop] = Livelock(self._inputs_to(states, symbol), *described)
        elif (place := (exchange.message, exchange.states[receiver])) not in self._unhandled:
            machine = system.machines[receiver]
            state = machine.states[exchange.states[receiver]]
            inputs = self._inputs_to(states, symbol)
            self._unhandled[place] = Unhandled(inputs, machine.name, state, machine.inputs[message])

    def _inputs_to(self, states: States, last: int) -> tuple[str, ...]:
        symbols = [last]
        while link := self._entered[states]:
            states, symbol = link
            symbols.append(symbol)
        return tuple(self.system.inputs[symbol] for symbol in reversed(symbols))

    def _final(self, composed: list[States]) -> tuple[int, ...]:
        finals = {
            index: each.final for index, each in enumerate(self.system.machines) if each.final
        }
        return tuple(
            number
            for number, states in enumerate(composed)
            if finals and all(states[index] in final for index, final in finals.items())
        )


def difference_in_context(first: WiredSystem, second: WiredSystem) -> Difference | None:
    """Shortest external inputs that tell two components apart. None if they are equivalent."""
    words: dict[tuple[States, States], tuple[str, ...]] = {(first.initial, second.initial): ()}
    queue = list(words)
    for pair in queue:
        for name, message in first.wiring.entries.items():  # both have the same context
            ours, theirs = first.exchange(pair[0], message), second.exchange(pair[1], message)
            expected, observed = _answer(first, ours), _answer(second, theirs)
            if expected != observed:
                return Difference((*words[pair], name), expected, observed)
            after = ours.states, theirs.states
            if ours.ending is Ending.DELIVERED and after not in words:
                words[after] = (*words[pair], name)
                queue.append(after)
    return None


def _answer(system: WiredSystem, exchange: Exchange) -> str:
    if exchange.ending is not Ending.DELIVERED:
        return f"({exchange.ending.value})"
    output = exchange.message.symbol
    return "(any output)" if output == ANY_OUTPUT else system.outputs[output]
