import pytest

from statewalk import ModelError
from tests.formats.named import final, initial, moore_outputs, transitions


@pytest.fixture
def dot(load_text):
    return lambda body, **options: load_text(".dot", f"digraph {{\n{body}\n}}", **options)


@pytest.mark.parametrize(
    ("label", "steps"),
    [
        ('"x/y"', [("x", "y")]),
        ('" x /  y "', [("x", "y")]),
        ("x", [("x", None)]),
        ('"x/"', [("x", "quiet")]),
        ('"x/Alert/Closed"', [("x", "Alert/Closed")]),
        ('"GET /a/b / 200"', [("GET /a/b", "200")]),
        ('"get(a/b)/200"', [("get(a/b)", "200")]),
        ('"SYN(V,V,0)/ACK(N,C)"', [("SYN(V,V,0)", "ACK(N,C)")]),
        ('"|p|q| / |r|"', [("|p|q|", "|r|")]),
        ('"x/y, z"', [("x", "y, z")]),
        ('"p, q / y"', [("p", "y"), ("q", "y")]),
        ('"p | q / y"', [("p", "y"), ("q", "y")]),
        ('"p/y, q/z"', [("p", "y"), ("q", "z")]),
        ('"p/y\\nq/z\\l"', [("p", "y"), ("q", "z")]),
        ('"x\\n/ y"', [("x", "y")]),
        ("<p | q<br />y / z>", [("p", "y / z"), ("q", "y / z")]),
        ("<<b>x</b> / a&amp;b>", [("x", "a&b")]),
        ("<<table><tr><td>p</td><td>/</td><td>y</td></tr></table>>", [("p", "y")]),
        ("<<TABLE><TR><TD>p<BR/>q</TD><TD>y</TD></TR></TABLE>>", [("p", "y"), ("q", "y")]),
    ],
)
def test_labels(dot, label, steps):
    machine = dot(f"a -> b [label={label}]")
    read = [(machine.inputs[i], machine.output_of(t)) for t, i in enumerate(machine.input)]
    assert read == steps


def test_plain_labels_show_where_the_others_divide(dot):
    machine = dot('a -> b [label="x/ok"]; b -> a [label="x/Alert / Closed"]')
    assert (machine.inputs, machine.outputs) == (("x",), ("ok", "Alert / Closed"))


@pytest.mark.parametrize(
    "start",
    [
        "__start0 -> b",
        '__start0 -> b [label="go"]',
        "i [shape=point]; i -> b",
        '"" -> b',
        "b [initial=true]",
    ],
)
def test_ways_to_mark_the_initial_state(dot, start):
    machine = dot(f'a -> b [label="x/y"]\n{start}')
    assert (machine.states, initial(machine), machine.origin.notes) == (("a", "b"), "b", ())


def test_start_replaces_an_assumption(dot):
    assert "'a'" in dot("a -> b [label=x]").origin.notes[0]
    chosen = dot("a -> b [label=x]", start="b")
    assert (initial(chosen), chosen.origin.notes) == ("b", ())


def test_final_states_and_decoration(dot):
    machine = dot("""
        node [shape=doublecircle]; b; node [shape=circle]
        legend [shape=note]; stop [shape=point]; alone
        a -> b [label=x]; a -> c [label=y]; c -> stop; b -> c [style=invis]
    """)
    assert (set(machine.states), final(machine)) == ({"a", "b", "c", "alone"}, {"b", "c"})
    assert machine.transition_count == 2


@pytest.mark.parametrize("node", ['shape=record, label="{ b | 1 }"', 'label="b / 1"', "output=1"])
def test_moore_outputs(dot, node):
    machine = dot(f"b [{node}]; a -> b [label=x]; b -> a [label=x]")
    assert transitions(machine) == ["a --x/1--> b", "b --x--> a"]
    assert moore_outputs(machine) == {"b": "1"}


def test_labels_replace_made_up_node_names_unless_they_clash(dot):
    edge = 'n0 -> n1 [label="x/y"]'
    assert dot(f"n0 [label=Idle]; n1 [label=Busy]; {edge}").states == ("Idle", "Busy")
    assert dot(f"n0 [label=Idle]; n1 [label=Idle]; {edge}").states == ("n0", "n1")
    assert dot(f"n0 [label=0]; n1 [label=1]; {edge}").states == ("n0", "n1")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("a -> b [label=x]\n__start0 -> a\n__start1 -> b", "dot:4: both 'a' and 'b'"),
        ("a -> b [label=x]\n__start0 -> c", "dot:3: the initial state is 'c', but"),
        ("a; b", "no transitions"),
        ("", "no transitions"),
    ],
)
def test_mistakes(dot, body, cause):
    with pytest.raises(ModelError, match=cause):
        dot(body)
