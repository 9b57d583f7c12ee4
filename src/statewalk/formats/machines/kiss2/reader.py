"""Reads KISS2, the state tables of logic synthesis. Each pattern of input bits is one input."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column
from statewalk.model.errors import FileError, LimitError, Location, did_you_mean
from statewalk.model.outputs import DONT_CARE
from statewalk.model.words import counted

MAX_INPUT_BITS = 62
MAX_EXPANDED = 4_000_000

_ANY_STATE = ("*", "-", "ANY")
_BITS = re.compile("[01-]+")
_READ = (".i", ".o", ".p", ".r")
_ENDS = (".e", ".end", ".end_kiss")
# Names, counts and state codes, which say nothing of behaviour.
_SKIPPED = (".s", ".ilb", ".ob", ".model", ".inputs", ".outputs", ".start_kiss", ".code", ".type")


class _Row(NamedTuple):
    cube: str
    source: str
    target: str
    output: str
    line: int


def read_kiss2_model(text: str, file: str) -> ModelBuilder:
    rows, directives = _parse(text, file)
    builder = ModelBuilder(Path(file).stem, file=file).dont_care()
    if ".r" in directives:
        builder.initial(directives[".r"][0], line=directives[".r"][1])
    if not rows:
        return builder
    _check_against_header(rows, directives, file)
    ends = (state for row in rows for state in (row.source, row.target))
    states = [state for state in dict.fromkeys(ends) if state not in _ANY_STATE]
    # A don't-care next state leaves the input unspecified.
    if unsent := [r.line for r in rows if r.target in _ANY_STATE and r.output.strip(DONT_CARE)]:
        builder.note(
            f"No test takes the {counted(len(unsent), 'row')} with an output but no next state, "
            f"as on line {unsent[0]}."
        )
    rows = [row for row in rows if row.target not in _ANY_STATE]
    _refuse_blow_up(rows, len(states), file)
    if ".r" not in directives and rows and rows[0].source in _ANY_STATE:
        builder.initial(rows[0].target)
        builder.note(
            f"There is no .r line, so {rows[0].target!r} is assumed to be the initial state."
        )
    rows = [
        row._replace(source=state)
        for row in rows
        for state in (states if row.source in _ANY_STATE else [row.source])
    ]
    if rows:
        _add_expanded(builder, rows)
    return builder


def _parse(text: str, file: str) -> tuple[list[_Row], dict[str, tuple[str, int]]]:
    rows, directives, ended = [], dict[str, tuple[str, int]](), False
    for line, content in enumerate(text.split("\n"), 1):
        match content.partition("#")[0].split():
            case []:
                pass
            case [name, *values] if name.startswith("."):
                _add_directive(directives, name.lower(), values, Location(file, line))
                ended |= name.lower() in _ENDS
            case _ if ended:
                raise FileError(
                    "this stands after the line that ends the table",
                    where=Location(file, line),
                    hint="Keep one machine in a file, with .e as its last line.",
                )
            case [cube, source, target, output] if _BITS.fullmatch(cube + output):
                rows.append(_Row(cube, source, target, output, line))
            case [cube, source, target] if directives.get(".o", "x")[0] == "0":
                rows.append(_Row(cube, source, target, "", line))
            case _:
                raise FileError(
                    f"not a KISS2 row: {content.strip()[:60]!r}",
                    where=Location(file, line),
                    hint="A row is input bits, state, next state and output bits: 0-1 s0 s1 10",
                )
    return rows, directives


def _add_directive(
    directives: dict[str, tuple[str, int]], name: str, values: list[str], where: Location
) -> None:
    if name not in (known := (*_READ, *_ENDS, *_SKIPPED)):
        hint = did_you_mean(name, known, most_listed=len(known))
        raise FileError(f"unknown directive {name!r}", where=where, hint=hint)
    if name not in _READ:
        return
    if len(values) != 1:
        raise FileError(f"{name} takes one value", where=where)
    value, line = directives.setdefault(name, (values[0], where.line or 0))
    if value != values[0]:
        raise FileError(f"{name} is already {value!r}, on line {line}", where=where)


def _check_against_header(
    rows: list[_Row], directives: dict[str, tuple[str, int]], file: str
) -> None:
    def declared(name: str, default: int) -> int:
        value, line = directives.get(name, (str(default), 0))
        if not re.fullmatch("[0-9]{1,12}", value):
            raise FileError(f"{name} must be a number, not {value!r}", where=Location(file, line))
        return int(value)

    inputs, outputs = declared(".i", len(rows[0].cube)), declared(".o", len(rows[0].output))
    for row in rows:
        if (len(row.cube), len(row.output)) != (inputs, outputs) or not _BITS.fullmatch(row.cube):
            raise FileError(
                f"the row must have {inputs} input bits and {outputs} output bits",
                where=Location(file, row.line),
            )
    if (promised := declared(".p", len(rows))) > len(rows):
        raise FileError(
            f".p promises {promised:,} rows, but there are {len(rows):,}",
            where=Location(file, directives[".p"][1]),
            hint="Check that the file is whole, or correct .p.",
        )
    if inputs > MAX_INPUT_BITS:
        message = f"{inputs:,} input bits are past the limit of {MAX_INPUT_BITS}"
        raise LimitError(message, where=Location(file, rows[0].line))


def _refuse_blow_up(rows: list[_Row], state_count: int, file: str) -> None:
    sizes = [(state_count if r.source in _ANY_STATE else 1) << r.cube.count("-") for r in rows]
    if sum(sizes) > MAX_EXPANDED:
        raise LimitError(
            f"the wildcards expand to {sum(sizes):,} transitions, "
            f"past the limit of {MAX_EXPANDED:,}",
            where=Location(file, rows[sizes.index(max(sizes))].line),
            hint="Fix the value of input bits that do not matter to the test.",
        )


def _add_expanded(builder: ModelBuilder, rows: list[_Row]) -> None:
    cubes, sources, targets, outputs, lines = zip(*rows, strict=True)
    patterns = {cube: _patterns(cube) for cube in set(cubes)}
    origin = np.repeat(np.arange(len(rows)), [len(patterns[cube]) for cube in cubes])
    values, codes = np.unique(
        np.concatenate([patterns[cube] for cube in cubes]), return_inverse=True
    )
    names = [format(value, f"0{len(cubes[0])}b") for value in values.tolist()]
    source, target, output = (
        Column.of(cells).renamed(lambda name: name or None).take(origin)
        for cells in (sources, targets, outputs)
    )
    symbols = Column(names, codes.astype(np.int32))
    output = _outputs_joined(source, symbols, target, output)
    builder.columns(source, symbols, target, output, np.array(lines, np.int32)[origin])


def _outputs_joined(source: Column, symbols: Column, target: Column, output: Column) -> Column:
    """Rows that cover the same step all hold, so `1-` and `-0` there come to `10`."""
    if not any(DONT_CARE in name for name in output.names):
        return output
    keys = np.stack([source.codes, symbols.codes, target.codes])
    order = np.lexsort(keys)
    step = np.empty(len(order), np.int64)
    step[order] = np.append(0, np.diff(keys[:, order]).any(axis=0).cumsum())
    shared = np.flatnonzero(np.bincount(step)[step] > 1)
    pairs = list(zip(step[shared].tolist(), output.take(shared).cells(), strict=True))
    joined: dict[int, str | None] = {}
    for key, name in pairs:
        joined[key] = (so_far := joined.get(key, name)) and _both(so_far, name)
    changed = Column.of([joined[key] or name for key, name in pairs])
    codes = output.codes.copy()
    codes[shared] = changed.codes + len(output.names)
    return Column([*output.names, *changed.names], codes)


@lru_cache(4096)
def _both(first: str, second: str) -> str | None:
    """The pattern of the replies that fit both, or None if they contradict each other."""
    places = [{*pair} - {DONT_CARE} or {DONT_CARE} for pair in zip(first, second, strict=True)]
    return None if any(len(bits) > 1 for bits in places) else "".join(map(set.pop, places))


def _patterns(cube: str) -> np.ndarray:
    """Every input that a pattern such as `1-0` stands for, as numbers in rising order."""
    values = np.array([int(cube.replace("-", "0"), 2)], np.int64)
    for place, bit in enumerate(reversed(cube)):
        if bit == "-":
            values = np.concatenate((values, values | (1 << place)))
    return values
