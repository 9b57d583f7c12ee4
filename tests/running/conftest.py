import signal
from time import monotonic

import pytest

import statewalk
from tests.running.support import AMPLE, every_sequence, is_asleep, logged
from tests.running.systems import DOOR_YAML


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    """However busy the machine is, a healthy process has time to start, answer and end."""
    for name in "processes.GRACE_SECONDS", "command.GRACE_SECONDS", "system.DEFAULT_TIMEOUT":
        monkeypatch.setattr(f"statewalk.running.{name}", AMPLE)
    monkeypatch.setattr("statewalk.running.system._SHORTEST_DEFAULT_RESET_TIMEOUT", AMPLE)


@pytest.fixture
def hangs_take_no_time(monkeypatch, tmp_path):
    """The runner's clock races while a `Door` that logs in `tmp_path` hangs in another process."""
    skipped = 0

    def clock():
        nonlocal skipped
        skipped += AMPLE * any(is_asleep(pid) for pid, _ in logged(tmp_path, "hung"))
        return monotonic() + skipped

    for module in "children", "processes", "worker":
        monkeypatch.setattr(f"statewalk.running.{module}.monotonic", clock)


@pytest.fixture
def ctrl_c():
    """Presses it. A background job of a shell, as in CI, starts with it ignored."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, handler)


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
