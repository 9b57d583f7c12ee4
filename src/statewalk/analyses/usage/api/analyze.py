"""How is the system used?"""

from dataclasses import dataclass
from typing import Any

from statewalk.analyses.usage.analysis import (
    Figures,
    length_variance,
    state_and_arc_figures,
    trajectory_entropy,
)
from statewalk.analyses.usage.profile import usage_chain
from statewalk.calls.load import as_model
from statewalk.formats.files import PathLike
from statewalk.model.arrays import Floats, totals
from statewalk.model.kinds import Model
from statewalk.model.progress import stage


@dataclass(frozen=True)
class ArcFigures(Figures):
    probability: Floats
    """The share of the visits to its state that go on by this transition."""


@dataclass(frozen=True, eq=False, repr=False)
class UsageAnalysis:
    """One use of the system, in numbers. Lengths are in steps and entropies in bits."""

    model: Model
    expected_length: float
    length_variance: float
    states: Figures
    arcs: ArcFigures
    exact: bool
    """If not, chances and the variance of visits are estimated. All else is always exact."""
    trajectory_entropy: float
    trajectory_entropy_by_state: float
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<UsageAnalysis {self.model.name!r}: {self.expected_length:.4g} steps a use>"

    @property
    def source_entropy(self) -> float:
        """The uncertainty of the next choice, on average over all visits."""
        return self.trajectory_entropy / (self.expected_length + 1)

    @property
    def occupancy(self) -> dict[str, float]:
        return self._by_state(self.states.occupancy)

    @property
    def input_occupancy(self) -> dict[str, float]:
        graph = self.model.control
        shares = totals(graph.input, self.arcs.occupancy, len(graph.inputs))
        return dict(zip(graph.inputs, shares.tolist(), strict=True))

    def as_json(self) -> dict[str, Any]:
        columns = self.arcs.probability, self.arcs.visits, self.arcs.chance
        arcs = enumerate(zip(*(column.tolist() for column in columns), strict=True))
        name = self.model.transition_id
        return {
            "model": self.model.name,
            "expected_length": self.expected_length,
            "length_variance": self.length_variance,
            "source_entropy": self.source_entropy,
            "trajectory_entropy": self.trajectory_entropy,
            "source_entropy_by_state": self.trajectory_entropy_by_state
            / (self.expected_length + 1),
            "trajectory_entropy_by_state": self.trajectory_entropy_by_state,
            "occupancy": self.occupancy,
            "visits": self._by_state(self.states.visits),
            "visit_variance": self._by_state(self.states.variance),
            "chance": self._by_state(self.states.chance),
            "input_occupancy": self.input_occupancy,
            "arcs": [
                {"arc": name(t), "probability": probability, "visits": visits, "chance": chance}
                for t, (probability, visits, chance) in arcs
            ],
            "exact": self.exact,
            "notes": self.notes,
        }

    def _by_state(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.model.states, values.tolist(), strict=True))


@stage("Analysing usage")
def analyze_usage(model: Model | PathLike) -> UsageAnalysis:
    """A use's length, its visits to each state and transition, its chance of each, and entropy."""
    model = as_model(model)
    chain = usage_chain(model)
    states, arcs = state_and_arc_figures(chain)
    notes = [*model.origin.notes, *chain.notes]
    if not (exact := chain.fundamental.exact_entries):
        notes.append(
            "The model is large and richly connected, so the chances of states and transitions "
            "are estimated from simulated uses. Every other figure is exact."
        )
    return UsageAnalysis(
        model,
        chain.expected_length,
        length_variance(chain),
        states,
        ArcFigures(**vars(arcs), probability=chain.transition_probability),
        exact,
        trajectory_entropy(chain),
        trajectory_entropy(chain, by_state=True),
        tuple(notes),
    )
