"""Writing, checking and converting models with timers."""

from datetime import timedelta

import pytest

import statewalk
from statewalk.model.times import window_of
from tests.timed.systems import SESSION, model_of, random_rows


def loaded(tmp_path, *transitions, head=""):
    lines = "".join(f"  - {{{each}}}\n" for each in transitions)
    (path := tmp_path / "model.yaml").write_text(f"initial: a\n{head}transitions:\n{lines}")
    return statewalk.load(path)


@pytest.mark.parametrize(
    "given",
    [
        *("1.5s..2s", "1500ms..2s", "1.5..2s", "1.5 s .. 2 S", "1500 msec..2 seconds", (1.5, 2)),
        (timedelta(seconds=1.5), "2sec"),
    ],
)
def test_a_window_is_the_same_however_it_is_written(given):
    assert window_of(given) == (1500, 2000)


@pytest.mark.parametrize(
    ("after", "cause"),
    [
        ("2", "has no unit"),
        ("2 weeks", "unknown unit 'weeks'"),
        ("3s..2s", "ends before it begins"),
        ("2s-3s", "cannot read the time"),
        ("2s..", "cannot read the time"),
        ("-1s", "cannot read the time"),
        ("0.5ms", "whole number of milliseconds"),
        ("99999d", "past the limit"),
        ("1s, input: x", "both an input and `after`"),
        ("1s, probability: 1", "does not go with probabilities"),
    ],
)
def test_a_wrong_time_is_an_error_with_its_line(tmp_path, after, cause):
    with pytest.raises(statewalk.ModelError, match=cause) as caught:
        loaded(tmp_path, f"from: a, to: a, after: {after}")
    assert caught.value.where.line == 3


def test_a_loop_that_never_lets_time_pass_is_an_error(tmp_path):
    model = loaded(tmp_path, "from: a, input: go, to: b", "from: b, to: c", "from: c, to: b")
    error = statewalk.check(model).problems[0]
    assert (error.kind, error.severity, error.where.line) == ("timelock", "error", 4)
    assert "'b' and 'c'" in error.message and "trace to it is: go" in error.hint
    with pytest.raises(statewalk.ModelError, match="never let time pass"):
        statewalk.run(model, object())


@pytest.mark.parametrize(("guard", "ok"), [("n < 5", True), ("n >= 0", False)])
def test_a_loop_at_once_is_sound_if_its_guard_ends_it(tmp_path, guard, ok):
    rows = "from: a, input: go, to: b, do: n = 0", f"from: b, when: {guard}, do: n += 1, to: b"
    assert statewalk.check(loaded(tmp_path, *rows, head="variables: {n: 0}\n")).ok == ok


def test_a_transition_that_a_timer_always_beats_is_named(tmp_path):
    model = loaded(
        tmp_path,
        "from: a, after: 1s, to: b, output: tick",
        "from: a, after: 2s, to: b, output: tock",
        "from: b, input: go, to: a",
    )
    warnings = [each for each in statewalk.check(model).problems if each.severity != "note"]
    assert [(each.kind, each.where.line) for each in warnings] == [("never-taken", 4)]
    assert "2 of 3 transitions (1 proved unreachable)" in statewalk.generate(model).guarantee


def test_nothing_is_called_unreachable_that_an_input_at_another_moment_could_reach():
    class Race:
        def __init__(self):
            self.slow, self.fast = True, False

        @statewalk.action()
        def start(self):
            statewalk.require(self.slow and not self.fast)
            self.fast = True

        @statewalk.action()
        def only_if_started_late(self):
            statewalk.require(self.fast and not self.slow)

        @statewalk.after(3)
        def slow_one(self):
            statewalk.require(self.slow)
            self.slow = False
            return "slow"

        @statewalk.after(2)
        def fast_one(self):
            statewalk.require(self.fast)
            self.fast = self.slow = False
            return "fast"

    goals = statewalk.generate(Race).claim.goals
    assert (list(goals.undecided), goals.unreachable) == (["only_if_started_late"], {})


@pytest.mark.parametrize("seed", range(8))
def test_yaml_keeps_the_timers(tmp_path, seed):
    model = model_of(random_rows(seed))
    statewalk.save(model, tmp_path / "copy.yaml")
    assert statewalk.load(tmp_path / "copy.yaml").digest == model.digest


def test_yaml_keeps_timers_with_data_and_whether_otherwise_restarts_them(tmp_path):
    rows = "from: a, after: 1s, when: n < 2, do: n += 1, to: a, output: {any_order: [x(n), y]}"
    digests = set()
    for otherwise in ("{output: no}", "{output: no, to: a}"):
        head = f"variables: {{n: 0}}\ninputs: [go]\notherwise: {otherwise}\n"
        model = loaded(tmp_path, rows, head=head)
        statewalk.save(model, tmp_path / "copy.yaml")
        assert statewalk.load(tmp_path / "copy.yaml").digest == model.digest
        digests.add(model.digest)
    assert len(digests) == 2


@pytest.mark.parametrize("suffix", ["dot", "csv", "mmd"])
def test_other_formats_refuse_timers(tmp_path, suffix):
    with pytest.raises(statewalk.ModelError, match="would lose its timers"):
        statewalk.convert(model_of(SESSION), tmp_path / f"model.{suffix}")
    assert statewalk.convert(model_of(SESSION), tmp_path / f"model.{suffix}", lossy=True).lost


@pytest.mark.parametrize(
    "options", [{"method": "complete"}, {"budget": 20}, {"tests": 3}, {"cover": ["pairs"]}]
)
def test_a_method_that_knows_no_time_refuses(options):
    with pytest.raises(statewalk.StatewalkError, match="timers"):
        statewalk.generate(model_of(SESSION), **options)


def test_a_tour_goes_round_a_long_wait(tmp_path):
    """Each input of `b` ends the test, so `b` must be reached again for each."""
    model = loaded(
        tmp_path,
        "from: a, after: 1h, to: b, output: woke",
        "from: a, input: knock, to: c, output: who",
        "from: c, input: name, to: b, output: woke",
        "from: b, input: [p, q, r, s, t, u, v, w], to: end, output: done",
    )
    tests = statewalk.generate(model)
    assert len(tests) >= 8
    assert sum("wait" not in test.inputs for test in tests) >= 4


def test_a_silent_timer_that_may_repeat_at_once_is_planned_for(tmp_path):
    rows = "from: a, after: 0s..1h, to: b", "from: b, after: 0s..1h, to: a"
    model = loaded(tmp_path, *rows, "from: a, input: x, to: a, output: ok")
    assert statewalk.check(model).ok and statewalk.generate(model)
