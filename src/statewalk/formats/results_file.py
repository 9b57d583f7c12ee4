"""The results file: a header, a JSON line for each test as it finishes, and an end mark."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from operator import attrgetter
from types import UnionType
from typing import Any, NamedTuple, get_args

from statewalk.formats.files import PathLike
from statewalk.formats.guarantees import are_sound, stored_guarantee
from statewalk.formats.locks import LockedFile
from statewalk.formats.suite_tests import parse_test
from statewalk.formats.text.json_lines import json_lines
from statewalk.model.errors import FileError, LimitError, Location
from statewalk.model.json_values import json_encoder
from statewalk.model.suite import Test
from statewalk.running.failures import Failure, Mark, Verdict
from statewalk.running.observing import Observed
from statewalk.running.results import Batch, RunHeader
from statewalk.running.sessions import FailureKind

RESULTS_VERSION = 2
MAX_TESTS = 500_000_000

_END = b'{"end": true}\n'
_TESTS_READ_AT_A_TIME = 500
_MOST_SECONDS = 1e12
_encode = json_encoder(check_circular=False)


def suite_hash(tests: Iterable[Test]) -> str:
    """The same for the same tests in the same order, whether generated or read back."""
    digest, remaining = hashlib.sha256(), iter(tests)
    while some := list(islice(remaining, _TESTS_READ_AT_A_TIME)):
        rows = [(test.inputs, test.outputs, _args_of(test)) for test in some]
        digest.update(_encode(rows).encode())
    return digest.hexdigest()[:16]


def _args_of(test: Test) -> list[dict[str, Any]] | None:
    return list(map(dict, test.args)) if test.args and any(test.args) else None


class ResultsWriter:
    """Appends each batch at once, so that a kill loses none. Only one run may write at a time."""

    def __init__(self, path: PathLike, header: RunHeader, *, resume: bool) -> None:
        self._where = Location(os.fspath(path))
        self._first_line = _header_line(header)
        try:
            self._file = LockedFile(path)
            self._stream = self._file.stream
            try:
                self._kept = self._bytes_to_keep(path, header, resume)
            except BaseException:
                self.close()
                raise
        except BlockingIOError:
            raise FileError("another run is writing to it", where=self._where) from None
        except OSError as error:
            raise self._cannot_write(error) from None
        self.resumes = self._kept > 0
        self._begun = False

    def close(self) -> None:
        self._file.close()

    def _bytes_to_keep(self, path: PathLike, header: RunHeader, resume: bool) -> int:
        stream = self._stream
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        if size < len(self._first_line) and self._first_line.startswith(stream.read(size)):
            return 0  # it is empty, or its run was killed while writing the header
        recorded = read_run_header(path)
        stream.seek(max(0, size - len(_END) - 1))
        if stream.read().rstrip().endswith(_END.rstrip()):
            return 0  # a finished run says nothing about the system as it is now
        if not resume:
            raise FileError(
                "it holds the results of a run that did not finish",
                where=self._where,
                hint="Add --resume to continue that run, or delete the file to start again.",
            )
        _check_same_suite(recorded, header, self._where)
        _check_resumable(recorded, header, self._where)
        stream.seek(0)
        return sum(len(line) for line in stream if line.endswith(b"\n"))

    def add(self, batch: Batch) -> None:
        self._write(_lines(batch))

    def end(self, header: RunHeader, *, finished: bool) -> None:
        """An open-ended run writes its header again, now that all of it is known."""
        if header.open_ended and header.tests:
            self._write(_header_line(replace(header, open_ended=False)))
        if finished:
            self._write(_END)

    def _write(self, lines: bytes) -> None:
        try:
            if not self._begun:  # so a run that cannot start leaves earlier results alone
                self._stream.truncate(self._kept)
                lines, self._begun = lines if self._kept else self._first_line + lines, True
            self._stream.write(lines)
            self._stream.flush()
        except OSError as error:
            raise self._cannot_write(error) from None

    def _cannot_write(self, error: OSError) -> FileError:
        return FileError(f"cannot write it: {error.strerror or error}", where=self._where)


def whole_file(header: RunHeader, batches: Iterable[Batch], *, ended: bool) -> Iterator[bytes]:
    yield _header_line(header)
    yield from map(_lines, batches)
    if ended:
        yield _END


def _header_line(header: RunHeader) -> bytes:
    entries = (
        ("guarantee", str(value)) if key == "claim" else (key, value)
        for key, value in vars(header).items()
    )
    return _encode({"statewalk_results": RESULTS_VERSION, **dict(entries)}).encode() + b"\n"


def _lines(batch: Batch) -> bytes:
    seconds = round(batch.seconds / (len(batch.numbers) or 1), 6)
    lines = [_encode({"failed_close": how}) + "\n" for how in batch.failed_closes]
    for number, test, failure in batch:
        verdict = "passed" if failure is None else failure.verdict.name.lower()
        entry = {"test": number, "verdict": verdict, "seconds": seconds, **_test_entry(test)}
        if batch.observed != "replies":
            entry["observed"] = batch.observed
        if number in batch.off_plan:
            entry["off_plan"] = True
        if failure is not None:
            entry["failure"] = failure.as_json()
        elif number in batch.other_runs:
            entry["other_runs"] = list(map(_test_entry, batch.other_runs[number]))
        lines.append(_encode(entry) + "\n")
    return "".join(lines).encode()


def _test_entry(test: Test) -> dict[str, Any]:
    entry: dict[str, Any] = {"inputs": test.inputs, "outputs": test.outputs}
    if args := _args_of(test):
        entry["args"] = args
    return entry


def read_run_header(path: PathLike) -> RunHeader:
    try:
        line, entry = next(json_lines(path), (1, None))
    except FileError as error:
        if error.where.line is None:  # it cannot be read at all
            raise
        line, entry = error.where.line, None
    header = _parsed_header(entry, Location(os.fspath(path), line))
    if not header.open_ended:
        return header
    highest, final = 0, None
    for line, entry in islice(json_lines(path, skip_unended=True), 1, None):
        if _is_header(entry):
            final = _parsed_header(entry, Location(os.fspath(path), line))
        elif isinstance(entry, dict) and type(number := entry.get("test")) is int:
            highest, final = max(highest, number), None  # a resumed run goes on after a header
    # With no header at its end, the run was killed, and with it the test under way.
    tests = min(max(header.tests, highest + 1), MAX_TESTS)
    return final or replace(header, tests=tests, open_ended=False)


def _is_header(entry: object) -> bool:
    return isinstance(entry, dict) and "statewalk_results" in entry


def _parsed_header(entry: Any, where: Location) -> RunHeader:
    if not _is_header(entry):
        raise FileError(
            "this is not a results file", where=where, hint="`run --results FILE` writes one."
        )
    if (version := entry.pop("statewalk_results")) not in range(1, RESULTS_VERSION + 1):
        raise FileError(
            f"these results have format version {version!r}, not {RESULTS_VERSION}",
            where=where,
            hint="Upgrade statewalk.",
        )
    try:
        sentence, details = entry.pop("guarantee", None), entry.get("details", {})
        if not are_sound(details):
            raise TypeError
        header = RunHeader(**entry, claim=stored_guarantee(entry.get("method"), sentence, details))
        _require(str, header.method, sentence, header.suite_hash)
        _require(str, header.system, header.system_hash)
        _require(str | None, header.model, header.model_hash)
        _require(str, header.next)
        counts = header.tests, header.needed, 0 if header.due is None else header.due
        if any(type(each) is not int or each < 0 for each in counts):
            raise TypeError
    except (AttributeError, TypeError):
        raise FileError("the header is damaged", where=where) from None
    if header.tests > MAX_TESTS:
        raise LimitError(f"the run is past the limit of {MAX_TESTS:,} tests", where=where)
    return header


def _require(kind: type | UnionType, *values: object) -> None:
    if not all(isinstance(value, kind) for value in values):
        raise TypeError


def _check_same_suite(recorded: RunHeader, wanted: RunHeader, where: Location) -> None:
    # Tests that hold only inputs are the same under another model, or with fewer repeats.
    # Runs that go past their suite may end at different tests, and their hash covers the rest.
    suites = {
        each.suite_hash if each.needed else (each.suite_hash, each.tests, each.guarantee)
        for each in (recorded, wanted)
    }
    models = {recorded.model_hash, wanted.model_hash} - {None}
    if len(suites) > 1 or len(models) > 1:
        raise FileError(
            "these results are from another suite",
            where=where,
            hint="Use the same model, suite and options for every part of one run.",
        )


def _check_resumable(recorded: RunHeader, wanted: RunHeader, where: Location) -> None:
    if recorded.system_hash == wanted.system_hash:
        return
    if not recorded.system_hash:
        problem = "these results do not say which system they are of"
    elif recorded.system != wanted.system:
        problem = f"these results are of another system, {recorded.system}"
    else:
        problem = f"these results are of {recorded.system} with other arguments or other code"
    hint = "Only the system that began a run can resume it. Delete the file to start again."
    raise FileError(problem, where=where, hint=hint)


class _Record(NamedTuple):
    number: int
    seconds: float
    test: Test
    failure: Failure | None
    other_runs: list[Test]
    observed: Observed
    off_plan: bool


@dataclass(frozen=True)
class Recorded:
    """The results in one or more files, such as a run's shards. Each test counts once."""

    header: RunHeader
    paths: Sequence[PathLike]

    def batches(self) -> Iterator[Batch]:
        """Stream the results. Where files disagree on a test, its failure counts."""
        wanted = bytearray(self.header.tests + 1)
        if len(self.paths) > 1:
            for record in self._records([]):
                if record.failure and wanted[record.number] in (0, Verdict.KNOWN):
                    wanted[record.number] = record.failure.verdict
        seen = bytearray(self.header.tests + 1)

        def counts(record: _Record) -> bool:
            verdict = record.failure.verdict if record.failure else Verdict.PASSED
            if seen[record.number] or wanted[record.number] not in (0, verdict):
                return False
            seen[record.number] = True
            return True

        failed_closes: list[str] = []
        records = filter(counts, self._records(failed_closes))
        for (seconds, observed), alike in groupby(records, attrgetter("seconds", "observed")):
            while some := list(islice(alike, _TESTS_READ_AT_A_TIME)):
                yield Batch(
                    [record.number for record in some],
                    [record.test for record in some],
                    {record.number: record.failure for record in some if record.failure},
                    {record.number: record.other_runs for record in some if record.other_runs},
                    seconds * len(some),
                    observed=observed,
                    off_plan={record.number for record in some if record.off_plan},
                )
        if failed_closes:
            yield Batch((), (), failed_closes=failed_closes)

    def _records(self, failed_closes: list[str]) -> Iterator[_Record]:
        for path in self.paths:
            for line, entry in islice(json_lines(path, skip_unended=True), 1, None):
                if isinstance(entry, dict) and type(entry.get("failed_close")) is str:
                    failed_closes.append(entry["failed_close"])
                elif entry != {"end": True} and not _is_header(entry):
                    yield _record(entry, self.header.tests, os.fspath(path), line)


