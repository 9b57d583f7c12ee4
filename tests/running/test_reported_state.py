"""An adapter or a program that reports the state that its system is in."""

import enum
import itertools
import random
import sys

import pytest

import statewalk
from statewalk import AdapterError, ModelBuilder


def machine(*transitions):
    builder = ModelBuilder(initial=transitions[0][0])
    for each in transitions:
        builder.transition(*each)
    return builder.build()


ORDER = machine(("new", "pay", "paid"), ("paid", "ship", "on its way"), ("paid", "undo", "new"))
RIGHT = {"pay": "paid", "ship": "on its way", "undo": "new"}


class Blind:
    def __init__(self, **wrong):
        self.targets = RIGHT | wrong

    def reset(self):
        self.now = self.targets.get("start", "new")

    def step(self, symbol):
        self.now = self.targets[symbol]
        return 500


class Order(Blind):
    @statewalk.current_state
    def state(self):
        return self.now


@pytest.mark.parametrize("options", [{}, {"isolate": True}, {"jobs": 2}])
def test_a_tour_becomes_complete(options):
    result = statewalk.run(ORDER, Order, **options)
    assert "does all that the model specifies" in result.as_json()["guarantee"]
    assert "has at most 3 states" in str(result)
    (fault,) = statewalk.run(ORDER, Order, adapter_args={"undo": "paid"}, **options).failures
    assert (fault.kind, fault.inputs) == ("state", ("pay", "undo"))
    assert (fault.expected, fault.observed) == ("state new", "state paid")


def test_the_state_after_a_reset_counts():
    (fault,) = statewalk.run(ORDER, Order(start="paid")).failures
    assert fault.expected == "state new, before this step"


@pytest.mark.parametrize("options", [{}, {"online": True, "steps": 20}])
def test_with_nothing_to_observe_the_verdict_says_so(options):
    assert "Only the absence of crashes" in str(statewalk.run(ORDER, Blind(), **options))

    class Checked(Blind):
        @statewalk.in_state("paid")
        def is_paid(self):
            return self.now == "paid"

    assert "crashes" not in str(statewalk.run(ORDER, Checked(), **options))
    one = (
        ModelBuilder(initial="a")
        .transition("a", "pay", "b")
        .transition("b", "undo", "a", output=500)
    )
    assert "crashes" not in str(statewalk.run(one.build(), Blind(), **options))


def test_tests_that_leave_out_a_transition_are_not_complete():
    sentence = statewalk.run(ORDER, Order(), cover="states").suite.guarantee
    assert "state was checked" in sentence and "does all" not in sentence


@pytest.mark.parametrize(("adapter", "words"), [(Order, "at most 3"), (Blind, "crashes")])
def test_merged_results_keep_what_was_observed(tmp_path, adapter, words):
    statewalk.run(ORDER, adapter(), results=(path := tmp_path / "results.jsonl"))
    assert words in str(statewalk.merge(path, model=ORDER))


def test_names_may_be_spelt_as_in_code_unless_that_is_ambiguous():
    states = enum.Enum("State", ["NEW", "PAID", "ON_ITS_WAY"])
    assert statewalk.run(ORDER, Order(pay=states.PAID, ship=states.ON_ITS_WAY, undo="New"))
    assert not statewalk.run(ORDER, Order(pay=None))
    alike = machine(("new", "pay", "Paid"), ("Paid", "ship", "paid"))
    assert statewalk.run(alike, Order(pay="Paid", ship="paid"))
    assert not statewalk.run(alike, Order(pay="PAID", ship="paid"))


def test_a_report_settles_the_system_s_choice():
    forks = [("new", "pay", "a"), ("new", "pay", "b"), ("a", "ship", "new"), ("b", "ship", "b")]
    model = machine(*forks)
    assert statewalk.run(model, Order(pay="a", ship="new"), online=True, steps=10)
    assert not statewalk.run(model, Order(pay="a", ship="b"), online=True, steps=10)


def test_choices_that_no_output_shows_get_tests_with_no_guarantee():
    model = machine(("new", "pay", "a"), ("new", "pay", "b"), ("a", "ship", "new"))
    result = statewalk.run(model, Order(pay="a", ship="new"))
    assert result.ok and result.suite.guarantee.startswith("None for sure")
    assert not statewalk.run(model, Order(pay="a", ship="a"))


REGIONS = """stateDiagram-v2
[*] --> on
state on {
  [*] --> new
  new --> paid : pay
  --
  [*] --> here
  here --> gone : ship
}
"""


