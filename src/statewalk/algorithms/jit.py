"""The one place that decides when a hot loop is compiled, and how its code is cached.

A kernel is a plain Python function over numbers, numpy arrays and named tuples of them.
Small jobs run it as it is, because loading numba takes longer than they do. Both ways must
give the same result, so kernels keep integers inside 64 bits and take their random numbers
from `algorithms.rng`.
"""

import hashlib
import linecache
import logging
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from pickle import UnpicklingError
from time import thread_time
from types import CodeType, FunctionType
from typing import Any, TypeVar, cast

import numpy as np

from statewalk.algorithms.threads import interruptibly, uninterrupted

_Function = TypeVar("_Function", bound=Callable[..., Any])

COMPILE_ABOVE = 400_000
"""Inner-loop steps that the interpreter does in about the time numba takes to start."""

FIRST_COMPILE_ABOVE = 12_000_000
"""The same for the seconds that it takes to compile a kernel that is not in its cache."""

_TRIAL_SECONDS = 1.5

# A kernel that is called for each step of a search would spend most of its time starting threads.
_BRIEF_SECONDS = 0.005
_BRIEF_CALLS_BEFORE_NO_THREAD = 100

_log = logging.getLogger("statewalk")
_kernels: set[Callable[..., Any]] = set()
_lean: set[Callable[..., Any]] = set()
_running_compiled: set[Callable[..., Any]] = set()
_seconds_on_trial: defaultdict[Callable[..., Any], float] = defaultdict(float)
_large_jobs: list[None] = []
_lock = threading.RLock()


def kernel(function: _Function) -> _Function:
    """Mark a function as compilable. Kernels call each other by bare name, without recursion."""
    _kernels.add(function)
    return function


def lean_kernel(function: _Function) -> _Function:
    """A kernel that only reads and writes single items of its arrays, and creates none.

    It is compiled without counting references to them, and is interpreted faster too. It may
    call any kernel that returns no array.
    """
    _lean.add(function)
    return kernel(function)


def sized(function: _Function, work: float) -> _Function:
    """The fastest form of a kernel for a job of about `work` inner-loop steps.

    `STATEWALK_JIT=always` or `never` overrides the choice.
    """
    policy = os.environ.get("STATEWALK_JIT")
    if policy == "never":
        return _interpreted(function)
    if policy == "always" or function in _running_compiled or _large_jobs:
        return compiled(function)
    if work <= COMPILE_ABOVE:
        return _interpreted(function)
    if work > FIRST_COMPILE_ABOVE or _is_cached(function):
        return compiled(function)
    return cast(_Function, partial(_interpreted_on_trial, function))


def _interpreted(function: _Function) -> _Function:
    if function in _lean:
        return cast(_Function, lambda *arguments: function(*map(_viewed, arguments)))
    return function


def _interpreted_on_trial(function: Callable[..., Any], *arguments: Any) -> Any:
    """Estimates of work are rough: a kernel that proves slow is compiled for all later calls."""
    if function in _running_compiled:
        return compiled(function)(*arguments)
    started = thread_time()
    result = _interpreted(function)(*arguments)
    _seconds_on_trial[function] += thread_time() - started
    if _seconds_on_trial[function] > _TRIAL_SECONDS:
        _running_compiled.add(function)
    return result


def _is_cached(function: Callable[..., Any]) -> bool:
    with _lock:
        return not _numba().config.DISABLE_JIT and bool(_machine_code(function).cache_files())


@contextmanager
def job_of(work: float) -> Iterator[None]:
    """Inside a large job every kernel is compiled, since its many small calls add up."""
    large = work > COMPILE_ABOVE
    if large:
        _large_jobs.append(None)
    try:
        yield
    finally:
        if large:
            _large_jobs.pop()


def _viewed(value: Any) -> Any:
    """Arrays as memory views, whose items the interpreter handles about three times faster."""
    if isinstance(value, np.ndarray):
        return value.data
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(_viewed, value))
    return value


def compiled(function: _Function) -> _Function:
    """A kernel as machine code that releases the interpreter lock, so threads can share work."""
    with _lock:
        if _numba().config.DISABLE_JIT:
            return _interpreted(function)
        _running_compiled.add(function)
        return cast(_Function, _machine_code(function))


