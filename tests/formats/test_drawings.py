"""Diagrams as people draw them: in prose, with legends, and with arrows that say little."""

import pytest

import statewalk
from statewalk import FileError
from tests.formats.named import content, final, initial, moore_outputs, transitions
from tests.support import EXAMPLES


@pytest.fixture
def dot(load_text):
    return lambda body: load_text(".dot", f"digraph {{\n{body}\n}}")


def notes(model):
    return " ".join(note for note in model.origin.notes if "initial state, so" not in note)


@pytest.mark.parametrize(
    ("label", "others", "steps", "note"),
    [
        (r"card\naccepted", ["go"], ["card accepted"], "a line break only wraps"),
        (r"card\ncoin", ["card", "coin"], ["card", "coin"], ""),
        (r"0\n1", ["go"], ["0", "1"], ""),
        (r"card/ok\ncoin/no", ["go on"], ["card/ok", "coin/no"], ""),
        (r"card\naccepted / ok", ["go"], ["card accepted/ok"], ""),
        ("card valid, funds present", ["go"], ["card valid, funds present"], "a comma is part"),
        ("card valid, time out", ["card valid", "time out"], ["card valid", "time out"], ""),
        ("card valid | time out", ["go"], ["card valid", "time out"], ""),
        ("card, coin", ["go"], ["card", "coin"], "a comma separates"),
        ("card, coin / ok", ["go"], ["card/ok", "coin/ok"], ""),
        ("',', ';'", ["go"], ["','", "';'"], "a comma separates"),
        ("^a,b", ["go"], ["^a,b"], ""),
        ("full/partial refund", ["go"], "whole", "a '/' is part"),
        ("pause/resume", ["go on", "give up"], "whole", "a '/' is part"),
        ("GET /items", ["POST /items"], "whole", ""),
        ("/start", ["go", "stop"], "whole", ""),
        ("/", ["+"], "whole", ""),
        ("GET /items / 200", ["go"], ["GET /items/200"], ""),
        ("coin/ok", ["push"], ["coin/ok"], ""),
        ("coin/ok", ["push", "kick"], ["coin/ok"], "the expected output follows"),
        ("coin/thank you", ["coin", "go on", "x / y"], ["coin/thank you"], "output follows"),
        (r"join/\nexit", ["join", "go on"], ["join/ exit/"], "a line break only wraps"),
        ("yes, i++", ["yes", "go on"], ["yes, i++"], "a comma is part"),
        ("cr (row), lf (row)", ["go"], ["cr (row)", "lf (row)"], "a comma separates"),
        ("coin / count++", ["push"], ["coin"], "is not expected as an output"),
    ],
)
def test_a_label_is_split_only_on_evidence(dot, label, others, steps, note):
    machine = dot(f'a -> b [label="{label}"]' + "".join(f'b -> a [label="{x}"]' for x in others))
    own = [t for t in range(machine.transition_count) if machine.source[t] == 0]
    read = [(machine.inputs[machine.input[t]], machine.output_of(t)) for t in own]
    if steps == "whole":
        assert read == [(label, None)]
    else:
        halves = (step.rpartition("/") for step in steps)
        assert read == [
            (name, output or None) if slash else (output, None) for name, slash, output in halves
        ]
    assert note in notes(machine)
    assert note or not notes(machine)


def test_in_a_generated_file_every_slash_and_comma_separates(dot):
    machine = dot("""
        __start0 [label="" shape="none"]; __start0 -> a
        a -> a [label="go on, give up/not now"]; a -> a [label=x]; a -> a [label="y z"]
    """)
    assert transitions(machine)[:2] == ["a --go on/not now--> a", "a --give up/not now--> a"]


def test_html_wraps_where_other_labels_have_no_output(dot):
    machine = dot("a -> b [label=<card<br/>accepted>]; b -> a [label=x]; b -> b [label=y]")
    assert machine.inputs == ("card accepted", "x", "y")


def test_an_arrow_with_no_label_is_named_after_its_target(dot):
    machine = dot('n1 [label=Sent]; draft -> n1 -> read; read -> draft [label="/ ok"]')
    assert transitions(machine) == [
        "draft --Sent--> Sent",
        "Sent --read--> read",
        "read --draft/ok--> draft",
    ]
    assert "3 arrows, from line 2" in notes(machine)


@pytest.mark.parametrize(
    ("attributes", "arrows"),
    [
        ("dir=back", ["b --y--> a"]),
        ("dir=both", ["a --y--> b", "b --y--> a"]),
        ("dir=both arrowtail=dot", ["a --y--> b"]),
        ("dir=both arrowhead=none", ["b --y--> a"]),
        ("dir=none", ["a --y--> b"]),
        ("style=invis", []),
    ],
)
def test_arrows_point_as_they_are_drawn(dot, attributes, arrows):
    machine = dot(f"a -> b [label=x]; a -> b [label=y {attributes}]")
    assert transitions(machine) == ["a --x--> b", *arrows]


@pytest.mark.parametrize(
    "extra",
    [
        r'key [shape=box label="Key:\lblue means timer"]',
        "help [shape=box]",
        'title [label="The door"]',
        "n [shape=note]; a -> n",
        "n [shape=note]; n -> a [label=about]",
        'n [shape=plaintext label="see the manual"]; b -> n [style=dashed]',
        'n [shape=plaintext label="see the manual"]; n -> a [style=dashed]',
        "n [shape=box]; a -> n [arrowhead=none]",
        "a -> b [dir=none]",
        "pad [style=invis]; a -> pad [style=invis]",
        "subgraph cluster_legend { p -> q [label=timer] }",
        'subgraph cluster_9 { label="Legend"; p -> q }',
        "k1 [shape=plaintext]; k2 [shape=plaintext]; k1:a -> k2:a",
    ],
)
def test_what_is_no_part_of_the_machine_changes_nothing(dot, extra):
    plain = "dot [shape=point]; dot -> b; a -> b [label=x]; b -> a [label=y];"
    assert content(dot(plain + extra)) == content(dot(plain))


