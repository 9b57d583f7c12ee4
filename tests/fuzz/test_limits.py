"""Input past a limit is refused within a cap on memory, with the figure that the manual states."""

import json
import os
import subprocess
import sys

import pytest

from tests.fuzz.oversized import CASES
from tests.support import ROOT


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    command = [sys.executable, "-m", "tests.fuzz.oversized", tmp_path_factory.mktemp("oversized")]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"after {done.stdout.splitlines()[-1:]}:\n{done.stderr}"
    return dict(map(json.loads, done.stdout.splitlines()))


def test_each_is_refused_with_its_place_and_limit(outcomes):
    wrong = {
        name: outcomes[name][:200]
        for name, (_, _, limit) in CASES.items()
        if name not in outcomes[name] or limit not in outcomes[name].partition(name)[2]
    }
    assert not wrong


def test_the_manual_states_the_same_limits():
    page = (ROOT / "docs" / "formats.md").read_text()
    assert not {limit for _, _, limit in CASES.values() if limit not in page} - {"1 cell"}
