import csv
import json

import pytest

from statewalk import FileError, ModelError, OptionError, generate, load
from statewalk.formats.machines.graphwalker.offline_lines import write_offline_lines
from statewalk.formats.text.xml_tree import parse_xml
from statewalk.model.errors import LimitError
from statewalk.model.expressions.text import assignments_text, text_of
from tests.graphwalker.support import (
    DIAGRAMS,
    corpus_file,
    edge,
    model,
    write_graphml,
    write_json,
)
from tests.support import needs_corpus


def visited(folder, diagram):
    """The names in the exported walk, with an empty one between tests."""
    write_offline_lines(generate(diagram), folder / "walk.txt")
    lines = (folder / "walk.txt").read_text().splitlines()
    return " ".join(json.loads(line)["currentElementName"] if line else "|" for line in lines)


def test_every_part_of_a_yed_label_is_read(tmp_path):
    vertices = {"s": "START", "a": "v_A\nINIT: n=0; t='a;b';\nREQTAG: r 1, r.2\nSHARED:X"}
    edges = [
        ("s", "a", ""),
        ("a", "a", "e_B /* why\n[no] */ / n++; t = '// ]'; [(n) < 2] REQTAG=r3 Weight=0.25"),
        ("a", "a", "e_C [n > 0]\n/ if (n > 1) n = 0; else n--;\ndependency=75 // note"),
        ("a", "a", "e_D\nBLOCKED"),
    ]
    diagram = load(write_graphml(tmp_path, vertices, edges))
    assert diagram.name == "Drawn"
    assert diagram.inputs == ("unnamed", "e_B", "e_C")
    assert diagram.variables["t"].initial == "a;b"
    assert text_of(diagram.rules[1].guard) == "n < 2"
    assert assignments_text(diagram.rules[1].assignments) == "n += 1; t = '// ]'"
    assert diagram.control.tags[1] == ("r3", "r 1", "r.2")
    assert diagram.control.probability[1] == 0.25
    blocked, lone = diagram.origin.notes
    assert blocked == "Left out 1 blocked element: edge 'e_D'."
    assert lone.startswith("No other model has the shared state 'X'.")


@pytest.mark.parametrize(
    ("label", "cause"),
    [("e_A e_B", "cannot read 'e_B'"), ("e [n", "no closing"), ("e SHARED:x", "cannot read 'SH")],
)
def test_a_bad_label_is_refused_with_its_line(tmp_path, label, cause):
    with pytest.raises(ModelError, match=f"graphml:3: .*{cause}"):
        load(write_graphml(tmp_path, {"a": "v"}, [("a", "a", label)]))


def test_a_shared_state_joins_files_with_no_extra_step(tmp_path):
    first = model(edge("go", "a", "door"), vertices=[{"id": "door", "sharedState": "e\u0301"}])
    second = write_graphml(tmp_path, {"x": "other_door SHARED:é"}, [("x", "x", "stay")])
    diagram = load(write_json(tmp_path, first), second)
    assert generate(diagram).details["covered"] == ["M.go", "Drawn.stay"]
    assert visited(tmp_path, diagram) == "a go door other_door stay other_door"


def test_a_jump_runs_the_actions_of_the_vertex_that_it_lands_on(tmp_path):
    first = model(edge("go", "a", "b"), vertices=[{"id": "b", "sharedState": "S"}])
    door = {"id": "c", "sharedState": "S", "actions": ["n++"]}
    second = model(
        edge("out", "c", "d", guard="n == 2"), name="N", start="", vertices=[door], actions=["n=0"]
    )
    assert visited(tmp_path, load(write_json(tmp_path, first, second))) == "a go b c b c out d"


def test_a_start_edge_with_a_source_comes_first(tmp_path):
    drawn = model(
        edge("stay", "a", "a"), edge("open", "a", "b"), edge("back", "b", "a"), start="open"
    )
    assert visited(tmp_path, load(write_json(tmp_path, drawn))) == "open b back a stay a"


def test_a_later_model_that_nothing_leads_to_gets_its_own_test(tmp_path):
    first, second = model(edge("x", "a", "b")), model(edge("y", None, "c"), name="N", start="y")
    diagram = load(write_json(tmp_path, first, second))
    assert sorted(visited(tmp_path, diagram).split(" | ")) == ["a x b", "y c"]
    assert "'N' has a start of its own" in diagram.origin.notes[0]


