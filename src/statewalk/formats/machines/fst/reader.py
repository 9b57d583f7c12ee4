"""Reads OpenFST's text format, as `fstprint` writes it. Weights are ignored."""

import re
from pathlib import Path

import numpy as np

from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column
from statewalk.model.errors import FileError, Location, ModelError
from statewalk.model.outputs import QUIET

_EPSILONS = ("<eps>", "<epsilon>", "@0@")
_WEIGHT = re.compile(r"(?i)[-+]?(?:(?:\d++\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)")


def read_fst_model(text: str, file: str) -> ModelBuilder:
    builder = ModelBuilder(Path(file).name.partition(".")[0], file=file)
    arcs: list[str] = []
    lines: list[int] = []
    for line, content in enumerate(text.split("\n"), 1):
        fields = content.split()
        weight = fields.pop() if len(fields) in (2, 5) else "0"
        if len(fields) > 4 or (weight != "0" and not _WEIGHT.fullmatch(weight)):
            raise FileError(
                f"not a line of OpenFST text: {content.strip()[:60]!r}",
                where=Location(file, line),
                hint="A line is 'source target input output [weight]', or 'final-state [weight]'.",
            )
        if len(fields) > 1:
            arcs += fields if len(fields) == 4 else [*fields, ""]
            lines.append(line)
        elif fields:
            builder.state(fields[0], line=line)
            if "inf" not in weight.lower():  # an infinite weight means not final
                builder.final(fields[0], line=line)
    source, target, symbol, output = (Column.of(arcs[field::4]) for field in range(4))
    for code in (code for code, name in enumerate(symbol.names) if name in _EPSILONS):
        raise ModelError(
            "the arc takes no input, and every transition of a test needs one",
            where=Location(file, lines[np.argmax(symbol.codes == code)]),
            hint="Remove such arcs with fstrmepsilon.",
        )
    output = output.renamed(lambda name: QUIET if name in _EPSILONS else name or None)
    builder.columns(source, symbol, target, output, np.array(lines, np.int32))
    return builder.initial(text.split(maxsplit=1)[0])
