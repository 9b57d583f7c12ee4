"""The worker process: runs an adapter for a `WorkerSession`, until its input closes."""

import mmap
import os
import pickle
import signal
import sys
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

from statewalk.model.errors import AdapterError, StatewalkError
from statewalk.model.outputs import output_name
from statewalk.model.semantics import NO_ARGS
from statewalk.model.structures import ATOMS
from statewalk.running.adapters import AdapterSession
from statewalk.running.binding import Call
from statewalk.running.hooks import Hook
from statewalk.running.processes import STOP_SIGNAL
from statewalk.running.sessions import Breakdown, Played, Script, Timings
from statewalk.running.system import System
from statewalk.running.tracebacks import describe

RESETS, STEPS, STAGES = range(COUNTERS := 3)
"""A stage is building, resetting or closing the adapter. Each has its own time limit."""
COUNTER_BYTES = 8 * COUNTERS
READY = b"ready\n"


def encoded(message: object) -> bytes:
    """As one line."""
    return b2a_base64(pickle.dumps(message))


def decoded(line: bytes) -> Any:
    return pickle.loads(a2b_base64(line))


def cannot_send(hook: Hook, error: Exception) -> AdapterError:
    return AdapterError(
        f"cannot send {hook.name}() its arguments in a worker: {describe(error)}",
        where=hook.where,
        hint="Keep the model's values to types that can be pickled and imported.",
    )


class _CountingSession(AdapterSession):
    def __init__(self, system: System, worker: int, counts: memoryview) -> None:
        super().__init__(system, worker)
        self._counts = counts

    def reset(self) -> None:
        self._counts[STEPS] = 0
        self._counts[RESETS] += 1
        super().reset()

    def step(self, symbol: str, args: Mapping[str, Any] = NO_ARGS) -> object:
        self._counts[STEPS] += 1
        return super().step(symbol, args)

    def _stride(self, seconds: float) -> None:
        self._counts[STEPS] += 1  # so it has a step's time
        super()._stride(seconds)

    def _manage(self, call: Call, *, if_possible: bool = False) -> Any:
        self._counts[STAGES] += 1
        return super()._manage(call)

    def started_hooks(self) -> Sequence[Hook]:
        self.start()
        return self.hooks

    def unpack_for_hook(self, hook: Hook, pickled: bytes) -> object:
        try:
            arguments = pickle.loads(pickled)
        except Exception as error:
            raise cannot_send(hook, error) from None
        self._counts[STEPS] += 1  # so it has a step's time
        return self.call_hook(hook, arguments)

    def answer_all(self, requests: BinaryIO, answers: BinaryIO) -> None:
        for request in requests:
            answers.write(encoded((self._answer(*decoded(request)), self.failed_closes)))
            answers.flush()
            self.failed_closes.clear()

    def _answer(self, action: str, *arguments: Any) -> object:
        try:
            if action == "play":
                return self._metered_play(*arguments)
            reply = getattr(self, action)(*arguments)
            if action not in ("step", "receive", "advance"):
                return reply
            return reply if self._system.structured else _portable(reply)
        except (Breakdown, StatewalkError) as trouble:
            return trouble

    def _metered_play(self, scripts: Sequence[Script], seconds: float) -> tuple[Played, Timings]:
        self.timings = Timings()
        return self.play(scripts, seconds), self.timings


def _portable(reply: object) -> object:
    """The reply without the adapter's own types, which the runner may be unable to import."""
    if isinstance(reply, tuple):
        return tuple(map(_portable, reply))
    if isinstance(reply, list):
        return list(map(_portable, reply))
    return reply if type(reply) in ATOMS else output_name(reply)


def serve(counters_path: str) -> None:
    # KeyboardInterrupt unwinds the adapter's call, through asyncio too, so its close() still runs.
    signal.signal(STOP_SIGNAL, signal.default_int_handler)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_forget_handler)
    counters = os.open(counters_path, os.O_RDWR | getattr(os, "O_TEMPORARY", 0))
    counts = memoryview(mmap.mmap(counters, COUNTER_BYTES)).cast("q")
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as answers:
        with open(os.devnull) as nothing:  # the adapter must not read or write our messages
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.path[:], worker, setup = decoded(requests.readline())
        system = pickle.loads(setup)
        answers.write(b"\n" + READY)
        answers.flush()
        with _CountingSession(system, worker, counts) as session:
            try:
                session.answer_all(requests, answers)
            finally:  # a signal that was meant for a step must not cut close() short
                signal.signal(STOP_SIGNAL, lambda *_: None)


def _forget_handler() -> None:
    """A process that the adapter forks ends on SIGTERM, as it would anywhere else."""
    if signal.getsignal(signal.SIGTERM) is signal.default_int_handler:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        serve(sys.argv[1])
