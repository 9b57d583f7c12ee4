"""Reads OpenFST's text format, as `fstprint` writes it. Weights say nothing of behaviour."""

import re
from pathlib import Path

import numpy as np

from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column
from statewalk.model.errors import FileError, Location, ModelError
from statewalk.model.outputs import QUIET

_EPSILONS = ("<eps>", "<epsilon>", "@0@", "@_EPSILON_SYMBOL_@")
_WEIGHT = re.compile(r"(?i)[-+]?(?:(?:\d++\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)")
_INFINITE = ("inf", "infinity", "+inf", "+infinity")
"""The weight of a state that is not final, or of an arc that cannot be taken."""
_FORM = "A line is 'source target input output [weight]', or 'final-state [weight]'."


def read_fst_model(text: str, file: str) -> ModelBuilder:
    builder = ModelBuilder(Path(file).name.partition(".")[0], file=file)
    arcs: list[str] = []
    lines: list[int] = []
    is_transducer = False
    for line, content in enumerate(text.split("\n"), 1):
        fields = content.split()
        is_transducer |= len(fields) == 5
        weight = fields.pop() if len(fields) in (2, 5) else "0"
        if len(fields) > 4 or (weight != "0" and not _WEIGHT.fullmatch(weight)):
            message = f"not a line of OpenFST text: {content.strip()[:60]!r}"
            raise FileError(message, where=Location(file, line), hint=_FORM)
        if len(fields) == 1:
            builder.state(fields[0], line=line)
            if weight.lower() not in _INFINITE:
                builder.final(fields[0], line=line)
        elif fields and weight.lower() not in _INFINITE:
            arcs += fields if len(fields) == 4 else [*fields, ""]
            lines.append(line)
    source, target, symbol, output = (Column.of(arcs[field::4]) for field in range(4))
    at = np.array(lines, np.int32)
    _refuse_a_table(source, target, at, file)
    if not is_transducer and _are_weights(output, symbol, at, file):
        builder.note("This is read as an acceptor with weights, so it gives no outputs.")
        output = output.renamed(lambda weight: None if weight.lower() in _INFINITE else "")
        rows = np.flatnonzero(output.holds(""))
        source, target, symbol, output = (c.take(rows) for c in (source, target, symbol, output))
        at = at[rows]
    for name in _EPSILONS:
        for line in at[symbol.holds(name)][:1].tolist():
            raise ModelError(
                "the arc takes no input, and every transition of a test needs one",
                where=Location(file, line),
                hint="Remove such arcs with fstrmepsilon.",
            )
    output = output.renamed(lambda name: QUIET if name in _EPSILONS else name or None)
    builder.columns(source, symbol, target, output, at)
    return builder.initial(text.split(maxsplit=1)[0])


def _refuse_a_table(source: Column, target: Column, lines: np.ndarray, file: str) -> None:
    """A table has its input second, where OpenFST has the target."""
    first = [column.names[0].lower() for column in (source, target) if column.names]
    if first and first[0] in ("from", "source", "state") and first[1] in ("input", "event", "to"):
        raise FileError(
            "this looks like the header of a table, which OpenFST text does not have",
            where=Location(file, int(lines[0])),
            hint="If it is a table, end its name with .csv or .tsv.",
        )
    if not file.lower().endswith(".txt"):
        return
    for states in (source, target):
        for name in (name for name in states.names if not name.isdecimal()):
            raise FileError(
                f"a .txt file that starts with a number is OpenFST text, but {name!r} is no "
                "state's number",
                where=Location(file, int(lines[states.holds(name)][0])),
                hint="If it is a table, give it the header: from, input, to, output. "
                "If it is OpenFST text with named states, end its name with .fst.",
            )


def _are_weights(fourth: Column, inputs: Column, lines: np.ndarray, file: str) -> bool:
    """Whether the fourth fields are an acceptor's weights, rather than a transducer's outputs."""
    given = [name for name in fourth.names if name]
    if not given or not all(map(_WEIGHT.fullmatch, given)):
        return False
    if "" in fourth.names or not all(map(str.isdecimal, given)):
        return True
    if all(map(str.isdecimal, inputs.names)):  # a transducer printed without its symbol tables
        return False
    raise FileError(
        f"{given[0]!r} could be the arc's output, or its weight in an acceptor",
        where=Location(file, int(lines[0])),
        hint=f"For an output, add the weight 0 after it. For a weight, write {given[0]}.0.",
    )
