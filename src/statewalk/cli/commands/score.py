"""`statewalk score`."""

from typing import Any

import click

from statewalk.calls.options import least_share, refuse_with, refuse_without
from statewalk.model.errors import OptionError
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
@click.option(
    "--compare",
    nargs=2,
    metavar="A B",
    help="Every file is a model: say which of two measures leads to the better suites. Each is a "
    "--fitness of `generate`, random or greedy.",
)
@click.option(
    "--budget", type=Whole(min=1), metavar="STEPS", help="With --compare, each suite's steps."
)
@click.option(
    "--seeds",
    type=Whole(min=1),
    metavar="N",
    help="With --compare, try each model with N seeds in place of one.",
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
    compare: tuple[str, str] | None,
    budget: int | None,
    seeds: int | None,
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
    from statewalk.cli.views.score import print_comparison, print_scores

    if compare:
        for_suites = "survivors", "kill", "min_score", "certify", "extra_states", "frequencies"
        refuse_with("--compare", **options.given(*for_suites))
        if budget is None:
            raise OptionError("--compare needs a budget", hint="Add --budget STEPS.")
        from statewalk.api.compare_measures import compare_measures

        models = [model_for(file, start=start, product=product) for file in files]
        print_notes(dict.fromkeys(note for each in models for note in each.origin.notes))
        shared = {name: settings[name] for name in ("effort", "seed")}
        compared = compare_measures(models, *compare, budget=budget, seeds=seeds or 1, **shared)
        print_result(compared, print_comparison, as_json=as_json)
        return
    refuse_without("--compare", budget=budget, seeds=seeds)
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
