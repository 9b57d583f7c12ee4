"""A child process that exchanges lines with us, and cannot outlive us however we end.

Threads do the reading and writing, since Windows cannot wait on a pipe with a time limit.
"""

import io
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic, sleep
from typing import Any, NamedTuple

from statewalk.model.errors import AdapterError
from statewalk.running.sessions import Breakdown, Symptom

WORKER_VARIABLE = "STATEWALK_WORKER"
GRACE_SECONDS = 2.0
"""How long a child that was told to end may take before it is killed."""
STOP_SIGNAL: int = getattr(signal, "SIGBREAK", signal.SIGTERM)
"""How a child hears that it must end."""

# A guardian kills the child and all that it started when the guardian's input closes. That
# happens even when the runner is killed and can clean up nothing.
_GROUP_GUARDIAN = """
import os, signal
for each in signal.SIGHUP, signal.SIGINT, signal.SIGTERM: signal.signal(each, signal.SIG_IGN)
os.read(0, 1)
os.killpg(0, signal.SIGKILL)
"""
_TREE_GUARDIAN = """
import subprocess, sys
if pid := sys.stdin.read():
    subprocess.run(["taskkill", "/F", "/T", "/PID", pid], capture_output=True)
"""
_PRINTED_BYTES, _PRINTED_LINES = 2_000, 10
# A child that floods its output is held up, as it would be by a full pipe.
_MOST_LINES_WAITING, _SECONDS_HELD_UP = 10_000, 0.001
# What a child wrote just before it exited may still be on its way through the reader.
_SECONDS_TO_DRAIN = 0.5


class Line(NamedTuple):
    text: bytes
    arrived: float
    """By `time.monotonic`."""


class Child:
    """A process and all that it starts. What it prints is kept, to show beside a failure."""

    def __init__(
        self, words: Sequence[str], worker: int, *, show_output: bool, longest_line: int = -1
    ) -> None:
        self._printed = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._printing = 2 if show_output else self._printed.fileno()
        self._has_group = hasattr(os, "killpg")
        script = _GROUP_GUARDIAN if self._has_group else _TREE_GUARDIAN
        self._guardian = self._spawn([sys.executable, "-ISc", script], group=0)
        try:
            self.process = self._spawn(
                words,
                group=self._guardian.pid,
                env=os.environ | {WORKER_VARIABLE: str(worker), "PYTHONUNBUFFERED": "1"},
                stdout=subprocess.PIPE,
                stderr=self._printing,
            )
        except OSError as error:
            self._kill_all()
            raise AdapterError(
                f"cannot start {words[0]!r}: {error.strerror}",
                hint="The command runs without a shell: name a program, then its arguments.",
            ) from None
        if not self._has_group and self._guardian.stdin:
            self._guardian.stdin.write(b"%d" % self.process.pid)
        self._ended = False
        self._to_write: SimpleQueue[bytes] = SimpleQueue()
        self._lines: SimpleQueue[Line | None] = SimpleQueue()
        Thread(target=self._write_all, name="statewalk writer", daemon=True).start()
        Thread(
            target=self._read_all, args=[longest_line], name="statewalk reader", daemon=True
        ).start()

    def _spawn(self, words: Sequence[str], group: int, **options: Any) -> "subprocess.Popen[bytes]":
        """Outside our own process group, so that Ctrl-C reaches us alone."""
        if self._has_group:
            options["process_group"] = group
        else:
            options["creationflags"] = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
        return subprocess.Popen(words, stdin=subprocess.PIPE, bufsize=0, **options)

    def send(self, line: bytes) -> None:
        """It never waits, not even for a child that has stopped reading."""
        self._to_write.put(line)

    def close_input(self) -> None:
        self._to_write.put(b"")

    def next_line(self, seconds: float) -> Line | None:
        """None if none comes in that time. Raises `Breakdown` if none ever will."""
        try:
            line = self._lines.get(timeout=seconds)
        except Empty:
            if self.process.poll() is None:
                return None
            line = None
            with suppress(Empty):  # something that it started holds the pipe open
                line = self._lines.get(timeout=_SECONDS_TO_DRAIN)
        if line is None:
            raise self.crash()
        return line

    def _write_all(self) -> None:
        assert self.process.stdin
        try:
            with self.process.stdin as pipe:
                while line := self._to_write.get():
                    while line := line[pipe.write(line) :]:
                        pass
        except OSError:
            self._lines.put(None)

    def _read_all(self, longest_line: int) -> None:
        assert isinstance(self.process.stdout, io.RawIOBase)
        with suppress(OSError), io.BufferedReader(self.process.stdout) as pipe:
            while not self._ended and (text := pipe.readline(longest_line)):
                self._lines.put(Line(text, monotonic()))
                while self._lines.qsize() > _MOST_LINES_WAITING and not self._ended:
                    sleep(_SECONDS_HELD_UP)
        self._lines.put(None)

    def note_printed(self, text: bytes) -> None:
        os.write(self._printing, text)

    def forget_printed(self) -> None:
        self._printed.truncate(self._printed.seek(0))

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
            self.close_input()
            if self.wait(patience) is None:
                with suppress(OSError):  # Windows sends signals only through a console
                    self.process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", STOP_SIGNAL))
                self.wait(GRACE_SECONDS)
        finally:
            self._ended = True
            self._kill_all()
            self.process.kill()
            self.process.wait()

    def _kill_all(self) -> None:
        if self._has_group:  # a fork of ours may hold the guardian's input open
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._guardian.pid, signal.SIGKILL)
        self._guardian.communicate()
        self._printed.close()
