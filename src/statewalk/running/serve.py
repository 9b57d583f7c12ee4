"""The worker process: runs an adapter for a `WorkerSession`, until its socket closes."""

import mmap
import os
import pickle
import signal
import socket
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from types import FrameType
from typing import Any

from statewalk.model.errors import StatewalkError
from statewalk.model.outputs import output_name
from statewalk.running.adapters import AdapterSession
from statewalk.running.sessions import NO_ARGS, Breakdown, Cancelled, Played, Script, Timings
from statewalk.running.system import System

COUNTER_BYTES = 16
RESETS, STEPS = 0, 1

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

    def answer(self, action: str, *arguments: Any) -> object:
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


def _cancel(number: int, frame: FrameType | None) -> None:
    raise Cancelled  # unwinds the adapter's call, so that its close() still runs


def serve(socket_descriptor: int, counters_descriptor: int) -> None:
    signal.signal(signal.SIGTERM, _cancel)
    os.set_inheritable(socket_descriptor, False)
    counts = memoryview(mmap.mmap(counters_descriptor, COUNTER_BYTES)).cast("q")
    with socket.socket(fileno=socket_descriptor) as link, link.makefile("rwb") as pipe:
        sys.path[:], worker, setup = pickle.load(pipe)
        with _CountingSession(pickle.loads(setup), worker, counts) as session:
            while pipe.peek(1):
                pipe.write(pickle.dumps(session.answer(*pickle.load(pipe))))
                pipe.flush()


if __name__ == "__main__":
    with suppress(Cancelled):
        serve(*map(int, sys.argv[1:]))
