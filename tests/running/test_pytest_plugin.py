import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import statewalk
from tests.running.support import AMPLE, SYSTEMS, logged


@pytest.fixture
def run_pytest(tmp_path, suite_file, monkeypatch):
    """Run pytest on a test file beside the door, and give each item's outcome and message."""
    shutil.copy(SYSTEMS, tmp_path)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def run(code, *flags):
        (tmp_path / "test_it.py").write_text(f"import pytest, sys, os, systems\n{code}")
        report = tmp_path / "report.xml"
        words = [sys.executable, "-m", "pytest", "-p", "statewalk", f"--junitxml={report}", *flags]
        subprocess.run([*words, tmp_path.name], cwd=tmp_path.parent, timeout=AMPLE)
        return {
            case.get("name"): next(((each.tag, each.text) for each in case), ("passed", ""))
            for case in ElementTree.parse(report).iter("testcase")
        }

    return run


PROJECT = """
import asyncio, statewalk.running.command
statewalk.running.command.GRACE_SECONDS = 300
pytestmark = pytest.mark.statewalk("suite.jsonl")

@pytest.fixture(scope="module")
def door():
    return systems.Door("wrong")

def test_fixture(walk, door):
    walk.run(door)

COMMAND = [sys.executable, systems.__file__, "", os.path.dirname(__file__)]

def test_command(walk):
    walk.run(command=COMMAND, timeout=300)

@pytest.mark.statewalk("suite.jsonl")
def test_other_suite(walk):
    asyncio.run(walk.run_async(command=COMMAND, timeout=300))

def test_async(walk):
    walk.run(systems.AsyncDoor)

    class Own(systems.AsyncDoor):
        async def close(self):
            tasks.append(asyncio.current_task())

    async def main():
        await walk.run_async(Own)
        assert tasks == [asyncio.current_task()]

    tasks = []
    asyncio.run(main())

def test_forgetful(walk):
    pass

@pytest.mark.statewalk("suite.jsonl", known_failures="known.csv")
def test_known(walk, door):
    walk.run(door)

def test_plain():
    pass
"""


def test_each_test_is_an_item(run_pytest, tmp_path):
    (tmp_path / "known.csv").write_text("state,input\nlocked,open\n")
    outcomes = run_pytest(PROJECT)

    def count(function, outcome):
        return sum(name.startswith(function) and outcomes[name][0] == outcome for name in outcomes)

    assert (count("test_fixture", "passed"), count("test_fixture", "failure")) == (22, 5)
    assert "Expected: 403" in outcomes["test_fixture[10-lock-open-open]"][1]
    assert count("test_command", "passed") == count("test_async", "passed") == 27
    assert count("test_other_suite", "passed") == 27
    assert len(logged(tmp_path, "started")) == len(logged(tmp_path, "closed")) == 1
    assert (count("test_forgetful", "failure"), count("test_known", "skipped")) == (27, 5)
    assert count("test_plain", "passed") == 1


def test_projects_without_the_marker_import_nothing_of_ours(run_pytest):
    code = (
        "def test_it():\n"
        "    ours = {name for name in sys.modules if name.startswith(('statewalk.', 'numpy'))}\n"
        "    assert ours == {'statewalk.pytest_plugin'}"
    )
    assert run_pytest(code) == {"test_it": ("passed", "")}


def test_xdist_goes_on_when_a_worker_is_killed(run_pytest, tmp_path):
    pytest.importorskip("xdist")
    code = (
        "@pytest.mark.statewalk('suite.jsonl')\n"
        "def test_it(walk):\n"
        "    args = dict(trouble='kill' * (walk.number == 10), folder=os.path.dirname(__file__))\n"
        "    walk.run(systems.Door, adapter_args=args)"
    )
    outcomes = run_pytest(code, "-p", "xdist", "-n", "2")
    assert len(outcomes) == 27
    assert [name for name in outcomes if outcomes[name][0] != "passed"] == [
        "test_it[10-lock-open-open]"
    ]
    assert {0, 1} <= {worker for _, worker in logged(tmp_path, "started")}


def test_what_init_writes_passes_at_once(cli, cli_json, run_pytest, tmp_path):
    written = cli_json("init", tmp_path / "new")
    assert cli("run", written["model"], "--adapter", f"{written['adapter']}:Adapter").exit_code == 0
    assert {outcome for outcome, _ in run_pytest("").values()} == {"passed"}
    with pytest.raises(statewalk.FileError, match="nothing was written"):
        statewalk.init(tmp_path / "new")


def test_a_worker_may_have_any_name(run_pytest, monkeypatch):
    monkeypatch.setenv("PYTEST_XDIST_WORKER", "lab")  # as `--tx popen//id=lab` sets it
    outcomes = run_pytest(
        "@pytest.mark.statewalk('suite.jsonl')\ndef test_door(walk): walk.run(systems.Door())"
    )
    assert {outcome for outcome, _ in outcomes.values()} == {"passed"}


TORN_DOWN = """
@pytest.fixture({options})
def door(request):
    yield systems.Door()
    if getattr(request, "param", 1) == 1:
        {ending}

{marker}
@pytest.mark.statewalk("suite.jsonl")
def test_door(walk, door):
    walk.run(door)

def test_later():
    pass
"""


def torn_down(options="", ending="raise OSError", marker=""):
    return TORN_DOWN.format(options=options, ending=ending, marker=marker)


@pytest.mark.parametrize(
    ("code", "flags"),
    [
        (torn_down(), ""),
        (torn_down(marker="@pytest.mark.xfail"), ""),
        (torn_down("scope='session'"), ""),
        (torn_down("scope='session'"), "-p xdist -n 2"),
        (torn_down("scope='module', params=[1, 2]"), ""),
        (torn_down("scope='module'", "pytest.exit('', 0)"), "-k test_door"),
        (torn_down("scope='module'", "os._exit(1)"), "-p xdist -n 1"),
    ],
    ids=["function", "xfail", "session", "xdist", "next parameter", "exit", "worker dies"],
)
def test_there_is_no_guarantee_unless_the_fixtures_end_well(run_pytest, capfd, code, flags):
    if "xdist" in flags:
        pytest.importorskip("xdist")
    run_pytest(code, *flags.split())
    printed = capfd.readouterr().out
    assert "no guarantee" in printed and "Guarantee:" not in printed


def test_skipped_and_expected_failures_elsewhere_leave_the_guarantee(run_pytest, capfd):
    others = (
        "@pytest.mark.skip\ndef test_skipped(): pass\n"
        "@pytest.mark.xfail(run=False)\ndef test_not_run(): pass\n"
    )
    run_pytest(torn_down(ending="pass") + others)
    assert "all 27 tests passed.\nGuarantee:" in capfd.readouterr().out


def test_an_old_pytest_is_harmed_only_by_the_marker(run_pytest, tmp_path, capfd):
    (tmp_path / "conftest.py").write_text(
        "import importlib, pytest, statewalk.pytest_plugin as plugin\n"
        "del pytest.version_tuple, pytest.Config, pytest.Metafunc, pytest.Mark\n"
        "importlib.reload(plugin)"
    )
    assert run_pytest("def test_it(): pass") == {"test_it": ("passed", "")}
    run_pytest(torn_down())
    assert "the statewalk marker needs pytest 7.0 or later" in capfd.readouterr().out