def read_results(path: PathLike, *more_paths: PathLike) -> Recorded:
    header = read_run_header(path)
    for other in more_paths:
        part, where = read_run_header(other), Location(os.fspath(other))
        _check_same_suite(part, header, where)
        check_same_system(part, header, where, "shard")
        if part.system_hash != header.system_hash:  # as with a port for each shard
            header = replace(header, system=header.system or part.system, system_hash="")
        if header.needed:
            header = _as_far_as_both(header, part)
    return Recorded(header, (path, *more_paths))


def check_same_system(one: RunHeader, others: RunHeader, where: Location, part: str) -> None:
    if len({one.system, others.system} - {""}) > 1:
        raise FileError(
            f"these results are of {one.system}, but the others are of {others.system}",
            where=where,
            hint=f"Run every {part} with the same adapter or program.",
        )


def _as_far_as_both(header: RunHeader, part: RunHeader) -> RunHeader:
    """Shards that went past their suite have the guarantee of the one that got least far."""
    weaker = min(header, part, key=lambda each: each.needed)
    return replace(
        weaker,
        tests=max(header.tests, part.tests),
        due=min(filter(None, [header.due, part.due]), default=None),
        system=header.system,
        system_hash=header.system_hash,
    )


def _record(entry: Any, count: int, file: str, line: int) -> _Record:
    try:
        number, verdict = entry.pop("test"), entry.pop("verdict")
        seconds, others = float(entry.pop("seconds")), entry.pop("other_runs", ())
        if (observed := entry.pop("observed", "replies")) not in get_args(Observed):
            raise ValueError
        off_plan = bool(entry.pop("off_plan", False))
        failure = None if verdict == "passed" else _failure(entry.pop("failure"), number)
        if type(number) is int and 1 <= number <= count and 0 <= seconds < _MOST_SECONDS:
            test, *runs = (parse_test(run, file, line) for run in (entry, *others))
            if all(run.outputs is not None for run in (test, *runs)) or failure:
                return _Record(number, seconds, test, failure, runs, observed, off_plan)
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        pass
    raise FileError("this is not a test's result", where=Location(file, line))


def _failure(entry: Any, number: int) -> Failure:
    entry = {key: tuple(value) if type(value) is list else value for key, value in entry.items()}
    if (original := entry.get("original")) is not None:
        entry["original"] = _failure(original, number)
    marks = tuple(Mark(**each) for each in entry.pop("timeline", ()))
    failure = Failure(**entry, timeline=marks)
    steps, args = len(failure.inputs), failure.args or ()
    _require(tuple, failure.inputs, failure.outputs, failure.states, args)
    _require(str, failure.expected, failure.observed, failure.where, failure.printed)
    _require(str, failure.excuse, *failure.inputs, *failure.states, *(x.text for x in marks))
    _require(str | None, *failure.outputs)
    _require(dict, *args)
    _require(bool, failure.flaky, failure.known, failure.may_shrink)
    if (
        failure.test != number
        or type(failure.test) is not int
        or failure.kind not in get_args(FailureKind)
        or len(failure.outputs) != steps - 1
        or len(failure.states) not in (0, steps)
        or len(args) not in (0, steps)
    ):
        raise ValueError
    return failure
