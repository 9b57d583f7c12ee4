"""Transitions as users write them, and their expansion into one row for each state."""

from array import array
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from statewalk.model.arrays import Ints
from statewalk.model.columns import BLANK
from statewalk.model.errors import LimitError, Location

MAX_TRANSITIONS = 20_000_000

EVERY_STATE = BLANK
"""In `source`, before expansion: the rule was written with `from: "*"`."""

STAY = BLANK
"""In `target`, before expansion: the rule leads back to each of its sources."""

OTHERWISE = -1
"""In `rule`: the row comes from the model's `otherwise`."""


class Rows(NamedTuple):
    """Transitions as parallel arrays. `rule` numbers what the user wrote, in order."""

    source: Ints
    input: Ints
    target: Ints
    output: Ints
    line: Ints
    rule: Ints

    def take(self, chosen: np.ndarray) -> "Rows":
        return Rows(*(column[chosen] for column in self))

    def cells(self, input_count: int) -> np.ndarray:
        return self.source.astype(np.int64) * input_count + self.input


class RowStore:
    """Collects rows, one at a time or by the million."""

    def __init__(self) -> None:
        self._blocks: list[Rows] = []
        self._singles = array("i")

    def add(self, *row: int) -> None:
        self._singles.extend(row)

    def add_block(self, rows: Rows) -> None:
        self._close_singles()
        self._blocks.append(rows)

    def rows(self) -> Rows:
        self._close_singles()
        return joined(*self._blocks)

    def _close_singles(self) -> None:
        self._blocks.append(Rows(*np.array(self._singles, np.int32).reshape(-1, 6).T))
        self._singles = array("i")


def joined(*blocks: Rows) -> Rows:
    return Rows(*(np.concatenate(parts, dtype=np.int32) for parts in zip(*blocks, strict=True)))


def refuse_too_many(count: int, where: Location) -> None:
    if count > MAX_TRANSITIONS:
        raise LimitError(
            f"the model would have {count:,} transitions, past the limit of {MAX_TRANSITIONS:,}",
            where=where,
        )


def with_wildcards_spread(
    rows: Rows, shape: tuple[int, int], where: Location, *, conditional: Collection[int] = ()
) -> Rows:
    """Copy each `"*"` row to every state that has no transition of its own on that input.

    Rules listed as `conditional` do not always apply, so they leave the `"*"` row in place.
    """
    wild = rows.source == EVERY_STATE
    if not wild.any():
        return rows
    state_count, input_count = shape
    copies = np.where(wild, state_count, 1)
    refuse_too_many(int(copies.sum()), where)
    own = rows.take(~wild & ~np.isin(rows.rule, list(conditional))).cells(input_count)
    spread = rows.take(np.repeat(np.arange(len(wild)), copies))
    copied = spread.source == EVERY_STATE
    spread.source[copied] = np.tile(np.arange(state_count), np.count_nonzero(wild))
    return spread.take(~(copied & np.isin(spread.cells(input_count), own)))


def with_gaps_filled(
    rows: Rows,
    shape: tuple[int, int],
    where: Location,
    *,
    target: int | None,
    output: int,
    conditional: Collection[int] = (),
) -> Rows:
    """Add a row wherever a state has none for an input, or has a `conditional` one.

    With no `target`, it stays put.
    """
    refuse_too_many(shape[0] * shape[1], where)
    missing = np.ones(shape, dtype=np.bool_)
    missing[rows.source, rows.input] = False
    guarded = rows.take(np.isin(rows.rule, list(conditional)))
    missing[guarded.source, guarded.input] = True
    source, symbol = np.nonzero(missing)
    rest = source if target is None else target, output, where.line or 0, OTHERWISE
    return joined(rows, Rows(*np.broadcast_arrays(source, symbol, *rest)))


def repeats(rows: Rows, *, distinct: Collection[int]) -> np.ndarray:
    """The rows that say just what an earlier one does, leaving out the `distinct` rules."""
    marks = np.where(np.isin(rows.rule, list(distinct)), rows.rule, -1)
    keys = np.stack((rows.source, rows.input, rows.target, rows.output, marks))
    order = np.lexsort(keys)
    return np.sort(order[1:][~np.diff(keys[:, order]).any(axis=0)])
