"""Tests and suites, which stream: a suite need never be in memory whole."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import chain, pairwise, repeat
from typing import Any, ClassVar, NamedTuple

import numpy as np

from statewalk.model.arrays import Ints, Longs, offsets_of, ranges
from statewalk.model.guarantees import Guarantee
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.semantics import NO_ARGS, Action
from statewalk.model.words import counted


@dataclass(frozen=True, slots=True)
class Test:
    """Inputs to apply after a reset, and what the system must answer."""

    __test__: ClassVar[bool] = False  # not for pytest to collect

    inputs: tuple[str, ...]
    outputs: tuple[str | None, ...] | None = None
    """None as an entry accepts any output; None as a whole leaves the verdict to the model."""
    args: tuple[Mapping[str, Any], ...] | None = None
    line: int | None = field(default=None, compare=False)
    """Where the test stands in the file it was read from."""

    @classmethod
    def of(cls, actions: Sequence[Action], outputs: Sequence[str | None] | None = None) -> "Test":
        inputs, args = zip(*actions, strict=True) if actions else ((), ())
        return cls(inputs, None if outputs is None else tuple(outputs), args if any(args) else None)

    def first(self, count: int) -> "Test":
        outputs = self.outputs and self.outputs[:count]
        return Test(self.inputs[:count], outputs, self.args and self.args[:count])

    def actions(self) -> list[Action]:
        return list(map(Action, self.inputs, self.args or repeat(NO_ARGS)))

    def steps(self) -> Iterator[tuple[Action, str | None]]:
        """Each action with the output that the test states for it, if any."""
        return zip(self.actions(), self.outputs or repeat(None), strict=False)

    def calls(self) -> list[str]:
        """Each input with its arguments, for people to read."""
        return list(map(str, self.actions()))


class Tests(ABC):
    """Tests that can be gone through any number of times."""

    __test__ = False

    @abstractmethod
    def __iter__(self) -> Iterator[Test]: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def steps(self) -> int: ...

    def __reduce__(self) -> tuple[Any, ...]:
        """Most kinds make their tests on demand, with functions that cannot be pickled."""
        return ListedTests, (tuple(self),)


class ListedTests(Tests):
    """Tests held in memory by name."""

    def __init__(self, tests: Iterable[Test]) -> None:
        self._tests = tuple(tests)

    def __iter__(self) -> Iterator[Test]:
        return iter(self._tests)

    def __len__(self) -> int:
        return len(self._tests)

    @property
    def steps(self) -> int:
        return sum(len(test.inputs) for test in self._tests)


class Walks(NamedTuple):
    """Walks from a machine's initial state: walk i is `transitions[offsets[i]:offsets[i + 1]]`."""

    transitions: Ints
    offsets: Longs

    @classmethod
    def of(cls, walks: Sequence[Sequence[int]]) -> "Walks":
        lengths = np.fromiter(map(len, walks), dtype=np.int64, count=len(walks))
        return cls(np.fromiter(chain.from_iterable(walks), dtype=np.int32), offsets_of(lengths))

    @classmethod
    def joined(cls, batches: Sequence["Walks"]) -> "Walks":
        batches = batches or [cls.of([])]
        lengths = np.concatenate([np.diff(batch.offsets) for batch in batches])
        return cls(np.concatenate([batch.transitions for batch in batches]), offsets_of(lengths))

    def take(self, indices: np.ndarray) -> "Walks":
        """The walks with these indices, in this order."""
        lengths = np.diff(self.offsets)[indices]
        return Walks(self.transitions[ranges(self.offsets[indices], lengths)], offsets_of(lengths))


