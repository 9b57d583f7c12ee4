"""Chooses a kill matrix's reader by the file's suffix."""

import os

from statewalk.analyses.code_mutants.formats.reports import read_pit, read_stryker
from statewalk.analyses.code_mutants.formats.tables import read_separated, read_spaced
from statewalk.analyses.code_mutants.kills import KillMatrix
from statewalk.formats.files import PathLike, read_text, suffix_of
from statewalk.model.errors import Location, OptionError

_READERS = {".csv": read_separated, ".tsv": read_separated, ".xml": read_pit, ".json": read_stryker}
_ONLY_MODELS = (".yaml", ".yml", ".dot", ".gv", ".graphml", ".kiss2", ".mmd")


def read_matrix(path: PathLike) -> KillMatrix:
    text, file = read_text(path), os.fspath(path)
    if suffix_of(path) in _ONLY_MODELS:
        raise OptionError(
            "a model's mutants need a suite to kill them",
            where=Location(file),
            hint="Name the suite after the model.",
        )
    return _READERS.get(suffix_of(path), read_spaced)(text, file)
