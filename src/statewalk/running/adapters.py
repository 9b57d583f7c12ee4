"""A session with a Python adapter in this process, sync or async."""

import time
from collections.abc import Mapping
from functools import partial
from inspect import isawaitable, iscoroutinefunction
from typing import TYPE_CHECKING, Any

from statewalk.model.errors import AdapterError, OptionError
from statewalk.model.semantics import NO_ARGS
from statewalk.model.structures import ATOMS, structure
from statewalk.running.alarms import Alarm, why_no_alarm
from statewalk.running.binding import (
    Call,
    Methods,
    constructor,
    is_factory,
    no_reset,
    wrong_call,
    wrong_loop,
)
from statewalk.running.hooks import Hook, hooks_of, state_names
from statewalk.running.sessions import Breakdown, Session, Symptom, raised
from statewalk.running.specs import load_object
from statewalk.running.system import System

if TYPE_CHECKING:  # asyncio takes longer to import than many runs take
    from asyncio import Runner

    from statewalk.running.loops import AdapterTask, OwnTask


_PLAIN_REPLIES = frozenset([str, int, bool, tuple, list, type(None)])


class AdapterSession(Session):
    """With `borrowed`, an adapter that was given ready-made is left open.

    An adapter runs outside any event loop until one of its calls must be awaited. From then on
    it runs in one task, on the loop of `runner` or on a new one. Given a `task`, it runs there
    from the start.
    """

    def __init__(
        self,
        system: System,
        worker: int,
        *,
        borrowed: bool = False,
        runner: "Runner | None" = None,
        task: "AdapterTask | None" = None,
    ) -> None:
        super().__init__(system, worker)
        self._borrowed = borrowed
        self._step_limit, self._reset_limit = system.step_limit, system.reset_limit
        self._alarm = Alarm()
        self._runner, self._owns_runner = runner, runner is None
        self._task = task
        self._own_task: OwnTask | None = None
        self._adapter: object = None
        self._rebuilds = self._open = False

    def step(self, symbol: str, args: Mapping[str, Any] = NO_ARGS) -> object:
        reply = self._call(self._methods[symbol], args, self._step_limit, symbol)
        if self._system.structured and type(reply) not in ATOMS:  # an iterator can be read but once
            return self._call(partial(structure, reply), NO_ARGS, None, symbol)
        return reply

    def timekeeping(self) -> tuple[bool, bool]:
        self._receive, self._advance = map(self._methods.for_time, ("receive", "advance"))
        return self._receive is not None, self._advance is not None

    def receive(self, timeout: float) -> object:
        if self._receive is not None:
            limit = self._step_limit and self._step_limit + timeout
            return self._call(partial(self._receive, timeout), NO_ARGS, limit, "receive()")
        if self._task is None or not timeout:
            time.sleep(timeout)
            return None
        import asyncio

        return self._call(partial(asyncio.sleep, timeout), NO_ARGS, None)  # its loop must run

    def _stride(self, seconds: float) -> None:
        assert self._advance is not None
        self._call(partial(self._advance, seconds), NO_ARGS, self._step_limit, "advance()")

    def call_hook(self, hook: Hook, arguments: Mapping[str, Any]) -> object:
        was_live = self._live
        try:
            answer = self._call(getattr(self._adapter, hook.name), arguments, self._step_limit)
        except Breakdown as breakdown:
            self._live = was_live and breakdown.symptom.kind == "assertion"
            raise
        if hook.kind == "check" and answer is not None and not answer:
            raise Breakdown(Symptom("assertion", f"{hook.name}() returned {answer!r}", hook.where))
        return state_names(answer) if hook.kind == "state" else None

    def _start(self) -> None:
        if self._open and not self._rebuilds:
            return
        self._close_adapter()
        self._end_task()  # each adapter is built as the first one was
        adapter, given = self._system.adapter, self._system.adapter_args
        if isinstance(adapter, str):
            # In the task, if there is one, since what an import makes may keep to its thread.
            (adapter,) = self._call(lambda: [load_object(self._system.adapter)], NO_ARGS, None)
        self._rebuilds = is_factory(adapter)
        if self._rebuilds:
            build = constructor(adapter, given, self._worker)
            # A constructor cannot be async, and must not rule out time-outs for methods that are.
            adapter = self._manage(build, if_possible=isinstance(adapter, type))
        elif given:
            raise AdapterError("adapter arguments need a class, but this adapter is already built")
        elif self._system.needs_factory:
            raise OptionError(
                "each job needs an adapter of its own",
                hint="Pass the adapter's class, or a function that makes one.",
            )
        is_new = self._rebuilds and adapter is not self._adapter
        self._methods = Methods(adapter, self._system.inputs)
        if self._methods.reset is None and self._system.needs_reset and not is_new:
            raise no_reset(adapter)
        self._adapter, self.hooks, self._open = adapter, hooks_of(adapter), True

    def _reset(self) -> None:
        if reset := self._methods.reset:
            self._manage(reset)
        elif self._system.needs_reset and not self._unused:
            self._start()

    def close(self) -> None:
        try:
            self.release()
        finally:
            self._end_task()
            if self._owns_runner and self._runner is not None:
                self._runner.close()
                self._runner = None

    def release(self) -> None:
        """Close the adapter, but not yet its event loop."""
        self._live = False
        try:
            if self._rebuilds or not self._borrowed:
                self._close_adapter()
        finally:
            if self._alarm.is_borrowed:  # on the thread that borrowed it
                self._call(self._alarm.give_back, NO_ARGS, None)

    def _close_adapter(self) -> None:
        was_open, self._open = self._open, False
        if was_open and (close := self._methods.close):
            try:  # to refuse a close that cannot be timed would leave the system open
                self._manage(close, if_possible=not iscoroutinefunction(close))
            except Breakdown as breakdown:
                self.failed_closes.append(breakdown.symptom)

    def _manage(self, call: Call, *, if_possible: bool = False) -> Any:
        """Build, reset or close the adapter. With `if_possible`, it may go untimed."""
        limit = self._reset_limit
        if limit and if_possible and (self._call(why_no_alarm, NO_ARGS, None)):
            limit = None
        return self._call(call, NO_ARGS, limit)

    def _call(
        self, call: Call, args: Mapping[str, Any], limit: float | None, symbol: str = ""
    ) -> Any:
        try:
            if self._task is not None:
                return self._task.call(partial(self._begin, call, args, limit, symbol), limit)
            reply = call(**args) if limit is None else self._begin(call, args, limit, symbol)
            if type(reply) in _PLAIN_REPLIES or not isawaitable(reply):
                return reply
            return self._new_task(reply).call(lambda: reply, limit)
        except (AdapterError, OptionError):
            raise
        except Breakdown:
            self._live = False
            raise
        except BaseException as error:
            if isinstance(error, TypeError) and (problem := wrong_call(call, args, symbol)):
                raise problem from None
            if isinstance(error, RuntimeError) and (problem := wrong_loop(error)):
                raise problem from None
            if _is_one_of(error, self._system.raises.get(symbol, ())):
                return error
            # Outside our task, a cancellation comes from a loop of the adapter's own.
            cancelled = self._task is None and type(error).__name__ == "CancelledError"
            if not (cancelled or isinstance(error, Exception | SystemExit)):
                raise
            self._live = False
            raise raised(error) from error

    def _begin(self, call: Call, args: Mapping[str, Any], limit: float | None, symbol: str) -> Any:
        """The reply, or what must be awaited for it."""
        if limit is None or (symbol and symbol in self._methods.asynchronous):
            return call(**args)
        return self._alarm.call_within(limit, call, args)

    def _new_task(self, reply: object) -> "OwnTask":
        from statewalk.running import loops

        loops.refuse_inside_a_loop(reply)
        self._runner = self._runner or loops.new_runner()
        self._task = self._own_task = task = loops.OwnTask(self._runner)
        return task

    def _end_task(self) -> None:
        if (task := self._own_task) is not None:
            self._task = self._own_task = None
            task.end()


def _is_one_of(error: BaseException, names: tuple[str, ...]) -> bool:
    """By name, as a model need not import the system. An adapter's own check is never a reply."""
    own = [each.__name__ for each in type(error).__mro__]
    return any(name in names for name in (own[:1] if isinstance(error, AssertionError) else own))
