"""Walks of cells as tests, with values drawn from each class and outputs from the model."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise, product
from random import Random

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.rng import new_rng
from statewalk.analyses.usage.cells import Cells
from statewalk.model.arrays import Ints, Longs
from statewalk.model.data_model import DataModel
from statewalk.model.effects import Effect
from statewalk.model.errors import ModelError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.tree import TRUE
from statewalk.model.semantics import Action, written
from statewalk.model.suite import (
    ArgumentTable,
    CodedSteps,
    CodedTests,
    Tests,
    WalkedTests,
    Walks,
)
from statewalk.model.usage import DataClass
from statewalk.semantics.data.steps import Configuration, DataSemantics

_BYTES_AT_A_TIME, _STEP_BYTES = 2**24, 64
_STEPS_REMEMBERED = 200_000

_Values = tuple[Value, ...]


def tests_of(walks: Walks, cells: Cells, seed: int) -> Tests:
    if isinstance(cells.model, DataModel):
        return _DataTests(cells.model, walks, cells, seed)
    count, steps = len(walks.offsets) - 1, len(walks.transitions)
    return WalkedTests(
        cells.model.control, lambda: _batches(walks, _STEP_BYTES), count=count, steps=steps
    )


def _batches(walks: Walks, step_bytes: int) -> Iterator[Walks]:
    marks = np.arange(0, len(walks.transitions), max(1, _BYTES_AT_A_TIME // step_bytes))
    cuts = {*np.searchsorted(walks.offsets, marks).tolist(), len(walks.offsets) - 1}
    for first, last in pairwise(sorted(cuts)):
        offsets = walks.offsets[first : last + 1]
        yield Walks(walks.transitions[offsets[0] : offsets[-1]], offsets - offsets[0])


class _DataTests(CodedTests):
    def __init__(self, model: DataModel, walks: Walks, cells: Cells, seed: int) -> None:
        self._model, self._walks, self._cells, self._seed = model, walks, cells, seed
        self._classes = list({id(each): each for each in cells.classes}.values())
        numbers = {id(each): number for number, each in enumerate(self._classes)}
        self._class = np.array([numbers[id(each)] for each in cells.classes], np.int32)

    def __len__(self) -> int:
        return len(self._walks.offsets) - 1

    @property
    def steps(self) -> int:
        return len(self._walks.transitions)

    def batches(self) -> Iterator[CodedSteps]:
        rng, graph = np.random.default_rng(new_rng(self._seed, 1)), self._model.control
        inputs, oracle = graph.input[self._cells.transition], _CachedSteps(self._model, self._cells)
        for batch in _batches(self._walks, _STEP_BYTES + max(map(_text_length, self._classes))):
            tables, rows = self._drawn(batch.transitions, rng)
            names, outputs = oracle.outputs(batch, tables, rows)
            codes = np.stack([inputs[batch.transitions], rows, outputs], axis=1, dtype=np.int32)
            yield CodedSteps(codes, batch.offsets, graph.inputs, tables, names)

    def _drawn(self, steps: Ints, rng: np.random.Generator) -> tuple[list[ArgumentTable], Longs]:
        """Arguments for these cells: a table for each class, and each step's row."""
        order, offsets = grouped_by(self._class[steps], len(self._classes))
        tables, rows, first = [], np.empty(len(steps), np.int64), 0
        for number in np.flatnonzero(np.diff(offsets)).tolist():
            data, places = self._classes[number], order[offsets[number] : offsets[number + 1]]
            domains, count = data.args.values(), len(places)
            if data.size <= count:
                columns = list(zip(*product(*(each.values for each in domains)), strict=True))
                rows[places] = first + rng.integers(data.size, size=count)
            else:
                columns = [_values(each, count, rng) for each in domains]
                rows[places] = first + np.arange(count)
            tables.append(ArgumentTable(dict(zip(data.args, columns, strict=True))))
            first += min(data.size, count)
        return tables, rows


def _text_length(data: DataClass) -> int:
    return sum(max(map(len, map(str, each.choices)), default=0) for each in data.args.values())


def _values(domain: Domain, count: int, rng: np.random.Generator) -> _Values:
    size = domain.size or 1
    if size < 2**63:
        indices = rng.integers(size, size=count).tolist()
    else:
        indices = map(Random(rng.bytes(16)).randrange, [size] * count)
    return tuple(map(domain.values.__getitem__, indices))


class _CachedSteps:
    """The model's outputs. Only steps with a guard, an update or a value are worked out."""

    def __init__(self, model: DataModel, cells: Cells) -> None:
        self._model, self._cells, self._semantics = model, cells, DataSemantics(model)
        self._fixed = model.control.output[cells.transition] + 1
        self._open = np.array(list(map(_depends_on_data, model.effects)))[cells.transition]
        self._step = lru_cache(_STEPS_REMEMBERED)(self._worked_out)
        self._alike = np.arange(len(self._open))
        """For each cell, the first with the same rule and class, whose steps it shares."""
        firsts: dict[tuple[object, ...], int] = {}
        for cell in np.flatnonzero(self._open).tolist():
            transition = int(cells.transition[cell])
            key = model.input_of(transition), repr(model.effects[transition])
            self._alike[cell] = firsts.setdefault((*key, id(cells.classes[cell])), cell)

    def outputs(
        self, batch: Walks, tables: list[ArgumentTable], rows: Longs
    ) -> tuple[list[str | None], Ints]:
        """The distinct outputs, and each step's."""
        names: list[str | None] = [None, *self._model.control.outputs]
        codes, places = self._fixed[batch.transitions], self._open[batch.transitions].nonzero()[0]
        if not len(places):
            return names, codes
        arguments = list(chain.from_iterable(table.rows() for table in tables))
        tests = np.searchsorted(batch.offsets, places, side="right")
        columns = tests, batch.transitions[places], rows[places]
        alike, numbers = self._alike.tolist(), dict[str | None, int]()
        current, found = 0, []
        for test, cell, row in zip(*(each.tolist() for each in columns), strict=True):
            if test != current:
                current, values = test, self._semantics.initial.values
            if (taken := self._step(values, alike[cell], arguments[row])) is None:
                raise self._refusal(cell, arguments[row])
            values, output = taken
            found.append(numbers.setdefault(output, len(numbers)))
        codes[places] = np.add(found, len(names))
        return [*names, *numbers], codes

    def _worked_out(
        self, values: _Values, cell: int, row: _Values
    ) -> tuple[_Values, str | None] | None:
        transition, action = self._call(cell, row)
        at = Configuration(int(self._model.control.source[transition]), values)
        for outcome in self._semantics.step(at, action):
            if transition in outcome.fired:
                return outcome.after.values, written(outcome.reply)
        return None

    def _call(self, cell: int, row: _Values) -> tuple[int, Action]:
        transition = int(self._cells.transition[cell])
        args = dict(zip(self._cells.classes[cell].args, row, strict=True))
        return transition, Action(self._model.input_of(transition), args)

    def _refusal(self, cell: int, row: _Values) -> ModelError:
        transition, action = self._call(cell, row)
        return ModelError(
            f"a use got to {action}, which cannot take {self._model.transition_id(transition)}",
            where=self._model.origin.of_transition(transition),
            hint="Split the class where the guard does, or widen the types of the variables set.",
        )


def _depends_on_data(effect: Effect) -> bool:
    valued = any(reply.fields for reply in effect.replies or ())
    return effect.guard != TRUE or bool(effect.updates) or valued
