"""Functions run in forked processes, which start in milliseconds and can always be ended."""

import os
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, NamedTuple


class TimeLimits(NamedTuple):
    """Processor time catches loops whatever the machine's load; wall time catches waiting."""

    processor_seconds: float
    wall_seconds: float

    def allowing_for_noise(self) -> "TimeLimits":
        return TimeLimits(0.25 + 5 * self.processor_seconds, 10 + 10 * self.wall_seconds)


def limit_own_time(limits: TimeLimits | None) -> None:
    """End this process when it has used so much more, by signals that need no interpreter."""
    for each in (signal.SIGPROF, signal.SIGALRM, signal.SIGTERM):
        signal.signal(each, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, limits.processor_seconds if limits else 0)
    signal.setitimer(signal.ITIMER_REAL, limits.wall_seconds if limits else 0)


class Fork:
    """A child that serves one end of a connection, and is ended with all that it started."""

    def __init__(
        self, serve: Callable[[Connection], object], limits: TimeLimits | None = None
    ) -> None:
        self._connection, theirs = Pipe()
        self._pid = os.fork()
        if not self._pid:
            try:
                os.setpgid(0, 0)
                self._connection.close()
                limit_own_time(limits)
                serve(theirs)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(0)
        theirs.close()

    def __enter__(self) -> "Fork":
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()
        for kill in (os.kill, os.killpg):
            with suppress(ProcessLookupError, PermissionError):
                kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)

    def answer(self, limits: TimeLimits | None = None) -> Any:
        """The child's next message, or None if it died or ran out of time."""
        with suppress(EOFError, OSError):
            if self._connection.poll(limits.wall_seconds if limits else None):
                return self._connection.recv()
        return None

    def ask(self, *request: object) -> Any:
        with suppress(OSError):
            self._connection.send(request)
        return self.answer()


def forked(function: Callable[[], object], limits: TimeLimits | None = None) -> Any:
    """What a function returns in a process of its own, or None."""
    with Fork(lambda connection: connection.send(function()), limits) as child:
        return child.answer(limits)
