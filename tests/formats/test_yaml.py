import random

import pytest

from statewalk import LimitError, ModelBuilder, StatewalkError
from statewalk.formats.machines.yaml import reader as yaml_reader
from statewalk.formats.machines.yaml.rows import plain_transitions
from tests.formats.named import content, final, moore_outputs, transitions

DOOR = """
name: door
initial: closed
final: closed
otherwise: {output: refused}
transitions:
  - {id: opens, from: closed, input: open, to: opened, output: [click, creak], tags: [R1, R2]}
  - {from: [closed, locked], input: lock, to: locked, output: quiet, probability: 1/4}
  - {from: opened, input: reset, to: opened}
  - {id: reset, from: "*", input: reset, to: closed, output: 200}
"""


def test_every_key_of_a_plain_machine(load_text):
    machine = load_text(".yaml", DOOR)
    assert transitions(machine) == [
        "closed --open/click, creak--> opened",
        "closed --lock/quiet--> locked",
        "locked --lock/quiet--> locked",
        "opened --reset--> opened",
        "closed --reset/200--> closed",
        "locked --reset/200--> closed",
        "opened --open/refused--> opened",
        "opened --lock/refused--> opened",
        "locked --open/refused--> locked",
    ]
    assert machine.ids == {0: "opens", 4: "reset@closed", 5: "reset@locked"}
    assert (machine.tags, final(machine)) == ({0: ("R1", "R2")}, {"closed"})
    assert machine.probability[1:3].tolist() == [0.25, 0.25]
    assert machine.origin.transition_lines.tolist() == [7, 8, 8, 9, 10, 10, 5, 5, 5]


def test_the_builder_makes_the_same_model(load_text):
    door = ModelBuilder("door", initial="closed").final("closed").otherwise(output="refused")
    door.transition(
        "closed", "open", "opened", output=["click", "creak"], id="opens", tags=["R1", "R2"]
    )
    door.transition(["closed", "locked"], "lock", "locked", output=None, probability=0.25)
    door.transition("opened", "reset", "opened")
    door.transition("*", "reset", "closed", output=200, id="reset")
    assert content(door.build()) == content(load_text(".yaml", DOOR))


def test_scalars_are_names(load_text):
    machine = load_text(".yaml", "transitions:\n- {From: on, INPUT: 010, to: null, output: no}")
    assert transitions(machine) == ["on --010/no--> null"]
    assert "'on'" in machine.origin.notes[0]


def test_moore_machine(load_text):
    machine = load_text(
        ".yaml",
        "states: {dark: {output: 0}, lit: {output: 1}}\n"
        "transitions: [{from: dark, input: x, to: lit}, {from: lit, input: x, to: dark}]",
    )
    assert transitions(machine) == ["dark --x/1--> lit", "lit --x/0--> dark"]
    assert moore_outputs(machine) == {"dark": "0", "lit": "1"}


def test_anchors_merges_and_repeats(load_text):
    text = "initial: a\ntransitions:\n- &t {from: a, input: x, to: b}\n- {<<: *t, from: b}\n- *t"
    machine = load_text(".yaml", text)
    assert transitions(machine) == ["a --x--> b", "b --x--> b"]
    assert machine.deterministic and "repeated" in machine.origin.notes[0]


