"""The default run: a suite, then further tests for as long as steps and time last."""

import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from xml.etree import ElementTree

import pytest

import statewalk
from statewalk.api import stream
from statewalk.api.stream import default_tests
from statewalk.running import runner
from statewalk.running.results import Interrupted
from statewalk.running.specs import load_object
from tests.random_machines import random_machine
from tests.support import EXAMPLES, ROOT

QUEUE = """
initial: open
variables: {size: 0, first: 0, second: 0, out: 0}
inputs: {put: {item: int}}
transitions:
  - {from: open, input: put, to: open, when: size == 0, do: "first = item; size = 1", output: ok}
  - {from: open, input: put, to: open, when: size == 1, do: "second = item; size = 2", output: ok}
  - {from: open, input: take, to: open, when: size > 0, output: got(out),
     do: "out = first; first = second; size = size - 1"}
"""
QUEUE_ADAPTER = """
class Queue:
    end = 0

    def reset(self):
        self.items = []

    def put(self, item):
        self.items.append(item)
        return "ok"

    def take(self):
        return f"got({self.items.pop(self.end)})"

class Stack(Queue):
    end = -1
"""
COUNTER = """
initial: run
variables: {n: 0}
transitions:
  - {from: run, input: up, to: run, when: n < 3, do: n = n + 1, output: ok}
  - {from: run, input: up, to: run, when: n == 3, output: full}
  - {from: run, input: zero, to: run, do: n = 0, output: ok}
"""
MACHINE = random_machine(4, 3, 2, seed=3)
STEPS = 200
"""Enough for one extra state, and not for two."""


class Table:
    """Behaves as a machine, but gives a wrong output once it has seen the `trigger`."""

    interrupt_at = None

    def __init__(self, machine=MACHINE, trigger=None):
        self.machine, self.trigger, self.runs = machine, trigger, []

    def reset(self):
        if len(self.runs) == self.interrupt_at:
            raise KeyboardInterrupt
        self.state = self.machine.initial
        self.runs.append(())

    def step(self, symbol):
        self.runs[-1] += (symbol,)
        machine, cell = self.machine, (self.state, self.machine.input_index[symbol])
        self.state = machine.table.target[cell]
        wrong = self.runs[-1] == self.trigger
        return "wrong" if wrong else machine.outputs[machine.table.output[cell]]


class Counter:
    def reset(self):
        self.n = 0

    def up(self):
        self.n += 1
        return "ok" if self.n <= 3 else "full"

    def zero(self):
        self.n = 0
        return "ok"


@pytest.fixture
def queue(write):
    return write("queue.yaml", QUEUE), f"{write('queue_adapter.py', QUEUE_ADAPTER)}:"


@pytest.fixture
def ticking(monkeypatch):
    """A clock on which every look takes a second."""
    monkeypatch.setattr(stream, "monotonic", count().__next__)


def steps_for(*extra_states):
    return sum(statewalk.generate(MACHINE, extra_states=each).steps for each in extra_states)


def test_a_table_runs_only_its_suite_by_default():
    result = statewalk.run(MACHINE, Table()).as_json()
    assert (result["steps"], result["extra_states"], result["next"]) == (steps_for(0), 0, None)


def test_more_steps_reach_more_extra_states_and_repeat_nothing():
    result = statewalk.run(MACHINE, system := Table(), steps=steps_for(0, 1))
    assert result.ok
    assert result.extra_states == 1
    assert "at most 5 states" in result.as_json()["guarantee"]
    tests = default_tests(MACHINE, steps=steps_for(0, 1))
    assert [test.inputs for test in tests] == system.runs


@pytest.mark.parametrize("extra_states", [None, 0, 1])
def test_the_steps_that_it_advises_give_the_next_guarantee(extra_states):
    steps = 10 if extra_states is None else steps_for(*range(extra_states + 1))
    result = statewalk.run(MACHINE, Table(), steps=steps)
    assert result.ok
    assert (result.extra_states, result.guaranteed) == (extra_states, extra_states is not None)
    advised = int(str(result).split("--steps ")[1].split(".")[0])
    assert statewalk.run(MACHINE, Table(), steps=advised).extra_states == (
        0 if extra_states is None else extra_states + 1
    )


