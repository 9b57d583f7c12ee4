"""`statewalk report`."""

import click

from statewalk.terminal import options
from statewalk.terminal.output import print_json, print_notes
from statewalk.terminal.values import PATH


@click.command()
@click.argument("files", type=PATH, metavar="MODEL [RESULTS]...", nargs=-1, required=True)
@click.option("-o", "--output", type=PATH, metavar="HTML", required=True, help="The file to write.")
@click.option("--suite", type=PATH, metavar="FILE", help="Without results: the suite to show.")
@options.start
@options.product
@options.as_json
def command(
    files: tuple[str, ...],
    output: str,
    suite: str | None,
    start: str | None,
    product: str | None,
    as_json: bool,
) -> None:
    """Write one HTML page on a model and the results of a run.

    RESULTS are files that `run --results` wrote, one for each shard. Without them, the page
    shows what a suite would cover and catch. It works offline.
    """
    from statewalk.api.report import models_and_results, write_report
    from statewalk.calls.load import model_for
    from statewalk.calls.overwriting import REPORT, check_outputs

    check_outputs({REPORT: output}, inputs=[files, suite])
    model_files, results = models_and_results(files)
    model = model_for(model_files, start=start, product=product)
    report = write_report(model, *results, output=output, suite=suite)
    print_notes(report.notes)
    if as_json:
        print_json(report.as_json())
    else:
        click.echo(f"Wrote {report.path}: {report.verdict[0].lower()}{report.verdict[1:]}.")
