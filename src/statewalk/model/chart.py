"""A statechart as it is written: a tree of states, and transitions between them.

States are numbered in document order from the root, so a set of them is a bit mask, and
ascending order is the order of entry.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple, TypeAlias

from statewalk.model.effects import Variable
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.tree import Assignment, Expression
from statewalk.model.machine import Origin
from statewalk.model.replies import Reply
from statewalk.model.times import Window

TOP = 0
"""The state that holds all others."""

StateKind: TypeAlias = Literal["state", "parallel", "final", "history", "deep history"]
Reach: TypeAlias = Literal["external", "internal", "local"]
"""Whether a transition to states inside its source leaves that: always, as SCXML's `internal`
has it, or never, not even when the source is the target."""


class Raise(NamedTuple):
    event: str
    queued: bool = False
    """It waits until the chart is at rest, as an event from outside does."""


class Start(NamedTuple):
    """Starts the timer whose end is this event."""

    event: str


class Cancel(NamedTuple):
    event: str


class If(NamedTuple):
    condition: Expression
    then: "Block"
    otherwise: "Block" = ()


Statement: TypeAlias = Assignment | Reply | Raise | Start | Cancel | If
Block: TypeAlias = tuple[Statement, ...]


class State(NamedTuple):
    name: str
    parent: int
    kind: StateKind
    initial: tuple[int, ...]
    """Where entering it leads by default. For a history state: while it remembers nothing."""
    on_initial: Block
    entry: Block
    exit: Block
    line: int


class Transition(NamedTuple):
    source: int
    events: tuple[str, ...]
    prefixes: tuple[str, ...]
    """It also takes any event that starts with one of these. With neither, it is eventless."""
    targets: tuple[int, ...]
    guard: Expression
    actions: Block
    reach: Reach
    rank: int
    """Of a state's enabled transitions the lowest is taken. Among equals, the system chooses."""
    trigger: str
    """The event in the chart's own words, as `condition` is the guard."""
    condition: str
    line: int
    id: str | None
    tags: tuple[str, ...]

    def takes(self, event: str | None) -> bool:
        if event is None:
            return not (self.events or self.prefixes)
        return event in self.events or event.startswith(self.prefixes)


def done_event(state: str) -> str:
    return f"done.state.{state}"


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def mask_of(states: Iterable[int]) -> int:
    return sum(1 << state for state in set(states))


def statements_in(*blocks: Block) -> Iterator[Statement]:
    for block in blocks:
        for statement in block:
            yield statement
            if isinstance(statement, If):
                yield from statements_in(statement.then, statement.otherwise)


def expressions_in(*blocks: Block) -> Iterator[Expression]:
    for statement in statements_in(*blocks):
        match statement:
            case Assignment(_, value) | If(value, _, _):
                yield value
            case Reply(_, fields):
                yield from (each for each in fields if isinstance(each, Expression))


@dataclass(frozen=True, eq=False, repr=False)
class Statechart:
    name: str
    states: tuple[State, ...]
    transitions: tuple[Transition, ...]
    parameters: Mapping[str, Mapping[str, Domain]]
    """For every input, the values that come with it and whatever the adapter arranges."""
    variables: Mapping[str, Variable] = field(default_factory=dict)
    constants: Mapping[str, Value] = field(default_factory=dict, kw_only=True)
    """For properties. The chart's own expressions have their values already."""
    watched: Mapping[str, int] = field(default_factory=dict)
    """The names by which expressions ask whether a state is active."""
    timers: Mapping[str, Window] = field(default_factory=dict)
    """By the event that each ends with."""
    scxml: bool = False
    """It has SCXML's own rules for outer transitions, and for those between regions."""
    ignores: bool = True
    """An event whose guards are all false changes nothing. Otherwise it is not tested."""
    arranged: Mapping[str, Domain] = field(default_factory=dict)
    """The names that it reads and does not define."""
    origin: Origin = field(default_factory=Origin)

    @cached_property
    def above(self) -> list[int]:
        """Each state's proper ancestors."""
        masks = [0]
        for state in self.states[1:]:
            masks.append(masks[state.parent] | 1 << state.parent)
        return masks

    @cached_property
    def below(self) -> list[int]:
        """Each state's proper descendants."""
        masks = [0] * len(self.states)
        for number in reversed(range(1, len(masks))):
            masks[self.states[number].parent] |= masks[number] | 1 << number
        return masks

    @cached_property
    def children(self) -> list[int]:
        """Without history states."""
        masks = [0] * len(self.states)
        for number, state in enumerate(self.states[1:], 1):
            masks[state.parent] |= ("history" not in state.kind) << number
        return masks

    @cached_property
    def histories(self) -> tuple[int, ...]:
        return tuple(n for n, state in enumerate(self.states) if "history" in state.kind)

    @cached_property
    def leaves(self) -> int:
        childless = (number for number, children in enumerate(self.children) if not children)
        return mask_of(childless) & ~mask_of(self.histories)

    @cached_property
    def beside(self) -> list[int]:
        """For each state, the states in other regions."""
        masks = [0]
        for number, state in enumerate(self.states[1:], 1):
            others = self.below[state.parent] & ~self.below[number] & ~(1 << number)
            masks.append(masks[state.parent] | others * self.is_parallel(state.parent))
        return masks

    def takers(self, event: str | None) -> list[int]:
        """The transitions on an event, or for None the eventless ones."""
        exact, wild = self._by_event
        others = (each for each in wild if self.transitions[each].takes(event))
        return sorted({*exact.get(event, ()), *others})

    @cached_property
    def _by_event(self) -> tuple[dict[str | None, list[int]], list[int]]:
        exact: dict[str | None, list[int]] = {}
        for number, each in enumerate(self.transitions):
            for event in (None,) if each.takes(None) else each.events:
                exact.setdefault(event, []).append(number)
        return exact, [number for number, each in enumerate(self.transitions) if each.prefixes]

    def statements(self) -> Iterator[Statement]:
        """Of all the transitions and states."""
        of_states = (block for x in self.states for block in (x.on_initial, x.entry, x.exit))
        return statements_in(*(each.actions for each in self.transitions), *of_states)

    def exclusive_pairs(self, states: Iterable[int]) -> Iterator[tuple[int, int]]:
        """Those of the states that can never be active together."""
        for first, second in combinations(sorted(set(states)), 2):
            if not (self.beside[first] | self.below[first]) >> second & 1:
                yield first, second

    def is_parallel(self, state: int) -> bool:
        return self.states[state].kind == "parallel"

    def domain(self, transition: Transition, targets: int) -> int:
        """The innermost state that a transition to these states does not leave."""
        source, reach = transition.source, transition.reach
        inside = self.below[source] | (reach == "local") << source
        may_stay = reach == "local" or (reach == "internal" and not self.is_parallel(source))
        if source == TOP or (may_stay and not targets & ~inside):
            return source
        holder = self.states[source].parent
        while holder != TOP and (
            targets & ~self.below[holder] or (self.scxml and self.is_parallel(holder))
        ):
            holder = self.states[holder].parent
        return holder

    def names(self, states: int) -> str:
        return ", ".join(self.states[each].name for each in members(states))

    def describe(self, number: int) -> str:
        """`idle --start [ready]--> busy`. One with no target is shown as staying."""
        each = self.transitions[number]
        label = f"{each.trigger} [{each.condition}]" if each.condition else each.trigger
        targets = self.names(mask_of(each.targets or [each.source]))
        return f"{self.states[each.source].name} --{label.strip()}--> {targets}"
