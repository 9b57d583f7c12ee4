"""Which tests of a suite a run is for."""

import re
from collections.abc import Collection, Iterable

from statewalk.model.errors import OptionError
from statewalk.model.words import counted


def selected_numbers(count: int, only: Iterable[int], shard: str | None) -> Collection[int]:
    """Of tests numbered from 1: those asked for, or all, that fall to the shard `I/N`."""
    numbers = range(1, count + 1)
    wanted = set(only)
    if absent := sorted(number for number in wanted if number not in numbers):
        raise OptionError(f"there is no test {absent[0]}: the suite has {counted(count, 'test')}")
    if shard is not None:
        parts = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", shard)
        if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
            raise OptionError(
                f"{shard!r} is not a shard", hint="Write I/N, where I is from 1 to N, as in 2/4."
            )
        # Neighbouring tests are alike in length, so dealing them out in turn is even.
        numbers = numbers[int(parts[1]) - 1 :: int(parts[2])]
    chosen = {number for number in wanted if number in numbers} if wanted else numbers
    if not chosen:
        raise OptionError(
            f"shard {shard} has no tests to run: the suite has {counted(count, 'test')}",
            hint="Use fewer shards.",
        )
    return chosen
