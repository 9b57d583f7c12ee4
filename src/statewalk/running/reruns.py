"""Shrinking failures on the system itself, within a budget of reruns."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf
from time import perf_counter

from statewalk.model.kinds import Model
from statewalk.model.semantics import Action
from statewalk.model.suite import Test
from statewalk.running.failures import Failure, output_names, symptom_of
from statewalk.seeking.shrinking import Shrinker
from statewalk.semantics.graph import ROOT, Path, StateGraph, planning_graph
from statewalk.semantics.monitor import Monitor

DEFAULT_RERUNS = 2_000
DEFAULT_SECONDS = 30

# Where the system has a choice, one pass does not show that a variant cannot fail.
_RUNS_WITH_A_CHOICE = 4
# A rerun that hangs takes a whole time-out, so it counts as several.
_RERUNS_PER_TIMEOUT = 20
# Failures with a symptom that was already shrunk leave the rest of the budget to new symptoms.
_SHARE_FOR_REPEATS = 0.25
_LEAST_SEARCH_WORK = 5_000


@dataclass
class RerunBudget:
    """For all the failures that share it. Only the default has a limit in seconds too."""

    most: int | None = None
    reruns: int = 0
    charged: int = 0
    seconds: float = 0.0
    symptoms: set[Hashable] = field(default_factory=set)

    @property
    def share_spent(self) -> float:
        if self.most is None:
            return max(self.charged / DEFAULT_RERUNS, self.seconds / DEFAULT_SECONDS)
        return self.charged / self.most if self.most else inf


class _OutOfRerunsError(Exception):
    pass


class Shrinking:
    """One failure being shrunk. `failure` and `actions` are the smallest so far, at any time."""

    def __init__(
        self,
        failure: Failure,
        actions: Sequence[Action],
        model: Model,
        monitor: Monitor,
        budget: RerunBudget,
        rerun: Callable[[Sequence[Action]], Failure | None],
        on_smaller: Callable[[Failure], None],
    ) -> None:
        """`rerun` judges by the model and the `monitor`, and passes over known failures."""
        self.failure, self.actions = failure, actions[: len(failure.inputs)]
        self._model, self._monitor, self._budget, self._rerun = model, monitor, budget, rerun
        self._on_smaller, self._outputs = on_smaller, output_names(model)
        self._symptom = symptom_of(failure, self._outputs)

    def repeats(self) -> bool:
        """Whether it fails again, or there is no rerun left to tell."""
        with suppress(_OutOfRerunsError):
            return self._fails(self.actions)
        return True

    @property
    def is_due(self) -> bool:
        budget = self._budget
        return self._symptom not in budget.symptoms or budget.share_spent < _SHARE_FOR_REPEATS

    def shrink(self) -> None:
        budget, graph = self._budget, planning_graph(self._monitor.semantics)
        budget.symptoms.add(self._symptom)
        work = max(_LEAST_SEARCH_WORK, 2 * self._model.transition_count)
        try:
            if path := self._path(graph):
                Shrinker(graph, self._failing_steps, path, work).shrink()
        except _OutOfRerunsError:
            self.failure = replace(self.failure, may_shrink=budget.most != 0)

    def _path(self, graph: StateGraph[Action]) -> Path:
        """The failing steps, with the choices that the system made. Empty if one is unspecified."""
        self._monitor.replay(Test.of(self.actions[:-1], self.failure.outputs))
        fired = (step.alternatives[0][1].fired for step in self._monitor.trace())
        path, node = [], ROOT
        for action in self.actions:
            edge = graph.taken(node, action, next(fired, None)) or graph.taken(node, action)
            if edge is None:
                return []
            path.append(edge)
            node = edge.target
        return path

    def _failing_steps(self, path: Path) -> int:
        return len(self.actions) if self._fails([edge.action for edge in path]) else 0

    def _fails(self, actions: Sequence[Action]) -> bool:
        """Run a variant. If it fails with the same symptom, it becomes the failure."""
        budget = self._budget
        for _ in range(_RUNS_WITH_A_CHOICE):
            if budget.share_spent >= 1:
                raise _OutOfRerunsError
            started, failure = perf_counter(), self._rerun(actions)
            budget.seconds += perf_counter() - started
            budget.reruns += 1
            hung = failure is not None and failure.kind in ("timeout", "livelock")
            budget.charged += _RERUNS_PER_TIMEOUT if hung else 1
            if failure and symptom_of(failure, self._outputs) == self._symptom:
                if (failure.inputs, failure.args) != (self.failure.inputs, self.failure.args):
                    self._on_smaller(failure)
                self.failure, self.actions = failure, actions[: len(failure.inputs)]
                return True
            if not self._monitor.choice:
                break
        return False
