"""Time-outs for an adapter's sync calls in this process."""

import signal
import threading
from collections.abc import Mapping
from inspect import iscoroutinefunction
from time import monotonic
from types import FrameType
from typing import Any

from statewalk.model.errors import OptionError
from statewalk.running.binding import Call
from statewalk.running.sessions import timed_out

_AT_ONCE = 1e-6
# A signal that comes just before a system call does not interrupt it, so the alarm repeats.
_SECONDS_BETWEEN_ALARMS = 1.0


class _Overdue(BaseException):
    """Raised inside a call that takes too long; `except Exception` there cannot swallow it."""


class Alarm:
    """Borrows SIGALRM from its first call until `give_back`, as changing a handler is slow."""

    def __init__(self) -> None:
        self._borrowed_at: float | None = None

    @property
    def is_borrowed(self) -> bool:
        return self._borrowed_at is not None

    def call_within(self, seconds: float, call: Call, args: Mapping[str, Any]) -> object:
        if self._borrowed_at is None:
            if iscoroutinefunction(call):  # it runs, and is timed, only when it is awaited
                return call(**args)
            self._borrow()
        try:
            try:
                signal.setitimer(signal.ITIMER_REAL, seconds, _SECONDS_BETWEEN_ALARMS)
                return call(**args)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
        except _Overdue as overdue:
            signal.setitimer(signal.ITIMER_REAL, 0)  # it may have come just as the call ended
            raise timed_out(seconds, overdue) from None
        finally:
            if self._timer[0]:  # another's timer is waiting, and must be able to ring
                self.give_back()

    def _borrow(self) -> None:
        if (refusal := why_no_alarm()) is not None:
            raise refusal
        self._timer = signal.setitimer(signal.ITIMER_REAL, 0)
        self._handler = signal.signal(signal.SIGALRM, _interrupt) or signal.SIG_DFL
        self._borrowed_at = monotonic()

    def give_back(self) -> None:
        """A timer that was running, such as pytest-timeout's, keeps its deadline."""
        if self._borrowed_at is None:
            return
        passed, self._borrowed_at = monotonic() - self._borrowed_at, None
        left, interval = self._timer
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, self._handler)
        signal.setitimer(signal.ITIMER_REAL, left and max(left - passed, _AT_ONCE), interval)


def why_no_alarm() -> OptionError | None:
    hint = "Pass isolate=True to run each adapter in a worker process, where time-outs always work."
    if not hasattr(signal, "setitimer"):
        return OptionError("Windows cannot time out a sync method in this process", hint=hint)
    if threading.current_thread() is not threading.main_thread():
        problem = "only the main thread can time out a method that is not async"
        return OptionError(problem, hint=hint)
    return None


def _interrupt(number: int, frame: FrameType | None) -> None:
    __tracebackhide__ = True  # from pytest, which shows where the call was waiting
    raise _Overdue
