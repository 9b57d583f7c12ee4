"""Times as logs spell them, read only to put events in order."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from functools import cache

import numpy as np

from statewalk.model.arrays import Floats

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_CLOCK = re.compile(
    r"(?<!\d)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?",
    re.IGNORECASE,
)
DAY = 86_400
_EPOCH = date(1970, 1, 1).toordinal()


def seconds_of(texts: Sequence[str]) -> Floats:
    """`[time, reading]`: with the day before the month, and after it. NaN where that fails."""
    for read in (_number, _iso):
        try:
            return np.repeat(np.fromiter(map(read, texts), np.float64), 2).reshape(-1, 2)
        except ValueError:
            continue
    return np.array(list(map(_any_spelling, texts)), np.float64)


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _iso(text: str) -> float:
    time = datetime.fromisoformat(text)
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def _any_spelling(text: str) -> tuple[float, float]:
    clock = 0.0
    if found := _CLOCK.search(text):
        hour, minute, second, half, sign, zone_hours, zone_minutes = found.groups()
        hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
        clock = hours * 3600 + int(minute) * 60 + (_number(second) if second else 0)
        if hours > 24 or int(minute) > 59:
            return math.nan, math.nan
        if sign:
            clock -= int(f"{sign}1") * (int(zone_hours) * 3600 + int(zone_minutes or 0) * 60)
        text = f"{text[: found.start()]} {text[found.end() :]}"
    day_first, month_first = _midnights(text)
    return day_first + clock, month_first + clock


@cache
def _midnights(text: str) -> tuple[float, float]:
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th|t)\b|\b(?:at|of)\b", "", text.lower())
    words = [word[:3] for word in re.findall(r"[^\W\d]+", text) if word[:3] not in _WEEKDAYS]
    match words, re.findall(r"\d+", text):
        case [], []:
            return 0, 0
        case [month], [first, second] if month in _MONTHS:
            year, day = (first, second) if len(first) > 2 else (second, first)
            return (_midnight(year, str(_MONTHS.index(month) + 1), day),) * 2
        case [], [digits] if len(digits) == 8:
            return (_midnight(digits[:4], digits[4:6], digits[6:]),) * 2
        case [], [year, month, day] if len(year) == 4:
            return (_midnight(year, month, day),) * 2
        case [], [day, month, year] if "." in text:
            return (_midnight(year, month, day),) * 2
        case [], [first, second, year]:
            return _midnight(year, second, first), _midnight(year, first, second)
    return math.nan, math.nan


def _midnight(year: str, month: str, day: str) -> float:
    try:
        full_year = int(year) + (len(year) <= 2) * (2000 if int(year) < 70 else 1900)
        return (date(full_year, int(month), int(day)).toordinal() - _EPOCH) * DAY
    except (ValueError, OverflowError):
        return math.nan
