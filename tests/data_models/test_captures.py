"""Claims about models that capture values, held against a system that may choose any value."""

from itertools import product
from random import Random

import pytest

import statewalk
from statewalk import ModelBuilder
from statewalk.budgeted.data_witnesses import Witnesses
from statewalk.covering.choices import proved_impossible
from statewalk.model.captures import NEW_VALUES
from statewalk.mutation.data_faults import data_faults
from statewalk.mutation.data_killing import Mutant
from statewalk.semantics.data.steps import DataSemantics
from tests.data_models.reference import from_yaml

POOL = range(5)
"""The constants 0 and 1, and a value for each of the two variables and a parameter."""

SHOP = """
initial: a
variables: {uid: int, oid: int, copy: int}
inputs: {order: {user: int}, pay: {user: int, order: int}}
transitions:
  - {id: signup, from: a, input: signup, to: b, output: "user(?uid)"}
  - {id: order, from: b, input: order, when: user == uid, do: copy = uid, to: c,
     output: "order(?oid)"}
  - {id: pay, from: c, input: pay, when: user == uid and order == oid, to: d, output: 200}
"""


def shop(*last_steps, more=""):
    last = "".join(f"  - {{from: c, to: d, {each}}}\n" for each in last_steps)
    return from_yaml(SHOP + last + more)


@pytest.mark.parametrize("guard", ["uid == oid", "uid == 7", "oid == 0"])
def test_a_transition_that_needs_a_coincidence_is_up_to_the_system(guard):
    model = shop(f"id: lucky, input: look, when: {guard}")
    for options in ({}, {"method": "mbfs"}, {"to": "lucky"}):
        suite = statewalk.generate(model, **options)
        assert (suite.details["unreachable"], suite.details["undecided"]) == ([], ["lucky"])
        assert "up to the system" in suite.details["reasons"]["lucky"]
        assert "No test can" not in suite.guarantee
    (problem,) = (each for each in statewalk.check(model).problems if "lucky" in each.message)
    assert problem.severity == "note" and "happens to choose uid = " in problem.message
    assert proved_impossible(model, [3]) == {}


@pytest.mark.parametrize("guard", ["uid != copy", "uid == 1 and copy == 2"])
def test_a_proof_that_needs_no_assumption_stands(guard):
    for text in (SHOP, SHOP.replace("int", "str")):
        written = guard if text is SHOP else guard.replace("1", "'x'").replace("2", "'y'")
        model = from_yaml(f"{text}  - {{id: dead, from: c, input: look, when: {written}, to: d}}")
        assert statewalk.generate(model).details["unreachable"] == ["dead"]
        assert list(proved_impossible(model, [3])) == [3]


def test_a_proof_by_exhaustion_stands():
    model = from_yaml("""
initial: a
variables: {token: str, old: str, n: {type: 0..100, initial: 1}}
inputs: {use: {given: str}}
transitions:
  - {from: a, input: renew, do: old = token, to: a, output: "ok(?token)"}
  - {from: a, input: use, when: given == token, do: n = (n * n + 1) % 101, to: a}
  - {id: dead, from: a, input: look, when: n * n % 101 == 9 and old != token, to: a}
""")
    n, seen = 1, set()
    while n not in seen:
        seen.add(n)
        n = (n * n + 1) % 101
    assert all(n * n % 101 != 9 for n in seen)
    assert statewalk.generate(model, effort="low").details["unreachable"] == ["dead"]


def test_a_target_on_the_value_being_chosen_is_up_to_the_system():
    suite = statewalk.generate(shop(), to="state == b and uid == 7")
    assert "uid = 7" in suite.details["reasons"]["state == b and uid == 7"]
    assert suite.details["unreachable"] == []
    assert NEW_VALUES in statewalk.generate(shop(), to="state == b and uid != 0").guarantee


def test_the_guarantee_has_the_assumption_only_where_a_test_needs_it():
    assert NEW_VALUES not in statewalk.generate(shop()).guarantee
    refusing = shop("id: refuse, input: pay, when: user != uid, output: 403")
    assert NEW_VALUES in statewalk.generate(refusing).guarantee


def test_guards_that_overlap_for_equal_values_are_not_disjoint():
    model = shop("id: swapped, input: pay, when: user == oid and order == uid, output: 400")
    (problem,) = (
        each for each in statewalk.check(model).problems if each.kind == "possible-overlap"
    )
    assert problem.severity == "warning" and "happens to choose" in problem.message


def test_a_fault_that_shows_for_equal_values_is_not_equivalent():
    model = shop(
        "id: lucky, input: look, when: uid == oid, output: same",
        "id: dead, input: peek, when: uid != copy, output: odd",
        more="  - {from: d, input: look, to: d, output: done}",
    )
    scores = statewalk.score(model, statewalk.generate(model), survivors=1000)
    survivors = scores.suites[0].faults.survivors
    lucky = [each.description for each in survivors if each.transition == "lucky"]
    assert any("goes to c" in each and "happens to choose" in each for each in lucky)
    assert not any(s.transition == "dead" and "goes to" in s.description for s in survivors)
    assert any(NEW_VALUES in note for note in scores.notes)


