"""One verdict from the results of several shards."""

from collections.abc import Generator, Iterable, Sequence

from statewalk.api.recorder import Recorder, TestSource
from statewalk.calls.load import model_for
from statewalk.calls.options import least_coverage
from statewalk.calls.overwriting import JUNIT, RESULTS, check_outputs
from statewalk.formats.files import PathLike, replacing
from statewalk.formats.results_file import Recorded, read_results, whole_file
from statewalk.model.errors import Location, ModelError, OptionError
from statewalk.model.kinds import Model
from statewalk.model.progress import stage
from statewalk.model.suite import Test
from statewalk.running.policy import Policy
from statewalk.running.results import Batch, RunResult
from statewalk.running.tally import Tally


class _Stored(TestSource):
    live = False

    def __init__(self, recorded: Recorded) -> None:
        self._recorded = recorded
        self.header = header = recorded.header
        self.selected = header.due or header.tests
        if header.system and not header.system_hash:
            self.notes = [f"The parts may have run {header.system} with different arguments."]

    def batches(self, recorder: Recorder) -> Generator[Batch, None, None]:
        yield from self._recorded.batches()

    def passing(self, tally: Tally) -> Iterable[Test]:
        return (test for batch in self._recorded.batches() for test in batch.passing_runs())


@stage("Merging results")
def merge(
    results: PathLike,
    *more_results: PathLike,
    model: Model | PathLike | Sequence[PathLike] | None = None,
    start: str | None = None,
    product: PathLike | Iterable[str] | None = None,
    min_coverage: float | str | None = None,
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
    header = recorded.header
    if loaded is not None and header.model_hash not in (None, loaded.digest):
        raise ModelError(
            "these results are for another model, or version of it",
            where=Location(loaded.origin.file),
            hint="If the run had --start or --product, give the same here.",
        )

    source, least = _Stored(recorded), least_coverage(min_coverage)
    result = Recorder(source, Policy(model=loaded), min_coverage=least, junit=junit).record()
    if output is not None:
        ended = result.executed == result.selected
        with replacing(output) as file:
            file.writelines(whole_file(header, recorded.batches(), ended=ended))
    return result
