"""The files that `init` writes."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from statewalk.formats.files import write_text
from statewalk.model.errors import FileError, Location

_NAMES = "turnstile.yaml", "turnstile_adapter.py", "test_turnstile.py"


def example_files() -> dict[str, str]:
    """A model, its adapter and its test, by their names."""
    return {name: (files(__name__) / f"{name}.txt").read_text() for name in _NAMES}


def write_new(folder: Path, texts: Mapping[str, str], remedy: str) -> list[Path]:
    """Write all the files, or none if any is in the way."""
    paths = [folder / name for name in texts]
    for path in (each for each in paths if each.exists() or each.is_symlink()):
        raise FileError(
            "it exists already, so nothing was written",
            where=Location(str(path)),
            hint=f"Name another folder: {remedy}",
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        where = Location(str(folder))
        raise FileError(f"cannot make the folder: {error.strerror}", where=where) from None
    for path in paths:
        write_text(path, texts[path.name])
    return paths
