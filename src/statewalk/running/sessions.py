"""A session: one copy of the system under test, restarted whenever it breaks down.

Worker processes import this module, so it stays clear of numpy.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from statewalk.model.errors import AdapterError, Location
from statewalk.model.outputs import as_it_looks, output_name
from statewalk.model.semantics import NO_ARGS
from statewalk.running.hooks import Hook
from statewalk.running.system import DEFAULT_TOLERANCE, System
from statewalk.running.tracebacks import describe, place_of, portable_error, users_traceback

FailureKind: TypeAlias = Literal[
    "output", "state", "timing", "assertion", "timeout", "livelock", "crash", "exception"
]
Script: TypeAlias = tuple[Sequence[str], Sequence[str | None], Sequence[Mapping[str, Any]] | None]
"""A test's inputs, expected outputs and arguments."""


class Symptom(NamedTuple):
    """What the system did in place of what was expected."""

    kind: FailureKind
    observed: str
    where: Location = Location()
    printed: str = ""
    error: BaseException | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Symptom, tuple(self._replace(error=portable_error(self.error)))


class Breakdown(Exception):  # noqa: N818 (a finding about the system, not an error of the call)
    """The system hung, crashed or raised an exception."""

    def __init__(self, symptom: Symptom) -> None:
        super().__init__(symptom)
        self.symptom = symptom


class Cancelled(BaseException):
    """Another thread asked this session to stop."""


class Played(NamedTuple):
    """How many scripts passed, and how the next went wrong, if it did."""

    passed: int
    step: int = 0
    symptom: Symptom | None = None


@dataclass(slots=True)
class Timings:
    """Where the system's time went. A start includes its first reset."""

    start_seconds: float = 0.0
    reset_seconds: float = 0.0
    resets: int = 0
    step_seconds: float = 0.0
    steps: int = 0

    def add(self, other: "Timings") -> None:
        for name in self.__slots__:
            setattr(self, name, getattr(self, name) + getattr(other, name))


def timed_out(seconds: float, interruption: BaseException | None = None) -> Breakdown:
    """The `interruption` of a call in this process shows where that was waiting."""
    observed = f"no answer within {seconds:g} s"
    if interruption is None:
        return Breakdown(Symptom("timeout", observed))
    error = TimeoutError(observed).with_traceback(users_traceback(interruption))
    return Breakdown(Symptom("timeout", observed, place_of(error), error=error))


def raised(error: BaseException) -> Breakdown:
    kind: FailureKind = "assertion" if isinstance(error, AssertionError) else "exception"
    error = error.with_traceback(users_traceback(error))
    return Breakdown(Symptom(kind, describe(error), place_of(error), error=error))


def cannot_start(symptom: Symptom, hint: str = "") -> AdapterError:
    printed = f"It printed:\n{symptom.printed}" if symptom.printed else ""
    return AdapterError(
        f"cannot start and reset the system: {symptom.observed}",
        where=symptom.where,
        hint="\n".join(filter(None, [printed, hint])),
    )


