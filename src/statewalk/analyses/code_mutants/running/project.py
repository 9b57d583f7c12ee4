"""A Python package with its pytest suite, and the changes that are tried on it."""

import os
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from statewalk.analyses.code_mutants.running.copies import files_under
from statewalk.analyses.code_mutants.running.forks import TimeLimits
from statewalk.model.errors import FileError, Location

_TEST_FILES = ("test_*.py", "*_test.py", "conftest.py")
_TEST_FOLDERS = ("tests", "test")


@dataclass(frozen=True)
class Change:
    """A mutant: text that takes the place of `source[start:stop]` in a file."""

    file: str
    line: int
    start: int
    stop: int
    replacement: str
    description: str
    statement: range
    """The lines of the statement that holds it."""
    function: tuple[str, int] | None
    """The name and first line of the outermost function whose body holds it."""

    def applied_to(self, source: str) -> str:
        return source[: self.start] + self.replacement + source[self.stop :]


class Footprint(NamedTuple):
    """What a piece of work took on the unchanged code."""

    lines: dict[str, set[int]] | None
    """The lines that ran in each file; None if that could not be followed."""
    took: TimeLimits

    def reaches(self, change: Change) -> bool:
        return self.lines is None or not self.lines[change.file].isdisjoint(change.statement)


class Collection(NamedTuple):
    tests: list[str]
    footprint: Footprint
    failed: bool
    sources: list[str]
    """The project's files that were imported."""


@dataclass(frozen=True)
class Project:
    """Paths but `root` are relative to it, so that they hold in a copy."""

    root: Path
    code: Path
    import_folder: Path
    tests: Path

    @classmethod
    def around(
        cls, code: str | os.PathLike[str], tests: str | os.PathLike[str] | None
    ) -> "Project":
        for path in filter(None, (code, tests)):
            if not os.path.exists(path):
                raise FileError("there is no such file or folder", where=Location(os.fspath(path)))
        target = Path(code).resolve()
        folder = target.parent if target.is_file() else target
        while (folder / "__init__.py").exists():
            folder = folder.parent
        if folder == target and (folder / "src").is_dir():
            target = folder = folder / "src"
        home = folder.parent if folder.name in ("src", "lib") else folder
        usual = (home / name for name in _TEST_FOLDERS if (home / name).is_dir())
        suite = Path(tests).resolve() if tests else next(usual, home)
        root = Path(os.path.commonpath([home, suite]))
        return cls(root, *(path.relative_to(root) for path in (target, folder, suite)))

    def files_to_mutate(self) -> list[str]:
        code = self.root / self.code
        found = [code] if code.is_file() else files_under(code)
        return sorted(
            path.relative_to(self.root).as_posix()
            for path in found
            if path.suffix == ".py"
            and not any(fnmatch(path.name, pattern) for pattern in _TEST_FILES)
            and set(_TEST_FOLDERS).isdisjoint(path.relative_to(code).parts)
        )
