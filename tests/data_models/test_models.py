"""Reading, building, writing and following models with data."""

import pytest

import statewalk
from statewalk import LimitError, ModelBuilder, ModelError, OptionError
from statewalk.calls.machines import as_machine, for_machine, for_model
from statewalk.conformance.complete import complete_suite
from statewalk.formats.machines.yaml.writer import write_yaml_model
from statewalk.model.semantics import Action
from tests.data_models.reference import from_yaml, small_model
from tests.support import EXAMPLES, monitor_of

SESSION = """
initial: out
constants: {USES: 2}
variables: {token: "", old: str, uses: 0..3, mode: [off, on], id: 0}
inputs:
  login: {user: str}
  use: {given: str}
  get: {wanted: int}
transitions:
  - id: login
    from: out
    input: login
    when: user == "bob"
    do: [old = token, uses = 0]
    to: in
    output: ok(?token)
  - id: use
    from: in
    input: use
    when: given == token and uses < USES
    do: uses += 1; mode = on
    to: in
    output: used(uses, _)
  - {id: stale, from: in, input: use, when: token != given == old != "", to: in, output: stale}
  - {id: make, from: in, input: make, to: in, output: made(?id)}
  - {id: get, from: in, input: get, when: wanted == id != 0, to: in, output: [found, got(id)]}
  - {id: bye, from: "*", input: use, to: out, output: bye}
otherwise: {output: error}
"""

TURNSTILE = """
initial: shut
variables: {credit: 0..3, passed: 0}
inputs: {coin: {value: [1, 2]}}
transitions:
  - {from: shut, input: coin, when: credit + value < 3, do: credit += value, to: shut,
     output: need(3 - credit)}
  - {from: shut, input: coin, when: credit + value >= 3, do: credit = 0, to: open, output: go}
  - {from: open, input: push, do: passed += 1, to: shut, output: thanks}
otherwise: {output: "no"}
"""


class Sessions:
    """A system that makes up its own tokens and ids."""

    def __init__(self, *, forgets_old_tokens=False):
        self.serial = 0
        self.forgets_old_tokens = forgets_old_tokens

    def reset(self):
        self.inside, self.token, self.old, self.id = False, None, None, None

    def login(self, user):
        if self.inside or user != "bob":
            return "error"
        self.serial += 1
        self.inside, self.uses, self.old, self.token = True, 0, self.token, f"t,{self.serial}"
        return "ok", self.token

    def use(self, given):
        if self.inside and given == self.token and self.uses < 2:
            self.uses += 1
            return "used", self.uses, self.serial
        if self.inside and given == self.old and not self.forgets_old_tokens:
            return "stale"
        self.inside = False
        return "bye"

    def make(self):
        if not self.inside:
            return "error"
        self.id = self.serial = self.serial + 100
        return "made", self.id

    def get(self, wanted):
        return ["found", ("got", self.id)] if self.inside and wanted == self.id else "error"


def test_values_that_the_system_chooses_are_sent_back(tmp_path):
    suite = statewalk.generate(from_yaml(SESSION))
    assert {"stale", "get", "bye@in"} <= set(suite.details["covered"])
    statewalk.save_suite(suite, tmp_path / "suite.jsonl")
    assert '"?token"' in (tmp_path / "suite.jsonl").read_text()
    stored = statewalk.load_suite(tmp_path / "suite.jsonl")
    assert statewalk.run(stored, Sessions()).passed == len(suite)
    assert statewalk.run(stored, Sessions(forgets_old_tokens=True)).failed


def test_the_monitor_judges_replies_and_stays_put_on_a_wrong_one():
    monitor = monitor_of(from_yaml(SESSION))
    assert monitor.send(Action("login", {"user": "bob"}))
    assert monitor.receive("ok") == ("ok(?token)",)
    assert not monitor.receive(("ok", "secret"))
    assert monitor.send(Action("use", {"given": "?token"})).args == {"given": "secret"}
    assert monitor.receive(("used", 2, "x")) == ("used(1, _)",)
    assert not monitor.receive("used(1, anything)")
    assert [step.surely_fired for step in monitor.trace()] == [(0,), (1,)]
    assert monitor.send(Action("use", {"given": "guess"})) and monitor.allowed == ("bye",)
    assert monitor.send(Action("use", {"given": 5})) is monitor.send(Action("use")) is None


@pytest.mark.parametrize(
    "model",
    [from_yaml(SESSION), from_yaml(TURNSTILE), small_model(1, final=True)]
    + [statewalk.load(EXAMPLES / "models" / name) for name in ("atm.yaml", "inres.yaml")],
    ids=range(5),
)
def test_the_yaml_that_is_written_reads_back_the_same(model):
    again = from_yaml(write_yaml_model(model, "model.yaml"))
    assert (again.digest, again.rules, again.effects) == (model.digest, model.rules, model.effects)
    numbers = range(model.transition_count)
    assert [*map(again.transition_id, numbers)] == [*map(model.transition_id, numbers)]


