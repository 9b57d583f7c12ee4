"""The files that `init` writes."""

from importlib.resources import files
from pathlib import Path

from statewalk.formats.files import write_text
from statewalk.model.errors import FileError, Location

_NAMES = "turnstile.yaml", "turnstile_adapter.py", "test_turnstile.py"


def write_starter(folder: Path) -> list[Path]:
    """Write the model, the adapter and the test, or none if any is in the way."""
    paths = [folder / name for name in _NAMES]
    for path in filter(Path.exists, paths):
        raise FileError(
            "it exists already, so nothing was written",
            where=Location(str(path)),
            hint="Name another folder: statewalk init FOLDER",
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        where = Location(str(folder))
        raise FileError(f"cannot make the folder: {error.strerror}", where=where) from None
    for path in paths:
        write_text(path, (files(__name__) / f"{path.name}.txt").read_text())
    return paths
