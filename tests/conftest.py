import json
import os

import pytest
from click.testing import CliRunner
from hypothesis import settings

from statewalk.cli import main

# Compiled kernels check no array bounds in production, so they do under test.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli():
    """Run a command in this process; the result has `exit_code`, `stdout` and `stderr`."""
    return lambda *args: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def cli_json(cli):
    """Run a command with `--json`, check its exit status, and return the object."""

    def run(*args, status=0):
        result = cli(*args, "--json")
        assert result.exit_code == status, result.stderr
        return json.loads(result.stdout)

    return run


@pytest.fixture
def write(tmp_path):
    """Save text as a file of this name, and return its path."""

    def saved(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return saved
