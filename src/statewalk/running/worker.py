"""A session with a Python adapter in a worker process, which can be ended when it hangs.

Whole batches of tests go to the worker at once. It counts its resets and steps in shared
memory, so the runner knows how long a step has taken, and which one a crash belongs to.
"""

import mmap
import pickle
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from time import monotonic
from typing import Any

from statewalk.model.errors import AdapterError, StatewalkError
from statewalk.model.semantics import NO_ARGS
from statewalk.running.children import ChildSession
from statewalk.running.hooks import Hook
from statewalk.running.processes import Child
from statewalk.running.serve import (
    COUNTER_BYTES,
    COUNTERS,
    READY,
    RESETS,
    STEPS,
    cannot_send,
    decoded,
    encoded,
)
from statewalk.running.sessions import Breakdown, Played, Script, timed_out
from statewalk.running.system import System


class WorkerSession(ChildSession):
    def __init__(self, system: System, worker: int) -> None:
        super().__init__(system, worker)
        self._setup = _pickled(replace(system, isolate=False, timeout=None, reset_timeout=None))
        self._progress = [0] * COUNTERS

    def step(self, symbol: str, args: Mapping[str, Any] = NO_ARGS) -> object:
        self._reached(self._position + 1)
        return self._ask("step", symbol, dict(args))

    def timekeeping(self) -> tuple[bool, bool]:
        receives, advances = self._ask("timekeeping")
        return receives, advances

    def receive(self, timeout: float) -> object:
        return self._ask("receive", timeout)

    def advance(self, strides: Sequence[float]) -> tuple[int, object]:
        taken, output = self._ask("advance", strides)
        return taken, output

    def call_hook(self, hook: Hook, arguments: Mapping[str, Any]) -> object:
        if self._child is None:  # it hung or crashed, and there is nothing left to ask
            return None
        try:
            sent = pickle.dumps(arguments)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise cannot_send(hook, error) from None
        return self._ask("unpack_for_hook", hook, sent)

    def play(self, scripts: Sequence[Script], seconds: float) -> Played:
        self.start()
        started, fresh, self._unused = monotonic(), not self._live, False
        try:
            played, timings = self._ask("play", scripts, seconds)
        except Breakdown as breakdown:
            passed, step = max(0, self._progress[RESETS] - 1), self._progress[STEPS] - 1
            if step >= 0:
                return Played(passed, step, breakdown.symptom)
            if fresh and not passed:
                raise self._refusal(breakdown.symptom) from None
            self._reset_failed(breakdown.symptom)
            return Played(passed)
        if fresh:
            timings.start_seconds = (
                monotonic() - started - timings.step_seconds - timings.reset_seconds
            )
        self._live = True
        self.timings.add(timings)
        assert isinstance(played, Played)
        return played

    def _start(self) -> None:
        self._end_child()
        with tempfile.NamedTemporaryFile() as counters:
            counters.truncate(COUNTER_BYTES)
            self._counts = memoryview(mmap.mmap(counters.fileno(), COUNTER_BYTES)).cast("q")
            words = [sys.executable, "-P", "-m", "statewalk.running.serve", counters.name]
            self._child = child = Child(words, self._worker, show_output=self._system.show_output)
            self._busy = True
            child.send(encoded((sys.path, self._worker, self._setup)))
            try:
                lines = self._lines_within(self._reset_limit)
                while (text := next(lines).text) != READY:  # as from a sitecustomize module
                    child.note_printed(text)
            except Breakdown as breakdown:
                raise self._broken(breakdown) from None
            self._busy = False
        self.hooks = self._ask("started_hooks")

    def _reset(self) -> None:
        self._ask("reset")

    def close(self) -> None:
        try:
            if self._child is not None and not self._busy:
                self.cancelled = False  # that was meant for the tests; close() is waited for
                self._ask("release")
        except Breakdown as breakdown:
            self.failed_closes.append(breakdown.symptom)
        finally:
            self._end_child()

    def _end_child(self) -> None:
        child, busy = self._forget_child()
        if child is not None:
            child.end(patience=0 if busy else self._reset_limit)

    def _ask(self, *request: object) -> Any:
        assert self._child is not None
        if request[0] not in ("step", "unpack_for_hook", "receive", "advance"):
            self._child.forget_printed()
        self._busy = True
        self._counts[RESETS] = self._counts[STEPS] = 0
        self._child.send(encoded(request))
        try:
            answer, failed_closes = decoded(self._wait_while_counting())
        except Breakdown as breakdown:
            # A step that timed out may yet end, and the worker go on, before it is stopped.
            if breakdown.symptom.kind != "timeout":
                self._progress = self._counts.tolist()
            raise self._broken(breakdown) from None
        self._busy = False
        self.failed_closes += failed_closes
        if isinstance(answer, Breakdown | StatewalkError):
            raise answer
        return answer

    def _wait_while_counting(self) -> bytes:
        seen, limit = [0] * COUNTERS, self._reset_limit
        deadline, overdue = monotonic() + limit, False
        while not (line := self._next_line(deadline)):
            if seen != (seen := self._counts.tolist()):
                limit = self._step_limit if seen[STEPS] else self._reset_limit
                deadline, overdue = monotonic() + limit, False
                if seen[RESETS]:  # it is playing scripts
                    self._reached(seen[STEPS])
            elif overdue:
                self._progress = seen
                raise timed_out(limit)
            else:
                overdue = monotonic() >= deadline
        if not line.text.endswith(b"\n"):
            assert self._child is not None
            raise self._child.crash()
        return line.text


def _pickled(system: System) -> bytes:
    hint = "Name it as 'file.py:Name', or pass a class from a module that can be imported."
    if getattr(system.adapter, "__module__", None) == "__main__":
        raise AdapterError(
            "a worker process cannot load an adapter from the main script", hint=hint
        )
    try:
        return pickle.dumps(system)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise AdapterError(f"cannot send the adapter to a worker: {error}", hint=hint) from None
