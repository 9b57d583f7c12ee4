"""A Mealy machine as frozen integer arrays, with names kept at the boundary."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isnan
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from statewalk.model.arrays import Flags, Floats, Ints, Longs, frozen, offsets_of
from statewalk.model.display import Displayed
from statewalk.model.errors import LimitError, Location, ModelError
from statewalk.model.outputs import ANY_ORDER, DONT_CARE
from statewalk.model.properties import Property

if TYPE_CHECKING:
    from statewalk.model.usage import Usage

UNSPECIFIED = -1
"""In a table's `target` and `transition`: the state has no transition on this input."""

ANY_OUTPUT = -1
"""In `output`: the transition accepts any output, so it tells no states apart."""

MAX_TABLE_CELLS = 200_000_000
MAX_OUTPUT_PATTERNS = 10_000


Word: TypeAlias = tuple[int, ...]
"""Inputs, by their numbers."""


class Table(NamedTuple):
    """A deterministic machine, indexed `[state, input]`."""

    target: Ints
    output: Ints
    transition: Ints


@dataclass(eq=False)
class Descriptions:
    """Free text about a model and its parts, kept so that writing the model loses none."""

    model: str = ""
    states: dict[str, str] = field(default_factory=dict)
    transitions: dict[int, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    classes: dict[tuple[str, str], str] = field(default_factory=dict)
    """By input and class of data."""


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a model came from, so that messages can point at its lines."""

    file: str | None = None
    transition_lines: Ints | None = None
    state_lines: Ints | None = None
    notes: tuple[str, ...] = ()
    """What the reader had to assume, such as the initial state."""
    files: tuple[str, ...] = ()
    """Absolute paths from which `start` and `product` give this model again, if any do."""
    start: str | None = None
    product: tuple[str, ...] | None = None
    descriptions: Descriptions = field(default_factory=Descriptions)
    parts: tuple[tuple["Origin", str], ...] = ()
    """For a model made from several others, the origin and the digest of each."""
    properties: tuple[Property, ...] = ()

    def of_transition(self, transition: int) -> Location:
        return self._at(self.transition_lines, transition)

    def of_state(self, state: int) -> Location:
        return self._at(self.state_lines, state)

    def _at(self, lines: Ints | None, index: int) -> Location:
        return Location(self.file, None if lines is None else int(lines[index]) or None)


@dataclass(frozen=True, eq=False, repr=False)
class Machine(Displayed):
    """States, inputs and outputs by name; transitions as four parallel arrays of indices.

    It may be partial or non-deterministic. A Moore machine is held as the Mealy machine
    whose transitions give their target's output.
    """

    name: str
    states: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    initial: int
    source: Ints
    input: Ints
    target: Ints
    output: Ints
    final: tuple[int, ...] = ()
    """States where a test may end. Empty means anywhere."""
    ids: Mapping[int, str] = field(default_factory=dict)
    tags: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    probability: Floats | None = None
    """Per transition, NaN where none was given; None when the model gives none at all."""
    state_outputs: tuple[int, ...] | None = None
    """For a Moore machine, each state's own output."""
    origin: Origin = field(default_factory=Origin)
    usage: "Usage | None" = None
    """A usage model's classes of data and its experts' constraints, if it has any."""
    dont_care: bool = False
    """A `-` in an output stands for any one character, as in KISS2."""
    outline: bool = False
    """It shows a statechart's arrows, which are not all the ways from one state to another."""
    diagram: ClassVar[None] = None
    features: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for column in (self.source, self.input, self.target, self.output):
            frozen(column)

    @classmethod
    def from_table(cls, target: Ints, output: Ints, *, name: str = "machine") -> "Machine":
        """The machine of two `[state, input]` tables, with names s0, i0, o0 and so on."""
        source, symbol = np.nonzero(target != UNSPECIFIED)
        return cls(
            name=name,
            states=tuple(f"s{index}" for index in range(target.shape[0])),
            inputs=tuple(f"i{index}" for index in range(target.shape[1])),
            outputs=tuple(f"o{index}" for index in range(int(output.max(initial=-1)) + 1)),
            initial=0,
            source=source.astype(np.int32),
            input=symbol.astype(np.int32),
            target=target[source, symbol].astype(np.int32),
            output=output[source, symbol].astype(np.int32),
        )

    def __repr__(self) -> str:
        return (
            f"<Machine {self.name!r}: {len(self.states)} states, {len(self.inputs)} inputs, "
            f"{self.transition_count} transitions>"
        )

    @property
    def control(self) -> "Machine":
        return self

    def with_control(self, control: "Machine") -> "Machine":
        return control

    @property
    def transition_count(self) -> int:
        return len(self.source)

    @property
    def transition_keys(self) -> Sequence[Any]:
        return range(self.transition_count)

    def transition_numbers(self, fired: Iterable[int]) -> list[int]:
        return list(fired)

    def rule_texts(self, transition: int) -> tuple[str, str]:
        return "", ""

    @cached_property
    def state_index(self) -> Mapping[str, int]:
        return {name: index for index, name in enumerate(self.states)}

    @cached_property
    def input_index(self) -> Mapping[str, int]:
        return {name: index for index, name in enumerate(self.inputs)}

    @cached_property
    def outgoing(self) -> tuple[Ints, Longs]:
        """Transitions sorted by state, then input, and where each state's begin."""
        order = np.argsort(self._cells, kind="stable").astype(np.int32)
        starts = offsets_of(np.bincount(self.source, minlength=len(self.states)))
        return frozen(order), frozen(starts)

    @property
    def deterministic(self) -> bool:
        return not len(self._repeats)

    @property
    def complete(self) -> bool:
        """Whether every state has a transition on every input."""
        return self.transition_count - len(self._repeats) == len(self.states) * len(self.inputs)

    def require_deterministic(self) -> None:
        if not self.deterministic:
            second = int(self._repeats.min())
            raise ModelError(
                f"state {self.states[self.source[second]]!r} has more than one transition on "
                f"{self.inputs[self.input[second]]!r}, and this needs a deterministic model",
                where=self.origin.of_transition(second),
                hint="Remove one, or give them disjoint guards.",
            )

    @cached_property
    def table(self) -> Table:
        """The machine as tables. Raises `ModelError` if it is not deterministic."""
        self.require_deterministic()
        shape = len(self.states), len(self.inputs)
        if shape[0] * shape[1] > MAX_TABLE_CELLS:
            raise LimitError(
                f"{shape[0]:,} states times {shape[1]:,} inputs is past the limit of "
                f"{MAX_TABLE_CELLS:,}",
                where=Location(self.origin.file),
            )

        def spread(column: Ints) -> Ints:
            cells = np.full(shape, UNSPECIFIED, dtype=np.int32)
            cells.reshape(-1)[self._cells] = column
            return frozen(cells)

        numbers = np.arange(self.transition_count, dtype=np.int32)
        return Table(spread(self.target), spread(self.output), spread(numbers))

    def weights(self, transitions: Sequence[int]) -> list[float]:
        """Their probabilities. As in GraphWalker, those without one share what is left of 1."""
        if self.probability is None:
            return [1.0] * len(transitions)
        given = self.probability[list(transitions)].tolist()
        rest = max(0, 1 - sum(each for each in given if not isnan(each)))
        return [rest / sum(map(isnan, given)) if isnan(each) else each for each in given]

    def output_of(self, transition: int) -> str | None:
        """The output's name, or None where any is accepted."""
        output = self.output[transition]
        return None if output == ANY_OUTPUT else self.outputs[output]

    @property
    def needs_following(self) -> bool:
        """Whether text alone cannot judge a reply, since the model allows several."""
        return self.dont_care or self.has_any_order or not self.deterministic

    @cached_property
    def has_any_order(self) -> bool:
        return ANY_ORDER in "".join(self.outputs)

    @cached_property
    def overlap(self) -> Flags:
        """For each two outputs, whether one reply fits both. Empty where no two differing do."""
        none = np.zeros((0, 0), np.bool_)
        if not self.dont_care:
            return none
        if len(self.outputs) > MAX_OUTPUT_PATTERNS:
            raise LimitError(
                f"{len(self.outputs):,} outputs with don't-cares are past the limit of "
                f"{MAX_OUTPUT_PATTERNS:,}",
                where=Location(self.origin.file),
            )
        # Shorter outputs are padded with NUL, and the lengths are compared apart.
        places = np.array(self.outputs, np.str_)[:, None].view(np.uint32).T
        lengths = np.array(list(map(len, self.outputs)))
        meet: Flags = lengths == lengths[:, None]
        for place in places:
            free = place == ord(DONT_CARE)
            meet &= (place == place[:, None]) | free | free[:, None]
        return meet if meet.sum() > len(meet) else none

    def with_disjoint_outputs(self) -> "Machine":
        """The machine with any output in place of those that overlap a more exact one.

        Outputs that differ there have no reply in common, so what tells its states apart
        tells this machine's apart too.
        """
        if not len(self.overlap):
            return self
        kept = np.zeros(len(self.outputs), np.bool_)
        for output in np.argsort([name.count(DONT_CARE) for name in self.outputs], kind="stable"):
            kept[output] = not (self.overlap[output] & kept).any()
        blurred = np.where(kept[self.output], self.output, np.int32(ANY_OUTPUT))
        return replace(self, output=blurred, dont_care=False)

    def require_disjoint_outputs(self, needed_for: str) -> None:
        for first, second in np.argwhere(np.triu(self.overlap, 1))[:1].tolist():
            raise ModelError(
                f"{needed_for} needs outputs that exclude each other, and one reply fits both "
                f"{self.outputs[first]!r} and {self.outputs[second]!r}",
                where=Location(self.origin.file),
                hint="Replace each '-' with what the system gives there.",
            )

    def describe(self, transition: int, *, guard: str = "") -> str:
        """A transition in the model's own words: `idle --insert/prompt--> asking`."""
        source, target = self.states[self.source[transition]], self.states[self.target[transition]]
        trigger = self.inputs[self.input[transition]] + (f" [{guard}]" if guard else "")
        return _arrow(source, trigger, self.output_of(transition), target)

    def transition_id(self, transition: int) -> str:
        """The id that the model gives a transition, or else its description."""
        return self.ids.get(transition) or self.describe(transition)

    def transition_ids(self) -> list[str]:
        """The id of every transition, far faster than one at a time."""
        names = self.states, self.inputs, (*self.outputs, None), self.states  # ANY_OUTPUT is -1
        columns = self.source, self.input, self.output, self.target
        named = (np.array(each, dtype=object)[at] for each, at in zip(names, columns, strict=True))
        ids = list(map(_arrow, *named))
        for transition, name in self.ids.items():
            ids[transition] = name
        return ids

    @cached_property
    def digest(self) -> str:
        """A hash of the named transitions, whatever their order or file format."""
        names = self.states, self.inputs, self.outputs
        state, symbol, output = (_alphabetical_ranks(each) for each in names)
        cells = state[self.source] * len(self.inputs) + symbol[self.input]
        ends = state[self.target] * (len(self.outputs) + 1) + output[self.output] + 1
        order = np.argsort(cells) if self.deterministic else np.lexsort((ends, cells))
        final = sorted(self.states[index] for index in self.final)
        header = [*map(sorted, names), self.states[self.initial], final]
        digest = hashlib.sha256(json.dumps(header).encode())
        digest.update(cells[order].astype("<i8").tobytes())
        digest.update(ends[order].astype("<i8").tobytes())
        return digest.hexdigest()[:16]

    @property
    def _cells(self) -> Longs:
        return self.source.astype(np.int64) * len(self.inputs) + self.input

    @cached_property
    def _repeats(self) -> Ints:
        """Transitions whose state and input an earlier one has too."""
        order = self.outgoing[0]
        repeats: Ints = order[1:][np.diff(self._cells[order]) == 0]
        return repeats


def _arrow(source: str, trigger: str, output: str | None, target: str) -> str:
    if output is None:
        return f"{source} --{trigger}--> {target}"
    return f"{source} --{trigger}/{output}--> {target}"


def _alphabetical_ranks(names: tuple[str, ...]) -> Longs:
    """Each name's place in sorted order; index -1 maps to -1."""
    ranks = np.full(len(names) + 1, -1, dtype=np.int64)
    ranks[sorted(range(len(names)), key=names.__getitem__)] = np.arange(len(names))
    return ranks
