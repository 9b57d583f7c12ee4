"""Names the kind of a file that holds a diagram which statewalk does not read."""

import os
import re
from contextlib import suppress

from statewalk.formats.files import PathLike, suffix_of
from statewalk.model.errors import FileError, Location

_SEARCHED_BYTES = 2**16
_REWRITE = "Write its transitions as a table, or its states and arrows as Mermaid or DOT."
_AS_SCXML = "Export it as SCXML."

# What it is, the suffixes or the text that show it, and what to do.
_KINDS = (
    ("an AWS Step Functions definition", ".asl", r"""(?m)"StartAt"\s*:|^\s*StartAt:""", _REWRITE),
    ("a Sismic statechart", "", r"(?ms)^statechart:.*^\s+root state:", "Export it as PlantUML."),
    ("a draw.io drawing", ".drawio .dio", r"<mx(?:file|GraphModel)\b", _REWRITE),
    ("an Excalidraw drawing", ".excalidraw", r'"type"\s*:\s*"excalidraw"', _REWRITE),
    ("a Visio drawing", ".vsdx .vsd", "", _REWRITE),
    ("a BPMN process", ".bpmn", r"omg\.org/spec/BPMN", _REWRITE),
    ("a YAKINDU or itemis CREATE statechart", ".sct .ysc", r"<sgraph:Statechart", _AS_SCXML),
    ("a UML model in XMI", ".xmi .uml", r"<(?:xmi:XMI|uml:Model)\b", _REWRITE),
    ("a StarUML project", ".mdj", "", _REWRITE),
    ("a Simulink or Stateflow model", ".slx .mdl .sfx", "", _REWRITE),
    ("a JFLAP automaton", ".jff", r"(?s)<structure>.*<automaton>", _REWRITE),
    ("an UPPAAL model", ".xta", r"<nta>", _REWRITE),
    ("a state-machine-cat chart", ".smcat", "", _AS_SCXML),
    (
        "JavaScript or TypeScript",
        ".js .mjs .cjs .jsx .ts .tsx",
        "",
        "For an XState machine, save JSON.stringify(machine.config) as a .json file.",
    ),
    ("a spreadsheet in another format", ".xls .xlsb .ods .numbers", "", "Save it as .xlsx or CSV."),
    (
        "a picture",
        ".png .jpg .jpeg .gif .svg .pdf",
        "",
        "Give the DOT, Mermaid or PlantUML text that it was made from.",
    ),
)
# In the other formats that are read, such text would only be a label.
_CONTAINERS = (".json", ".yaml", ".yml", ".xml", ".graphml", ".scxml", ".svg", ".html", "")


def refuse_other_kind(path: PathLike) -> None:
    """For a file that could not be read: raise a better error, if its kind is known."""
    suffix, text = suffix_of(path), ""
    if not os.path.isfile(path):
        return
    if suffix in _CONTAINERS:
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as stream:
            text = stream.read(_SEARCHED_BYTES)
    for kind, suffixes, sign, hint in _KINDS:
        if suffix in suffixes.split() or (sign and re.search(sign, text)):
            message = f"this is {kind}, and statewalk does not read it"
            raise FileError(message, where=Location(os.fspath(path)), hint=hint) from None