class WalkedTests(Tests):
    """Tests as walks through a machine, produced in batches; names appear only on iteration."""

    def __init__(
        self, machine: Machine, batches: Callable[[], Iterable[Walks]], *, count: int, steps: int
    ) -> None:
        self.machine = machine
        self.batches = batches
        self._count = count
        self._steps = steps

    @classmethod
    def of(cls, machine: Machine, walks: Walks) -> "WalkedTests":
        count, steps = len(walks.offsets) - 1, len(walks.transitions)
        return cls(machine, lambda: [walks], count=count, steps=steps)

    def __iter__(self) -> Iterator[Test]:
        machine = self.machine
        input_names = np.array(machine.inputs, dtype=object)
        output_names = np.array([*machine.outputs, None], dtype=object)  # ANY_OUTPUT is -1
        for transitions, offsets in self.batches():
            inputs = tuple(input_names[machine.input[transitions]].tolist())
            outputs = tuple(output_names[machine.output[transitions]].tolist())
            for start, stop in pairwise(offsets.tolist()):
                yield Test(inputs[start:stop], outputs[start:stop])

    def __len__(self) -> int:
        return self._count

    @property
    def steps(self) -> int:
        return self._steps


class ArgumentTable(NamedTuple):
    """Sets of arguments, as a column of values for each parameter. With none, it has one set."""

    columns: Mapping[str, Sequence[Any]]

    def rows(self) -> Iterable[tuple[Any, ...]]:
        return zip(*self.columns.values(), strict=True) if self.columns else [()]


class CodedSteps(NamedTuple):
    """Some tests with arguments: test i has the rows `codes[offsets[i]:offsets[i + 1]]`."""

    codes: Ints
    """A step's input, arguments and output, by number. Arguments count through all the tables."""
    offsets: Longs
    inputs: Sequence[str]
    arguments: Sequence[ArgumentTable]
    outputs: Sequence[str | None]


class CodedTests(Tests):
    """Tests with arguments, produced in batches; each is an object only on iteration."""

    @abstractmethod
    def batches(self) -> Iterator[CodedSteps]: ...

    def __iter__(self) -> Iterator[Test]:
        for batch in self.batches():
            sets = [
                dict(zip(table.columns, row, strict=True))
                for table in batch.arguments
                for row in table.rows()
            ]
            inputs, args, outputs = (
                tuple(np.array(values, dtype=object)[batch.codes[:, side]].tolist())
                for side, values in enumerate((batch.inputs, sets, batch.outputs))
            )
            for start, stop in pairwise(batch.offsets.tolist()):
                yield Test(inputs[start:stop], outputs[start:stop], args[start:stop])


@dataclass(frozen=True, eq=False, repr=False)
class Suite:
    """Tests, with the method that made them and what passing them all guarantees."""

    tests: Tests
    method: str
    claim: Guarantee
    model: Model | None = None
    seed: int | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    """What the method reports, as JSON values, for people and files. No code acts on them."""
    notes: tuple[str, ...] = ()
    """Sentences for the user, such as why a goal is out of reach."""
    model_hash: str | None = None
    """For a stored suite whose model is not at hand: the digest of that model."""
    outdated: str = ""
    """Why it may not be run: how the model differs from the one that it was made for."""
    _: KW_ONLY
    reset: bool = True
    """False for a system that has none, so that no test can be run twice."""
    repeats: int | None = None
    """Runs of every test. With None, a test is repeated only if the model has a choice in it."""
    in_context: bool = False
    """Its model is composed of a component and its context, and is in no file."""
    model_class: str = ""
    """For a stored suite whose model is a class and is not at hand: how to name that class."""

    def __post_init__(self) -> None:
        details = {**self.details, **self.claim.as_json()}
        if self.repeats is not None:
            details["repeats"] = self.repeats
        if self.in_context:
            details["context"] = True
        if not self.reset:
            details["reset"] = False
        object.__setattr__(self, "details", details)

    @property
    def guarantee(self) -> str:
        """The `claim` as one plain sentence, with its assumptions."""
        return str(self.claim)

    def __iter__(self) -> Iterator[Test]:
        return iter(self.tests)

    def __len__(self) -> int:
        return len(self.tests)

    def __repr__(self) -> str:
        return f"<Suite {self.method!r}: {self.size_text}>"

    @property
    def size_text(self) -> str:
        return f"{counted(len(self), 'test')}, {counted(self.steps, 'step')}"

    @property
    def steps(self) -> int:
        return self.tests.steps

    def as_json(self) -> dict[str, Any]:
        """What the suite is, without its tests."""
        summary = {"tests": len(self), "steps": self.steps, "method": self.method}
        return {**summary, "guarantee": self.guarantee, **self.details, "notes": list(self.notes)}
