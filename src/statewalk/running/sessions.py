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
from statewalk.running.specs import describe, place_of
from statewalk.running.system import System

Kind: TypeAlias = Literal["output", "assertion", "timeout", "livelock", "crash", "exception"]
Script: TypeAlias = tuple[Sequence[str], Sequence[str | None], Sequence[Mapping[str, Any]] | None]
"""A test's inputs, expected outputs and arguments."""


class Symptom(NamedTuple):
    """What the system did in place of what was expected."""

    kind: Kind
    observed: str
    where: Location = Location()
    printed: str = ""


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


def timed_out(seconds: float, where: Location | None = None) -> Breakdown:
    return Breakdown(Symptom("timeout", f"no answer within {seconds:g} s", where or Location()))


def raised(error: BaseException) -> Breakdown:
    kind: Kind = "assertion" if isinstance(error, AssertionError) else "exception"
    breakdown = Breakdown(Symptom(kind, describe(error), place_of(error)))
    breakdown.__cause__ = error
    return breakdown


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
        self._live = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def step(self, symbol: str, args: Mapping[str, Any] = NO_ARGS) -> object:
        """The system's reply to an input. Raises `Breakdown`."""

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
        try:
            self._start()
            self._reset()
        except Breakdown as breakdown:
            raise self._refusal(breakdown.symptom) from breakdown.__cause__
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