def test_a_failure_past_the_suite_drops_the_guarantee_and_replays():
    number = len(statewalk.generate(MACHINE)) + 5
    (test,) = islice(default_tests(MACHINE, steps=STEPS), number - 1, number)
    result = statewalk.run(MACHINE, Table(trigger=test.inputs), steps=STEPS, fail_fast=True)
    assert (result.ok, result.guaranteed, result.extra_states) == (False, False, 0)
    assert result.executed == result.selected == result.failures[0].test == number
    replay = statewalk.run(MACHINE, system := Table(), steps=STEPS, only=[number])
    assert (replay.ok, replay.guaranteed, system.runs) == (True, False, [test.inputs])
    with pytest.raises(statewalk.OptionError, match="no test 9999"):
        statewalk.run(MACHINE, Table(), steps=STEPS, only=[9999])


def test_a_model_with_data_gets_fault_seeking_tests_unless_its_suite_is_named(queue):
    model, adapter = queue
    result = statewalk.run(model, adapter + "Queue")
    assert result.guaranteed
    assert 1_980 <= result.steps <= 2_000
    assert result.extra_states is None
    assert not statewalk.run(model, adapter + "Stack")
    suite = statewalk.generate(model)
    assert statewalk.run(model, adapter + "Queue", method="cover").steps == suite.steps
    assert statewalk.run(suite, adapter + "Queue").steps == suite.steps


def test_the_printed_command_replays_the_failing_test(queue, cli):
    model, adapter = queue
    printed = cli("run", model, "--adapter", adapter + "Stack", "--seed", 3).output
    heading = printed.partition(" in test ")[2].partition(":")[0].partition(",")[0]
    command = shlex.split(printed.partition("Replay: ")[2].partition("\n")[0])
    again = cli(*command[1:]).output
    assert f"in test {heading}" in again
    assert "in 1 of 1 test" in again


def test_a_small_model_with_data_gets_the_complete_guarantee_too(write):
    model = write("counter.yaml", COUNTER)
    result = statewalk.run(model, Counter())
    assert result.extra_states == 0
    assert "at most 4 states" in result.suite.guarantee
    assert "Covers all 3 transitions" in result.suite.guarantee
    short = statewalk.run(model, Counter(), steps=statewalk.generate(model).steps + 9)
    assert (short.guaranteed, short.extra_states) == (True, None)
    advised = int(short.suite.next.split("--steps ")[1][:-1])
    assert statewalk.run(model, Counter(), steps=advised).extra_states == 0


def test_a_partial_model_goes_on_to_its_complete_suite_and_ends_with_its_last_path():
    builder = statewalk.ModelBuilder("wizard", initial="0")
    for page in range(5):
        for choice in "abc":
            builder.transition(page, f"{choice}{page}", page + 1, output="next")
    model = builder.build()
    assert statewalk.run(model, Table(model)).extra_states is None
    result = statewalk.run(model, Table(model), steps=10**6)
    assert result.guaranteed
    assert result.extra_states is not None
    assert result.passed == 3**5


def test_the_clock_ends_the_further_tests_but_never_the_default_suite(queue, ticking, monkeypatch):
    monkeypatch.setattr(stream, "DEFAULT_SECONDS", 3)
    model, adapter = queue
    result = statewalk.run(model, adapter + "Queue")
    assert result.ok
    assert result.guaranteed
    assert result.as_json()["out_of_time"]
    assert "Time ran out" in str(result)
    assert statewalk.generate(model).steps < result.steps < 1_000


def test_slow_planning_takes_no_time_from_the_tests(queue, monkeypatch):
    clock, further = [0], stream.further_tests

    def slowly(*args, **options):
        clock[0] += 1_000
        yield from further(*args, **options)

    monkeypatch.setattr(stream, "monotonic", lambda: clock[0])
    monkeypatch.setattr(stream, "further_tests", slowly)
    assert not statewalk.run(queue[0], queue[1] + "Stack", fail_fast=True)


