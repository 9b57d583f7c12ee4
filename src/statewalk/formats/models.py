"""Chooses a model's reader or writer by the file's suffix, and imports only that one."""

import os
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

from statewalk.formats.files import PathLike, read_text, reading, suffix_of, write_text
from statewalk.model.builder import ModelBuilder
from statewalk.model.errors import FileError, Location
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.outputs import as_it_looks
from statewalk.model.words import listed

if TYPE_CHECKING:
    from statewalk.formats.machines.charts.builder import ChartBuilder
    from statewalk.model.data_model import DataModel

_WrittenFormat: TypeAlias = Literal["yaml", "dot", "csv", "mermaid"]
_Format: TypeAlias = _WrittenFormat | Literal["kiss2", "fst", "scxml", "xstate", "plantuml"]
_Name = TypeVar("_Name", bound=_Format)

_WRITTEN: dict[str, _WrittenFormat] = {
    ".yaml": "yaml",
    ".yml": "yaml",
    ".dot": "dot",
    ".gv": "dot",
    ".csv": "csv",
    ".mmd": "mermaid",
    ".mermaid": "mermaid",
    ".md": "mermaid",
    ".markdown": "mermaid",
}
_READ: dict[str, _Format] = {
    **_WRITTEN,
    ".tsv": "csv",
    ".kiss2": "kiss2",
    ".kiss": "kiss2",
    ".fst": "fst",
    ".att": "fst",
    ".txt": "fst",
    ".scxml": "scxml",
    ".json": "xstate",
    **dict.fromkeys((".puml", ".plantuml", ".pu", ".iuml", ".wsd"), "plantuml"),
}
GRAPHWALKER_SUFFIXES = (".json", ".graphml")
_WITH_PART = re.compile(
    r"(?is)(.*?\.(?:md|markdown|mmd|mermaid|puml|plantuml|pu|iuml|wsd|xls[xm]))#(.+)"
)
_NO_MODELS = dict.fromkeys(
    (".jsonl", ".ndjson"),
    ("a suite, results or a log", "Where a command takes several files, the model comes first."),
) | dict.fromkeys(
    (".uvl", ".spla", ".dimacs", ".cnf"),
    ("a feature model", "Give it to `statewalk products`, as in `statewalk products check FILE`."),
)


def file_and_part(path: PathLike) -> tuple[PathLike, str]:
    """`design.md#Door` names one diagram or sheet of a file, unless a file is called so."""
    if not os.path.exists(path) and (found := _WITH_PART.fullmatch(os.fspath(path))):
        return found[1], found[2]
    return path, ""


def is_graphwalker(path: PathLike) -> bool:
    """Statecharts come as JSON too."""
    if suffix_of(path) != ".json":
        return suffix_of(path) in GRAPHWALKER_SUFFIXES
    text = read_text(path)
    return not re.search(r'"states"\s*:', text) or bool(
        re.search(r'"(?:edges|vertices)"\s*:\s*\[', text)
    )


def read_model(path: PathLike, *, start: str | None = None) -> Model:
    """The model in one file of any format but GraphWalker's."""
    path, which = file_and_part(path)
    with reading(path):  # a mistyped name is a likelier cause than an unknown format
        os.stat(path)
    builder = _builder_of(os.fspath(path), which)
    return (builder if start is None else builder.initial(start)).build()


def _builder_of(path: str, which: str) -> "ModelBuilder | ChartBuilder":
    if suffix_of(path) in (".xlsx", ".xlsm"):
        from statewalk.formats.machines.csv.workbook import read_workbook_model

        return read_workbook_model(path, which)
    written_as, text = _format_of(path, _READ, "read"), read_text(path)
    # Spreadsheets export tables as .txt too. OpenFST's lines start with a state's number.
    if suffix_of(path) == ".txt" and not re.match(r"\s*\d+(?:\s|$)", text):
        written_as = "csv"
    if written_as != "plantuml" and suffix_of(path) in (".txt", ".md", ".markdown"):
        is_plantuml = "@startuml" in text and "stateDiagram" not in text
        written_as = "plantuml" if is_plantuml else written_as
    return _reader(written_as)(text, path, *[which] * bool(which))


