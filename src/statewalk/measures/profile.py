"""Every measure of a suite that needs no faults: size, coverage and diversity."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from statewalk.measures.coverage import KINDS, WAYS, SequenceCoverage, label_numbers
from statewalk.measures.diversity import Sample, bmi, diameter, label_weights
from statewalk.model.arrays import Floats
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import Location, OptionError, SuiteError
from statewalk.model.machine import Machine
from statewalk.model.suite import Test, Walks

Frequencies: TypeAlias = Mapping[tuple[str, str | None], float]
"""How many transitions carry each pair of input and output."""


@dataclass(frozen=True)
class Diversity:
    bmi: float
    diameters: Mapping[str, float]
    """Of the tests' `input`, `output` and `io` sequences."""
    diameters_exact: bool
    """False where they are those of a sample of the suite."""


class Profiler:
    """Measures walks through one machine, which need not be deterministic."""

    def __init__(self, machine: Machine, effort: Effort, counts: Floats | None = None) -> None:
        self._labels = label_numbers(machine)
        self._symbols = {"input": machine.input, "output": machine.output, "io": self._labels}
        self._weights = label_weights(np.bincount(self._labels, weights=counts))
        self._coverages = {kind: SequenceCoverage(machine, kind) for kind in KINDS}
        self._sample = by_effort(
            effort, low=Sample(16, 1_000), normal=Sample(64, 4_000), high=Sample(200, 10_000)
        )

    def coverage(self, walks: Walks) -> dict[str, tuple[float, ...]]:
        """By kind of element, for runs of one, two and three."""
        return {
            kind: tuple(coverage.share(walks, way) for way in WAYS)
            for kind, coverage in self._coverages.items()
        }

    def diversity(self, walks: Walks) -> Diversity:
        sample = self._sample.of(walks)
        return Diversity(
            bmi(self._labels[walks.transitions], self._weights),
            {name: diameter(sample, symbol) for name, symbol in self._symbols.items()},
            self._sample.holds(walks),
        )


def diversity_without_model(
    frequencies: Frequencies, tests: Iterable[Test], *, effort: Effort, file: str | None
) -> Diversity:
    """Diversity needs only labels, so one state with a loop for each label will do as a model."""
    if not frequencies or min(frequencies.values()) < 1:
        raise OptionError("frequencies must give each label a count of 1 or more")
    numbers = {label: number for number, label in enumerate(frequencies)}
    walks = []
    for test in tests:
        labels = list(zip(test.inputs, test.outputs or [None] * len(test.inputs), strict=True))
        if unknown := next((label for label in labels if label not in numbers), None):
            raise SuiteError(
                f"there is no frequency for input {unknown[0]!r} with "
                + ("no output" if unknown[1] is None else f"output {unknown[1]!r}"),
                where=Location(file, test.line),
                hint="Without a model, tests must give outputs, and each label needs a count.",
            )
        walks.append([numbers[label] for label in labels])
    symbol, output = (
        np.unique([str(name) for name in names], return_inverse=True)[1].astype(np.int32)
        for names in zip(*frequencies, strict=True)
    )
    loops = Machine.from_table(np.zeros((1, len(numbers)), np.int32), output[None])
    counts = np.array(list(frequencies.values()), dtype=np.float64)
    return Profiler(replace(loops, input=symbol), effort, counts).diversity(Walks.of(walks))
