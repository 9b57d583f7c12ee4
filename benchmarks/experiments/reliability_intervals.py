"""How often the 95% interval for reliability holds the truth, on systems with known faults."""

import random
import tempfile
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from pathlib import Path

import numpy as np

import statewalk
from benchmarks import class_faults
from benchmarks.harness import Report
from benchmarks.usage_models import usage_model
from statewalk import Machine, Model

TRIALS = 100
TESTS = 500
CLASS_TRIALS = 40
CLASS_TESTS = 4000
FAULTS = ("at random", "by history", "one likely path", "always on one arc")


class System:
    """Fails on a quarter of the arcs at known rates: by chance, or as its history dictates."""

    def __init__(self, model: Machine, fault: str, seed: int) -> None:
        self._fault, self._seed, self._rng = fault, seed, random.Random(seed)
        self._model, count = model, model.transition_count
        self._cells = model.table.transition.tolist()
        self._targets = model.target.tolist()
        self._rates = [
            self._rng.random() * 0.02 * (self._rng.random() < 0.25) for _ in range(count)
        ]
        if fault == "always on one arc":
            self._rates = np.eye(count)[self._rng.randrange(count)].tolist()
        self._broken = "".join(self._rng.choices("abcd", k=self._rng.randint(1, 3)))

    def reset(self) -> None:
        self._state, self._history = self._model.initial, ""

    def step(self, symbol: str) -> None:
        assert self._passes(symbol)

    def _passes(self, symbol: str) -> bool:
        transition = self._cells[self._state][self._model.input_index[symbol]]
        self._state, self._history = self._targets[transition], self._history + symbol
        if self._fault == "one likely path":
            return self._history != self._broken
        if self._fault == "by history":
            luck = (
                int.from_bytes(blake2b(f"{self._seed}{self._history}".encode()).digest()[:4])
                / 2**32
            )
            return luck >= self._rates[transition]
        return self._rng.random() >= self._rates[transition]

    def reliability(self, uses: list[tuple[str, ...]]) -> float:
        """Exact where failures follow the rates, and otherwise measured on many more uses."""
        model = self._model
        if self._fault in ("at random", "always on one arc"):
            moves = np.zeros((len(model.states),) * 2)
            kept = model.probability * (1 - np.array(self._rates))
            np.add.at(moves, (model.source, model.target), kept)
            return float(np.linalg.inv(np.eye(len(moves)) - moves)[model.initial, model.final[0]])
        passed = 0
        for inputs in uses:
            self.reset()
            passed += all(map(self._passes, inputs))
        return passed / len(uses)


def _rows(
    model: Model, systems: Iterable[tuple[object, float]], tests: int, results: Path
) -> Iterator[list[object]]:
    """A row for each method, given systems with their true reliabilities."""
    outcomes: dict[str, list[tuple[float, ...]]] = {"sample": [], "usage": []}
    for seed, (system, truth) in enumerate(systems):
        for method, found in outcomes.items():
            suite = statewalk.generate(model, method=method, tests=tests, seed=seed)
            statewalk.run(suite, system, results=results)
            result = statewalk.reliability(model, results)
            (low, high), error = result.interval, result.reliability - truth
            found.append((low <= truth <= high + 1e-9, high - low, error, abs(error)))
    return ([method, *np.mean(found, axis=0).tolist()] for method, found in outcomes.items())


def main(scratch: Path) -> None:
    model, results, rows = usage_model(4, "random"), scratch / "results.jsonl", []
    header = "failures", "method", "held the truth", "mean width", "mean error", "mean distance"
    uses = [
        test.inputs for test in statewalk.generate(model, method="sample", tests=10_000, seed=-1)
    ]
    for fault in FAULTS:
        systems = (System(model, fault, seed) for seed in range(TRIALS))
        known = ((each, each.reliability(uses)) for each in systems)
        rows += [[fault, *row] for row in _rows(model, known, TESTS, results)]
    Report(scratch).table(f"{TRIALS} systems a row, {TESTS} tests each", header, rows)
    rows = []
    for fault in class_faults.FAULTS:
        with_data = (class_faults.System(fault, seed) for seed in range(100, 100 + CLASS_TRIALS))
        exact = ((each, each.reliability()) for each in with_data)
        rows += [[fault, *row] for row in _rows(class_faults.model(), exact, CLASS_TESTS, results)]
    title = f"With classes of data: {CLASS_TRIALS} systems a row, {CLASS_TESTS} tests each"
    Report(scratch).table(title, header, rows)
    shares = (
        [tests, class_faults.untested_share(tests)] for tests in (CLASS_TESTS, 10 * CLASS_TESTS)
    )
    Report(scratch).table("Use whose classes no test of `usage` has", ["tests", "share"], shares)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
