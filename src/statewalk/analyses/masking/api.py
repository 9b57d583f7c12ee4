"""How much a component hides the faults of those that feed it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any, Literal, TypeAlias, get_args

from statewalk.analyses.masking import distributions, sqselect
from statewalk.analyses.masking import plots as masking_plots
from statewalk.analyses.masking.channel import Channel
from statewalk.analyses.masking.estimate import Estimate
from statewalk.analyses.masking.figures import (
    CURVE,
    AtLength,
    Collision,
    alpha_json,
    curve_over_alpha,
    deterministic_figures,
    estimate_json,
    example_collision,
    nondeterministic_figures,
)
from statewalk.analyses.masking.logarithms import NOTHING
from statewalk.analyses.masking.sqselect import Correlation, Shape
from statewalk.calls.machines import as_machine, for_machine
from statewalk.calls.options import refuse_without
from statewalk.formats.files import PathLike
from statewalk.model.effort import Effort
from statewalk.model.errors import (
    LimitError,
    Location,
    ModelError,
    OptionError,
    check_choice,
)
from statewalk.model.kinds import Model
from statewalk.model.machine import ANY_OUTPUT, Machine
from statewalk.model.progress import stage
from statewalk.model.suite import Suite
from statewalk.model.words import counted, listed
from statewalk.report import plots

Distribution: TypeAlias = Literal["uniform", "worst", "model"] | Mapping[str, float]

LONGEST = 10_000
MOST_STATE_STEPS = 30_000_000


@dataclass(frozen=True)
class Masking:
    """What one model masks. The single figures are those of the longest length."""

    name: str
    deterministic: bool
    distribution: str
    lengths: tuple[AtLength, ...]
    example: Collision | None
    curve: Mapping[float, Estimate]
    """Squeeziness by α, if it was asked for."""
    notes: tuple[str, ...]

    @property
    def squeeziness(self) -> Estimate:
        return self.lengths[-1].squeeziness

    @property
    def collision_probability(self) -> float:
        return self.lengths[-1].collision_probability

    @property
    def safest(self) -> AtLength:
        """The shortest length at which a wrong sequence is least likely to go unnoticed."""
        return min(self.lengths, key=lambda each: round(each.log2_collision.value, 9))

    def svg(self) -> str:
        return MaskingRanking((self,)).svg()

    def as_json(self) -> dict[str, Any]:
        return {
            "model": self.name,
            "deterministic": self.deterministic,
            "distribution": self.distribution,
            **self.lengths[-1].as_json(),
            "best_length": self.safest.length,
            "example": self.example and vars(self.example),
            "lengths": [each.as_json() for each in self.lengths],
            "curve": [
                {"alpha": alpha_json(alpha), **estimate_json("squeeziness", bits)}
                for alpha, bits in self.curve.items()
            ],
            "notes": self.notes,
        }


@dataclass(frozen=True)
class MaskingRanking:
    """Models in order of their collision probability at the longest length, lowest first."""

    models: tuple[Masking, ...]

    def svg(self) -> str:
        """Plots over length, where there are several, and over α, where there is a curve."""
        curves = [(each.name, each.curve) for each in self.models if each.curve]
        shown = []
        if not curves or any(len(each.lengths) > 1 for each in self.models):
            shown += masking_plots.plots_over_length([(m.name, m.lengths) for m in self.models])
        if curves:
            shown.append(masking_plots.plot_over_alpha(curves, self.models[0].lengths[-1].length))
        return plots.svg(*shown)

    def as_json(self) -> dict[str, Any]:
        return {
            "ranking": [each.name for each in self.models],
            "models": [each.as_json() for each in self.models],
        }


@dataclass(frozen=True)
class AlphaChoice:
    """The α that SqSelect predicts for each length."""

    shape: Shape
    correlation: Correlation
    alphas: Mapping[int, float]
    held_out_loss: Mapping[str, float]
    """Mean squared errors of the network, a linear model and a constant."""
    notes: tuple[str, ...]

    @property
    def alpha(self) -> float:
        return self.alphas[max(self.alphas)]

    def svg(self) -> str:
        return plots.svg(masking_plots.plot_of_best_alphas(self.alphas))

    def as_json(self) -> dict[str, Any]:
        return {
            "alpha": self.alpha,
            "correlation": self.correlation,
            "shape": self.shape._asdict(),
            "lengths": [{"length": k, "alpha": alpha} for k, alpha in self.alphas.items()],
            "held_out_loss": self.held_out_loss,
            "notes": self.notes,
        }


def masking(
    model: Model | PathLike,
    *,
    length: int | Iterable[int],
    alpha: float | Literal["best"] = 1,
    distribution: Distribution = "uniform",
    observed: Suite | PathLike | None = None,
    correlation: Correlation = "pearson",
    curve: bool = False,
    effort: Effort = "normal",
    seed: int = 0,
) -> Masking:
    """Measure how often different input sequences give the same outputs.

    `alpha` is the order of Rényi's entropy, from 0 to `math.inf`: 1 is Shannon's, and "best"
    is SqSelect's choice for `correlation`. `distribution` may map inputs to weights, and
    `observed` draws inputs from recorded sequences instead. `curve` adds Squeeziness over α.
    """
    machine, asked = as_machine(model, needed_for="`masking`"), _lengths(length)
    kind = _kind(distribution, observed)
    if alpha != "best":
        refuse_without("--alpha best or --best-alpha", correlation=correlation != "pearson")
    if alpha != "best" and (isinstance(alpha, str) or not alpha >= 0):
        raise OptionError(f"α must be a number from 0 to inf, or 'best', not {alpha!r}")
    if not machine.deterministic and (alpha != 1 or kind not in ("uniform", "worst")):
        raise OptionError(
            "non-deterministic Squeeziness is defined only for α = 1, with uniform or worst inputs",
            where=Location(machine.origin.file),
        )
    uniform = distributions.uniform_channel(machine, asked[-1])
    drawn = _drawn(machine, asked[-1], distribution, observed) or uniform
    lengths, notes = _possible(machine, drawn, asked)
    if machine.deterministic:
        if alpha == "best":
            choice = best_alpha(machine, length=lengths, correlation=correlation)
            alphas, notes = dict(choice.alphas), [*notes, *choice.notes]
        else:
            alphas = dict.fromkeys(lengths, float(alpha))
        figures = deterministic_figures(uniform, drawn, alphas, effort=effort, seed=seed)
    else:
        figures = nondeterministic_figures(uniform, lengths, effort=effort, seed=seed)
    if kind == "worst":
        figures = [replace(each, squeeziness=each.worst_case) for each in figures]

    by_alpha = {}
    if curve and not machine.deterministic:
        notes.append("A non-deterministic model has no curve over α.")
    elif curve and kind == "worst":
        by_alpha = dict.fromkeys(CURVE, figures[-1].worst_case)
    elif curve:
        by_alpha = curve_over_alpha(drawn, lengths[-1], effort=effort, seed=seed)
    colliding = [each.length for each in figures if each.log2_collision.value > NOTHING]
    example = example_collision(machine, drawn, colliding[-1]) if colliding else None
    name = machine.origin.file or machine.name
    return Masking(name, machine.deterministic, kind, (*figures,), example, by_alpha, (*notes,))


@stage("Measuring masking")
def rank_masking(
    models: Iterable[Model | PathLike], *, length: int | Iterable[int], **options: Any
) -> MaskingRanking:
    """Measure several models as `masking` does, and put the one that hides least first."""
    lengths = _lengths(length)
    results = [masking(model, length=lengths, **options) for model in models]
    longest = max((each.lengths[-1].length for each in results), default=0)
    for each in results:
        if (own := each.lengths[-1].length) < longest:
            raise ModelError(
                f"it has no input sequence of length {longest}, so it cannot be ranked there",
                where=Location(each.name),
                hint=f"Use --length {own} or less.",
            )
    results.sort(key=lambda each: each.lengths[-1].log2_collision.value)
    return MaskingRanking(tuple(results))


@stage("Choosing alpha")
def best_alpha(
    model: Model | PathLike | tuple[int, int, int, int, int],
    *,
    length: int | Iterable[int],
    correlation: Correlation = "pearson",
) -> AlphaChoice:
    """Predict the α whose Squeeziness correlates best with the collision probability.

    In place of a model, give its numbers of states, most and fewest transitions per state,
    inputs and outputs.
    """
    check_choice("correlation", correlation, get_args(Correlation))
    if not isinstance(model, tuple):
        shape = Shape.of(as_machine(model, needed_for="SqSelect"))
    elif len(model) == len(Shape._fields) and min(model) > 0 and model[1] >= model[2]:
        shape = Shape(*model)
    else:
        raise OptionError(
            f"{model} is not the shape of a machine",
            hint="Give five positive numbers: states, most transitions per state, fewest "
            "transitions per state, inputs and outputs.",
        )
    lengths, losses = _lengths(length), sqselect.trained()[correlation]["held_out_loss"]
    alphas = dict(zip(lengths, sqselect.predicted_alphas(shape, lengths, correlation), strict=True))
    notes = []
    if outside := sqselect.outside_training(shape, lengths[-1]):
        notes.append(f"SqSelect was trained on {listed(outside)}; the nearest stands in.")
    return AlphaChoice(shape, correlation, alphas, losses, tuple(notes))


def _lengths(length: int | Iterable[int]) -> list[int]:
    lengths = sorted(set(islice(length, LONGEST + 1)) if isinstance(length, Iterable) else [length])
    if not lengths or lengths[0] < 1:
        raise OptionError("give a length of 1 or more, or a range such as 1-10")
    if lengths[-1] > LONGEST:
        raise LimitError(f"the length is past the limit of {LONGEST:,}")
    return lengths


def _kind(distribution: Distribution, observed: Suite | PathLike | None) -> str:
    if observed is not None:
        if distribution != "uniform":
            raise OptionError("observed sequences are a distribution: give no other beside them")
        return "observed"
    if not isinstance(distribution, str):
        return "weights"
    check_choice("distribution", distribution, ("uniform", "worst", "model"))
    return distribution


def _drawn(
    machine: Machine, steps: int, distribution: Distribution, observed: Suite | PathLike | None
) -> Channel | None:
    if observed is not None:
        from statewalk.calls.suites import as_suite, file_of
        from statewalk.semantics.walks import walks_of

        suite = for_machine(as_suite(observed), machine)
        transitions, offsets = walks_of(machine, suite.tests, file=file_of(observed))
        walks = (transitions[start:stop].tolist() for start, stop in pairwise(offsets))
        return distributions.channel_by_observation(machine, steps, walks)
    if not isinstance(distribution, str):
        return distributions.channel_by_inputs(machine, steps, distribution)
    return (
        distributions.channel_by_probabilities(machine, steps) if distribution == "model" else None
    )


def _possible(
    machine: Machine, drawn: Channel, asked: Sequence[int]
) -> tuple[list[int], list[str]]:
    """The lengths at which there are input sequences, and notes on what was assumed."""
    where = Location(machine.origin.file)
    if drawn.state_count * asked[-1] > MOST_STATE_STEPS:
        raise LimitError(
            f"{drawn.state_count:,} states times length {asked[-1]:,} is past the limit of "
            f"{MOST_STATE_STEPS:,}",
            where=where,
            hint=f"Use --length {MOST_STATE_STEPS // drawn.state_count} or less.",
        )
    longest = drawn.longest(asked[-1])
    if longest < asked[0]:
        hint = f"Use --length {longest} or less." if longest else ""
        raise ModelError(f"no input sequence has length {asked[0]}", where=where, hint=hint)
    notes = list(machine.origin.notes)
    if longest < asked[-1]:
        notes.append(f"No input sequence is longer than {longest}.")
    if silent := int((machine.output == ANY_OUTPUT).sum()):
        notes.append(f"Taken to give one same output: {counted(silent, 'transition')} with none.")
    return [length for length in asked if length <= longest], notes
