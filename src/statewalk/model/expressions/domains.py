"""The types of variables and parameters: which values each may hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from statewalk.model.errors import USE_A_CLASS, ModelError, did_you_mean
from statewalk.model.expressions.evaluate import simplified
from statewalk.model.expressions.operators import Kind, Value
from statewalk.model.expressions.text import value_text
from statewalk.model.expressions.tree import Constant, Expression, all_of, any_of

INTEGER = r"[-+]?(?:[0-9][0-9_]{0,1299}|0[xX][0-9a-fA-F]{1,1024})"

_RANGE = re.compile(rf"\s*({INTEGER})?\s*\.\.\s*({INTEGER})?\s*")
_TYPES_OF_A_CLASS = "list", "dict", "map", "set", "array", "float", "double", "decimal", "real"
_KINDS: dict[str, Kind] = {
    "int": int,
    "integer": int,
    "bool": bool,
    "boolean": bool,
    "str": str,
    "string": str,
}


@dataclass(frozen=True, slots=True)
class Domain:
    """All values of a kind, the integers of a range (ends included), or listed choices."""

    kind: Kind
    low: int | None = None
    high: int | None = None
    choices: tuple[Value, ...] = ()

    def __str__(self) -> str:
        if self.choices:
            return f"[{', '.join(map(value_text, self.choices))}]"
        if self.low is None and self.high is None:
            return self.kind.__name__
        return "..".join("" if end is None else str(end) for end in (self.low, self.high))

    def __contains__(self, value: object) -> bool:
        if type(value) is not self.kind:
            return False
        if self.choices:
            return value in self.choices
        return not isinstance(value, int) or self.nearest(value) == value

    @property
    def size(self) -> int | None:
        """How many values there are, or None for no end of them."""
        if self.low is not None and self.high is not None:
            return self.high - self.low + 1
        return len(self.values) or None

    @property
    def values(self) -> Sequence[Value]:
        """Every value, or none where there is no end of them."""
        if self.low is not None and self.high is not None:
            return range(self.low, self.high + 1)
        return self.choices or ((False, True) if self.kind is bool else ())

    @property
    def simplest(self) -> Value:
        """The first choice, the number nearest to zero, false, or the empty string."""
        if self.choices:
            return self.choices[0]
        return self.nearest(0) if self.kind is int else self.kind()

    def nearest(self, number: int) -> int:
        if self.low is not None and number < self.low:
            return self.low
        return self.high if self.high is not None and number > self.high else number

    def holds(self, value: Expression) -> Expression:
        """The condition that a value of the right kind is one of these."""
        if self.choices:
            return any_of(simplified("==", value, Constant(each)) for each in self.choices)
        ends = (">=", self.low), ("<=", self.high)
        return all_of(simplified(side, value, Constant(at)) for side, at in ends if at is not None)


DomainLike = Domain | str | range | Sequence[Value] | Kind


def domain_of(declared: DomainLike) -> Domain:
    """A domain from `"0..9"`, `"1.."`, `"int"`, `int`, a range, or a list of choices."""
    if isinstance(declared, Domain):
        return declared
    if isinstance(declared, type):
        declared = declared.__name__
    if isinstance(declared, range) and declared.step == 1:
        declared = f"{declared.start}..{declared.stop - 1}"
    if isinstance(declared, str):
        if domain := named_domain(declared):
            return domain
        raise ModelError(
            f"{declared!r} is not a type",
            hint=f"{did_you_mean(declared, _KINDS, most_listed=0)} A type is int, bool, str, "
            "a range such as 0..9, or a list of choices.".strip()
            + f" {USE_A_CLASS}" * declared.lower().startswith(_TYPES_OF_A_CLASS),
        )
    kinds = {type(choice) for choice in declared}
    if len(kinds) != 1 or not kinds <= set(_KINDS.values()):
        raise ModelError("choices must be one or more values: all integers or all strings")
    return Domain(kinds.pop(), choices=tuple(dict.fromkeys(declared)))


def named_domain(text: str) -> Domain | None:
    """The domain that a type's name or a range spells, if it spells one."""
    if kind := _KINDS.get(text.strip().lower()):
        return Domain(kind)
    if not (ends := _RANGE.fullmatch(text)) or not any(ends.groups()):
        return None
    low, high = (None if end is None else integer_of(end) for end in ends.groups())
    if low is not None and high is not None and low > high:
        raise ModelError(f"the range {text} is empty", hint=f"Write {high}..{low}.")
    return Domain(int, low, high)


def integer_of(text: str) -> int:
    return int(text.replace("_", ""), 16 if "x" in text.lower() else 10)
