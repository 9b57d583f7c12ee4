"""Calls that a newcomer to the library makes, rightly and wrongly."""

import pytest

import statewalk
from statewalk import ModelBuilder, StatewalkError
from tests.support import EXAMPLES

ATM = EXAMPLES / "models" / "atm.yaml"


def loop():
    return ModelBuilder(initial="a").transition("a", "x", "a", output="ok")


def test_asserting_a_check_fails_on_a_model_with_an_error():
    assert statewalk.check(loop().build())
    assert not statewalk.check(loop().transition("unreached", "x", "a").build())


def test_goals_may_be_a_list():
    listed, joined = (statewalk.generate(ATM, cover=c) for c in (["states"], "states"))
    assert list(listed) == list(joined)


def test_a_list_of_inputs_is_several_inputs():
    assert loop().transition("a", ["y", "z"], "a").build().inputs == ("x", "y", "z")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: statewalk.generate(loop()), "Call its build"),
        (lambda: statewalk.check(loop()), "Call its build"),
        (lambda: statewalk.run(object(), ATM), "a model or its file is needed here, not object"),
        (lambda: statewalk.score(ATM, [["insert"]]), "a suite or its file is needed here"),
        (lambda: statewalk.load(None), "the path of a file"),
        (lambda: loop().transition("a", "y", ["a", "b"]), "one name"),
        (lambda: loop().transition("a", "y", "a", when=lambda: True), "text, not functions"),
    ],
)
def test_a_wrong_kind_of_argument_is_named(call, message):
    with pytest.raises(StatewalkError, match=message):
        call()
