"""The timers of a model file: each belongs to a state, and starts whenever that is entered."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from statewalk.model.machine import Machine
from statewalk.model.semantics import Action, Options, Outcome, Semantics, Timer
from statewalk.model.timed_model import TimedModel
from statewalk.semantics.data.steps import DataSemantics
from statewalk.semantics.tables import TableSemantics
from statewalk.semantics.timed.steps import TimedSemantics


class _StateTimers(Semantics[Action]):
    """Mixed into the semantics of the model in which each timer is an input, to hide those."""

    has_timers = True

    def __init__(self, model: TimedModel) -> None:
        super().__init__(model.untimed)  # type: ignore[call-arg]
        self._windows, self._staying, control = model.windows, model.staying, model.control
        self._timers: dict[str, list[Timer]] = defaultdict(list)
        cells = zip(control.source.tolist(), control.input.tolist(), strict=True)
        for state, symbol in dict.fromkeys(cells):
            if window := model.windows.get(name := control.inputs[symbol]):
                self._timers[control.states[state]].append(Timer(Action(name), *window))

    def actions(self, at: Any) -> Options[Action]:
        actions, whole = super().actions(at)  # type: ignore[safe-super]
        return Options([each for each in actions if each.input not in self._windows], whole)

    def step(self, at: Any, action: Action) -> Sequence[Outcome]:
        return () if action.input in self._windows else super().step(at, action)  # type: ignore[safe-super]

    def timers(self, at: Any) -> Sequence[Timer]:
        return self._timers[self.state(at)]

    def expire(self, at: Any, timer: Timer) -> Sequence[Outcome]:
        return super().step(at, timer.action)  # type: ignore[safe-super]

    def restarts(self, at: Any, action: Action, outcome: Outcome) -> Sequence[Timer]:
        return () if outcome.fired[0] in self._staying else self.timers(outcome.after)


class _Table(_StateTimers, TableSemantics):
    pass


class _Data(_StateTimers, DataSemantics):  # type: ignore[misc]
    pass


def timed_semantics(model: TimedModel) -> TimedSemantics:
    return TimedSemantics((_Table if isinstance(model.untimed, Machine) else _Data)(model))