class Session(ABC):
    """Call `reset`, then `step` for each input; after a `Breakdown`, `reset` again."""

    def __init__(self, system: System, worker: int) -> None:
        self._system, self._worker = system, worker
        self.timings = Timings()
        self.cancelled = False
        self.failed_closes: list[Symptom] = []
        """Tear-downs that failed, until `take_failed_closes` reports them."""
        self.on_position: Callable[[int], None] | None = None
        """A session with another process tells this, now and then, the steps since its reset."""
        self.hooks: Sequence[Hook] = ()
        """The adapter's marked methods, known once it has started."""
        self.tolerance = system.tolerance or DEFAULT_TOLERANCE
        self.listens = False
        """The model has timers, so the system may speak unprompted."""
        self._live = False
        self._unused = False
        """It has started, and waits for its first reset."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def step(self, symbol: str, args: Mapping[str, Any] = NO_ARGS) -> object:
        """The system's reply to an input. Raises `Breakdown`."""

    @abstractmethod
    def timekeeping(self) -> tuple[bool, bool]:
        """After a reset: whether the system can be heard unprompted, and can `advance`."""

    @abstractmethod
    def receive(self, timeout: float) -> object:
        """The next unprompted output, or None after so many seconds. Raises `Breakdown`."""

    def advance(self, strides: Sequence[float]) -> tuple[int, object]:
        """Move the system's own clock on, until an output comes. Raises `Breakdown`.

        The result is how many of the strides were taken, and that output or None.
        """
        for taken, seconds in enumerate(strides, 1):
            self._stride(seconds)
            if (output := self.receive(0)) is not None:
                return taken, output
        return len(strides), None

    def _stride(self, seconds: float) -> None:
        raise NotImplementedError

    @property
    def has_own_checks(self) -> bool:
        """An AltWalker test package checks the system in each vertex."""
        return self._system.is_test_package

    def call_hook(self, hook: Hook, arguments: Mapping[str, Any]) -> object:
        """Raises `Breakdown`. After a failed assertion alone, the system can still be asked."""
        raise NotImplementedError

    def tell_of(self, failure: object) -> None:
        """Call the hooks on a failure. One that fails must not hide that failure."""
        for hook in (each for each in self.hooks if each.kind == "failure"):
            try:
                self.call_hook(hook, hook.arguments({"failure": failure}))
            except Breakdown as breakdown:
                observed = f"in {hook.name}(), {breakdown.symptom.observed}"
                self.failed_closes.append(breakdown.symptom._replace(observed=observed))

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _reset(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """End the system. It may be called twice."""

    def take_failed_closes(self) -> tuple[str, ...]:
        symptoms, self.failed_closes = self.failed_closes, []
        return tuple(
            each.observed + (f" (at {each.where})" if each.where.file else "") for each in symptoms
        )

    def _reset_failed(self, symptom: Symptom) -> None:
        """It tears the last test down, and is where a crash after that test's last step shows."""
        self.failed_closes.append(symptom._replace(observed=f"in a reset, {symptom.observed}"))

    def _refusal(self, symptom: Symptom) -> AdapterError:
        return cannot_start(symptom)

    def start(self) -> None:
        """Start the system, unless it is running. `reset` does so too."""
        if self._live or self._unused:
            return
        started = perf_counter()
        try:
            self._start()
        except Breakdown as breakdown:
            raise self._refusal(breakdown.symptom) from breakdown.symptom.error
        self._unused = True
        self.timings.start_seconds += perf_counter() - started

    def reset(self) -> None:
        """Bring the system to its initial state, starting it anew if it must."""
        if self.cancelled:
            raise Cancelled
        timings, started = self.timings, perf_counter()
        if self._live:
            try:
                self._reset()
            except Breakdown as breakdown:
                self._reset_failed(breakdown.symptom)
            else:
                timings.reset_seconds += perf_counter() - started
                timings.resets += 1
                return
        self.start()
        started = perf_counter()
        try:
            self._reset()
        except Breakdown as breakdown:
            raise self._refusal(breakdown.symptom) from breakdown.symptom.error
        finally:
            self._unused = False
        self._live = True
        timings.start_seconds += perf_counter() - started

    def play(self, scripts: Sequence[Script], seconds: float) -> Played:
        """Run scripts until one goes wrong, or one ends after `seconds` have passed."""
        step, timings, deadline = self.step, self.timings, perf_counter() + seconds
        passed = position = 0
        try:
            for inputs, outputs, args in scripts:
                self.reset()
                started = perf_counter()
                for position, expected in enumerate(outputs):
                    reply = step(inputs[position], args[position] if args else NO_ARGS)
                    observed = reply if type(reply) is str else output_name(reply)
                    if observed != expected and expected not in (None, as_it_looks(observed)):
                        return Played(passed, position, Symptom("output", observed))
                ended = perf_counter()
                timings.step_seconds += ended - started
                timings.steps += len(inputs)
                passed += 1
                if ended > deadline:
                    break
        except Breakdown as breakdown:
            return Played(passed, position, breakdown.symptom)
        return Played(passed)
