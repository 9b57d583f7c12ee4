"""A system in a child process, which cannot outlive the runner however the runner ends."""

import os
import select
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic
from typing import Any

from statewalk.model.errors import AdapterError
from statewalk.running.sessions import Breakdown, Cancelled, Session, Symptom
from statewalk.running.system import System

WORKER_VARIABLE = "STATEWALK_WORKER"
GRACE_SECONDS = 2.0
"""How long a child that was told to end may take before it is killed."""

# The guardian leads the child's process group, and kills the group when its input closes.
# That happens even when the runner is killed and can clean up nothing.
_GUARDIAN = ["/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"]
_LOOK_EVERY_SECONDS = 0.05
_PRINTED_BYTES, _PRINTED_LINES = 2_000, 10


class Child:
    """A process and all that it starts. What it prints is kept, to show beside a failure."""

    def __init__(self, words: Sequence[str], worker: int, *, show_output: bool, **pipes: Any):
        self._printed = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._printing = 2 if show_output else self._printed.fileno()
        self._guardian = subprocess.Popen(_GUARDIAN, stdin=subprocess.PIPE, process_group=0)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": self._printing} | pipes
        try:
            self.process: subprocess.Popen[bytes] = subprocess.Popen(
                words,
                env=os.environ | {WORKER_VARIABLE: str(worker), "PYTHONUNBUFFERED": "1"},
                process_group=self._guardian.pid,
                bufsize=0,
                stderr=self._printing,
                **pipes,
            )
        except OSError as error:
            self._kill_group()
            raise AdapterError(
                f"cannot start {words[0]!r}: {error.strerror}",
                hint="The command runs without a shell: name a program, then its arguments.",
            ) from None

    def note_printed(self, line: bytes) -> None:
        os.write(self._printing, line + b"\n")

    def forget_printed(self) -> None:
        self._printed.truncate(0)

    def last_printed(self) -> str:
        self._printed.seek(max(0, self._printed.seek(0, os.SEEK_END) - _PRINTED_BYTES))
        text = self._printed.read(_PRINTED_BYTES).decode(errors="replace")
        return "\n".join(text.rstrip().splitlines()[-_PRINTED_LINES:])

    def crash(self) -> Breakdown:
        """What to report of a child that stopped talking."""
        status = self.wait(GRACE_SECONDS)
        if status is None:
            what = "the process closed its input or output"
        elif status < 0:
            what = f"the process was ended by signal {-status} ({signal.strsignal(-status)})"
        else:
            what = f"the process exited with status {status}"
        return Breakdown(Symptom("crash", what))

    def wait(self, seconds: float) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self.process.wait(seconds)
        return None

    def end(self, patience: float) -> None:
        """Let the child leave by itself, then tell it to, then kill it and all it started."""
        try:
            if self.wait(patience) is None:
                self.process.terminate()
                self.wait(GRACE_SECONDS)
        finally:
            self._kill_group()
            self.process.kill()
            self.process.wait()

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._guardian.pid, signal.SIGKILL)
        self._guardian.communicate()
        self._printed.close()


class ChildSession(Session):
    """What sessions with a command and with a worker share."""

    def __init__(self, system: System, worker: int) -> None:
        super().__init__(system, worker)
        assert system.step_limit and system.reset_limit
        self._step_limit, self._reset_limit = system.step_limit, system.reset_limit
        self._child: Child | None = None
        self._position, self._position_due = 0, 0.0
        self._busy = False
        """A request is under way. If a signal cuts it short, its answer must never be read."""

    def reset(self) -> None:
        if self._busy:
            self.close()
        self._position = 0
        super().reset()

    def _reached(self, position: int) -> None:
        self._position = position
        if self.on_position is not None and (now := monotonic()) >= self._position_due:
            self._position_due = now + _LOOK_EVERY_SECONDS
            self.on_position(position)

    def _ready(self, poller: "select.poll", deadline: float) -> bool:
        """Wait a moment for the child's pipe. Raises `Breakdown` if the child is gone."""
        assert self._child is not None
        if self.cancelled:
            raise Cancelled
        if poller.poll(1000 * max(0.0, min(_LOOK_EVERY_SECONDS, deadline - monotonic()))):
            return True
        if self._child.process.poll() is not None and not poller.poll(0):
            raise self._child.crash()  # something that it started holds the pipe open
        return False

    def _broken(self, breakdown: Breakdown) -> Breakdown:
        """End the child, and add what it printed last to its symptom."""
        assert self._child is not None
        symptom = breakdown.symptom._replace(printed=self._child.last_printed())
        self.close()
        return Breakdown(symptom)


def poller_for(descriptor: int, event: int) -> "select.poll":
    poller = select.poll()
    poller.register(descriptor, event)
    return poller
