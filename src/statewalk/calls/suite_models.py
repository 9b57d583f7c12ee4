"""Finding the model of a stored suite, and whether it has changed since."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from statewalk.calls.load import model_for, names_a_class
from statewalk.formats.files import PathLike
from statewalk.formats.models import file_and_part
from statewalk.formats.suite_reader import held_model
from statewalk.model.data_model import DataModel
from statewalk.model.errors import Location, StatewalkError
from statewalk.model.kinds import Model, with_origin
from statewalk.model.machine import Origin

_MOST_VARIANTS_TRIED = 1_024


class StoredModel(NamedTuple):
    model: Model | None = None
    """The one that the suite was made for."""
    outdated: str = ""
    """How its files have changed, if they have."""
    current: Model | None = None
    """What they hold now, if that is another model."""
    unsure: bool = False
    """They hold another model, but the suite does not record options that could explain it."""


def model_of(path: PathLike, header: Mapping[str, Any]) -> StoredModel:
    folder = Path(path).parent
    found = _in_files(folder, header)
    if found.model is not None or "model_source" not in header:
        return found
    parts = header.get("model_parts", ())
    origins = tuple((_origin(folder, part), part["model_hash"]) for part in parts)
    held = with_origin(held_model(header, path), start=header.get("start"), parts=origins)
    changes = (_in_files(folder, part).outdated for part in parts)
    return found._replace(model=held, outdated=next(filter(None, changes), found.outdated))


def _origin(folder: Path, part: Mapping[str, Any]) -> Origin:
    files = tuple(os.path.normpath(folder.resolve() / name) for name in part["model_files"])
    product = tuple(part["product"]) if "product" in part else None
    return Origin(files=files, start=part.get("start"), product=product)


def _in_files(folder: Path, header: Mapping[str, Any]) -> StoredModel:
    names = header.get("model_files") or [Path(header.get("model_file", "")).name]
    places = (
        [os.path.normpath(folder.resolve() / name) for name in names],
        [folder / Path(name).name for name in names],
        [Path(name).name for name in names],
    )
    files = next((each for each in places if all(map(_is_there, each))), None)
    # Only the user may name code to run.
    if files is None or "model_hash" not in header or any(map(names_a_class, files)):
        return StoredModel()
    shown = [str(Location.from_here(str(Path(file).absolute()))) for file in files]
    # A model that was composed or otherwise derived is in no file, whatever its name.
    derived = header.get("model_files") == [] or header.get("method") == "in-context"
    try:
        model = model_for(shown, start=header.get("start"), product=header.get("product"))
    except StatewalkError as error:
        return (
            StoredModel()
            if derived
            else StoredModel(outdated=f"its model no longer loads ({error})")
        )
    if model.digest == header["model_hash"]:
        return StoredModel(model)
    if derived:
        return StoredModel()
    if "model_files" not in header:  # nor, then, are --start and --product recorded
        if (variants := _variants(model)) is None:
            return StoredModel(unsure=True)
        if same := next((each for each in variants if each.digest == header["model_hash"]), None):
            return StoredModel(same)
    return StoredModel(None, f"its model, {', '.join(shown)}, has changed since it was made", model)


def _is_there(model: PathLike) -> bool:
    return os.path.isfile(file_and_part(model)[0])


def _variants(model: Model) -> Iterator[Model] | None:
    """The model with each start and product; None if they cannot all be tried."""
    features = model.features
    if model.diagram or len(model.states) << len(features) > _MOST_VARIANTS_TRIED:
        return None

    def starting(state: int) -> Iterator[Model]:
        moved = model.with_control(replace(model.control, initial=state))
        if not isinstance(moved, DataModel):
            yield moved
            return
        for size in range(len(features) + 1):
            yield from map(moved.for_product, combinations(features, size))

    return (
        with_origin(each, files=(), start=name)
        for state, name in enumerate(model.states)
        for each in starting(state)
    )
