"""What the author of a class writes: the decorators, and the calls that an action may make."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from inspect import signature
from typing import Any, NamedTuple, TypeVar, overload

from statewalk.model.errors import ModelError
from statewalk.model.times import WindowLike
from statewalk.semantics.classes.snapshots import Id, ids_in, in_order

_Method = TypeVar("_Method", bound=Callable[..., Any])
_Option = TypeVar("_Option")

Exceptions = type[Exception] | tuple[type[Exception], ...] | list[type[Exception]]
Values = Iterable[Any] | Callable[..., Iterable[Any]]

ACTION, INVARIANT = "__statewalk_action__", "__statewalk_invariant__"


class Declared(NamedTuple):
    parameters: Mapping[str, Values]
    raises: Any
    after: Any = None
    """For a timer: its window, or a function that gives it."""


@overload
def action(method: _Method, /) -> _Method: ...
@overload
def action(*, raises: Exceptions = (), **parameters: Values) -> Callable[[_Method], _Method]: ...
def action(method: Any = None, /, *, raises: Exceptions = (), **parameters: Values) -> Any:
    """Mark a method as a call that tests make. It returns the reply that the system must give.

    Each parameter gets its values: a list, a range, an enum, or a function of the model, which
    may also take earlier parameters by name. An exception in `raises` is an expected reply too.
    """

    def mark(method: _Method) -> _Method:
        setattr(method, ACTION, Declared(parameters, raises))
        return method

    if method is not None and not callable(method):
        raise ModelError(
            "action takes its values by the name of their parameter",
            hint='Write @statewalk.action(key=["a", "b"]).',
        )
    return mark if method is None else mark(method)


def after(
    time: WindowLike | Callable[..., WindowLike], /, **parameters: Values
) -> Callable[[_Method], _Method]:
    """Mark a method as a step that the system takes by itself. It returns the output, if any.

    `time` is seconds, a window such as `"2s..3s"`, 0 for at once, or a function of the model and
    the parameters. Each set of arguments has a timer, which runs while `require` allows the call.
    """
    if getattr(time, "__name__", "<lambda>") != "<lambda>" and "self" in signature(time).parameters:  # type: ignore[arg-type]
        raise ModelError("after needs a time", hint='Write @statewalk.after("2s..3s").')

    def mark(method: _Method) -> _Method:
        setattr(method, ACTION, Declared(parameters, (), time))
        return method

    return mark


@overload
def invariant(method: _Method, /) -> _Method: ...
@overload
def invariant() -> Callable[[_Method], _Method]: ...
def invariant(method: Any = None, /) -> Any:
    """Mark a method that must never return something false, or fail an `assert`.

    It checks the model itself. To check the system, compare a reply.
    """
    if method is None:
        return invariant
    setattr(method, INVARIANT, True)
    return method


class NotEnabled(BaseException):
    """Raised by `require`. An `except Exception` in the model must not catch it."""


def require(condition: object) -> None:
    """Unless the condition holds, tests do not make this call now, and its changes are dropped."""
    if not condition and not getattr(getattr(current, "invocation", None), "as_system", None):
        raise NotEnabled


class NewId(NamedTuple):
    kind: type | None
    unique: bool


@dataclass(slots=True)
class Invocation:
    """One run of an action, with what the system is taken to have chosen."""

    at: tuple[Any, ...]
    choices: Sequence[int] = ()
    real: Mapping[str, Any] | None = None
    """The values of the new ids, once the reply has shown them."""
    as_system: Callable[[type | None], Any] | None = None
    """Set where the class stands in for its system: it makes up each id, and refuses no call."""
    widths: list[int] = field(default_factory=list)
    """How many options each call of `choose` had."""
    new_ids: dict[str, NewId] = field(default_factory=dict)
    restarted: Sequence[tuple[str, Mapping[str, Any]]] = ()


current = threading.local()


def _invocation(caller: str) -> Invocation:
    invocation: Invocation | None = getattr(current, "invocation", None)
    if invocation is None:
        raise ModelError(f"{caller}() can be called only in an action, while statewalk runs it")
    return invocation


def choose(options: Iterable[_Option]) -> _Option:
    """One of the options, as the system pleases. Its replies, now or later, show which."""
    invocation, listed = _invocation("choose"), in_order(options)
    if not listed:
        raise ValueError("choose() has no options")
    invocation.widths.append(len(listed))
    made, choices = len(invocation.widths) - 1, invocation.choices
    chosen: _Option = listed[choices[made] if made < len(choices) else 0]
    return chosen


def restart(timer: Callable[..., Any], /, **args: Any) -> None:
    """Start a running timer anew: `restart(self.expire, key=key)`, or with no arguments for all."""
    invocation = _invocation("restart")
    invocation.restarted = (*invocation.restarted, (getattr(timer, "__name__", str(timer)), args))


def new_id(kind: type | None = None, *, unique: bool = True) -> Any:
    """A value that the system makes up, of this type if one is given. Put it in the reply.

    The model can keep it, use it as a key, compare it and send it back. If it is `unique`, the
    system fails where it gives one that is a key already of the collection that the new one joins.
    """
    invocation, number = _invocation("new_id"), 1
    if invocation.as_system:
        return invocation.as_system(kind)
    held = ids_in(invocation.at[1:])
    while (name := f"?{number}") in held or name in invocation.new_ids:
        number += 1
    invocation.new_ids[name] = NewId(kind, unique)
    return Id(name, (invocation.real or {}).get(name, name))
