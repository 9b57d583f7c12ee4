"""The papers' measures of fault masking (Ibias, Hierons and Núñez), for a machine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import add, sub
from typing import Any

from statewalk.analyses.masking.channel import Channel
from statewalk.analyses.masking.collisions import colliding_paths
from statewalk.analyses.masking.distributions import shown_output
from statewalk.analyses.masking.estimate import Estimate, monotone
from statewalk.analyses.masking.logarithms import NOTHING
from statewalk.analyses.masking.meter import Meter
from statewalk.model.effort import Effort
from statewalk.model.errors import LimitError
from statewalk.model.machine import Machine

CURVE = (0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 10, 30, math.inf)

_LARGEST_EXPONENT = 1000


@dataclass(frozen=True)
class AtLength:
    """How much a machine masks in input sequences of one length."""

    length: int
    alpha: float
    squeeziness: Estimate
    """In bits."""
    log2_collision: Estimate
    """Of the chance that two different input sequences give the same outputs."""
    worst_case: Estimate
    """The most Squeeziness under any distribution: log2 of the largest class."""
    log2_drr: Estimate
    """Of the number of input sequences for each output sequence."""
    alternative: Estimate | None = None
    """Alternative Squeeziness, in bits, if the machine is non-deterministic."""

    @property
    def collision_probability(self) -> float:
        return math.exp2(self.log2_collision.value)

    @property
    def normalised(self) -> Estimate:
        """Squeeziness as a share of its worst case."""
        return monotone(
            lambda bits, worst: min(1.0, bits / worst) if worst else 0.0,
            self.squeeziness,
            self.worst_case,
        )

    def as_json(self) -> dict[str, Any]:
        drr = self.log2_drr.value
        return {
            "length": self.length,
            "alpha": alpha_json(self.alpha),
            **estimate_json("squeeziness", self.squeeziness),
            "collision_probability": self.collision_probability,
            "log2_collision_probability": _finite(self.log2_collision.value),
            "worst_case": self.worst_case.value,
            "normalised": self.normalised.value,
            "alternative_squeeziness": self.alternative and self.alternative.value,
            "drr": 2**drr if abs(drr) < _LARGEST_EXPONENT else None,
            "log2_drr": drr,
            "inexact": {
                name: {"method": each.method, "interval": [_finite(each.low), _finite(each.high)]}
                for name, each in {
                    "log2_collision_probability": self.log2_collision,
                    "worst_case": self.worst_case,
                    "normalised": self.normalised,
                    "log2_drr": self.log2_drr,
                    "alternative_squeeziness": self.alternative,
                }.items()
                if each and not each.exact
            },
        }


@dataclass(frozen=True)
class Collision:
    """Two input sequences that give the same outputs."""

    first: tuple[str, ...]
    second: tuple[str, ...]
    outputs: tuple[str | None, ...]


def alpha_json(alpha: float) -> float | str:
    return "inf" if alpha == math.inf else alpha


def estimate_json(name: str, estimate: Estimate) -> dict[str, Any]:
    return {
        name: estimate.value,
        "exact": estimate.exact,
        "method": estimate.method,
        "interval": [estimate.low, estimate.high],
    }


def _finite(value: float) -> float | None:
    return value if value > NOTHING else None


def deterministic_figures(
    uniform: Channel, drawn: Channel, alphas: dict[int, float], *, effort: Effort, seed: int
) -> list[AtLength]:
    """The figures at each length's α, with inputs distributed as in `drawn`."""
    lengths, counted = list(alphas), [0, math.inf]
    meter = Meter(drawn, lengths, [*alphas.values(), *counted], effort=effort, seed=seed)
    counter = meter
    if drawn is not uniform:
        counter = Meter(uniform, lengths, counted, effort=effort, seed=seed)
    bits = {alpha: meter.squeeziness(alpha) for alpha in set(alphas.values())}
    figures = zip(
        alphas.items(), counter.squeeziness(math.inf), counter.squeeziness(0), strict=True
    )
    return [
        AtLength(length, alpha, bits[alpha][index], meter.collision(length), worst, log2_drr)
        for index, ((length, alpha), worst, log2_drr) in enumerate(figures)
    ]


def nondeterministic_figures(
    traces: Channel, lengths: Sequence[int], *, effort: Effort, seed: int
) -> list[AtLength]:
    """Definition 17 of Ibias's thesis: what the outputs lose plus what they add."""
    by_output, by_input = (
        Meter(each, lengths, [0, 1, math.inf], effort=effort, seed=seed)
        for each in (traces, traces.swapped())
    )

    def at(length: int) -> AtLength:
        # At α = 0 a mean is log2 of the number of traces for each class.
        per_output, lost, most_lost = (by_output.mean(length, a) for a in (0, 1, math.inf))
        per_input, added, most_added = (by_input.mean(length, a) for a in (0, 1, math.inf))
        if max(per_input.high, per_output.high) > _LARGEST_EXPONENT:
            raise LimitError(
                f"non-deterministic Squeeziness is past 10^300 bits at length {length}",
                hint="It grows exponentially on this model. Use a shorter --length.",
            )
        bits = monotone(
            lambda a, b, c, d: max(0.0, 2**a * b + 2**c * d), per_input, lost, per_output, added
        )
        drr = monotone(sub, per_output, per_input)
        worst = monotone(add, most_lost, most_added)
        # Definition 16, with all output sequences alike and each input weighed by its outputs.
        alternative = monotone(sub, added, per_output)
        return AtLength(length, 1.0, bits, by_output.collision(length), worst, drr, alternative)

    return [at(length) for length in lengths]


def curve_over_alpha(
    drawn: Channel, length: int, *, effort: Effort, seed: int
) -> dict[float, Estimate]:
    meter, curve, before = Meter(drawn, [length], CURVE, effort=effort, seed=seed), {}, 0.0
    for alpha in CURVE:
        (bits,) = meter.squeeziness(alpha)
        if bits.method == "bounded" and drawn.uniform:  # then Squeeziness rises with α
            bits = replace(bits, value=min(max(bits.value, before), bits.high))
        curve[alpha], before = bits, bits.value
    return curve


def example_collision(machine: Machine, channel: Channel, length: int) -> Collision | None:
    if not (paths := colliding_paths(channel, length)):
        return None
    first, second = (tuple(machine.inputs[i] for i in channel.hidden[path]) for path in paths)
    outputs = tuple(shown_output(machine, symbol) for symbol in channel.shown[paths[0]])
    return Collision(first, second, outputs)