def test_the_builder_makes_what_the_file_does():
    builder = ModelBuilder(initial="shut").variable("credit", type=range(4)).variable("passed", 0)
    builder.input("coin", parameters={"value": [1, 2]}).otherwise(output="no")
    builder.transition(
        "shut",
        "coin",
        "shut",
        when="credit+value<3",
        do="credit += value",
        output="need(3 - credit)",
    )
    builder.transition("shut", "coin", "open", when="credit+value>=3", do="credit = 0", output="go")
    builder.transition("open", "push", "shut", do="passed += 1", output="thanks")
    assert builder.build().digest == from_yaml(TURNSTILE).digest
    assert from_yaml(TURNSTILE.replace("< 3", "< 2")).digest != from_yaml(TURNSTILE).digest


@pytest.mark.parametrize(
    ("declared", "domain", "initial"),
    [
        ("5", "int", 5),
        ("-0x10", "int", -16),
        ('"5"', "str", "5"),
        ("True", "bool", True),
        ("idle", "str", "idle"),
        ("Integer", "int", 0),
        ("3 .. 9", "3..9", 3),
        ("..-1", "..-1", -1),
        ("[on, off, 1]", "['on', 'off', '1']", "on"),
        ("{type: [1, 4], initial: 4}", "[1, 4]", 4),
        ("{Type: str, Initial: 007}", "str", "007"),
    ],
)
def test_variables_are_declared_by_value_by_type_or_by_both(declared, domain, initial):
    model = from_yaml(f"variables:\n  v: {declared}\ntransitions: [{{from: a, input: i, to: a}}]")
    assert (str(model.variables["v"].domain), model.variables["v"].initial) == (domain, initial)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("variables: {v: 1.5}", "must be whole"),
        ("variables: {v: 9..1}", "Write 1..9"),
        ("variables: {v: 0..n}", "not a type"),
        ("variables: {v: {type: 0..3, initial: 4}}", "outside its type"),
        ("variables: {v: []}", "not a list"),
        ("variables: {pass: 0}", "cannot be the name"),
        ("variables: {x: 0}\ninputs: {i: {x: int}}", "both a parameter"),
        ("inputs: {i: {x: itn}}", "not a type"),
        ("inputs: {i: [x]}", "have no types"),
    ],
)
def test_a_wrong_declaration_is_refused_at_its_line(line, words):
    with pytest.raises(ModelError, match=words) as caught:
        from_yaml(f"transitions: [{{from: a, input: i, to: a}}]\n{line}")
    assert caught.value.where.line == 2 + line.count("\n")


def test_nothing_may_compute_with_a_captured_value():
    with pytest.raises(ModelError, match="computes with 'given', which is captured"):
        statewalk.generate(from_yaml(SESSION.replace("uses < USES", "len(given) < 9")))


def test_statements_that_double_an_expression_each_time_are_refused():
    model = from_yaml(TURNSTILE.replace("passed += 1", "; ".join(["passed += passed"] * 60)))
    with pytest.raises(LimitError, match=r"model\.yaml:9"):
        statewalk.generate(model)


def test_features_must_be_fixed_before_generating():
    model = from_yaml(
        "features: [Tea]\ntransitions: [{id: t, from: a, input: i, when: Tea, to: a}]"
    )
    with pytest.raises(OptionError, match="reads features"):
        statewalk.generate(model)
    assert statewalk.generate(model.for_product(["Tea"])).details["covered"] == ["t"]
    assert "switched off" in statewalk.generate(model.for_product([])).details["reasons"]["t"]
    assert not [each for each in statewalk.check(model).problems if each.kind == "dead"]


def test_small_data_unfolds_and_its_complete_suite_has_arguments():
    model = from_yaml(TURNSTILE)
    machine = as_machine(model, needed_for="this test")
    assert machine.states == (
        "shut(credit=0)",
        "shut(credit=1)",
        "shut(credit=2)",
        "open(credit=0)",
    )
    assert machine.complete and machine.deterministic
    plain = complete_suite(machine, method="wp")
    suite = statewalk.generate(model, method="wp")
    assert list(suite) == list(for_model(plain)) and suite.model is model
    assert [test.inputs for test in for_machine(suite, machine)] == [test.inputs for test in plain]
    assert not any(map(monitor_of(model).replay, suite))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TURNSTILE.replace("[1, 2]", "int"), "'value' of 'coin' has no end of values"),
        (TURNSTILE.replace("[1, 2]", "1..99999"), "99,999 combinations"),
        (TURNSTILE.replace("thanks", "thanks(passed)"), "Bound 'passed'"),
        (
            TURNSTILE.replace("do: passed += 1, ", "").replace("thanks", "ok(?passed)"),
            "system chooses",
        ),
    ],
    ids=range(4),
)
def test_what_does_not_unfold_says_why(text, words):
    with pytest.raises((ModelError, LimitError)) as caught:
        as_machine(from_yaml(text), needed_for="this test")
    assert "this test needs" in str(caught.value) and words in str(caught.value)
