"""A machine, with or without data, some of whose transitions need no input."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from statewalk.model.data_model import DataModel
from statewalk.model.kinds import ExtendedModel
from statewalk.model.machine import Machine
from statewalk.model.times import AT_ONCE, Window


def trigger_of(window: Window) -> str:
    """What stands in the control graph in place of an input."""
    return "(at once)" if window == AT_ONCE else f"(after {window})"


@dataclass(frozen=True, eq=False, repr=False)
class TimedModel(ExtendedModel):
    """Entering a state starts a timer for each `after` that leaves it."""

    untimed: Machine | DataModel
    """The same model, in which each timer is an input."""
    windows: Mapping[str, Window]
    """For each of those inputs."""
    staying: frozenset[int]
    """The transitions with no target. They do not enter their state, so its timers run on."""

    def __repr__(self) -> str:
        size = f"{len(self.states)} states, {self.transition_count} transitions"
        return f"<TimedModel {self.name!r}: {size}>"

    @property
    def control(self) -> Machine:  # type: ignore[override]
        return self.untimed.control

    @property
    def features(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.untimed.features

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(each for each in self.control.inputs if each not in self.windows)

    @cached_property
    def digest(self) -> str:
        content = [self.untimed.digest, *sorted(map(self.describe, self.staying))]
        return hashlib.sha256(repr(content).encode()).hexdigest()[:16]

    def describe(self, transition: int) -> str:
        return self.untimed.describe(transition)

    def transition_id(self, transition: int) -> str:
        return self.untimed.transition_id(transition)

    def rule_texts(self, transition: int) -> tuple[str, str]:
        return self.untimed.rule_texts(transition)

    def with_control(self, control: Machine) -> "TimedModel":
        return replace(self, untimed=self.untimed.with_control(control))
