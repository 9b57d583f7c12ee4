import pytest

import statewalk
from tests.running.support import every_sequence
from tests.running.systems import DOOR_YAML


@pytest.fixture
def door_file(tmp_path):
    path = tmp_path / "door.yaml"
    path.write_text(DOOR_YAML)
    return path


@pytest.fixture
def door(door_file):
    return statewalk.load(door_file)


@pytest.fixture
def suite(door):
    """27 tests. Test 10 is the first of the 5 that open a locked door."""
    return every_sequence(door, 3)


@pytest.fixture
def suite_file(suite, tmp_path):
    statewalk.save_suite(suite, tmp_path / "suite.jsonl")
    return tmp_path / "suite.jsonl"
