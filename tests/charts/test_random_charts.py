"""The interpreter against the specification's algorithm, and the search against brute force."""

from contextlib import suppress
from random import Random

import pytest

import statewalk
from statewalk import ModelError
from statewalk.model.semantics import Action
from tests.charts.oracle import NeverSettlesError, Oracle
from tests.charts.random_charts import as_scxml, random_chart


@pytest.mark.parametrize("seeds", [range(first, first + 30) for first in range(0, 150, 30)])
def test_each_step_is_the_specifications(load_text, seeds):
    compared = 0
    for seed in seeds:
        top, random = random_chart(seed), Random(seed)
        with suppress(NeverSettlesError):
            oracle, model = Oracle(top), load_text(".scxml", as_scxml(top))
            semantics, at = model.semantics, model.semantics.initial
            for event in random.choices(model.inputs, k=30):
                oracle.send(event)
                outcomes = semantics.step(at, Action(event))
                at, reply, _ = outcomes[0] if outcomes else (at, None, ())
                assert len(outcomes) < 2
                assert (reply or "") == ", ".join(oracle.said), seed
                assert semantics.state(at) == ", ".join(oracle.leaves), seed
                assert semantics.variables(at)["x"] == str(oracle.x), seed
                compared += 1
    assert compared > 400


def test_the_search_by_regions_finds_what_the_whole_product_has(load_text, monkeypatch):
    def goals(model, most_nodes):
        monkeypatch.setattr("statewalk.covering.charts._MOST_NODES_TOURED", most_nodes)
        details = statewalk.generate(model, effort="high").details
        derived = [details.get(kind) for kind in ("pairs", "false_guards")]
        return details["covered"], details["unreachable"], derived

    monkeypatch.setattr("statewalk.covering.charts._Search._solved", lambda *_: [])
    monkeypatch.setattr("statewalk.covering.tours._MOST_ROUNDS", 1)
    monkeypatch.setattr("statewalk.covering.tours.MOST_GOALS", 0)
    with_pairs = 0
    for seed in range(40):
        with suppress(ModelError):  # some never come to rest
            model = load_text(".scxml", as_scxml(random_chart(seed, size=8, coupling=0.25)))
            whole = goals(model, 10**9)
            assert goals(model, 0) == whole, seed
            with_pairs += bool(whole[2][0])
    assert with_pairs > 5
