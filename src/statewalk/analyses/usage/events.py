"""What a log says happened: cases, each a sequence of events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from statewalk.model.arrays import Ints, Longs
from statewalk.model.errors import Location


class Event(NamedTuple):
    name: str
    data_class: str | None = None


class CaseVariant(NamedTuple):
    """A sequence of events, by their numbers, that one or more cases have."""

    events: tuple[int, ...]
    cases: int
    start: int
    """Where the first such case begins among the log's rows."""


@dataclass(frozen=True)
class EventLog:
    """Rows sorted by case, then by time. Case i has those from `offsets[i]` to `offsets[i + 1]`."""

    file: str
    events: Sequence[Event]
    codes: Ints
    lines: Ints
    offsets: Longs
    notes: tuple[str, ...] = ()

    @property
    def case_count(self) -> int:
        return len(self.offsets) - 1

    def spelt_as(self, inputs: Sequence[str]) -> "EventLog":
        """With events that differ only in letter case from an input, or from each other, alike."""
        exact, spellings = set(inputs), {name.casefold(): name for name in inputs}
        events = [
            Event(name if name in exact else spellings.setdefault(name.casefold(), name), label)
            for name, label in self.events
        ]
        return replace(self, events=events)

    def variants(self) -> Iterator[CaseVariant]:
        codes, seen = tuple(self.codes.tolist()), dict[tuple[int, ...], list[int]]()
        for start, stop in pairwise(self.offsets.tolist()):
            seen.setdefault(codes[start:stop], [0, start])[0] += 1
        return (CaseVariant(events, cases, start) for events, (cases, start) in seen.items())

    def where(self, row: int) -> Location:
        return Location(self.file, int(self.lines[row]))
