"""Tables with guards and updates."""

import pytest

import statewalk
from statewalk import ModelError, StatewalkError
from tests.support import EXAMPLES

HEADER = "from;input;when;do;to;output;variables\n"

TABLE = """\
From;Event;Guard;Update;To;Output
out;login;password == 'secret';"tries = 0; admin = user.startswith('a')";in;hi(?token)
;login;else;tries += 1;out;left(3 - tries)
in;add(shown);shown == token and not dry;total += amount;in;total(total)
*;quit;admin;-;out;
"""
FILE = """
initial: out
variables: {tries: 0, admin: false, token: "", total: 0}
inputs:
  login: {password: str, user: str}
  add: {shown: str, dry: bool, amount: int}
transitions:
  - from: out
    input: login
    when: password == 'secret'
    do: tries = 0; admin = user.startswith('a')
    to: in
    output: hi(?token)
  - {from: out, input: login, when: password != 'secret', do: tries += 1, to: out,
     output: left(3 - tries)}
  - {from: in, input: add, when: shown == token and not dry, do: total += amount, to: in,
     output: total(total)}
  - {from: "*", input: quit, when: admin, to: out}
"""


def test_undeclared_names_get_their_types_from_their_use(load_text):
    model = load_text(".csv", TABLE)
    assert model.digest == load_text(".yaml", FILE).digest
    notes = " ".join(model.origin.notes)
    assert "tries = 0" in notes and "add(amount: int)" in notes
    assert len(statewalk.generate(model).details["covered"]) == 5


@pytest.mark.parametrize(
    "cells",
    [
        ("n: 2, mode: [slow, fast]", ""),
        ('"n = 2; mode = [slow, fast]"', ""),
        ("n=2", "mode:[slow,fast]"),
        ("n: 2, mode: [slow, fast]",) * 2,
    ],
)
def test_declarations_as_people_write_them(load_text, cells):
    rows = "a;set(by: 1..3);n + by < TOP;mode = fast;a;ok;{};TOP: 9\n;;;;;;{};\n".format(*cells)
    model = load_text(".csv", f"{HEADER[:-1]};constants\n{rows}")
    builder = statewalk.ModelBuilder(initial="a").constant("TOP", 9).variable("n", 2)
    builder.variable("mode", type=["slow", "fast"]).input("set", parameters={"by": "1..3"})
    builder.transition("a", "set", "a", when="n + by < TOP", do="mode = fast", output="ok")
    assert (model.digest, model.origin.notes) == (builder.build().digest, ())


def test_a_guarded_wildcard_applies_where_no_own_guard_holds(load_text):
    model = load_text(".csv", HEADER + "a;x;n < 1;n += 1;a;own;\n*;x;;;;rest;\n")
    assert [test.outputs for test in statewalk.generate(model)] == [("own", "rest")]


def test_empty_data_columns_leave_a_plain_machine(load_text):
    machine = load_text(".csv", "from,input,when,do,to,output\na,f(x),,-,a,g(y)\n")
    assert (type(machine), machine.inputs) == (statewalk.Machine, ("f(x)",))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a;y;trys < 2;;a;;", "Did you mean 'tries'"),
        ("a;y;tries < MOST;;a;;", "column 'constants'"),
        ("a;y;;mode = fast;a;;mode: slow", "put quotes around it"),
        ("a;y;;mode = fast;a;;", "type of 'mode'"),
        ("a;y(code);;;a;;", "type of 'code'"),
        ("a;y;door is shut;;a;;", "not allowed"),
        ("a;y;tries = 2;;a;;", "compare with"),
        ("a;y;;;a;;n: [1", "cannot read `n: .1`"),
        ("a;y;;;a;;n: 1.5", "must be whole"),
        ("a;y;;;a;;n: {kind: int}", "unknown key 'kind'"),
        ("a;x(by: 0..5);;;a;;", "0..5 here, and 1..2 elsewhere"),
        ("a;y(tries: int);;;a;;", "both a parameter"),
    ],
)
def test_a_mistake_gives_its_line_and_cause(load_text, row, cause):
    with pytest.raises(StatewalkError, match=cause) as caught:
        load_text(".csv", f"{HEADER}a;x(by: 1..2);;tries += by;a;;\n{row}\n")
    assert caught.value.where.line == 3


@pytest.mark.parametrize(
    "path", ["models/atm.yaml", "models/inres.yaml", "ftp/model.yaml", "h2_flow/model.yaml"]
)
def test_a_model_with_data_comes_back_from_a_table(path, tmp_path):
    model = statewalk.load(EXAMPLES / path)
    statewalk.save(model, table := tmp_path / "model.csv")
    loaded = statewalk.load(table)
    assert (loaded.digest, loaded.origin.notes) == (model.digest, ())
    assert sorted(loaded.control.ids.values()) == sorted(model.control.ids.values())


@pytest.mark.parametrize("path", ["coffee/behaviour.yaml", "usage/cart.yaml"])
def test_features_and_classes_are_not_lost_silently(path, tmp_path):
    with pytest.raises(ModelError, match="would lose"):
        statewalk.convert(EXAMPLES / path, tmp_path / "model.csv")
