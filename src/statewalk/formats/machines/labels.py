"""The `input / output` labels of diagrams, and lists of names in one cell."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from statewalk.model.arrays import Ints
from statewalk.model.columns import Column, spread
from statewalk.model.errors import Location
from statewalk.model.outputs import QUIET
from statewalk.model.rules import refuse_too_many

# Bracketed text is matched first, so that a separator inside `SYN(V,0)` is passed over.
_BRACKETED = r"\([^()]*+\)|\[[^][]*+\]|\{[^{}]*+\}|<[^<>]*+>"
_ALTERNATIVES = re.compile(rf"{_BRACKETED}|(,|\s\|\s)")
_COMMAS = re.compile(rf"{_BRACKETED}|([,;])")
_SLASHES = re.compile(rf"{_BRACKETED}|(/)")


class Label(NamedTuple):
    input: str
    output: str | None
    """None accepts any."""


class LabelReader:
    """Splits the labels of one file, whose plain labels show how to read those with many `/`."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._inputs = {
            label.partition("/")[0].strip() for label in labels if label.count("/") == 1
        }

    def steps(self, label: str) -> list[Label]:
        """What a label says: `a / x`, `a, b / x`, `a | b / x`, or `a/x` and `b/y` together."""
        lines = [line for line in map(str.strip, label.split("\n")) if line]
        if len(lines) > 1 and (all(line.find("/") > 0 for line in lines) or "/" not in label):
            return [step for line in lines for step in self.steps(line)]
        text = " ".join(lines)
        if text.count("/") > 1:
            parts = _split(_ALTERNATIVES, text)
            if len(parts) > 1 and all(len(_split(_SLASHES, part)) == 2 for part in parts):
                return [step for part in parts for step in self.steps(part)]
        slash = _dividing_slash(text, self._inputs)
        if slash < 0:
            return steps_of(text, None)
        return steps_of(text[:slash], text[slash + 1 :])


def steps_of(inputs: str, output: str | None) -> list[Label]:
    """One step for each of the inputs. An output left empty is silence."""
    if output is not None:
        output = output.strip() or QUIET
    names = _split(_ALTERNATIVES, inputs) if "," in inputs or "|" in inputs else []
    return [Label(name, output) for name in names or [inputs.strip()] if name]


def _dividing_slash(text: str, known_inputs: Collection[str]) -> int:
    if text.count("/") < 2 and "(" not in text:
        return text.find("/")
    slashes = [mark.start() for mark in _SLASHES.finditer(text) if mark[1] and mark.start()]
    after_known = [at for at in slashes if text[:at].strip() in known_inputs]
    spaced = [at for at in slashes if text[at - 1 : at + 2] in (" / ", " /")]
    return next(iter(after_known or spaced or slashes), -1)


def _split(separators: re.Pattern[str], text: str) -> list[str]:
    parts, start = [], 0
    for mark in separators.finditer(text):
        if mark[1]:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    return [part for part in [*parts, text[start:].strip()] if part]


def step_columns(
    steps: Sequence[Sequence[Label]], codes: Ints, where: Location
) -> tuple[np.ndarray, Column, Column]:
    """Edge, input and output for each step of each edge, where edge i has `steps[codes[i]]`."""
    sizes = np.array(list(map(len, steps)), np.int32)
    refuse_too_many(int(sizes[codes].sum()), where)
    edges, entries = spread(sizes, codes)
    inputs = Column.of([step.input for each in steps for step in each])
    outputs = Column.of([step.output or "" for each in steps for step in each])
    return edges, inputs.take(entries), outputs.renamed(lambda name: name or None).take(entries)


def reads_back(step: Label) -> bool:
    """Whether a step's label can only be read as that step."""
    label = label_of(step)
    return label.count("/") == (step.output is not None) and LabelReader([]).steps(label) == [step]


def label_of(step: Label) -> str:
    return step.input if step.output is None else f"{step.input} / {step.output}"


def names_in(cell: str) -> list[str]:
    """The names in `a, b`, `[a, b]`, or a JSON list, which can hold any name."""
    if cell.startswith('["'):
        try:
            names = json.loads(cell)
        except (ValueError, RecursionError):
            names = [None]
        if all(isinstance(name, str) for name in names):
            return list(names)
    bracketed = cell.startswith("[") and cell.endswith("]") and "[" not in cell[1:]
    return _split(_COMMAS, cell[1:-1] if bracketed else cell)


def names_cell(names: Sequence[str]) -> str:
    """The plainest text that `names_in` reads as these names."""
    plain = ", ".join(names)
    if plain.isprintable() and names_in(plain) == list(names):
        return plain
    return json.dumps(list(names), ensure_ascii=False)
