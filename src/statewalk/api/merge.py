"""One verdict from the results of several shards."""

from collections.abc import Iterator
from contextlib import ExitStack

from statewalk.api.load import as_model
from statewalk.api.recorder import Recorder
from statewalk.formats.files import PathLike, replacing
from statewalk.formats.results_file import read_results, whole_file
from statewalk.model.errors import Location, ModelError
from statewalk.model.kinds import Model
from statewalk.model.suite import Test
from statewalk.running.results import RunResult
from statewalk.running.tally import Tally


def merge(
    results: PathLike,
    *more_results: PathLike,
    model: Model | PathLike | None = None,
    min_coverage: float | None = None,
    output: PathLike | None = None,
    junit: PathLike | None = None,
) -> RunResult:
    """Read results files of one suite as one run, which is `ok` only if no test is missing.

    With the `model`, failures are grouped by cause. `output` takes the merged results.
    """
    recorded = read_results(results, *more_results)
    heading, loaded = recorded.heading, None if model is None else as_model(model)
    if loaded is not None and heading.model_hash not in (None, loaded.digest):
        raise ModelError(
            "these results are for another model, or version of it",
            where=Location(loaded.origin.file),
        )

    def passing() -> Iterator[Test]:
        for batch in recorded.batches():
            yield from batch.passing_runs()

    tally = Tally(heading, loaded, selected=heading.tests, min_coverage=min_coverage)
    with ExitStack() as stack:
        result = Recorder(stack, tally, junit=junit).follow(recorded.batches(), passing, live=False)
    if output is not None:
        ended = result.executed == heading.tests
        with replacing(output) as file:
            file.writelines(whole_file(heading, recorded.batches(), ended=ended))
    return result
