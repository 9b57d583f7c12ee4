"""Loading and saving suites."""

import os
from dataclasses import replace
from pathlib import Path

from statewalk.api.load import as_model, load, wrong_kind
from statewalk.api.overwriting import SUITE, check_outputs
from statewalk.formats.files import PathLike
from statewalk.formats.suite_reader import NO_GUARANTEE, on_reset, read_header, read_suite
from statewalk.formats.suite_writer import write_suite
from statewalk.model.errors import StatewalkError
from statewalk.model.kinds import Model
from statewalk.model.suite import ListedTests, Suite


def load_suite(path: PathLike, model: Model | PathLike | None = None) -> Suite:
    """Read a suite: `.jsonl`, a `.csv` table of steps, or text with one sequence a line.

    Without `model`, it takes the one that the suite holds, or else the file it was generated
    from, if that lies unchanged beside the suite or in the current folder.
    """
    return read_suite(path, _own_model(path) if model is None else as_model(model))


def save_suite(suite: Suite, path: PathLike) -> None:
    """Write a suite. The file appears whole or not at all, and replaces only a suite."""
    check_outputs({SUITE: path})
    write_suite(suite, path)


def as_suite(suite_or_path: Suite | PathLike, model: Model | PathLike | None = None) -> Suite:
    if isinstance(suite_or_path, str | os.PathLike):
        return load_suite(suite_or_path, model)
    if not isinstance(suite_or_path, Suite):
        raise wrong_kind("a suite", suite_or_path)
    suite = suite_or_path
    if model is None:
        return suite
    model = as_model(model)
    if suite.model is None or suite.model is model or suite.model.digest == model.digest:
        return replace(suite, model=model)
    inputs = ListedTests(replace(test, outputs=None) for test in suite)
    note = "The suite was made for another model, or version of it: only its inputs are used."
    details = on_reset(suite.details)
    return Suite(inputs, suite.method, NO_GUARANTEE, model, suite.seed, details, (note,))


def held_suite(suite_or_path: Suite | PathLike, model: Model) -> Suite:
    """For a command that needs all the steps in memory anyway: a file is read only once."""
    if isinstance(suite_or_path, str | os.PathLike):
        return read_suite(suite_or_path, model, in_memory=True)
    return as_suite(suite_or_path, model)


def _own_model(path: PathLike) -> Model | None:
    header = read_header(path)
    if "model_source" in header:
        from statewalk.formats.machines.yaml.reader import read_yaml_model

        return read_yaml_model(header["model_source"], f"the model in {os.fspath(path)}").build()
    name = Path(header.get("model_file", "")).name
    for candidate in filter(os.path.isfile, [Path(path).parent / name, Path(name)]):
        try:
            model = load(candidate)
        except StatewalkError:
            continue
        if model.digest == header.get("model_hash"):
            return model
    return None


def file_of(suite: Suite | PathLike) -> str | None:
    return getattr(suite.tests, "file", None) if isinstance(suite, Suite) else os.fspath(suite)
