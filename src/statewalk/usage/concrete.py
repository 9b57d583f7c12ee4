"""Walks of cells as tests, with values drawn from each class and outputs from the model."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import pairwise
from random import Random

from statewalk.model.data_model import DataModel
from statewalk.model.errors import ModelError
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.tree import TRUE
from statewalk.model.machine import Machine
from statewalk.model.stepping import Configuration, Stepper
from statewalk.model.suite import Test, Tests, WalkedTests, Walks, call_text
from statewalk.model.usage import DataClass
from statewalk.usage.cells import Cells

_TESTS_AT_A_TIME = 10_000
_STEPS_REMEMBERED = 200_000

_Args = dict[str, Value]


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
        sizes, fixed = [each.size for each in self._cells.classes], self._fixed_outputs()
        symbols = list(map(self._model.input_of, self._cells.transition.tolist()))
        kinds: dict[int, Callable[[int], _Args]] = {}
        arguments = [
            kinds.setdefault(id(each), lru_cache(_STEPS_REMEMBERED)(partial(_arguments, each)))
            for each in self._cells.classes
        ]
        for batch in _batches(self._walks):
            cells = batch.transitions.tolist()
            numbers = [draw(sizes[cell]) if sizes[cell] > 1 else 0 for cell in cells]
            inputs = tuple([symbols[cell] for cell in cells])
            args = tuple([arguments[c](number) for c, number in zip(cells, numbers, strict=True)])
            for start, stop in pairwise(batch.offsets.tolist()):
                if fixed:
                    outputs = [fixed[cell] for cell in cells[start:stop]]
                else:
                    at, outputs = self._stepper.initial, []
                    for index in range(start, stop):
                        at, output = step(at, cells[index], numbers[index])
                        outputs.append(output)
                yield Test(inputs[start:stop], tuple(outputs), args[start:stop])

    def _fixed_outputs(self) -> list[str | None] | None:
        """Each cell's output, if nothing in the model depends on the data."""
        for effect in self._model.effects:
            valued = any(reply.fields for reply in effect.replies or ())
            if effect.guard != TRUE or effect.updates or valued:
                return None
        return list(map(self._model.control.output_of, self._cells.transition.tolist()))

    def _step(self, at: Configuration, cell: int, number: int) -> tuple[Configuration, str | None]:
        transition = int(self._cells.transition[cell])
        args = _arguments(self._cells.classes[cell], number)
        symbol = self._model.input_of(transition)
        for outcome in self._stepper.outcomes(at, symbol, args):
            if outcome.transition == transition:
                return outcome.after, self._stepper.output_text(outcome)
        raise ModelError(
            f"a use got to {call_text(symbol, args)}, which cannot take "
            f"{self._model.transition_id(transition)}",
            where=self._model.origin.of_transition(transition),
            hint="Split the class where the guard does, or widen the types of the variables set.",
        )


def _arguments(data: DataClass, number: int) -> _Args:
    """The values that have this number in a class."""
    args = {}
    for name, domain in data.args.items():
        number, index = divmod(number, domain.size or 1)
        args[name] = domain.values[index]
    return args
