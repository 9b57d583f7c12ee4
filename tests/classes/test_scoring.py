"""`score` and `select` for classes."""

import sys

import statewalk
from statewalk import Test
from statewalk.model.guarantees import NO_GUARANTEE
from statewalk.model.suite import ListedTests
from tests.classes.models import Shop


class Counter:
    def __init__(self):
        self.count, self.spare = 0, 0

    @statewalk.action
    def up(self):
        self.count += 1
        self.spare = 0

    @statewalk.action
    def drain(self):
        was_many = self.count > 2
        while self.count:
            self.count -= 1
        return was_many


def suite_of(*tests):
    return statewalk.Suite(
        ListedTests(Test(tuple(x.split())) for x in tests), "given", NO_GUARANTEE
    )


def test_a_class_with_no_table_is_scored_on_changes_to_its_code():
    weak = suite_of("up drain")
    scores = statewalk.score(Counter, weak, kill=True, effort="low")
    faults = scores.suites[0].faults
    assert (faults.overall[:2], faults.undecided) == ((2, 8), 2)  # both endless loops are caught
    assert [each.description for each in faults.survivors] == [
        "in drain, `self.count > 2` becomes `self.count >= 2`",
        "in drain, `2` becomes `3`",
        "in up, `self.count += 1` is left out",
        "in up, `1` becomes `2`",
        "in up, `self.spare = 0` is left out (undecided: it may be equivalent)",
        "in up, `0` becomes `1` (undecided: it may be equivalent)",
    ]
    both = statewalk.Suite(ListedTests([*weak, *scores.killing_tests]), "given", NO_GUARANTEE)
    assert statewalk.score(Counter, both, effort="low").suites[0].faults.overall[:2] == (6, 8)


class Retrying:
    def __init__(self):
        self.count, self.sent = 0, 0

    @statewalk.action
    def send(self):
        self.count += 1
        try:
            while self.sent < self.count:
                self.sent += 1
        except Exception:
            return


class Quitting:
    def __init__(self):
        self.count = 0

    @statewalk.action
    def up(self):
        self.count += 1
        if self.count < 1:
            sys.exit()


def surviving(model, test):
    faults = statewalk.score(model, suite_of(test), effort="low").suites[0].faults
    return " ".join(each.description for each in faults.survivors)


def test_an_endless_loop_is_caught_though_the_class_handles_every_exception():
    assert "`self.sent += 1` is left out" not in surviving(Retrying, "send")


def test_a_mutant_that_exits_is_caught():
    assert "`self.count += 1` is left out" not in surviving(Quitting, "up")


def test_select_keeps_the_tests_that_catch_most():
    chosen = statewalk.select(Counter, suite_of("up", "up up up drain", "drain"), budget=4)
    assert chosen.order == (1,) and "of the class's 8 mutants" in chosen.suite.guarantee


def test_ids_and_patterns_catch_nothing_by_themselves():
    faults = statewalk.score(Shop, statewalk.generate(Shop), effort="low").suites[0].faults
    assert [each.description for each in faults.survivors] == [
        "in delete, `self.gone = [id]` is left out (undecided: it may be equivalent)"
    ]
    assert faults.overall.caught == 2
