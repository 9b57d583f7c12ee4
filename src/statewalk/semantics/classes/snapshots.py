"""Snapshots: an object with all that it holds, as a value that can be hashed and copied from.

A snapshot is a string, an integer or None as itself, or else a pair of a kind and its content.
Order counts, but not in a set. An object that is held in two places stays one object.
"""

import copyreg
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from itertools import chain
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from statewalk.model.semantics import Chosen
from statewalk.model.structures import Shown

_ATOMS = frozenset([str, int, bytes, type(None)])
"""Not bool and float: `True` and `1.0` are equal to `1`, but other replies."""
_KEPT = type, Enum, FunctionType, ModuleType, range, Shown
_ATOMS_AT_A_TIME = 4
_all_atoms = _ATOMS.issuperset

# A collection of atoms has its own type as its kind. The other kinds are numbers.
_DICT, _LIST, _TUPLE, _SET, _FROZENSET, _OBJECT, _AGAIN, _ID, _AS_IT_IS = range(9)


class Id(Chosen):
    """An id that the system chose. While tests are planned, its value is its name: `?1`."""

    __slots__ = ()

    stand_in: str
    value: Any
    __hash__ = Chosen.__hash__

    def __eq__(self, other: object) -> bool:
        return bool(self.value == (other.value if isinstance(other, Id) else other))

    def __lt__(self, other: "Id") -> bool:
        if self.value == self.stand_in or other.value == other.stand_in:
            return int(self.stand_in[1:]) < int(other.stand_in[1:])
        return bool(self.value < other.value)

    def __repr__(self) -> str:
        return repr(self.value)


def in_order(values: Iterable[Any]) -> Sequence[Any]:
    """The order of a set differs from one process to the next, so that is sorted."""
    if isinstance(values, set | frozenset):
        return sorted(values, key=lambda each: (type(each).__name__, _sort_key(each)))
    return values if isinstance(values, range) else list(values)


def _sort_key(value: Any) -> Any:
    return value if type(value) in (int, float, str) else getattr(value, "stand_in", repr(value))


def snapshot(value: Any, seen: dict[int, tuple[int, Any]]) -> Any:
    """`seen` numbers the mutable objects, and keeps them alive so that no `id` comes twice."""
    kind = type(value)
    if kind in _ATOMS:
        return value
    if kind is bool:
        return bool, value
    if kind is float:
        return float, repr(value)
    if kind is Id:
        return _ID, (value.stand_in, value.value)
    if kind is tuple or kind is frozenset:
        items = value if kind is tuple else tuple(in_order(value))
        return _collection(kind, _TUPLE if kind is tuple else _FROZENSET, items, seen)
    if again := seen.get(id(value)):
        return _AGAIN, again[0]
    if kind is not dict and kind is not list and _is_kept(value):
        return _AS_IT_IS, value
    seen[id(value)] = len(seen), value
    if kind is dict:
        if _all_atoms(map(type, value)) and _all_atoms(map(type, value.values())):
            return dict, tuple(value.items())
        return _DICT, _pairs(value.items(), seen)
    if kind is list:
        return _collection(list, _LIST, tuple(value), seen)
    if kind is set:
        return _collection(set, _SET, tuple(in_order(value)), seen)
    return _OBJECT, _reduced(value, seen)


def _is_kept(value: Any) -> bool:
    if isinstance(value, BuiltinFunctionType):
        return isinstance(value.__self__, ModuleType | type | None)
    return isinstance(value, _KEPT) or type(value) is object


def _collection(kind: type, mixed: int, items: tuple[Any, ...], seen: Any) -> Any:
    if _all_atoms(map(type, items)):
        return kind, items
    return mixed, tuple([snapshot(each, seen) for each in items])


def _pairs(items: Any, seen: Any) -> tuple[Any, ...]:
    return tuple([(snapshot(key, seen), snapshot(each, seen)) for key, each in items])


def _reduced(value: Any, seen: Any) -> tuple[Any, ...]:
    """Any other object is taken apart as `copy` and `pickle` do it."""
    reducer = copyreg.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        raise TypeError(f"cannot copy {type(value).__name__!r} object")
    build, args, state, items, pairs = (*reduced, None, None, None)[:5]
    return (
        build,
        snapshot(args, seen),
        snapshot(state, seen),
        tuple([snapshot(each, seen) for each in items or ()]),
        _pairs(pairs or (), seen),
    )


