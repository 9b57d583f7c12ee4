from itertools import permutations
from random import Random

import pytest

from statewalk import AdapterError, ModelError, OptionError, cheapest_product
from statewalk.algorithms.cnf import Cnf
from statewalk.analyses.products.formats.spla import parse_spla
from statewalk.analyses.products.formats.uvl import parse_uvl
from statewalk.analyses.products.maxsat import minimise
from tests.products import naive
from tests.support import CORPUS, EXAMPLES, needs_corpus

SERVER = EXAMPLES / "products/server.uvl"
SERVER_COSTS = f"{EXAMPLES}/products/server_costs.py:cost"


def cost_along(trace, price):
    trace = tuple(dict.fromkeys(trace))
    steps = [price(trace[:place], feature) for place, feature in enumerate(trace)]
    return None if None in steps else sum(steps)


def assert_cheapest(model, traces, price, **options):
    totals = {tuple(dict.fromkeys(trace)): cost_along(trace, price) for trace in traces}
    if not (defined := [total for total in totals.values() if total is not None]):
        with pytest.raises((ModelError, OptionError), match=r"no product|undefined"):
            cheapest_product(model, **options)
        return
    result = cheapest_product(model, **options)
    assert (result.cost, result.bound, result.optimal) == (min(defined), min(defined), True)
    assert sum(result.costs.values()) == result.cost
    if result.order is None:
        assert any(set(t) == set(result.features) and c == result.cost for t, c in totals.items())
    else:
        assert totals[result.order] == result.cost


def orders(diagram):
    for product in diagram.products():
        for order in permutations(sorted(product - {"F0"})):
            if all(diagram.parents[name] in ("F0", *order[:at]) for at, name in enumerate(order)):
                yield ("F0", *order)


@pytest.mark.parametrize("method", ["exact", "exhaustive"])
@pytest.mark.parametrize("sees", [len, sorted, None], ids=["size", "set", "order"])
def test_a_term_with_a_cost_function_agrees_with_all_its_traces(method, sees):
    def price(before, feature):
        seen = (sees or list)(before)
        return Random(f"{seen} {feature}").choice([0, 1, 2, 3, 5, 8, 13, None])

    def function(before, feature):
        return price(before if sees else before.order, feature)

    for seed in range(40):
        term = naive.random_term(Random(seed))
        model = parse_spla(naive.spla(term), "t")
        wanted = model.features[: seed % 2]
        traces = [trace for trace, _ in naive.traces(term) if set(wanted) <= set(trace)]
        assert_cheapest(model, traces, price, costs=function, including=wanted, method=method)


def test_a_term_with_plain_costs_agrees_with_all_its_traces(write):
    for seed in range(60):
        random = Random(seed)
        model = parse_spla(naive.spla(term := naive.random_term(random)), "t")
        prices = {name: random.randint(-4, 9) / 4 for name in model.features}
        table = write("c.csv", "feature,cost\n" + "".join(f"{n},{c}\n" for n, c in prices.items()))
        traces = [trace for trace, _ in naive.traces(term)]
        assert_cheapest(model, traces, lambda _, name, prices=prices: prices[name], costs=table)


@pytest.mark.parametrize("method", ["exact", "exhaustive"])
def test_a_diagram_with_a_table_of_cases_agrees_with_all_its_orders(write, method):
    for seed in range(100):
        random = Random(seed)
        diagram, cases = naive.Diagram(random, 6), {}
        for _ in range(random.randint(1, 20)):
            feature, *others = random.sample(diagram.names, random.randint(1, 3))
            after = frozenset((name, random.random() < 0.6) for name in others)
            cases[feature, after] = random.choice([*range(12), None])

        def price(before, feature, cases=cases):
            applying = [
                (len(after), cost)
                for (name, after), cost in cases.items()
                if name == feature and all((other in before) == has for other, has in after)
            ]
            return max(applying, key=lambda case: case[0], default=(0, 0))[1]

        rows = [
            f"{name},{' & '.join('!' * (not has) + other for other, has in after)},"
            f"{'undefined' if cost is None else cost}"
            for (name, after), cost in cases.items()
        ]
        table = write("c.csv", "\n".join(["feature,after,cost", *rows]))
        model = parse_uvl(diagram.uvl(), "d")
        assert_cheapest(model, orders(diagram), price, costs=table, method=method)


@pytest.mark.parametrize("name", ["server.uvl", "server.spla"])
@pytest.mark.parametrize(
    ("wanted", "cost"), [((), 1.0), ("Monitoring", 2.1), ("Nagios", 2.2), ("Production", 2.1)]
)
def test_the_published_costs_of_the_server(name, wanted, cost):
    result = cheapest_product(SERVER.with_name(name), including=wanted, costs=SERVER_COSTS)
    assert (result.cost, result.optimal) == (cost, True)


@pytest.mark.parametrize("name", ["server.uvl", "server.spla"])
@pytest.mark.parametrize("method", ["ants", "random"])
def test_walks_find_a_real_order_and_claim_no_proof(name, method):
    table = SERVER.with_name("server_costs.csv")
    result = cheapest_product(
        SERVER.with_name(name), including="Nagios", costs=table, method=method
    )
    assert (result.cost, result.optimal, result.bound) == (5, False, None)
    assert result.order.index("Database") < result.order.index("Nagios")


def test_out_of_effort_the_search_gives_its_best_and_a_bound():
    names = [f"F{number}" for number in range(24)]
    model = parse_uvl("features\n R\n  mandatory\n   " + "\n   ".join(names), "m")
    result = cheapest_product(model, costs=lambda before, _: len(before), effort="low")
    assert not result.optimal
    assert 0 < result.bound < result.cost == sum(range(25))


def test_out_of_effort_the_solver_gives_its_best_and_a_bound():
    random = Random(0)
    edges = [random.sample(range(1, 61), 2) for _ in range(200)]
    costs = {vertex: random.randint(1, 50) for vertex in range(1, 61)}
    best = minimise(Cnf(60, edges), costs, propagations=10**8)
    assert best.cost == best.bound
    for propagations in (1, 300, 1000):
        cut = minimise(Cnf(60, edges), costs, propagations=propagations)
        assert cut.bound <= best.cost <= cut.cost == sum(costs.get(x, 0) for x in cut.solution)
        assert cut.bound < cut.cost
        assert all(set(edge) & set(cut.solution) for edge in edges)


def test_free_features_are_left_out_unless_needed():
    model = parse_uvl("features\n R\n  optional\n   A\n   B\n   C\nconstraints\n A => B", "m")
    assert cheapest_product(model, including="A").features == ("R", "A", "B")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda before, _: -1, "gave -1 for 'Server'"),
        (lambda before, _: "3", "gave '3'"),
        (lambda before, _: 1 / 0, "ZeroDivisionError"),
        (lambda before, _: int("Ngnix" in before), "Did you mean 'Nginx'"),
    ],
)
def test_a_faulty_cost_function_is_named(function, message):
    with pytest.raises(AdapterError, match=message):
        cheapest_product(SERVER, costs=function)


@needs_corpus
def test_real_prices():
    path = CORPUS / "features/featureide/pc_richmond_prices.xml"
    assert cheapest_product(path).cost == 841.9
    result = cheapest_product(path, including="Intel Core i3", cost_attribute="Price")
    assert result.costs == {"PC RICHMOND F": 841.9, "i3-7100 Kaby Lake": 23.0}
