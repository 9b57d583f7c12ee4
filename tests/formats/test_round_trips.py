import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import statewalk
from statewalk import ModelBuilder, ModelError
from tests.formats.named import content, moore_outputs, transitions
from tests.support import EXAMPLES

AWKWARD = [
    *["</script>", "=1+1", "'=1", "-1", "@x", 'say "hi"', "it's", "a/b", "a / b", "/", "a|b"],
    *["a | b", "a, b", "a;b", "on", "null", "010", "1e3", "~", "*", "[*]", '["x"]', "[a]", "{a}"],
    *[
        "état",
        "状態",
        "🙂",
        "a\\b",
        "a\\",
        "\\n",
        "two\nlines",
        " padded ",
        "#47;",
        "a # b",
        "%% c",
    ],
    *["a: b", "a --> b", "node", "state", "note", "__start0", "SYN(V,0)", "f(", "<b>", "&amp;"],
    *["TRUE", "'TRUE"],
    *["quiet", "s1", "state_0", "g", "from", "x [y]", "```", "a\tb", "\u2028", "direction LR"],
]
names = st.sampled_from(AWKWARD) | st.text("ab1 /|,;:\\\"'[](){}<>#*=-\n", min_size=1, max_size=4)
outputs = names | st.sampled_from(["", "0-", "ok", "ok"])


@st.composite
def machines(draw):
    states = draw(st.lists(names, min_size=1, max_size=4, unique=True))
    state = st.sampled_from(states)
    builder = ModelBuilder(draw(names), initial=states[0]).describe(draw(outputs))
    for name in draw(st.lists(state, max_size=1)):
        builder.describe(draw(names), state=name)
    if draw(st.integers(0, 4)) == 4:
        builder.dont_care()
    moore = draw(st.booleans())
    for name in states:
        builder.state(name, **({"output": draw(outputs)} if moore and draw(st.booleans()) else {}))
    for name in draw(st.lists(names, max_size=1)):
        builder.input(name)
    builder.final(*draw(st.lists(state, max_size=2)))
    details = {"tags": st.lists(names, max_size=2), "probability": st.floats(0, 1), "id": names}
    details["description"] = names
    optional = details if moore else details | {"output": outputs}
    for index in range(draw(st.integers(1, 5))):
        given = draw(st.fixed_dictionaries({}, optional=optional))
        if "id" in given:
            given["id"] += str(index)
        builder.transition([draw(state) if index else states[0]], draw(names), draw(state), **given)
    return builder.build()


@pytest.mark.parametrize("suffix", [".yaml", ".dot", ".mmd", ".md", ".csv"])
@settings(max_examples=80)
@given(machine=machines())
def test_a_saved_model_loads_whole_or_is_refused(suffix, machine, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"round_trip{suffix}"
    try:
        statewalk.save(machine, path)
    except ModelError as error:
        assert suffix != ".yaml" and "would lose" in error.message
        assert suffix == ".csv" or "" in machine.outputs or machine.dont_care
        return
    loaded = statewalk.load(path)
    assert content(loaded) == content(machine)
    assert loaded.dont_care == machine.dont_care
    assert (
        vars(loaded.origin.descriptions).items()
        >= {
            "model": machine.origin.descriptions.model,
            "states": machine.origin.descriptions.states,
        }.items()
    )
    if suffix != ".csv":
        assert (loaded.name, moore_outputs(loaded)) == (machine.name, moore_outputs(machine))


@pytest.mark.parametrize("suffix", [".yaml", ".dot", ".mmd", ".csv"])
def test_every_awkward_name_in_every_role(suffix, tmp_path):
    usable = [name for name in AWKWARD if suffix != ".csv" or name == name.strip()]
    builder = ModelBuilder(initial=usable[0])
    for name, following in zip(usable, usable[1:] + usable[:1], strict=True):
        builder.transition([name], name, following, output=name, id=name, tags=[name, following])
    statewalk.save(builder.build(), path := tmp_path / f"model{suffix}")
    assert content(statewalk.load(path)) == content(builder.build())


def test_names_that_look_the_same_are_the_same(load_text, tmp_path):
    pasted = load_text(".dot", 'digraph { caf\u00e9\u00a0->\u00a0cafe\u0301 [label="a\u00a0b"] }')
    assert transitions(pasted) == ["caf\u00e9 --a b--> caf\u00e9"]
    with pytest.raises(ModelError, match="separate accents"):
        statewalk.save(ModelBuilder().transition("e\u0301", "x", "b").build(), tmp_path / "m.dot")


def test_no_csv_cell_is_a_formula(tmp_path):
    model = ModelBuilder().transition("=1+1", "+A1", "@b", output="-2", tags="=x").build()
    statewalk.save(model, path := tmp_path / "model.csv")
    _, row = csv.reader(path.read_text().splitlines())
    assert row == ["'=1+1", "'+A1", "'@b", "'-2", "'=x"]


def test_what_a_table_cannot_hold_is_refused_or_named(cli, tmp_path):
    model = ModelBuilder(initial="a").transition("a", "x", "a").state("alone").input("unused")
    statewalk.save(model.build(), source := tmp_path / "model.yaml")
    (table := tmp_path / "table.csv").write_text(kept := "from,input,to\nk,k,k\n")
    refused = cli("convert", source, "-o", table)
    assert (refused.exit_code, table.read_text()) == (2, kept)
    assert all(word in refused.stderr for word in ("alone", "unused", "--lossy"))
    written = cli("convert", source, "-o", table, "--lossy")
    assert written.exit_code == 0 and "alone" in written.stderr
    assert transitions(statewalk.load(table)) == ["a --x--> a"]


def test_data_is_written_whole_as_yaml_and_only_on_request_as_a_diagram(cli, cli_json, tmp_path):
    atm = EXAMPLES / "models" / "atm.yaml"
    assert cli_json("convert", atm, "-o", tmp_path / "atm.yaml")["lost"] == []
    assert statewalk.load(tmp_path / "atm.yaml").digest == statewalk.load(atm).digest
    assert cli("convert", atm, "-o", tmp_path / "atm.mmd").exit_code == 2
    assert cli_json("convert", atm, "-o", tmp_path / "atm.mmd", "--lossy")["lost"]
    assert "pin [code == 4711]" in statewalk.load(tmp_path / "atm.mmd").inputs
