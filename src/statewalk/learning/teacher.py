"""The system as a learner's teacher: it answers queries, and every answer is kept."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from math import inf
from typing import TypeVar

from statewalk.learning.learner import Query
from statewalk.learning.tree import Trace
from statewalk.model.errors import AdapterError, LimitError
from statewalk.model.outputs import as_it_looks, output_name
from statewalk.model.semantics import Action
from statewalk.model.suite import Test
from statewalk.running.opening import open_session
from statewalk.running.sessions import Breakdown, Session, Symptom
from statewalk.running.system import System

_Job = TypeVar("_Job")


class OutOfStepsError(LimitError):
    """The one limit that still leaves a model to write."""


class Teacher:
    def __init__(
        self,
        stack: ExitStack,
        system: System,
        actions: Sequence[Action],
        *,
        jobs: int,
        max_steps: int,
        keep: Callable[[Trace], None],
    ) -> None:
        """The `stack` closes the sessions. `keep` is told of each trace at once."""
        self.steps = self.resets = 0
        self.sessions = [open_session(system, worker) for worker in range(jobs)]
        self._actions, self._max_steps, self._keep = actions, max_steps, keep
        # Each session keeps to one thread, since many adapters' connections must.
        self._threads = [ThreadPoolExecutor(1, "statewalk") for _ in range(jobs * (jobs > 1))]
        for session, thread in zip(self.sessions, self._threads, strict=False):
            stack.enter_context(thread)
            stack.callback(_stop, session, thread)
        if not self._threads:
            stack.enter_context(self.sessions[0])

    def ask(self, queries: Sequence[Query]) -> list[Trace]:
        return self._on_sessions(self._asked, queries)

    def test(self, expected: Sequence[Trace]) -> list[Trace]:
        """What the system does of each trace, up to its first other output."""
        return self._on_sessions(self._tested, expected)

    def _on_sessions(
        self, work: Callable[[Session, _Job, int], Trace], jobs: Sequence[_Job]
    ) -> list[Trace]:
        if (room := (self._max_steps - self.steps) // len(jobs)) < 1:
            # A system that counts would be learned for ever.
            raise OutOfStepsError(
                "the steps ran out before a first model", hint="Raise --max-steps."
            )
        traces: Iterator[Trace]
        if self._threads:
            lanes = zip(self._threads, self.sessions, jobs, strict=False)
            futures = [thread.submit(work, session, job, room) for thread, session, job in lanes]
            traces = (future.result() for future in futures)
        else:
            traces = (work(self.sessions[0], job, room) for job in jobs)
        kept = []
        for trace in traces:
            self.steps, self.resets = self.steps + len(trace), self.resets + 1
            self._keep(trace)
            kept.append(trace)
        return kept

    def _asked(self, session: Session, query: Query, room: int) -> Trace:
        session.reset()
        trace: Trace = []
        with suppress(StopIteration):
            symbol = next(query)
            while len(trace) < room:
                try:
                    output = as_it_looks(output_name(session.step(*self._actions[symbol])))
                except Breakdown as breakdown:
                    raise self._broken([*trace, (symbol, "")], breakdown.symptom) from breakdown
                trace.append((symbol, output))
                symbol = query.send(output)
        return trace

    def _tested(self, session: Session, expected: Trace, room: int) -> Trace:
        trace = expected[:room]
        test = Test.of([self._actions[symbol] for symbol, _ in trace])
        script = test.inputs, [output for _, output in trace], test.args
        passed, step, symptom = 0, 0, None
        while not passed and symptom is None:  # a worker that died in a reset has run nothing
            passed, step, symptom = session.play([script], inf)
        if symptom is None:
            return trace
        if symptom.kind != "output":
            raise self._broken(trace[: step + 1], symptom)
        return [*trace[:step], (trace[step][0], as_it_looks(symptom.observed))]

    def _broken(self, trace: Trace, symptom: Symptom) -> AdapterError:
        sent = " ".join(str(self._actions[symbol]) for symbol, _ in trace)
        return AdapterError(
            f"on the inputs {sent}: {symptom.observed}",
            where=symptom.where,
            hint="Learning tries every input in every state. Return an output for a refusal.",
        )


def _stop(session: Session, thread: ThreadPoolExecutor) -> None:
    session.cancelled = True
    thread.submit(session.close)
