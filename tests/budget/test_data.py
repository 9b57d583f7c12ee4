import random

import pytest

import statewalk
from statewalk import ModelBuilder, Suite, SuiteError, Test
from statewalk.analyses.code_mutants.model_kills import model_kills
from statewalk.budgeted import data_witnesses
from statewalk.model.guarantees import NO_GUARANTEE
from statewalk.model.semantics import Action
from statewalk.model.suite import ListedTests
from statewalk.mutation.data_faults import data_faults
from statewalk.mutation.data_killing import Mutant
from statewalk.semantics.data.steps import DataSemantics
from tests.support import EXAMPLES

ATM = EXAMPLES / "models" / "atm.yaml"


def suite_of(*tests):
    """From tests written as lists of inputs, where a pair is an input and its arguments."""
    steps = [[(s, {}) if isinstance(s, str) else s for s in test] for test in tests]
    listed = (Test(tuple(s for s, _ in test), None, tuple(a for _, a in test)) for test in steps)
    return Suite(ListedTests(listed), "given", NO_GUARANTEE)


def survivors(model, *suites):
    found = statewalk.score(model, *suites, survivors=999).suites[0].faults
    return [survivor.description for survivor in found.survivors]


def random_model(seed):
    rng, builder = random.Random(seed), ModelBuilder("random", initial="a")
    builder.variable("x", 0, type="0..2")
    builder.input("set", parameters={"n": "0..2"})
    for state in "ab":
        for symbol, guard, updates in (
            ("set", rng.choice(["n > x", "n == 1 and x < 2"]), ["x = n", "x = 0"]),
            ("get", rng.choice(["x >= 1", "x == 2"]), ["x = (x + 1) % 3", "x = x"]),
        ):
            for when in (guard, f"not ({guard})")[: rng.choice([1, 2, 2])]:
                output, do = rng.choice(["ok", "ok", "no", "is(x)"]), rng.choice(updates)
                builder.transition(state, symbol, rng.choice("ab"), output=output, when=when, do=do)
    return builder.build()


def differs(model, fault):
    """Try every input and argument on every pair of configurations."""
    semantics, mutant = DataSemantics(model), Mutant(DataSemantics(model), fault)
    pairs = [(semantics.initial, semantics.initial)]
    for at, other in pairs:
        for symbol, args in [("get", {}), *(("set", {"n": n}) for n in range(3))]:
            for expected in semantics.step(at, Action(symbol, args)):
                given = mutant.outcome(other, Action(symbol, args))
                if given is None or given.reply != expected.reply:
                    return True
                if (expected.after, given.after) not in pairs:
                    pairs.append((expected.after, given.after))
    return False


@pytest.mark.parametrize("seed", range(3))
def test_survivors_are_settled_as_an_exhaustive_search_settles_them(seed):
    model = random_model(seed)
    faults, _ = data_faults(model, most=999, seed=0)
    expected = {fault.description for fault in faults if differs(model, fault)}
    assert set(survivors(model, suite_of())) == expected
    killers = statewalk.score(model, suite_of(), kill=True).killing_tests
    assert statewalk.score(model, killers).suites[0].mutation_score == 1


@pytest.fixture
def given_up(monkeypatch):
    """Defeats each survey of a single fault, and lists the thorough ones."""
    surveys = []

    class Defeated(data_witnesses.Survey):
        def settle(self, tests=(), *, negligible):
            if len(self.goals) > 1:
                return super().settle(tests, negligible=negligible)
            surveys.extend([] if negligible else [self])
            self.undecided = {0: "defeated"}
            return self

    monkeypatch.setattr(data_witnesses, "Survey", Defeated)
    return surveys


@pytest.mark.parametrize(("effort", "thorough"), [("normal", 0), ("high", 1)])
def test_one_hard_fault_among_many_survivors_is_left_to_high_effort(
    monkeypatch, given_up, effort, thorough
):
    hard = iter([[0]])
    monkeypatch.setattr(data_witnesses, "_MOST_TRANSITIONS_SETTLED_IN_FULL", 5)
    monkeypatch.setattr(
        data_witnesses.Witnesses, "_still_hidden", lambda *of: [of[-1][n] for n in next(hard, [])]
    )
    statewalk.score(ATM, suite_of(), effort=effort)
    assert len(given_up) == thorough


def test_a_transition_is_given_up_on_once_and_its_faults_stay_undecided(monkeypatch, given_up):
    monkeypatch.setattr(data_witnesses, "_WORK_OF_GIVING_UP", 0)
    monkeypatch.setattr(data_witnesses.Witnesses, "_shown", lambda *_: None)
    faults = statewalk.score(random_model(0), suite_of(), survivors=999).suites[0].faults
    assert len(given_up) == len({each.transition for each in faults.survivors})
    assert faults.undecided == len(faults.survivors) > len(given_up)


