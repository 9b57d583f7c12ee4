"""Verdicts on the adapter's clock, and on a real clock that only the test moves."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

import statewalk
from statewalk.model.guarantees import NO_GUARANTEE, Guarantee
from statewalk.model.semantics import Action
from statewalk.model.suite import ListedTests, Suite, Test
from statewalk.model.times import ALMOST_DUE, DUE, waiting
from statewalk.running import clocks, timed
from statewalk.semantics.classes.steps import ClassSemantics
from tests.timed.systems import SESSION, Device, Row, changed, model_of, random_rows

CONNECT, PING = Action("connect"), Action("ping")
PING_ROW, BYE_ROW, WILL_ROW = 4, 5, 6


def covering_run(rows, system, **options):
    return statewalk.run(model_of(rows), system, method="cover", **options)


def suite_of(rows, *actions, outputs=None):
    return Suite(ListedTests([Test.of(actions, outputs)]), "own", NO_GUARANTEE, model_of(rows))


@pytest.mark.parametrize(
    ("row", "change", "observed", "steps"),
    [
        (
            WILL_ROW,
            {"window": (1200, 1200)},
            "will was early: came after 1.2 s; allowed 2 to 3 s",
            2,
        ),
        (
            WILL_ROW,
            {"window": (4800, 4800)},
            "will was late: came after 4.8 s; allowed 2 to 3 s",
            2,
        ),
        (WILL_ROW, {"fault": "missing"}, "will is missing: had not come after 12 s", 2),
        (WILL_ROW, {"fault": "repeated"}, "will was repeated", 2),
        (PING_ROW, {"fault": "unrestarted"}, "will was early: came after 1.5 s", 4),
    ],
)
def test_a_failure_is_shrunk_and_gives_the_times(row, change, observed, steps):
    result = covering_run(SESSION, Device(changed(SESSION, row, **change), pick=max))
    first = result.failures[0]
    assert (first.kind, len(first.inputs), result.errors) == ("timing", steps, 0)
    assert first.observed.startswith(observed)


def test_a_timer_that_is_not_stopped_breaks_the_promised_silence():
    result = covering_run(SESSION, Device(changed(SESSION, BYE_ROW, fault="unstopped")))
    assert ("quiet", "will") in [(each.expected, each.observed) for each in result.failures]


@pytest.mark.parametrize("window", [(1990, 1990), (3010, 3010), (10**9, 10**9)])
def test_a_silent_timer_is_checked_on_both_sides(window):
    rows = changed(SESSION, WILL_ROW, output=None)
    assert covering_run(rows, Device(rows), min_coverage=100)
    assert not covering_run(rows, Device(changed(rows, WILL_ROW, window=window)))


def test_an_output_within_a_time_may_come_at_once():
    rows = [Row("a", "ask", "b", "ok"), Row("b", None, "a", "done", (0, 500))]

    class Instant(Device):
        def receive(self, timeout):
            self.advance(0)
            return super().receive(timeout)

    for pick in (min, max):
        assert covering_run(rows, Instant(rows, pick=pick), min_coverage=100).guaranteed


def test_a_stored_run_keeps_its_times_and_replays(tmp_path):
    statewalk.save(model_of(SESSION), model := tmp_path / "session.yaml")
    statewalk.save_suite(statewalk.generate(model), suite := tmp_path / "suite.jsonl")
    assert statewalk.run(suite, Device(SESSION), min_coverage=100).guaranteed
    late = Device(changed(SESSION, WILL_ROW, window=(4800, 4800)))
    files = {name: tmp_path / f"run.{name}" for name in ("junit", "html")}
    result = statewalk.run(suite, late, results=tmp_path / "run.jsonl", **files)
    for path in (*files.values(), tmp_path / "run.jsonl"):
        assert "came after 4.8 s; allowed 2 to 3 s" in path.read_text()
    assert statewalk.merge(tmp_path / "run.jsonl").failures[0].kind == "timing"
    assert json.dumps(result.as_json())
    assert not statewalk.run(suite, late, only=[result.failures[0].test])


def test_a_tests_own_expectation_counts():
    actions, system = (CONNECT, waiting(2500)), Device(SESSION, pick=max)
    assert statewalk.run(suite_of(SESSION, *actions, outputs=["connack", "quiet"]), system)
    assert not statewalk.run(suite_of(SESSION, *actions, outputs=["connack", "will"]), system)


def test_a_tolerance_with_no_timers_is_refused():
    with pytest.raises(statewalk.OptionError, match="for a model with timers"):
        covering_run(SESSION[:WILL_ROW], Device(SESSION), tolerance=1)


def test_an_adapter_that_cannot_be_heard_is_an_error():
    class Deaf(Device):
        receive = None

    with pytest.raises(statewalk.AdapterError, match=r"no receive\(timeout\)"):
        covering_run(SESSION, Deaf(SESSION))


def test_each_timer_of_a_class_has_its_own_deadline(tmp_path):
    class Leases:
        def __init__(self):
            self.held = set()

        @statewalk.action(name=["a", "b"])
        def renew(self, name):
            self.held.add(name)
            statewalk.restart(self.expire, name=name)

        @statewalk.after("30s", name=["a", "b"])
        def expire(self, name):
            statewalk.require(name in self.held)
            self.held.remove(name)
            return {"expired": name}

    class Server:
        def __init__(self, restarts):
            self.now, self.due, self.restarts = 0.0, {}, restarts

        def renew(self, name):
            self.due.setdefault(name, self.now + 30)
            self.due |= {each: self.now + 30 for each in self.due if self.restarts(each, name)}

        def advance(self, seconds):
            self.now += seconds

        def receive(self, timeout):
            name = min(self.due, key=self.due.get, default=None)
            if name and self.due[name] <= self.now:
                del self.due[name]
                return {"expired": name}
            return None

    def passes(restarts):
        return statewalk.run(Leases, lambda: Server(restarts), method="cover", min_coverage=100)

    statewalk.save_suite(statewalk.generate(Leases), stored := tmp_path / "suite.jsonl")
    assert statewalk.run(stored, lambda: Server(str.__eq__), model=Leases, min_coverage=100)
    assert passes(str.__eq__)
    assert not passes(lambda each, name: False)
    assert not passes(lambda each, name: True)


class Lease:
    def __init__(self):
        self.held = False

    @statewalk.action
    def take(self):
        statewalk.require(not self.held)
        self.held = True

    @statewalk.after("30s")
    def expire(self):
        statewalk.require(self.held)
        self.held = False
        return "expired"


def test_a_failure_of_a_timed_class_with_no_states_names_none():
    class Forgetful:
        def take(self): ...
        def advance(self, seconds): ...
        def receive(self, timeout): ...

    (failure,) = statewalk.run(Lease, Forgetful, method="cover").failures
    assert (failure.kind, list(failure.states)) == ("timing", [])


def test_a_timed_class_has_the_cap_on_hidden_choices(monkeypatch):
    class Dice(Lease):
        thrown = 0

        @statewalk.action
        def take(self):
            super().take()
            self.thrown = statewalk.choose([1, 2, 3])

    monkeypatch.setattr(ClassSemantics, "most_followed", 2)
    with pytest.raises(statewalk.LimitError, match="more than 2 configurations possible"):
        statewalk.generate(Dice)


def test_the_guarantee_of_a_timed_class_says_what_it_assumes_of_ids():
    class Tickets(Lease):
        @statewalk.action
        def take(self):
            super().take()
            return statewalk.new_id()

    assert "gives no id twice" in statewalk.generate(Tickets).guarantee


class Wired:
    """A device on the real clock, over a wire with a delay. Time passes only in its calls."""

    def __init__(self, rows, monkeypatch, *, seed=0, pick=None, call=1, delay=0, stalls=()):
        self.device, self.call, self.delay = Device(rows, seed, pick), call, delay
        self.stalls, self.rng, self.now = list(stalls), Random(seed), 0
        for module in (clocks, timed):
            monkeypatch.setattr(module, "monotonic", lambda: 1 + self.now / 1000)

    def reset(self):
        self.device.reset()
        self.wire, self.stall = [], self.stalls.pop(0) if self.stalls else 0

    def step(self, symbol, /):
        self._pass(before := self.rng.randint(0, self.call))
        reply = self.device.step(symbol)
        self._pass(self.call - before)
        return reply

    def receive(self, timeout):
        if self.stall and self.device.due and min(self.device.due.values()) < self.device.now + 30:
            self.now, self.stall = self.now + self.stall, 0  # the whole machine stands still
        for _ in range(max(1, round(timeout * 1000))):
            self._pass(1)
            if self.wire and self.wire[0][0] <= self.now:
                return self.wire.pop(0)[1]
        return None

    def _pass(self, time):
        for tick in [0] + [1] * time:
            self.now += tick
            self.device.advance(tick / 1000)
            self.wire += [(self.now + self.delay, each) for each in self.device.outbox]
            self.device.outbox.clear()


@pytest.mark.parametrize("wait", range(1950, 2040, 10))
def test_an_output_that_crosses_an_input_is_judged_in_both_orders(monkeypatch, wait):
    system = Wired(SESSION, monkeypatch, pick=min, call=20, delay=60)
    assert statewalk.run(suite_of(SESSION, CONNECT, waiting(wait), PING, DUE), system, repeats=1)


def test_a_race_excuses_no_reply_that_neither_order_allows(monkeypatch):
    """It answers as if the session had expired, and yet sends no will."""
    system = Wired(changed(SESSION, WILL_ROW, fault="missing"), monkeypatch, pick=min)
    assert not statewalk.run(suite_of(SESSION, CONNECT, waiting(2050), PING), system, max_reruns=0)


@pytest.mark.parametrize("seed", range(15))
def test_a_correct_system_passes_over_a_slow_wire(monkeypatch, seed):
    rows = random_rows(seed)
    system = Wired(rows, monkeypatch, seed=seed, call=seed % 5, delay=seed % 4)
    assert covering_run(rows, system, tolerance=0.008, repeats=1)
    assert statewalk.run(model_of(rows), system, tolerance=0.008, online=True, steps=40)


@pytest.mark.parametrize(("time", "ok"), [(1880, False), (1920, True), (3080, True), (3120, False)])
def test_the_tolerance_is_the_one_stated(monkeypatch, time, ok):
    system = Wired(changed(SESSION, WILL_ROW, window=(time, time)), monkeypatch)
    assert statewalk.run(suite_of(SESSION, CONNECT, DUE), system, max_reruns=0).ok == ok


def test_a_wait_that_ends_within_the_tolerance_of_a_window_is_run_once(monkeypatch):
    system = Wired(SESSION, monkeypatch, pick=max)
    assert statewalk.run(suite_of(SESSION, CONNECT, waiting(1950), PING), system).guaranteed
    assert len(system.device.logs) == 1


def test_a_wrong_reply_is_the_systems_however_late_we_are(monkeypatch):
    class Slow(Wired):
        def receive(self, timeout):
            self.now += 80
            return super().receive(timeout)

    system = Slow(changed(SESSION, PING_ROW, output="what"), monkeypatch)
    assert statewalk.run(suite_of(SESSION, CONNECT, PING), system).failures[0].observed == "what"


def test_a_delay_of_our_own_is_run_again_and_never_blamed_on_the_system(monkeypatch):
    suite = suite_of(SESSION, CONNECT, DUE)
    system = Wired(SESSION, monkeypatch, pick=max, stalls=[900, 900])
    assert statewalk.run(suite, system).guaranteed
    assert len(system.device.logs) == 3
    with pytest.raises(statewalk.OptionError, match="statewalk itself was held up in 5 runs"):
        statewalk.run(suite, Wired(SESSION, monkeypatch, pick=max, stalls=[900] * 9))


def test_a_race_into_the_unspecified_gives_no_failure_and_no_guarantee(monkeypatch, tmp_path):
    rows = [each for each in SESSION if each[:2] != ("down", "ping")]
    system = Wired(rows, monkeypatch, pick=min, call=5_000)
    stored = tmp_path / "results.jsonl"
    suite = replace(suite_of(rows, CONNECT, ALMOST_DUE, PING), claim=Guarantee("It is right."))
    ran, runs = statewalk.run(suite, system, results=stored), len(system.device.logs)
    stored.write_text("".join(stored.read_text().splitlines(keepends=True)[:-1]))  # no end mark
    resumed = statewalk.run(suite, system, results=stored, resume=True)
    assert len(system.device.logs) == runs
    for result in ran, resumed, statewalk.merge(stored):
        assert (result.ok, result.guaranteed, result.off_plan) == (True, False, 1)
        assert "No guarantee holds" in repr(result)
    statewalk.write_report(suite.model, stored, output=(page := tmp_path / "report.html"))
    assert "No guarantee holds" in page.read_text()
    assert "<b>Not guaranteed:</b> It is right." in page.read_text()


RACING_ITEM = """
import pytest
from tests.timed.test_runs import *

ROWS = [each for each in SESSION if each[:2] != ("down", "ping")]

@pytest.mark.statewalk(suite_of(ROWS, CONNECT, ALMOST_DUE, PING))
def test_racing(walk, monkeypatch):
    walk.run(Wired(ROWS, monkeypatch, pick=min, call=5_000))
"""


def test_pytest_gives_no_guarantee_after_such_a_race(tmp_path):
    (item := tmp_path / "test_it.py").write_text(RACING_ITEM)
    words = [sys.executable, "-m", "pytest", "-p", "statewalk", f"{item}::test_racing"]
    alone = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    root = Path(__file__).parents[2]
    printed = subprocess.run(words, cwd=root, env=alone, capture_output=True, text=True).stdout
    assert "1 passed" in printed and "no guarantee, as a timer" in printed
    assert "Guarantee:" not in printed
