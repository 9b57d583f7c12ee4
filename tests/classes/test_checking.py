"""What `check` says of a class, and how its mistakes are told apart from findings."""

import random
import threading

import pytest

import statewalk
from statewalk import ModelError
from tests.classes.models import Cache, RealCache


def problems(model):
    return {each.kind: each for each in statewalk.check(model).problems}


class Overfull(Cache):
    @statewalk.action
    def sneak(self):
        statewalk.require(len(self.entries) == 2)
        self.entries["z"] = 0


def test_a_broken_invariant_comes_with_the_shortest_trace():
    found = problems(Overfull)["invariant"]
    assert (found.severity, found.message) == ("error", "the invariant bounded is broken")
    trace = "put(key='a', value=1), put(key='b', value=1), sneak"
    assert found.hint.endswith(f"The shortest trace to it is: {trace}")
    with pytest.raises(ModelError, match="bounded is broken"):
        statewalk.run(Overfull, RealCache())


class Deep:
    def __init__(self):
        self.items, self.count = [], 0

    @statewalk.action(item=range(5))
    def push(self, item):
        self.items.append(item)
        if len(self.items) == 40:
            return "long"
        return "ok"

    @statewalk.action
    def tick(self):
        self.count += 1
        return self.count == 150


def test_what_lies_deep_in_an_endless_model_is_covered():
    suite = statewalk.generate(Deep)
    assert {"'long'", "True"} <= {output for test in suite for output in test.outputs}
    assert "that were found among" in suite.guarantee


class Idle(Cache):
    @statewalk.action
    def never(self):
        statewalk.require(len(self.entries) > 2)
        return 1

    @statewalk.action
    def size(self):
        if len(self.entries) > 2:
            return "many"
        return "few"


def test_idle_actions_and_lines_are_named():
    found = problems(Idle)
    assert found["never-enabled"].message == "the action never is never enabled"
    assert found["unreached-line"].where.line == Idle.size.__code__.co_firstlineno + 3
    assert found["explored"].message == "the exploration was exhaustive: 31 configurations"
    suite = statewalk.generate(Idle)
    assert suite.details["unreachable"] == ["never"] and "nothing reaches line" in suite.notes[-1]


class Dice:
    @statewalk.action
    def roll(self):
        return random.random()


class Shared:
    seen = []  # noqa: RUF012

    @statewalk.action
    def add(self):
        self.seen.append(1)


class Clocked(Cache):
    def __init__(self):
        self.entries, self.born = {}, random.random()


@pytest.mark.parametrize("model", [Dice, Shared, Clocked])
def test_a_model_that_is_not_deterministic_is_refused(model):
    with pytest.raises(ModelError, match=r"not deterministic|belongs to the class"):
        statewalk.run(model, RealCache())


class Locked(Cache):
    @statewalk.action
    def lock(self):
        self.guard = threading.Lock()


def test_state_that_cannot_be_copied_is_named():
    assert "self.guard of Locked cannot be copied" in problems(Locked)["state"].message


class Careless(Cache):
    @statewalk.action(key=["a"])
    def get(self, key):
        return self.entries[key]


def test_an_exception_shows_the_models_own_traceback():
    with pytest.raises(ModelError) as caught:
        statewalk.run(Careless, RealCache())
    text = str(caught.value)
    assert "the model raised KeyError in get(key='a')" in text and "raises=KeyError" in text
    assert "return self.entries[key]" in text and text.count('File "') == 1


def test_a_mistake_that_only_a_long_walk_meets_is_no_finding():
    class Late:
        def __init__(self):
            self.count = 0

        @statewalk.action
        def tick(self):
            self.count += 1
            return 0 // (50_000 - self.count)

    class Real:
        def reset(self): ...

        def tick(self):
            return 0

    with pytest.raises(ModelError, match="ZeroDivisionError"):
        statewalk.run(Late, Real(), online=True, steps=50_001, reset=False)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({}, "no values for its parameter 'key'"),
        ({"key": [1], "kye": [1]}, "no parameter 'kye'"),
        ({"key": "abc"}, "cannot take the values of 'key' from 'abc'"),
        ({"key": int}, "cannot take the values of 'key' from int"),
        ({"key": []}, "no values for 'key'"),
        ({"key": [1], "raises": "KeyError"}, "no class of exception"),
    ],
)
def test_a_wrong_declaration_is_explained(values, words):
    class Wrong:
        @statewalk.action(**values)
        def get(self, key): ...

    with pytest.raises(ModelError, match=words) as caught:
        statewalk.check(Wrong)
    assert caught.value.where.line == Wrong.get.__code__.co_firstlineno


def test_a_call_that_never_ends_is_a_mistake():
    class Spinning:
        @statewalk.action
        def spin(self):
            while True:
                self.turned = True

    with pytest.raises(ModelError, match="spin has not ended after"):
        statewalk.check(Spinning)


@pytest.mark.parametrize("wrap", [staticmethod, classmethod, property])
def test_no_marked_method_is_left_out_in_silence(wrap):
    class Wrapped(Cache):
        size = wrap(statewalk.action(lambda self: 0))

    with pytest.raises(ModelError, match=f"Wrapped.size is marked .* a {wrap.__name__}"):
        statewalk.check(Wrapped)
