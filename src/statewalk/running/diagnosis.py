"""Grouping failures by their cause.

A transition that leads to the wrong state shows only later, in many places. So for the shortest
failure not yet explained, try each change to one transition on its path. Keep the changes that
reproduce it and leave the passing tests passing, and name those that explain the most.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, takewhile
from typing import NamedTuple

from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED, Machine
from statewalk.model.progress import stage
from statewalk.model.suite import Test
from statewalk.running.failures import Fault

# Past these bounds, which keep grouping to about a second, failures stay grouped by symptom.
_SUSPECTS_PER_FAILURE = 50
_PASSES_PER_SUSPECT = 300
_MOST_FAILURES = 2_000
_MOST_STEPS_SIMULATED = 4_000_000

_MOST_NAMED = 3

_FOREIGN = -2
"""An output that the model does not have, or none at all."""


class _Trace(NamedTuple):
    """What the system did, as cells of the model's table (`state * inputs + input`)."""

    cells: list[int]
    outputs: list[int]


@stage("Grouping the failures by cause")
def by_cause(faults: Sequence[Fault], machine: Machine, passing: Iterable[Test]) -> list[Fault]:
    """Join the faults, given shortest first, that one faulty transition explains."""
    groups: dict[object, list[Fault]] = defaultdict(list)
    for fault in _Diagnosis(machine, faults, passing).groups():
        groups[fault.cause or fault.test].append(fault)
    return [Fault.joined(group, group[0].cause, group[0].suspect) for group in groups.values()]


