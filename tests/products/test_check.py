from random import Random

import pytest

from statewalk import check_products
from statewalk.algorithms.sat import OutOfEffortError
from statewalk.analyses.products import counting, rules
from statewalk.analyses.products.formats.spla import parse_spla
from statewalk.analyses.products.formats.uvl import parse_uvl
from statewalk.analyses.products.runs import rules_of
from tests.products import naive
from tests.support import EXAMPLES

SERVER = EXAMPLES / "products/server.uvl"


def assert_agrees(model, products, random):
    on = random.choice([*products[:3], *random.choices(list(naive.subsets(model.features)), k=3)])
    result = check_products(model, product=on)
    assert (result.satisfiable, result.products) == (bool(products), len(products))
    assert result.valid == (on in products)
    if products:
        assert set(result.core) == frozenset.intersection(*products)
        assert set(result.dead) == set(model.features).difference(*products)


@pytest.mark.parametrize("through_gates", [False, True])
def test_diagrams_agree_with_trying_every_configuration(monkeypatch, through_gates):
    if through_gates:
        monkeypatch.setattr(rules, "_MOST_MULTIPLIED_OUT", 0)
        monkeypatch.setattr("statewalk.algorithms.cnf._MOST_PAIRWISE", 0)
    for seed in range(150):
        diagram = naive.Diagram(random := Random(seed))
        assert_agrees(parse_uvl(diagram.uvl(), "d"), diagram.products(), random)


def test_terms_agree_with_their_traces():
    for seed in range(100):
        term = naive.random_term(random := Random(seed))
        assert_agrees(parse_spla(naive.spla(term), "t"), list(naive.products(term)), random)


def test_the_published_server_term_also_has_products_with_both_databases():
    text = SERVER.with_suffix(".spla").read_text().replace("MySQL excludes SQLServer in", "")
    assert check_products(parse_spla(text, "t")).products == 20


def test_a_conflict_has_no_spare_rule():
    text = SERVER.read_text() + "    Nagios => Apache\n    Production\n    SQLServer\n"
    assert [str(reason) for reason in check_products(parse_uvl(text, "m")).conflict] == [
        "Database allows at most 1 of MySQL and SQLServer (line 12)",
        "Production => MySQL (line 26)",
        "Production (line 29)",
        "SQLServer (line 30)",
    ]


@pytest.mark.parametrize("form", ["names", "mapping", "lines", "xml", "row"])
def test_an_invalid_configuration_gets_the_rule_that_it_breaks(write, form):
    on = ["Server", "Roles", "Web", "Nginx", "Database", "SQLServer", "Environment", "Production"]
    features = "".join(f'<feature manual="selected" name="{name}"/>' for name in on)
    product = {
        "names": ", ".join(on),
        "mapping": dict.fromkeys(on, True) | {"MySQL": False},
        "lines": write("a.config", "\n".join(on)),
        "xml": write("a.xml", f'<configuration>{features}<feature name="MySQL"/></configuration>'),
        "row": str(write("a.csv", ",".join(on) + ",MySQL\n" + "1," * 8 + "1\n" + "1," * 8 + "0"))
        + ":2",
    }[form]
    assert [r.rule for r in check_products(SERVER, product=product).broken] == [
        "Production => MySQL"
    ]


def test_past_the_effort_the_count_comes_from_ganak_or_is_undecided(monkeypatch):
    def give_up(*_, **__):
        raise OutOfEffortError

    monkeypatch.setattr(counting, "compile_circuit", give_up)
    merging = parse_spla("A requires B in A? & B? & C?", "t")
    if counting.has_counter():
        assert counting.count_products(rules_of(merging), [], 3, "high") == 6
    monkeypatch.setattr(counting, "has_counter", lambda: False)
    assert check_products(merging).as_json()["products"] == "undecided"
