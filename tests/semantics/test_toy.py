"""A new kind of model needs only a semantics: everything else is written against that."""

from dataclasses import dataclass

import pytest

import statewalk
from statewalk.model.semantics import Action, Options, Outcome, Semantics


@dataclass
class Stack(Semantics):
    """A configuration is the tuple of items."""

    capacity: float = 2
    initial = ()

    def actions(self, at):
        return Options(
            [Action("push", {"item": "a"}), Action("push", {"item": "b"}), Action("pop")]
        )

    def step(self, at, action):
        if action.input == "pop":
            if not at:
                return [Outcome(at, "empty", ("pop from empty",))]
            return [Outcome(at[:-1], at[-1], ("pop",))]
        if len(at) == self.capacity:
            return [Outcome(at, "full", ("push onto full",))]
        return [Outcome((*at, action.args["item"]), "ok", ("push",))]


class RealStack:
    def __init__(self, capacity=2, end=-1):
        self.capacity, self.end = capacity, end

    def reset(self):
        self.items = []

    def push(self, item):
        if len(self.items) == self.capacity:
            return "full"
        self.items.append(item)
        return "ok"

    def pop(self):
        return self.items.pop(self.end) if self.items else "empty"


QUEUE = 0


def test_it_is_checked():
    result = statewalk.check(Stack())
    assert (result.ok, result.deterministic, result.transitions) == (True, True, 4)
    assert "exhaustive: 7 configurations" in result.problems[0].message


def test_it_gets_the_shortest_covering_suite():
    suite = statewalk.generate(Stack())
    assert suite.guarantee.startswith("Covers all 4 transitions in the fewest steps possible")
    assert suite.steps == 5
    assert statewalk.run(suite, RealStack(), min_coverage=100)
    assert not statewalk.run(suite, RealStack(capacity=3))


def test_it_gets_a_complete_suite():
    suite = statewalk.generate(Stack(), method="complete")
    assert "at most 7 states" in suite.guarantee
    assert statewalk.run(suite, RealStack()).guaranteed
    assert not statewalk.run(suite, RealStack(end=QUEUE))
    assert statewalk.score(Stack(), suite).suites[0].mutation_score == 1


def test_it_is_walked_and_its_failures_are_shrunk():
    assert statewalk.run(Stack(), RealStack(), online=True, min_coverage=100)
    result = statewalk.run(Stack(), RealStack(end=QUEUE), online=True)
    assert result.failures[0].inputs == ("push", "push", "pop")
    assert result.failures[0].args[0] != result.failures[0].args[1]


def test_it_gets_a_report(tmp_path):
    page = tmp_path / "report.html"
    statewalk.run(Stack(), RealStack(end=QUEUE), method="complete", html=page)
    text = page.read_text()
    assert "Failed" in text and "transitions covered" in text and "<svg" in text


def test_with_no_bound_it_is_covered_but_has_no_complete_suite():
    endless = Stack(capacity=float("inf"))
    assert "not exhaustive" in statewalk.check(endless).problems[0].message
    assert "3 transitions that were found among" in statewalk.generate(endless).guarantee
    with pytest.raises(statewalk.LimitError, match="unfolds to more than"):
        statewalk.generate(endless, method="complete")
