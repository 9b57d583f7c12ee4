"""Turning a test's inputs back into the vertices and edges that GraphWalker would visit."""

from collections.abc import Iterator

from statewalk.model.data_model import DataModel
from statewalk.model.diagram import Diagram, Element
from statewalk.model.errors import Location, OptionError, SuiteError
from statewalk.model.expressions.evaluate import substituted
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.tree import TRUE, Assignment, Constant, Expression
from statewalk.model.kinds import Model


class DiagramWalk:
    """One walk through a diagram. An element's actions have run by the time it is yielded."""

    def __init__(self, model: Model, *, needed_for: str) -> None:
        if not isinstance(model, DataModel) or model.diagram is None:
            raise OptionError(
                f"{needed_for} needs a GraphWalker diagram, and this model is not one",
                where=Location(model.origin.file),
            )
        self.model = model
        self.diagram: Diagram = model.diagram
        self.values: dict[str, Constant] = {}
        self._state = model.control.initial
        self._vertex: Element | None = None

    def begin(self) -> Iterator[Element]:
        self.values = {name: Constant(each.initial) for name, each in self.model.variables.items()}
        self._state, self._vertex = self.model.control.initial, self.diagram.start
        return iter([self._vertex] if self._vertex else [])

    def step(self, symbol: str) -> Iterator[Element]:
        transition = self._transition(symbol)
        source, edge, target = self.diagram.routes[transition]
        if source and self._vertex and source is not self._vertex:
            yield source  # a shared state, entered in one model and left in another
        self._state, self._vertex = int(self.model.control.target[transition]), target
        for element in (edge, target) if edge else (target,):
            assign(self.values, element.assignments)
            yield element

    def data(self, model_name: str) -> dict[str, Value]:
        """The values that one of the diagram's models sees."""
        seen = self.diagram.variables[model_name]
        return {name: self.values[variable].value for name, variable in seen.items()}

    def _transition(self, symbol: str) -> int:
        choices = self.model.choices.get((self._state, symbol), [])
        for transition in choices:
            guard: Expression = self.model.rules[transition].guard
            if len(choices) == 1 or substituted(guard, self.values) == TRUE:
                return transition
        state = self.model.states[self._state]
        raise SuiteError(f"the diagram has no open edge {symbol!r} from {state!r}")


def assign(values: dict[str, Constant], assignments: tuple[Assignment, ...]) -> None:
    """Carry out assignments in order. Raises `KeyError` with a variable that cannot be set."""
    for variable, expression in assignments:
        value = substituted(expression, values)
        if not isinstance(value, Constant):
            raise KeyError(variable)
        values[variable] = value
