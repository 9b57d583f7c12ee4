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


CHECKED = """
import statewalk, systems

class Checked(systems.Door):
    closed = False

    @statewalk.in_state("locked")
    def holds(self):
        bolts = ["top", "bottom"]
        assert bolts == ["top", "middle"]

    def close_(self):
        return self.step("close")

    def close(self):
        self.closed = True
"""


@pytest.mark.parametrize("options", ["only=[10]", "online=True"])
def test_a_failure_keeps_its_traceback_locals_and_diff(run_pytest, tmp_path, options):
    (tmp_path / "checked.py").write_text(CHECKED)
    code = (
        f"pytestmark = pytest.mark.statewalk('door.yaml' if 'online' in {options!r} else "
        f"'suite.jsonl', {options})\n"
        "def test_here(walk): walk.run('checked.py:Checked')\n"
        "def test_worker(walk): walk.run('checked.py:Checked', isolate=True)\n"
    )
    (_, here), (_, worker) = run_pytest(code, "--showlocals").values()
    assert '>       assert bolts == ["top", "middle"]' in here
    assert "At index 1 diff" in here and "bolts      = ['top', 'bottom']" in here
    assert "Expected: state locked" in here and "\\n" not in here
    assert "statewalk/running" not in here and "statewalk/pytest_plugin" not in here
    assert 'checked.py", line 10, in holds' in worker and "Expected: state locked" in worker


def test_pdb_stops_in_the_raising_frame_with_the_system_as_it_failed(tmp_path, suite_file):
    shutil.copy(SYSTEMS, tmp_path)
    (tmp_path / "test_it.py").write_text(
        f"{CHECKED}\nimport pytest\n@pytest.mark.statewalk('suite.jsonl', only=[10])\n"
        "def test_it(walk): walk.run(Checked)"
    )
    words = [sys.executable, "-m", "pytest", "--pdb"]
    typed = "p 'seen', bolts, self.state, self.closed\ncontinue\n"
    done = subprocess.run(
        words, input=typed, cwd=tmp_path, capture_output=True, text=True, timeout=AMPLE
    )
    assert "('seen', ['top', 'bottom'], 'locked', False)" in done.stdout, done.stdout


OPTIONS = """
import asyncio, collections, statewalk

class Stack:
    def __init__(self):
        self.items = []

    @statewalk.action(x=[1, 2])
    def append(self, x):
        statewalk.require(len(self.items) < 2)
        self.items.append(x)

    @statewalk.action(raises=IndexError)
    def pop(self):
        return self.items.pop()

@pytest.mark.statewalk(Stack)
def test_class(walk):
    walk.run(collections.deque)

@pytest.mark.statewalk("test_it.py:Stack", adapter=list)
def test_named_class(walk):
    walk.run()

@pytest.mark.statewalk("suite.jsonl", shard="1/9", adapter_args={"trouble": "wrong"})
def test_shard(walk):
    walk.run(systems.Door)

@pytest.mark.statewalk("door.yaml", online=True, steps=40, junit="inner.xml")
def test_online(walk):
    door = systems.AsyncDoor()
    door.close = lambda: 1 / 0
    walk.run(door)
    asyncio.run(walk.run_async(door))
    assert walk.result.steps == 40

@pytest.mark.statewalk("suite.jsonl", jobs=2, min_coverage=100)
def test_jobs(walk):
    walk.run(systems.Door)

@pytest.mark.statewalk("suite.jsonl", only=[1])
def test_no_asyncio(walk):
    walk.run_async(systems.Door).send(None)

@pytest.mark.statewalk("suite.jsonl", only=[1])
def test_cancelled(walk):
    class Hanging(systems.Door):
        async def step(self, name):
            asyncio.current_task().cancel()
            await asyncio.sleep(600)

        async def close(self):
            await asyncio.sleep(0)
            closed.append(self)

    closed = []
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(walk.run_async(Hanging))
    assert closed
"""


def test_the_marker_takes_a_class_and_the_options_of_run(run_pytest, tmp_path, capfd):
    outcomes = run_pytest(OPTIONS)
    failed = {name: text for name, (outcome, text) in outcomes.items() if outcome != "passed"}
    assert [name.partition("-")[0] for name in failed] == ["test_shard[10", "test_no_asyncio[1"]
    assert failed.popitem()[1].count("Async adapters run under asyncio") == 1
    functions = [name.partition("[")[0] for name in outcomes]
    assert {"test_class", "test_named_class"} <= set(functions)
    assert list(map(functions.count, ["test_shard", "test_online", "test_jobs"])) == [3, 1, 1]
    assert (tmp_path / "inner.xml").exists()
    assert "test_it.py::test_jobs: Passed: all 27 tests" in capfd.readouterr().out
