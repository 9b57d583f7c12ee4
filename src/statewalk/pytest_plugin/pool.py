"""What the items of one pytest process share, to reach their systems."""

import os
import re

from statewalk.running.adapters import AdapterSession
from statewalk.running.lane import Lane
from statewalk.running.loops import AdapterTask, new_runner
from statewalk.running.opening import own_session
from statewalk.running.policy import Policy
from statewalk.running.sessions import Session
from statewalk.running.system import System


class SessionPool:
    """One event loop, so that an adapter's connections outlive an item, and one child process.

    Two children at once would have the same worker number, and so the same port or device.
    """

    def __init__(self) -> None:
        self._runner = new_runner()
        self._kept: Lane | None = None
        self._kept_for: tuple[System, Policy] | None = None
        self._failed_closes: tuple[str, ...] = ()
        # xdist names its workers gw0, gw1 and so on, unless `--tx id=NAME` names them.
        number = re.search(r"\d+$", os.environ.get("PYTEST_XDIST_WORKER", ""))
        self._worker = int(number[0]) if number else 0

    def session(
        self, system: System, job: int = 0, jobs: int = 1, task: AdapterTask | None = None
    ) -> Session:
        if system.in_process and not system.needs_factory:  # jobs on threads cannot share a loop
            return AdapterSession(
                system, self._worker, borrowed=True, runner=self._runner, task=task
            )
        return own_session(system, self._worker * jobs + job)

    def make_way(self) -> None:
        """Close the kept system for another. How that failed is told at the session's end."""
        self._failed_closes = self.release()

    def kept_lane(self, system: System, policy: Policy) -> Lane:
        kept, kept_for = self._kept, self._kept_for
        if kept is None or kept_for is None or kept_for[0] != system:
            self.make_way()
            kept = Lane(self.session(system), policy)
        elif kept_for[1] is not policy:
            kept = Lane(kept.session, policy)
        self._kept, self._kept_for = kept, (system, policy)
        return kept

    def close(self) -> None:
        self.release()
        self._runner.close()

    def release(self) -> tuple[str, ...]:
        """Close the kept system, and tell how its tear-down and those of earlier ones failed."""
        kept, self._kept = self._kept, None
        failed, self._failed_closes = self._failed_closes, ()
        if kept is None:
            return failed
        kept.session.close()
        return (*failed, *kept.session.take_failed_closes())
