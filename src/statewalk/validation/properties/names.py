"""The names that a property may use, and conditions over them."""

from collections.abc import Collection, Mapping
from functools import cached_property

from statewalk.model.data_model import DataModel
from statewalk.model.errors import ModelError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import false_if_undefined, simplified
from statewalk.model.expressions.operators import EQUALITIES
from statewalk.model.expressions.parse import parse_expression
from statewalk.model.expressions.scope import Scope
from statewalk.model.expressions.tree import (
    Apply,
    Constant,
    Expression,
    Name,
    any_of,
    apply,
    names_in,
)
from statewalk.model.kinds import Model
from statewalk.model.outputs import QUIET, with_values
from statewalk.model.product import CHOICE_OF_PRODUCT
from statewalk.model.replies import Reply
from statewalk.model.timed_model import TimedModel
from statewalk.model.times import WAIT
from statewalk.semantics.charts.model import ChartModel
from statewalk.semantics.explored import ExploredModel
from statewalk.semantics.kinds import semantics_of

_STATE = "state"
_THE_STATE = Name("the state")
"""What `state` becomes, unless the model has a variable or a parameter of that name."""


class Names:
    def __init__(self, model: Model) -> None:
        self.model, self.semantics = model, semantics_of(model)
        data = model.untimed if isinstance(model, TimedModel) else model
        self.data = data if isinstance(data, DataModel) else None
        declared = model.chart if isinstance(model, ChartModel) else self.data
        self._constants = declared.constants if declared else {}
        self.variables = {n: x.domain for n, x in declared.variables.items()} if declared else {}
        """In the order of the semantics' `values`."""
        self.computes_outputs = declared is not None
        self.states = [*dict.fromkeys([*model.states, *self.semantics.outer_states])]
        inputs = dict.fromkeys([*model.inputs, *[WAIT] * self.semantics.timed])
        self.inputs = [each for each in inputs if each != CHOICE_OF_PRODUCT]

    @cached_property
    def outputs(self) -> Collection[str] | None:
        """As the model writes them. None where only running the model's code would tell."""
        if isinstance(self.model, ChartModel):
            replies = (each for each in self.model.chart.statements() if isinstance(each, Reply))
            return [QUIET, *(with_values(x.name, ["_"] * len(x.fields)) for x in replies)]
        return None if isinstance(self.model, ExploredModel) else self.model.control.outputs

    @property
    def final(self) -> list[str]:
        """In a statechart, those that end the whole of it."""
        if isinstance(self.model, ChartModel):
            return [x.name for x in self.model.chart.states if x.kind == "final" and x.parent == 0]
        return [self.model.states[each] for each in self.model.control.final]

    def parameters(self, symbol: str | None) -> Mapping[str, Domain]:
        return {} if symbol is None else self.semantics.domains(symbol)

    def condition(self, text: str, symbol: str | None = None) -> Expression:
        """Over the state, the variables and an input's parameters. Dividing by zero is false."""
        domains = {**self.variables, **self.parameters(symbol)}
        constants = self._constants
        is_free = _STATE not in {**domains, **constants}
        states = {_STATE: Domain(str, choices=tuple(self.states))} if is_free else {}
        written = parse_expression(text)
        try:
            resolved = Scope(domains | states, constants).resolved(written, bool)
        except ModelError as error:
            if error.hint.startswith("Declare it"):
                error.hint = f"The names here are: {', '.join([*domains, *states, *constants])}."
            raise
        resolved = false_if_undefined(resolved)
        resolved = _renamed(resolved) if is_free else resolved
        if symbol is None and CHOICE_OF_PRODUCT in self.states:  # no product is there yet
            return any_of([apply("==", _THE_STATE, CHOICE_OF_PRODUCT), resolved])
        return resolved


def _renamed(condition: Expression) -> Expression:
    if isinstance(condition, Apply):
        return Apply(condition.operator, tuple(map(_renamed, condition.operands)))
    return _THE_STATE if condition == Name(_STATE) else condition


def reads_the_state(condition: Expression) -> bool:
    return _THE_STATE.name in names_in(condition)


def in_state(condition: Expression, active: tuple[str, ...]) -> Expression:
    """The condition where these states are active. In a statechart `state` equals each of them."""
    match condition:
        case Apply(operator, (Constant(name), other) | (other, Constant(name))) if (
            operator in EQUALITIES and other == _THE_STATE
        ):
            return Constant((name in active) == (operator == "=="))
        case Apply(operator, operands):
            return simplified(operator, *(in_state(each, active) for each in operands))
    return Constant(", ".join(active)) if condition == _THE_STATE else condition
