"""A session with any program that exchanges JSON lines on its standard input and output."""

import json
import os
import select
import subprocess
from collections import deque
from collections.abc import Mapping
from time import monotonic
from typing import Any

from statewalk.model.errors import AdapterError, OptionError
from statewalk.model.json_values import json_encoder
from statewalk.model.semantics import NO_ARGS
from statewalk.running.children import GRACE_SECONDS, Child, ChildSession, poller_for
from statewalk.running.sessions import Breakdown, Symptom, cannot_start, timed_out
from statewalk.running.system import System

_LONGEST_LINE = 2**24
_PROTOCOL = (
    'The command must answer the line {"reset": true} with any JSON line, and {"input": "x"} '
    'with {"output": "y"}, and flush after each.'
)
_encode = json_encoder()


class CommandSession(ChildSession):
    def __init__(self, system: System, worker: int) -> None:
        super().__init__(system, worker)
        self._words = system.words
        if not self._words:
            raise OptionError("the command is empty")
        self._has_answered = False
        self._stray_json = b""

    def step(self, symbol: str, args: Mapping[str, Any] = NO_ARGS) -> object:
        self._reached(self._position + 1)
        request = {"input": symbol, "args": dict(args)} if args else {"input": symbol}
        try:
            answer = self._exchange(request, self._step_limit)
        except Breakdown:
            if self._stray_json and not self._has_answered:
                stray = self._stray_json[:200].decode(errors="replace")
                raise AdapterError(
                    f'the command answered {symbol!r} with {stray}, which has no "output"',
                    hint=_PROTOCOL,
                ) from None
            raise
        self._has_answered = True
        output, values = answer["output"], answer.get("values")
        if values is None:
            return output
        return (output, *values) if isinstance(values, list) else (output, values)

    def _start(self) -> None:
        self._child = Child(
            self._words,
            self._worker,
            show_output=self._system.show_output,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        process = self._child.process
        assert process.stdin and process.stdout
        self._requests, self._answers = process.stdin, process.stdout
        os.set_blocking(self._requests.fileno(), False)
        self._writable = poller_for(self._requests.fileno(), select.POLLOUT)
        self._readable = poller_for(self._answers.fileno(), select.POLLIN)
        self._lines: deque[bytes] = deque()
        self._unended = b""

    def _reset(self) -> None:
        if self._live and self._child:
            self._child.forget_printed()
        self._exchange({"reset": True}, self._reset_limit)

    def _refusal(self, symptom: Symptom) -> AdapterError:
        return cannot_start(symptom, _PROTOCOL)

    def close(self) -> None:
        child, self._child, self._live = self._child, None, False
        busy, self._busy = self._busy, False
        if child is not None:
            with self._answers:
                self._requests.close()
                try:
                    if not busy and child.wait(GRACE_SECONDS):
                        self.failed_closes.append(child.crash().symptom)
                finally:
                    child.end(patience=0)

    def _exchange(self, request: Mapping[str, Any], seconds: float) -> Any:
        deadline, self._busy = monotonic() + seconds, True
        try:
            self._send(_encode(request).encode() + b"\n", deadline)
            answer = self._receive("input" in request, deadline)
        except TimeoutError:
            raise self._broken(timed_out(seconds)) from None
        except Breakdown as breakdown:
            raise self._broken(breakdown) from None
        self._busy = False
        return answer

    def _send(self, line: bytes, deadline: float) -> None:
        assert self._child is not None
        try:
            while line := line[self._requests.write(line) or 0 :]:
                self._wait(self._writable, deadline)
        except BrokenPipeError:
            raise self._child.crash() from None

    def _receive(self, needs_output: bool, deadline: float) -> Any:
        """The next answer. Any other line is noise."""
        assert self._child is not None
        overdue = False
        while True:
            while not self._lines:
                if overdue:
                    raise TimeoutError
                overdue = monotonic() > deadline  # an answer that waits to be read still counts
                self._read_more(deadline)
            line = self._lines.popleft()
            try:
                answer = json.loads(line)
            except (ValueError, RecursionError):
                self._child.note_printed(line)
                continue
            if not needs_output or (isinstance(answer, dict) and "output" in answer):
                return answer
            self._stray_json = line
            self._child.note_printed(line)

    def _read_more(self, deadline: float) -> None:
        assert self._child is not None
        self._wait(self._readable, deadline)
        if not (received := self._answers.read(2**16)):
            self._child.note_printed(self._unended)
            raise self._child.crash()
        *lines, self._unended = (self._unended[-_LONGEST_LINE:] + received).split(b"\n")
        self._lines.extend(lines)

    def _wait(self, poller: "select.poll", deadline: float) -> None:
        while not self._ready(poller, deadline):
            if monotonic() >= deadline:
                raise TimeoutError