def test_the_time_left_is_within_the_time_limit(queue, monkeypatch):
    sent, reports = [], []

    class Slow(load_object(queue[1] + "Queue")):
        def put(self, item):
            sent.append(item)
            return super().put(item)

    for module in ("stream", "stream_source", "recorder"):
        monkeypatch.setattr(f"statewalk.api.{module}.monotonic", lambda: len(sent) / 2)
    monkeypatch.setattr(runner, "_MOST_TESTS_IN_A_BATCH", 1)
    statewalk.run(queue[0], Slow(), on_progress=lambda now: reports.append((now, len(sent) / 2)))
    end = len(sent) / 2
    assert reports[-1][0].done < reports[-1][0].total / 4
    for progress, now in reports[1:]:  # the first comes before any step
        assert progress.seconds_left == pytest.approx(end - now, abs=10)


def test_a_slow_system_gets_only_as_much_of_a_long_test_as_fits(queue, monkeypatch):
    sent = []

    class Slow(load_object(queue[1] + "Queue")):
        def put(self, item):
            sent.append(item)
            return super().put(item)

    monkeypatch.setattr(stream, "monotonic", lambda: 2 * len(sent))
    monkeypatch.setattr(runner, "_MOST_TESTS_IN_A_BATCH", 1)
    result = statewalk.run(queue[0], Slow())
    assert (result.guaranteed, result.as_json()["out_of_time"]) == (True, True)
    assert 15 <= len(sent) <= 30  # the whole test has about 50


@pytest.mark.parametrize("how", [{"jobs": 3}, {"jobs": 2, "executor": ThreadPoolExecutor(2)}])
def test_several_jobs_run_the_same_tests(how):
    alone = statewalk.run(MACHINE, Table, steps=STEPS)
    together = statewalk.run(MACHINE, Table, steps=STEPS, **how)
    assert (together.verdicts, together.steps) == (alone.verdicts, alone.steps)
    assert together.suite == alone.suite


@pytest.mark.parametrize("killed", [False, True])
def test_a_run_resumes_past_its_suite(tmp_path, killed, monkeypatch):
    path, system = tmp_path / "results.jsonl", Table()
    monkeypatch.setattr(Table, "interrupt_at", 12)
    with pytest.raises(Interrupted) as interrupted:
        statewalk.run(MACHINE, system, steps=STEPS, results=path)
    assert not interrupted.value.result.ok
    if killed:
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    partial = statewalk.merge(path)
    assert not partial.ok
    with pytest.raises(statewalk.FileError, match="another suite"):
        statewalk.run(MACHINE, Table(), steps=STEPS, seed=1, results=path, resume=True)
    monkeypatch.undo()
    system.runs.clear()
    junit = tmp_path / "junit.xml"
    resumed = statewalk.run(MACHINE, system, steps=STEPS, results=path, resume=True, junit=junit)
    whole = statewalk.run(MACHINE, Table(), steps=STEPS)
    assert len(system.runs) == whole.passed - partial.passed
    for result in resumed, statewalk.merge(path):
        assert (result.ok, result.verdicts, result.extra_states) == (True, whole.verdicts, 1)
        assert result.suite.next == whole.suite.next
    assert len(ElementTree.parse(junit).findall(".//testcase")) == whole.passed


def test_shards_merge_to_the_whole_run(tmp_path):
    paths = [tmp_path / f"{share}.jsonl" for share in (1, 2, 3)]
    for share, path in enumerate(paths, 1):
        part = statewalk.run(MACHINE, Table, steps=STEPS, shard=f"{share}/3", results=path)
        assert (part.ok, part.guaranteed, part.extra_states) == (True, False, None)
    whole, merged = statewalk.run(MACHINE, Table, steps=STEPS), statewalk.merge(*paths)
    assert (merged.ok, merged.steps, merged.extra_states) == (True, whole.steps, 1)
    incomplete = statewalk.merge(*paths[:2])
    assert (incomplete.ok, incomplete.extra_states) == (False, None)


