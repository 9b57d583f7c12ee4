"""What is known about the faults that a suite catches."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard

import numpy as np

from statewalk.model.arrays import Longs
from statewalk.model.captures import NEW_VALUES
from statewalk.model.data_model import DataModel
from statewalk.model.guarantees import Guarantee, NoGuarantee
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.semantics import Action
from statewalk.model.words import percent
from statewalk.semantics.explored import ExploredModel

if TYPE_CHECKING:
    from statewalk.semantics.classes.model import ClassModel

_Z_95 = 1.959964
_CURVE_POINTS = 100
_MOST_STEPS_TOLD = 12


class Rate(NamedTuple):
    """Faults caught out of those that are not equivalent to the model, or out of a sample."""

    caught: int
    faults: int
    exact: bool = True

    @property
    def value(self) -> float:
        """1 where there is no fault to miss."""
        return self.caught / self.faults if self.faults else 1.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, for a sample."""
        if self.exact:
            return self.value, self.value
        pad, missed = _Z_95**2, self.faults - self.caught
        centre = self.caught + pad / 2
        half = _Z_95 * math.sqrt(self.value * missed + pad / 4)
        low, high = ((centre + side * half) / (self.faults + pad) for side in (-1, 1))
        return low if self.caught else 0.0, high if missed else 1.0

    def __str__(self) -> str:
        """`97.2%`, or for a sample `97.2% ±0.7`. Only all faults make 100%."""
        low, high = self.interval
        margin = max(self.value - low, high - self.value, 0.001)
        return percent(self.value) + ("" if self.exact else f" ±{100 * margin:.1f}")

    def as_json(self) -> dict[str, Any]:
        return {"score": self.value, **self._asdict(), "interval": list(self.interval)}


class Survivor(NamedTuple):
    """Faults of one transition that every test passes, in the model's own words."""

    description: str
    transition: str
    line: int | None
    fault: str
    """The description as a sentence, without arrows."""
    why_missed: str
    to_catch: str
    faults: int = 1


def in_words(graph: Machine, transition: int) -> str:
    """The subject of a sentence on a transition."""
    source: str = graph.states[graph.source[transition]]
    symbol: str = graph.inputs[graph.input[transition]]
    name = graph.ids.get(transition, symbol)
    return f"In state `{source}`, `{symbol}`" + f" ({name})" * (name != symbol)


def catching(witness: Sequence[Action] | None) -> str:
    """How to catch a fault, given the steps of a test that does."""
    if witness is None:
        return "No test was found that is sure to catch it. It may make no difference."
    steps = ", ".join(f"`{action}`" for action in witness[-_MOST_STEPS_TOLD:])
    if len(witness) > _MOST_STEPS_TOLD:
        return f"A test of {len(witness):,} steps catches it, ending in {steps}."
    return f"Add the test {steps}."


@dataclass(frozen=True)
class FaultReport:
    overall: Rate
    """Over single transfer faults; for a model with data, over all its mutants."""
    kinds: Mapping[str, Rate]
    survivors: tuple[Survivor, ...]
    """The first of them, if there are many."""
    curve: tuple[tuple[int, float], ...]
    """After so many steps of the suite, the share of `overall` that is caught."""
    undecided: int = 0
    """Survivors that may be equivalent to the model, and count as missed."""


def curve_of(kills_at: Longs, faults: int) -> tuple[tuple[int, float], ...]:
    """The rise of the score, given how many faults each step is the first to catch."""
    caught = np.concatenate([[0], np.cumsum(kills_at)])
    steps = np.unique(np.linspace(0, len(kills_at), _CURVE_POINTS + 1).astype(np.int64)).tolist()
    return tuple((step, Rate(int(caught[step]), faults).value) for step in steps)


def has_code_faults(model: Model) -> TypeGuard["ClassModel"]:
    """Whether its faults are changes to its code. A class that is a table has those of a table."""
    return isinstance(model, ExploredModel) and not model.is_table


def partial_guarantee(rate: Rate, model: Model) -> Guarantee:
    """What a suite that is not complete promises."""
    has_rules = isinstance(model, DataModel)
    kind = "guard, update and target faults" if has_rules else "single transfer faults"
    whose = "the model's" if has_rules or type(model) is Machine else "the unfolded model's"
    if has_code_faults(model):
        kind, whose = "mutants", "the class's"
    if not rate.faults:
        return NoGuarantee(f"None beyond the tests themselves: the model has no {kind} to catch.")
    if rate.exact:
        share = f"{rate.caught:,} of {whose} {rate.faults:,} {kind} ({rate})"
    else:
        share = f"an estimated {rate} of {whose} {kind}"
    given = "a reliable reset" + f" and that {NEW_VALUES}" * _captures_values(model)
    return Guarantee(f"It catches {share}, given {given}, and promises nothing about other faults.")


def score_notes(model: Model) -> list[str]:
    """What a mutation score assumes."""
    if has_code_faults(model):
        return ["The faults are small changes to the class's own code."]
    note = f"A fault counts as caught if a test catches it when {NEW_VALUES}."
    return [note] if _captures_values(model) else []


def _captures_values(model: Model) -> bool:
    return isinstance(model, DataModel) and bool(model.stand_ins)
