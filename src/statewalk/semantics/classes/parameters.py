"""An action as it was declared: its parameters, and the arguments that it may be given."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from math import prod
from random import Random
from typing import Any

from statewalk.model.errors import Location, ModelError, did_you_mean
from statewalk.model.json_values import json_value
from statewalk.model.semantics import Action, Args, Chosen, Options
from statewalk.model.structures import shown, structure
from statewalk.semantics.classes.declaring import Declared
from statewalk.semantics.classes.snapshots import Id, in_order

MOST_CALLS = 256
"""Of one action in one configuration. Of more, a sample is tried."""
_LONGEST_WHOLE_RANGE = 32
_DRAWN_FROM_A_RANGE = 4
_MOST_VALUES = 1_000_000

Call = tuple[Action, Args]
"""An action as tests write it, and its arguments as the model takes them."""


class Method:
    def __init__(self, name: str, function: Any, declared: Declared, where: Location) -> None:
        self.name, self.function, self.where = name, function, where
        raises = declared.raises
        self.raises = tuple(raises) if isinstance(raises, tuple | list) else (raises,)
        self._check(declared)
        self.values = {key: self._listed(key, each) for key, each in declared.parameters.items()}
        """For each parameter, its values or the function that gives them."""
        self.fixed = not any(map(callable, self.values.values()))
        self._needs = {
            key: self._earlier(key, each) for key, each in self.values.items() if callable(each)
        }
        self._numbers = sorted(set(_integers(inspect.unwrap(function).__code__.co_consts)))
        self._by_text = {
            key: _by_text(each) for key, each in self.values.items() if isinstance(each, list)
        }
        self._fixed_calls = self._calls(None) if self.fixed else None

    def calls(self, instance: Any) -> Options[Call]:
        return self._fixed_calls or self._calls(instance)

    def every_action(self) -> Iterator[Action]:
        for values in product(*self.values.values()):
            yield self._call(dict(zip(self.values, values, strict=True)))[0]

    def arguments(self, instance: Any, given: Args) -> Args | None:
        """The values that a test's arguments stand for, or None if the action has none such now."""
        if given.keys() != self.values.keys():
            return None
        args: dict[str, Any] = {}
        for key, values in self.values.items():
            value = given[key]
            if callable(values):
                values = self._now(key, instance, args)
            if isinstance(values, range):
                if type(value) is not int or value not in values:
                    return None
                args[key] = value
                continue
            name = value.stand_in if type(value) is Id else value
            ids = () if key in self._by_text else values
            if same := [x for x in ids if type(x) is Id and x.stand_in == name]:  # the quick way
                args[key] = same[0]
                continue
            known = self._by_text.get(key) or _by_text(values)
            if (text := _text(value)) not in known:
                return None
            args[key] = known[text]
        return args

    def _calls(self, instance: Any) -> Options[Call]:
        rows: list[dict[str, Any]] = [{}]
        whole = True
        for key, values in self.values.items():
            longer = []
            for row in rows:
                now = self._now(key, instance, row) if callable(values) else values
                if isinstance(now, range) and now[_LONGEST_WHOLE_RANGE:]:
                    now, whole = self._sample(now), False
                longer += [{**row, key: each} for each in now]
            rows = longer
            if len(rows) > MOST_CALLS:
                rows, whole = [rows[0], *Random(0).sample(rows[1:], MOST_CALLS - 1)], False
        return Options(list(map(self._call, rows)), whole)

    def _call(self, args: Args) -> Call:
        return Action(self.name, {key: written(each) for key, each in args.items()}), args

    def _sample(self, values: range) -> list[int]:
        """Its ends, the neighbours of zero and of the numbers in the method, and a few others."""
        near = (number + step for number in (0, *self._numbers) for step in (0, 1, -1))
        rng = Random(0)
        drawn = (
            rng.randrange(values.start, values.stop, values.step)
            for _ in range(_DRAWN_FROM_A_RANGE)
        )
        ends = *values[:2], *values[-2:]
        return list(dict.fromkeys([*filter(values.__contains__, near), *ends, *drawn]))

    def _now(self, key: str, instance: Any, earlier: Args) -> Sequence[Any]:
        return in_order(self.values[key](instance, **{k: earlier[k] for k in self._needs[key]}))

    def _listed(self, key: str, values: Any) -> Any:
        if callable(values) and not isinstance(values, Iterable) and not isinstance(values, type):
            return values
        if isinstance(values, str | bytes) or not isinstance(values, Iterable):
            is_strategy = type(values).__module__.startswith("hypothesis")
            given = "a strategy" if is_strategy else getattr(values, "__name__", repr(values))
            raise self._error(
                f"cannot take the values of {key!r} from {given}",
                "Give a list such as [1, 2], a range, an enum, or a function of the model.",
            )
        if isinstance(values, Iterator):
            values = list(islice(values, _MOST_VALUES + 1))
            if len(values) > _MOST_VALUES:
                raise self._error(f"has over {_MOST_VALUES:,} values for {key!r}", "Use a range.")
        if not (listed := in_order(values)):
            raise self._error(f"has no values for {key!r}", "Give it at least one.")
        return listed

    def _earlier(self, key: str, function: Callable[..., Any]) -> list[str]:
        earlier = list(self.values)[: list(self.values).index(key)]
        _, *others = inspect.signature(function).parameters.values() or [None]
        return [each.name for each in others if each and each.name in earlier]

    def _check(self, declared: Declared) -> None:
        function = self.function
        if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
            raise self._error("must be a plain method", "Only the adapter awaits or yields.")
        if not all(isinstance(x, type) and issubclass(x, Exception) for x in self.raises):
            raise self._error("has something in `raises` that is no class of exception")
        _, *parameters = inspect.signature(function).parameters.values() or [None]
        names = [each.name for each in parameters if each and each.kind is not each.VAR_KEYWORD]
        for key in declared.parameters if len(names) == len(parameters) else ():
            if key not in names:
                raise self._error(f"has no parameter {key!r}", did_you_mean(key, names))
        for each in filter(None, parameters):
            is_needed = each.default is each.empty and each.name in names
            if is_needed and each.name not in declared.parameters:
                raise self._error(
                    f"has no values for its parameter {each.name!r}",
                    f"Give them as @statewalk.action({each.name}=[...]).",
                )

    def _error(self, problem: str, hint: str = "") -> ModelError:
        return ModelError(f"the action {self.name} {problem}", where=self.where, hint=hint)


