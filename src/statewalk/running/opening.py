"""Choosing the kind of session that reaches a system."""

import os

from statewalk.running.sessions import Session
from statewalk.running.system import System, needs_posix


def open_session(system: System, worker: int = 0) -> Session:
    """A session, which starts the system at its first reset."""
    if not system.in_process and not hasattr(os, "killpg"):
        raise needs_posix(
            "running the system in a process of its own",
            "run a Python adapter from pytest or with statewalk.run()",
        )
    if system.command is not None:
        from statewalk.running.command import CommandSession

        return CommandSession(system, worker)
    if system.isolate:
        from statewalk.running.worker import WorkerSession

        return WorkerSession(system, worker)
    from statewalk.running.adapters import AdapterSession

    return AdapterSession(system, worker)
