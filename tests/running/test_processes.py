"""Systems in other processes: workers and commands."""

import json
import shlex
import signal
import sys

import pytest

import statewalk
from statewalk import Test
from statewalk.running.opening import open_session
from statewalk.running.system import System
from tests.running.support import (
    AMPLE,
    DOOR_SPEC,
    SYSTEMS,
    door_command,
    is_gone,
    logged,
    running,
    suite_of,
    wait_until,
)


@pytest.fixture(params=["worker", "command"])
def run_door(request, suite, tmp_path, hangs_take_no_time):
    def run(trouble, suite=suite, **options):
        if request.param == "command":
            return statewalk.run(suite, command=door_command(trouble, tmp_path), **options)
        args = {"trouble": trouble, "folder": tmp_path}
        return statewalk.run(suite, DOOR_SPEC, adapter_args=args, isolate=True, **options)

    yield run
    assert all(is_gone(pid) for pid, _ in logged(tmp_path, "started"))


def test_noise_changes_nothing(run_door, capfd, tmp_path):
    assert run_door("noise", jobs=2).passed == 27
    assert capfd.readouterr() == ("", "")
    assert sorted(worker for _, worker in logged(tmp_path, "closed")) == [0, 1]


@pytest.mark.parametrize(
    ("trouble", "kind", "observed", "printed"),
    [
        ("crash", "crash", "exited with status 3", "latch is gone"),
        ("kill", "crash", "signal 9", ""),
        ("hang", "timeout", "no answer within 300 s", ""),
        ("answer_late", "timeout", "no answer within 300 s", ""),
    ],
)
def test_the_run_goes_on_after_a_breakdown(run_door, trouble, kind, observed, printed):
    result = run_door(trouble, only=[7, 8, 9, 10, 13, 14], timeout=AMPLE)
    (fault,) = result.failures
    assert (result.passed, result.errors, fault.test, fault.kind) == (5, 1, 10, kind)
    assert (fault.inputs, fault.printed, fault.flaky) == (("lock", "open"), printed, False)
    assert observed in fault.observed


def test_a_system_that_dies_in_a_reset_is_started_anew_and_fails(run_door):
    result = run_door("doom", only=[9, 10, 13])
    assert result.passed == 3
    assert not result and result.failed_closes[0].startswith("in a reset, the process exited")


def test_the_model_judges_step_by_step_too(run_door, suite, door):
    inputs_only = suite_of([Test(test.inputs) for test in suite], door)
    result = run_door("crash", inputs_only, only=[9, 10, 13])
    assert (result.passed, result.errors) == (2, 1)
    assert result.failures[0].states == ("closed", "locked")


def test_a_hung_adapter_is_still_closed(suite, tmp_path, hangs_take_no_time):
    args = {"trouble": "hang", "folder": tmp_path}
    statewalk.run(suite, DOOR_SPEC, adapter_args=args, isolate=True, only=[10])
    assert logged(tmp_path, "closed") == logged(tmp_path, "started") != []


def door_with(code, folder):
    (folder / "own.py").write_text(f"{SYSTEMS.read_text()}\nclass Own(Door):\n{code}")
    return f"{folder}/own.py:Own"


def test_a_step_is_not_blamed_for_the_close_that_follows_it(suite, tmp_path, hangs_take_no_time):
    adapter = door_with("    close = Door._hang", tmp_path)
    args = {"trouble": "raise", "folder": tmp_path}
    result = statewalk.run(suite, adapter, adapter_args=args, isolate=True, only=[10])
    assert (result.failures[0].kind, result.failures[0].flaky) == ("exception", False)


@pytest.mark.parametrize("options", [{}, {"isolate": True}, {"isolate": True, "jobs": 2}])
def test_a_close_that_fails_fails_the_run(suite, tmp_path, options):
    result = statewalk.run(suite, door_with("    close = Door._raise", tmp_path), **options)
    assert (result.ok, result.guaranteed, result.passed) == (False, False, 27)
    assert "The tear-down failed: KeyError: 'latch'" in str(result)


