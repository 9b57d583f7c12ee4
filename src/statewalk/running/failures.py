"""How a test went wrong, and the faults that failures share."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Literal

from statewalk.model.json_values import json_value
from statewalk.model.kinds import Model
from statewalk.model.semantics import Args
from statewalk.running.sessions import FailureKind
from statewalk.running.tracebacks import portable_error
from statewalk.semantics.explored import ExploredModel

_FINDINGS = "output", "state", "timing", "assertion", "livelock"


class Verdict(IntEnum):
    """How a test ended."""

    NOT_RUN = 0
    PASSED = 1
    FAILED = 2
    """The system gave a wrong output or state, failed an adapter's assertion, or is in livelock."""
    ERROR = 3
    """The system hung, crashed or raised an exception."""
    KNOWN = 4
    """Either of those, but on the list of known failures."""


@dataclass(frozen=True)
class Mark:
    """Something on the time line of a timed test. Times are milliseconds since the reset."""

    kind: Literal["input", "wait", "output", "timer", "stopped"]
    """`stopped` is a timer that was stopped or restarted before it could expire."""
    text: str
    step: int
    """From 0. A timer has the step that started it, or -1 for the reset."""
    start: int
    end: int
    window: tuple[int, int] | None = None
    """When a timer may expire, without the tolerance."""
    wrong: bool = False


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A test up to the step where it went wrong, which is the last of `inputs`."""

    test: int
    """Its number in the suite, from 1."""
    kind: FailureKind
    inputs: tuple[str, ...]
    expected: str
    observed: str
    outputs: tuple[str | None, ...] = ()
    """The replies to the earlier steps."""
    args: tuple[Args, ...] | None = None
    states: tuple[str, ...] = ()
    """The model's state before each step; empty without a model."""
    where: str = ""
    """The line of the adapter that raised."""
    printed: str = ""
    """The last lines that a process printed before it hung or crashed."""
    flaky: bool = False
    """The test was run again, and did not fail in the same way."""
    known: bool = False
    excuse: str = ""
    """For a known failure: its reason, and its place in the list."""
    original: "Failure | None" = None
    """How the test itself failed, where this is a smaller variant that fails in the same way."""
    may_shrink: bool = False
    """The reruns ran out while it was being shrunk."""
    timeline: tuple[Mark, ...] = field(default=(), compare=False, repr=False)
    """The last steps, if the model has timers."""
    error: BaseException | None = field(default=None, compare=False, repr=False)
    """What was raised, with its traceback. From another process, one that gives that as text."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"error": portable_error(self.error)}

    @property
    def unshrunk(self) -> "Failure":
        return self.original or self

    @property
    def verdict(self) -> Verdict:
        if self.known:
            return Verdict.KNOWN
        return Verdict.FAILED if self.kind in _FINDINGS else Verdict.ERROR

    def as_json(self) -> dict[str, Any]:
        original = self.original and self.original.as_json()
        plain = {name: x for name, x in vars(self).items() if name not in ("error", "timeline")}
        if self.timeline:
            plain["timeline"] = list(map(vars, self.timeline))
        return plain | {"args": json_value(self.args), "original": original}


def output_names(model: Model | None) -> frozenset[str]:
    """The model's outputs, without their values. Of a class, its literals and exceptions."""
    if isinstance(model, ExploredModel) and model.semantics.structured:
        return frozenset(path.reply for path in model.transition_keys)
    return frozenset(each.partition("(")[0] for each in (model.control.outputs if model else ()))


def symptom_of(failure: Failure, outputs: Collection[str]) -> tuple[str, ...]:
    """What failures that count as alike share. `outputs` are the model's `output_names`.

    Any other output may hold a value, an id or a time, and differ in each test.
    """
    if failure.kind == "state":
        return failure.inputs[-1], *failure.states[-1:], failure.expected, failure.kind
    if failure.kind != "output":
        return failure.inputs[-1], failure.kind, failure.where, failure.observed.partition(":")[0]
    expected, observed = (each.partition("(")[0] for each in (failure.expected, failure.observed))
    names = expected * (expected in outputs or not outputs), observed * (observed in outputs)
    return failure.inputs[-1], *failure.states[-1:], *names


@dataclass(frozen=True, kw_only=True)
class Fault(Failure):
    """The failures that seem to have one cause, shown by the shortest of them."""

    count: int = 1
    cause: str = ""
    """The changes to one transition that would each explain them all, where any was found."""
    suspect: int | None = None
    """That transition's number in the model, if they agree on it."""

    @staticmethod
    def joined(
        faults: "Iterable[Fault | None]", cause: str = "", suspect: int | None = None
    ) -> "Fault":
        parts = [fault for fault in faults if fault is not None]
        return replace(
            min(parts, key=lambda fault: (len(fault.inputs), fault.test)),
            count=sum(fault.count for fault in parts),
            flaky=any(fault.flaky for fault in parts),
            cause=cause,
            suspect=suspect,
        )
