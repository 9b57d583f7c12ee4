"""One verdict from the results of several shards."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack

from statewalk.api.load import model_for
from statewalk.api.overwriting import JUNIT, RESULTS, check_outputs
from statewalk.api.recorder import Recorder
from statewalk.formats.files import PathLike, replacing
from statewalk.formats.results_file import read_results, whole_file
from statewalk.model.errors import Location, ModelError, OptionError
from statewalk.model.kinds import Model
from statewalk.model.suite import Test
from statewalk.running.results import RunResult
from statewalk.running.tally import Tally


def merge(
    results: PathLike,
    *more_results: PathLike,
    model: Model | PathLike | Sequence[PathLike] | None = None,
    start: str | None = None,
    product: PathLike | Iterable[str] | None = None,
    min_coverage: float | None = None,
    output: PathLike | None = None,
    junit: PathLike | None = None,
) -> RunResult:
    """Read results files of one suite as one run, which is `ok` only if no test is missing.

    With the `model`, failures are grouped by cause; give it the run's `start` and `product`.
    `output` takes the merged results.
    """
    if not model and (start is not None or product is not None):
        raise OptionError(
            "--start and --product change a model, but none is named",
            hint="Name it with --model, or leave them out.",
        )
    check_outputs({RESULTS: output, JUNIT: junit}, inputs=[results, more_results, model, product])
    loaded = model_for(model, start=start, product=product) if model else None
    recorded = read_results(results, *more_results)
    heading = recorded.heading
    if loaded is not None and heading.model_hash not in (None, loaded.digest):
        raise ModelError(
            "these results are for another model, or version of it",
            where=Location(loaded.origin.file),
            hint="If the run had --start or --product, give the same here.",
        )

    def passing() -> Iterator[Test]:
        for batch in recorded.batches():
            yield from batch.passing_runs()

    differ = heading.system and not heading.system_hash
    notes = [f"The parts may have run {heading.system} with different arguments."] if differ else []
    tally = Tally(heading, loaded, selected=heading.tests, min_coverage=min_coverage)
    with ExitStack() as stack:
        recorder = Recorder(stack, tally, junit=junit)
        result = recorder.follow(recorded.batches(), passing, live=False, notes=notes)
    if output is not None:
        ended = result.executed == heading.tests
        with replacing(output) as file:
            file.writelines(whole_file(heading, recorded.batches(), ended=ended))
    return result
