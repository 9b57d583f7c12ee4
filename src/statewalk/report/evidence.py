"""What the tests showed of each transition and each requirement."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from statewalk.algorithms.graphs import UNREACHED, shortest_paths
from statewalk.conformance.claims import no_path_from
from statewalk.measures.traces import walks_of
from statewalk.model.arrays import Longs
from statewalk.model.errors import SuiteError
from statewalk.model.kinds import Model, graph_of
from statewalk.model.machine import Machine
from statewalk.model.suite import Test, Walks
from statewalk.report.replay import Replayer, as_test
from statewalk.running.results import Batch, Failure

_TESTS_KEPT_FOR_A_REQUIREMENT = 5


class Coverage(IntEnum):
    """The report's script knows these by their order."""

    COVERED = 0
    ONLY_IN_FAILING_TESTS = 1
    UNTESTED = 2
    UNDECIDED = 3
    UNREACHABLE = 4


class Goal(NamedTuple):
    """One that no test covers, and why."""

    name: str
    fate: Coverage
    reason: str
    transition: int | None


class Witness(NamedTuple):
    """A test, and its first step that bears on a requirement."""

    number: int
    test: Test
    step: int
    observed: str | None = None
    """What the system did instead, if the test failed there."""

    @property
    def failed(self) -> bool:
        return self.observed is not None


@dataclass
class Requirement:
    transitions: list[int] = field(default_factory=list)
    passing_tests: int = 0
    failing_tests: int = 0
    """Those that failed on one of its transitions."""
    witnesses: list[Witness] = field(default_factory=list)

    def add(self, witness: Witness) -> None:
        self.failing_tests += witness.failed
        self.passing_tests += not witness.failed
        seen = self.failing_tests if witness.failed else self.passing_tests
        if seen <= _TESTS_KEPT_FOR_A_REQUIREMENT:
            self.witnesses.append(witness)


class Evidence:
    """A step counts for a transition only where it can have taken no other."""

    def __init__(self, model: Model, details: Mapping[str, Any], batches: Iterable[Batch]) -> None:
        self._model, self._graph, self._replayer = model, graph_of(model), Replayer(model)
        self.passes, self.before_failures, self.failures = np.zeros(
            (3, model.transition_count), dtype=np.int64
        )
        self.requirements: dict[str, Requirement] = {}
        for transition, tags in sorted(self._graph.tags.items()):
            for tag in tags:
                self.requirements.setdefault(tag, Requirement()).transitions.append(transition)
        for batch in batches:
            self._add_passes(batch)
            for failure in batch.failures.values():
                self._add_failure(failure)
        self.goals = self._open_goals(details)

    @property
    def coverage(self) -> Longs:
        fates = np.full(len(self.passes), Coverage.UNTESTED, dtype=np.int64)
        for goal in self.goals:
            if goal.transition is not None:
                fates[goal.transition] = goal.fate
        fates[self.before_failures + self.failures > 0] = Coverage.ONLY_IN_FAILING_TESTS
        fates[self.passes > 0] = Coverage.COVERED
        return fates

    def _add_passes(self, batch: Batch) -> None:
        runs = [
            (number, run)
            for number, test, failure in batch
            for run in (test, *batch.other_runs.get(number, ()))
            if failure is None
        ]
        transitions, offsets = self._walks([run for _, run in runs])
        np.add.at(self.passes, transitions[transitions >= 0], 1)
        if not self.requirements:
            return
        met: set[tuple[int, str]] = set()
        for (number, run), (start, stop) in zip(runs, pairwise(offsets.tolist()), strict=True):
            for step, transition in enumerate(transitions[start:stop].tolist()):
                for tag in self._graph.tags.get(transition, ()):
                    if (number, tag) not in met:
                        met.add((number, tag))
                        self.requirements[tag].add(Witness(number, run, step))

    def _walks(self, tests: list[Test]) -> Walks:
        """With -1 for a step whose transition is not known."""
        if isinstance(self._model, Machine) and self._model.deterministic:
            with suppress(SuiteError):  # a user's own test may leave the model
                return walks_of(self._model, tests)
        return Walks.of([[*map(_only, self._replayer.transitions(test))] for test in tests])

    def _add_failure(self, failure: Failure) -> None:
        test = as_test(failure)
        *earlier, last = self._replayer.transitions(test)
        np.add.at(self.before_failures, [each[0] for each in earlier if len(each) == 1], 1)
        np.add.at(self.failures, list(last), 1)
        for tag in {tag for transition in last for tag in self._graph.tags.get(transition, ())}:
            self.requirements[tag].add(Witness(failure.test, test, len(earlier), failure.observed))

    def _open_goals(self, details: Mapping[str, Any]) -> list[Goal]:
        """Those that the suite names, and the transitions that no path leads to."""
        graph, model = self._graph, self._model
        distance, _ = shortest_paths(len(graph.states), graph.source, graph.target, [graph.initial])
        cut_off = np.flatnonzero(distance[graph.source] == UNREACHED).tolist()
        why = no_path_from(graph.states[graph.initial])
        goals = {
            (name := model.transition_id(t)): Goal(name, Coverage.UNREACHABLE, why, t)
            for t in cut_off
        }
        named = [
            (name, fate)
            for fate in (Coverage.UNDECIDED, Coverage.UNREACHABLE)
            for name in details.get(fate.name.lower(), ())
            if name not in goals
        ]
        numbers = transition_numbers(model) if named else {}
        reasons = details.get("reasons", {})
        listed = [
            Goal(name, fate, reasons.get(name, ""), numbers.get(name)) for name, fate in named
        ]
        return [*listed, *goals.values(), *self._idle_otherwise(set(cut_off))]

    def _idle_otherwise(self, cut_off: set[int]) -> list[Goal]:
        """No suite names an `otherwise` that can never apply, yet it is not left untested."""
        if isinstance(model := self._model, Machine):
            return []
        untaken = np.flatnonzero(self.passes + self.before_failures + self.failures == 0).tolist()
        if not (suspects := [t for t in untaken if model.rules[t].otherwise and t not in cut_off]):
            return []
        from statewalk.paths.choices import proved_impossible

        why = "no test can come to where `otherwise` applies"
        return [
            Goal(model.transition_id(t), Coverage.UNREACHABLE, why, t)
            for t in proved_impossible(model, suspects)
        ]


def transition_numbers(model: Model) -> dict[str, int]:
    """By the ids that suites and scores use."""
    numbers = {name: t for t, name in enumerate(graph_of(model).transition_ids())}
    if not isinstance(model, Machine):
        numbers |= {model.transition_id(t): t for t in range(model.transition_count)}
    return numbers


def _only(transitions: Sequence[int]) -> int:
    return transitions[0] if len(transitions) == 1 else -1
