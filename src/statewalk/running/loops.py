"""Where an async adapter runs: in one task, which goes through whole batches of tests.

Starting and stopping an event loop takes ten times as long as judging a step. So the runner's
coroutine moves into the task, and awaits the adapter there as a hand-written test would.
"""

import asyncio
from collections.abc import Generator
from inspect import isawaitable, iscoroutine
from math import inf
from time import perf_counter
from types import coroutine
from typing import Any

from statewalk.model.errors import AdapterError
from statewalk.running.sessions import Job, raised, timed_out
from statewalk.running.specs import describe, place_of

_MOST_SECONDS_BETWEEN_TURNS = 0.000_2
_LEAVE = object()


def new_runner() -> asyncio.Runner:
    """One whose loop does not replace the thread's current loop."""
    return asyncio.Runner(loop_factory=asyncio.new_event_loop)


def refuse_inside_a_loop(reply: object) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return
    if iscoroutine(reply):
        reply.close()
    raise AdapterError(
        "an async adapter cannot be run from inside a running event loop",
        hint="Use `await asyncio.to_thread(statewalk.run, ...)`, or under pytest "
        "`await walk.run_async(adapter)`.",
    )


class CallingTask:
    """Awaits an adapter's replies in a task: by default, the one that is running."""

    def __init__(self, task: "asyncio.Task[Any] | None" = None) -> None:
        task = task or asyncio.current_task()
        assert task is not None
        self._task, self._loop = task, task.get_loop()
        # asyncio's own loops show whether a callback is waiting. Any other gets every turn.
        self._waiting_callbacks = getattr(self._loop, "_ready", True)
        self._next_turn = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._deadline = self._timer_due = inf
        self._overdue = False

    async def settled(self, reply: Any, limit: float | None) -> object:
        """The reply's value. Other tasks then get a turn, in case the call never waited."""
        if limit is not None:
            self._deadline = self._loop.time() + limit
            if self._deadline < self._timer_due:
                self._set_timer()
        try:
            if isawaitable(reply):
                reply = await reply
            if self._waiting_callbacks or perf_counter() > self._next_turn:
                self._deadline = inf
                await asyncio.sleep(0)
                self._next_turn = perf_counter() + _MOST_SECONDS_BETWEEN_TURNS
        except (asyncio.CancelledError, Exception) as error:
            self._raise_if_overdue(limit, error)
            if isinstance(error, Exception) or self._is_stopping():
                raise
            self._task.uncancel()
            raise raised(error) from error
        finally:
            self._deadline = inf
        if self._overdue:  # the adapter swallowed the cancellation
            self._raise_if_overdue(limit, asyncio.CancelledError())
        return reply

    def _raise_if_overdue(self, limit: float | None, error: BaseException) -> None:
        if self._overdue and limit is not None:
            self._overdue = False
            self._task.uncancel()
            if not self._is_stopping():
                raise timed_out(limit, place_of(error)) from None

    def _is_stopping(self) -> bool:
        """Whether a cancellation is meant for the whole run, and is no fault of the system."""
        return self._task.cancelling() > 0

    def _set_timer(self) -> None:
        """One timer serves many calls, as setting one takes longer than a fast step does."""
        if self._timer is not None:
            self._timer.cancel()
        self._timer_due = self._deadline
        if self._deadline < inf:
            self._timer = self._loop.call_at(self._deadline, self._on_timer)

    def _on_timer(self) -> None:
        if self._deadline <= self._timer_due:
            self._overdue, self._deadline = True, inf
            self._task.cancel()
        self._set_timer()

    def end(self) -> None:
        self._deadline = inf
        self._set_timer()


class AdapterTask(CallingTask):
    """A task of the adapter's own, on a loop that runs only while the task has a job."""

    def __init__(self, runner: asyncio.Runner) -> None:
        self._runner = runner
        self._jobs: asyncio.Queue[tuple[Job[Any], asyncio.Future[Any]]] = asyncio.Queue()
        self._stopping = self._ended = False
        super().__init__(runner.get_loop().create_task(self._serve(), name="statewalk"))

    @property
    def alive(self) -> bool:
        """A signal's exception that lands between two jobs ends the task."""
        return not self._task.done()

    def carry(self, job: Job[Any]) -> Any:
        """Go on with a job in the task until it ends, or awaits `leave`."""
        outcome = self._loop.create_future()
        self._jobs.put_nowait((job, outcome))
        try:
            self._run_until(outcome)
        except BaseException:  # such as Ctrl-C: the call under way ends before close() begins
            self._stopping = True
            if not outcome.done():
                self._task.cancel()
                self._run_until(outcome)
            self._stopping = False
            raise
        value, error = outcome.result() if outcome.done() else (None, KeyboardInterrupt())
        if error is not None:
            raise error
        return value

    @staticmethod
    @coroutine
    def leave() -> Generator[object, None, None]:
        yield _LEAVE

    def end(self) -> None:
        super().end()
        self._ended = True
        if self._task is not asyncio.current_task(self._loop):
            self._task.cancel()

    def _is_stopping(self) -> bool:
        return self._stopping

    def _run_until(self, outcome: "asyncio.Future[Any]") -> None:
        while self.alive and not outcome.done():
            try:
                self._runner.run(asyncio.wait([outcome, self._task], return_when="FIRST_COMPLETED"))
            except SystemExit as error:  # from one of the adapter's other tasks
                self._task.cancel(describe(error))

    async def _serve(self) -> None:
        cancelled = False
        while not self._ended:
            try:
                job, outcome = await self._jobs.get()
            except asyncio.CancelledError:
                self._task.uncancel()
                cancelled = not self._stopping
                continue
            if cancelled or self._stopping:  # as by a TaskGroup of the adapter: its call must hear
                self._task.cancel()
                cancelled = False
            try:
                outcome.set_result((await _until_it_leaves(job), None))
            except BaseException as error:
                outcome.set_result((None, error))


@coroutine
def _until_it_leaves(job: Job[Any]) -> Generator[Any, Any, Any]:
    """`await job`, for a job that may have begun outside the loop, and may end there."""
    try:
        awaited = job.send(None)
        while awaited is not _LEAVE:
            try:
                yield awaited
            except BaseException as error:
                awaited = job.throw(error)
            else:
                awaited = job.send(None)
    except StopIteration as end:
        return end.value
    return None
