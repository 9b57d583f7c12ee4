"""JUnit XML, a case for each test, as CI servers read it."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from html import escape

from statewalk.formats.files import PathLike, replacing
from statewalk.model.errors import FileError, Location
from statewalk.model.suite import Test
from statewalk.running.failures import Failure, Verdict
from statewalk.running.results import Batch, RunResult, verdict_lines
from statewalk.running.summary import describe_failure, name_of

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ELEMENTS = {Verdict.FAILED: "failure", Verdict.ERROR: "error", Verdict.KNOWN: "skipped"}


class JUnitWriter:
    """Spools the cases, since their totals must come first."""

    def __init__(self, path: PathLike, name: str) -> None:
        self._path, self._name = path, _attribute(name)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115

    def close(self) -> None:
        with suppress(OSError):  # it tries again to write what a full disk refused
            self._spool.close()

    def add(self, batch: Batch) -> None:
        seconds = batch.seconds / len(batch.numbers)
        self._keep("".join(self._case(*outcome, seconds) for outcome in batch))

    def _keep(self, cases: str) -> None:
        try:
            self._spool.write(cases.encode())
            self._spool.flush()
        except OSError as error:
            raise FileError(
                f"cannot keep its cases in {tempfile.gettempdir()}: {error.strerror}",
                where=Location(os.fspath(self._path)),
                hint="Free some space there, or name another folder in TMPDIR.",
            ) from None

    def _case(self, number: int, test: Test, failure: Failure | None, seconds: float) -> str:
        name = _attribute(name_of(number, test))
        start = f'<testcase classname="{self._name}" name="{name}" time="{seconds:.3f}"'
        if failure is None:
            return f"{start}/>\n"
        element = _ELEMENTS[failure.verdict]
        message = f"expected {failure.expected}, observed {failure.observed}"
        if failure.known:
            attributes = f'message="known failure: {_attribute(message)}"'
        else:
            attributes = f'message="{_attribute(message)}" type="{failure.kind}"'
        body = _text(describe_failure(failure))
        return f"{start}><{element} {attributes}>{body}</{element}></testcase>\n"

    def end(self, result: RunResult) -> None:
        verdict = "\n".join(verdict_lines(result))
        unexplained = not result.ok and not result.failures  # CI must not show that as green
        if unexplained:
            self._keep(
                f'<testcase classname="{self._name}" name="the run as a whole" time="0">'
                f'<error message="{_attribute(verdict)}"/></testcase>\n'
            )
        with replacing(self._path) as file:
            file.write(
                '<?xml version="1.0" encoding="utf-8"?>\n<testsuites>\n'
                f'<testsuite name="{self._name}" tests="{result.executed + unexplained}" '
                f'failures="{result.failed}" errors="{result.errors + unexplained}" '
                f'skipped="{result.known}" time="{result.seconds:.3f}">\n'.encode()
            )
            self._spool.seek(0)
            shutil.copyfileobj(self._spool, file)
            file.write(
                f"<system-out>{_text(verdict)}</system-out>\n</testsuite>\n</testsuites>\n".encode()
            )


def _text(text: str) -> str:
    return escape(_NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)).replace("\r", "&#13;")


def _attribute(text: str) -> str:
    """A parser would turn bare line breaks and tabs in an attribute into spaces."""
    return _text(text).replace("\n", "&#10;").replace("\t", "&#9;")
