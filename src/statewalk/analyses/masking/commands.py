"""`statewalk masking`."""

import re
from typing import Any

import click

from statewalk.calls.options import refuse_with
from statewalk.terminal import options
from statewalk.terminal.output import print_notes, print_result
from statewalk.terminal.values import PATH


def _lengths(text: str) -> range:
    if not (found := re.fullmatch(r"\s*(\d+)\s*(?:(?:-|–|\.\.|:)\s*(\d+)\s*)?", text)):
        raise ValueError("give a number such as 10, or a range such as 1-10")
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def _alpha(text: str) -> float | str:
    try:
        return "best" if text.lower() == "best" else float(text.replace("∞", "inf"))
    except ValueError:
        raise ValueError(f"give a number from 0, inf or best, not {text!r}") from None


def _weight(text: str) -> tuple[str, float]:
    name, equals, weight = text.rpartition("=")
    if not equals:
        raise ValueError("write it as INPUT=WEIGHT")
    return name.strip(), float(weight)


def _shape(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.replace(",", " ").split()))


@click.command()
@click.argument("files", type=PATH, metavar="MODEL...", nargs=-1)
@click.option(
    "--length",
    type=_lengths,
    required=True,
    metavar="K",
    help="The length of the input sequences, or a range such as 1-10.",
)
@click.option(
    "--alpha",
    type=_alpha,
    default="1",
    metavar="A",
    help="The order of Rényi's entropy, from 0 to inf, or 'best' for SqSelect's choice. "
    "The default, 1, is Shannon's.",
)
@click.option(
    "--distribution",
    type=click.Choice(["uniform", "worst", "model"], case_sensitive=False),
    help="How inputs are drawn: all sequences alike (the default), so as to hide most, or by "
    "the model's probabilities.",
)
@click.option(
    "--weight",
    "weights",
    type=_weight,
    callback=options.by_key,
    multiple=True,
    metavar="INPUT=W",
    help="Draw this input W times as often as one with no weight. Repeat it for more.",
)
@click.option(
    "--observed", type=PATH, metavar="SUITE", help="Draw inputs from these recorded sequences."
)
@click.option("--curve", is_flag=True, help="Also give Squeeziness over α.")
@click.option(
    "--plot", type=PATH, metavar="SVG", help="Write plots over length and α to this file."
)
@click.option("--best-alpha", "predict", is_flag=True, help="Only predict the best α (SqSelect).")
@click.option(
    "--shape",
    type=_shape,
    metavar="NUMBERS",
    help="Predict the best α with no model, from its states, most and fewest transitions per "
    "state, inputs and outputs: 25,5,5,5,5.",
)
@click.option(
    "--correlation",
    type=click.Choice(["pearson", "spearman"], case_sensitive=False),
    default="pearson",
    show_default=True,
    help="What the best α is best for.",
)
@options.start
@options.product
@options.effort
@options.seed
@options.as_json
def command(
    files: tuple[str, ...],
    distribution: str | None,
    weights: dict[str, float],
    curve: bool,
    plot: str | None,
    predict: bool,
    shape: Any,
    start: str | None,
    product: str | None,
    as_json: bool,
    **rest: Any,
) -> None:
    """Measure how much a component hides upstream faults.

    A fault upstream changes the inputs that MODEL receives, and is masked when the outputs
    stay the same. Several models are ranked.
    """
    from statewalk.analyses.masking.api import best_alpha, rank_masking
    from statewalk.analyses.masking.views import print_alpha_choice, print_masking, print_ranking
    from statewalk.calls.load import model_for
    from statewalk.calls.overwriting import PLOT, check_outputs
    from statewalk.formats.files import write_text

    if distribution:
        refuse_with("--distribution", **options.given("weights", "observed"))
    if predict or shape:
        unused = options.given("alpha", "distribution", "weights", "observed", "curve")
        refuse_with("--shape" if shape else "--best-alpha", **unused)
    if shape:
        refuse_with("--shape", start=start, product=product)
    check_outputs({PLOT: plot}, inputs=[*files, rest["observed"]])
    models = [model_for(file, start=start, product=product) for file in files]
    result: Any
    if predict or shape:
        if len(models) + bool(shape) != 1:
            raise click.UsageError("The best α is predicted for one MODEL, or for --shape.")
        subject, length = shape or models[0], rest["length"]
        result = best_alpha(subject, length=length, correlation=rest["correlation"])
        print_notes(result.notes)
        show: Any = print_alpha_choice
    elif not models:
        raise click.UsageError("Missing argument 'MODEL'.")
    else:
        drawn = weights or distribution or "uniform"
        result = rank_masking(models, distribution=drawn, curve=curve or bool(plot), **rest)
        named = len(models) > 1
        print_notes(f"{m.name}: " * named + note for m in result.models for note in m.notes)
        result, show = (result, print_ranking) if named else (result.models[0], print_masking)
    if plot:
        write_text(plot, result.svg())
    print_result(result, show, as_json=as_json)
