"""An adapter's marked methods: checks and reports of the system's state, and failure hooks."""

import inspect
from collections.abc import Callable, Mapping
from functools import lru_cache
from types import ModuleType
from typing import Any, Literal, NamedTuple, TypeVar

from statewalk.model.errors import AdapterError, Location, did_you_mean
from statewalk.model.outputs import output_name

_Method = TypeVar("_Method", bound=Callable[..., Any])
_MARK = "_statewalk_hook"

HookKind = Literal["check", "state", "failure"]
_OFFERED: dict[HookKind, tuple[str, ...]] = {
    "check": ("state", "variables"),
    "state": (),
    "failure": ("failure",),
}


class Hook(NamedTuple):
    """A marked method, as the runner knows it in any process."""

    kind: HookKind
    name: str
    parameters: tuple[str, ...]
    states: frozenset[str]
    """Those that a check is for. With none, it is for all."""
    where: Location

    def arguments(self, offered: Mapping[str, Any]) -> dict[str, Any]:
        return {name: offered[name] for name in self.parameters}


def after_step(method: _Method, /) -> _Method:
    """Mark an adapter's method as a check that runs after the reset and after every step.

    It may take the model's `state` and `variables`, and fails by raising or returning False.
    """
    return _marked(method, "check")


def in_state(state: str, /, *others: str) -> Callable[[_Method], _Method]:
    """As `after_step`, but only where the reset or the step ends in one of these states."""
    if not all(isinstance(each, str) for each in (state, *others)):
        raise AdapterError(
            "in_state takes the names of states", hint='Write @statewalk.in_state("name").'
        )
    return lambda method: _marked(method, "check", state, *others)


def current_state(method: _Method, /) -> _Method:
    """Mark the adapter's method that returns the name of the state that the system is in.

    It is compared with the model's after the reset and after every step. Where several states are
    active at once, it returns a list or set of them.
    """
    return _marked(method, "state")


def state_names(report: object) -> tuple[str, ...]:
    """What such a method returned, in a form that can go to another process."""
    if isinstance(report, list | tuple | set | frozenset):
        return tuple(sorted(map(output_name, report)))
    return () if report is None else (output_name(report),)


def on_failure(method: _Method, /) -> _Method:
    """Mark an adapter's method to be called when a test fails, before anything else is run.

    It may take the `failure`.
    """
    return _marked(method, "failure")


def _marked(method: _Method, kind: HookKind, *states: str) -> _Method:
    if not inspect.isfunction(method) or inspect.isgeneratorfunction(method):
        raise AdapterError(
            f"a check or hook must be a plain or async method, not {method!r}",
            hint="Only in_state takes arguments. Put the mark directly above the def.",
        )
    code = inspect.unwrap(method).__code__
    where, offered = Location(code.co_filename, code.co_firstlineno), _OFFERED[kind]
    parameters = [name for name in inspect.signature(method).parameters if name != "self"]
    for name in (each for each in parameters if each not in offered):
        raise AdapterError(
            f"{method.__name__}() takes {name!r}, which nothing gives it",
            where=where,
            hint=did_you_mean(name, offered),
        )
    names = frozenset(states)
    if (earlier := vars(method).get(_MARK)) is not None:
        if not (names and earlier.states):
            raise AdapterError(f"{method.__name__}() is marked in two ways", where=where)
        names |= earlier.states
    vars(method)[_MARK] = Hook(kind, method.__name__, tuple(parameters), names, where)
    return method


def hooks_of(adapter: object) -> tuple[Hook, ...]:
    """In the order of their definition. A method that overrides a marked one is marked too."""
    if isinstance(adapter, ModuleType):
        return _among(vars(adapter))
    kind: Any = type(adapter)
    return _of_class(kind)


@lru_cache(maxsize=32)  # an adapter may be built anew for each test
def _of_class(kind: type) -> tuple[Hook, ...]:
    return tuple(
        {hook.name: hook for each in kind.__mro__[::-1] for hook in _among(vars(each))}.values()
    )


def _among(members: Mapping[str, Any]) -> tuple[Hook, ...]:
    plain = (each.__func__ if type(each) is staticmethod else each for each in members.values())
    return tuple(
        vars(member)[_MARK]._replace(name=name)
        for name, member in zip(members, plain, strict=True)
        if inspect.isfunction(member) and _MARK in vars(member)
    )
