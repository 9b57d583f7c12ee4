"""Nothing in a model file is dropped or misread in silence."""

import json
from pathlib import Path

import pytest

import statewalk
from statewalk import ModelError, StatewalkError
from tests.formats.named import transitions

CASES = Path(__file__).parent / "cases"

DESCRIBED = """
description: "A door, with\\ntwo lines"
initial: shut
states: {shut: {description: at rest}, open: {}}
transitions:
  - {from: shut, input: push, to: open, output: ok, description: "the usual way; mostly"}
  - {from: open, input: pull, to: shut, output: ok}
"""
WITH_DATA = """
description: A purse
variables: {left: {initial: 3, description: coins}}
transitions:
  - {from: s, input: pay, when: left > 0, do: left -= 1, to: s, output: ok, description: spends}
"""
WITH_MODULES = """
initial: s
inputs: {go: {n: 0..9}}
classes: {go: {small: {args: {n: 1}, description: few}}}
modules:
  login:
    description: signs in
    entries: [a]
    final: [z]
    transitions: [{from: a, input: ok, to: z, description: inner}]
transitions: [{from: s, input: go, call: login, to: s}]
"""


def test_a_conditional_output_is_an_error_that_shows_how_to_write_it(cli):
    checked = cli("check", CASES / "conditional_output.yaml")
    assert checked.exit_code == 1
    assert ":5: error: the output 'msg if sub else quiet'" in checked.stdout
    assert "`when: sub`" in checked.stdout
    assert not statewalk.check(CASES / "conditional_output.yaml")


def test_a_conditional_target_is_an_error_too():
    model = statewalk.ModelBuilder(initial="a").variable("ok", True)
    problems = statewalk.check(model.transition("a", "go", "b if ok else a").build()).problems
    assert ("literal-state", "error") in [(each.kind, each.severity) for each in problems]


@pytest.mark.parametrize("suffix", [".csv", ".dot", ".mmd"])
def test_an_empty_output_does_not_become_any_output(cli, tmp_path, suffix):
    refused = cli("convert", CASES / "empty_output.yaml", "-o", path := tmp_path / f"e{suffix}")
    assert refused.exit_code == 2 and "the empty output" in refused.stderr and not path.exists()
    assert statewalk.convert(CASES / "empty_output.yaml", path, lossy=True).lost


def test_yaml_keeps_an_empty_output_in_otherwise(write, tmp_path):
    source = write("m.yaml", WITH_DATA + 'otherwise: {output: ""}')
    statewalk.convert(source, tmp_path / "copy.yaml")
    assert statewalk.load(tmp_path / "copy.yaml").digest == statewalk.load(source).digest


@pytest.mark.parametrize(
    ("text", "suffix", "kept"),
    [
        *((DESCRIBED, s, ["two lines", "at rest", "mostly"]) for s in (".yaml", ".dot", ".mmd")),
        *((WITH_DATA, suffix, ["A purse", "coins", "spends"]) for suffix in (".yaml", ".csv")),
        (WITH_MODULES, ".yaml", ["few", "login: signs in", "inner"]),
    ],
)
def test_descriptions_survive_conversion(write, tmp_path, text, suffix, kept):
    statewalk.convert(source := write("m.yaml", text), copy := tmp_path / f"copy{suffix}")
    before, after = (vars(statewalk.load(each).origin.descriptions) for each in (source, copy))
    assert before == after and all(words in str(after) for words in kept)


def test_a_table_names_the_descriptions_that_it_cannot_hold(write, tmp_path):
    with pytest.raises(ModelError, match=r"descriptions of states \(shut\)"):
        statewalk.convert(write("m.yaml", DESCRIBED), tmp_path / "copy.csv")


def test_a_tab_separated_export_is_a_table(cli_json):
    door = statewalk.load(CASES / "tab_export.txt")
    assert transitions(door) == ["closed --open/ok--> opened", "opened --close/ok--> closed"]
    assert cli_json("check", CASES / "tab_export.txt")["states"] == 2


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("m.fst", "0 1 a 0.5\n1 0 b 2\n1 1 c Infinity\n1", ["0 --a--> 1", "1 --b--> 0"]),
        ("m.txt", "0 1 a 2\n1 0 b\n", ["0 --a--> 1", "1 --b--> 0"]),
        ("m.fst", "0 1 a 200 0\n1 0 b 404\n1 1 c x inf", ["0 --a/200--> 1", "1 --b/404--> 0"]),
        ("m.fst", "0 1 1 2\n", ["0 --1/2--> 1"]),
        ("m.csv", "from,input,to,Expected result\na,x,a,ok", ["a --x/ok--> a"]),
        ("m.csv", "from,input,to,# result,Notes\na,x,a,ok,n", ["a --x--> a"]),
        ("m.dot", "digraph { a -> a [label=x, output=ok] }", ["a --x/ok--> a"]),
        ("m.kiss2", "- a a 1-\n1 a a -0\n", ["a --0/1---> a", "a --1/10--> a"]),
    ],
)
def test_what_is_read(write, name, text, expected):
    assert transitions(statewalk.load(write(name, text))) == expected