def test_what_a_worker_forks_ends_on_sigterm_as_anywhere_else(tmp_path):
    code = (
        "    def step(self, name):\n"
        "        if not (pid := os.fork()):\n"
        "            os.kill(os.getpid(), signal.SIGTERM)\n"
        "        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])"
    )
    suite = suite_of([Test(("fork",), (str(-signal.SIGTERM),))])
    assert statewalk.run(suite, door_with(code, tmp_path), isolate=True)


def test_an_answer_that_an_interruption_left_behind_is_never_read(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with open_session(System(adapter=DOOR_SPEC, isolate=True)) as session:
        session.reset()
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(session, "_wait_while_counting", interrupt)
            session.step("lock")
        session.reset()
        assert session.step("open") == "creak"


def test_a_command_gets_arguments_and_gives_values():
    program = (
        "import json, sys\n"
        "for request in map(json.loads, sys.stdin):\n"
        "    print(json.dumps({'output': 'cash', 'values': [*request.get('args', {}).values()]}))"
    )
    large = "x" * 200_000  # more than a pipe holds
    test = Test(("take", "take"), ("cash(40)", f"cash({large})"), ({"n": 40}, {"n": large}))
    assert statewalk.run(suite_of([test]), command=[sys.executable, "-Sc", program])


def test_a_command_that_stops_reading_times_out_however_much_is_sent():
    command = ["sh", "-c", "read line; echo {}; exec sleep 600"]
    test = Test(("take",), ("cash",), ({"n": "x" * 200_000},))
    result = statewalk.run(suite_of([test], reset=False), command=command, timeout=0.1)
    assert result.failures[0].kind == "timeout"


def test_a_crash_is_seen_though_a_grandchild_holds_the_pipes():
    command = ["sh", "-c", "read line; echo {}; read line; sleep 600 & exit 3"]
    result = statewalk.run(suite_of([Test(("a",), ("b",))], reset=False), command=command)
    assert result.failures[0].observed == "the process exited with status 3"


def test_a_worker_is_deaf_to_what_python_prints_as_it_starts(suite, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('hello', end='')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    assert statewalk.run(suite, DOOR_SPEC, isolate=True)


def test_endless_noise_does_not_put_off_the_time_out():
    command = ["sh", "-c", "read line; echo {}; exec yes noise"]
    result = statewalk.run(suite_of([Test(("a",), ("b",))]), command=command, timeout=0.1)
    assert result.failures[0].kind == "timeout"


@pytest.mark.parametrize(
    ("ending", "flags"),
    [
        (signal.SIGINT, ["--jobs", "2", "--adapter", DOOR_SPEC]),
        (signal.SIGKILL, ["--adapter", DOOR_SPEC]),
        (signal.SIGTERM, ["--command"]),
    ],
)
def test_no_child_outlives_the_run(suite_file, tmp_path, ending, flags):
    if flags == ["--command"]:
        system = [shlex.join(map(str, door_command("hang_with_a_child", tmp_path)))]
    else:
        system = ["--adapter-arg=trouble=hang_with_a_child", f"--adapter-arg=folder={tmp_path}"]
    with running(suite_file, "--only=1", "--only=10", *flags, *system) as run:
        wait_until(lambda: (tmp_path / "hanging").exists() or run.poll() is not None)
        run.send_signal(ending)
        printed = run.communicate(timeout=AMPLE)[0]
    pids = [*logged(tmp_path, "hanging")[0], *(pid for pid, _ in logged(tmp_path, "started"))]
    wait_until(lambda: all(map(is_gone, pids)))
    if ending == signal.SIGINT:
        assert run.returncode == 130 and "interrupted" in printed


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_keeps_a_failure_that_is_being_run_again(suite_file, tmp_path, jobs):
    system = "--adapter-arg=trouble=hang_the_second_time", f"--adapter-arg=folder={tmp_path}"
    flags = "--adapter", DOOR_SPEC, "--only=1", "--only=10", f"--jobs={jobs}", "--json"
    with running(suite_file, *flags, *system) as run:
        wait_until(lambda: logged(tmp_path, "hung") or run.poll() is not None)
        run.send_signal(signal.SIGINT)
        result = json.loads(run.communicate(timeout=AMPLE)[0])
    assert (run.returncode, result["failed"], result["failures"][0]["test"]) == (130, 1, 10)
