"""What a component and its context do together, and what the context hides."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from statewalk.algorithms.observable import observable
from statewalk.algorithms.separation import minimised
from statewalk.analyses.context.composition import (
    Composed,
    Difference,
    Livelock,
    Unhandled,
    difference_in_context,
)
from statewalk.analyses.context.product_automaton import ProductAutomaton, product_in_context
from statewalk.analyses.context.references import (
    approximation,
    chaos_composition,
    loosest_component,
)
from statewalk.analyses.context.single_faults import Tolerated, tolerated_faults
from statewalk.analyses.context.system import WiredSystem
from statewalk.calls.load import as_model
from statewalk.formats.files import PathLike
from statewalk.model.errors import Location, ModelError, OptionError, did_you_mean
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.progress import stage


@dataclass(frozen=True)
class Composition:
    """A component joined to its context, and what the context hides of it."""

    machine: Machine
    """The system as seen from outside, without the inputs that livelock or go unhandled."""
    minimal_states: int
    to_component: tuple[str, ...]
    from_component: tuple[str, ...]
    """The component's inputs and outputs that are wired to the context."""
    livelocks: tuple[Livelock, ...]
    unhandled: tuple[Unhandled, ...]
    never_exercised: tuple[str, ...]
    """Ids of the component's transitions that no external inputs make it take."""
    equivalent: bool | None
    """Whether the component given as `equivalent_to` is, in this context."""
    difference: Difference | None
    _composed: Composed = field(repr=False)

    @property
    def component(self) -> Machine:
        return self._composed.system.component

    @cached_property
    def tolerated(self) -> tuple[Tolerated, ...] | None:
        """Single faults of exercised transitions that cannot be seen from outside.

        None if the models livelock, or if there are too many faults to try.
        """
        if self.livelocks:
            return None
        return tolerated_faults(self.component, self._automaton, sorted(self._composed.exercised))

    def export(self, kind: str) -> Machine:
        """One of `composed`, `context`, `chaos`, `approximation` and `local`."""
        system = self._composed.system
        makers = {
            "composed": lambda: self.machine,
            "context": lambda: self._composed.composed_context,
            "chaos": lambda: chaos_composition(system)[0],
            "approximation": lambda: approximation(system, self._automaton),
            "local": lambda: loosest_component(system, self._automaton),
        }
        if kind not in makers:
            raise OptionError(f"cannot export {kind!r}", hint=did_you_mean(kind, makers))
        return makers[kind]()

    def as_json(self) -> dict[str, Any]:
        return {
            "states": len(self.machine.states),
            "minimal_states": self.minimal_states,
            "transitions": self.machine.transition_count,
            "inputs": self.machine.inputs,
            "outputs": self.machine.outputs,
            "to_component": self.to_component,
            "from_component": self.from_component,
            "livelocks": list(map(asdict, self.livelocks)),
            "unhandled": list(map(asdict, self.unhandled)),
            "never_exercised": self.never_exercised,
            "tolerated": self.tolerated and list(map(asdict, self.tolerated)),
            "equivalent": self.equivalent,
            "difference": self.difference and asdict(self.difference),
        }

    @cached_property
    def _automaton(self) -> ProductAutomaton:
        self._composed.require_no_livelock()
        return product_in_context(self._composed.system, observable(self.machine))


@stage("Composing")
def compose(
    component: Model | PathLike,
    context: Model | PathLike | Sequence[Model | PathLike],
    *,
    wiring: Mapping[str, str] | None = None,
    equivalent_to: Model | PathLike | None = None,
) -> Composition:
    """Join a component to one or several machines around it, with one message in transit.

    An output goes to the machine that has an input of the same name. `wiring` pairs up names
    that differ.
    """
    system = system_of(component, context, wiring)
    composed, inner = Composed(system), system.component
    difference = None
    if equivalent_to is not None:
        other = WiredSystem(_plain(equivalent_to), system.machines[1:], wiring)
        difference = difference_in_context(system, other)
    hidden = sorted(set(range(inner.transition_count)) - composed.exercised)
    return Composition(
        machine=composed.machine,
        minimal_states=len(minimised(composed.machine).states),
        to_component=system.wiring.to_component,
        from_component=system.wiring.from_component,
        livelocks=composed.livelocks,
        unhandled=composed.unhandled,
        never_exercised=tuple(map(inner.transition_id, hidden)),
        equivalent=None if equivalent_to is None else difference is None,
        difference=difference,
        _composed=composed,
    )


def system_of(
    component: Model | PathLike,
    context: Model | PathLike | Sequence[Model | PathLike],
    wiring: Mapping[str, str] | None,
) -> WiredSystem:
    around = (
        context if isinstance(context, Sequence) and not isinstance(context, str) else [context]
    )
    if not around:
        raise OptionError(
            "there is no context", hint="Name the machines around the component with --context."
        )
    return WiredSystem(_plain(component), list(map(_plain, around)), wiring)


def _plain(model_or_path: Model | PathLike) -> Machine:
    model = as_model(model_or_path)
    if isinstance(model, Machine) and model.dont_care:
        raise ModelError(
            "machines pass messages by name, so an output cannot have a '-' that means don't care",
            where=Location(model.origin.file),
            hint="Replace each '-' with what the machine gives there.",
        )
    if not isinstance(model, Machine):
        raise ModelError(
            "machines are wired by the names of their messages, so they cannot have data",
            where=Location(model.origin.file),
            hint="Give each value that matters its own state, input or output.",
        )
    return model
