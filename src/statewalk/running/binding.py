"""The contract of an adapter: how it is built, and which method takes each input."""

import inspect
import keyword
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial, wraps
from typing import Any

from statewalk.model.errors import AdapterError, Location, did_you_mean
from statewalk.model.words import NO, YES, listed
from statewalk.running.tracebacks import place_of

Call = Callable[..., Any]

_CONTRACT = "An adapter has either step(input) or one method for each input."
ONLY_ASYNCIO = (
    "Async adapters run under asyncio. With anyio, choose that backend. Reach trio code from sync "
    "methods, through anyio.from_thread.start_blocking_portal('trio')."
)
_OWN_LOOP = (
    "Make connections, tasks and locks in an async reset(), or pass an `async def` that builds the "
    "adapter. To use those of an async fixture, call `await walk.run_async(adapter)`."
)
# Neither asyncio nor trio has a class for these errors.
_ADVICE_FOR_LOOP_ERRORS = {
    "attached to a different loop": _OWN_LOOP,
    "bound to a different event loop": _OWN_LOOP,
    "Event loop is closed": _OWN_LOOP,
    "no running event loop": _OWN_LOOP,
    "asyncio.run() cannot be called": "Make the method async, and await what it runs.",
    "Task got bad yield": ONLY_ASYNCIO,
    "must be called from async context": ONLY_ASYNCIO,
}
_CALLED_AS_THEY_ARE = (
    *("reset", "__len__", "__contains__", "__iter__", "__reversed__", "__next__"),
    *("__getitem__", "__setitem__", "__delitem__"),
)
"""A real object's own methods. No other input reaches a name with a leading underscore."""
_TRUTHS = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
_CONVERTERS: dict[str, Callable[[str], object]] = {
    "int": int,
    "float": float,
    "bool": lambda text: _TRUTHS[text.lower()],
}


def is_factory(adapter: object) -> bool:
    """Whether this makes adapters, as a class does, rather than being one."""
    return isinstance(adapter, type) or (callable(adapter) and not hasattr(adapter, "reset"))


def constructor(factory: Call, given: Mapping[str, Any], worker: int) -> Call:
    """The factory with its arguments, which are checked and given their parameters' types."""
    signature = _signature(factory)
    parameters = {} if signature is None else signature.parameters
    arguments = {"worker": worker} if "worker" in parameters else {}
    for name, value in given.items():
        arguments[name] = _typed(value, parameters[name]) if name in parameters else value
    if problem := misfit(factory, **arguments):
        unknown = [name for name in given if name not in parameters]
        raise AdapterError(
            f"cannot build {_name(factory)}: {problem}",
            hint=did_you_mean(unknown[0], parameters)
            if unknown
            else "Pass it with --adapter-arg KEY=VALUE.",
        )
    return partial(factory, **arguments)


def _typed(value: Any, parameter: inspect.Parameter) -> Any:
    annotation = parameter.annotation
    kind = type(parameter.default) if annotation is parameter.empty else annotation
    name = getattr(kind, "__name__", str(kind)).removesuffix(" | None")
    if not isinstance(value, str) or name not in _CONVERTERS:
        return value
    try:
        return _CONVERTERS[name](value)
    except (KeyError, ValueError):
        raise AdapterError(
            f"the adapter's {parameter.name!r} takes a value of type {name}, not {value!r}"
        ) from None


def misfit(function: Call, /, *args: object, **keywords: object) -> str:
    """Why a function cannot be called so, or nothing if it can."""
    try:
        if signature := _signature(function):
            signature.bind(*args, **keywords)
    except TypeError as error:
        return str(error)
    return ""


def wrong_call(call: Call, args: Mapping[str, Any], symbol: str) -> AdapterError | None:
    """The error for a method whose parameters do not fit its input, if that is the trouble."""
    method, first = getattr(call, "func", call), getattr(call, "args", ())
    if not (problem := misfit(method, *first, **(getattr(call, "keywords", {}) | dict(args)))):
        return None
    code = getattr(inspect.unwrap(method), "__code__", None)
    parameters = ", ".join(["self", *["input, /"] * len(first), *args])
    name, renaming = getattr(method, "__name__", "step"), ""
    if args and not first:  # it may be a library's own method, which the user cannot change
        renaming = f"\nOr name the model's parameters as in {name}{_signature(method)}."
    return AdapterError(
        f"cannot call the adapter{f' for {symbol!r}' if symbol else ''}: {problem}",
        where=code and Location(code.co_filename, code.co_firstlineno),
        hint=f"It should start: def {name}({parameters}):" + renaming,
    )


def wrong_loop(error: RuntimeError) -> AdapterError | None:
    """The error for an adapter that needs another event loop, if that is the trouble."""
    for sign, advice in _ADVICE_FOR_LOOP_ERRORS.items():
        if sign in str(error):
            problem = f"the adapter cannot run on this event loop: {sign}"
            return AdapterError(problem, where=place_of(error), hint=advice)
    return None


