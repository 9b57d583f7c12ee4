"""`statewalk score`."""

from typing import Any

import click

from statewalk.calls.options import least_share, refuse_with
from statewalk.terminal import options
from statewalk.terminal.output import FINDING, print_notes, print_result
from statewalk.terminal.values import PATH, Whole


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True, metavar="MODEL SUITE...")
@click.option(
    "--survivors",
    type=Whole(min=0),
    default=10,
    show_default=True,
    metavar="N",
    help="List at most N entries of the faults that a suite misses.",
)
@click.option(
    "--kill", type=PATH, metavar="SUITE", help="Write tests that catch the surviving single faults."
)
@click.option(
    "--min-score",
    metavar="PERCENT",
    help="Exit with status 1 if a mutation score is below this, such as 90%.",
)
@click.option(
    "--certify",
    is_flag=True,
    help="Decide whether each suite is complete. Exit with status 1 unless all are proven so.",
)
@options.extra_states
@click.option(
    "--frequencies",
    type=PATH,
    metavar="CSV",
    help="In place of MODEL, a table of input, output and count. Gives diversity alone.",
)
@options.start
@options.product
@options.effort
@options.seed
@options.as_json
def command(
    files: tuple[str, ...],
    kill: str | None,
    min_score: str | None,
    start: str | None,
    product: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Compare suites by faults caught, coverage and diversity.

    A suite is JSON Lines, a CSV table of steps, or a text file with one input sequence a line.
    """
    from statewalk.api.score import score
    from statewalk.calls.load import model_for
    from statewalk.calls.overwriting import SUITE, check_outputs
    from statewalk.calls.suites import save_suite
    from statewalk.cli.views.score import print_scores

    if settings["frequencies"]:
        refuse_with("--frequencies", **options.given("min_score", "survivors", "start", "product"))
    least = 0 if min_score is None else float(least_share("min_score", min_score))
    check_outputs({SUITE: kill}, inputs=files)
    model = None if settings["frequencies"] else model_for(files[0], start=start, product=product)
    scores = score(model, *files[model is not None :], kill=bool(kill), **settings)
    if kill and scores.killing_tests is not None:
        save_suite(scores.killing_tests, kill)
    print_notes(scores.notes)
    print_result(scores, lambda done: print_scores(done, kill), as_json=as_json)
    weak = [s.name for s in scores.suites if (s.mutation_score or 0) < least]
    print_notes(f"The mutation score of {name} is below {100 * least:g}%." for name in weak)
    if weak or any(s.certificate and s.certificate.verdict != "complete" for s in scores.suites):
        raise SystemExit(FINDING)
