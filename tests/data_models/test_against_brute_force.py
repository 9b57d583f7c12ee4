"""Each claim of a suite, held against a search of every configuration with every argument."""

from dataclasses import replace
from itertools import pairwise

import pytest

import statewalk
from benchmarks.data_models import connection_protocol, korel_atm
from statewalk.covering.feasibility import FeasibilityMeasure, Penalties
from statewalk.model.expressions.domains import domain_of
from tests.data_models.reference import BruteForce, small_model
from tests.support import CORPUS, EXAMPLES, needs_corpus


def lengths_of(suite):
    return {goal: len(path["transitions"]) for goal, path in suite.details["paths"].items()}


@pytest.mark.parametrize("seed", [*range(10), 1042])
def test_random_models_agree_on_what_is_reachable_and_how_soon(seed):
    model = small_model(seed, final=seed % 3 == 0)
    brute = BruteForce(model)
    suite = statewalk.generate(model, effort="low")
    assert brute.covered_by(suite) == set(suite.details["covered"]) == brute.shortest().keys()
    assert suite.details["undecided"] == []
    assert suite.details["reasons"].keys() == set(suite.details["unreachable"])

    paths = statewalk.generate(model, method="mbfs", effort="low")
    assert brute.covered_by(paths) == brute.shortest().keys()
    assert lengths_of(paths) == brute.shortest()


@pytest.mark.parametrize("seed", range(100, 104))
def test_the_measure_picks_the_easiest_of_the_shortest(seed):
    model = small_model(seed)
    brute, measure = BruteForce(model), FeasibilityMeasure(model, Penalties())
    for goal, path in statewalk.generate(model, method="mbfs").details["paths"].items():
        if (length := len(path["transitions"])) <= 5:
            rivals = [each for each in brute.paths(length) if model.transition_id(each[-1]) == goal]
            assert path["feasibility"] == pytest.approx(min(map(measure.of, rivals)))


def test_a_suite_that_claims_the_fewest_steps_has_them():
    claims = 0
    for seed in range(200, 208):
        model = small_model(seed, final=seed % 2 == 0)
        suite, brute = statewalk.generate(model, effort="low"), BruteForce(model)
        if "fewest steps" in suite.guarantee and len(brute.depths()) < 60:
            claims += 1
            assert suite.steps == brute.fewest_steps(
                {t for test in suite for t in brute.walk(test)}
            )
    assert claims >= 2


@pytest.mark.parametrize("seed", [300, 302])
def test_pairs_agree(seed):
    model = small_model(seed)
    brute, name = BruteForce(model), model.transition_id
    possible = {
        f"{name(first)} then {name(second)}"
        for at in brute.depths()
        for first, after in brute.steps(at)
        for second, _ in brute.steps(after)
    }
    suite = statewalk.generate(model, cover="pairs", effort="low")
    taken = {f"{name(a)} then {name(b)}" for test in suite for a, b in pairwise(brute.walk(test))}
    assert taken == set(suite.details["covered"]) == possible


@pytest.mark.parametrize(
    "load",
    [
        pytest.param(lambda: korel_atm(CORPUS), id="korel", marks=needs_corpus),
        pytest.param(lambda: connection_protocol(CORPUS), id="scp", marks=needs_corpus),
        pytest.param(lambda: statewalk.load(EXAMPLES / "models" / "inres.yaml"), id="inres"),
    ],
)
def test_models_of_the_literature_are_covered_by_shortest_paths(load):
    model = load()
    if model.name == "inres":  # two values of the data do as well as 256
        few = {**model.parameters, "IDATreq": {"data": domain_of("0..1")}}
        shortest = BruteForce(replace(model, parameters=few)).shortest()
    else:
        shortest = BruteForce(model).shortest(limit=7)
    assert len(shortest) == model.transition_count
    assert BruteForce(model).covered_by(statewalk.generate(model)) == shortest.keys()
    paths = statewalk.generate(model, method="mbfs")
    assert lengths_of(paths) == shortest
    assert paths.details["not_proved_shortest"] == []


@needs_corpus
def test_korels_third_transition_has_the_path_of_the_paper():
    model = korel_atm(CORPUS)
    checked = statewalk.generate(model, method="mbfs")
    assert checked.details["paths"]["T3"]["transitions"] == ["T1", "T2", "T2", "T2", "T3"]
    unchecked = statewalk.generate(model, method="mbfs", conflict_check=False)
    assert unchecked.details["infeasible"]["T3"] == ["T1", "T3"]
    assert len(unchecked) + len(unchecked.details["infeasible"]) == 23