def test_shards_that_the_clock_ends_at_different_tests_merge(tmp_path, monkeypatch):
    paths, parts = [tmp_path / "1.jsonl", tmp_path / "2.jsonl"], []
    for share, tick in (1, 1), (2, 5):
        monkeypatch.setattr(stream, "monotonic", count(0, tick).__next__)
        options = {"seconds": 100, "shard": f"{share}/2", "results": paths[share - 1]}
        parts.append(statewalk.run(MACHINE, Table, **options))
    assert parts[0].suite.claim.extra_states > parts[1].suite.claim.extra_states
    output = tmp_path / "merged.jsonl"
    for merged in statewalk.merge(*paths, output=output), statewalk.merge(output):
        assert (merged.ok, merged.extra_states) == (True, 1)
        assert merged.passed == merged.selected == parts[0].passed + parts[1].passed
    assert not statewalk.merge(paths[0]).ok


def test_the_report_and_json_show_the_guarantee_reached(tmp_path):
    page = tmp_path / "report.html"
    result = statewalk.run(MACHINE, Table, steps=steps_for(0, 1), html=page)
    assert "at most 5 states" in page.read_text()
    assert json.loads(json.dumps(result.as_json()))["next"].startswith("Next: the complete suite")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 9, "method": "wp"}, "--steps does not go with --method"),
        ({"seconds": 9, "extra_states": 0}, "--seconds does not go with --extra-states"),
        ({"steps": 9, "budget": 50}, "--budget"),
        ({"steps": 0}, "whole number"),
        ({"steps": 1.5}, "whole number"),
        ({"seconds": float("nan")}, "above 0"),
    ],
)
def test_what_cannot_go_on_is_refused(options, message):
    with pytest.raises(statewalk.OptionError, match=message):
        statewalk.run(MACHINE, Table, **options)
    with pytest.raises(statewalk.OptionError, match="stored suite"):
        statewalk.run(statewalk.generate(MACHINE), Table, steps=9)


def test_under_pytest_the_further_tests_are_one_more_item(queue, write, tmp_path):
    statewalk.save(MACHINE, tmp_path / "table.yaml")
    write(
        "test_it.py",
        f"""
import pytest
from tests.running.test_default_run import Table

@pytest.mark.statewalk("queue.yaml")
@pytest.mark.parametrize("name", ["Queue", "Stack"])
def test_queue(walk, name):
    walk.run("queue_adapter.py:" + name)

@pytest.mark.statewalk("table.yaml", steps={STEPS})
def test_table(walk):
    walk.run(Table())
""",
    )
    words = [sys.executable, "-m", "pytest", "-q", "-rfp", tmp_path / "test_it.py"]
    printed = subprocess.run(words, cwd=ROOT, capture_output=True, text=True).stdout
    (failed,) = re.findall(r"(?m)^FAILED .*\[(.*?)\]", printed)
    assert sorted(failed.split("-")) == ["Stack", "further", "tests"]
    assert printed.count("Guarantee: Covers all 3 transitions") == 1
    items = len(statewalk.generate(tmp_path / "table.yaml")) + 1
    assert re.search(f"all {items} tests passed.\nGuarantee: .* 5 states.*\nNext: ", printed)


def test_a_diagram_goes_on_walking_only_when_asked():
    diagram, package = EXAMPLES / "graphwalker/shop.json", EXAMPLES / "graphwalker/tests"
    assert statewalk.run(diagram, package).steps == statewalk.generate(diagram).steps
    result = statewalk.run(diagram, package, steps=300)
    assert (result.guaranteed, result.steps) == (True, 300)


def test_a_system_that_may_choose_goes_on_with_its_repeats():
    builder = statewalk.ModelBuilder("coin", initial="s")
    for output in "heads", "tails":
        builder.transition("s", "toss", "s", output=output)

    class Coin:
        def reset(self):
            self.tosses = 0

        def toss(self):
            self.tosses += 1
            return "heads" if self.tosses < 4 else "edge"

    result = statewalk.run(builder.build(), Coin, steps=5, repeats=3)
    assert result.extra_states == 1
    assert "at most 2 states" in result.suite.guarantee
    assert "within 3 runs" in result.suite.guarantee
    assert not statewalk.run(builder.build(), Coin, steps=50)
