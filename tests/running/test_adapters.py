import asyncio
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum
from math import inf, nan

import pytest

import statewalk
from statewalk import AdapterError, OptionError, Test
from tests.running.support import AMPLE, DOOR_SPEC, SYSTEMS, logged, suite_of
from tests.running.systems import AsyncDoor, Door


@pytest.mark.parametrize("adapter", [Door, AsyncDoor, DOOR_SPEC, lambda: Door(), Door()])
def test_a_conforming_system_passes_with_the_guarantee(suite, adapter):
    result = statewalk.run(suite, adapter)
    assert result and result.guaranteed
    assert (result.passed, result.failed, result.errors, result.steps) == (27, 0, 0, 81)
    assert "Guarantee: It is a door." in str(result)


def test_a_failure_gives_its_path_and_no_guarantee(suite):
    result = statewalk.run(suite, Door("wrong"))
    (fault,) = result.failures
    assert (fault.inputs, fault.states) == (("lock", "open"), ("closed", "locked"))
    assert (fault.expected, fault.observed, fault.count, fault.test) == ("403", "creak", 5, 10)
    assert not result and result.as_json()["guarantee"] is None


@pytest.mark.parametrize(("trouble", "failed", "errors"), [("raise", 0, 5), ("assert", 5, 0)])
def test_an_adapter_that_raises_is_built_anew(suite, tmp_path, trouble, failed, errors):
    result = statewalk.run(suite, Door, adapter_args={"trouble": trouble, "folder": tmp_path})
    assert (result.passed, result.failed, result.errors) == (22, failed, errors)
    assert "systems.py:" in result.failures[0].where
    assert len(logged(tmp_path, "started")) == len(logged(tmp_path, "closed")) > 5


def test_an_adapter_object_is_closed_once_at_the_end(suite, tmp_path):
    statewalk.run(suite, Door("raise", tmp_path))
    assert len(logged(tmp_path, "closed")) == 1


@pytest.mark.parametrize("adapter", [Door, AsyncDoor])
def test_a_step_times_out_in_process(suite, adapter):
    handler = signal.getsignal(signal.SIGALRM)
    result = statewalk.run(suite, adapter("hang"), timeout=AMPLE, only=[10, 27])
    assert (result.passed, result.errors, result.failures[0].kind) == (1, 1, "timeout")
    assert signal.getsignal(signal.SIGALRM) is handler


@pytest.mark.parametrize("sleep", [time.sleep, asyncio.sleep])
def test_a_time_out_comes_by_the_real_clock(sleep):
    class Adapter:
        def reset(self):
            pass

        def step(self, name):
            return sleep(600)

    (fault,) = statewalk.run(suite_of([Test(("a",), ("b",))]), Adapter, timeout=0.01).failures
    assert (fault.kind, fault.observed) == ("timeout", "no answer within 0.01 s")


def test_a_timer_that_was_running_goes_on(suite):
    before = signal.setitimer(signal.ITIMER_REAL, 5_000)
    try:
        assert statewalk.run(suite, Door(delay=0.001), timeout=AMPLE)
    finally:
        left, _ = signal.setitimer(signal.ITIMER_REAL, *before)
    assert 0 < left <= 5_000 - 81 * 0.001


@pytest.mark.parametrize("timeout", [0, -1, nan, inf, 1e300])
def test_a_time_out_that_no_clock_can_keep_is_refused(suite, timeout):
    with pytest.raises(OptionError, match="above 0"):
        statewalk.run(suite, Door, timeout=timeout)


def test_a_time_out_in_a_context_is_a_livelock(suite):
    in_context = suite_of(suite, in_context=True)
    result = statewalk.run(in_context, Door("hang"), timeout=AMPLE, only=[10])
    assert (result.failed, result.errors, result.failures[0].kind) == (1, 0, "livelock")


def test_inputs_find_their_methods_and_close_may_be_one():
    calls = []

    class Adapter:
        def reset(self):
            pass

        def __getattr__(self, name):
            if name in ("insert_coin", "pass_", "close", "reset_", "syn", "input_2fa"):
                return lambda: calls.append(name)
            raise AttributeError(name)

    inputs = "insert coin", "pass", "close", "reset", "SYN", "2fa"
    assert statewalk.run(suite_of([Test(inputs, ("quiet",) * 6)]), Adapter())
    assert calls == ["insert_coin", "pass_", "close", "reset_", "syn", "input_2fa"]


@pytest.mark.parametrize("symbol", ["__init__", "_hang", "__class__"])
def test_an_input_never_reaches_a_private_method(symbol):
    class Adapter:
        def reset(self):
            pass

        def _hang(self):
            pass

    with pytest.raises(AdapterError, match="neither step"):
        statewalk.run(suite_of([Test((symbol,), (None,))]), Adapter())


@pytest.mark.parametrize("isolate", [False, True])
def test_replies_become_names_by_one_rule(tmp_path, isolate):
    (tmp_path / "echo.py").write_text(
        "import enum\n"
        "class Colour(enum.StrEnum): RED = 'r'\n"
        "class Echo:\n"
        "    def reset(self): pass\n"
        "    def step(self, name, /, input):\n"
        "        return [200, None, ('cash', 40), ['a', 'b'], Colour.RED][input]\n"
    )
    outputs = "200", "quiet", "cash(40)", "a, b", StrEnum("Colour", "RED").RED.name
    test = Test(("x",) * 5, outputs, tuple({"input": index} for index in range(5)))
    assert statewalk.run(suite_of([test]), f"{tmp_path}/echo.py:Echo", isolate=isolate)


