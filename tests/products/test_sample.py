import csv
from itertools import combinations
from math import prod
from random import Random

import numpy as np
import pytest

from statewalk import (
    FileError,
    LimitError,
    OptionError,
    likeliest_products,
    measure_sample,
    sample_products,
)
from statewalk.algorithms.cnf import Cnf
from statewalk.algorithms.covering_arrays.arrays import cover, covering_array
from statewalk.algorithms.covering_arrays.construction import construct
from statewalk.algorithms.rng import new_rng
from statewalk.analyses.products.formats.models import read_feature_model
from statewalk.analyses.products.formats.spla import parse_spla
from statewalk.analyses.products.formats.uvl import parse_uvl
from tests.products import naive
from tests.support import CORPUS, EXAMPLES, needs_corpus

SERVER = EXAMPLES / "products/server.uvl"


def shown(products, names, strength):
    settings = ([(name, name in product) for name in names] for product in products)
    return {each for setting in settings for each in combinations(setting, strength)}


def assert_exclusive(interactions, products):
    homes = [
        {
            product
            for product in products
            if all((name in product) == on for name, on in each.items())
        }
        for each in interactions
    ]
    assert all(homes)
    assert all(first.isdisjoint(second) for first, second in combinations(homes, 2))


@pytest.mark.parametrize("strength", [1, 2, 3])
def test_samples_are_valid_and_show_every_interaction_of_every_product(strength):
    for seed in range(40):
        random = Random(seed)
        if seed % 4:
            diagram = naive.Diagram(random, 9)
            model, products = parse_uvl(diagram.uvl(), "d"), diagram.products()
        else:
            term = naive.random_term(random)
            model, products = parse_spla(naive.spla(term), "t"), list(naive.products(term))
        if not products:
            continue
        size = min(strength, len(model.features))
        possible = shown(products, model.features, size)
        whole = sample_products(model, strength=strength, seed=seed, effort="low")
        capped = sample_products(model, strength=strength, budget=2, effort="low")
        assert shown(whole.products, model.features, size) == possible
        assert len(capped.cells) <= 2
        for result in whole, capped:
            assert set(result.products) <= set(products)
            assert result.interactions == len(possible)
            assert 1 <= result.lower_bound == len(result.exclusive) <= len(whole.cells)
            assert_exclusive(result.exclusive, products)
            assert result.covered == len(shown(result.products, model.features, size))


def test_formulas_that_defeat_propagation_are_covered_too(monkeypatch):
    monkeypatch.setenv("STATEWALK_JIT", "always")
    assignments = np.arange(1 << 12)[:, None] >> np.arange(12) & 1 > 0
    values = [sign * variable for variable in range(1, 13) for sign in (1, -1)]
    for seed in range(25):
        random = Random(seed)
        clauses = [random.sample(values, 3) for _ in range(40)]
        holds = [np.any([assignments[:, abs(x) - 1] == (x > 0) for x in c], 0) for c in clauses]
        solutions = {frozenset(row.nonzero()[0]) for row in assignments[np.all(holds, 0)]}
        if solutions:
            covering = cover(Cnf(12, clauses), values, 3)
            rows = {frozenset(row.nonzero()[0]) for row in covering.rows}
            exclusive = [{abs(x) - 1: x > 0 for x in each} for each in covering.exclusive.tolist()]
            assert_exclusive(exclusive, solutions)
            assert rows <= solutions
            assert shown(rows, range(12), 3) == shown(solutions, range(12), 3)


@pytest.mark.parametrize(
    ("sizes", "strength", "rows"),
    [([3] * 4, 2, 9), ([2] * 10, 2, 6), ([2, 3, 1, 4], 2, 12), ([3, 2], 1, 3), ([3, 2], 3, 6),
     ([2] * 5, 4, 16), ([1, 1, 1], 2, 1)],
)  # fmt: skip
def test_unconstrained_arrays_reach_the_known_optimum(sizes, strength, rows):
    array = covering_array(sizes, strength)
    assert len(array) == rows
    for chosen in combinations(range(len(sizes)), min(strength, len(sizes))):
        assert len(np.unique(array[:, chosen], axis=0)) == prod(sizes[each] for each in chosen)


def test_the_search_stops_at_the_lower_bound(monkeypatch):
    monkeypatch.setattr("statewalk.algorithms.covering_arrays.arrays.shrink", None)
    result = sample_products(parse_spla("(A | B | C | D) & (E | F | G) & H?", "t"), effort="high")
    assert len(result.cells) == result.lower_bound == 12


def test_invalid_pairs_that_propagation_misses_are_learnt():
    # A and B exclude each other only by cases on C; the literal 2 * variable + 1 is "on".
    clauses = [[0, 2, 4], [0, 2, 5]]
    nothing = np.zeros((0, 6), dtype=np.bool_), np.zeros((0, 2), dtype=np.int32)
    construct(clauses, np.arange(6, dtype=np.int32), *nothing, new_rng(0))
    assert [sorted(clause) for clause in clauses[2:]] == [[0, 2]]


