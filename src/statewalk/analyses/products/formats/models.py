"""Reading a feature model in the format that its suffix names."""

import os

from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.analyses.products.formats.dimacs import parse_dimacs
from statewalk.analyses.products.formats.featureide import parse_featureide
from statewalk.analyses.products.formats.spla import parse_spla
from statewalk.analyses.products.formats.uvl import parse_uvl
from statewalk.formats.files import PathLike, read_text, suffix_of
from statewalk.model.errors import FileError, Location

_PARSERS = {
    ".uvl": parse_uvl,
    ".xml": parse_featureide,
    ".dimacs": parse_dimacs,
    ".cnf": parse_dimacs,
    ".spla": parse_spla,
}


def read_feature_model(path: PathLike) -> FeatureModel:
    file, suffix = os.fspath(path), suffix_of(path)
    if suffix not in _PARSERS:
        raise FileError(
            "the name does not end like that of a feature model",
            where=Location(file),
            hint=f"Choose from: {', '.join(_PARSERS)}.",
        )
    return _PARSERS[suffix](read_text(path), file)
