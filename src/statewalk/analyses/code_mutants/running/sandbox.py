"""The process that holds a copy of a project, and tries changes on that copy.

It runs none of the project's code itself, so it outlives whatever a mutant does.
"""

import os
import pickle
import py_compile
import signal
import sys
import tempfile
import tokenize
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from statewalk.analyses.code_mutants.running.changes import changes_in, read_source
from statewalk.analyses.code_mutants.running.collected import serve_tests
from statewalk.analyses.code_mutants.running.copies import Copy
from statewalk.analyses.code_mutants.running.forks import Fork, TimeLimits
from statewalk.analyses.code_mutants.running.project import Change, Collection, Footprint, Project
from statewalk.analyses.code_mutants.stopping import settled
from statewalk.model.errors import AdapterError, FileError, Location, StatewalkError

_LINES_SHOWN = 15
_BY_CONTENT = py_compile.PycInvalidationMode.CHECKED_HASH


class Sandbox(NamedTuple):
    project: Project
    files: Copy
    log: Path
    session: Fork
    collection: Collection

    @classmethod
    def set_up(cls, project: Project, stack: ExitStack) -> "Sandbox":
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory("-statewalk"))).resolve()
        copy, log = scratch / "copy" / project.root.name, scratch / "log"
        files = Copy(project.root, copy)
        os.chdir(copy)
        (scratch / "pytest.ini").touch()  # ends pytest's search for settings above the copy
        tempfile.tempdir = str(scratch)
        folders = [str(copy / project.import_folder), str(copy)]
        sys.path[:0] = folders
        os.environ["PYTHONPATH"] = os.pathsep.join([*folders, os.environ.get("PYTHONPATH", "")])
        with log.open("wb") as stream:
            os.dup2(stream.fileno(), 1)
            os.dup2(stream.fileno(), 2)
        watched = replace(project, root=copy).files_to_mutate()
        serve = partial(serve_tests, tests=str(project.tests), watched=watched)
        session = stack.enter_context(Fork(serve))
        collection = session.answer()
        if not collection or collection.failed or not collection.tests:
            session.ask("finish")
            printed = log.read_text(errors="replace").strip().splitlines()[-_LINES_SHOWN:]
            empty = collection and not collection.failed
            raise FileError(
                "pytest finds no tests" if empty else "pytest cannot collect the tests",
                where=Location(str(project.root / project.tests)),
                hint="Name the tests after the package." if empty else "\n".join(printed),
            )
        for source in collection.sources:  # spares each later collection most of its time
            py_compile.compile(source, invalidation_mode=_BY_CONTENT, quiet=2)
        files.remember()
        return cls(project, files, log, session, collection)

    def survey(self) -> tuple[list[Change], Collection, list[Footprint | None]]:
        """The mutants, the tests, and what each test takes on the unchanged code."""
        files = replace(self.project, root=Path.cwd()).files_to_mutate()
        sources = {file: read_source(file) for file in files}
        with Fork(lambda connection: connection.send(_caught(changes_in, sources))) as generator:
            footprints = [self._footprint(test) for test in self.collection.tests]
            changes = generator.answer()
        if changes is None:
            printed = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise FileError(f"cannot mutate it: {printed}", where=Location(str(self.project.code)))
        if isinstance(changes, StatewalkError):
            raise changes
        return changes, self.collection, footprints

    def _footprint(self, test: str) -> Footprint | None:
        footprint: Footprint | None = self.session.ask("footprint", test)
        self.files.restore()
        return footprint

    def trial(
        self, change: Change, loads: bool, tests: Sequence[tuple[str, TimeLimits]], cap: int | None
    ) -> list[bool]:
        """Whether each test kills the mutant. With `loads`, the project is imported anew."""
        with tokenize.open(change.file) as stream:
            changed = change.applied_to(stream.read()).encode(stream.encoding)
        kills: list[bool] = []
        with ExitStack() as stack:
            stack.enter_context(self.files.changed(change.file, changed))
            adopted = not loads and self.session.ask("adopt", change)
            session = self.session if adopted else self._fresh_session(stack)
            for test, limits in tests:
                passed = session and session.ask("passes", test, limits)
                if session and passed is None:
                    raise AdapterError(f"pytest stopped while {test} ran on {change.description}")
                kills.append(not passed)
                self.files.restore()
                if cap is not None and settled(kills.count(True), len(tests) - len(kills), cap):
                    break
        return kills

    def _fresh_session(self, stack: ExitStack) -> Fork | None:
        limits = self.collection.footprint.took.allowing_for_noise()
        serve = partial(serve_tests, tests=str(self.project.tests), watched=[])
        session = stack.enter_context(Fork(serve, limits))
        return session if session.answer(limits) else None


def _caught(function: Callable[..., object], *arguments: object) -> object:
    try:
        return function(*arguments)
    except StatewalkError as error:
        return error


def main() -> None:
    """Read a project, then requests that name a method of `Sandbox`, until the input ends."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as stack, suppress(EOFError, BrokenPipeError):
        sandbox = _caught(Sandbox.set_up, pickle.load(requests), stack)
        while True:
            method, *arguments = pickle.load(requests)
            broken = isinstance(sandbox, StatewalkError)
            pickle.dump(
                sandbox if broken else _caught(getattr(sandbox, method), *arguments), answers
            )
            answers.flush()


if __name__ == "__main__":
    main()
