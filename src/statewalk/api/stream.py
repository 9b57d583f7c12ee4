"""The default run as one stream: a model's suite, then further tests while steps and time last."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import inf
from time import monotonic
from typing import Any

from statewalk.api.further import Aim, Item, further_tests
from statewalk.calls.options import flag_of
from statewalk.calls.request import Request
from statewalk.model.effort import Effort
from statewalk.model.errors import OptionError
from statewalk.model.guarantees import Guarantee
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite, Test

DEFAULT_STEPS, DEFAULT_SECONDS = 2_000, 30
"""For a model with data: steps in all, and seconds after its suite."""

_STEPS_A_SECOND = 5_000
"""To size the suites of a run that only the clock limits. The real speed would vary the tests."""
_SHORTEST_CUT_TEST = 20
_GRACE_SECONDS = 2
_TUNING = {"effort", "seed", "reset_cost", "start", "product", "ignore_model_errors"}
"""Options that leave the choice of suite to the default."""


def default_tests(
    model: Model,
    *,
    seed: int = 0,
    reset_cost: int = 0,
    steps: int = 10**6,
    effort: Effort = "normal",
) -> Iterator[Test]:
    """The tests of `run(model, steps=steps)`, in their order, made as they are asked for."""
    from statewalk.api.generate import generate

    suite = generate(model, seed=seed, reset_cost=reset_cost, effort=effort)
    return Stream(suite, Request(seed=seed, reset_cost=reset_cost, effort=effort), steps).tests()


def stream_of(
    suite: Suite,
    generation: Mapping[str, Any] | None,
    steps: int | None = None,
    seconds: float | None = None,
) -> "Stream | None":
    """None if a run is just its suite, which `generation` made, or which was stored if None."""
    given = {name: value for name, value in (generation or {}).items() if value is not None}
    request = Request.of({key: given[key] for key in given.keys() & vars(Request())})
    named = [name for name in (*request.given, *{"extra_states"} & {*given}) if name not in _TUNING]
    if steps is None and seconds is None:
        model = suite.model
        if generation is None or named or model is None or suite.steps >= DEFAULT_STEPS:
            return None
        return None if isinstance(model, Machine) or model.diagram else Stream(suite, request)
    if generation is None or named:
        exact = flag_of(named[0]) if named else "a stored suite"
        raise OptionError(
            f"{'--seconds' if steps is None else '--steps'} does not go with {exact}, "
            "which says exactly what to run",
            hint="With --no-reset, add --online."
            if not request.reset
            else "To go on from the default suite, name only the model.",
        )
    if steps is not None and not (hasattr(steps, "__index__") and steps >= 1):
        raise OptionError(f"--steps must be a whole number from 1, not {steps!r}")
    if seconds is not None and not (isinstance(seconds, int | float) and 0 < seconds < inf):
        raise OptionError(f"--seconds must be a number above 0, not {seconds!r}")
    return Stream(suite, request, steps, seconds)


@dataclass
class Stream:
    """One pass over the tests. The clock never changes them, and only says where they end."""

    suite: Suite
    request: Request
    steps: int | None = None
    seconds: float | None = None

    count: int = field(default=0, init=False)
    """The tests given out so far."""
    spent: int = field(default=0, init=False)
    reached: dict[int, Guarantee] = field(default_factory=dict, init=False)
    """What holds if so many of the first tests pass."""
    next: str = field(default="", init=False)
    """What the guarantee after those would cost, as a sentence."""
    out_of_time: bool = field(default=False, init=False)
    deadline: float = field(default=inf, init=False)

    @property
    def is_default(self) -> bool:
        return self.steps is None and self.seconds is None

    @property
    def most_steps(self) -> float:
        return DEFAULT_STEPS if self.is_default else self.steps or inf

    def tests(self, *, timed_after: float = 1) -> Iterator[Test]:
        """The clock counts only after `timed_after` tests."""
        started = monotonic()
        self.deadline, proving = started + (self.seconds or inf), False
        paused: float | None = None
        for item in self._items():
            if paused is not None:  # planning what follows the suite may compile for a minute
                now = monotonic()
                started, paused = started + now - paused, None
                self.deadline = now + DEFAULT_SECONDS
            if isinstance(item, Guarantee):
                if self.is_default and not self.reached:
                    paused = monotonic()
                self.reached[self.count], self.next, proving = item, "", False
                continue
            if isinstance(item, Aim):
                self._aim_at(item)
                proving = item.begun
            now, timed = monotonic(), self.count >= timed_after
            if timed and now > self.deadline:
                self.out_of_time = True
                return
            if isinstance(item, Aim):
                continue
            room, test = self.most_steps - self.spent, item
            if len(test.inputs) > room and self.count:  # the first test always runs
                if not (self.reached and self._may_cut and room >= _SHORTEST_CUT_TEST):
                    return
                test = test.first(int(room))
            # At the pace so far, so many steps fit. On a slow system, one test can take minutes.
            in_time = self.spent * (self.deadline + _GRACE_SECONDS - now) / max(now - started, 1e-9)
            self.count, self.spent = self.count + 1, self.spent + len(test.inputs)
            if timed and len(test.inputs) > in_time and self._may_cut and not proving:
                self.out_of_time, test = True, test.first(int(in_time) + 1)
            yield test
            if len(item.inputs) > room and self.reached:
                return

    def _items(self) -> Iterator[Item]:
        suite = self.suite
        yield Aim("the whole suite", suite.steps, begun=True)
        yield from suite
        yield suite.claim
        reach = self.most_steps - suite.steps
        if reach == inf:
            reach = _STEPS_A_SECOND * (self.seconds or 0)
        yield from further_tests(suite, self.request, reach=reach)

    @property
    def _may_cut(self) -> bool:
        return self.suite.model is not None and not self.suite.model.control.final

    def _aim_at(self, aim: Aim) -> None:
        if aim.steps is None:
            self.next = f"Next: {aim.name}, which needs {aim.estimate}."
        else:
            self.next = f"Next: {aim.name}, with --steps {self.spent + aim.steps}."
