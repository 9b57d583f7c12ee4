"""The worker process: runs an adapter for a `WorkerSession`, until its socket closes."""

import mmap
import os
import pickle
import signal
import socket
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BufferedRWPair
from typing import Any

from statewalk.model.errors import StatewalkError
from statewalk.model.outputs import output_name
from statewalk.model.semantics import NO_ARGS
from statewalk.running.adapters import AdapterSession
from statewalk.running.binding import Call
from statewalk.running.sessions import Breakdown, Played, Script, Timings
from statewalk.running.system import System

RESETS, STEPS, STAGES = range(COUNTERS := 3)
"""A stage is building, resetting or closing the adapter. Each has its own time limit."""
COUNTER_BYTES = 8 * COUNTERS

_PORTABLE = frozenset([str, int, float, bool, bytes, type(None)])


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
        return self._call(self._methods[symbol], args, None, symbol)

    def _manage(self, call: Call, *, if_possible: bool = False) -> Any:
        self._counts[STAGES] += 1
        return super()._manage(call)

    def answer_all(self, pipe: BufferedRWPair) -> None:
        while pipe.peek(1):
            answer = self._answer(*pickle.load(pipe))
            pipe.write(pickle.dumps((answer, self.failed_closes)))
            pipe.flush()
            self.failed_closes.clear()

    def _answer(self, action: str, *arguments: Any) -> object:
        try:
            if action == "play":
                return self._metered_play(*arguments)
            return _portable(getattr(self, action)(*arguments))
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
    return reply if type(reply) in _PORTABLE else output_name(reply)


def serve(socket_descriptor: int, counters_descriptor: int) -> None:
    # KeyboardInterrupt unwinds the adapter's call, through asyncio too, so its close() still runs.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.register_at_fork(after_in_child=_forget_handler)
    os.set_inheritable(socket_descriptor, False)
    counts = memoryview(mmap.mmap(counters_descriptor, COUNTER_BYTES)).cast("q")
    with socket.socket(fileno=socket_descriptor) as link, link.makefile("rwb") as pipe:
        sys.path[:], worker, setup = pickle.load(pipe)
        with _CountingSession(pickle.loads(setup), worker, counts) as session:
            try:
                session.answer_all(pipe)
            finally:  # a SIGTERM that was meant for a step must not cut close() short
                signal.signal(signal.SIGTERM, lambda *_: None)


def _forget_handler() -> None:
    """A process that the adapter forks ends on SIGTERM, as it would anywhere else."""
    if signal.getsignal(signal.SIGTERM) is signal.default_int_handler:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        serve(*map(int, sys.argv[1:]))
