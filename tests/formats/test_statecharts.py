"""Mermaid's composite states and choices."""

import random

import pytest

from statewalk import LimitError, StatewalkError
from tests.formats.named import final, initial, transitions


@pytest.fixture
def chart(load_text):
    return lambda body: load_text(".mmd", f"stateDiagram-v2\n{body}\n")


def test_arrows_enter_at_the_start_and_leave_from_every_inner_state(chart):
    machine = chart("""
        [*] --> off
        off --> on : power / hello
        state "Switched on" as on {
            direction LR
            [*] --> idle
            idle --> busy : play
            state busy
            {
                [*] --> playing
                playing --> paused : pause
                paused --> paused : power / refused
            }
            busy --> idle : stop
        }
        %% statewalk id: down
        on --> off : power / bye
        off --> paused : resume
        on --> [*]
    """)
    assert set(transitions(machine)) == {
        *["off --power/hello--> idle", "off --resume--> paused"],
        *["idle --play--> playing", "idle --power/bye--> off"],
        *["playing --pause--> paused", "playing --stop--> idle", "playing --power/bye--> off"],
        *["paused --power/refused--> paused", "paused --stop--> idle"],
    }
    assert (initial(machine), final(machine)) == ("off", {"idle", "playing", "paused"})
    assert set(machine.ids.values()) == {"down@idle", "down@playing"}
    assert not [note for note in machine.origin.notes if "is named inside" in note]


ORDER = "[*] --> order\nstate order {\n[*] --> cart\n%s\n}\n"


@pytest.mark.parametrize(
    ("inside", "outside", "expected", "ends"),
    [
        ("cart --> [*] : pay / ok", "order --> sent : / mail", ["cart --pay/ok, mail--> sent"], []),
        ("cart --> paid : pay\npaid --> [*]", "order --> sent", ["cart --pay--> sent"], []),
        ("cart --> paid : pay\npaid --> [*]", "order --> [*]", ["cart --pay--> paid"], ["paid"]),
        ("cart --> [*] : pay", "order --> [*]", ["cart --pay--> order.[*]"], ["order.[*]"]),
        (
            "cart --> [*] : pay",
            "order --> order : new",
            ["cart --pay--> order.[*]", "cart --new--> cart", "order.[*] --new--> cart"],
            [],
        ),
        (
            "cart --> [*]",
            "order --> sent\nstate cart {\n[*] --> a\na --> [*] : pay\n}",
            ["a --pay--> sent"],
            [],
        ),
    ],
)
def test_the_end_of_a_composite_state(chart, inside, outside, expected, ends):
    machine = chart(ORDER % inside + outside)
    assert (transitions(machine), final(machine)) == (expected, set(ends))


@pytest.mark.parametrize(
    ("into", "left", "right", "expected"),
    [
        (": pin", ": [good] / hi", ": bad", ["a --pin [good]/hi--> b", "a --pin [bad]--> c"]),
        ("", ": yes", ": no / bye", ["a --yes--> b", "a --no/bye--> c"]),
        (": send /", ": / ack", ": / nak", ["a --send/ack--> b", "a --send/nak--> c"]),
    ],
)
def test_a_choice_joins_the_arrows_into_it_to_those_out_of_it(chart, into, left, right, expected):
    machine = chart(f"state if <<choice>>\na --> if {into}\nif --> b {left}\nif --> c {right}")
    assert (transitions(machine), machine.states) == (expected, ("a", "b", "c"))


@pytest.mark.parametrize(
    ("inner", "outer", "expected"),
    [
        ("if", "z", ["a --go [x]--> y", "a --go [else]--> z", "b --go--> z"]),
        ("z", "if", ["a --go--> z", "b --go [x]--> y", "b --go [else]--> z"]),
    ],
)
def test_an_inner_arrow_wins_where_a_choice_adds_guards(chart, inner, outer, expected):
    machine = chart(f"""
        state if <<choice>>
        state on {{
            a
            b
        }}
        a --> {inner} : go
        on --> {outer} : go
        if --> y : [x]
        if --> z : [else]
    """)
    assert sorted(transitions(machine)) == sorted(expected)


def test_a_choice_may_lead_to_the_end(chart):
    machine = chart("state if <<choice>>\na --> if : x\nif --> a : / more\nif --> [*]")
    assert (transitions(machine), final(machine)) == (["a --x/more--> a", "a --x--> [*]"], {"[*]"})


