"""Running machine code on other threads, so that the main one stays free to take Ctrl-C.

Python raises KeyboardInterrupt only in the main thread, and only between its own instructions.
A compiled loop or a solver on that thread would hold it up, and numba and LLVM crash or lose it
when it strikes their calls back into Python. So the main thread only waits. Work that it stops
waiting for is abandoned: nobody reads its results, and it ends at its next call of this module.
"""

import atexit
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# A wait with no limit misses Ctrl-C on Windows, and wherever another thread gets the signal.
_SECONDS_PER_WAIT = 0.1

_NAME = "statewalk-interruptible"
_this_thread = threading.local()


def interruptibly(work: Callable[[], _Result], stop: Callable[[], object] | None = None) -> _Result:
    """Do work that releases the interpreter lock. After Ctrl-C, `stop` asks it to end early.

    The thread costs 0.1 ms, and nested calls need none: wrap a search that makes very many.
    """
    if threading.current_thread() is threading.main_thread():
        return _results([lambda: interruptibly(work, stop)], threads=1)[0]
    stops = getattr(_this_thread, "stops", [])
    stops.append(stop)
    try:
        end_if_abandoned()
        return work()
    finally:
        stops.remove(stop)


def uninterrupted(work: Callable[[], _Result]) -> _Result:
    """Do brief work on this thread, for a tenth of the cost. Ctrl-C takes effect after it."""
    end_if_abandoned()
    if threading.current_thread() is not threading.main_thread():
        return work()
    if not callable(handler := signal.getsignal(signal.SIGINT)):
        return work()
    pressed: list[Any] = []
    signal.signal(signal.SIGINT, lambda _, frame: pressed.append(frame))
    try:
        return work()
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            handler(signal.SIGINT, pressed[0])


def map_in_threads(
    function: Callable[[_Item], _Result], items: Iterable[_Item], *, threads: int
) -> list[_Result]:
    """Unlike a `ThreadPoolExecutor`, it does not wait for the rest after Ctrl-C or an error."""
    return _results([partial(function, item) for item in items], threads)


def end_if_abandoned() -> None:
    if getattr(_this_thread, "abandoned", None):
        raise KeyboardInterrupt


def still_working() -> list[threading.Thread]:
    return [thread for thread in threading.enumerate() if thread.name == _NAME]


@atexit.register
def _wait_for_abandoned_work() -> None:
    """An ordinary exit destroys what LLVM and the solvers are using. One by a signal does not."""
    if not isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        for thread in still_working():
            if thread.is_alive():
                thread.join()


def _results(jobs: list[Callable[[], _Result]], threads: int) -> list[_Result]:
    waiting = iter(list(enumerate(jobs)))
    finished: SimpleQueue[tuple[int, Any, BaseException | None]] = SimpleQueue()
    abandoned: list[bool] = []
    stops: list[Callable[[], object] | None] = []

    def take_jobs() -> None:
        _this_thread.abandoned, _this_thread.stops = abandoned, stops
        for number, job in waiting:
            try:
                end_if_abandoned()
                finished.put((number, job(), None))
            except BaseException as error:
                finished.put((number, None, error))

    results: dict[int, _Result] = {}
    try:
        for _ in range(min(threads, len(jobs))):
            threading.Thread(target=take_jobs, name=_NAME, daemon=True).start()
        while len(results) < len(jobs):
            with suppress(Empty):
                number, results[number], error = finished.get(timeout=_SECONDS_PER_WAIT)
                if error:
                    raise error
    finally:
        abandoned.append(True)
        for stop in filter(None, stops.copy()):
            stop()
    return [results[number] for number in range(len(jobs))]