class _Diagnosis:
    def __init__(self, machine: Machine, faults: Sequence[Fault], passing: Iterable[Test]) -> None:
        self._machine, self._faults, self._width = machine, faults, len(machine.inputs)
        self._target = machine.table.target.reshape(-1).data
        self._output = machine.table.output.reshape(-1).data
        self._wrong_outputs: set[tuple[int, int]] = set()  # a wrong target may lead to one
        self._work = 0
        output_index = {name: index for index, name in enumerate(machine.outputs)}
        self._open: dict[int, _Trace] = {}
        for index, fault in enumerate(faults[:_MOST_FAILURES]):
            if fault.states and not fault.flaky:
                trace = self._trace(fault.inputs)
                if len(trace.cells) == len(fault.inputs):
                    trace.outputs[-1] = output_index.get(fault.observed, _FOREIGN)
                    self._open[index] = trace
        # Shrinking cut steps that had passed, and those still rule explanations out.
        cut = (Test(fault.original.inputs[:-1]) for fault in faults if fault.original)
        self._passes = self._passes_through_suspects(chain(cut, passing))

    def groups(self) -> Iterator[Fault]:
        joined: set[int] = set()
        for index, fault in enumerate(self._faults):
            if index in joined:
                continue
            if index not in self._open or self._work > _MOST_STEPS_SIMULATED:
                yield fault
                continue
            members, cause, suspect = self._explain(index)
            joined.update(members)
            for member in members:
                del self._open[member]
            yield Fault.joined([self._faults[member] for member in members], cause, suspect)

    def _trace(self, inputs: Iterable[str]) -> _Trace:
        state, cells, index_of = self._machine.initial, [], self._machine.input_index
        for symbol in takewhile(index_of.__contains__, inputs):
            cell = state * self._width + index_of[symbol]
            if (state := self._target[cell]) == UNSPECIFIED:
                break
            cells.append(cell)
        return _Trace(cells, [self._output[cell] for cell in cells])

    def _passes_through_suspects(self, passing: Iterable[Test]) -> dict[int, list[_Trace]]:
        wanted = {cell for trace in self._open.values() for cell in _suspects(trace)}
        passes: dict[int, list[_Trace]] = defaultdict(list)
        for test in passing:
            if not wanted:
                break
            trace = self._trace(test.inputs)
            for cell in wanted.intersection(trace.cells):
                passes[cell].append(trace)
                if len(passes[cell]) == _PASSES_PER_SUSPECT:
                    wanted.remove(cell)
        return passes

    def _explain(self, index: int) -> tuple[list[int], str, int | None]:
        """The failures that share this one's cause, and a wrong target's words and transition."""
        trace = self._open[index]
        last = trace.cells[-1]
        best: list[int] = []
        if not self._passes[last] and last not in trace.cells[:-1]:  # simply a wrong output
            best = [other for other, each in self._open.items() if each.cells[-1] == last]
        output_will_do = bool(best)
        changes: dict[int, list[int]] = {}
        for cell, target in self._wrong_targets(trace):
            members = [
                other
                for other, each in self._open.items()
                if cell in each.cells and self._reproduces(cell, target, each)
            ]
            if self._weight(members) > self._weight(best):
                best, changes, output_will_do = members, {}, False
            if members == best:
                changes.setdefault(cell, []).append(target)
        if changes and not output_will_do:
            (first, *others) = changes
            suspect = None if others else int(self._machine.table.transition.flat[first])
            return best, self._describe(changes), suspect
        self._wrong_outputs.add((last, trace.outputs[-1]))
        if changes:
            return best, self._describe(changes, last), None
        return best or self._behind_a_dead_end(index), "", None

    def _wrong_targets(self, trace: _Trace) -> Iterator[tuple[int, int]]:
        for cell in _suspects(trace):
            first = trace.cells.index(cell)
            for target in range(len(self._machine.states)):
                if self._work > _MOST_STEPS_SIMULATED:
                    return
                if self._reproduces(cell, target, trace, first) and all(
                    self._reproduces(cell, target, each) for each in self._passes[cell]
                ):
                    yield cell, target

    def _behind_a_dead_end(self, index: int) -> list[int]:
        """For a state that the model lacks: the failures after a step that no test got past."""
        cells = self._open[index].cells
        for cell in reversed(cells[-_SUSPECTS_PER_FAILURE:-1]):
            if all(cell not in each.cells[:-1] for each in self._passes[cell]):
                return [other for other, each in self._open.items() if cell in each.cells[:-1]]
        return [index]

    def _reproduces(self, changed: int, target: int, trace: _Trace, first: int = -1) -> bool:
        """Whether the model with one target changed answers as the trace says."""
        cells, outputs = trace
        first = cells.index(changed) if first < 0 else first
        state = target
        self._work += 1
        for step in range(first + 1, len(cells)):
            self._work += 1
            cell = state * self._width + cells[step] % self._width
            state = target if cell == changed else self._target[cell]
            if state == UNSPECIFIED or (
                outputs[step] not in (self._output[cell], ANY_OUTPUT)
                and (cell, outputs[step]) not in self._wrong_outputs
            ):
                return False
        return outputs[first] == self._output[changed]

    def _weight(self, members: Iterable[int]) -> int:
        return sum(self._faults[member].count for member in members)

    def _describe(self, changes: Mapping[int, Sequence[int]], wrong_output: int = -1) -> str:
        """Explanations that are equally good: for each cell, the targets that it might have."""
        states = self._machine.states
        causes = [f"{self._place(wrong_output)} gives the wrong output"] * (wrong_output >= 0)
        for cell, targets in changes.items():
            wrong = f"to {' or '.join(repr(states[each]) for each in targets)} and not"
            wrong = "elsewhere than" if len(targets) > _MOST_NAMED else wrong
            causes.append(f"{self._place(cell)} leads {wrong} to {states[self._target[cell]]!r}")
        if (more := len(causes) - _MOST_NAMED) > 1:
            causes[_MOST_NAMED:] = [f"one of {more} earlier steps leads to the wrong state"]
        return "; or ".join(causes)

    def _place(self, cell: int) -> str:
        source, symbol = divmod(cell, self._width)
        return f"in state {self._machine.states[source]!r}, input {self._machine.inputs[symbol]!r}"


def _suspects(trace: _Trace) -> list[int]:
    """The cells on a failure's path, the latest first."""
    return list(dict.fromkeys(reversed(trace.cells)))[:_SUSPECTS_PER_FAILURE]