def test_a_state_that_an_arrow_draws_inside_is_noted(chart):
    machine = chart(ORDER % "cart --> home : leave" + "home --> order : shop\norder --> x : fail")
    assert "home --fail--> x" in transitions(machine)
    assert "'home' is named inside 'order'" in machine.origin.notes[0]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("state f <<fork>>", "mmd:2: no arrow leaves the fork 'f'"),
        ("state f <<spoon>>", "mmd:2: 'f' is a <<spoon>>"),
        ("state a {\nb --> c : x", "mmd:2: the '{' of the state 'a' is never closed"),
        ("state a {\n[*] --> b\n[*] --> c\n}", "mmd:4: a second arrow"),
        ("state a { [*] --> i }\nstate b { [*] --> i }", "mmd:3: the state 'i' is in both"),
        ("state a { x --> b : y }\nstate b { z --> a : y }", "each inside the other"),
        ("state a { [*] --> b }\na : / beep\na --> a : x", "mmd:2: 'a' has an output"),
        ("state c <<choice>>\na --> c : x", "mmd:2: no arrow leaves the choice 'c'"),
        ("state a {\n[*] --> b\nb --> [*]\n}\na --> a", "mmd:6: the chart never comes to rest"),
    ],
)
def test_what_has_no_flat_meaning_is_refused_by_name(chart, body, cause):
    with pytest.raises(StatewalkError, match=cause):
        chart(body)


@pytest.mark.parametrize(
    ("body", "expected", "note"),
    [
        ("state a { b --> c : x }\nd --> a : y", ["b --x--> c", "d --y--> b"], "'b' is assumed"),
        ("state a { [*] --> b }\na --> c", ["b --c--> c"], "named after its target"),
        ("state c <<choice>>\na --> c : x\nc --> c : y", ["a --x--> c", "c --y--> c"], "a loop"),
        ("state c <<choice>>\n[*] --> c\nc --> a : x", ["c --x--> a"], "at the start"),
        ("[*] --> a : x\n[*] --> b", ["[start] --b--> b", "[start] --x--> a"], "Several arrows"),
    ],
)
def test_what_a_drawing_leaves_open_is_assumed_with_a_note(chart, body, expected, note):
    machine = chart(body)
    assert sorted(transitions(machine)) == expected
    assert note in " ".join(machine.origin.notes)


def test_an_inner_arrow_wins_where_a_choice_spells_its_input(chart):
    body = "state c <<choice>>\nstate on { a }\na --> b : go [x]\non --> c : go\nc --> z : [x]"
    assert transitions(chart(body)) == ["a --go [x]--> b"]


def test_limits(chart, monkeypatch):
    monkeypatch.setattr("statewalk.semantics.charts.macrostep.MAX_WAYS", 100)
    nested = "".join(f"state s{n} {{\n" for n in range(200))
    chained = "".join(f"state s{n} {{ [*] --> s{n + 1} }}\n" for n in range(200))
    branches = (f"state c{n} <<choice>>" + f"\nc{n} --> c{n + 1}" * 2 for n in range(40))
    for body in nested, chained, "\n".join(["a --> c0 : x", *branches]):
        with pytest.raises(LimitError):
            chart(body)


@pytest.mark.parametrize("seed", range(30))
def test_the_flat_machine_does_what_the_hierarchy_does(chart, seed):
    rng = random.Random(seed)
    parent = {state: rng.choice([None, *range(state)]) for state in range(8)}
    children = {s: [child for child in parent if parent[child] == s] for s in [None, *parent]}
    arrows = {(rng.randrange(8), rng.choice("xyz")): rng.randrange(8) for _ in range(12)}

    def block(state):
        inner = [f"state s{child} {{\n{block(child)}}}\n" for child in children[state]]
        return "".join([f"[*] --> s{children[state][0]}\n", *inner]) if inner else ""

    def entered(state):
        return entered(children[state][0]) if children[state] else f"s{state}"

    def after(state, symbol):
        if (state, symbol) in arrows:
            return entered(arrows[state, symbol])
        return None if parent[state] is None else after(parent[state], symbol)

    machine = chart(block(None) + "\n".join(f"s{a} --> s{b} : {x}" for (a, x), b in arrows.items()))
    steps = [(s, x, after(s, x)) for s in parent if not children[s] for x in "xyz"]
    assert sorted(transitions(machine)) == [f"s{s} --{x}--> {to}" for s, x, to in steps if to]
    assert initial(machine) == entered(None)
