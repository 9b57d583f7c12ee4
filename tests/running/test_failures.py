"""Grouping, flakiness, known failures, replay and JUnit."""

import random
import shlex
from itertools import count
from xml.etree import ElementTree

import pytest

import statewalk
from statewalk import FileError, Test
from statewalk.algorithms.separation import minimised
from tests.random_machines import random_machine
from tests.running.support import DOOR_SPEC, every_sequence, suite_of
from tests.running.systems import DOOR, Door


class Simulated:
    def __init__(self, table, initial):
        self.table, self.initial = table, initial

    def reset(self):
        self.state = self.initial

    def step(self, name):
        self.state, output = self.table[self.state, name]
        return output


def table_of(machine):
    return {
        (machine.states[source], machine.inputs[symbol]): (
            machine.states[target],
            machine.outputs[output],
        )
        for source, symbol, target, output in zip(
            machine.source, machine.input, machine.target, machine.output, strict=True
        )
    }


@pytest.mark.parametrize("seed", range(20))
def test_one_wrong_target_is_one_fault_with_its_shortest_witness(seed):
    rng, machine = random.Random(seed), minimised(random_machine(6, 3, 3, seed=seed))
    suite, table = every_sequence(machine, 6), table_of(machine)
    initial = machine.states[machine.initial]
    place = rng.choice([place for place in table if place[0] == initial])
    wrong = rng.choice([state for state in machine.states if state != table[place][0]])
    system = Simulated(table | {place: (wrong, table[place][1])}, initial)

    lengths = []
    for test in suite:
        system.reset()
        wrong_steps = [system.step(x) != y for x, y in zip(test.inputs, test.outputs, strict=True)]
        lengths += [wrong_steps.index(True) + 1] if any(wrong_steps) else []

    (fault,) = statewalk.run(suite, system).failures
    assert (fault.count, len(fault.inputs)) == (len(lengths), min(lengths))
    assert f"state {place[0]!r}, input {place[1]!r} leads to {wrong!r}" in fault.cause


def test_two_faults_stay_two(door):
    table = DOOR | {("opened", "shut"): ("locked", "bang"), ("locked", "shut"): ("locked", "thud")}
    result = statewalk.run(every_sequence(door, 5), Simulated(table, "closed"))
    assert [fault.inputs[:2] for fault in result.failures] == [("lock", "shut"), ("open", "shut")]
    assert sum(fault.count for fault in result.failures) == result.failed


def test_a_state_that_the_model_lacks_is_one_fault(door):
    ids = count()

    class Jamming(Door):
        def step(self, name):
            if self.state == "jammed":
                return f"error {next(ids)}"
            output = super().step(name)
            self.state = "jammed" if output == 409 else self.state
            return output

    result = statewalk.run(every_sequence(door, 5), Jamming)
    assert [fault.count for fault in result.failures] == [result.failed]


def test_a_failure_that_does_not_repeat_is_flaky_and_still_fails(suite):
    steps = count()

    class Flaky(Door):
        def step(self, name):
            return "glitch" if next(steps) == 40 else super().step(name)

    result = statewalk.run(suite, Flaky)
    assert (result.ok, result.failed, result.failures[0].flaky) == (False, 1, True)
    assert "flaky" in str(result)


def test_fail_fast_stops_at_the_first_failure(suite):
    result = statewalk.run(suite, Door("wrong"), fail_fast=True)
    assert (result.passed, result.failed, result.as_json()["not_run"]) == (9, 1, 17)


def test_the_printed_replay_runs_just_that_test(cli, cli_json, door_file):
    flags = "--adapter", DOOR_SPEC, "--adapter-arg", "trouble=wrong", "--extra-states", 1
    done = cli("run", door_file, *flags, "--fail-fast")
    assert done.exit_code == 1
    words = shlex.split(done.stdout.partition("Replay: ")[2].partition("\n")[0])
    again = cli_json(*words[1:], status=1)
    assert (again["tests"], again["failed"]) == (1, 1)
    assert (again["failures"][0]["expected"], again["failures"][0]["observed"]) == ("403", "creak")


def test_a_system_that_stays_down_keeps_what_was_found(suite):
    class Dying(Door):
        def reset(self):
            if next(resets) > 20:
                raise OSError("down")
            super().reset()

    resets = count()
    result = statewalk.run(suite, Dying("wrong"), only=[10, *range(13, 28), *range(1, 9)])
    assert result.failed and "OSError: down" in result.stopped


@pytest.mark.parametrize(
    ("rows", "known"),
    [
        ("state,input\nlocked,open", 5),
        ("Known bugs\nINPUT;Observed;Reason\nopen;creak;ticket 7\n;;", 5),
        ("state,input,observed\nlocked,open,bang", 0),
        ("state,input\nclosed,lock", 0),
        ("state,input,later\nclosed,lock,yes", 5),
    ],
)
def test_known_failures_do_not_fail_the_run(suite, tmp_path, rows, known):
    (tmp_path / "known.csv").write_text(rows)
    result = statewalk.run(suite, Door("wrong"), known_failures=tmp_path / "known.csv")
    assert (result.known, result.failed, result.ok) == (known, 5 - known, bool(known))
    assert not result.guaranteed
    assert any("did not occur" in note for note in result.notes) == (not known)


@pytest.mark.parametrize(
    ("rows", "message"),
    [("state,input\nlockd,open", "known.csv:2.*\n.*'locked'"), ("stat,input\nx,open", "'state'")],
)
def test_a_typo_in_known_failures_is_an_error(suite, tmp_path, rows, message):
    (tmp_path / "known.csv").write_text(rows)
    with pytest.raises(FileError, match=message):
        statewalk.run(suite, Door, known_failures=tmp_path / "known.csv")


def test_junit_has_a_case_for_each_test_and_keeps_text_as_text(tmp_path):
    class Adapter:
        def reset(self):
            pass

        def step(self, name):
            return 1 / 0 if name == "raise" else "]]></failure>\x00\x1b\ud800"

    tests = [Test((name,), (output,)) for name, output in [('<a&">', "x"), ("raise", "x")]]
    statewalk.run(suite_of([*tests, Test(("ok",), (None,))]), Adapter, junit=tmp_path / "j.xml")
    (root,) = ElementTree.parse(tmp_path / "j.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    cases = [(case.get("name"), [each.tag for each in case]) for case in root.iter("testcase")]
    assert cases == [('1-<a&">', ["failure"]), ("2-raise", ["error"]), ("3-ok", [])]


def test_too_little_coverage_fails_a_run_that_passed(door, tmp_path):
    suite = every_sequence(door, 1)
    assert statewalk.run(suite, Door, min_coverage=33)
    result = statewalk.run(suite, Door, min_coverage=34, junit=tmp_path / "j.xml")
    assert (result.passed, result.ok, round(result.coverage)) == (3, False, 33)
    assert repr(result).startswith("Failed: too little coverage, though 3 of 3 tests passed")
    assert 'errors="1"' in (tmp_path / "j.xml").read_text()
