"""A component and the machines around it, passing one message at a time."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from statewalk.analyses.context.wiring import COMPONENT, OUTSIDE, Message, Wiring
from statewalk.model.errors import ModelError
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED, Machine

MAX_STATES = 200_000

States: TypeAlias = tuple[int, ...]
"""A state for each machine, the component's first."""


class Ending(Enum):
    DELIVERED = "delivered"
    LIVELOCK = "livelock"
    UNHANDLED = "unhandled"


class Hop(NamedTuple):
    machine: int
    transition: int


class Exchange(NamedTuple):
    """What came of one message: the transitions taken, and the states and message at the end."""

    ending: Ending
    states: States
    message: Message
    hops: tuple[Hop, ...]
    loop_start: int = 0
    """In a livelock, the first of the hops that repeat."""


class WiredSystem:
    def __init__(
        self, component: Machine, context: Sequence[Machine], wires: Mapping[str, str] | None = None
    ) -> None:
        self.component = component
        self.machines = (component, *context)
        self._tables = [machine.table for machine in self.machines]
        if len(open_ended := np.flatnonzero(component.output == ANY_OUTPUT)):
            raise ModelError(
                f"{component.describe(open_ended[0])} has no output, so the context's next step "
                "is unknown",
                where=component.origin.of_transition(open_ended[0]),
                hint="Give every transition of the component an output.",
            )
        self.wiring = Wiring(self.machines, wires or {})
        self.inputs = tuple(self.wiring.entries)
        self.entries = tuple(self.wiring.entries.values())
        self.outputs = self.wiring.outputs
        self.replies = self.wiring.routes[COMPONENT][:-1]
        """By output of the component."""
        self.initial: States = tuple(machine.initial for machine in self.machines)
        self.unnamed_outputs = tuple(
            Hop(index, transition)
            for index, machine in enumerate(self.machines)
            for transition in np.flatnonzero(machine.output == ANY_OUTPUT).tolist()
        )
        """The context's transitions that give some external output without saying which."""
        self.in_context = cache(self._in_context)

    def exchange(self, states: States, message: Message, *, until: int = OUTSIDE) -> Exchange:
        """Pass a message on until it leaves the system, or is for the machine `until`."""
        hops: list[Hop] = []
        seen: dict[tuple[States, Message], int] = {}
        while message.receiver not in (OUTSIDE, until):
            if (first := seen.setdefault((states, message), len(hops))) < len(hops):
                return Exchange(Ending.LIVELOCK, states, message, tuple(hops), first)
            receiver, symbol = message
            target, output, transition = (
                table.item(states[receiver], symbol) for table in self._tables[receiver]
            )
            if transition == UNSPECIFIED:
                return Exchange(Ending.UNHANDLED, states, message, tuple(hops))
            hops.append(Hop(receiver, transition))
            states = (*states[:receiver], target, *states[receiver + 1 :])
            message = self.wiring.routes[receiver][output]
        return Exchange(Ending.DELIVERED, states, message, tuple(hops))

    def _in_context(self, states: States, message: Message) -> tuple[States, Message] | None:
        """What the context alone makes of a message, or None if nothing comes of it."""
        ending, states, message, *_ = self.exchange(states, message, until=COMPONENT)
        return (states, message) if ending is Ending.DELIVERED else None

    def answers_for_any_component(
        self, states: States, message: Message
    ) -> Iterator[tuple[States, int, bool]]:
        """Each end and external output that some replies lead to, and whether any were needed."""
        waiting = [(start, False)] if (start := self.in_context(states, message)) else []
        seen = set(waiting)
        for (states, message), asked in waiting:
            if message.receiver == OUTSIDE:
                yield states, message.symbol, asked
                continue
            for reply in self.replies:
                if (after := self.in_context(states, reply)) and (after, True) not in seen:
                    seen.add((after, True))
                    waiting.append((after, True))

    def context_name(self, states: States) -> str:
        pairs = zip(self.machines[1:], states[1:], strict=True)
        return "+".join(machine.states[state] for machine, state in pairs)

    def name(self, states: States) -> str:
        return f"{self.context_name(states)}+{self.component.states[states[COMPONENT]]}"

    def describe(self, hop: Hop) -> str:
        machine = self.machines[hop.machine]
        return f"{machine.name}: {machine.describe(hop.transition)}"
