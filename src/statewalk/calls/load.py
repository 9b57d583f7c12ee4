"""Loading a model from a file of any format."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from statewalk.formats.files import PathLike, suffix_of
from statewalk.formats.models import GRAPHWALKER_SUFFIXES, is_graphwalker, read_model
from statewalk.model.builder import ModelBuilder
from statewalk.model.errors import AdapterError, FileError, ModelError, OptionError
from statewalk.model.kinds import Model, with_origin
from statewalk.model.progress import stage
from statewalk.model.semantics import Semantics

_CLASS = re.compile(r"(?:.*\.py|[\w.]{2,}):\w+")
_HINT_FOR_SUFFIX = {
    ".py": "An adapter goes after --adapter, as file.py:Name.",
    ".jsonl": "A suite is written with `generate MODEL -o SUITE`, and run with `run SUITE`.",
}


@stage("Reading the model")
def load(path: PathLike, *more_paths: PathLike, start: str | None = None) -> Model:
    """Read a model; the file's suffix gives the format.

    `model.py:Name` imports that class. GraphWalker diagrams may be spread over several files.
    `start` names the state to begin
    in, in place of the model's own. What had to be assumed is in `model.origin.notes`.
    """
    paths = [path, *more_paths]
    for other in (each for each in paths if not isinstance(each, str | os.PathLike)):
        raise OptionError(f"the path of a file is needed here, not {type(other).__name__}")
    if names_a_class(path) and not more_paths:
        return _class_model(os.fspath(path), start)
    try:
        model = _read(paths, start)
    except (FileError, ModelError):
        from statewalk.formats.other_kinds import refuse_other_kind

        for each in paths:
            refuse_other_kind(each)
        raise
    return with_origin(model, files=tuple(map(os.path.abspath, paths)), start=start)


def names_a_class(source: PathLike) -> bool:
    """`model.py:Name` or `package.module:Name`, unless a file is called so."""
    text = os.fspath(source)
    return text.endswith(".py") or (bool(_CLASS.fullmatch(text)) and not os.path.exists(text))


def names_a_module(source: PathLike) -> bool:
    """`package.module:Name`, which means the same from any folder."""
    return bool(re.fullmatch(r"[\w.]{2,}(?<!\.py):\w+", os.fspath(source)))


def _class_model(spec: str, start: str | None) -> Model:
    from statewalk.running.specs import anchored, load_object
    from statewalk.semantics.classes.model import ClassModel

    if start is not None:
        raise OptionError("a class starts as its __init__ says, so start does not go with it")
    try:
        return ClassModel(load_object(spec), (load, (anchored(spec, Path.cwd()),)))
    except AdapterError as error:
        raise ModelError(error.message, where=error.where, hint=error.hint) from error.__cause__


def _read(paths: Sequence[PathLike], start: str | None) -> Model:
    path, *more_paths = paths
    if all(map(is_graphwalker, paths)):
        from statewalk.formats.machines.graphwalker.reading import read_diagrams

        return read_diagrams(paths, start=start)
    if more_paths:
        extra = next(
            (each for each in more_paths if suffix_of(each) not in GRAPHWALKER_SUFFIXES),
            more_paths[0],
        )
        hint = _HINT_FOR_SUFFIX.get(suffix_of(extra).partition(":")[0])
        raise OptionError(
            f"{os.fspath(extra)} is a file too many: only GraphWalker diagrams can be "
            "spread over several files",
            hint=hint or "Give one model file, or several .json and .graphml files.",
        )
    return read_model(path, start=start)


def as_model(model_or_path: Model | type | PathLike) -> Model:
    if isinstance(model_or_path, str | os.PathLike):
        return load(model_or_path)
    if isinstance(model_or_path, Semantics):
        from statewalk.semantics.explored import ExploredModel

        return ExploredModel(model_or_path)
    if isinstance(model_or_path, Model):
        return model_or_path
    from statewalk.semantics.classes.model import ClassModel, has_actions

    if isinstance(model_or_path, type) or has_actions(model_or_path):
        return ClassModel(model_or_path)
    raise wrong_kind("a model", model_or_path)


def wrong_kind(needed: str, given: object) -> OptionError:
    hint = "Call its build()." if isinstance(given, ModelBuilder) else ""
    message = f"{needed} or its file is needed here, not {type(given).__name__}"
    return OptionError(message, hint=hint)


def model_for(
    source: Model | type | PathLike | Sequence[PathLike],
    *,
    start: str | None = None,
    product: PathLike | Iterable[str] | None = None,
) -> Model:
    """A model from its files or as it is, with the shared options `start` and `product`."""
    if isinstance(source, str | os.PathLike):
        model = load(source, start=start)
    elif isinstance(source, Sequence):
        model = load(*source, start=start)
    elif start is not None:
        raise OptionError("start goes with a model's file, not with a model that is loaded")
    else:
        model = as_model(source)
    return model if product is None else for_product(model, product)


@stage("Fixing the product's features")
def for_product(model: Model | type | PathLike, product: PathLike | Iterable[str]) -> Model:
    """The model with its features fixed.

    `product` is one from a sample, the names of the features that are on, a mapping from names
    to on or off, `"A,B"`, `"sample.csv:3"` or a FeatureIDE configuration file.
    """
    from statewalk.calls.product import with_features_fixed

    return with_features_fixed(as_model(model), product)
