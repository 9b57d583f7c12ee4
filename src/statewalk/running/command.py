"""A session with any program that exchanges JSON lines on its standard input and output."""

import json
from collections import deque
from collections.abc import Mapping
from time import monotonic
from typing import Any

from statewalk.model.errors import AdapterError, Location, OptionError
from statewalk.model.json_values import json_encoder
from statewalk.model.semantics import NO_ARGS
from statewalk.model.structures import FromJson
from statewalk.running.children import ChildSession
from statewalk.running.hooks import Hook, state_names
from statewalk.running.processes import GRACE_SECONDS, Child
from statewalk.running.sessions import Breakdown, Cancelled, Symptom, cannot_start
from statewalk.running.system import System

_LONGEST_LINE = 2**24
_PROTOCOL = (
    'The command must answer the line {"reset": true} with any JSON line, and {"input": "x"} '
    'with {"output": "y"}, and flush after each.'
)
_NOISE, _HEARD = object(), object()
_STATE = "current_state"
_REPORTS_STATE = Hook("state", _STATE, (), frozenset(), Location())
_encode = json_encoder()


class CommandSession(ChildSession):
    def __init__(self, system: System, worker: int) -> None:
        super().__init__(system, worker)
        self._words = system.words
        if not self._words:
            raise OptionError("the command is empty")
        self._has_answered = False
        self._stray_json = b""
        self._state: tuple[str, ...] | None = None
        """As the last answer reported it."""
        self._events = deque[object]()
        self._advances = False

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
        return self._output(answer, "output")

    def timekeeping(self) -> tuple[bool, bool]:
        return True, self._advances

    def receive(self, timeout: float) -> object:
        assert self._child is not None
        if self.cancelled:
            raise Cancelled
        deadline = monotonic() + timeout
        try:
            while not self._events and (line := self._child.next_line(timeout)):
                if self._parsed(line.text) is not _HEARD:
                    self._child.note_printed(line.text)
                if (timeout := max(0, deadline - monotonic())) == 0 and line.arrived > deadline:
                    break
        except Breakdown as breakdown:
            raise self._broken(breakdown) from None
        return self._events.popleft() if self._events else None

    def _stride(self, seconds: float) -> None:
        self._exchange({"advance": seconds}, self._step_limit)

    def _output(self, line: Mapping[str, Any], key: str) -> object:
        output, values = line[key], line.get("values")
        if self._system.structured:
            return FromJson(output)
        if values is None:
            return output
        return (output, *values) if isinstance(values, list) else (output, values)

    def _start(self) -> None:
        self._child = Child(
            self._words,
            self._worker,
            show_output=self._system.show_output,
            longest_line=_LONGEST_LINE,
        )
        self._send_reset()  # its answer shows whether the program reports its state
        if self._state is not None:
            self.hooks = (_REPORTS_STATE,)

    def _reset(self) -> None:
        if not self._unused:
            self._send_reset()

    def call_hook(self, hook: Hook, arguments: Mapping[str, Any]) -> object:
        if self._state is None:
            problem = f'one of the command\'s answers has no "{_STATE}", though the first had'
            raise AdapterError(problem, hint="Report the state in every answer, or in none.")
        return self._state

    def _send_reset(self) -> None:
        if self._live and self._child:
            self._child.forget_printed()
        answer = self._exchange({"reset": True}, self._reset_limit)
        self._events.clear()  # they came before the answer, and so belong to the last test
        self._advances = isinstance(answer, dict) and answer.get("advance") is True

    def _refusal(self, symptom: Symptom) -> AdapterError:
        return cannot_start(symptom, _PROTOCOL)

    def close(self) -> None:
        child, busy = self._forget_child()
        if child is not None:
            child.close_input()
            try:
                if not busy and child.wait(GRACE_SECONDS):
                    self.failed_closes.append(child.crash().symptom)
            finally:
                child.end(patience=0)

    def _exchange(self, request: Mapping[str, Any], seconds: float) -> Any:
        assert self._child is not None
        self._busy = True
        self._child.send(_encode(request).encode() + b"\n")
        try:
            answer = self._answer("input" in request, seconds)
        except Breakdown as breakdown:
            raise self._broken(breakdown) from None
        self._busy = False
        reports = isinstance(answer, dict) and _STATE in answer
        self._state = state_names(answer[_STATE]) if reports else None
        if reports and not self.hooks and "input" in request:
            problem = f'the command reports its "{_STATE}" after a step, but not after the reset'
            raise AdapterError(problem, hint="Report the state in every answer, or in none.")
        return answer

    def _answer(self, needs_output: bool, seconds: float) -> Any:
        """The next answer. Any other line is noise."""
        assert self._child is not None
        lines = self._lines_within(seconds)
        while True:
            line = next(lines)
            if (answer := self._parsed(line.text)) is _HEARD:
                continue
            if answer is not _NOISE:
                if not needs_output or (isinstance(answer, dict) and "output" in answer):
                    return answer
                self._stray_json = line.text.strip()
            self._child.note_printed(line.text)

    def _parsed(self, text: bytes) -> Any:
        """A line's JSON. An event is kept for `receive`."""
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            return _NOISE
        if self.listens and isinstance(value, dict) and "event" in value and "output" not in value:
            self._events.append(self._output(value, "event"))
            return _HEARD
        return value
