"""Running a model with data on concrete values."""

from collections.abc import Mapping
from copy import copy
from typing import Any, NamedTuple

from statewalk.model.data_model import DataModel
from statewalk.model.effects import Effect
from statewalk.model.errors import LimitError
from statewalk.model.expressions.evaluate import Evaluator, evaluator
from statewalk.model.expressions.operators import Value
from statewalk.model.outputs import output_name, with_values
from statewalk.model.replies import IGNORED, Capture


class Configuration(NamedTuple):
    """A state, and the variables' values in the order that the model declares them."""

    state: int
    values: tuple[Value, ...]


class Outcome(NamedTuple):
    """One way in which the model can take an input."""

    transition: int
    after: Configuration
    replies: tuple[tuple[str, tuple[Value | Capture | None, ...]], ...] | None
    """Each reply's name and values, where None is an ignored one. None accepts any output."""


class _Compiled(NamedTuple):
    enabled: Evaluator
    updates: list[tuple[int, Evaluator]]
    replies: list[tuple[str, list[Evaluator | Capture | None]]] | None
    target: int


class Stepper:
    """Takes a model from one configuration to the next.

    Captured values are stand-ins here, both in configurations and in arguments.
    """

    def __init__(self, model: DataModel) -> None:
        self.model = model
        self._effects = model.effects
        self._replaced: Mapping[int, Effect] = {}
        self._compiled: dict[int, _Compiled] = {}
        self._slots = {name: slot for slot, name in enumerate(model.variables)}
        starts = tuple(variable.initial for variable in model.variables.values())
        self.initial = Configuration(model.control.initial, starts)

    def with_effects(self, effects: Mapping[int, Effect]) -> "Stepper":
        """A stepper for the model in which some transitions do something else."""
        other = copy(self)
        other._replaced, other._compiled = effects, {}
        return other

    def outcomes(self, at: Configuration, symbol: str, args: Mapping[str, Any]) -> list[Outcome]:
        """What each enabled transition does. None is enabled by arguments outside their types."""
        parameters = self.model.parameters.get(symbol, {})
        if len(args) != len(parameters) or any(
            args.get(p) not in parameters[p] for p in parameters
        ):
            return []
        row = (*at.values, *(args[name] for name in parameters))
        outcomes = []
        for transition in self.model.choices.get((at.state, symbol), ()):
            try:
                if (compiled := self._compile(transition)).enabled(row):
                    outcomes.append(self._taken(transition, compiled, row))
            except LimitError as error:
                error.where = self.model.origin.of_transition(transition)
                raise
        return outcomes

    def output_text(self, outcome: Outcome) -> str | None:
        """The output as a suite writes it, or None where any is accepted."""
        if outcome.replies is None:
            return None

        def text(value: Value | Capture | None) -> str:
            if isinstance(value, Capture):
                value = self.value(outcome.after, value.variable)
            return IGNORED if value is None else output_name(self.spelled(value))

        return ", ".join(
            with_values(name, [*map(text, values)]) for name, values in outcome.replies
        )

    def value(self, at: Configuration, variable: str) -> Value:
        return at.values[self._slots[variable]]

    def spelled(self, value: Value) -> Value:
        """A value as a suite writes it, which differs only for a stand-in."""
        return self.model.stand_ins.get(value, value)

    def _taken(self, transition: int, compiled: _Compiled, row: tuple[Any, ...]) -> Outcome:
        values = list(row[: len(self._slots)])
        for slot, update in compiled.updates:
            values[slot] = update(row)
        replies = None
        if compiled.replies is not None:
            replies = tuple(
                (name, tuple(field(row) if callable(field) else field for field in fields))
                for name, fields in compiled.replies
            )
        return Outcome(transition, Configuration(compiled.target, tuple(values)), replies)

    def _compile(self, transition: int) -> _Compiled:
        if transition not in self._compiled:
            effect = self._replaced.get(transition) or self._effects[transition]
            names = self.model.domains(self.model.input_of(transition))
            slots = {name: slot for slot, name in enumerate(names)}
            replies = [
                (
                    name,
                    [f if isinstance(f, Capture | None) else evaluator(f, slots) for f in fields],
                )
                for name, fields in effect.replies or ()
            ]
            self._compiled[transition] = _Compiled(
                evaluator(effect.condition, slots),
                [(slots[name], evaluator(value, slots)) for name, value in effect.updates.items()],
                None if effect.replies is None else replies,
                int(self.model.control.target[transition]),
            )
        return self._compiled[transition]
