from random import Random

import pytest

from statewalk import LimitError, ModelError, likeliest_products
from statewalk.algorithms.sat import OutOfEffortError
from statewalk.analyses.products.formats.spla import parse_spla
from statewalk.analyses.products.likeliest import Chances
from tests.products import naive
from tests.support import EXAMPLES


def by_product(result):
    return {frozenset(each.features): each.probability for each in result.products}


def cases(count):
    for seed in range(count):
        term = naive.random_term(Random(seed), prefixes=4 + seed % 2)
        yield parse_spla(naive.spla(term), "t.spla"), naive.products(term)


@pytest.mark.parametrize("method", ["exact", "exhaustive"])
def test_every_product_and_feature_has_the_probability_of_its_traces(method):
    losing = 0
    for model, expected in cases(150):
        if not expected:
            with pytest.raises(ModelError, match="no product"):
                likeliest_products(model, method=method)
            continue
        result = likeliest_products(model, top=99, method=method)
        assert result.optimal
        assert by_product(result) == pytest.approx(expected)
        assert result.total_probability == pytest.approx(sum(expected.values()))
        for name, chance in result.feature_probabilities.items():
            assert chance == pytest.approx(sum(p for on, p in expected.items() if name in on))
        best = likeliest_products(model, top=3, method=method).products
        assert [p.probability for p in best] == pytest.approx(sorted(expected.values())[:-4:-1])
        losing += sum(expected.values()) < 1
    assert losing > 20


@pytest.mark.parametrize("method", ["ants", "random"])
def test_walks_give_real_products_and_claim_no_proof(method):
    for model, expected in cases(25):
        if expected:
            result = likeliest_products(model, top=3, method=method)
            assert not result.optimal
            assert all(p == pytest.approx(expected[on]) for on, p in by_product(result).items())


def test_out_of_effort_the_bound_holds_and_a_proof_is_true(monkeypatch):
    def give_up(*_):
        raise OutOfEffortError

    monkeypatch.setattr(Chances, "_by_circuit", give_up)
    proofs = set()
    for model, expected in cases(100):
        if expected:
            result, best = likeliest_products(model), float(max(expected.values()))
            assert result.probability == pytest.approx(expected[frozenset(result.features)])
            assert result.bound >= best - 1e-12
            assert not result.optimal or result.probability == pytest.approx(best)
            proofs.add(result.optimal)
    assert proofs == {True, False}


def test_requires_merges_products_and_excludes_loses_probability():
    merged = likeliest_products(parse_spla("A requires B in A?0.6 & B?0.3", "t"), top=9)
    assert by_product(merged) == pytest.approx(
        {frozenset("AB"): 0.6, frozenset(): 0.28, frozenset("B"): 0.12}
    )
    lost = likeliest_products(parse_spla("A excludes B in A?0.6 & B?0.3", "t"))
    assert (lost.features, lost.probability, lost.total_probability) == (("A",), 0.42, 0.82)


@pytest.mark.parametrize("name", ["server.uvl", "server.spla"])
def test_the_server(name):
    result = likeliest_products(EXAMPLES / "products" / name, top=99)
    assert len(result.products) == 16
    assert result.probability == pytest.approx(0.6 * 0.7 * 0.75 * 0.8)


def test_probabilities_come_from_a_table_too(write):
    table = write("p.csv", "Wishes\n\nFeature;Probability\nMonitoring;90%\nNagios;1\nNewRelic;0,0")
    result = likeliest_products(EXAMPLES / "products/server.uvl", probabilities=table)
    assert "Nagios" in result.features
    assert result.probability == pytest.approx(0.6 * 0.7 * 0.9 * 0.8)


def test_a_tiny_probability_keeps_its_logarithm():
    model = parse_spla(" & ".join(f"F{number}?" for number in range(1200)), "t")
    result = likeliest_products(model)
    assert result.optimal
    assert result.products[0].log10_probability == pytest.approx(-1200 * 0.30103)


def test_brute_force_stops():
    model = parse_spla(" & ".join(f"F{number}?" for number in range(40)), "t")
    with pytest.raises(LimitError, match="exhaustive"):
        likeliest_products(model, method="exhaustive", effort="low")
