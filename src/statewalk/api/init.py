"""A first adapter and test, for an example model or for the user's own."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from statewalk.formats.files import PathLike
from statewalk.formats.starter import example_files, write_new
from statewalk.model.progress import stage


@dataclass(frozen=True)
class Starter:
    """The model, and the files that `init` wrote for it."""

    model: Path
    adapter: Path
    test: Path

    def as_json(self) -> dict[str, str]:
        return {role: str(path) for role, path in vars(self).items()}


@stage("Writing a first project")
def init(folder: PathLike = ".", *, model: PathLike | Sequence[PathLike] = ()) -> Starter:
    """Write an example model, an adapter and a pytest file that pass. No file is overwritten.

    For an existing `model`, write an adapter to fill in, and a pytest file that runs it.
    """
    sources = [os.fspath(x) for x in ([model] if isinstance(model, str | os.PathLike) else model)]
    if not sources:
        return Starter(*write_new(Path(folder), example_files(), "statewalk init FOLDER"))
    from statewalk.calls.load import load, names_a_class, names_a_module
    from statewalk.formats.starter.skeleton import skeleton_files

    loaded = load(*sources)
    file, _, part = os.path.basename(sources[0]).partition("#")
    title = loaded.name if names_a_class(sources[0]) else f"{Path(file).stem} {part}"
    name = "_".join(re.findall(r"[a-z0-9]+", title.lower())) or "model"
    # The test looks for its model from its own folder, unless that is a class in a package.
    beside = [each if names_a_module(each) else os.path.relpath(each, folder) for each in sources]
    texts = skeleton_files(loaded, name, [Path(each).as_posix() for each in beside])
    return Starter(Path(sources[0]), *write_new(Path(folder), texts, "--folder FOLDER"))
