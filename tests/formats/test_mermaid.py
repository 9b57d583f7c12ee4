import pytest

from statewalk import StatewalkError
from tests.formats.named import final, initial, transitions

DIAGRAM = """---
title: Turnstile
---
%%{init: {"theme": "dark"}}%%
stateDiagram-v2
    direction LR
    accDescr {
        a --> b : no
    }
    classDef hot fill:#f00
    state "Locked up" as L
    open : lets one person through
    [*] --> L
    %%L --> L : no
    L-->open:::hot: coin, card / click
    open --> L : push #47; pull / #quot;bye#quot; %% a remark
    note right of L
        L --> L : no
    end note
    note left of open : free
    open --> [*]
"""
EXPECTED = [
    "Locked up --coin/click--> open",
    "Locked up --card/click--> open",
    'open --push / pull/"bye"--> Locked up',
]


def test_diagram(load_text):
    machine = load_text(".mmd", DIAGRAM)
    assert (machine.name, transitions(machine)) == ("Turnstile", EXPECTED)
    assert (initial(machine), final(machine)) == ("Locked up", {"open"})


def test_diagram_inside_markdown_keeps_its_lines(load_text):
    other = "# Title\n```mermaid\nflowchart LR\n  a --> b\n```\n"
    machine = load_text(".md", f"{other}~~~ mermaid\n{DIAGRAM}~~~\nx --> y : no\n")
    assert transitions(machine) == EXPECTED
    assert machine.origin.transition_lines.tolist() == [21, 21, 22]


def test_an_input_may_lead_to_the_end(load_text):
    machine = load_text(".mmd", "stateDiagram\n[*] --> a\na --> [*] : quit [sure] / bye")
    assert (transitions(machine), final(machine)) == (["a --quit [sure]/bye--> [*]"], {"[*]"})
    assert "Guards" in machine.origin.notes[0]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("a -->", "mmd:3: the arrow 'a -->' leads to no state"),
        ("a -> b : x", "mmd:3: not a line"),
        ("a --", "mmd:3: not a line"),
        ("}", "mmd:3: not a line"),
        ("[*] --> c", "mmd:3: the initial state is 'c'"),
        ("note left of a\ntext", "mmd:3: 'end note' never"),
    ],
)
def test_mistakes(load_text, body, cause):
    with pytest.raises(StatewalkError, match=cause):
        load_text(".mmd", f"stateDiagram-v2\nb --> a : x\n{body}")


def test_markdown_needs_exactly_one_whole_diagram(load_text):
    block = f"```mermaid\n{DIAGRAM}```\n"
    for text, cause in [("# Hi", "no Mermaid"), (block * 2, "2 state"), (block[:-4], "closed")]:
        with pytest.raises(StatewalkError, match=cause):
            load_text(".md", text)


def test_a_semicolon_ends_a_statement_and_a_start_label_is_noted(load_text):
    text = "stateDiagram;\n# remark\n[*] --> a : boot;\na --> a : x / ok;\na --> a : y / #35;\n"
    machine = load_text(".mmd", text)
    assert transitions(machine) == ["a --x/ok--> a", "a --y/#--> a"]
    assert "'boot' is left out" in machine.origin.notes[0]


def test_a_description_that_reads_like_a_transition_is_noted(load_text):
    machine = load_text(".mmd", "stateDiagram\n[*] --> a\na --> a : x\na : ping / pong\n")
    assert machine.inputs == ("x",) and "'ping / pong' on line 4" in machine.origin.notes[0]
