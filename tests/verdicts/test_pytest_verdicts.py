"""pytest gives the verdicts that `run` gives."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import statewalk

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def session(tmp_path, write, monkeypatch):
    """Run one test function for each marker's arguments and `walk.run`'s."""
    shutil.copytree(CASES, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def run(*flags, **tests):
        for name, (marker, system) in tests.items():
            code = f"@pytest.mark.statewalk({marker})\ndef test(walk): walk.run({system})\n"
            write(f"test_{name}.py", f"import pytest\n{code}")
        words = [sys.executable, "-m", "pytest", "-p", "statewalk", "-rA", *flags]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_what_must_not_pass_does_not(session, tmp_path, write):
    copy = write("copy.yaml", (CASES / "door.yaml").read_text())
    statewalk.save_suite(statewalk.generate(copy), tmp_path / "s.jsonl")
    copy.write_text(copy.read_text().replace("refused", "denied"))
    write("leaky.py", "import door\nclass Leaky(door.Door):\n    def close(self): 1 / 0\n")
    write("one.txt", "open\n")
    one = "'one.txt', model='door.yaml'"
    printed = session(
        "--continue-on-collection-errors",
        stale=("'s.jsonl'", "'door.py:Door'"),
        typo=("'typo.yaml'", "'door.py:Door'"),
        ignored=("'typo.yaml', ignore_model_errors=True", "'door.py:Door'"),
        column=("'expected_column.csv', model='door.yaml'", "'door.py:Door'"),
        count=("'count.jsonl', model='count.yaml'", "'count.py:Count'"),
        link=("'link.yaml'", "'link.py:Link'"),
        leak=(one, "'leaky.py:Leaky'"),
        worker=(one, "'leaky.py:Leaky', isolate=True"),
    ).stdout
    for name in "column", "count", "link", "leak":
        assert f"FAILED test_{name}.py" in printed
    for name in "stale", "typo", "worker":
        assert f"ERROR test_{name}.py" in printed
    assert "PASSED test_ignored.py" in printed
    assert "out of date" in printed and "'opened' is unreachable" in printed


@pytest.mark.parametrize(("system", "status"), [("Broken", 1), ("LockFails", 0)])
def test_a_session_in_which_every_item_failed_as_known_fails(session, write, system, status):
    write("k.csv", "input\nopen\nlock\n")
    write("t.txt", "open\nlock\n")
    code = "class LockFails(Door):\n    def step(self, name): return name == 'open' and 'ok'\n"
    write("systems.py", f"from door import *\n{code}")
    marker = "'t.txt', model='door.yaml', known_failures='k.csv'"
    result = session(known=(marker, f"'systems.py:{system}'"))
    assert result.returncode == status
    assert ("no test passed" in result.stdout) == bool(status)


def test_the_other_verdicts_of_run_hold(session, tmp_path, write):
    stored = statewalk.generate(tmp_path / "store.yaml", context=tmp_path / "front.yaml")
    statewalk.save_suite(stored, tmp_path / "s.jsonl")
    write("lock.txt", "lock\n")
    known = "'lock.txt', model='door.yaml', known_failures='known_heading.csv'"
    printed = session(
        "--continue-on-collection-errors",
        crash=(known, "'door.py:LockCrash', isolate=True"),
        context=("'s.jsonl'", "'store.py:Right'"),
        conditional=("'conditional_output.yaml'", "'target.py:Ok'"),
        table=("'tab_export.txt'", "'door.py:Door'"),
        script=("'global_action.graphml'", "'target.py:Ok'"),
    ).stdout
    assert "FAILED test_crash.py" in printed and "ERROR test_conditional.py" in printed
    for name in "context", "table", "script":
        assert f"PASSED test_{name}.py" in printed
    assert "behave as the composed model" in printed and "e_zero" in printed
