"""Tests that the model judges as they run: with choices, or with captured values."""

from itertools import count, cycle

import pytest

import statewalk
from statewalk import SuiteError, Test
from tests.running.support import suite_of
from tests.running.systems import Door


def built(*transitions):
    builder = statewalk.ModelBuilder("coin", initial="start")
    for source, symbol, target, output in map(str.split, transitions):
        builder.transition(source, symbol, target, output=output)
    return builder.build()


COIN = built(
    "start toss heads H", "start toss tails T", "heads look start H", "tails look start T",
    "heads spend start ok", "start look start none",
)  # fmt: skip


class Coin:
    def __init__(self, sides, shown=None):
        self.sides, self.shown, self.resets = cycle(sides), shown or {}, 0

    def reset(self):
        self.side, self.resets = "none", self.resets + 1

    def toss(self):
        self.side = next(self.sides)
        return self.side

    def look(self):
        return self.shown.get(self.side, self.side)

    def spend(self):
        assert self.side == "H"
        return "ok"


@pytest.mark.parametrize(("fairness", "resets"), [({}, 21), ({"repeats": 4}, 12)])
def test_a_test_with_no_choice_is_repeated_only_for_fairness(fairness, resets):
    coin, tests = Coin("HT"), [Test(("toss", "look")), Test(("toss", "spend")), Test(("look",))]
    result = statewalk.run(suite_of(tests, COIN, **fairness), coin, min_coverage=100)
    assert (result.ok, result.passed, coin.resets) == (True, 3, resets)


def test_a_fault_behind_a_rare_choice_shows_within_the_repeats():
    suite = suite_of([Test(("toss", "look"))], COIN)
    assert statewalk.run(suite, Coin("HHHT", {"T": "H"}), repeats=3)
    (fault,) = statewalk.run(suite, Coin("HHHT", {"T": "H"})).failures
    assert (fault.states, fault.expected, fault.flaky) == (("start", "tails"), "T", False)
    assert statewalk.run(suite, Coin("E")).failures[0].expected == "H or T"


def test_states_that_one_output_leaves_possible_are_all_kept():
    model = built("start toss a H", "start toss b H", "a look start A", "b look start B")
    suite = suite_of([Test(("toss", "look"))], model)
    assert statewalk.run(suite, Coin("H", {"H": "B"}))
    assert statewalk.run(suite, Coin("H")).failures[0].states == ("start", "a or b")


def test_a_test_outside_the_model_is_an_error():
    with pytest.raises(SuiteError, match="'spend' in state 'start'"):
        statewalk.run(suite_of([Test(("spend",))], COIN), Coin("H"))
    with pytest.raises(SuiteError, match="--model"):
        statewalk.run(suite_of([Test(("open",))]), Door)


def test_a_stored_suite_sends_captured_values_back_without_its_model(tmp_path):
    (tmp_path / "login.yaml").write_text(
        "initial: out\n"
        "variables: {token: ''}\n"
        "inputs: {use: {key: str}}\n"
        "transitions:\n"
        "  - {from: out, input: login, to: in, output: 'ok(?token, _)'}\n"
        "  - {from: in, input: use, when: key == token, to: in, output: done}\n"
        "  - {from: in, input: use, when: key != token, to: in, output: denied}\n"
    )
    serial = count()

    class Service:
        def reset(self):
            self.token = f"t{next(serial)}"

        def login(self):
            return "ok", self.token, next(serial)

        def use(self, key):
            sent.append(key)
            return "done" if key == self.token else "denied"

    sent, test = [], Test(("login", "use"), args=({}, {"key": "?token"}))
    model = statewalk.load(tmp_path / "login.yaml")
    statewalk.save_suite(suite_of([test, test], model), tmp_path / "s.jsonl")
    (tmp_path / "login.yaml").unlink()
    assert statewalk.run(tmp_path / "s.jsonl", Service)
    assert sent == ["t0", "t2"]
