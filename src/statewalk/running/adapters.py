"""A session with a Python adapter in this process, sync or async."""

import logging
import signal
import threading
from collections.abc import Awaitable, Callable, Mapping
from inspect import isawaitable, iscoroutinefunction
from types import FrameType
from typing import TYPE_CHECKING, Any

from statewalk.model.errors import AdapterError, Location, OptionError
from statewalk.running.binding import Call, Methods, constructor, is_factory, misfit
from statewalk.running.sessions import NO_ARGS, Breakdown, Kind, Session, Symptom, timed_out
from statewalk.running.specs import describe, load_object, place_of
from statewalk.running.system import System

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_PLAIN_REPLIES = frozenset([str, int, bool, tuple, list, type(None)])


class _Overdue(BaseException):
    """Raised inside a call that takes too long; `except Exception` there cannot swallow it."""


class AdapterSession(Session):
    """With `borrowed`, an adapter that was given ready-made is left open.

    `loop` supplies the event loop for an async adapter; it may be running in another thread.
    """

    def __init__(
        self,
        system: System,
        worker: int,
        *,
        borrowed: bool = False,
        loop: "Callable[[], AbstractEventLoop] | None" = None,
    ) -> None:
        super().__init__()
        self._system, self._worker, self._borrowed = system, worker, borrowed
        self._step_limit, self._reset_limit = system.step_limit, system.reset_limit
        self._given_loop = loop
        self._own_loop: AbstractEventLoop | None = None
        self._rebuilds = False
        self._open = False

    def step(self, symbol: str, args: Mapping[str, Any] = NO_ARGS) -> object:
        return self._call(self._methods[symbol], args, self._step_limit, symbol)

    def _start(self) -> None:
        if self._open:
            return
        adapter, given = self._system.adapter, self._system.adapter_args
        if isinstance(adapter, str):
            adapter = load_object(adapter)
        self._rebuilds = is_factory(adapter)
        if self._rebuilds:
            adapter = self._call(constructor(adapter, given, self._worker), {}, self._reset_limit)
        elif given:
            raise AdapterError("adapter arguments need a class, but this adapter is already built")
        self._methods = Methods(adapter, self._system.inputs, needs_reset=self._system.needs_reset)
        self._open = True

    def _reset(self) -> None:
        if reset := self._methods.reset:
            self._call(reset, NO_ARGS, self._reset_limit)

    def _abandon(self) -> None:
        self._live = False
        if self._rebuilds:
            self._close_adapter()

    def close(self) -> None:
        self._live = False
        try:
            if self._rebuilds or not self._borrowed:
                self._close_adapter()
        finally:
            if self._own_loop is not None:
                from statewalk.running.loops import close_loop

                close_loop(self._own_loop)
                self._own_loop = None

    def _close_adapter(self) -> None:
        was_open, self._open = self._open, False
        if was_open and self._methods.close:
            try:
                self._call(self._methods.close, NO_ARGS, self._reset_limit)
            except Breakdown as breakdown:
                logging.getLogger("statewalk").warning(
                    "The adapter's close() failed: %s", breakdown.symptom.observed
                )

    def _call(
        self, call: Call, args: Mapping[str, Any], limit: float | None, symbol: str = ""
    ) -> Any:
        try:
            reply = call(**args) if limit is None else _call_within(limit, call, args)
            if type(reply) not in _PLAIN_REPLIES and isawaitable(reply):
                return self._await(reply, limit)
            return reply
        except (AdapterError, OptionError):
            raise
        except Breakdown:
            self._abandon()
            raise
        except (Exception, SystemExit) as error:
            if isinstance(error, TypeError) and (problem := _wrong_call(call, args, symbol)):
                raise problem from None
            self._abandon()
            kind: Kind = "assertion" if isinstance(error, AssertionError) else "exception"
            raise Breakdown(Symptom(kind, describe(error), place_of(error))) from error

    def _await(self, reply: Awaitable[object], limit: float | None) -> object:
        from statewalk.running import loops  # asyncio takes longer to import than many runs take

        if self._given_loop is not None:
            return loops.wait_for(reply, limit, self._given_loop())
        self._own_loop = self._own_loop or loops.new_loop()
        return loops.wait_for(reply, limit, self._own_loop)


def _wrong_call(call: Call, args: Mapping[str, Any], symbol: str) -> AdapterError | None:
    """The error for a method whose parameters do not fit its input, if that is the trouble."""
    method, first = getattr(call, "func", call), getattr(call, "args", ())
    if not (problem := misfit(method, *first, **(getattr(call, "keywords", {}) | dict(args)))):
        return None
    code = getattr(method, "__code__", None)
    parameters = ", ".join(["self", *["input, /"] * len(first), *args])
    return AdapterError(
        f"cannot call the adapter{f' for {symbol!r}' if symbol else ''}: {problem}",
        where=code and Location(code.co_filename, code.co_firstlineno),
        hint=f"It should start: def {getattr(method, '__name__', 'step')}({parameters}):",
    )


def _call_within(seconds: float, call: Call, args: Mapping[str, Any]) -> object:
    if threading.current_thread() is not threading.main_thread():
        if iscoroutinefunction(call):
            return call(**args)
        raise OptionError(
            "only the main thread can time out an adapter that runs in this process",
            hint="Pass isolate=True to run each adapter in a worker process.",
        )
    handler = signal.signal(signal.SIGALRM, _interrupt)
    outer_timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        try:
            return call(**args)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _Overdue as overdue:
        raise timed_out(seconds, place_of(overdue)) from None
    finally:
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, *outer_timer)


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise _Overdue
