"""What a run says after the mistakes that everyone makes at first, and while it takes long."""

import subprocess
import sys
from dataclasses import replace
from http import HTTPStatus

import pytest

import statewalk
from statewalk import AdapterError, OptionError, Test
from tests.running.support import DOOR_SPEC, SYSTEMS, door_command, suite_of


class Forgetful:
    def reset(self):
        pass

    def add(self):
        pass

    def get(self):
        return {}["key"]

    def status(self):
        return HTTPStatus.CREATED

    def ratio(self):
        return 402 / 2

    def find(self):
        try:
            return self.get()
        except KeyError as error:
            return error


def one_step(symbol, output):
    return statewalk.run(suite_of([Test((symbol,), (output,))]), Forgetful)


def test_a_returned_exception_is_its_name():
    assert one_step("find", "KeyError")


def test_the_adapter_is_suspected_only_where_it_is_likely():
    assert "returns nothing" in repr(one_step("add", "ok"))
    assert "catch it in the adapter" in repr(one_step("get", "KeyError"))
    assert ".value" in repr(one_step("status", "201"))
    assert "int(...)" in repr(one_step("ratio", "201"))
    assert "Hint" not in repr(one_step("status", "OK")) + repr(one_step("ratio", "200"))
    assert "Hint" not in repr(one_step("get", "ok")) + repr(one_step("find", "ok"))


def test_a_file_without_a_name_lists_its_names(suite):
    with pytest.raises(AdapterError, match=r"Write \S+systems.py:Door or"):
        statewalk.run(suite, str(SYSTEMS))


def test_a_mistyped_option_is_named(door, suite):
    for source in door, suite:
        with pytest.raises(OptionError, match="Did you mean 'extra_states'"):
            statewalk.run(source, DOOR_SPEC, extra_state=1)


def test_the_verdict_counts_each_test_once(suite):
    def verdict(result):
        return repr(result).rpartition("\n\n")[2].partition(" (")[0]

    failed = statewalk.run(suite, DOOR_SPEC, adapter_args={"trouble": "wrong"})
    assert verdict(failed) == "Failed: 1 fault, in 5 of 27 tests"
    assert verdict(replace(failed, passed=12)).endswith("5 of 27 tests; 10 did not run")
    excused = replace(failed, failures=(), failed=0, known=5)
    assert verdict(excused) == "Passed: 22 of 27 tests; 5 failed as known"
    stopped = replace(excused, passed=2)
    assert verdict(stopped) == (
        "Incomplete: 2 of 27 tests passed; 5 failed as known and 20 did not run"
    )


@pytest.mark.parametrize("kind", ["script", "followed", "command"])
def test_progress_moves_within_a_long_test(kind, door, tmp_path):
    seen = []

    def note(progress):
        seen.append(progress)
        if progress.part:  # the door's second step waits for this
            (tmp_path / "go").touch()

    test = Test(("lock", "open", "shut"), None if kind == "followed" else ("click", "403", "quiet"))
    args = {"trouble": "wait", "folder": tmp_path, "delay": 0.06}  # reports come every 0.05 s
    system = {"adapter": DOOR_SPEC, "adapter_args": args, "isolate": True}
    system = {"command": door_command(*args.values())} if kind == "command" else system
    assert statewalk.run(suite_of([test], door), on_progress=note, **system)
    done = [each.done + each.part for each in seen]
    assert done == sorted(done) and done[-1] == 1 and any(0 < each < 1 for each in done)


PROJECT = """
import contextlib, pytest
pytestmark = pytest.mark.statewalk("door.yaml")

def test_good(walk):
    walk.run(DOOR)

@pytest.mark.parametrize("trouble", ["none", "wrong"])
def test_each(walk, trouble):
    walk.run(DOOR, adapter_args={"trouble": trouble.replace("none", "")})

def test_caught(walk):
    with contextlib.suppress(pytest.fail.Exception):
        walk.run(DOOR, adapter_args={"trouble": "wrong"})

def test_part(walk):
    walk.run(DOOR)
"""


@pytest.mark.parametrize("flags", [[], ["-p", "xdist", "-n", "1"]], ids=["alone", "xdist"])
def test_pytest_prints_only_the_guarantees_that_hold(flags, door_file, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (door_file.parent / "test_it.py").write_text(f"DOOR = {DOOR_SPEC!r}{PROJECT}")
    words = [sys.executable, "-m", "pytest", "-p", "statewalk", "-rN", "--tb=no", *flags]
    words += ["--deselect", "test_it.py::test_part[1-"]
    printed = subprocess.run(words, cwd=door_file.parent, capture_output=True, text=True).stdout
    suite = statewalk.generate(door_file)
    assert printed.partition("= statewalk =")[2].splitlines()[1:4] == [
        f"test_it.py::test_each[*-none] and test_it.py::test_good: all {len(suite)} tests passed.",
        f"Guarantee: {suite.guarantee}",
        f"test_it.py::test_part: no guarantee yet, as only {len(suite) - 1} of {len(suite)} "
        "tests ran.",
    ]