@pytest.mark.parametrize(
    ("report", "right"),
    [
        (lambda now: now, True),
        (lambda now: {"on", *map(str.upper, now)}, True),
        (lambda now: "on", False),
        (lambda now: now[:1], False),
        (lambda now: [*now, "new"], False),
    ],
)
def test_a_chart_needs_each_innermost_state(tmp_path, report, right):
    class Regions:
        def reset(self):
            self.now = ["new", "here"]

        def step(self, symbol):
            self.now[symbol == "ship"] = {"pay": "paid", "ship": "gone"}[symbol]

        @statewalk.current_state
        def state(self):
            return report(self.now)

    (path := tmp_path / "chart.mmd").write_text(REGIONS)
    assert statewalk.run(path, Regions()).ok == right


def test_a_model_with_timers(tmp_path):
    (path := tmp_path / "m.yaml").write_text(
        "transitions: [{from: new, input: pay, to: paid}, {from: paid, after: 2s, to: new}]"
    )

    class Lapsing(Order):
        def step(self, symbol):
            self.now, self.left = "paid", 2

        def advance(self, seconds):
            self.left = getattr(self, "left", 0) - seconds
            self.now = self.targets.get("lapse", "new") if self.left <= 0 else self.now

        def receive(self, timeout):
            return None

    assert statewalk.run(path, Lapsing())
    assert statewalk.run(path, Lapsing(lapse="paid")).failures[0].kind == "state"


def test_models_with_data_and_classes():
    builder = ModelBuilder(initial="new").variable("n", 0)
    data = builder.transition("new", "pay", "paid", do="n = 1").build()

    class Model:
        state = "new"

        @statewalk.action()
        def pay(self):
            self.state = "paid"
            return 500

    for model in data, Model:
        assert "state was checked" in statewalk.run(model, Order()).suite.guarantee
        assert statewalk.run(model, Order(pay="new")).failures[0].kind == "state"


PROGRAM = """
import json, sys
for line in sys.stdin:
    symbol = json.loads(line).get("input")
    state = {targets}[symbol]
    print(json.dumps({{"output": 1}} | ({{"current_state": state}} if state else {{}})), flush=True)
"""


def test_a_program_reports_it_in_each_answer():
    def run(wrong):
        code = PROGRAM.format(targets=RIGHT | {None: "new"} | wrong)
        return statewalk.run(ORDER, command=[sys.executable, "-c", code])

    assert "at most 3 states" in run({}).suite.guarantee
    assert run({"ship": "new"}).failures[0].observed == "state new"
    for silent, cause in ("undo", "though the first had"), (None, "but not after the reset"):
        with pytest.raises(AdapterError, match=cause):
            run({silent: None})


@pytest.mark.parametrize("seed", range(6))
def test_no_faulty_system_within_the_bound_passes(seed):
    """Against every system with as many states, whatever name it reports for each."""
    rng, size = random.Random(seed), 2 + (seed == 0)
    spec = {(s, x): rng.randrange(size) for s in range(size) for x in "xy" if rng.random() < 0.8}
    spec |= {(s, "x"): s + 1 for s in range(size - 1)}
    suite = statewalk.generate(machine(*((s, x, t) for (s, x), t in sorted(spec.items()))))
    cells = [(s, x) for s in range(size) for x in "xy"]

    class System:
        def __init__(self, table, names):
            self.table, self.names = table, names

        def reset(self):
            self.at = 0

        def step(self, symbol):
            self.at = self.table[self.at, symbol]

        @statewalk.current_state
        def state(self):
            return self.names[self.at]

    def conforms(table, names):
        pairs = [(0, 0)]
        for ours, theirs in pairs:
            steps = {(spec[ours, x], table[theirs, x]) for x in "xy" if (ours, x) in spec}
            pairs += steps - set(pairs)
        return all(names[theirs] == ours for ours, theirs in pairs)

    passes = 0
    for names in itertools.product([0], *[range(size)] * (size - 1)):
        for targets in itertools.product(range(size), repeat=len(cells)):
            table = dict(zip(cells, targets, strict=True))
            if size == 2 or conforms(table, names) or rng.random() < 0.05:
                result = statewalk.run(suite, System(table, names), max_reruns=0, fail_fast=True)
                assert result.ok == conforms(table, names)
                assert not result.ok or result.suite.claim.state_bound == size
                passes += result.ok
    assert passes