def diagram(vertex=None, **edge):
    loop = {"id": "e", "sourceVertexId": "v", "targetVertexId": "v"} | edge
    vertices = [{"id": "v"} | (vertex or {})]
    return json.dumps({"models": [{"startElementId": "v", "vertices": vertices, "edges": [loop]}]})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.txt", "closed\topen\topened\tok\n", "no column 'from'"),
        ("m.txt", "0\topen\t1\tok\n", "'open' is no state's number"),
        ("m.fst", "from input to output\na x b ok\n", "header of a table"),
        ("m.fst", "0 1 a 2\n", "output, or its weight"),
        ("m.csv", "from,input,to,Ausgabe\na,x,a,ok", "unknown column 'Ausgabe'"),
        ("m.csv", "from,input,to,output,Action\na,x,a,ok,n=1", "unknown column 'Action'"),
        ("m.dot", 'digraph { a -> a [label=x, guard="n>1"] }', "'guard' is not read"),
        ("m.dot", 'digraph { a -> b [label="x/y", output=z] }', "disagree"),
        ("m.dot", "digraph { node [initial=true]; a -> b [label=x] }", "both 'a' and 'b'"),
        ("m.kiss2", ".reset b\n0 a b 1", "unknown directive '.reset'"),
        ("m.kiss2", ".r a\n.r b\n0 a b 1", ".r is already 'a'"),
        ("m.kiss2", "0 a b 1\n.e\n1 a b 1", "after the line that ends"),
        ("m.json", diagram(gaurd="false"), "unknown key 'gaurd'"),
        ("m.json", diagram(blocked=True), "'blocked' has no effect on an edge"),
        ("m.json", diagram({"guard": "false"}), "'guard' has no effect on a vertex"),
        ("m.yaml", WITH_DATA + "dont_care: true", "'dont_care' does not go with"),
    ],
)
def test_what_is_refused_by_name(write, name, text, cause):
    with pytest.raises(StatewalkError, match=cause):
        statewalk.load(write(name, text))


@pytest.mark.parametrize(
    ("comments", "features"),
    [
        ("c 1 A\nc 2 B\nc 2 clauses follow", ("A", "B", "3")),
        ("c 2 clauses follow", ("1", "2", "3")),
        ("c 3 variables\nc 2 clauses", ("1", "2", "3")),
        ("c 3 colours are used", ("1", "2", "3")),
        ("c 2 USB port", ("1", "USB port", "3")),
        ("c 1 power supply\nc 2 usb port", ("power supply", "usb port", "3")),
    ],
)
def test_a_dimacs_remark_names_no_feature(write, comments, features):
    path = write("m.cnf", f"{comments}\np cnf 3 2\n1 0\n2 3 0\n")
    assert statewalk.load_features(path).features == features


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.cnf", "c 1 A\nc 1 B\np cnf 1 0\n", "named 'B' here, and 'A' on line 1"),
        ("m.xml", '<feature name="B" mandatory="yes"/></and></struct>', "true or false"),
        ("m.xml", '<feature name="B" Mandatory="true"/></and></struct>', "'Mandatory'"),
        ("m.xml", "</and></struct><constraints><var>A</var></constraints>", "inside a <rule>"),
    ],
)
def test_what_a_feature_model_refuses_by_name(write, name, text, cause):
    if name.endswith(".xml"):
        text = f'<featureModel><struct><and name="A">{text}</featureModel>'
    with pytest.raises(StatewalkError, match=cause):
        statewalk.load_features(write(name, text))


def test_a_yed_action_is_one_script():
    suite = statewalk.generate(CASES / "global_action.graphml")
    taken = {symbol for test in suite for symbol in test.inputs}
    assert "e_zero" in taken and "e_one" not in taken


def test_graphwalkers_lines_show_data_before_the_actions(cli, write, tmp_path):
    drawn = json.loads(diagram(name="e_add", guard="n < 1", actions=["n++"]))
    drawn["models"][0]["actions"] = ["n = 0"]
    path = write("m.json", json.dumps(drawn))
    assert cli("generate", path, "--format", "graphwalker", "-o", tmp_path / "w.txt").exit_code == 0
    lines = map(json.loads, (tmp_path / "w.txt").read_text().splitlines())
    shown = [(line["currentElementID"], line["data"][0]["n"]) for line in lines]
    assert shown == [("v", "0"), ("e", "0"), ("v", "1")]


def test_the_command_takes_that_edge_too(cli_json):
    covered = cli_json("generate", CASES / "global_action.graphml")["covered"]
    assert "e_zero" in covered and "e_one" not in covered


def test_the_library_refuses_to_lose_an_empty_output(tmp_path):
    with pytest.raises(statewalk.StatewalkError, match="the empty output"):
        statewalk.convert(CASES / "empty_output.yaml", tmp_path / "e.csv")
