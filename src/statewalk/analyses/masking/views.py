"""What `masking` prints."""

import math
from collections.abc import Iterable, Sequence

import click

from statewalk.analyses.masking.api import AlphaChoice, Masking, MaskingRanking
from statewalk.analyses.masking.estimate import Estimate
from statewalk.analyses.masking.figures import AtLength, Collision
from statewalk.terminal.output import print_table

_MOST_STEPS_SHOWN = 12
_HEADER = ["Unnoticed", "α", "Squeeziness", "Worst case", "Normalised", "DRR"]
_MARKS = {
    "sampled": "~ is sampled; ± gives its 95% interval. --effort high narrows it.",
    "bounded": "A..B are proven bounds.",
}


def print_masking(result: Masking) -> None:
    last, safest = result.lengths[-1], result.safest
    click.echo(f"At length {last.length:,}, {_verdict(last)}.")
    if len(result.lengths) > 1:
        lowest = _power(safest.log2_collision)
        click.echo(f"That chance is lowest at length {safest.length:,}, where it is {lowest}.")
    if result.example:
        _print_example(result.example)
    click.echo()
    print_table(
        ["Length", *_HEADER], [[str(each.length), *_cells(each)] for each in result.lengths]
    )
    if alternative := last.alternative:
        click.echo(f"\nAlternative Squeeziness at length {last.length:,}: {_plain(alternative)}.")
    if result.curve:
        click.echo(f"\nAt length {last.length:,}:")
        rows = [[f"{alpha:g}", _plain(bits)] for alpha, bits in result.curve.items()]
        print_table(["α", "Squeeziness"], rows)
    _print_key([result], result.lengths, result.curve.values())


def print_ranking(ranking: MaskingRanking) -> None:
    models, best = ranking.models, ranking.models[0]
    last = best.lengths[-1]
    click.echo(f"{best.name} hides least: at length {last.length:,}, {_verdict(last)}.\n")
    print_table(
        ["Model", *_HEADER, "Best length"],
        [[each.name, *_cells(each.lengths[-1]), str(each.safest.length)] for each in models],
    )
    _print_key(models, [each.lengths[-1] for each in models])


def print_alpha_choice(choice: AlphaChoice) -> None:
    loss = choice.held_out_loss
    click.echo(
        f"SqSelect predicts α = {choice.alpha:g} at length {max(choice.alphas):,}, "
        f"by {choice.correlation.title()} correlation with the collision probability.\n"
        f"On unseen families of machines its mean squared error is {loss['network']:.2f}; "
        f"a linear model has {loss['linear']:.2f} and a constant {loss['constant']:.2f}."
    )
    if len(choice.alphas) > 1:
        click.echo()
        print_table(["Length", "α"], [[str(k), f"{a:g}"] for k, a in choice.alphas.items()])


def _verdict(at: AtLength) -> str:
    chance = at.log2_collision
    if chance.high == -math.inf:
        return "every wrong input sequence changes the outputs"
    odds = f" (1 in {2**-chance.value:,.0f})" if -30 < chance.value < -4 else ""
    return f"a wrong input sequence goes unnoticed with probability {_power(chance)}{odds}"


def _print_example(example: Collision) -> None:
    pairs = zip(example.first, example.second, strict=True)
    parted = next(step for step, (one, other) in enumerate(pairs) if one != other)
    start = max(0, min(parted - 2, len(example.first) - _MOST_STEPS_SHOWN))
    stop = start + _MOST_STEPS_SHOWN
    rows = [
        ["…"] * (start > 0)
        + [name or "-" for name in names[start:stop]]
        + ["…"] * (stop < len(names))
        for names in (example.first, example.second, example.outputs)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    click.echo("\nFor example:")
    for label, row in zip(("   inputs", "      and", "both give"), rows, strict=True):
        click.echo("  ".join(["", label, *map(str.ljust, row, widths)]).rstrip())


def _print_key(
    models: Sequence[Masking], figures: Sequence[AtLength], more: Iterable[Estimate] = ()
) -> None:
    estimates = [*more]
    for at in figures:
        estimates += at.log2_collision, at.squeeziness, at.worst_case, at.log2_drr
    methods = {each.method for each in estimates}
    marks = [text for method, text in _MARKS.items() if method in methods]
    ending = " ".join([*marks, "Other figures are exact."]) if marks else "All figures are exact."
    click.echo(f"\nSqueeziness and its worst case are in bits. {ending}")
    if not all(each.deterministic for each in models):
        click.echo("Non-deterministic Squeeziness also counts the bits that the outputs add.")


def _cells(at: AtLength) -> list[str]:
    figures = map(_plain, (at.squeeziness, at.worst_case, at.normalised))
    return [_power(at.log2_collision), f"{at.alpha:g}", *figures, _power(at.log2_drr)]


def _plain(estimate: Estimate) -> str:
    style = ".4g" if estimate.value >= 1e6 else ".4f" if estimate.exact else ".2f"
    if estimate.exact:
        return format(estimate.value, style)
    if estimate.method == "sampled" and estimate.low < estimate.value < estimate.high:
        above, below = estimate.high - estimate.value, estimate.value - estimate.low
        if above < 1.5 * below and below < 1.5 * above:
            return f"~{estimate.value:{style}} ±{max(above, below):.2g}"
    return "~" * (estimate.method == "sampled") + f"{estimate.low:{style}}..{estimate.high:{style}}"


def _power(log2: Estimate) -> str:
    """2 to a power, even one that no float can hold."""
    if abs(log2.value) < 1000 or log2.value == -math.inf:
        text = f"{2**log2.value:.3g}"
    else:
        exponent, fraction = divmod(log2.value * math.log10(2), 1)
        text = f"{10**fraction:.3g}e{exponent:+.0f}"
    return text if log2.exact else f"~{text}"