@pytest.mark.parametrize(
    ("guards", "inputs"),
    [
        (("n < 2", "n >= 2"), ("go",)),
        (("n < 2 && on", "!on || n == 2"), ("go",)),
        (("n <= 2", "n >= 2"), ("go", "go#2")),
        (("", "on"), ("go", "go#2")),
        (("n < m", "n > m"), ("go", "go#2")),
    ],
)
def test_edges_keep_one_name_only_if_their_guards_tell_them_apart(tmp_path, guards, inputs):
    edges = [edge(f"e{n}", "a", "a", guard=text) | {"name": "go"} for n, text in enumerate(guards)]
    diagram = load(write_json(tmp_path, model(*edges, actions=["n = m = 0; on = true"])))
    assert diagram.inputs == inputs
    assert [diagram.transition_id(each) for each in (0, 1)] == ["go@e0", "go@e1"]


def test_start_names_a_vertex_or_an_edge(tmp_path):
    path = write_json(tmp_path, model(edge("there", "a", "b"), edge("back", "b", "a"), start=""))
    with pytest.raises(ModelError, match=r"no start element\n.*--start a"):
        load(path)
    assert visited(tmp_path, load(path, start="b")) == "b back a there b"
    assert visited(tmp_path, load(path, start="M.back")) == "back a there b"
    with pytest.raises(OptionError, match="Did you mean 'back'"):
        load(path, start="bakc")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"edges": [edge("e", "a", "z")]}, "leads to 'z', but no vertex"),
        ({"edges": [edge("e", "a", None)]}, "leads to no vertex"),
        ({"edges": [edge("e", "a", "a", weight=3)]}, "not between 0 and 1"),
        ({"edges": [edge("e", "a", "a", weight="heavy")]}, "not a number"),
        ({"edges": []}, "has no edges"),
        ({"edges": "e"}, "must be a list of objects"),
        ({"vertices": [{"id": "a"}, {"id": "a"}]}, "the same id"),
        ({"startElementId": "z"}, "no vertex or edge has that id"),
        ({"actions": ["n = 1 % 0"]}, "divides by zero"),
    ],
)
def test_defects_are_named(tmp_path, change, cause):
    with pytest.raises(ModelError, match=cause):
        load(write_json(tmp_path, model(edge("e", "a", "a")) | change))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", "[1]", "not a GraphWalker file"),
        ("a.graphml", "<graphml><graph><node/></graph></graphml>", "not a yEd diagram"),
        ("a.graphml", "<graphml>\n<graph>", "ends inside <graph>"),
        ("a.graphml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities are not read"),
    ],
)
def test_other_files_are_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(FileError, match=cause):
        load(tmp_path / name)


def test_xml_nesting_is_limited():
    with pytest.raises(LimitError, match="nested"):
        parse_xml("<a>" * 1_000)


@needs_corpus
def test_the_corpus_loads_with_all_its_edges():
    starts = {
        "NotesList": "v_NotesListView",
        "Model_B": "v_B",
        "Model_C": "v_C",
        "checkout": "v_homepage",
    }
    blocked = {"blockedBranch2": 1, "graphWithBlockedElements": 3}
    with open(DIAGRAMS / "SOURCES.tsv") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if "graph" in row["file"][:5]]
    assert len(rows) == 30
    for row in rows:
        path = DIAGRAMS / row["file"]
        name = path.stem.partition("__")[2]
        if name == "modelwithguard":
            with pytest.raises(ModelError, match="'neverWentThere', which no action sets"):
                load(path)
            continue
        diagram = load(path, start=starts.get(name))
        assert diagram.transition_count == int(row["edges"]) - blocked.get(name, 0), name
        assert not diagram.errors


@needs_corpus
@pytest.mark.parametrize(("name", "steps"), [("Graph178.graphml", 215), ("SuperLarge.json", 1_820)])
def test_large_diagrams_get_their_shortest_single_walk(cli_json, name, steps):
    result = cli_json("generate", corpus_file(name))
    assert (result["tests"], result["steps"], result["unreachable"]) == (1, steps, [])


@needs_corpus
def test_a_misspelt_variable_shows_as_the_cause_of_an_unreachable_edge():
    suite = generate(load(corpus_file("CreateModel.graphml")))
    assert "removeSharedState" in suite.details["unreachable"]
    assert any("removeSharedState is unreachable: it needs `shared`" in x for x in suite.notes)
    assert "sets 'sharder', which no script reads. Did you mean 'shared'?" in suite.notes[0]
