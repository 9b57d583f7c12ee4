"""What may stand in an expected reply in place of a value, and how replies are compared."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from math import isclose
from typing import Any, Literal, NamedTuple, TypeAlias

from statewalk.model.outputs import paired
from statewalk.model.structures import (
    ATOMS,
    Raised,
    Record,
    Shown,
    Symbol,
    Unordered,
    name_of,
    shown,
    structure,
)
from statewalk.semantics.classes.mistakes import raised_in_model

Source: TypeAlias = Literal["python", "json", "text"]
"""How a reply came. JSON and text cannot tell all of Python's types apart."""

_LONGEST_SHOWN = 200


@dataclass(frozen=True, repr=False)
class SuchThat(Shown):
    test: Callable[[Any], object]
    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False, eq=False)
class OneOf(Shown):
    options: list[Any]

    def __repr__(self) -> str:
        return f"one_of({shown(self.options)[1:-1]})"


ANY: Any = SuchThat(lambda _: True, "ANY")
"""Stands for any value in an expected reply."""


def such_that(test: Callable[[Any], object] | type) -> Any:
    """Stands for any value that passes a test, or that is of a type: `such_that(str)`."""
    text = f"such_that({getattr(test, '__name__', '').replace('<lambda>', '') or '...'})"
    if isinstance(test, type):
        return SuchThat(lambda value: _is_a(value, test), text)
    return SuchThat(test, text)


def about(number: float, *, within: float = 0.0) -> Any:
    """Stands for any number that is this one but for rounding, or `within` so much of it."""
    return SuchThat(
        lambda value: type(value) in (int, float) and isclose(value, number, abs_tol=within),
        f"about({number!r})",
    )


def one_of(first: object, second: object, *others: object) -> Any:
    """Stands for any of these. If the model must know which it was, use `choose`."""
    return OneOf(structure([first, second, *others]))


def unordered(items: Iterable[object]) -> Any:
    """Stands for a list, tuple or set of just these items, in any order."""
    return Unordered(structure(list(items)))


def _is_a(value: object, kind: type) -> bool:
    if isinstance(value, Record):
        return value._type == kind.__name__
    if isinstance(value, Symbol):
        return value.text.startswith(f"{kind.__name__}.")
    return type(value) is (frozenset if kind is set else kind) or (
        type(value) is not bool and isinstance(value, kind)
    )


class Difference(NamedTuple):
    path: str
    """Such as `['orders'][1].total`. It is empty for the reply as a whole."""
    problem: str

    def __str__(self) -> str:
        return f"at {self.path}: {self.problem}" if self.path else self.problem


def difference(expected: Any, reply: Any, source: Source = "python") -> Difference | None:
    """The first place at which a reply is not as expected, in value or in type."""
    kind = type(expected)
    if kind is type(reply) and kind in ATOMS:
        same = expected == reply or (expected != expected and reply != reply)  # NaN
    elif kind is SuchThat:
        same = _passes(expected, reply, source)
    elif kind is OneOf:
        same = any(difference(each, reply, source) is None for each in expected.options)
    elif kind is Unordered and type(reply) in (list, tuple, frozenset):
        return _unpaired(expected.items, list(reply), source)
    elif kind is frozenset and type(reply) is (list if source == "json" else frozenset):
        return _unpaired(sorted(expected, key=shown), list(reply), source)
    elif (pairs := parts(expected, reply, source)) is not None:
        for step, ours, theirs in pairs:
            if ours is MISSING or theirs is MISSING:
                problem = f"unexpected {_brief(theirs)}" if ours is MISSING else "nothing"
                return Difference(step, problem + f", not {_brief(ours)}" * (theirs is MISSING))
            if found := difference(ours, theirs, source):
                return Difference(step + found.path, found.problem)
        return None
    elif kind is Raised and type(reply) is Raised:
        same = expected.names[0] in reply.names
    elif source == "json":
        same = _is_json_of(expected, reply)
    else:
        same = (kind is type(reply) and expected == reply) or (
            source == "text" and shown(reply) in (shown(expected), _bare(expected, reply))
        )
    return None if same else Difference("", f"{_brief(reply)}, not {_brief(expected)}")


