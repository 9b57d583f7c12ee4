"""`init MODEL`."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import statewalk
from tests.support import EXAMPLES


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def filled_in(path, code="return None"):
    path.write_text(path.read_text().replace("raise NotImplementedError", code))
    return runpy.run_path(str(path))["Adapter"]


CLASS = """
import statewalk
class Box:
    @statewalk.action(item=[[1], [2]], count=range(3))
    def put(self, item, count): return count
"""


@pytest.mark.parametrize(
    "source", ["sqlite/transactions.yaml", "models/atm.yaml", "graphwalker/shop.json", "m.py:Box"]
)
def test_the_skeleton_fits_its_model_and_cannot_pass_as_it_is(source):
    Path("m.py").write_text(CLASS)
    source = EXAMPLES / source if "/" in source else source
    starter = statewalk.init(model=source)
    with pytest.raises(statewalk.AdapterError, match="NotImplementedError"):
        statewalk.run(source, runpy.run_path(str(starter.adapter))["Adapter"])
    result = statewalk.run(source, filled_in(starter.adapter), max_reruns=0)
    assert (result.errors, result.failed > 0) == (0, True)


def test_the_skeleton_of_a_class_does_not_ask_for_replies_as_text():
    Path("m.py").write_text(CLASS.replace("return count", "pass"))
    assert '"None"' not in statewalk.init(model="m.py:Box").adapter.read_text()


@pytest.mark.parametrize(
    "inputs", [["reset", "close", "step", "class", "Go on", "current state"], ["+", "a", "A"]]
)
def test_awkward_names_stay_text(inputs):
    builder = statewalk.ModelBuilder(initial='a"""\nraise SystemExit #')
    builder.transition('a"""\nraise SystemExit #', inputs, "b\\").transition("b\\", inputs, "b\\")
    statewalk.save(builder.build(), "my door.yaml")
    starter = statewalk.init(model="my door.yaml")
    assert (starter.adapter.name, starter.test.name) == ("my_door_adapter.py", "test_my_door.py")
    result = statewalk.run("my door.yaml", filled_in(starter.adapter, "return 'other'"))
    assert {fault.kind for fault in result.failures} == {"state"}


def pytest_output():
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "statewalk", "tests"],
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    ).stdout


def test_the_test_file_runs_and_nothing_is_replaced(cli):
    Path("gate.csv").write_text("State,coin\nshut,open\nopen,open\n")
    assert "tests/gate_adapter.py" in cli("init", "gate.csv", "--folder", "tests").output
    adapter = Path("tests/gate_adapter.py")
    for code in "self.now = 'shut'", "self.now = 'open'", "return self.now":
        adapter.write_text(adapter.read_text().replace("raise NotImplementedError", code, 1))
    output = pytest_output()
    assert "1 passed" in output and "has at most 2 states" in output
    adapter.write_text(adapter.read_text().replace("@statewalk.current_state", ""))
    assert "Only the absence of crashes" in pytest_output()

    written = adapter.read_text()
    Path("tests/test_gate.py").unlink()
    again = cli("init", "gate.csv", "--folder", "tests")
    assert (again.exit_code, adapter.read_text()) == (2, written)
    assert not Path("tests/test_gate.py").exists()


def test_a_mistyped_model_makes_no_folder(cli):
    assert "No such file" in cli("init", "door.yaml").output
    assert not Path("door.yaml").exists()
