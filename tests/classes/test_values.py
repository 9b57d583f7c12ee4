"""Snapshots against `deepcopy`, and the comparison of replies."""

import pickle
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from copy import deepcopy
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from http import HTTPStatus
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statewalk import ANY, ModelError, about, one_of, such_that, unordered
from statewalk.model.structures import parsed, shown, structure
from statewalk.semantics.classes.patterns import difference
from statewalk.semantics.classes.snapshots import restored, snapshot

Pair = namedtuple("Pair", "left right")
Color = Enum("Color", "RED BLUE")


@dataclass
class Box:
    content: object


@dataclass(frozen=True, slots=True)
class Sealed:
    content: object


ATOMS = st.sampled_from(
    [0, 1, -1, True, False, 1.0, "1", "", b"1", None, Color.RED, Decimal(1), date(2020, 1, 2)]
)


def holding(inner):
    return st.one_of(
        *(st.lists(inner, max_size=3).map(kind) for kind in (list, tuple, deque)),
        *(
            st.dictionaries(ATOMS, inner, max_size=3).map(kind)
            for kind in (dict, OrderedDict, lambda items: defaultdict(list, items))
        ),
        st.lists(st.integers(0, 3)).map(Counter),
        st.sets(st.integers(0, 3)),
        *(inner.map(kind) for kind in (Box, Sealed)),
        st.builds(Pair, inner, inner),
    )


VALUES = st.recursive(ATOMS | st.just(Fraction(1, 3)), holding, max_leaves=4)
QUICK = settings(max_examples=80, derandomize=True, database=None, deadline=None)


@QUICK
@given(VALUES, VALUES)
def test_a_snapshot_is_a_deep_copy_that_can_be_compared(value, other):
    taken = snapshot(value, {})
    assert repr(restored(taken, [])) == repr(deepcopy(value))
    assert hash(snapshot(restored(taken, []), {})) == hash(taken)
    assert (snapshot(other, {}) == taken) == (repr(other) == repr(value))


def test_an_object_that_is_held_twice_stays_one():
    box = Box([])
    box.content.append(box)
    first, table = restored(snapshot([box, {"key": box}], {}), [])
    assert first is table["key"] is first.content[0] is not box


@QUICK
@given(VALUES, VALUES)
def test_a_reply_fits_itself_however_it_travels(value, other):
    expected = structure(value)
    assert difference(expected, structure(pickle.loads(pickle.dumps(expected)))) is None
    assert difference(expected, parsed(shown(expected)), "text") is None
    if difference(expected, structure(other)) is None:
        assert sorted(shown(expected)) == sorted(shown(structure(other)))


@pytest.mark.parametrize(
    ("expected", "reply", "told"),
    [
        (1, "1", "'1', not 1"),
        (1, True, "True, not 1"),
        (1, 1.0, "1.0, not 1"),
        ([1], (1,), "(1,), not [1]"),
        ({1: 2}, {True: 2}, "at [1]: nothing, not 2"),
        ({"a": [Box(1)]}, {"a": [Box(2)]}, "at ['a'][0].content: 2, not 1"),
        ([1], [1, 2], "at [1]: unexpected 2"),
        (Box(1), Sealed(1), "Sealed(content=1), not Box(content=1)"),
        (unordered([1, 1]), [1], "it lacks 1"),
        (unordered([[1], [2]]), [[2], [3]], "at [1][0]: 3, not 1"),
        (ANY, KeyError(), "raises KeyError, not ANY"),
        (such_that(int), True, "True, not such_that(int)"),
        (such_that(lambda x: x > 0), None, "None, not such_that(...)"),
        (one_of(1, 2), 3, "3, not one_of(1, 2)"),
        (KeyError(), LookupError(), "raises LookupError, not raises KeyError"),
        (LookupError(), KeyError(), None),
        ({"a": 1, "b": ANY}, OrderedDict(b=[], a=1), None),
        (200, HTTPStatus.OK, None),
        (about(0.3), 0.1 + 0.2, None),
        (such_that(lambda box: box.content == 1), Box(1), None),
    ],
)
def test_the_first_difference_is_told(expected, reply, told):
    found = difference(structure(expected), structure(reply))
    assert (found and str(found)) == told


@QUICK
@given(st.lists(st.sets(st.integers(0, 3)), max_size=4), st.lists(st.integers(0, 3), max_size=4))
def test_unordered_patterns_are_paired_off_whenever_they_can_be(allowed, items):
    possible = len(allowed) == len(items) and any(
        all(map(set.__contains__, allowed, order)) for order in permutations(items)
    )
    expected = unordered(such_that(each.__contains__) for each in allowed)
    assert (difference(expected, items) is None) == possible


def test_a_reply_may_hold_itself():
    box = Box([])
    box.content.append(box)
    assert shown(structure(box)) == "Box(content=[...])"
    assert difference(structure(box), parsed("Box(content=[...])"), "text") is None


def test_a_typo_in_a_predicate_is_the_models_mistake():
    with pytest.raises(ModelError, match="AttributeError while it judged the reply 1"):
        difference(such_that(lambda value: value > Box(0).contnet), 1)
    assert difference(such_that(lambda value: value.content), 1)
