"""Following a model with data while the real system answers."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from statewalk.model.data_model import DataModel
from statewalk.model.expressions.operators import Value
from statewalk.model.outputs import output_name
from statewalk.model.replies import Capture
from statewalk.model.stepping import Configuration, Outcome, Stepper


class _Possibility(NamedTuple):
    at: Configuration
    captured: tuple[tuple[Value, Value], ...]
    """Each stand-in with the real value that the system last gave for it."""


class DataFollower:
    """A `Follower`. Where a reply leaves several configurations possible, it keeps all."""

    def __init__(self, model: DataModel) -> None:
        self.model = model
        self.machine = model.control
        self._stepper = Stepper(model)
        self._stand_in_of = model.stand_ins_by_text
        self.reset()

    @property
    def state(self) -> str:
        states = (self.machine.states[at.state] for at in self.configurations)
        return " or ".join(dict.fromkeys(states))

    @property
    def configurations(self) -> list[Configuration]:
        """Where the model may be now: one place, unless its guards overlap."""
        return [possibility.at for possibility in self._possibilities]

    def reset(self) -> None:
        self._possibilities = [_Possibility(self._stepper.initial, ())]

    def arguments(self, symbol: str, args: Mapping[str, Any]) -> Mapping[str, Any]:
        if not self._stand_in_of:
            return args
        real = dict(self._possibilities[0].captured)

        def filled(value: Any) -> Any:
            stand_in = self._stand_in_of.get(value, value) if isinstance(value, str) else value
            return real.get(stand_in, stand_in) if isinstance(stand_in, int | str) else value

        return {name: filled(value) for name, value in args.items()}

    def allowed(self, symbol: str, args: Mapping[str, Any]) -> tuple[str | None, ...]:
        texts: dict[str | None, None] = {}
        for possibility in self._possibilities:
            if not (outcomes := self._outcomes(possibility, symbol, args)):
                return ()
            for outcome in outcomes:
                shown = _with_real_values(outcome, dict(possibility.captured))
                texts[self._stepper.output_text(shown)] = None
        return tuple(texts)

    def advance(
        self, symbol: str, args: Mapping[str, Any], reply: object
    ) -> tuple[int, ...] | None:
        observed = output_name(reply)
        taken: dict[int, None] = {}
        following: dict[_Possibility, None] = {}
        for possibility in self._possibilities:
            for outcome in self._outcomes(possibility, symbol, args):
                captured = self._matched(outcome, observed, dict(possibility.captured))
                if captured is not None:
                    taken[outcome.transition] = None
                    following[_Possibility(outcome.after, tuple(captured.items()))] = None
        if not taken:
            return None
        self._possibilities = list(following)
        return tuple(taken)

    def _outcomes(
        self, possibility: _Possibility, symbol: str, args: Mapping[str, Any]
    ) -> list[Outcome]:
        at, captured = possibility
        if captured and args:
            # The newest wins, should the system have given the same value twice.
            known = [
                (real, stand_in) for stand_in, real in reversed(captured) if stand_in in at.values
            ]
            args = {
                name: next((stand_in for real, stand_in in known if real == value), value)
                for name, value in args.items()
            }
        return self._stepper.outcomes(at, symbol, args)

    def _matched(
        self, outcome: Outcome, observed: str, captured: dict[Value, Value]
    ) -> dict[Value, Value] | None:
        """The captured values after a reply, or None if the outcome does not allow the reply."""
        shown = _with_real_values(outcome, captured)
        if not self.model.needs_following or shown.replies is None:
            return captured if self._stepper.output_text(shown) in (None, observed) else None
        if not (found := re.fullmatch(", ".join(self._patterns(shown)), observed, re.DOTALL)):
            return None
        captures = (v for _, values in shown.replies for v in values if isinstance(v, Capture))
        for capture, text in zip(captures, found.groups(), strict=True):
            stand_in = self._stepper.value(outcome.after, capture.variable)
            captured.pop(stand_in, None)
            if text in self._stand_in_of:  # a stored output, replayed
                captured[stand_in] = self._stand_in_of[text]
            else:
                captured[stand_in] = text if isinstance(stand_in, str) else int(text)
        return captured

    def _patterns(self, outcome: Outcome) -> Iterator[str]:
        def pattern(value: Value | Capture | None) -> str:
            if isinstance(value, Capture):
                stand_in = self._stepper.value(outcome.after, value.variable)
                spelled = re.escape(self.model.stand_ins[stand_in])
                return "(.+?)" if isinstance(stand_in, str) else rf"(-?\d{{1,999}}|{spelled})"
            return ".*?" if value is None else re.escape(output_name(self._stepper.spelled(value)))

        for name, values in outcome.replies or ():
            fields = ", ".join(map(pattern, values))
            yield re.escape(name) + (rf"\({fields}\)" if values else "")


def _with_real_values(outcome: Outcome, captured: Mapping[Any, Value]) -> Outcome:
    if not captured or outcome.replies is None:
        return outcome
    replies = (
        (name, tuple(captured.get(v, v) for v in values)) for name, values in outcome.replies
    )
    return outcome._replace(replies=tuple(replies))
