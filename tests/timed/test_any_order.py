"""Replies that may come in any order, in models with no timers."""

from itertools import permutations

import pytest

import statewalk


class Replying:
    def __init__(self, reply):
        self.reply = reply

    def reset(self):
        pass

    def step(self, symbol, /, **args):
        return self.reply


def model_giving(output, **variables):
    builder = statewalk.ModelBuilder(initial="up").transition("up", "go", "up", output=output)
    for name, value in variables.items():
        builder.variable(name, value)
    return builder.build()


@pytest.mark.parametrize("variables", [{}, {"n": 0}])
def test_every_order_passes_and_nothing_else(tmp_path, variables):
    model = model_giving(statewalk.unordered("aab"), **variables)
    statewalk.save_suite(statewalk.generate(model), stored := tmp_path / "suite.jsonl")
    for order in set(permutations("aab")):
        assert statewalk.run(stored, Replying(list(order)))
    for wrong in ("ab", "abb", "aabb", "aac", ""):
        assert not statewalk.run(stored, Replying(list(wrong)))


def test_a_table_keeps_its_complete_suite():
    assert "behaves exactly" in statewalk.generate(model_giving({"any_order": [*"ab"]})).guarantee


def test_two_states_are_not_told_apart_by_a_reply_that_fits_both():
    builder = statewalk.ModelBuilder(initial="s")
    builder.transition("s", "go", "t", output={"any_order": ["a", "b"]})
    model = builder.transition("t", "go", "s", output=["a", "b"]).build()
    assert statewalk.run(model, Replying(["a", "b"]), method="cover")
    assert not statewalk.run(model, Replying(["b", "a"]), method="cover")
    assert "behaves exactly" not in statewalk.generate(model).guarantee


def test_a_reply_that_fits_two_patterns_goes_to_the_one_that_needs_it():
    model = model_giving({"any_order": ["id(_)", "id(n)"]}, n=7)
    assert statewalk.run(model, Replying([("id", 7), ("id", 8)]), method="cover")
    assert statewalk.run(model, Replying([("id", 8), ("id", 7)]), method="cover")
    assert not statewalk.run(model, Replying([("id", 8), ("id", 9)]), method="cover")


@pytest.mark.parametrize("suffix", ["yaml", "csv", "dot", "mmd"])
def test_it_survives_conversion(tmp_path, suffix):
    model = model_giving({"any_order": ["b", "a"]})
    statewalk.save(model, path := tmp_path / f"model.{suffix}")
    assert statewalk.load(path).digest == model.digest
