"""Expected replies as sets, to hold against each other and not against a system."""

import re
from dataclasses import replace
from itertools import permutations, product

from statewalk.model.semantics import Expected, Pattern, written
from statewalk.model.structures import name_of
from statewalk.semantics.any_order import AnyOrder
from statewalk.semantics.classes.patterns import ANY, OneOf, difference, is_open
from statewalk.semantics.classes.replies import ExpectedReply, ReplyWithIds, Written
from statewalk.semantics.data.patterns import Replies
from statewalk.semantics.timed.steps import InTurn

STAND_IN = re.compile(r"\?[\w.]+(?:#\d+)?")
"""How a value that the system chooses is written."""
_PREDICATE = re.compile(r"such_that\(|about\(")
_MOST_ORDERED = 4


def alternatives(expected: Expected, *, as_text: bool) -> list[Expected]:
    """With `one_of` and free orders spelt out.

    `as_text` names a class's replies as a model file would.
    """
    if isinstance(expected, InTurn):
        ways = product(*(alternatives(each, as_text=as_text) for each in expected.parts))
        return [_in_turn(replace(expected, parts=parts)) for parts in ways]
    if isinstance(expected, AnyOrder):
        if len(expected.parts) <= _MOST_ORDERED:
            return list(dict.fromkeys(map(_in_order, permutations(expected.parts))))
        return [AnyOrder(tuple(sorted(expected.parts, key=lambda each: str(written(each)))))]
    if not isinstance(expected, ExpectedReply) or isinstance(expected, ReplyWithIds):
        return [None if written(expected) is None else expected]
    value = expected.expected
    if isinstance(value, OneOf):
        return [
            x for each in value.options for x in alternatives(ExpectedReply(each), as_text=as_text)
        ]
    if not as_text or is_open(value):
        return [None if as_text and value is ANY else expected]
    return [name_of(value)]


def _in_turn(whole: InTurn) -> Expected:
    return whole.text if all(isinstance(each, str) for each in whole.parts) else whole


def _in_order(parts: tuple[str | Pattern, ...]) -> Expected:
    own = [x.replies if isinstance(x, Replies) else ((str(x), ()),) for x in parts]
    whole = Replies(tuple(each for replies in own for each in replies))
    is_fixed = all(isinstance(each, str) for _, values in whole.replies for each in values)
    return whole.text if is_fixed else whole


def covers(wide: Expected, narrow: Expected) -> bool:
    """Whether the first allows every reply that the second does."""
    if wide is None or narrow is None or isinstance(wide, str):
        return wide is None or wide == narrow
    text = written(narrow) or ""
    if wide.text == text:
        return True
    if isinstance(wide, ExpectedReply) and isinstance(narrow, ExpectedReply):
        return difference(wide.expected, narrow.expected) is None
    # The text of a pattern is a reply with something unforeseen in each open place.
    return wide.match(Written(text) if isinstance(wide, ExpectedReply) else text) is not None


def runs_code(expected: Expected) -> bool:
    """Whether its text does not say all that it allows."""
    return isinstance(expected, Pattern) and bool(_PREDICATE.search(expected.text or ""))


def chosen_in(expected: Expected) -> list[str]:
    """The stand-ins for the values that the system chooses in this very reply."""
    if isinstance(expected, InTurn):
        return [name for each in expected.parts for name in chosen_in(each)]
    if isinstance(expected, ReplyWithIds):
        return list(expected.new)
    if not isinstance(expected, Pattern) or isinstance(expected, ExpectedReply):
        return []
    text = expected.text or ""
    trials = ((x[0], f"{text[: x.start()]}1{text[x.end() :]}") for x in STAND_IN.finditer(text))
    return [name for name, reply in trials if name in (expected.match(reply) or ())]
