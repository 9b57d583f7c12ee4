"""A session with any program that exchanges JSON lines on its standard input and output."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from statewalk.model.errors import AdapterError, OptionError
from statewalk.model.json_values import json_encoder
from statewalk.model.semantics import NO_ARGS
from statewalk.model.structures import FromJson
from statewalk.running.children import ChildSession
from statewalk.running.processes import GRACE_SECONDS, Child
from statewalk.running.sessions import Breakdown, Symptom, cannot_start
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
        return answer

    def _answer(self, needs_output: bool, seconds: float) -> Any:
        """The next answer. Any other line is noise."""
        assert self._child is not None
        lines = self._lines_within(seconds)
        while True:
            line = next(lines)
            with suppress(ValueError, RecursionError):
                answer = json.loads(line.text)
                if not needs_output or (isinstance(answer, dict) and "output" in answer):
                    return answer
                self._stray_json = line.text.strip()
            self._child.note_printed(line.text)
