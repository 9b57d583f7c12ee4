from collections import defaultdict
from itertools import product as cross
from math import prod
from random import Random

import pytest

from statewalk import LimitError, ModelError, likeliest_products
from statewalk.algorithms.sat import OutOfEffortError
from statewalk.formats.features.spla import parse_spla
from statewalk.formats.features.uvl import parse_uvl
from statewalk.products.likeliest import Chances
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
    def give_up(_):
        raise OutOfEffortError

    monkeypatch.setattr(Chances, "_ordered_circuit", property(give_up))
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


def drawn_and_completed(diagram, chances):
    """The documented meaning: draw a tree, add what is required, lose what is not valid."""
    ways = []
    for _, children, kind, _, _ in diagram.groups:
        if kind == "optional":
            ways += ([({c}, chances[c]), (set(), 1 - chances[c])] for c in children)
        elif kind == "alternative":
            ways.append([({c}, 1 / len(children)) for c in children])
        else:
            ways.append([(set(children), 1)])
    brings = [text.split(" => ") for text, _ in diagram.constraints if "=>" in text]
    brings += diagram.parents.items()
    brings += [(p, c) for p, cs, _, least, _ in diagram.groups if least == len(cs) for c in cs]
    found = defaultdict(float)
    for draw in cross(*ways):
        picked, on = set().union(*(names for names, _ in draw)), {"F0"}
        for name in diagram.names[1:]:
            if name in picked and diagram.parents[name] in on:
                on.add(name)
        while new := {b for a, b in brings if a in on} - on:
            on |= new
        if diagram.is_valid(on):
            found[frozenset(on)] += prod(chance for _, chance in draw)
    return found


def test_a_diagram_keeps_its_products_and_follows_the_documented_meaning():
    for seed in range(120):
        random = Random(seed)
        diagram = naive.Diagram(random, 7, algebraic=True)
        optional = [c for _, cs, kind, _, _ in diagram.groups if kind == "optional" for c in cs]
        chances = {name: random.randint(1, 9) / 10 for name in optional}
        model = parse_uvl(
            diagram.uvl({n: f" {{probability {p}}}" for n, p in chances.items()}), "d"
        )
        for method in ["exact", "exhaustive"][: 1 + (seed < 20)] if diagram.products() else ():
            found = by_product(likeliest_products(model, top=999, method=method))
            assert found.keys() == set(diagram.products())
            assert found == pytest.approx(drawn_and_completed(diagram, chances))


@pytest.mark.parametrize("name", ["server.uvl", "server.spla"])
def test_the_server(name):
    result = likeliest_products(EXAMPLES / "products" / name, top=99)
    assert len(result.products) == 16
    assert result.probability == pytest.approx(0.6 * 0.7 * 0.75 * 0.8)


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("or\n   A\n   B", "the or group under 'R' has no meaning"),
        ("[0..1]\n   A\n   B", r"the \[0..1\] group under 'R' has no meaning"),
        ("optional\n   A\n   B\nconstraints\n A | B", r":7: the constraint A \| B has no meaning"),
        ("alternative\n   A {probability 0.5}\n   B {probability 0.2}", "add up to 0.7, not 1"),
    ],
)
def test_what_has_no_meaning_is_refused_by_name(tail, message):
    with pytest.raises(ModelError, match=message):
        likeliest_products(parse_uvl(f"features\n R\n  {tail}", "m.uvl"))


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
