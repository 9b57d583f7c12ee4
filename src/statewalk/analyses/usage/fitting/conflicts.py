"""The fewest of some items that cannot hold together."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from statewalk.algorithms.set_cover import exact_cover

_Test: TypeAlias = Callable[[Sequence[int]], bool]


class ConflictingSet(NamedTuple):
    items: list[int]
    """None can be left out."""
    smallest: bool
    """Whether it is proven that no conflict has fewer."""


def smallest_conflict(count: int, consistent: _Test, most_tests: int) -> ConflictingSet:
    """`consistent` judges subsets of `range(count)`, the whole of which is not.

    Every conflict has an item outside each consistent set. So the fewest items that do are
    either a smallest conflict, or the seed of one more such set.
    """
    tests = 0

    def counting(items: Sequence[int]) -> bool:
        nonlocal tests
        tests += 1
        return consistent(items)

    known = _irreducible([], list(range(count)), consistent)
    outside: list[list[int]] = [[] for _ in range(count)]
    seed: list[int] = []
    for number in range(most_tests):
        rest = [item for item in range(count) if item not in seed]
        for item in _left_out(list(seed), rest, counting):
            outside[item].append(number)
        cover = exact_cover(outside)
        if len(seed := sorted(cover.chosen)) >= len(known):
            return ConflictingSet(known, cover.optimal)
        if not counting(seed):
            return ConflictingSet(_irreducible([], seed, consistent), cover.optimal)
        if tests > most_tests:
            break
    return ConflictingSet(known, False)


def _irreducible(kept: list[int], items: list[int], consistent: _Test) -> list[int]:
    """Those of the items that a conflict with `kept` needs (Junker's QuickXplain)."""
    if kept and not consistent(kept):
        return []
    if len(items) == 1:
        return items
    first, second = items[: len(items) // 2], items[len(items) // 2 :]
    from_second = _irreducible(kept + first, second, consistent)
    return _irreducible(kept + from_second, first, consistent) + from_second


def _left_out(kept: list[int], items: list[int], consistent: _Test) -> list[int]:
    """Add to `kept` what items it can take, and return the others."""
    if consistent(kept + items):
        kept += items
        return []
    if len(items) == 1:
        return items
    halves = items[: len(items) // 2], items[len(items) // 2 :]
    return [item for half in halves for item in _left_out(kept, half, consistent)]
