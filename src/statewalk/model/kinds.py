"""What every model offers beside its semantics: states and transitions to draw, name and count."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from statewalk.model.diagram import Diagram
from statewalk.model.display import Displayed
from statewalk.model.errors import ModelError
from statewalk.model.machine import Machine, Origin


class ExtendedModel(Displayed, ABC):
    """A model whose configurations hold more than a state of its control graph."""

    control: Machine
    diagram: Diagram | None = None
    """The GraphWalker diagram that the model was made from, if it was."""
    features: tuple[str, ...] = ()
    """Booleans that a product has yet to fix."""

    @property
    @abstractmethod
    def digest(self) -> str:
        """A hash by which a stored suite tells whether the model has changed."""

    @property
    def name(self) -> str:
        return self.control.name

    @property
    def states(self) -> tuple[str, ...]:
        return self.control.states

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.control.inputs

    @property
    def origin(self) -> Origin:
        return self.control.origin

    @property
    def transition_count(self) -> int:
        return self.control.transition_count

    @property
    def transition_keys(self) -> Sequence[Any]:
        """What outcomes call each transition when they fire it."""
        return range(self.transition_count)

    def transition_numbers(self, fired: Iterable[Any]) -> list[int]:
        keys = self.transition_keys
        return [keys.index(each) for each in fired if each in keys]

    def describe(self, transition: int) -> str:
        return self.control.describe(transition)

    def transition_id(self, transition: int) -> str:
        return self.control.transition_id(transition)

    def transition_ids(self) -> list[str]:
        return list(map(self.transition_id, range(self.transition_count)))

    def rule_texts(self, transition: int) -> tuple[str, str]:
        """A transition's `when` and `do`, each empty if it has none."""
        return "", ""

    def with_control(self, control: Machine) -> "ExtendedModel":
        """The model on a control graph that differs in its ends, probabilities or origin."""
        raise ModelError(f"the graph of {self.name} is found by exploring, and cannot be changed")


Model: TypeAlias = Machine | ExtendedModel
"""A plain machine offers the same, and is its own control graph."""


def with_origin(model: Model, **facts: Any) -> Model:
    return model.with_control(replace(model.control, origin=replace(model.origin, **facts)))
