"""Suites and results of a class, in files and on other processes."""

import json
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

import statewalk
from statewalk import SuiteError
from tests.classes import models

MARKS_ITS_IMPORT = "\nopen(__file__ + '.imported', 'w').close()\n"
JSON_SHOP = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    name, args, output = request.get("input"), request.get("args", {}), None
    if name is None:
        orders, made = {}, 0
    elif name == "create":
        made += 1
        orders[made] = {"id": made, "items": args["items"]}
        output = {"order": orders[made], "url": f"/orders/{made}", "at": 1.5}
    elif name == "read":
        output = orders.get(args["id"], sys.argv[1])
    elif name == "delete":
        del orders[args["id"]]
    else:
        output = list(orders.values())
    print(json.dumps({"output": output}), flush=True)
"""


@pytest.fixture
def file(tmp_path):
    return shutil.copy(models.__file__, tmp_path / "shop_model.py")


def stored(file, name="Shop"):
    path = file.with_name("suite.jsonl")
    statewalk.save_suite(statewalk.generate(f"{file}:{name}"), path)
    return path


def test_arguments_and_replies_keep_their_types(file):
    class Strict(models.RealShop):
        def create(self, items):
            assert items in [("tea",), ("tea", b"jam")]
            return super().create(items)

    assert statewalk.run(stored(file), Strict(), model=f"{file}:Shop", min_coverage=100).guaranteed


@pytest.mark.parametrize("listed", [[], ["unnamed.py"], ["unnamed.py:Shop"]])
def test_a_suite_imports_no_class(file, listed):
    path, unnamed = stored(file), file.with_name("unnamed.py")
    unnamed.write_text(file.read_text() + MARKS_ITS_IMPORT)
    header, *tests = path.read_text().splitlines()
    header = json.loads(header) | {"model_file": "unnamed.py", "model_files": listed}
    path.write_text("\n".join([json.dumps(header), *tests]))
    assert len(statewalk.load_suite(path)) == len(tests)
    with pytest.raises(SuiteError, match=r"--model unnamed\.py:Shop"):
        statewalk.run(path, models.RealShop())
    assert not list(file.parent.glob("*.imported"))


@pytest.mark.parametrize(
    ("old", "new", "refused"),
    [
        ("len(self.orders) < 3", "len(self.orders) < 30", True),
        ("    items: tuple", "    items: tuple = ()", True),
        ("class Shop:", "# A remark.\nclass Shop:", False),
        ("100 + self.made", "200 + self.made", False),
    ],
)
def test_a_suite_is_refused_once_its_class_has_changed(file, old, new, refused):
    path, changed = stored(file), file.with_name("changed_model.py")
    changed.write_text(file.read_text().replace(old, new))
    if refused:
        with pytest.raises(SuiteError, match="out of date"):
            statewalk.run(path, models.RealShop(), model=f"{changed}:Shop")
    else:
        assert statewalk.run(path, models.RealShop(), model=f"{changed}:Shop").guaranteed


def test_shards_merge_into_one_result_and_one_report(tmp_path):
    suite = statewalk.generate(models.Shop)
    suite = statewalk.Suite(type(suite.tests)([*suite, *suite]), "cover", suite.claim, suite.model)
    parts = [tmp_path / f"{number}.jsonl" for number in (1, 2)]
    for number, part in enumerate(parts, 1):
        statewalk.run(suite, models.RealShop, shard=f"{number}/2", results=part)
    assert statewalk.merge(*parts, model=models.Shop, min_coverage=100)
    report = statewalk.write_report(models.Shop, *parts, output=tmp_path / "report.html")
    assert report.verdict.startswith("Passed")


def test_jobs_and_executors(file):
    assert statewalk.run(models.Shop, models.RealShop, jobs=2)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert statewalk.run(stored(file), f"{file}:RealShop", model=f"{file}:Shop", executor=pool)


@pytest.mark.parametrize(("missing", "passes"), [("KeyError", True), ("None", False)])
def test_a_command_answers_in_json(missing, passes):
    class TextShop(models.Shop):
        @statewalk.action(items=[("tea",), ()])
        def create(self, items):
            return super().create(items)

    command = [sys.executable, "-c", JSON_SHOP, missing]
    assert bool(statewalk.run(TextShop, command=command, min_coverage=100)) == passes


def test_a_suite_is_refused_for_another_instance():
    class Gate:
        def __init__(self, limit):
            self.limit = limit

        @statewalk.action
        def ask(self):
            return self.limit > 0

    with pytest.raises(SuiteError, match="out of date"):
        statewalk.run(statewalk.generate(Gate(1)), Gate(1), model=Gate(2))
