"""A session with a Python adapter in this process, sync or async."""

from collections.abc import Generator, Mapping
from inspect import isawaitable, iscoroutinefunction
from types import coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from statewalk.model.errors import AdapterError, OptionError
from statewalk.model.semantics import NO_ARGS
from statewalk.running.alarms import Alarm, why_no_alarm
from statewalk.running.binding import Call, Methods, constructor, is_factory, wrong_call
from statewalk.running.sessions import Breakdown, Job, Session, raised
from statewalk.running.specs import load_object
from statewalk.running.system import System

if TYPE_CHECKING:  # asyncio takes longer to import than many runs take
    from asyncio import Runner

    from statewalk.running.loops import AdapterTask, CallingTask

_Result = TypeVar("_Result")

_PLAIN_REPLIES = frozenset([str, int, bool, tuple, list, type(None)])


class AdapterSession(Session):
    """With `borrowed`, an adapter that was given ready-made is left open.

    An adapter runs outside any event loop until one of its calls must be awaited. From then on
    it runs in one task, on the loop of `runner` or on a new one. A caller that awaits the
    session's jobs itself, and does not `drive` them, keeps the adapter in its own task.
    """

    def __init__(
        self, system: System, worker: int, *, borrowed: bool = False, runner: "Runner | None" = None
    ) -> None:
        super().__init__(system, worker)
        self._borrowed = borrowed
        self._step_limit, self._reset_limit = system.step_limit, system.reset_limit
        self._alarm = Alarm()
        self._runner, self._owns_runner = runner, runner is None
        self._task: CallingTask | None = None
        self._own_task: AdapterTask | None = None
        self._driven = self._rebuilds = self._open = False

    def drive(self, job: Job[_Result]) -> _Result:
        self._driven = True
        try:
            if self._own_task is not None and not self._own_task.alive:
                self._end_task()
            while True:
                if self._own_task is None:
                    job.send(None)  # returns only when the job has made a task to go on in
                assert self._own_task is not None
                outcome: _Result = self._own_task.carry(job)
                if self._own_task is not None:
                    return outcome
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        finally:
            self._alarm.give_back()

    def step(self, symbol: str, args: Mapping[str, Any] = NO_ARGS) -> Job[object]:
        return self._call(self._methods[symbol], args, self._step_limit, symbol)

    async def _start(self) -> None:
        if self._open and not self._rebuilds:
            return
        await self._close_adapter()
        if (task := self._own_task) is not None:  # each adapter is built as the first one was
            self._end_task()
            await task.leave()
        adapter, given = self._system.adapter, self._system.adapter_args
        if isinstance(adapter, str):
            adapter = load_object(adapter)
        self._rebuilds = is_factory(adapter)
        if self._rebuilds:
            build = constructor(adapter, given, self._worker)
            # A constructor cannot be async, and must not rule out time-outs for methods that are.
            untimed = self._reset_limit and isinstance(adapter, type) and why_no_alarm()
            adapter = await (self._call(build, NO_ARGS, None) if untimed else self._manage(build))
        elif given:
            raise AdapterError("adapter arguments need a class, but this adapter is already built")
        elif self._system.needs_factory:
            raise OptionError(
                "each job needs an adapter of its own",
                hint="Pass the adapter's class, or a function that makes one.",
            )
        self._methods = Methods(adapter, self._system.inputs, needs_reset=self._system.needs_reset)
        self._open = True

    async def _reset(self) -> None:
        if reset := self._methods.reset:
            await self._manage(reset)

    def close(self) -> None:
        try:
            self.drive(self.release())
        finally:
            self._end_task()
            if self._owns_runner and self._runner is not None:
                self._runner.close()
                self._runner = None

    async def release(self) -> None:
        """What `close` does to the adapter, for a caller that awaits."""
        self._live = False
        try:
            if self._rebuilds or not self._borrowed:
                await self._close_adapter()
        finally:
            self._alarm.give_back()
            if self._own_task is None:
                self._end_task()

    async def _close_adapter(self) -> None:
        was_open, self._open = self._open, False
        if was_open and (close := self._methods.close):
            # To refuse a close that cannot be timed would leave the system open.
            untimed = not iscoroutinefunction(close) and why_no_alarm()
            try:
                await self._call(close, NO_ARGS, None if untimed else self._reset_limit)
            except Breakdown as breakdown:
                self.failed_closes.append(breakdown.symptom)

    def _manage(self, call: Call) -> Job[Any]:
        """Build, reset or close the adapter."""
        return self._call(call, NO_ARGS, self._reset_limit)

    async def _call(
        self, call: Call, args: Mapping[str, Any], limit: float | None, symbol: str = ""
    ) -> Any:
        try:
            try:
                if limit is None or (symbol and symbol in self._methods.asynchronous):
                    reply = call(**args)
                else:
                    reply = self._alarm.call_within(limit, call, args)
            except BaseException as error:
                if type(error).__name__ == "CancelledError":  # from a loop of the adapter's own
                    raise raised(error) from error
                raise
            if (task := self._task) is None:
                if type(reply) in _PLAIN_REPLIES or not isawaitable(reply):
                    return reply
                task = await self._enter_task(reply)
            return await task.settled(reply, limit)
        except (AdapterError, OptionError):
            raise
        except Breakdown:
            self._live = False
            raise
        except (Exception, SystemExit) as error:
            if isinstance(error, TypeError) and (problem := wrong_call(call, args, symbol)):
                raise problem from None
            self._live = False
            raise raised(error) from error

    @coroutine
    def _enter_task(self, reply: object) -> Generator[None, None, "CallingTask"]:
        from statewalk.running import loops

        if not self._driven:
            self._task = task = loops.CallingTask()
            return task
        loops.refuse_inside_a_loop(reply)
        self._runner = self._runner or loops.new_runner()
        self._task = self._own_task = task = loops.AdapterTask(self._runner)
        yield
        return task

    def _end_task(self) -> None:
        if self._task is not None:
            self._task.end()
        self._task = self._own_task = None
