import csv

import pytest

from statewalk import StatewalkError, cheapest_product, check_products, load_features
from statewalk.analyses.products.formats.uvl import parse_uvl
from tests.support import CORPUS, EXAMPLES, needs_corpus

TREE = "features\n R\n  optional\n   A\n   B\n   C\n"

RICH_UVL = """
namespace shop.phones
include
    Boolean.group-cardinality
/* Two
   lines */
features
    Phone {abstract, 'note' 'a // b', "Cost" 10, tags ['x', [1]], more {cost 99}}   // the root

        [1..*]
            Boolean "5 MP" {cost "2,5"}
            'Wi-Fi 6' {
                cost -1.5,
                constraint 'Wi-Fi 6' => Größe
            }
        [1]
            Größe {cost 4, constraints [!(Größe & "5 MP")]}
            "or"
constraints
!"or" | (
    "5 MP"
)
"""

RICH_XML = """<extendedFeatureModel><struct><and name="R"><description>Hi</description>
<alt mandatory="true" name="M"><feature name="A"><attribute name="cost" value="3"/></feature>
<feature name="B" mandatory="true"><attribute name="cost" value="1"/></feature></alt>
<or name="O"><feature name="X"/><feature name="Y"/></or></and></struct><constraints>
<rule><description>Why</description><eq><var>B</var><var>O</var></eq></rule>
<rule><atmost1><var>A</var><var>X</var><var>Y</var></atmost1></rule>
</constraints></extendedFeatureModel>"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_uvl_as_people_write_it(write, newline):
    model = load_features(write("m.UVL", "\ufeff" + RICH_UVL.replace("\n", newline)))
    assert model.features == ("Phone", "5 MP", "Wi-Fi 6", "Größe", "or")
    assert check_products(model).products == 2
    assert cheapest_product(model, including="5 MP").cost == 12.5
    assert cheapest_product(model, including="Wi-Fi 6").cost == 12.5


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("!A & B | C", "(!A & B) | C"),
        ("A | B & C => R <=> A", "((A | (B & C)) => R) <=> A"),
        ("A => B => C", "(A => B) => C"),
    ],
)
def test_precedence(written, meant):
    model = parse_uvl(f"{TREE}constraints\n {written}", "m")
    assert model.show(model.constraints[0].condition) == meant


def test_signs_that_uvl_allows_in_bare_names():
    model = parse_uvl(TREE + "   C# # a language\n   it's?a;b\\c {cost -.5}", "m")
    assert model.features[-3:] == ("C", "C#", "it's?a;b\\c")
    assert cheapest_product(model).cost == -0.5


@pytest.mark.parametrize("size", [1, 2, 7, 100])
def test_at_most_one_of_many(write, size):
    features = "".join(f'<feature name="F{number}"/>' for number in range(size))
    rule = "".join(f"<var>F{number}</var>" for number in range(size))
    text = f'<m><struct><and name="R">{features}</and></struct>'
    text += f"<rule><atmost1>{rule}</atmost1></rule></m>"
    assert check_products(write("m.xml", text)).products == size + 1


def test_featureide(write):
    model = load_features(write("m.xml", RICH_XML))
    assert check_products(model).products == 3
    assert cheapest_product(model).cost == 1


def test_dimacs_names_and_clauses_over_several_lines(write):
    model = load_features(write("m.cnf", "c hi\nc 1 A b\nc 3$ C\np cnf 3 2\n1 -2\n0 2 3 0\n%\n0"))
    assert model.features == ("A b", "2", "C")
    assert check_products(model).products == 4


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.uvl", TREE + "constraints\n A => Bb", "(?s):8: there is no feature 'Bb'.*mean 'B'"),
        ("m.uvl", TREE + "   A", ":7: the feature 'A' is declared twice, first on line 4"),
        ("m.uvl", TREE + "   Integer N", ":7: cannot read the Integer feature 'N' .Type level"),
        ("m.uvl", TREE + "   D cardinality [1..3]", "feature cardinality of 'D'"),
        ("m.uvl", TREE + "constraints\n A.cost > 3", ":8: .*Arithmetic"),
        ("m.uvl", TREE + "constraints\n sum(cost) < 3", ":8: .*Arithmetic"),
        ("m.uvl", TREE + "constraints\n A -> B", "(?s):8: .*join features with !, &, ., => and"),
        ("m.uvl", TREE + "constraints\n A =>\n\n\n B", ":8: expected a name"),
        ("m.uvl", TREE.replace("optional", "optinal"), "(?s):3: .*Did you mean 'optional'"),
        ("m.uvl", TREE + "   Hot water", "(?s):7: .*double quotes"),
        ("m.uvl", TREE + "  or\n", ":7: the group has no features"),
        ("m.uvl", TREE + "  [3]\n   D", ":7: the group needs at least 3"),
        ("m.uvl", TREE + " S", ":7: 'S' is a second root"),
        ("m.uvl", TREE.replace("   A", "    A"), ":5: this line's indentation"),
        ("m.uvl", TREE + '   "D\n   E', ':7: this " is never closed'),
        ("m.uvl", TREE + "   D {cost 1\n   E", ":7: this { is never closed"),
        ("m.uvl", TREE + "   D {cost cheap}", ":7: the cost of 'D' must be a number"),
        ("m.uvl", TREE + "constraints\n " + "!" * 9999 + "A", "nested past the limit"),
        ("m.uvl", TREE + "constraints\n " + "A => " * 9999 + "A", "nested past the limit"),
        ("m.xml", RICH_XML.replace("<var>O", "<var>OO"), ":5: there is no feature 'OO'"),
        ("m.xml", RICH_XML.replace("<var>O</var>", ""), ":5: <eq> needs 2"),
        ("m.xml", "<graphml/>", "not a FeatureIDE model"),
        ("m.dimacs", "p cnf 2 2\n1 2 0", ":1: the header promises 2 clauses"),
        ("m.dimacs", "p cnf 2 1\n1 3 0", ":2: there is no variable 3"),
        ("m.dimacs", "p cnf 2 1\n1 2", "does not end with 0"),
        ("m.dimacs", "p cnf 2 1\n0", "(?s)has no product.*false"),
        ("m.spla", "Tea requires\nMlik in Tea? & Milk?", "(?s)no feature 'Mlik'.*mean 'Milk'"),
        ("m.spla", "A?1.5", "between 0 and 1"),
        ("m.spla", "0.5: A | 0.7: B", "add up to 1.2"),
        ("m.spla", "A B", "expected ';'"),
        ("m.spla", "A; " * 9999 + "ok", "nested past the limit"),
        ("m.yaml", "a: b", "Choose from: .uvl"),
    ],
    ids=lambda value: value[-30:],
)
def test_bad_models_get_place_and_cause(write, name, text, message):
    with pytest.raises(StatewalkError, match=message):
        cheapest_product(write(name, text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("feature,cost\nNgnix,1", "(?s):2: there is no feature 'Ngnix'.*mean 'Nginx'"),
        ("feature,cost\nNginx,1\nNginx,2", ":3: 'Nginx' has this cost on line 2 too"),
        ("feature,cost,after\nNginx,-1,Web", ":2: costs that depend on order cannot be negative"),
        ("feature,cost,after\nNginx,1,Nginx", ":2: 'Nginx' cannot come after itself"),
        ('feature,cost\nNginx,"1,234"', "thousands or decimals"),
        ("feature,cost\n", "the table gives no cost"),
        ("feature,cost\nWeb,undefined", "every product has an undefined cost"),
    ],
)
def test_bad_cost_tables_get_place_and_cause(write, text, message):
    with pytest.raises(StatewalkError, match=message):
        cheapest_product(EXAMPLES / "products/server.uvl", costs=write("c.csv", text))


def test_a_cost_table_from_a_spreadsheet(write):
    table = write("c.csv", "Prices 2024\n\nName;Price\nApache;€ 2,50\nNginx;3\nMySQL;\n;\n")
    assert cheapest_product(EXAMPLES / "products/server.uvl", costs=table).cost == 2.5


@needs_corpus
def test_the_whole_corpus_loads():
    with open(CORPUS / "features/SOURCES.tsv", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            model = load_features(CORPUS / "features" / row["file"])
            assert len(model.features) == int(row["features"]), row["file"]
            assert len(model.constraints) == int(row["constraints"]), row["file"]


@needs_corpus
@pytest.mark.parametrize(
    "files",
    [
        ("uvl/busybox.uvl", "featureide/busybox.xml", "dimacs/busybox.dimacs"),
        ("uvl/uclibc.uvl", "dimacs/uclibc.dimacs"),
        ("uvl/axtls.uvl", "featureide/axtls.xml"),
        ("featureide/pc_richmond_prices.xml", "dimacs/pc_richmond.dimacs"),
    ],
)
def test_one_model_in_several_formats_has_the_same_products(files):
    results = [check_products(CORPUS / "features" / file) for file in files]
    assert len({(each.products, len(each.core), len(each.dead)) for each in results}) == 1
    assert results[0].products > 10**9