ONE = "transitions:\n- {from: a, input: x, to: b}\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (ONE + "intial: a", 3, "Did you mean 'initial'"),
        (ONE + "- {from: a, input: y, to: b, ouput: z}", 3, "Did you mean 'output'"),
        (ONE + "- {from: a, input: y}", 3, "has no 'to'"),
        (ONE + "- {from: a, input: y, to: [a, b]}", 3, "single value"),
        (ONE + "- {from: a, input: y, to: b, output: f(1, 2)}", 3, "in quotes"),
        (ONE + "- {from: a, input: y, to: b, output: }", 3, "quiet"),
        (ONE + "- {from: *, input: y, to: b}", 3, "star in quotes"),
        (ONE + "- {from: a, input: y, to: b, probability: 2}", 3, "between 0 and 1"),
        (ONE + "- {from: a, input: y, to: b, probability: often}", 3, "must be a number"),
        (
            ONE + "- {id: t, from: a, input: y, to: b}\n- {id: t, from: b, input: y, to: b}",
            4,
            "line 3",
        ),
        (ONE + "- from: a\n  input: y\n  to: b\n  from: b", 6, "appears twice"),
        (ONE + "- from: a\n\tinput: y", 4, "not tabs"),
        (ONE + "- {from: a, inp", 3, "ends too early"),
        (ONE + "initial: c", 3, "no such state"),
        (ONE + "final: [a,\n  bb]", 4, "Did you mean 'b'"),
        (ONE + "otherwise: {to: c}", 3, "no such state"),
        (ONE + "states: [a]", 2, "'b' is not among"),
        (
            "states: {a: , b: {output: 1}}\ntransitions:\n- {from: a, input: x, to: b, output: 2}",
            3,
            "both",
        ),
        (ONE + "name: !!python/object/apply:os.getpid []", 3, "tags are not read"),
        (ONE + "---\n" + ONE, 4, "second YAML document"),
        (ONE + "name: \x07", 3, "control characters"),
    ],
)
def test_mistake_gives_line_and_cause(load_text, text, line, cause):
    with pytest.raises(StatewalkError, match=cause) as caught:
        load_text(".yaml", text)
    assert caught.value.where.line == line


def test_limits(load_text):
    with pytest.raises(LimitError, match="nesting"):
        load_text(".yaml", "[" * 200 + "]" * 200)
    laughs = [f"- &n{i + 1} [{', '.join([f'*n{i}'] * 9)}]" for i in range(30)]
    with pytest.raises(LimitError, match="aliases"):
        load_text(".yaml", "\n".join(["- &n0 x", *laughs]))


def random_yaml(seed):
    rng = random.Random(seed)
    usual = ["a", "b", "c d", "010", "é", "x/y", '"*"', '"p, q"', "'it''s'", '"\\u00e9"', "a  "]
    odd = ["[a, b]", "a # c", "a#c", "", "*", '""', "a: b", "-1", "a\n      b", "&k a", "a\x85b"]
    keys = rng.sample(["from", "input", "to", "output"], 4)
    indent, in_flow = rng.choice(["", "  "]), rng.random() < 0.5
    lines = ["name: n", "transitions:"]
    for _ in range(8):
        pairs = [
            f"{key}: {rng.choice(odd if rng.random() < 0.015 else usual)}"
            for key in keys
            if rng.random() > (0.05 if key == "output" else 0.003)
        ]
        item = f"{{{', '.join(pairs)}}}" if in_flow else f"\n{indent}  ".join(pairs)
        lines += [f"{indent}- {item}", *rng.choice([[], [], [], [""], ["# - c"], ["  # c"]])]
    return "\n".join([*lines, rng.choice(["", "final: a", "otherwise: {output: no}", "oops: 1"])])


def test_bulk_reading_agrees_with_the_yaml_parser(monkeypatch):
    def outcome(text, bulk_above):
        monkeypatch.setattr(yaml_reader, "BULK_ABOVE", bulk_above)
        try:
            machine = yaml_reader.read_yaml_model(text, "m.yaml").build().control
        except StatewalkError as error:
            return str(error)
        return content(machine), machine.states, machine.origin.transition_lines.tolist()

    texts = [random_yaml(seed) for seed in range(300)]
    assert sum(plain_transitions(text) is not None for text in texts) > 75
    for text in texts:
        assert outcome(text, 0) == outcome(text, 10**9), text


def test_several_inputs_and_tags_in_one_transition(load_text):
    text = "transitions:\n- from: a\n  input: [coin, card]\n  to: b\n  id: pay\n  tags: R1, R2\n"
    machine = load_text(".yaml", text)
    assert transitions(machine) == ["a --coin--> b", "a --card--> b"]
    assert machine.ids == {0: "pay@coin", 1: "pay@card"}
    assert machine.tags[1] == ("R1", "R2")


def test_a_star_as_an_input_is_said_to_be_no_wildcard(load_text):
    machine = load_text(".yaml", 'initial: a\ntransitions: [{from: a, input: "*", to: a}]')
    assert machine.inputs == ("*",) and "otherwise" in machine.origin.notes[0]