def test_a_wrong_value_is_a_fault_only_if_something_reads_it():
    builder = ModelBuilder("copy", initial="a").variable("x", 0).variable("y", 0)
    builder.transition("a", "go", "a", do="x = 1; y = x * y", output="ok")
    builder.transition("a", "fill", "a", do="x = 2; y = 1", output="ok")
    builder.transition("a", "read", "a", output="is(y)")
    model = builder.build()
    alive = survivors(model, suite_of())
    assert "a --go/ok--> a skips `x = 1`" in alive
    assert "a --fill/ok--> a skips `x = 2`" not in alive
    assert not any("undecided" in fault for fault in alive)


def test_a_boundary_fault_survives_until_a_test_stands_on_the_boundary():
    def deposit(amount):
        return suite_of(["insert", ("pin", {"code": 4711}), *[("deposit", {"amount": amount})] * 2])

    fault = (
        "menu --deposit [balance + amount <= 1000]/total(balance)--> menu "
        "has the guard `balance + amount < 1000`"
    )
    assert fault in survivors(ATM, deposit(449))
    assert fault not in survivors(ATM, deposit(450))


def test_an_equivalent_fault_is_not_held_against_a_suite():
    model = statewalk.load(ATM)
    every = [fault.description for fault in data_faults(model, most=999, seed=0)[0]]
    (equivalent,) = (fault for fault in every if "code != 4711 and tries >= 2" in fault)
    alive = survivors(model, suite_of())
    assert equivalent not in alive
    assert not any("undecided" in fault for fault in alive)


def test_a_wrong_update_is_caught_only_once_it_shows():
    builder = ModelBuilder("counter", initial="on")
    builder.variable("count", 0, type="0..1")
    builder.transition("on", "add", "on", output="ok", do="count += 1")
    builder.transition("on", "read", "on", output="is(count)")
    found = model_kills(builder.build(), suite_of(["add"], ["add", "read"]), most=99)
    assert any("count += 2" in fault for fault in found.faults)
    assert found.kills.tolist() == [[False, True]] * len(found.faults)


def test_captured_values_and_otherwise(tmp_path):
    (model := tmp_path / "session.yaml").write_text(
        "name: session\ninitial: out\nvariables: {token: 0}\ninputs: {use: {key: int}}\n"
        "otherwise: {output: refused}\ntransitions:\n"
        "  - {from: out, input: login, to: in, output: 'ok(?token)'}\n"
        "  - {from: in, input: use, when: key == token, to: in, output: done}\n"
    )
    given = suite_of(["login", ("use", {"key": "?token"})])
    assert "in --use [key == token]/done--> in has no guard" in survivors(model, given)
    killers = statewalk.score(model, given, kill=True).killing_tests
    both = Suite(ListedTests([*given, *killers]), "both", NO_GUARANTEE)
    assert statewalk.score(model, both).suites[0].mutation_score == 1


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        (["eject"], "at step 1, state 'idle' has no transition for 'eject'"),
        (["insert", "pin"], r"at step 2, 'pin' takes the arguments \(code\), not \(\)"),
        (["insert", ("pin", {"code": 10_000})], r"no transition for pin\(code=10000\)"),
    ],
)
def test_a_test_that_leaves_the_model_is_named(test, reason):
    with pytest.raises(SuiteError, match=f"test 2 is not a trace.*{reason}"):
        statewalk.score(ATM, suite_of(["insert"], test))


def test_a_larger_budget_catches_more():
    suites = [statewalk.generate(ATM, budget=budget, reset_cost=1) for budget in (6, 20, 200)]
    costs = [suite.steps + len(suite) for suite in suites]
    low, middle, high = (score.mutation_score for score in statewalk.score(ATM, *suites).suites)
    assert costs[0] <= 6 and costs[1] <= 20 and costs[2] <= 200
    assert low < middle < high == 1
    assert suites[1].details["mutation_score"] == middle
    assert statewalk.select(ATM, suites[2], budget=20).suite.steps <= 20


def test_slips_that_mean_the_same_are_one_fault():
    builder = ModelBuilder("counter", initial="on").variable("x", 0)
    builder.transition("on", "add", "on", output="is(x)", when="x < 3", do="x += 1")
    model = builder.build()
    faults, _ = data_faults(model, most=999, seed=0)

    def behaviour(fault):
        mutant, start = Mutant(DataSemantics(model), fault), DataSemantics(model).initial
        steps = (mutant.outcome(start._replace(values=(x,)), Action("add")) for x in range(-3, 8))
        return tuple(step and step.reply for step in steps)

    assert [fault.kind for fault in faults] == ["guard"] * 5 + ["update"] * 3
    assert len(set(map(behaviour, faults))) == len(faults)
