"""Replies as structures, which can be compared, shown, read back and sent to another process.

A structure is made of Python's own values and collections. An object of the user's own type
becomes a `Record`, so the model's class and the system's need only look alike.
"""

import ast
import dataclasses
import sys
from collections import deque
from collections.abc import (
    Callable,
    Hashable,
    ItemsView,
    Iterator,
    KeysView,
    Mapping,
    Sequence,
    Set,
    ValuesView,
)
from dataclasses import dataclass
from enum import Enum
from functools import partial
from types import SimpleNamespace
from typing import Any

from statewalk.model.outputs import output_name
from statewalk.model.semantics import Chosen

ATOMS = frozenset([str, int, float, bool, bytes, type(None)])

_RAISES = "raises "


class Shown:
    """A part of a structure that is shown as its `repr`, and never taken apart."""

    __slots__ = ()


@dataclass(frozen=True, repr=False)
class Symbol(Shown):
    """A value that is known only by its text, such as the member `Color.RED` of an enum."""

    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Raised(Shown):
    names: tuple[str, ...]
    """Of the exception's class, and then of its bases."""

    @classmethod
    def of(cls, kind: type[BaseException]) -> "Raised":
        return cls(tuple(each.__name__ for each in kind.__mro__[:-1]))

    def __repr__(self) -> str:
        return _RAISES + self.names[0]


class Record(SimpleNamespace):
    """An object's public attributes, and the name of its class."""

    __slots__ = ("_type",)

    def __init__(self, name: str, fields: Mapping[str, Any]) -> None:
        super().__init__(**fields)
        self._type = name

    def __reduce__(self) -> tuple[Any, ...]:
        return Record, (self._type, vars(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and shown(self) == shown(other)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self._type)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={shown(value)}" for name, value in vars(self).items())
        return f"{self._type}({fields})"


@dataclass(frozen=True, repr=False)
class FromJson(Shown):
    """A reply in JSON, which has no tuples, sets, objects or exceptions of its own."""

    value: Any

    def __repr__(self) -> str:
        return shown(self.value)


@dataclass(frozen=True, repr=False, eq=False)
class Unordered(Shown):
    items: list[Any]

    def __repr__(self) -> str:
        return f"unordered([{', '.join(sorted(map(shown, self.items)))}])"


def structure(value: Any, holders: tuple[int, ...] = ()) -> Any:
    """A copy that shares nothing with the value. What is a structure already stays as it is.

    `holders` has the `id` of each object that the value is a part of.
    """
    if type(value) in ATOMS or isinstance(value, Shown):
        return value
    if id(value) in holders:  # as an order holds its customer, who holds the order
        return Symbol("...")
    part = partial(structure, holders=(*holders, id(value)))
    match value:
        case dict() | Mapping():
            return {_hashable(part(key)): part(each) for key, each in value.items()}
        case tuple():
            return tuple(map(part, value))
        case list() | deque() | range() | KeysView() | ValuesView() | ItemsView() | Iterator():
            return list(map(part, value))
        case Set():
            return frozenset(_hashable(part(each)) for each in value)
        case Chosen():
            return part(value.value)
        case str() | int() | float():  # with its subclasses, such as HTTPStatus
            kind = next(each for each in (str, int, float) if isinstance(value, each))
            return kind.__getnewargs__(value)[0]  # type: ignore[arg-type]
        case Enum():
            return Symbol(f"{type(value).__name__}.{value.name}")
        case BaseException():
            return Raised.of(type(value))
        case type():
            return Raised.of(value) if issubclass(value, BaseException) else Symbol(value.__name__)
        case Record():
            return Record(value._type, part(vars(value)))
    return _object(value, part)


def _hashable(key: Any) -> Any:
    return Symbol(shown(key)) if isinstance(key, dict | list) else key


def _object(value: Any, part: Callable[[Any], Any]) -> Any:
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        names = [each.name for each in dataclasses.fields(kind) if each.compare]
    elif kind.__module__.partition(".")[0] in sys.stdlib_module_names and isinstance(
        value, Hashable
    ):
        comparable = kind.__eq__ is not object.__eq__  # type: ignore[comparison-overlap]
        return value if comparable else Symbol(repr(value))  # a Decimal, a date, a UUID
    elif callable(getattr(value, "tolist", None)):  # an array, or one of numpy's numbers
        return part(value.tolist())
    elif isinstance(value, Sequence) and not isinstance(value, bytearray):
        return list(map(part, value))
    else:
        slots = (name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))
        names = [each for each in (*getattr(value, "__dict__", ()), *slots) if each[0] != "_"]
    fields = {name: part(getattr(value, name)) for name in names if hasattr(value, name)}
    return Record(kind.__name__, fields) if fields else Symbol(repr(value))


def shown(value: Any) -> str:
    """A structure as Python would write it, and the same in every process."""
    kind = type(value)
    if kind is dict:
        return f"{{{', '.join(f'{shown(key)}: {shown(each)}' for key, each in value.items())}}}"
    if kind is list:
        return f"[{', '.join(map(shown, value))}]"
    if kind is tuple:
        return f"({', '.join(map(shown, value))}{',' * (len(value) == 1)})"
    if kind is frozenset:
        return f"{{{', '.join(sorted(map(shown, value)))}}}" if value else "set()"
    return repr(value)


def name_of(value: Any) -> str:
    """As `output_name` names what the structure stands for."""
    if isinstance(value, Raised):
        return value.names[0]
    return value.text.rpartition(".")[2] if isinstance(value, Symbol) else output_name(value)


def parsed(text: str) -> Any:
    """The structure that is `shown` so. Nothing in the text is run."""
    if text.startswith(_RAISES):
        return Raised((text.removeprefix(_RAISES),))
    try:
        return _parsed(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Symbol(text)


def _parsed(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value) if value is ...:
            return Symbol("...")
        case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant()):
            return ast.literal_eval(node)
        case ast.List(items):
            return list(map(_parsed, items))
        case ast.Tuple(items):
            return tuple(map(_parsed, items))
        case ast.Set(items) | ast.Call(ast.Name("set"), [] as items, []):
            return frozenset(_hashable(_parsed(each)) for each in items)
        case ast.Dict(keys, values):
            return {_hashable(_parsed(k)): _parsed(v) for k, v in zip(keys, values, strict=True)}
        case ast.Call(ast.Name(name), [], [_, *_] as fields):
            return Record(name, {str(each.arg): _parsed(each.value) for each in fields})
    return Symbol("**" if node is None else ast.unparse(node))