def count_of(methods: Iterable[Method]) -> int:
    """How many calls there are in all, of methods whose values are fixed."""
    return sum(prod(len(each[:_MOST_VALUES]) for each in one.values.values()) for one in methods)


def written(value: Any) -> Any:
    """An argument as tests hold it: in JSON, with an id by its name and the rest as its text."""
    kind = type(value)
    if kind in (str, int, bool) or value is None or (kind is float and value - value == 0):
        return value
    if isinstance(value, Chosen):
        return value.stand_in
    if kind is list or kind is tuple:
        return list(map(written, value))
    if kind is dict and all(type(key) is str for key in value):
        return {key: written(each) for key, each in value.items()}
    return shown(structure(value))


def _text(value: Any) -> str:
    return repr(written(value))


def _by_text(values: Iterable[Any]) -> Mapping[str, Any]:
    """By how a test writes each, or else by how the results of a run do, with real ids."""
    known = {_text(each): each for each in values}
    for each in list(known.values()):
        if type(each) is not str and type(each) is not int:
            real = with_real_ids(each)
            known.setdefault(_text(real), each)
            known.setdefault(repr(json_value(real)), each)
    return known


def with_real_ids(value: Any) -> Any:
    """An argument as the system gets it."""
    kind = type(value)
    if kind is Id:
        return value.value
    if kind in (list, tuple, set, frozenset):
        return kind(map(with_real_ids, value))
    if kind is dict:
        return {with_real_ids(key): with_real_ids(each) for key, each in value.items()}
    return value


def _integers(constants: Iterable[Any]) -> Iterator[int]:
    for each in constants:
        if type(each) is int:
            yield each
        elif isinstance(each, tuple | frozenset):
            yield from _integers(each)
