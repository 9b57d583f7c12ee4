import sys

import pytest

from statewalk import AdapterError, load, run
from tests.graphwalker.support import edge, model, write_json
from tests.support import EXAMPLES

SHOP = EXAMPLES / "graphwalker"

RECORDING = """
from .log import calls
def setUpRun(): calls.append("setUpRun")
def tearDownRun(): calls.append("tearDownRun")
def beforeStep(data, step): calls.append(f"before {step['modelName']}.{step['name']}")
def afterStep(data, step): calls.append(f"after {step['status']}")
class M:
    def setUpModel(self, data): data["user"] = "ada"
    def tearDownModel(self): calls.append("tearDownModel")
    def beforeStep(self): calls.append("(")
    def afterStep(self): calls.append(")")
    def a(self, data): calls.append(data)
    def go(self, data, step): calls.append((data["n"], step["id"]))
"""

STEERING = """
class M:
    count = 0
    def a(self, data):
        data["done"] = self.count >= 3
    def work(self): self.count += 1
    def finish(self): assert self.count == {finishing}
    def b(self): pass
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    folder = tmp_path / f"package_{tmp_path.name}"
    folder.mkdir()

    def write(code):
        (folder / "log.py").write_text("calls = []")
        (folder / "test.py").write_text(code)
        return str(folder)

    return write


def test_the_example_passes_in_one_walk(cli_json):
    result = cli_json("run", SHOP / "shop.json", "--adapter", SHOP / "tests")
    assert (result["passed"], result["failed"], result["steps"]) == (1, 0, 12)


def test_a_step_has_actions_properties_and_data(tmp_path, package):
    code = """class M:
    def a(self, data, step): assert "actions" not in step
    def go(self, data, step):
        assert (step["actions"], step["properties"]) == (["n++"], {"url": "/"})
        assert step["data"] == {"n": "1"}
"""
    go = edge("go", "a", "a", actions=["n++"], properties={"url": "/"})
    result = run(write_json(tmp_path, model(go, actions=["n = 0"])), package(code))
    assert (result.ok, result.steps) == (True, 1)


def test_fixtures_data_and_steps_come_as_in_altwalker(tmp_path, package):
    unnamed = {"id": "b", "name": ""}
    drawn = model(edge("go", "a", "b", actions=["n++"]), vertices=[unnamed], actions=["n = 0"])
    folder = package(RECORDING)
    assert run(write_json(tmp_path, drawn), folder).ok
    assert sys.modules[f"package_{tmp_path.name}.log"].calls == [
        "setUpRun",
        *("before M.a", "(", {"n": "0", "user": "ada"}, ")", "after True"),
        *("before M.go", "(", ("1", "go"), ")", "after True"),
        "tearDownModel",
        "tearDownRun",
    ]


def test_a_failed_check_of_the_start_vertex_is_a_failure_with_its_line(tmp_path, package):
    code = "class M:\n def go(self): pass\n def a(self): assert 1 == 2, 'no title'"
    result = run(write_json(tmp_path, model(edge("go", "a", "a"))), package(code))
    assert result.failed == 1
    assert "no title" in result.failures[0].observed
    assert result.failures[0].where.endswith("test.py:3")


@pytest.mark.parametrize(
    ("code", "cause"),
    [("class N: pass", "no class for the model 'M'"), ("class M: a = print", r"M lacks go\(\)")],
)
def test_missing_code_is_an_error_before_any_step(tmp_path, package, code, cause):
    with pytest.raises(AdapterError, match=cause):
        run(write_json(tmp_path, model(edge("go", "a", "a"))), package(code))


def steered(folder):
    edges = edge("work", "a", "a", guard="!done"), edge("finish", "a", "b", guard="done")
    return load(write_json(folder, model(*edges, actions=["done = false"])))


def test_test_code_steers_an_online_walk_through_data(tmp_path, package):
    result = run(steered(tmp_path), package(STEERING.format(finishing=3)), online=True, steps=50)
    assert (result.ok, result.coverage) == (True, 100)


def test_a_failure_of_a_steered_walk_replays(tmp_path, package):
    diagram, folder = steered(tmp_path), package(STEERING.format(finishing=4))
    result = run(diagram, folder, online=True, steps=50)
    assert result.failures[0].inputs == ("work", "work", "work", "finish")
    assert run(result.failing_suite, folder).failed == 1
