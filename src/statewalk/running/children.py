"""What sessions with a command and with a worker share."""

from collections.abc import Iterator
from time import monotonic

from statewalk.running.processes import Child, Line
from statewalk.running.sessions import Breakdown, Cancelled, Session, timed_out
from statewalk.running.system import System

_LOOK_EVERY_SECONDS = 0.05
# We may have been suspended ourselves, and an answer that waits in the pipe still counts.
_SECONDS_FOR_A_LAST_LOOK = 0.02


class ChildSession(Session):
    def __init__(self, system: System, worker: int) -> None:
        super().__init__(system, worker)
        assert system.step_limit and system.reset_limit
        self._step_limit, self._reset_limit = system.step_limit, system.reset_limit
        self._child: Child | None = None
        self._position, self._position_due = 0, 0.0
        self._busy = False
        """A request is under way. If a signal cuts it short, its answer must never be read."""

    def start(self) -> None:
        if self._busy:
            self.close()
        super().start()

    def reset(self) -> None:
        if self._busy:
            self.close()
        self._position = 0
        super().reset()

    def _forget_child(self) -> tuple[Child | None, bool]:
        """The child, which is now to be ended, and whether it is busy."""
        child, busy = self._child, self._busy
        self._child, self._live, self._unused, self._busy = None, False, False, False
        return child, busy

    def _reached(self, position: int) -> None:
        self._position = position
        if self.on_position is not None and (now := monotonic()) >= self._position_due:
            self._position_due = now + _LOOK_EVERY_SECONDS
            self.on_position(position)

    def _next_line(self, deadline: float) -> Line | None:
        """Wait a moment for a line. Raises `Breakdown` if the child is gone."""
        assert self._child is not None
        if self.cancelled:
            raise Cancelled
        left = max(deadline - monotonic(), _SECONDS_FOR_A_LAST_LOOK)
        return self._child.next_line(min(left, _LOOK_EVERY_SECONDS))

    def _lines_within(self, seconds: float) -> Iterator[Line]:
        """The child's lines as they come, until the time is up: then it raises `Breakdown`."""
        deadline, overdue = monotonic() + seconds, False
        while True:
            if line := self._next_line(deadline):
                yield line
            if overdue and (line is None or line.arrived > deadline):
                raise timed_out(seconds)
            if not overdue and (now := monotonic()) > deadline:
                deadline, overdue = now + _SECONDS_FOR_A_LAST_LOOK, True

    def _broken(self, breakdown: Breakdown) -> Breakdown:
        """End the child, and add what it printed last to its symptom."""
        assert self._child is not None
        symptom = breakdown.symptom._replace(printed=self._child.last_printed())
        self.close()
        return Breakdown(symptom)
