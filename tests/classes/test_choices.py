"""Where a specification says MAY, the default run accepts each way and no other."""

from random import Random

import pytest

import statewalk
from tests.data_models.reference import from_yaml

AS_PLANNED = "provided that the system chooses as the tests were planned"
LINK = """
initial: idle
variables: {sent: 0..2}
transitions:
  - {from: idle, input: send, when: sent < 2, do: sent += 1, to: idle, output: ok}
  - {from: idle, input: send, when: sent > 0, to: busy, output: later}
  - {from: busy, input: poll, do: sent = 0, to: idle, output: free}
"""


class Pool:
    def __init__(self):
        self.keys = set()

    @statewalk.action(key=["a", "b", "c"])
    def add(self, key):
        if len(self.keys - {key}) == 2:
            self.keys.remove(statewalk.choose(self.keys))
        self.keys.add(key)
        return statewalk.one_of(200, 204)

    @statewalk.action(key=["a", "b", "c"])
    def has(self, key):
        return key in self.keys


class RealPool:
    def __init__(self, evicted=1, status=(200, 204)):
        self.evicted, self.status, self.rng = evicted, status, Random(1)

    def reset(self):
        self.keys = set()

    def add(self, key):
        if len(self.keys - {key}) == 2:
            self.keys -= set(self.rng.sample(sorted(self.keys), self.evicted))
        self.keys.add(key)
        return self.rng.choice(self.status)

    def has(self, key):
        return key in self.keys


def test_a_choice_that_only_later_replies_show():
    assert AS_PLANNED in statewalk.generate(Pool).guarantee
    assert statewalk.run(Pool, RealPool())
    assert not statewalk.run(Pool, RealPool(status=(201,)))
    assert not statewalk.run(Pool, RealPool(evicted=2), online=True)
    assert statewalk.check(Pool).deterministic is False


class Link:
    def __init__(self, patience, reply="free"):
        self.patience, self.reply = patience, reply

    def reset(self):
        self.sent = 0

    def send(self):
        self.sent += 1
        return "ok" if self.sent <= self.patience else "later"

    def poll(self):
        self.sent = 0
        return self.reply


@pytest.mark.parametrize("patience", [1, 2])
def test_overlapping_guards_in_yaml(patience):
    model = from_yaml(LINK)
    result = statewalk.run(model, Link(patience))
    assert result and AS_PLANNED in result.suite.guarantee
    assert not statewalk.run(model, Link(0))


@pytest.mark.parametrize(
    "text",
    [
        "variables: {x: []}",
        "variables: {x: {}}",
        "variables: {x: {tea: 1}}",
        "variables: {x: {type: list}}",
        "variables: {x: {initial: [1]}}",
        "variables: {x: 0.5}",
        "constants: {x: [1, 2]}",
        *(
            f"variables: {{x: 0}}\ntransitions: [{{from: a, input: i, to: a, do: '{do}'}}]"
            for do in ("x = [1]", "x = {}", "x[0] = 1", "x.append(1)", "x = x / 2", "x = x[0]")
        ),
    ],
)
def test_lists_maps_and_fractions_in_yaml_point_to_classes(text):
    rest = "" if "transitions" in text else "\ntransitions: [{from: a, input: i, to: a}]"
    with pytest.raises(statewalk.ModelError, match="as a Python class"):
        statewalk.generate(from_yaml(f"initial: a\n{text}{rest}"))


def test_choices_that_never_show_do_not_stall_a_run():
    class Lossy:
        def __init__(self):
            self.kept = ""

        @statewalk.action
        def send(self):
            self.kept += statewalk.choose("ab")

    class Real:
        def send(self): ...

    assert statewalk.run(Lossy, Real, online=True, steps=30, reset_cost=100).steps == 30
