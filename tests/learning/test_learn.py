import random
from pathlib import Path

import pytest

import statewalk
from statewalk import AdapterError, FileError, OptionError, StatewalkError
from statewalk.algorithms.separation import minimised
from tests.learning.systems import simulator
from tests.random_machines import random_machine
from tests.running.support import DOOR_SPEC
from tests.running.systems import Door
from tests.shapes import counter

DOOR_INPUTS = ["open", "lock", "shut"]


@pytest.mark.parametrize("seed", range(9))
def test_a_learned_model_equals_its_system(seed):
    rng = random.Random(seed)
    machine = random_machine(rng.randint(2, 9), rng.randint(1, 3), 2, seed=seed)
    jobs = 1 + seed % 3
    learned = statewalk.learn(simulator(machine), inputs=machine.inputs, steps=600, jobs=jobs)
    assert len(learned.model.states) == len(minimised(machine).states)
    assert not statewalk.diff(machine, learned.model).differences


@pytest.mark.parametrize("seed", range(6))
def test_the_complete_suite_alone_keeps_the_guarantee(seed):
    machine = minimised(random_machine(4, 2, 2, seed=seed))
    learned = statewalk.learn(simulator(machine), inputs=machine.inputs, steps=0, extra_states=3)
    assert not statewalk.diff(machine, learned.model).differences


@pytest.mark.parametrize("stop_after", [1, 15, 60])
def test_learning_resumes_after_ctrl_c_and_asks_nothing_twice(tmp_path, stop_after):
    machine, model, first, second = random_machine(8, 3, 2, seed=1), tmp_path / "m.yaml", [], []
    options = {"inputs": machine.inputs, "output": model, "steps": 1000}
    with pytest.raises(KeyboardInterrupt):
        statewalk.learn(simulator(machine, first, stop_after), **options)
    answers = Path(f"{model}.answers.jsonl")
    assert len(answers.read_text().splitlines()) == 1 + stop_after
    assert stop_after < 60 or statewalk.load(model).states[0] == "start"
    with pytest.raises(FileError, match="unfinished learning"):
        statewalk.learn(simulator(machine), **options)
    with answers.open("a") as file:
        file.write('[["half a li')
    statewalk.learn(simulator(machine, second), resume=True, **options)
    assert not any(trace in first for trace in second)
    assert not statewalk.diff(machine, model).differences and not answers.exists()


def test_answers_from_before_the_system_changed_give_no_guarantee(tmp_path):
    old, new = (random_machine(6, 3, 3, seed=seed) for seed in (1, 2))
    options = {"inputs": old.inputs, "output": tmp_path / "m.yaml"}
    assert not statewalk.learn(simulator(old), max_steps=2000, **options).guarantee
    with pytest.raises(AdapterError, match="two different ways"):
        statewalk.learn(simulator(new), resume=True, **options)


class Cell:
    def reset(self):
        self.value = None

    def put(self, value):
        self.value = value

    def get(self):
        return ("value", self.value) if self.value else "empty"


@pytest.mark.parametrize(
    "inputs", [["put: {value: [a b, c]}", "get"], {"put": {"value": ["a b", "c"]}, "get": None}]
)
def test_inputs_take_arguments_and_states_are_named_by_them(tmp_path, inputs):
    statewalk.learn(Cell, inputs=inputs, output=tmp_path / "cell.yaml", steps=200)
    model = statewalk.load(tmp_path / "cell.yaml")
    assert len(model.states) == 3 and all("put(value=" in name for name in model.states[1:])
    assert statewalk.run(model, Cell, method="complete").guaranteed


def test_inputs_that_cannot_be_listed_are_refused():
    with pytest.raises(StatewalkError, match="value"):
        statewalk.learn(Cell, inputs=["put: {value: int}"])
    with pytest.raises(OptionError, match="list of the inputs"):
        statewalk.learn(Cell, inputs="get")


def test_a_learned_model_passes_on_its_system_and_catches_a_change(cli_json, tmp_path):
    model = tmp_path / "door.yaml"
    assert cli_json("learn", *DOOR_INPUTS, "--adapter", DOOR_SPEC, "-o", model)["states"] == 3
    assert statewalk.run(model, Door)
    assert not statewalk.run(model, Door("wrong"))
    with pytest.raises(FileError, match="exists already"):
        statewalk.learn(Door, inputs=DOOR_INPUTS, output=model)


def test_learning_a_counter_ends_without_a_guarantee():
    class Counter:
        def reset(self):
            self.count = 0

        def up(self):
            self.count += 1
            return self.count

    learned = statewalk.learn(Counter, inputs=["up"], max_steps=500)
    assert (learned.steps, learned.guarantee) == (500, None)


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_steps_may_run_out_at_any_point(jobs):
    machine = random_machine(7, 2, 2, seed=5)
    for most in range(20, 170, 3):
        options = {"inputs": machine.inputs, "steps": 50, "jobs": jobs}
        assert statewalk.learn(simulator(machine), max_steps=most, **options).steps <= most


def test_a_system_that_cannot_be_learned_says_why():
    class Unreset(Door):
        state = "closed"

        def reset(self):
            pass

    with pytest.raises(AdapterError, match="two different ways"):
        statewalk.learn(Unreset, inputs=DOOR_INPUTS)
    with pytest.raises(AdapterError, match=r"lock .*open: KeyError"):
        statewalk.learn(Door("raise"), inputs=DOOR_INPUTS)


def test_a_counter_gives_up_its_states_in_few_rounds(caplog, monkeypatch):
    monkeypatch.setattr("statewalk.learning.api._CREEPING_ROUNDS", 1)
    machine = counter(8)
    with caplog.at_level("INFO", "statewalk"):
        learned = statewalk.learn(simulator(machine), inputs=machine.inputs, steps=100)
    assert statewalk.diff(learned.model, machine).equivalent
    assert caplog.text.count("Testing") < 7
