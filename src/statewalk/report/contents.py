"""What a report says, before it is set as a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from statewalk.model.arrays import Floats
from statewalk.model.kinds import Model
from statewalk.mutation.fault_report import Survivor
from statewalk.report.evidence import Evidence
from statewalk.report.plots import Plot
from statewalk.running.results import Replay, RunHeader, RunResult


class Figure(NamedTuple):
    """A number for the top of the page."""

    value: str
    name: str
    remark: str = ""


class Row(NamedTuple):
    cells: Sequence[str]
    transition: int | None = None
    """What the first cell points at on the graph."""
    remark: str = ""
    """Shown under the first cell."""


class PageTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Row]


@dataclass(frozen=True)
class Section:
    title: str
    sentences: Sequence[str]
    plots: Sequence[Plot] = ()
    tables: Sequence[PageTable] = ()
    figure: Figure | None = None
    survivors: Sequence[tuple[Survivor, int | None]] = ()
    """Each with its transition's number, if it has one on the graph."""


@dataclass(frozen=True, kw_only=True)
class Contents:
    model: Model
    suite: RunHeader | None
    result: RunResult | None
    """None if the suite has not been run."""
    replay: Replay | None
    """None if the command of the run is not known."""
    steps: int
    evidence: Evidence
    visits: Floats | None
    """For a usage model: how often one use takes each transition."""
    picture: str | None
    """None if the model is too large to draw whole."""
    sections: Sequence[Section]
    notes: Sequence[str]

    @property
    def survivors(self) -> list[tuple[Survivor, int | None]]:
        return [each for section in self.sections for each in section.survivors]
