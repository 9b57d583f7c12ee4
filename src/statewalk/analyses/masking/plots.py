"""Plots of fault masking over length and α."""

import math
from collections.abc import Mapping, Sequence

from statewalk.analyses.masking.estimate import Estimate, monotone
from statewalk.analyses.masking.figures import AtLength
from statewalk.report.plots import Plot, Series, round_ticks

_RAISED = str.maketrans("−0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹", ",")
_LENGTH = "Length of the input sequence"


def plots_over_length(models: Sequence[tuple[str, Sequence[AtLength]]]) -> list[Plot]:
    chances, bits = [], []
    for name, figures in models:
        lengths = [each.length for each in figures]
        powers = [monotone(lambda log: log * math.log10(2), at.log2_collision) for at in figures]
        chances.append(_line(name, lengths, powers))
        bits.append(_line(name, lengths, [each.squeeziness for each in figures]))
    lowest = min((y for line in chances for y in line.y if y > -math.inf), default=0)
    exponents = round_ticks([min(math.floor(lowest), -1), 0])
    ticks = {at: f"10{text.translate(_RAISED)}" if at else "1" for at, text in exponents.items()}
    title = "Chance that a wrong input sequence goes unnoticed"
    return [
        Plot(title, _LENGTH, "Probability", chances, y_ticks=ticks),
        Plot("Squeeziness by length", _LENGTH, "Bits", bits),
    ]


def plot_over_alpha(curves: Sequence[tuple[str, Mapping[float, Estimate]]], length: int) -> Plot:
    lines = [_line(name, [*map(_place, curve)], [*curve.values()]) for name, curve in curves]
    ticks = {_place(alpha): f"{alpha:g}" for alpha in (0, 0.5, 1, 2, 4, 10)} | {1: "∞"}
    return Plot(f"Squeeziness by α, at length {length:,}", "α", "Bits", lines, x_ticks=ticks)


def plot_of_best_alphas(alphas: Mapping[int, float]) -> Plot:
    line = Series("α", list(alphas), list(alphas.values()))
    return Plot("The α that SqSelect predicts", _LENGTH, "α", [line])


def _place(alpha: float) -> float:
    """All of α from 0 to infinity fits between 0 and 1."""
    return 1 - 2 / (alpha + 2)


def _line(name: str, x: Sequence[float], estimates: Sequence[Estimate]) -> Series:
    band = [] if all(each.exact for each in estimates) else [(e.low, e.high) for e in estimates]
    return Series(name, x, [each.value for each in estimates], band)