def test_compiled_and_interpreted_give_the_same_rows(monkeypatch):
    samples = []
    for policy in "always", "never":
        monkeypatch.setenv("STATEWALK_JIT", policy)
        samples.append([sample_products(SERVER, budget=rows).cells.tolist() for rows in (3, None)])
    assert samples[0] == samples[1]


def test_a_budget_counts_the_pairs_of_core_and_equivalent_features_too():
    first, second = sample_products(parse_spla("R; (A? & B? & C? & D?)", "t"), budget=2).products
    assert first ^ second == set("ABCD")


def test_tested_products_stay_first_and_are_added_to(tmp_path):
    first = sample_products(SERVER, max_products=2)
    first.save(tmp_path / "tested.csv")
    measured = measure_sample(SERVER, tmp_path / "tested.csv")
    assert (measured.covered, measured.interactions) == (first.covered, 229)
    more = sample_products(SERVER, tested=tmp_path / "tested.csv")
    assert (more.products[:2], more.tested, more.covered) == (first.products, 2, 229)
    assert 2 < 2 + len(more.exclusive) == more.lower_bound <= len(more.cells)
    products = {frozenset(p.features) for p in likeliest_products(SERVER, top=16).products}
    assert_exclusive(more.exclusive, products - set(first.products))
    kept = shown(first.products, more.model.features, 2)
    assert kept.isdisjoint(tuple(each.items()) for each in more.exclusive)
    assert measured.lower_bound == len(sample_products(SERVER).cells)
    capped = sample_products(SERVER, tested=tmp_path / "tested.csv", budget=3)
    assert capped.products[:2] == first.products
    assert first.covered < capped.covered < 229
    with pytest.raises(OptionError, match="at least 2"):
        sample_products(SERVER, tested=tmp_path / "tested.csv", budget=1)


def test_a_users_sample_may_be_a_grid_of_crosses_without_the_decided_features(write):
    grid = "Our runs\nConfiguration;apache;MySQL;Nagios;NewRelic;Production;Note\n"
    grid += "0;x;x;;;x;ok\n1;;;;X;\n"
    result = measure_sample(SERVER, write("s.csv", grid + "2;;;;;x\n"))
    assert [sorted(p & {"Nginx", "Monitoring"}) for p in result.products] == [
        [],
        ["Monitoring", "Nginx"],
    ]
    assert [row.line for row in result.invalid] == [5]
    with pytest.raises(FileError, match=r"(?s)s.csv:5: this row is not a valid.*Production"):
        sample_products(SERVER, tested=write("s.csv", grid + "2;;;;;x\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Apache,MySQL\n1,1", ":2: the row leaves open whether the product has"),
        ("Apache,MySQL\n1,2", ":2: 'MySQL' must be 1 or 0, not '2'"),
        ("Apache,MySQL\n0,1\n1,", ":3: 'MySQL' is empty"),
        ("Apache,MySLQ\n1,1", "(?s):1: there is no feature 'MySLQ'.*Did you mean 'MySQL'"),
    ],
)
def test_an_unclear_sample_is_refused(write, text, message):
    with pytest.raises((FileError, OptionError), match=message):
        measure_sample(SERVER, write("s.csv", text))


def test_ordering(write):
    table = write("c.csv", "feature,cost\nApache,1\nMySQL,2\nNagios,4\nProduction,undefined")
    prices = {"Apache": 1, "MySQL": 2, "Nagios": 4, "Production": float("inf")}
    products = sample_products(SERVER, order="cost", costs=table).products
    costs = [sum(prices.get(name, 0) for name in product) for product in products]
    assert costs == sorted(costs) != costs[::-1]

    known = {
        frozenset(p.features): p.probability for p in likeliest_products(SERVER, top=16).products
    }
    chances = [known[product] for product in sample_products(SERVER, order="probability").products]
    assert chances == sorted(chances, reverse=True) != chances[::-1]


def test_too_many_interactions_are_refused_at_once():
    model = parse_uvl("features\n R\n  optional" + "".join(f"\n   F{n}" for n in range(2500)), "m")
    with pytest.raises(LimitError, match="Lower --strength"):
        sample_products(model, strength=3)


@needs_corpus
@pytest.mark.parametrize("name", ["eshop", "uclibc"])
def test_real_models_need_no_more_rows_than_yasa(name):
    with open(CORPUS.parent / "peers/pairwise.tsv") as file:
        peer = next(row for row in csv.DictReader(file, delimiter="\t") if row["model"] == name)
    model = read_feature_model(CORPUS / f"features/dimacs/{name}.dimacs")
    rows = sample_products(model, effort="low").cells
    has = np.hstack([rows, ~rows]).astype(np.float32)
    assert np.triu(has.T @ has > 0, 1).sum() == int(peer["valid_pairs"])
    assert len(rows) <= int(peer["yasa_rows"])
    for condition, _ in model.constraints:
        assert np.any([rows[:, abs(x) - 1] == (x > 0) for x in condition.operands], 0).all()
