"""A copy of a user's folder, which can be put back as it was after a mutant has used it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from statewalk.model.errors import LimitError, Location

MOST_COPIED_BYTES = 512 * 2**20

_NEVER_COPIED = {"__pycache__", "node_modules", ".git", ".hg", ".tox", ".nox", ".hypothesis"}


class Copy:
    """Links are copied as the files that they name, so that nothing leads back."""

    def __init__(self, original: Path, folder: Path) -> None:
        self._original, self._folder = original, folder
        size, files = 0, []
        for path in files_under(original):
            files.append(path.relative_to(original))
            size += max(path.stat().st_size, 4096)
            if size > MOST_COPIED_BYTES:
                raise LimitError(
                    "mutants run in a copy of this folder, which is past the limit of "
                    f"{MOST_COPIED_BYTES >> 20} MB",
                    where=Location(str(original)),
                    hint="Put the package and its tests in a folder of their own.",
                )
        folder.mkdir(parents=True)
        for path in files:
            self._fetch(path)
        self.remember()

    def remember(self) -> None:
        """Take the files as they are now for how they should be."""
        self._stamps = dict(_stamps(str(self._folder)))

    @contextmanager
    def changed(self, file: str, content: bytes) -> Iterator[None]:
        """Have other content in a file for a while. The user may edit the original meanwhile."""
        path = self._folder / file
        before = path.read_bytes()
        try:
            self._write(path, content)
            yield
        finally:
            self.restore()
            self._write(path, before)

    def _write(self, path: Path, content: bytes) -> None:
        path.write_bytes(content)
        self._stamps[str(path)] = _stamp(path.stat())

    def restore(self) -> None:
        """Remove what is new, and fetch again what has changed or gone."""
        found = dict(_stamps(str(self._folder)))
        for path in sorted(found.keys() - self._stamps.keys(), reverse=True):
            (os.unlink if found[path] else os.rmdir)(path)
        for path, stamp in self._stamps.items() - found.items():
            relative = Path(path).relative_to(self._folder)
            if stamp is None:
                os.makedirs(path, exist_ok=True)
            elif (self._original / relative).is_file():
                self._fetch(relative)

    def _fetch(self, relative: Path) -> None:
        source, copy = self._original / relative, self._folder / relative
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.unlink(missing_ok=True)
        shutil.copy2(source, copy)
        copy.chmod(source.stat().st_mode | 0o200)


def _stamps(folder: str) -> Iterator[tuple[str, tuple[int, int] | None]]:
    """Each file's time and size, and None for each folder."""
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            yield entry.path, None
            yield from _stamps(entry.path)
        else:
            yield entry.path, _stamp(entry.stat(follow_symlinks=False))


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_mtime_ns, status.st_size


def files_under(top: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(top, followlinks=True):
        here = Path(folder)
        folders[:] = [name for name in folders if _is_part(here / name)]
        yield from (here / name for name in names if os.path.isfile(here / name))


def _is_part(folder: Path) -> bool:
    """Whether a folder is no cache, virtual environment or link to a folder above it."""
    return not (
        folder.name in _NEVER_COPIED
        or any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "CACHEDIR.TAG"))
        or folder.parent.resolve().is_relative_to(folder.resolve())
    )
