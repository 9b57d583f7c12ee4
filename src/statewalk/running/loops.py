"""Where an async adapter runs: in one asyncio task, which makes each call that it is handed."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from inspect import isawaitable, iscoroutine
from threading import Thread
from typing import Any, NamedTuple, TypeVar

from statewalk.model.errors import AdapterError
from statewalk.running.binding import ONLY_ASYNCIO
from statewalk.running.interrupts import ctrl_c_held
from statewalk.running.sessions import raised, timed_out
from statewalk.running.tracebacks import describe

_Result = TypeVar("_Result")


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


class _Request(NamedTuple):
    call: Callable[[], object]
    limit: float | None
    outcome: "asyncio.Future[Any] | Future[Any]"
    """Its result is the reply and the exception, since asyncio treats some exceptions apart."""


class AdapterTask(ABC):
    _task: "asyncio.Task[Any]"

    def __init__(self) -> None:
        self._requests: asyncio.Queue[_Request | None] = asyncio.Queue()

    def call(self, call: Callable[[], object], limit: float | None) -> Any:
        """Make the call in the task, and await its reply there if it must be awaited."""
        reply, error = self._outcome(call, limit)
        if error is not None:
            raise error
        return reply

    @abstractmethod
    def _outcome(self, call: Callable[[], object], limit: float | None) -> Any: ...

    @abstractmethod
    def _is_stopping(self) -> bool:
        """Whether a cancellation is meant for the whole run, and is no fault of the system."""

    async def _serve(self) -> None:
        cancelled = False
        while True:
            try:
                if (request := await self._requests.get()) is None:
                    return
            except asyncio.CancelledError:  # as by a TaskGroup of the adapter: its call must hear
                cancelled = True
                continue
            if cancelled:
                self._task.uncancel()
                self._task.cancel()
                cancelled = False
            try:
                request.outcome.set_result((await self._reply(request.call, request.limit), None))
            except BaseException as error:
                if isinstance(error, asyncio.CancelledError) and not self._is_stopping():
                    self._task.uncancel()
                    error = raised(error)
                request.outcome.set_result((None, error))

    async def _reply(self, call: Callable[[], object], limit: float | None) -> object:
        reply, interruption = call(), None
        if isawaitable(reply) and limit is None:
            reply = await reply
        elif isawaitable(reply) and limit is not None:
            async with asyncio.timeout(limit) as timer:
                try:
                    reply = await reply
                except (asyncio.CancelledError, Exception) as error:
                    if not timer.expired():
                        raise
                    interruption = error
            if timer.expired():  # even if the adapter swallowed the cancellation
                raise timed_out(limit, interruption)
        await asyncio.sleep(0)  # other tasks get a turn, in case the call never waited
        return reply


class OwnTask(AdapterTask):
    """A task of the adapter's own, on a loop that runs only during a call."""

    def __init__(self, runner: asyncio.Runner) -> None:
        super().__init__()
        self._loop, self._stopping = runner.get_loop(), False
        self._start()

    def _start(self) -> None:
        self._task = self._loop.create_task(self._serve(), name="statewalk")
        self._loop.run_until_complete(asyncio.sleep(0))

    def end(self) -> None:
        self._requests.put_nowait(None)
        self._run_until(self._task)

    def _is_stopping(self) -> bool:
        return self._stopping

    def _outcome(self, call: Callable[[], object], limit: float | None) -> Any:
        if self._task.done():  # a signal's exception landed between two calls
            self._start()
        outcome, self._stopping = self._loop.create_future(), False

        def stop() -> None:
            if not outcome.done():
                self._stopping = True
                self._task.cancel()

        with ctrl_c_held(lambda: self._loop.call_soon_threadsafe(stop)):
            self._requests.put_nowait(_Request(call, limit, outcome))
            try:
                self._run_until(outcome)
            except BaseException:  # the call under way ends before close() begins
                stop()
                self._run_until(outcome)
                raise
        return outcome.result()

    def _run_until(self, future: "asyncio.Future[Any]") -> None:
        while not (future.done() or self._task.done()):
            try:
                self._loop.run_until_complete(future)
            except SystemExit as error:  # from one of the adapter's other tasks
                self._task.cancel(describe(error))


class LentTask(AdapterTask):
    """The running task, which makes the calls of sync code that waits on another thread."""

    async def lend_to(self, work: Callable[[], _Result]) -> _Result:
        try:
            task, finished = asyncio.current_task(), Future[_Result]()
        except RuntimeError:
            raise AdapterError("this test does not run under asyncio", hint=ONLY_ASYNCIO) from None
        assert task is not None
        self._task, self._cancels = task, task.cancelling()

        def work_and_end() -> None:
            try:
                finished.set_result(work())
            except BaseException as error:
                finished.set_exception(error)
            self._send(None)

        Thread(target=work_and_end, name="statewalk", daemon=True).start()
        await self._serve()
        if self._is_stopping():
            raise asyncio.CancelledError
        return finished.result()

    def _is_stopping(self) -> bool:
        return self._task.cancelling() > self._cancels

    def _outcome(self, call: Callable[[], object], limit: float | None) -> Any:
        self._send(request := _Request(call, limit, Future()))
        return request.outcome.result()

    def _send(self, request: _Request | None) -> None:
        self._task.get_loop().call_soon_threadsafe(self._requests.put_nowait, request)
