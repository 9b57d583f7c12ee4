"""Turning a test's inputs back into the vertices and edges that GraphWalker would visit."""

from collections.abc import Iterator

from statewalk.model.data_model import DataModel
from statewalk.model.diagram import Diagram, Element
from statewalk.model.errors import AdapterError, Location, OptionError
from statewalk.model.expressions.evaluate import substituted
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.tree import Assignment, Constant
from statewalk.model.kinds import Model
from statewalk.model.semantics import Action
from statewalk.semantics.data.patterns import Changes
from statewalk.semantics.data.steps import Configuration, DiagramSemantics


class DiagramWalk:
    """One walk through a diagram. An element's actions have run by the time it is yielded."""

    def __init__(self, model: Model, *, needed_for: str) -> None:
        if not isinstance(model, DataModel) or model.diagram is None:
            raise OptionError(
                f"{needed_for} needs a GraphWalker diagram, and this model is not one",
                where=Location(model.origin.file),
            )
        self.model, self._semantics = model, DiagramSemantics(model)
        self.diagram: Diagram = model.diagram
        self.values: dict[str, Constant] = {}
        self.before: dict[str, Constant] = {}
        """The values before the actions of the element that was yielded last."""
        self._state = model.control.initial
        self._vertex: Element | None = None

    @property
    def first_model(self) -> str:
        control = self.model.control
        first = self.diagram.routes[int((control.source == control.initial).argmax())]
        return (self.diagram.start or first.target).model

    def begin(self) -> Iterator[Element]:
        self.values = {name: Constant(each.initial) for name, each in self.model.variables.items()}
        self._state, self._vertex = self.model.control.initial, self.diagram.start
        self.before = self.values
        return iter([self._vertex] if self._vertex else [])

    def step(self, symbol: str) -> Iterator[Element]:
        transition = self._transition(symbol)
        source, edge, target, marks = self.diagram.routes[transition]
        assign(self.values, marks)
        self.before = self.values
        if source and self._vertex and source is not self._vertex:
            yield source  # a shared state, entered in one model and left in another
        self._state, self._vertex = int(self.model.control.target[transition]), target
        for element in (edge, target) if edge else (target,):
            self.before = dict(self.values) if element.assignments else self.values
            assign(self.values, element.assignments)
            yield element

    def data(self, model_name: str, *, before: bool = False) -> dict[str, Value]:
        """The values that one of the diagram's models sees, now or `before` the last actions."""
        seen, values = self.diagram.variables[model_name], self.before if before else self.values
        return {name: values[variable].value for name, variable in seen.items()}

    def changes(self) -> str | None:
        """The reply that tells where test code has made the values differ from the model's."""
        expected = zip(self.values.items(), self._expected, strict=True)
        return Changes.reply_for({n: x.value for (n, x), own in expected if x.value != own})

    def _transition(self, symbol: str) -> int:
        at = Configuration(self._state, tuple(each.value for each in self.values.values()))
        for after, _, (transition,) in self._semantics.step(at, Action(symbol)):
            self._expected = after.values
            return int(transition)
        choices = self.model.choices.get((self._state, symbol), [])
        step = f"{symbol!r} from {self.model.states[self._state]!r}"
        if not choices:
            raise AdapterError(f"a test takes {step}, but the diagram has no such edge")
        raise AdapterError(
            f"a test takes {step}, but its guard is false",
            where=self.model.origin.of_transition(choices[0]),
            hint="If the test code steers the walk by changing `data`, use --online.",
        )


def assign(values: dict[str, Constant], assignments: tuple[Assignment, ...]) -> None:
    """Carry out assignments in order. Raises `KeyError` with a variable that cannot be set."""
    for variable, expression in assignments:
        value = substituted(expression, values)
        if not isinstance(value, Constant):
            raise KeyError(variable)
        values[variable] = value
