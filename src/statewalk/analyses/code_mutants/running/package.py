"""A Python package as a source of mutants, whose trials run on any executor."""

import logging
import os
import pickle
import subprocess
import sys
import threading
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from statewalk.analyses.code_mutants.kills import (
    SURVIVED,
    UNTRIED,
    Cells,
    Execute,
    KillMatrix,
    Trial,
)
from statewalk.analyses.code_mutants.running.project import Change, Project
from statewalk.model.errors import AdapterError, FileError, Location, StatewalkError
from statewalk.model.progress import stage
from statewalk.model.words import counted, listed

_IDLE_SECONDS = 30
"""When a sandbox on another process's worker, which nobody can tell that the run is over, ends."""
_ENVIRONMENT = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONHASHSEED": "0"}

_log = logging.getLogger("statewalk")
_sandboxes: dict[str, list["_SandboxProcess"]] = {}
_lock = threading.Lock()


@contextmanager
def package_mutants(project: Project, executor: Executor) -> Iterator[tuple[KillMatrix, Execute]]:
    """The matrix to fill, in which a test that never reaches a mutant has already survived it."""
    run = uuid.uuid4().hex
    try:
        changes, collection, footprints = executor.submit(_ask, run, project, "survey").result()
        passing = {t: each for t, each in zip(collection.tests, footprints, strict=True) if each}
        if not changes or not passing:
            cause = "no test passes on the unchanged code" if changes else "it has no mutants"
            raise FileError(cause, where=Location(str(project.root / project.code)))
        seen = [collection.footprint, *passing.values()]
        if not any(each.reaches(change) for change in changes for each in seen):
            raise FileError(
                "the tests never run this code",
                where=Location(str(project.root / project.code)),
                hint="Name the tests that import it, after the package.",
            )
        loads = [not each.function or collection.footprint.reaches(each) for each in changes]
        reached = [
            [loading or footprint.reaches(change) for footprint in passing.values()]
            for change, loading in zip(changes, loads, strict=True)
        ]
        tests = [(test, each.took.allowing_for_noise()) for test, each in passing.items()]
        tried: set[int] = set()

        def execute(trials: Sequence[Trial]) -> list[Cells]:
            futures = [
                executor.submit(
                    _ask, run, project, "trial", changes[m], loads[m], [tests[t] for t in some], cap
                )
                for m, some, cap in trials
            ]
            try:
                for trial, future in zip(trials, futures, strict=True):
                    future.result()
                    tried.add(trial.mutant)
                    trying.done = len(tried)
                return [np.array(future.result(), dtype=np.int8) for future in futures]
            finally:
                for future in futures:
                    future.cancel()

        _log.info(f"Trying {counted(len(changes), 'mutant')} with {counted(len(tests), 'test')}.")
        cells = np.where(reached, UNTRIED, SURVIVED).astype(np.int8)
        with stage("Trying", "mutants", int(np.any(reached, axis=1).sum())) as trying:
            yield _matrix(changes, list(passing), collection.tests, cells), execute
    finally:
        with _lock:
            sandboxes = _sandboxes.pop(run, [])
        for sandbox in sandboxes:
            sandbox.close()


def _matrix(
    changes: list[Change], passing: list[str], tests: list[str], cells: Cells
) -> KillMatrix:
    notes = []
    if others := sorted(set(tests) - set(passing)):
        notes.append(f"Left out, as skipped or failing alone on unchanged code: {listed(others)}.")
    names = [f"{each.file}:{each.line}#{number}" for number, each in enumerate(changes, 1)]
    return KillMatrix(names, passing, cells, [e.description for e in changes], notes=(*notes,))


class _SandboxProcess:
    """A `sandbox` process. Whoever holds `busy` may use it."""

    def __init__(self, project: Project) -> None:
        self.busy = threading.Lock()
        self._timer: threading.Timer | None = None
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.sandbox"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
        )
        self._send(project)

    def ask(self, request: tuple[object, ...]) -> Any:
        if self._timer:
            self._timer.cancel()
        try:
            self._send(request)
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError):
            raise AdapterError("the process that runs the mutants ended early") from None
        self._timer = threading.Timer(_IDLE_SECONDS, self._retire)
        self._timer.daemon = True
        self._timer.start()
        return answer

    def _send(self, message: object) -> None:
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()

    def _retire(self) -> None:
        if self.busy.acquire(blocking=False):
            self.close()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._process.terminate()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()


def _ask(run: str, project: Project, *request: object) -> Any:
    """Put a request to a free sandbox of this process, starting one if need be."""
    with _lock:
        sandboxes = _sandboxes.setdefault(run, [])
        sandbox = next((each for each in sandboxes if each.busy.acquire(blocking=False)), None)
        if sandbox is None:
            sandboxes.append(sandbox := _SandboxProcess(project))
            sandbox.busy.acquire()
    answer = sandbox.ask(request)
    sandbox.busy.release()
    if isinstance(answer, StatewalkError):
        raise answer
    return answer
