"""Loading and saving suites."""

import os
from dataclasses import replace

from statewalk.calls.load import as_model, wrong_kind
from statewalk.calls.overwriting import SUITE, check_outputs
from statewalk.calls.suite_models import model_of
from statewalk.formats.files import PathLike
from statewalk.formats.suite_reader import other_model, read_header, read_suite
from statewalk.formats.suite_writer import write_suite
from statewalk.model.errors import Location, SuiteError
from statewalk.model.guarantees import NO_GUARANTEE
from statewalk.model.kinds import Model
from statewalk.model.suite import ListedTests, Suite


def load_suite(path: PathLike, model: Model | type | PathLike | None = None) -> Suite:
    """Read a suite: `.jsonl`, a `.csv` table of steps, or text with one sequence a line.

    Without `model`, it takes the file that it was generated from, or else the model that it
    holds. If the model has changed since, the suite is `outdated`, and `run` refuses it.
    """
    if model is not None:
        return read_suite(path, as_model(model))
    header = read_header(path)
    found = model_of(path, header)
    if found.current is not None and not other_model(header.get("method", "")):
        return read_suite(path, found.current)
    suite = read_suite(path, found.model)
    if found.unsure:
        note = (
            f"{header['model_file']} may have changed since this suite was made. To keep the "
            "guarantee, generate it again, or give --model with its --start and --product."
        )
        return replace(suite, claim=NO_GUARANTEE, notes=(*suite.notes, note))
    return replace(suite, outdated=found.outdated)


def save_suite(suite: Suite, path: PathLike) -> None:
    """Write a suite. The file appears whole or not at all, and replaces only a suite."""
    check_outputs({SUITE: path})
    write_suite(suite, path)


def as_suite(
    suite_or_path: Suite | PathLike, model: Model | type | PathLike | None = None
) -> Suite:
    if isinstance(suite_or_path, str | os.PathLike):
        return _with_its_class(load_suite(suite_or_path, model))
    if not isinstance(suite_or_path, Suite):
        raise wrong_kind("a suite", suite_or_path)
    suite = suite_or_path
    if model is None:
        return _with_its_class(suite)
    model = as_model(model)
    if suite.model is model:
        return suite
    if (suite.model.digest if suite.model else suite.model_hash) in (None, model.digest):
        return replace(suite, model=model, outdated="")
    inputs = ListedTests(replace(test, outputs=None) for test in suite)
    note = "The suite was made for another model, or version of it: only its inputs are used."
    bare = Suite(inputs, suite.method, NO_GUARANTEE, model, suite.seed, reset=suite.reset)
    return replace(bare, notes=(note,), outdated=other_model(suite.method))


def _with_its_class(suite: Suite) -> Suite:
    if suite.model is None and suite.model_class:
        raise SuiteError(
            "only its model can judge this suite, and a class is imported only when you name it",
            where=Location(file_of(suite)),
            hint=f"Add --model {suite.model_class}, with the path to that file.",
        )
    return suite


def held_suite(suite_or_path: Suite | PathLike, model: Model) -> Suite:
    """For a command that needs all the steps in memory anyway: a file is read only once."""
    if isinstance(suite_or_path, str | os.PathLike):
        return read_suite(suite_or_path, model, in_memory=True)
    return as_suite(suite_or_path, model)


def file_of(suite: Suite | PathLike) -> str | None:
    return getattr(suite.tests, "file", None) if isinstance(suite, Suite) else os.fspath(suite)
