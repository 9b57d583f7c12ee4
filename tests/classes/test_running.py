"""A class as the model of a run."""

from collections import UserList

import pytest

import statewalk
from statewalk.calls.load import as_model
from statewalk.model.semantics import Action
from tests.classes.models import Cache, RealCache, RealShop, Shop
from tests.report.support import suite_of


def test_each_path_and_kind_of_reply_is_covered():
    suite = statewalk.generate(Cache)
    assert suite.guarantee.startswith("Covers all 5 transitions in the fewest steps possible")
    assert sorted(suite.details["covered"]) == [
        "get (models.py:24) raises KeyError",
        "get (models.py:24-25) gives int",
        "oldest (models.py:29-30) gives str",
        "put (models.py:17-19) gives None",
        "put (models.py:17-20) gives None",
    ]
    assert statewalk.run(suite, RealCache(), min_coverage=100)


@pytest.mark.parametrize("isolate", [False, True])
def test_text_is_not_a_number(isolate):
    assert statewalk.run(Cache, RealCache(), isolate=isolate)
    failure = statewalk.run(Cache, RealCache("text"), isolate=isolate).failures[0]
    assert failure.observed == repr(failure.expected)


def test_a_small_class_gets_a_complete_suite():
    suite = statewalk.generate(Cache, method="complete", effort="low")
    assert "at most 31 states" in suite.guarantee
    assert statewalk.run(suite, RealCache()).guaranteed
    assert not statewalk.run(suite, RealCache("fifo"))


@pytest.mark.parametrize("ids", ["rising", "reused"])
@pytest.mark.parametrize("options", [{}, {"online": True, "steps": 300}, {"isolate": True}])
def test_ids_are_kept_and_sent_back(ids, options):
    result = statewalk.run(Shop, RealShop(ids), min_coverage=100, **options)
    assert result, result


def test_an_id_that_is_in_use_is_a_failure():
    failure = statewalk.run(Shop, RealShop("by size"), online=True).failures[0]
    assert failure.inputs == ("create", "create", "delete", "create")
    assert "the new id 2 is in use already" in failure.observed


def test_an_id_has_its_type():
    assert "the new id is '1'" in statewalk.run(Shop, RealShop("text")).failures[0].observed


def test_failures_that_differ_only_in_their_values_are_one_fault():
    tests = (
        [Action("put", {"key": key, "value": value}), Action("get", {"key": key})]
        for key, value in [("a", 1), ("b", 2)]
    )
    result = statewalk.run(suite_of(as_model(Cache), *tests), RealCache("text"))
    assert [fault.count for fault in result.failures] == [2]


class Row:
    def __init__(self):
        self.items = [1, 2]

    @statewalk.action()
    def __iter__(self):
        return iter(self.items)

    @statewalk.action()
    def __reversed__(self):
        return reversed(self.items)

    @statewalk.action()
    def copy(self):
        return self.items.copy()


def test_a_library_sequence_needs_no_wrapper():
    assert statewalk.run(Row, lambda: UserList([1, 2]), method="cover")
    assert not statewalk.run(Row, lambda: UserList([2, 1]), method="cover")


def test_a_parameter_that_the_library_names_otherwise():
    class Model:
        @statewalk.action(value=[1])
        def append(self, value):
            pass

    with pytest.raises(statewalk.StatewalkError, match=r"parameters as in append\(item\)"):
        statewalk.run(Model, lambda: UserList(), method="cover")
