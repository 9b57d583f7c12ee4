"""A first model, adapter and test."""

from dataclasses import dataclass
from pathlib import Path

from statewalk.formats.files import PathLike
from statewalk.formats.starter import write_starter


@dataclass(frozen=True)
class Starter:
    """The files that `init` wrote."""

    model: Path
    adapter: Path
    test: Path

    def as_json(self) -> dict[str, str]:
        return {role: str(path) for role, path in vars(self).items()}


def init(folder: PathLike = ".") -> Starter:
    """Write a model, an adapter and a pytest file that pass. No file is overwritten."""
    return Starter(*write_starter(Path(folder)))