def write_model(model: Model, path: PathLike) -> None:
    write_text(path, _writer(_format_of(path, _WRITTEN, "write"))(model, os.fspath(path)))


def holds_data(path: PathLike, model: "DataModel") -> bool:
    """Whether the format can hold this model's variables, guards and updates."""
    if (name := _format_of(path, _WRITTEN, "write")) == "csv":
        from statewalk.formats.machines.csv.data_writer import fits_a_table

        return fits_a_table(model)
    return name == "yaml"


def lost_in(path: PathLike, machine: Machine) -> list[str]:
    """The parts of a machine, or of the graph of a model with data, that the format cannot hold."""
    names = *machine.states, *machine.inputs, *machine.outputs, *machine.ids.values()
    names += tuple({tag: None for tags in machine.tags.values() for tag in tags})
    lost = []
    if odd := [ascii(name) for name in names if name != as_it_looks(name)]:
        lost.append(f"no-break spaces and separate accents in names ({listed(odd)})")
    written_as = _format_of(path, _WRITTEN, "write")
    if written_as == "yaml":
        return lost
    if "" in machine.outputs:
        lost.append("the empty output, which would accept any")
    if machine.dont_care:
        lost.append("that a '-' in an output means don't care")
    if machine.usage:
        lost.append("its classes of data" if machine.usage.classes else "its experts' constraints")
    if written_as == "csv":
        from statewalk.formats.machines.csv.machine_writer import lost_in_csv

        lost += lost_in_csv(machine)
    return lost


def _reader(name: _Format) -> "Callable[..., ModelBuilder | ChartBuilder]":
    read: Callable[..., ModelBuilder | ChartBuilder]
    match name:
        case "yaml":
            from statewalk.formats.machines.yaml.reader import read_yaml_model as read
        case "dot":
            from statewalk.formats.machines.dot.reader import read_dot_model as read
        case "csv":
            from statewalk.formats.machines.csv.reader import read_csv_model as read
        case "mermaid":
            from statewalk.formats.machines.mermaid.reader import read_mermaid_model as read
        case "kiss2":
            from statewalk.formats.machines.kiss2.reader import read_kiss2_model as read
        case "fst":
            from statewalk.formats.machines.fst.reader import read_fst_model as read
        case "scxml":
            from statewalk.formats.machines.scxml.reader import read_scxml_model as read
        case "xstate":
            from statewalk.formats.machines.xstate.reader import read_xstate_model as read
        case "plantuml":
            from statewalk.formats.machines.plantuml.reader import read_plantuml_model as read
    return read


def _writer(name: _WrittenFormat) -> Callable[[Any, str], str]:
    write: Callable[[Any, str], str]
    match name:
        case "yaml":
            from statewalk.formats.machines.yaml.writer import write_yaml_model as write
        case "dot":
            from statewalk.formats.machines.dot.writer import write_dot_model as write
        case "csv":
            from statewalk.formats.machines.csv.writer import write_csv_model as write
        case "mermaid":
            from statewalk.formats.machines.mermaid.writer import write_mermaid_model as write
    return write


def _format_of(path: PathLike, formats: Mapping[str, _Name], verb: str) -> _Name:
    if (suffix := suffix_of(path)) in formats:
        return formats[suffix]
    if verb == "read" and suffix in _NO_MODELS:
        holds, hint = _NO_MODELS[suffix]
        message = f"a state model is needed here, and this file holds {holds}"
        raise FileError(message, where=Location(os.fspath(path)), hint=hint)
    kind = f"a {suffix} file" if suffix else "a file with no suffix"
    known = dict.fromkeys([*formats, *GRAPHWALKER_SUFFIXES, ".xlsx"]) if verb == "read" else formats
    raise FileError(
        f"cannot {verb} {kind} as a model",
        where=Location(os.fspath(path)),
        hint=f"The suffix gives the format: {', '.join(known)}.",
    )
