"""Opening users' files, and writing files whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from statewalk.model.errors import FileError, LimitError, Location, did_you_mean
from statewalk.model.outputs import as_it_looks

PathLike: TypeAlias = str | os.PathLike[str]

MAX_FILE_BYTES = 512 * 2**20


def suffix_of(path: PathLike) -> str:
    return os.path.splitext(path)[1].lower()


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Turn what can go wrong while reading a text file into an error that names it."""
    where = Location(os.fspath(path))
    try:
        yield
    except UnicodeDecodeError:
        raise FileError(
            "this is not UTF-8 text", where=where, hint="Save it as plain text in UTF-8."
        ) from None
    except OSError as error:
        hint = _meant_by(path) if isinstance(error, FileNotFoundError) else ""
        raise FileError(f"cannot read it: {error.strerror}", where=where, hint=hint) from None


def _meant_by(path: PathLike) -> str:
    """A hint for a file that is not there: the one beside it with such a name."""
    folder, name = os.path.split(path)
    try:
        others = sorted(os.listdir(folder or os.curdir))
    except OSError:
        return "There is no such folder." if not os.path.isdir(folder or os.curdir) else ""
    with_suffix = [other for other in others if os.path.splitext(other)[0] == name]
    return did_you_mean(with_suffix[0] if with_suffix else name, others, most_listed=0)


def read_text(path: PathLike) -> str:
    """The whole of a UTF-8 file that is neither empty nor past the size limit, as it looks."""
    where = Location(os.fspath(path))
    with reading(path):
        if os.stat(path).st_size > MAX_FILE_BYTES:
            raise LimitError(
                f"the file is past the limit of {MAX_FILE_BYTES >> 20} MB", where=where
            )
        text = Path(path).read_text(encoding="utf-8-sig")
    if not text or text.isspace():
        raise FileError("the file is empty", where=where)
    if "\0" in text:
        raise FileError(
            "this is a binary file", where=where, hint="Save it as plain text in UTF-8."
        )
    return as_it_looks(text)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only if the block succeeds."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
            with open(path, "wb") as stream:
                yield stream
            return
        final = Path(os.path.realpath(path))
        draft = final.with_name(f".{final.name}.{os.urandom(4).hex()}.part")
        try:
            with open(draft, "wb") as stream:
                yield stream
            if final.exists():
                draft.chmod(final.stat().st_mode)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(
            f"cannot write it: {error.strerror}", where=Location(os.fspath(path))
        ) from None


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())
