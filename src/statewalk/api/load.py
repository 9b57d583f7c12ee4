"""Loading a model from a file of any format."""

import os

from statewalk.formats.files import PathLike
from statewalk.formats.models import GRAPHWALKER_SUFFIXES, read_model, suffix_of
from statewalk.model.errors import OptionError
from statewalk.model.kinds import Model


def load(path: PathLike, *more_paths: PathLike, start: str | None = None) -> Model:
    """Read a model; the file's suffix gives the format.

    GraphWalker diagrams may be spread over several files. `start` names the state to begin
    in, in place of the model's own. What had to be assumed is in `model.origin.notes`.
    """
    paths = [path, *more_paths]
    if all(suffix_of(each) in GRAPHWALKER_SUFFIXES for each in paths):
        from statewalk.formats.graphwalker.reading import read_diagrams

        return read_diagrams(paths, start=start)
    if more_paths:
        raise OptionError(
            "only GraphWalker diagrams can be spread over several files",
            hint="Give one model file, or several .json and .graphml files.",
        )
    return read_model(path, start=start)


def as_model(model_or_path: Model | PathLike) -> Model:
    return load(model_or_path) if isinstance(model_or_path, str | os.PathLike) else model_or_path