def random_rules(seed):
    random = Random(seed)
    rules = []
    for state, symbol in product("pqr", ["go", "send"]):
        tests = ["a == b", "a != b", "a == 1", "a != 0", "b == 0", "on", "not on"]
        tests += ["x == a", "x == a", "x == b", "x != a"] * (symbol == "send")
        guard = " and ".join(random.sample(tests, random.randint(1, 2)))
        for when in [guard, f"not ({guard})"]:
            do = random.choice(["b = a", "on = not on", "on = a == b", "a = 0", "on = on"])
            rules.append((state, symbol, random.choice("pqr"), when, do, random.choice("aab_")))
    return rules


def model_of(rules):
    builder = ModelBuilder(initial="p").variable("a", 0).variable("b", 0).variable("on", False)
    builder.input("send", parameters={"x": int})
    for number, (state, symbol, target, when, do, captured) in enumerate(rules):
        output = "ok" if captured == "_" else f"ok(?{captured})"
        builder.transition(state, symbol, target, when=when, do=do, output=output, id=f"t{number}")
    return builder.build()


def steps(rules, at, symbol, x, pool):
    """Run by Python itself: each transition taken, with where it leads for each choice."""
    for number, (state, own, target, when, do, captured) in enumerate(rules):
        names = {**dict(zip(["a", "b", "on"], at[1:], strict=True)), "x": x}
        if (state, own) == (at[0], symbol) and eval(when, names):
            exec(do, names)
            for value in pool:
                names[captured] = value
                yield f"t{number}", (target, names["a"], names["b"], names["on"]), value


def reachable(rules):
    found, taken = [("p", 0, 0, False)], set()
    for at in found:
        for symbol, x in product(["go", "send"], POOL):
            for name, after, _ in steps(rules, at, symbol, x, POOL):
                taken.add(name)
                found += [after] * (after not in found)
    return taken


def is_forced(rules, test):
    """Whether the test takes the same transitions whatever the system chooses."""
    runs = {(("p", 0, 0, False), frozenset())}
    for index, symbol in enumerate(test.inputs):
        written, stand_in = test.args and test.args[index].get("x"), test.outputs[index][3:-1]
        taken, following = set(), set()
        for at, real in runs:
            x = dict(real).get(written, written)
            for name, after, value in steps(rules, at, symbol, x, range(-1, 3)):
                taken.add(name)
                more = {stand_in: value} if stand_in else {}
                following.add((after, frozenset((dict(real) | more).items())))
        if len(taken) > 1:
            return False
        runs = following
    return True


def test_random_models_agree_with_a_system_that_may_choose_any_value():
    seen = []
    for seed in range(10):
        rules = random_rules(seed)
        suite, possible = statewalk.generate(model_of(rules), effort="low"), reachable(rules)
        details = suite.details
        assert {*details["covered"], *details["undecided"]} == possible
        assert all("up to the system" in details["reasons"][t] for t in details["undecided"])
        forced = all(is_forced(rules, test) for test in suite)
        assert forced == (NEW_VALUES not in suite.guarantee)
        seen.append((bool(details["undecided"]), bool(details["unreachable"]), not forced))
    assert all(map(any, zip(*seen, strict=True)))


def can_show(rules, transition, target):
    """Whether a wrong target changes the shape of an output, for some inputs and choices."""
    faulty = list(rules)
    faulty[transition] = (*rules[transition][:2], target, *rules[transition][3:])
    start = ("p", 0, 0, False)
    seen, waiting = {(start, start)}, [(start, start)]
    for right, wrong in waiting:
        for symbol, x, value in product(["go", "send"], range(3), range(3)):
            ((one, after, _),) = steps(rules, right, symbol, x, [value])
            ((other, beside, _),) = steps(faulty, wrong, symbol, x, [value])
            if (rules[int(one[1:])][-1] == "_") != (rules[int(other[1:])][-1] == "_"):
                return True
            if (after, beside) not in seen:
                seen.add((after, beside))
                waiting.append((after, beside))
    return False


def test_no_fault_that_some_choice_shows_is_called_equivalent():
    equivalent = by_chance = 0
    for seed in range(3):
        rules = random_rules(seed)
        model = model_of(rules)
        faults = [f for f in data_faults(model, most=1000, seed=0)[0] if f.kind == "target"]
        semantics = DataSemantics(model)
        witnesses = Witnesses(semantics, [Mutant(semantics, fault) for fault in faults], "low")
        witnesses.settle(range(len(faults)), ())
        for fault in map(faults.__getitem__, witnesses.equivalent):
            assert not can_show(rules, fault.transition, model.states[fault.target])
        equivalent += len(witnesses.equivalent)
        by_chance += len(witnesses.by_chance)
    assert equivalent and by_chance
