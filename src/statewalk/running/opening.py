"""Choosing the kind of session that reaches a system."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from statewalk.running.sessions import Session
from statewalk.running.system import System

_opener: ContextVar[Callable[[System, int], Session]] = ContextVar("opener")


def open_session(system: System, worker: int = 0) -> Session:
    """A session, which starts the system at its first reset."""
    return _opener.get(own_session)(system, worker)


@contextmanager
def sessions_from(opener: Callable[[System, int], Session]) -> Iterator[None]:
    """For a host of runs, such as pytest, that has its own event loop and worker numbers."""
    token = _opener.set(opener)
    try:
        yield
    finally:
        _opener.reset(token)


def own_session(system: System, worker: int) -> Session:
    if system.command is not None:
        from statewalk.running.command import CommandSession

        return CommandSession(system, worker)
    if system.isolate:
        from statewalk.running.worker import WorkerSession

        return WorkerSession(system, worker)
    from statewalk.running.adapters import AdapterSession

    return AdapterSession(system, worker)