MISSING: Any = object()


def parts(expected: Any, reply: Any, source: Source) -> Iterator[tuple[str, Any, Any]] | None:
    """The parts that go together, each after the step to it. None if the two differ in kind."""
    kind, json = type(expected), source == "json"
    ours: dict[Any, Any]
    if kind in (list, tuple) and type(reply) is (list if json else kind):
        ours, theirs = dict(enumerate(expected)), dict(enumerate(reply))
    elif kind is Record and type(reply) is Record and expected._type == reply._type:
        return _joined(vars(expected), vars(reply), ".{}")
    elif kind is Record and json and type(reply) is dict:
        ours, theirs = vars(expected), reply
    elif kind is dict and type(reply) is dict:
        # Keys go by their text, as Python takes 1, 1.0 and True for one key.
        ours = {shown(name_of(key) if json else key): each for key, each in expected.items()}
        return _joined(ours, {shown(key): each for key, each in reply.items()}, "[{}]")
    else:
        return None
    return _joined(ours, theirs, "[{!r}]")


def _joined(ours: Any, theirs: Any, step: str) -> Iterator[tuple[str, Any, Any]]:
    for key in ours | theirs:
        yield step.format(key), ours.get(key, MISSING), theirs.get(key, MISSING)


def _passes(pattern: SuchThat, reply: Any, source: Source) -> bool:
    if pattern is ANY or type(reply) is Raised:
        return type(reply) is not Raised
    try:
        return bool(pattern.test(reply)) or (source == "text" and type(reply) is Symbol)
    except Exception as error:
        if not _is_about_the_reply(error, reply):
            raise raised_in_model(error, f"while it judged the reply {_brief(reply)}") from error
        return source == "text" and type(reply) is Symbol


def _is_about_the_reply(error: Exception, reply: Any) -> bool:
    """Whether a test broke on a value of another kind, as `None > 0` does, and not on a typo."""
    if isinstance(error, AttributeError):
        kinds = list, tuple, dict, frozenset, Record
        return error.obj is reply or type(error.obj) in ATOMS or type(error.obj) in kinds
    return isinstance(error, TypeError | ValueError | LookupError | AssertionError)


def _unpaired(expected: list[Any], items: list[Any], source: Source) -> Difference | None:
    taken_by = paired(
        len(expected), len(items), lambda x, y: not difference(expected[x], items[y], source)
    )
    placed = set(taken_by.values())
    missing = [each for number, each in enumerate(expected) if number not in placed]
    extra = [each for index, each in enumerate(items) if index not in taken_by]
    if len(missing) == len(extra) == 1 and (found := difference(missing[0], extra[0], source)):
        index = next(index for index in range(len(items)) if index not in taken_by)
        return Difference(f"[{index}]{found.path}", found.problem)
    if missing:
        return Difference("", f"it lacks {_brief(missing[0])}")
    return Difference("", f"it has {_brief(extra[0])} too") if extra else None


def _is_json_of(expected: Any, reply: Any) -> bool:
    if type(expected) is float:
        return type(reply) is int and reply == expected
    has_its_own = type(expected) in (str, int, bool, type(None), list, tuple, dict, frozenset)
    return not has_its_own and reply == name_of(expected)


def _bare(expected: Any, reply: Any) -> str | None:
    """In a suite of one's own, `ok` will do for `'ok'`."""
    return name_of(expected) if type(reply) is Symbol else None


def _brief(value: Any) -> str:
    text = shown(value)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def is_open(expected: Any) -> bool:
    """Whether several different replies fit it."""
    if isinstance(expected, Record):
        expected = vars(expected)
    if isinstance(expected, dict):
        expected = list(expected.values())
    if isinstance(expected, list | tuple | frozenset):
        return any(map(is_open, expected))
    return isinstance(expected, SuchThat | OneOf | Unordered)
