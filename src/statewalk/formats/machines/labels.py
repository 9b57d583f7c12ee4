"""The `input / output` labels of diagrams, and lists of names in one cell."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from statewalk.model.arrays import Ints
from statewalk.model.columns import Column, spread
from statewalk.model.errors import Location
from statewalk.model.outputs import QUIET
from statewalk.model.rows import refuse_too_many
from statewalk.model.words import counted

# Bracketed text is matched first, so that a separator inside `SYN(V,0)` is passed over.
_BRACKETED = r"\([^()]*+\)|\[[^][]*+\]|\{[^{}]*+\}|<[^<>]*+>"
_ALTERNATIVES = re.compile(rf"{_BRACKETED}|(,|\s\|\s)")
_BARS = re.compile(rf"{_BRACKETED}|(\s\|\s)")
_LISTED = re.compile(rf"""{_BRACKETED}|','|","|(,)""")
_COMMAS = re.compile(rf"{_BRACKETED}|([,;])")
_SLASHES = re.compile(rf"{_BRACKETED}|(/)")
_WORD = re.compile(rf"(?:{_BRACKETED}| (?=\()|\S)++")
_PATH = re.compile(r"\b(?:GET|HEAD|POST|PUT|PATCH|DELETE) /[^\s\d]|\w://")
_NEGATED = re.compile(r"[\^¬][^\s,][^\^¬]*$")
_CODE = re.compile(r"\(\)|=|\+\+|--")

# How a label was read where the file does not settle it, and how to have it read otherwise.
_WRAPPED = "a line break only wraps the text", "For several inputs, put ' | ' between them."
_PROSE = "a comma is part of the input's name", "For several inputs, put ' | ' between them."
_LIST = "a comma separates inputs", "For one input, write 'and' in its place."
_NAME = "a '/' is part of the input's name", "For an output, put spaces around it."
_OUTPUT = (
    "the expected output follows a '/'",
    "For one input, write 'or' in its place.",
)


class Label(NamedTuple):
    input: str
    output: str | None
    """None accepts any."""


class LabelReader:
    """Splits the labels of one file, but only where the file shows that they are not prose.

    In a file that a tool has `generated`, every comma and slash separates.
    """

    def __init__(self, labels: Iterable[str], *, generated: bool = False) -> None:
        self._labels, self._generated = set(filter(None, map(str.strip, labels))), generated
        self._all_have_outputs = generated or all(
            "/" in label[1:] and not _PATH.search(label) for label in self._labels
        )
        self._guesses: dict[tuple[str, str], dict[str, None]] = {}

    def steps(self, label: str) -> list[Label]:
        """What a label says: `a / x`, `a, b / x`, `a | b / x`, or `a/x` and `b/y` together."""
        lines = [line for line in map(str.strip, label.split("\n")) if line]
        text = " ".join(lines)
        if lines[1:] and (self._all_divide(lines) or all(map(self._alone, lines))):
            return [step for line in lines for step in self.steps(line)]
        parts = _split(_ALTERNATIVES, text) if text.count("/") > 1 else []
        if (
            parts[1:]
            and self._all_divide(parts)
            and all(len(_split(_SLASHES, x)) == 2 for x in parts)
        ):
            return [step for part in parts for step in self.steps(part)]
        slash = self._divider(text)
        if slash < 0:
            if lines[1:] and not any(line.endswith((",", "|")) for line in lines):
                self._guessed(_WRAPPED, text)
            if re.search(r"\w/\w", re.sub(_BRACKETED, " ", text)) and not _PATH.search(text):
                self._guessed(_NAME, text)
            return [Label(name, None) for name in self._inputs(text, has_output=False)]
        output = text[slash + 1 :].strip()
        if slash and output and not (self.mostly_outputs or _CODE.search(output)):
            self._guessed(_OUTPUT, text)
        names = self._inputs(text[:slash].strip(), has_output=True)
        return [Label(name, output or QUIET) for name in names]

    def notes(self) -> list[str]:
        """On the labels so far whose reading was a guess."""
        return [
            f"In {counted(len(labels), 'label')}{', such as' if len(labels) > 1 else ','} "
            f"{next(iter(labels))!r}, {reading}. {otherwise}"
            for (reading, otherwise), labels in self._guesses.items()
        ]

    @cached_property
    def mostly_outputs(self) -> bool:
        """Whether half of the labels or more plainly have an output."""
        return self._all_have_outputs or 2 * self._plain_outputs >= len(self._labels)

    @cached_property
    def _plain_outputs(self) -> int:
        return sum(
            bool(re.search(r"(?m)\s/(?:\s|$)|^[^\s/]+/(?:\S+$|\Z)", x)) for x in self._labels
        )

    @cached_property
    def _known(self) -> set[str]:
        """The inputs that have a label to themselves."""
        plain = (label for label in self._labels if label.count("/") < 2)
        return {label.partition("/")[0].strip() for label in plain}

    @cached_property
    def _has_prose(self) -> bool:
        return not all(_WORD.fullmatch(name) for name in self._known if name and "," not in name)

    def _alone(self, piece: str) -> bool:
        return (len(piece) == 1 and piece not in "/|") or piece in self._known

    def _all_divide(self, pieces: Sequence[str]) -> bool:
        """Whether each has an output of its own."""
        return all(self._divider(piece) > 0 for piece in pieces)

    def _divider(self, text: str) -> int:
        """Where the `/` between input and output is, or -1."""
        if "/" not in text or (text[0] == "/" and not re.search(r"\w", text)):
            return -1
        if self._all_have_outputs:
            return _dividing_slash(text, self._known)
        slashes = [mark.start() for mark in _SLASHES.finditer(text) if mark[1]]
        for at in slashes:
            if not (text[at - 1 : at].strip() or text[at + 1 : at + 2].strip()):
                return at
        if not slashes or _PATH.search(text):
            return -1
        before, after = text[: slashes[0]].strip(), text[slashes[0] + 1 :].strip()
        is_code = _CODE.search(after) if before else re.fullmatch(r"\w+\(\)|\w+ ?:?= ?\w+", after)
        if not after or is_code or before.endswith("]"):
            return slashes[0]
        if before in self._labels and after not in self._labels and self._plain_outputs:
            return slashes[0]
        terse = before and not self._has_prose and _WORD.fullmatch(after)
        return slashes[0] if terse or self.mostly_outputs else -1

    def _inputs(self, text: str, *, has_output: bool) -> list[str]:
        if "," not in text and "|" not in text:
            return [text] if text else []
        if self._generated:
            return _split(_ALTERNATIVES, text) or [text]
        names = []
        for part in _split(_BARS, text):
            pieces = [part] if _NEGATED.match(part) else _split(_LISTED, part)
            is_list = all(self._alone(piece) or _WORD.fullmatch(piece) for piece in pieces)
            is_list &= not any(re.search(r"\w(?:\+\+|--)$", piece) for piece in pieces)
            if pieces[1:] and not (is_list and (has_output or all(map(self._alone, pieces)))):
                self._guessed(_LIST if is_list else _PROSE, part)
            names += pieces if pieces and is_list else [part]
        return names

    def _guessed(self, reading: tuple[str, str], label: str) -> None:
        self._guesses.setdefault(reading, {})[label] = None


def only_output(label: str) -> Label:
    """The step of a label that has no input, such as `/ ok`."""
    return Label("", label.replace("\n", " ").strip().lstrip("/ ") or None)


def named_after_targets(
    steps: Sequence[Sequence[Label]], codes: Ints, target_of: Callable[[int], str]
) -> tuple[list[Sequence[Label]], Ints, list[int]]:
    """The steps and codes with an input for each arrow that has none, and those arrows."""
    is_bare = np.array([bool(each) and not each[0].input for each in steps], np.bool_)
    arrows, codes = np.flatnonzero(is_bare[codes]).tolist(), codes.copy()
    named = [[] if bare else each for each, bare in zip(steps, is_bare, strict=True)]
    for arrow in arrows:
        named.append([Label(target_of(arrow), steps[codes[arrow]][0].output)])
        codes[arrow] = len(named) - 1
    return named, codes, arrows


def unlabelled_note(lines: Sequence[int]) -> list[str]:
    return [
        f"An arrow with no label is an input named after its target: {counted(len(lines), 'arrow')}"
        f", from line {line}."
        for line in lines[:1]
    ]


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
    eager = LabelReader([], generated=True)
    return label.count("/") == (step.output is not None) and eager.steps(label) == [step]


def label_of(step: Label) -> str:
    return step.input if step.output is None else f"{step.input} / {step.output}"


def listed_names(cell: str) -> list[str]:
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
    """The plainest text that `listed_names` reads as these names."""
    plain = ", ".join(names)
    if plain.isprintable() and listed_names(plain) == list(names):
        return plain
    return json.dumps(list(names), ensure_ascii=False)