@pytest.mark.parametrize(
    "start",
    [
        'i [shape=point]; i -> b [label="power on"]',
        'i [label="" shape=circle style=filled]; i -> b',
        "i [style=invis]; i -> b",
        "start [shape=plaintext]; start -> b [label=reset]",
        "i [shape=point]; b -> i [dir=back]",
        "ENTRY [shape=box]; ENTRY -> b",
    ],
)
def test_a_start_dot_is_no_state(dot, start):
    machine = dot(f"a -> b [label=x]; b -> a [label=y]; {start}")
    assert (machine.states, initial(machine), machine.transition_count) == (("a", "b"), "b", 2)


def test_states_may_be_drawn_as_bare_text(dot):
    machine = dot("node [shape=plaintext]; start -> b; b -> end; b -> c")
    assert (machine.states, final(machine)) == (("start", "b", "end", "c"), set())


def test_shared_arrows_yield_to_a_state_s_own(dot):
    machine = dot("""
        compound=true; subgraph cluster_on { a -> b [label=x] }
        off -> a [label=on]; a -> off [label=cut ltail=cluster_on]
        "any state" -> dead [label=kill]; b -> a [label=kill]
    """)
    assert set(transitions(machine)) - {"a --x--> b", "off --on--> a"} == {
        *(f"{state} --cut--> off" for state in "ab"),
        *(f"{state} --kill--> dead" for state in ("a", "off")),
        "b --kill--> a",
    }


@pytest.mark.parametrize(
    "node", [r'shape=Mrecord label="{b|entry: beep\lexit: hush\l}"', 'label="Read/Write"']
)
def test_a_description_is_no_moore_output(dot, node):
    assert moore_outputs(dot(f"b [{node}]; a -> b [label=x]; b -> a [label=x]")) == {}


def test_aalpy_loads_what_is_written(tmp_path):
    utils = pytest.importorskip("aalpy.utils")
    builder = statewalk.ModelBuilder("m", initial="a b").describe("a label -> two")
    builder.transition("a b", "x", "s0", output="1st").transition("s0", "x", "a b", output="2nd")
    odd = builder.describe("p -> q", state="s0").build()
    for model in statewalk.load(EXAMPLES / "sqlite/transactions.yaml"), odd:
        statewalk.save(model, path := tmp_path / "copy.dot")
        loaded = utils.load_automaton_from_file(path, "mealy")
        assert loaded.initial_state.state_id == initial(model)
        assert set(transitions(model)) == {
            f"{state.state_id} --{symbol}/{state.output_fun[symbol]}--> {target.state_id}"
            for state in loaded.states
            for symbol, target in state.transitions.items()
        }
        again = statewalk.load(path)
        assert again.digest == model.digest
        assert again.origin.descriptions.model == model.origin.descriptions.model
        assert again.origin.descriptions.states == model.origin.descriptions.states


def graphml(
    nodes, edges, *, label='<data key="g"><y:{0}Label>{1}</y:{0}Label><y:Geometry/></data>'
):
    return (
        '<graphml xmlns:y="y"><key id="l" attr.name="label"/><graph>'
        + "".join(f'<node id="{k}">{label.format("Node", x)}</node>' for k, x in nodes.items())
        + "".join(
            f'<edge id="{a}{b}" source="{a}" target="{b}">{label.format("Edge", x)}</edge>'
            for a, b, x in edges
        )
        + "</graph></graphml>"
    )


def test_yed_live(load_text):
    label = '<data key="g"><y:Label><y:Label.Text>{1}</y:Label.Text></y:Label></data>'
    text = graphml({"a": "Start", "b": "v_up"}, [("a", "b", "e_boot")], label=label)
    model = load_text(".graphml", text)
    assert (len(model.states), model.inputs, bool(model.diagram)) == (2, ("e_boot",), True)


@pytest.mark.parametrize("start", ["", "Start"])
def test_yed_drawing_in_prose(load_text, start):
    nodes = {"n0": "Door open", "n1": "Door shut", "n2": start}
    edges = [("n0", "n1", "push it / ok"), ("n1", "n0", ""), ("n2", "n1", "")]
    machine = load_text(".graphml", graphml(nodes, edges))
    assert initial(machine) == "Door shut"
    assert transitions(machine) == [
        "Door open --push it/ok--> Door shut",
        "Door shut --Door open--> Door open",
    ]


def test_graphml_from_a_graph_library(load_text):
    text = graphml({"a": "", "b": "B"}, [("a", "b", "go")], label='<data key="l">{1}</data>')
    assert transitions(load_text(".graphml", text)) == ["a --go--> B"]


@pytest.mark.parametrize(
    ("suffix", "text", "kind"),
    [
        (".json", '{"StartAt": "a", "States": {"a": {"Type": "Succeed"}}}', "Step Functions"),
        (".yaml", "StartAt: a\nStates: {a: {Type: Succeed}}", "Step Functions"),
        (".yaml", "statechart:\n  name: x\n  root state:\n    name: a", "Sismic"),
        (".drawio", "<mxfile></mxfile>", "draw.io"),
        (".xml", "<mxGraphModel></mxGraphModel>", "draw.io"),
        (".ts", "createMachine({})", "TypeScript"),
        (".ods", "PK", "another format"),
    ],
)
def test_a_kind_that_is_not_read_is_named(load_text, suffix, text, kind):
    with pytest.raises(FileError, match=f"this is .*{kind}"):
        load_text(suffix, text)
