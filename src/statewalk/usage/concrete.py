"""Walks of cells as tests, with values drawn from each class and outputs from the model."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from random import Random

from statewalk.model.data_model import DataModel
from statewalk.model.errors import ModelError
from statewalk.model.expressions.operators import Value
from statewalk.model.machine import Machine
from statewalk.model.stepping import Configuration, Stepper
from statewalk.model.suite import Test, Tests, WalkedTests, Walks, call_text
from statewalk.usage.cells import Cells

_TESTS_AT_A_TIME = 20_000
_STEPS_REMEMBERED = 200_000

_Step = tuple[Configuration, str, dict[str, Value], str | None]


def tests_of(walks: Walks, cells: Cells, seed: int) -> Tests:
    if not isinstance(cells.model, Machine):
        return _DataTests(cells.model, walks, cells, seed)
    count, steps = len(walks.offsets) - 1, len(walks.transitions)
    return WalkedTests(cells.model, lambda: _batches(walks), count=count, steps=steps)


def _batches(walks: Walks) -> Iterator[Walks]:
    for first in range(0, len(walks.offsets) - 1, _TESTS_AT_A_TIME):
        offsets = walks.offsets[first : first + _TESTS_AT_A_TIME + 1]
        yield Walks(walks.transitions[offsets[0] : offsets[-1]], offsets - offsets[0])


class _DataTests(Tests):
    def __init__(self, model: DataModel, walks: Walks, cells: Cells, seed: int) -> None:
        self._model, self._walks, self._cells, self._seed = model, walks, cells, seed
        self._stepper = Stepper(model)

    def __len__(self) -> int:
        return len(self._walks.offsets) - 1

    @property
    def steps(self) -> int:
        return len(self._walks.transitions)

    def __iter__(self) -> Iterator[Test]:
        draw, step = Random(self._seed).randrange, lru_cache(_STEPS_REMEMBERED)(self._step)
        sizes = [each.size for each in self._cells.classes]
        for batch in _batches(self._walks):
            cells = batch.transitions.tolist()
            for start, stop in pairwise(batch.offsets.tolist()):
                at, taken = self._stepper.initial, []
                for cell in cells[start:stop]:
                    taken.append(step(at, cell, draw(sizes[cell]) if sizes[cell] > 1 else 0))
                    at = taken[-1][0]
                _, inputs, args, outputs = zip(*taken, strict=True)
                yield Test(inputs, outputs, args)

    def _step(self, at: Configuration, cell: int, number: int) -> _Step:
        """Take a cell with the values that have this number in its class."""
        transition, args = int(self._cells.transition[cell]), {}
        for name, domain in self._cells.classes[cell].args.items():
            number, index = divmod(number, domain.size or 1)
            args[name] = domain.values[index]
        symbol = self._model.input_of(transition)
        for outcome in self._stepper.outcomes(at, symbol, args):
            if outcome.transition == transition:
                return outcome.after, symbol, args, self._stepper.output_text(outcome)
        raise ModelError(
            f"a use got to {call_text(symbol, args)}, which cannot take "
            f"{self._model.transition_id(transition)}",
            where=self._model.origin.of_transition(transition),
            hint="Split the class where the guard does, or widen the types of the variables set.",
        )