def test_each_job_has_its_own_adapter_and_number(suite, tmp_path):
    assert statewalk.run(suite, Door, adapter_args={"folder": tmp_path}, jobs=3)
    assert sorted(worker for _, worker in logged(tmp_path, "closed")) == [0, 1, 2]
    assert len(logged(tmp_path, "reset")) == 27
    with pytest.raises(OptionError, match="adapter of its own"):
        statewalk.run(suite, Door(), jobs=2)


def test_jobs_in_one_process_never_share_an_adapter_that_a_file_holds(suite, tmp_path):
    (tmp_path / "built.py").write_text(SYSTEMS.read_text() + "\ndoor = Door()")
    spec = f"{tmp_path}/built.py:door"
    with ThreadPoolExecutor(2) as pool:
        for options in {"jobs": 2}, {"executor": pool}:
            with pytest.raises(OptionError, match="adapter of its own"):
                statewalk.run(suite, spec, **options)
    assert statewalk.run(suite, spec, jobs=2, isolate=True)


def test_a_method_may_yield_its_replies():
    class Adapter:
        def reset(self):
            pass

        def send(self, count):
            yield from ["ack", "data"][:count]

        async def stream(self):
            yield "head"
            yield "body"

    args = {"count": 2}, {"count": 0}, {}
    test = Test(("send", "send", "stream"), ("ack, data", "quiet", "head, body"), args)
    assert statewalk.run(suite_of([test]), Adapter)
    with pytest.raises(AdapterError, match=r"test_adapters.py:\d+: cannot call"):
        statewalk.run(suite_of([Test(("send",), ("ack",))]), Adapter)


def test_an_async_adapter_inside_a_running_loop_says_what_to_do(suite):
    async def main():
        with pytest.raises(AdapterError, match="to_thread"):
            statewalk.run(suite, AsyncDoor)
        return await asyncio.to_thread(statewalk.run, suite, AsyncDoor)

    assert asyncio.run(main())


def test_the_cost_of_a_reset_is_measured_in_steps(suite, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("statewalk.running.sessions.perf_counter", lambda: now[0])

    class Slow(Door):
        def reset(self):
            now[0] += 7
            super().reset()

        def step(self, name):
            now[0] += 1
            return super().step(name)

    result = statewalk.run(suite, Slow)
    assert result.reset_cost == 7
    assert "--reset-cost 7" in str(result)


def test_a_suite_without_resets_runs_once_on_an_adapter_without_one():
    steps = []

    class Adapter:
        step = staticmethod(steps.append)

    result = statewalk.run(suite_of([Test(("a", "b"), ("quiet", "x"))], reset=False), Adapter())
    assert (result.failed, steps) == (1, ["a", "b"])


WRONG_ADAPTERS = {
    "class B: pass": "no 'A' in it",
    "class A(:": "adapter.py:1: importing",
    "import no_such_module": "No module named 'no_such_module'",
    "class B:\n def step(self, x): pass\nA = B()": "B has no reset()",
    "class A:\n def reset(self): pass\n def opne(self): pass": "Did you mean 'opne'?",
    "class A:\n def reset(self): pass\n def step(self): pass": "def step(self, input, /):",
    "class A:\n def __init__(self, port): pass": "--adapter-arg",
    "class A:\n def __init__(self): 1 / 0": "adapter.py:2: cannot start",
    "class A:\n def reset(self): raise OSError('down')\n step = print": "OSError: down",
    "import os; os._exit(7)": "exited with status 7",
}


@pytest.mark.parametrize(("code", "message"), WRONG_ADAPTERS.items())
def test_a_wrong_adapter_exits_2_with_one_message(cli, suite_file, tmp_path, code, message):
    (tmp_path / "adapter.py").write_text(code)
    done = cli("run", suite_file, "--adapter", f"{tmp_path}/adapter.py:A")
    assert (done.exit_code, done.stdout, done.stderr.count("error:")) == (2, "", 1)
    assert message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "either an adapter or a command"),
        (["--adapter", "nowhere.py:A"], "no such file"),
        (["--adapter", "adapter.py"], "file.py:Name"),
        (["--adapter", DOOR_SPEC, "--adapter-arg", "dely=1"], "Did you mean 'delay'?"),
        (["--adapter", DOOR_SPEC, "--adapter-arg", "delay=soon"], "type float"),
        (["--adapter", DOOR_SPEC, "--only", "28"], "no test 28"),
        (["--adapter", DOOR_SPEC, "--shard", "0/2"], "not a shard"),
        (["--adapter", DOOR_SPEC, "--shard", "30/30"], "no tests to run"),
        (["--adapter", DOOR_SPEC, "--resume"], "--results"),
        (["--adapter", DOOR_SPEC, "--extra-states", "1"], "already a suite"),
        (["--command", "no-such-program"], "cannot start 'no-such-program'"),
        (["--command", "false"], "exited with status 1"),
        (["--command", "sleep 600", "--reset-timeout", "0.1"], "flush"),
        (["--command", "sh -c 'read a; echo $a; read a; echo $a'"], 'has no "output"'),
    ],
)
def test_a_wrong_call_exits_2(cli, suite_file, flags, message):
    done = cli("run", suite_file, *flags)
    assert done.exit_code == 2 and message in done.stderr