def no_reset(adapter: object) -> AdapterError:
    if hasattr(adapter, "reset"):
        return AdapterError(
            f"{_name(adapter)} has no reset_() method for the input 'reset'",
            hint="Add one, or pass a class, whose reset() can then be that input's.",
        )
    return AdapterError(
        f"{_name(adapter)} has no reset() method",
        hint="Add one, or pass a class or a function that makes a new object for each test.",
    )


def _signature(function: Call) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except ValueError:  # some built-ins have none
        return None


def _name(adapter: object) -> str:
    return getattr(adapter, "__name__", type(adapter).__name__)


def method_name(symbol: str) -> str:
    """`insert coin` is `insert_coin`; a keyword, or `reset`, takes a trailing underscore."""
    name = re.sub(r"\W+", "_", symbol).strip("_")
    name = f"input_{name}" if name[:1].isdigit() else name
    return f"{name}_" if keyword.iskeyword(name) or name == "reset" else name


def _listing(method: Call) -> Call:
    """A method that yields its replies, as one that returns a list of them. Others as they are."""

    def listed_replies(*args: object, **keywords: object) -> list[object]:
        return list(method(*args, **keywords))

    async def awaited_replies(*args: object, **keywords: object) -> list[object]:
        return [reply async for reply in method(*args, **keywords)]

    if inspect.isasyncgenfunction(method):
        return wraps(method)(awaited_replies)
    return wraps(method)(listed_replies) if inspect.isgeneratorfunction(method) else method


def _by_position(method: Call) -> Call:
    """A method with parameters that take no keyword, as built-ins have. Others as they are."""
    code = getattr(method, "__code__", None)
    if code is not None and code.co_posonlyargcount <= inspect.ismethod(method):
        return method
    signature = _signature(method)
    parameters = {} if signature is None else signature.parameters
    places = [name for name, each in parameters.items() if each.kind is each.POSITIONAL_ONLY]
    if signature is not None and not places:
        return method

    def call(**args: Any) -> Any:
        named = {name: args.pop(name) for name in parameters if name in args and name not in places}
        order = [name for name in places if name in args]
        return method(*map(args.get, order if len(order) == len(args) else args), **named)

    return call


class Methods(dict[str, Call]):
    """An adapter's callable for each input, found on first use."""

    def __init__(self, adapter: object, inputs: Iterable[str]) -> None:
        self._adapter = adapter
        self._taken: dict[str, str] = {}
        self.asynchronous: set[str] = set()
        """Of the inputs found so far, those whose methods are async."""
        self.reset: Call | None = self._method("reset")
        self.close: Call | None = self._method("close")
        self._step = self._method("step")
        if self._step and "step" in inputs and misfit(self._step, "input"):
            self._step = None  # the method of an input that is itself named "step"
        if self._step is None and (missing := [each for each in inputs if not self._find(each)]):
            raise self._no_method(missing)

    def __missing__(self, symbol: str) -> Call:
        method = _listing(self._step or self._own(symbol))
        if inspect.iscoroutinefunction(method):
            self.asynchronous.add(symbol)
        call = self[symbol] = partial(method, symbol) if self._step else _by_position(method)
        return call

    def for_time(self, name: str) -> Call | None:
        """`receive` or `advance`, if the adapter has it."""
        if name in self._taken:
            raise AdapterError(
                f"in a model with timers, {name}() is the adapter's own, and not for an input",
                hint=f"Call the input's method {name}_().",
            )
        if inspect.iscoroutinefunction(method := self._method(name)):
            self.asynchronous.add(f"{name}()")
        return method

    def _own(self, symbol: str) -> Call:
        if method := self._find(symbol):
            return method
        raise self._no_method([symbol])

    def _find(self, symbol: str) -> Call | None:
        plain = method_name(symbol)
        names = (f"{plain}_", plain, method_name(symbol.lower()))
        own = symbol in _CALLED_AS_THEY_ARE
        for name in [each for each in names if not each.startswith("_")] + [symbol] * own:
            if method := self._method(name):
                if (other := self._taken.setdefault(name, symbol)) != symbol:
                    raise AdapterError(
                        f"the inputs {other!r} and {symbol!r} would both call {name}()",
                        hint="Give the adapter a step(input) method.",
                    )
                if name in ("close", "reset"):
                    setattr(self, name, None)
                return method
        return None

    def _method(self, name: str) -> Call | None:
        method = getattr(self._adapter, name, None)
        return method if callable(method) else None

    def _no_method(self, symbols: list[str]) -> AdapterError:
        wanted = [method_name(symbol) for symbol in symbols]
        own = [name for name in dir(self._adapter) if name[0] != "_" and name not in self._taken]
        close = did_you_mean(wanted[0], set(own) - {"reset", "close"}, most_listed=0)
        return AdapterError(
            f"{_name(self._adapter)} has neither step(input) nor "
            f"{listed([f'{name}()' for name in wanted])}",
            hint=close or _CONTRACT,
        )