class _MachineCode:
    """A compiled kernel. Its cache only saves time, so no fault of the cache stops a job."""

    def __init__(self, function: FunctionType) -> None:
        twin = _twin(function)
        # numba names cache files after this, and would not notice a callee's file changing.
        self._name = twin.__qualname__ = f"{function.__name__}_{_sources_digest(function)}"
        self._njit = partial(_numba().njit, twin, nogil=True, **_options(function))
        try:
            self._dispatcher = self._njit(cache=True)
        except RuntimeError:  # no folder is writable for the cache
            self._dispatcher = self._njit()
        self._folder = self._dispatcher.stats.cache_path
        self._brief_calls = 0

    def __call__(self, *arguments: Any) -> Any:
        brief = self._brief_calls >= _BRIEF_CALLS_BEFORE_NO_THREAD
        return (uninterrupted if brief else interruptibly)(partial(self._timed_call, arguments))

    def cache_files(self) -> list[Path]:
        return list(Path(self._folder).glob(f"*.{self._name}-*.nbi")) if self._folder else []

    def _timed_call(self, arguments: tuple[Any, ...]) -> Any:
        started = thread_time()
        result = self._call(arguments)
        self._brief_calls = self._brief_calls + 1 if thread_time() - started < _BRIEF_SECONDS else 0
        return result

    def _call(self, arguments: tuple[Any, ...]) -> Any:
        for remedy in self._empty_cache, self._give_up_cache:
            try:
                return self._dispatcher(*arguments)
            except (OSError, EOFError, UnpicklingError):
                pass  # no kernel raises these, so it has not run
            except Exception:  # the kernel's own, or anything that a damaged pickle raises
                if tuple(map(_numba().typeof, arguments)) in self._dispatcher.signatures:
                    raise
            remedy()
        return self._dispatcher(*arguments)

    def _empty_cache(self) -> None:
        for file in self.cache_files():
            with suppress(OSError):
                file.unlink()

    def _give_up_cache(self) -> None:
        self._dispatcher = self._njit()


_machine_code = cache(_MachineCode)


def _twin(function: FunctionType) -> FunctionType:
    """A copy for numba, which finds compilable copies of its callees under their names."""
    callees = {name: _as_callee(callee) for name, callee in _callees(function)}
    # numba's own int() keeps an int32 narrow, where Python's widens it.
    names = function.__globals__ | callees | {"int": _numba().int64}
    return FunctionType(function.__code__, names, argdefs=function.__defaults__)


@cache
def _as_callee(function: FunctionType) -> Any:
    return _numba().extending.register_jitable(**_options(function))(_twin(function))


def _options(function: FunctionType) -> dict[str, bool]:
    """`_nrt` is numba's documented switch for its memory runtime, which counts references.

    Left to choose, LLVM inlines too few lean kernels, and the default method is 40% slower.
    """
    lean = function in _lean
    return {"_nrt": not lean, "forceinline": lean, "no_cfunc_wrapper": True}


def _callees(function: FunctionType) -> Iterator[tuple[str, FunctionType]]:
    for name in _names_in(function.__code__):
        value = function.__globals__.get(name)
        if isinstance(value, FunctionType) and value in _kernels:
            yield name, value


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


@cache
def _sources_digest(function: FunctionType) -> str:
    source = linecache.getlines(function.__code__.co_filename, function.__globals__)
    # This file holds the options, and the types, that a kernel is compiled with.
    parts = [*source, *linecache.getlines(__file__), os.environ.get("NUMBA_BOUNDSCHECK", "")]
    parts += [_sources_digest(callee) for _, callee in _callees(function)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:10]


@cache
def _numba() -> Any:
    import numba.extending
    from numba.core import event

    class Announcer(event.Listener):
        announced = False

        def on_start(self, _: object) -> None:
            if not self.announced:
                self.announced = True
                _log.info("Compiling fast loops for large inputs. This happens once.")

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Announcer())  # type: ignore[no-untyped-call]
    return numba
