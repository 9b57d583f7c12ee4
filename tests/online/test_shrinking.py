import shlex
from dataclasses import replace

import pytest

from statewalk import ModelBuilder, load_suite, run
from statewalk.running.results import Interrupted
from tests.online.systems import Atm, Simulated
from tests.online.test_walking import ATM, coin
from tests.random_machines import random_machine


def steps_of(failure):
    return [(name, *args.values()) for name, args in zip(failure.inputs, failure.args, strict=True)]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("fault", "last"), [("fee", ("deposit", 137)), ("last coin", ("withdraw", 100))]
)
def test_a_failure_shrinks_to_its_fewest_steps_and_least_value(fault, last, seed):
    result = run(ATM, Atm(fault), online=True, seed=seed)
    assert steps_of(result.failures[0]) == [("insert",), ("pin", 4711), last]
    assert not run(result.failing_suite, Atm(fault)).passed
    assert run(result.failing_suite, Atm()).ok


def shortest_difference(model, system):
    pairs, depth = {(model.initial, system.initial)}, 1
    while not any((model.table.output[a] != system.table.output[b]).any() for a, b in pairs):
        pairs = {
            pair
            for a, b in pairs
            for pair in zip(model.table.target[a], system.table.target[b], strict=True)
        }
        depth += 1
    return depth


def test_wrong_targets_shrink_to_near_the_shortest_witness():
    excess = []
    for seed in range(20):
        machine = random_machine(30, 3, 2, seed=seed)
        target = machine.target.copy()
        target[60] = (target[60] + 1) % 30
        faulty = replace(machine, target=target)
        result = run(machine, Simulated(faulty), online=True, steps=2_000, seed=seed)
        excess.append(len(result.failures[0].inputs) - shortest_difference(machine, faulty))
    assert max(excess) <= 2
    assert excess.count(0) >= 15


class Buffer:
    """Overflows at the twelfth item, which the model does not count."""

    def __init__(self):
        self.resets = 0

    def reset(self):
        self.items, self.resets = 0, self.resets + 1

    def put(self):
        self.items += 1
        assert self.items < 12

    def clear(self):
        self.items = 0

    def peek(self):
        pass


def buffer_model():
    builder = ModelBuilder(initial="s")
    for symbol in ("put", "clear", "peek"):
        builder.transition("s", symbol, "s")
    return builder.build()


def test_a_fault_that_needs_many_repeats_is_found_and_keeps_just_those():
    assert (
        run(buffer_model(), Buffer(), online=True, steps=5_000).failures[0].inputs == ("put",) * 12
    )


@pytest.mark.parametrize("cap", [0, 3])
def test_reruns_stay_within_their_cap(cap):
    system = Buffer()
    result = run(buffer_model(), system, online=True, steps=5_000, max_reruns=cap, fail_fast=True)
    assert (result.failed, result.reruns) == (1, cap)
    assert system.resets == result.passed + cap
    assert any("--max-reruns" in note for note in result.notes) == bool(cap)


def test_a_failure_that_does_not_repeat_is_flaky():
    class Once(Buffer):
        def peek(self):
            assert self.resets > 1

    result = run(buffer_model(), Once(), online=True, steps=10)
    assert (result.failures[0].flaky, result.reruns) == (True, 1)


def test_an_interrupt_while_shrinking_keeps_the_failure():
    class Interrupting(Buffer):
        def reset(self):
            super().reset()
            if self.resets > 1:
                raise KeyboardInterrupt

        def peek(self):
            raise AssertionError

    with pytest.raises(Interrupted) as caught:
        run(buffer_model(), Interrupting(), online=True)
    assert len(caught.value.result.failing_suite) == 1


def test_a_known_failure_is_passed_by(tmp_path):
    known = tmp_path / "known.csv"
    known.write_text("state,input\nmenu,deposit\n")
    result = run(ATM, Atm("fee"), online=True, known_failures=known)
    assert (result.ok, result.known, result.reruns, result.steps) == (True, 1, 0, 1_000)


def test_a_failure_behind_a_choice_replays_from_its_file(tmp_path):
    class Sticky(Simulated):
        def step(self, symbol, /):
            return "stuck" if symbol == "pick up tails" else super().step(symbol)

    machine, path = coin(lands_on_edge=False), tmp_path / "failures.jsonl"
    result = run(machine, Sticky(machine), online=True, save_failures=path)
    assert result.failures[0].inputs == ("toss", "pick up tails")
    assert run(load_suite(path), Sticky(machine)).failed == 1
    assert run(load_suite(path), Simulated(machine)).ok


def test_a_captured_value_is_sent_back_and_saved_by_name(tmp_path):
    class Server:
        issued = 1_000

        def reset(self):
            self.uses = 0

        def login(self):
            self.issued, self.uses = self.issued + 1, 0
            return "ok", self.issued

        def use(self, key):
            self.uses += key == self.issued
            return "yes" if key == self.issued and self.uses < 3 else "no"

    builder = ModelBuilder(initial="out").variable("token", 0).input("use", parameters={"key": int})
    builder.transition(["out", "in"], "login", "in", output="ok(?token)")
    builder.transition("in", "use", "in", when="key == token", output="yes")
    builder.transition("in", "use", "in", when="key != token", output="no")
    result = run(builder.build(), Server(), online=True, save_failures=tmp_path)
    (test,) = load_suite(result.saved_to)
    assert test.args == ({}, *[{"key": "?token"}] * 3)
    assert run(result.saved_to, Server()).failed == 1


def test_the_command_saves_failures_and_prints_a_replay_that_works(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    system = "--adapter", f"{Atm.reset.__code__.co_filename}:Atm", "--adapter-arg", "fault=fee"
    walked = cli("run", ATM, "--online", "--steps", 300, *system)
    assert walked.exit_code == 1
    replay = shlex.split(walked.stdout.partition("Replay: statewalk ")[2].splitlines()[0])
    assert (tmp_path / replay[1]).is_file()
    replayed = cli(*replay)
    assert replayed.exit_code == 1
    assert "Observed: total(236)" in replayed.stdout