def restored(taken: Any, made: list[Any]) -> Any:
    """A new object from a snapshot. `made` holds the mutable ones so far, by their numbers."""
    if type(taken) is not tuple:
        return taken
    kind, content = taken
    if kind is dict or kind is list or kind is set:
        made.append(value := kind(content))
        return value
    if type(kind) is type:
        return kind(content)
    if kind == _ID:
        return Id(*content)
    if kind == _DICT:
        made.append(value := {})
        for key, each in content:
            key = restored(key, made)
            value[key] = restored(each, made)
        return value
    if kind == _LIST:
        made.append(value := [])
        value += [restored(each, made) for each in content]
        return value
    if kind == _SET:
        made.append(value := set())
        value.update([restored(each, made) for each in content])
        return value
    if kind in (_TUPLE, _FROZENSET):
        return (tuple if kind == _TUPLE else frozenset)([restored(x, made) for x in content])
    if kind == _OBJECT:
        return _rebuilt(made, *content)
    return made[content] if kind == _AGAIN else content


def _rebuilt(made: list[Any], build: Any, args: Any, state: Any, items: Any, pairs: Any) -> Any:
    number = len(made)
    made.append(None)
    value = made[number] = build(*restored(args, made))
    if (state := restored(state, made)) is not None:
        if hasattr(value, "__setstate__"):
            value.__setstate__(state)
        else:
            attributes, slots = state if isinstance(state, tuple) else (state, {})
            for name, each in chain((attributes or {}).items(), slots.items()):
                object.__setattr__(value, name, each)
    for each in items:
        value.append(restored(each, made))
    for key, each in pairs:
        key = restored(key, made)
        value[key] = restored(each, made)
    return value


def outline(taken: Any) -> Any:
    """What can be read off without restoring: a simple value, or a collection's items."""
    if type(taken) is not tuple:
        return taken
    kind, content = taken
    if kind == _OBJECT:
        return content[3] or content[4] or repr(content[1:3])
    return content[0] if kind == _ID else content


def _nodes(taken: Any) -> Iterator[tuple[Any, Any]]:
    """Each pair of kind and content in a tuple of snapshots, however deep."""
    for each in taken:
        if type(each) is tuple and type(each[0]) is int:
            yield each
            yield from _nodes(_children(*each))


def _children(kind: int, content: Any) -> Any:
    if kind == _OBJECT:
        return (*content[1:3], *content[3], *chain.from_iterable(content[4]))
    if kind == _DICT:
        return chain.from_iterable(content)
    return content if kind < _OBJECT else ()


def size_of(snapshots: Any) -> int:
    """About how many objects it takes to restore them. Atoms are copied several at a time."""
    size = 0
    for kind, content in (each for each in snapshots if type(each) is tuple):
        if type(kind) is int:
            size += 1 + size_of(_children(kind, content))
        else:
            size += 1 + (len(content) // _ATOMS_AT_A_TIME if type(content) is tuple else 0)
    return size


def ids_in(snapshots: Any) -> dict[str, Any]:
    """The value of each id, by its name."""
    return dict(content for kind, content in _nodes(snapshots) if kind == _ID)


def repeated_id(snapshots: Any, real: Mapping[str, Any]) -> str | None:
    """A new id whose `real` value makes two keys of one dict the same.

    A set counts only for an id that is no dict's key: a model may well note in a set all ids ever.
    """
    keyed: dict[bool, list[Any]] = {True: [], False: []}
    for kind, content in _nodes(snapshots):
        if kind in (_DICT, _OBJECT):
            keyed[True].append([key for key, _ in (content if kind == _DICT else content[4])])
        elif kind in (_SET, _FROZENSET):
            keyed[False].append(content)
    for name in real:
        holders = ([keys for keys in keyed[each] if name in ids_in(keys)] for each in (True, False))
        for keys in next(filter(None, holders), ()):
            if len({_by_value(key, real) for key in keys}) < len(keys):
                return name
    return None


def _by_value(key: Any, real: Mapping[str, Any]) -> Any:
    if type(key) is not tuple:
        return key
    kind, content = key
    if kind == _ID:
        return real.get(*content)
    return tuple(_by_value(each, real) for each in content) if kind in (_TUPLE, tuple) else key


def with_names_for_ids(taken: Any) -> Any:
    """The snapshot as it was while tests were planned."""
    return _ids_replaced(taken, lambda name, value: (_ID, (name, name)))


def with_values_for_ids(taken: Any) -> Any:
    return _ids_replaced(taken, lambda name, value: (_AS_IT_IS, value))


def _ids_replaced(taken: Any, new: Callable[[str, Any], Any]) -> Any:
    if type(taken) is not tuple or type(taken[0]) is not int:
        return taken
    kind, content = taken
    if kind == _ID:
        return new(*content)
    if kind == _DICT:
        return kind, tuple([_each_replaced(pair, new) for pair in content])
    if kind == _OBJECT:
        build, *both, items, pairs = content
        inner = _each_replaced(items, new), tuple([_each_replaced(pair, new) for pair in pairs])
        return kind, (build, *_each_replaced(both, new), *inner)
    return (kind, _each_replaced(content, new)) if kind < _OBJECT else taken


def _each_replaced(snapshots: Any, new: Callable[[str, Any], Any]) -> tuple[Any, ...]:
    return tuple([_ids_replaced(each, new) for each in snapshots])
