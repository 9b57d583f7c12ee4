"""Choosing the kind of session that reaches a system."""

from statewalk.running.sessions import Session
from statewalk.running.system import System


def open_session(system: System, worker: int = 0) -> Session:
    """A session, which starts the system at its first reset."""
    if system.command is not None:
        from statewalk.running.command import CommandSession

        return CommandSession(system, worker)
    if system.isolate:
        from statewalk.running.worker import WorkerSession

        return WorkerSession(system, worker)
    from statewalk.running.adapters import AdapterSession

    return AdapterSession(system, worker)
