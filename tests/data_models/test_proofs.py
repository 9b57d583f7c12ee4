"""Goals that no path reaches, in models with no end of configurations."""

import pytest

import statewalk
from tests.data_models.reference import from_yaml


def counters(guard, *updates, variables="{a: 0, b: 0, c: 0}"):
    steps = "".join(
        f"  - {{id: step{n}, from: s, input: i{n}, to: s, when: '{when}', do: '{do}'}}\n"
        for n, (when, do) in enumerate(
            each if isinstance(each, tuple) else ("true", each) for each in updates
        )
    )
    goal = f"  - {{id: goal, from: s, input: ask, to: s, when: '{guard}'}}\n"
    inputs = "inputs: {i0: {x: int}}\n"
    return from_yaml(f"initial: s\nvariables: {variables}\n{inputs}transitions:\n{steps}{goal}")


@pytest.mark.parametrize(
    ("model", "fact"),
    [
        (counters("a < 0", "a += 1", "a = 0"), "`a >= 0`"),
        (counters("a > 1000004", ("a < 1000000", "a += 5")), "a <= 100000"),
        (counters("a == 2 * b + 1 and b > 5", "a += 2; b += 1"), "always holds"),
        (
            counters("a != 3 * b + 5 * c", "a += 3; b += 1", "a += 5; c += 1"),
            "a - 3 * b - 5 * c == 0",
        ),
        (counters("b > a", "a += 1", ("b < a", "b += 1")), "a - b >= 0"),
        (counters("a == 1001", "a += 6 * x", "a -= 4"), "`a % 2 == 0`"),
        (counters("(a + 2 * b) % 3 == 1", "a += 1; b += 1", "a += 3"), "% 3 == 0"),
        (counters("a < 10 and b == 1", ("x >= 10", "a = x; b = 1"), "a += 1"), "`a < 10"),
        (
            counters(
                "on and a > 0",
                ("not on", "a += 1"),
                "on = true; a = 0",
                "on = false",
                variables="{a: 0, on: false}",
            ),
            "not on or a == 0",
        ),
        (
            counters(
                "a > 99999",
                ("b > 0", "a += 1; b -= 1"),
                ("c > 0", "a += 1; c -= 1"),
                "a = 0; b = 30000; c = 40000",
            ),
            "`a <= 9",
        ),
        (
            counters(
                "(a - b) % 256 > 8",
                ("0 <= x < 256 and (x - b) % 256 <= (a - b) % 256", "b = x"),
                ("(a - b) % 256 < 8", "a = (a + 1) % 256"),
            ),
            "`(a - b) % 256 <= 8`",
        ),
    ],
    ids=[
        "range",
        "far bound",
        "line",
        "plane",
        "order",
        "parity",
        "remainder",
        "either",
        "cases",
        "stock",
        "window",
    ],
)
def test_unbounded_counters_are_proved_out_of_reach(model, fact):
    details = statewalk.generate(model, effort="low").details
    assert (details["unreachable"], details["undecided"]) == (["goal"], [])
    assert fact in details["reasons"]["goal"]


def test_the_reason_names_the_guard_the_fact_and_the_assignments():
    reason = statewalk.generate(counters("a < 0 and b == 0", "a += 2")).details["reasons"]["goal"]
    assert reason == (
        "it needs `a < 0`, but in state 's' `a >= 0` always holds: "
        "a starts at 0 and is assigned by step0 (`a += 2`)"
    )


def test_a_goal_past_every_bound_is_undecided_and_not_called_unreachable():
    details = statewalk.generate(counters("a == 10**9", "a += 1"), effort="low").details
    assert (details["unreachable"], details["undecided"]) == ([], ["goal"])
    assert "none has 20 steps or fewer" in details["reasons"]["goal"]


def test_numbers_that_explode_end_the_search_and_not_the_program():
    model = counters("a == 5", "a = a * a", variables="{a: 2}")
    assert statewalk.generate(model, effort="low").details["covered"] == ["step0"]


def test_a_near_miss_has_its_arguments_solved_past_the_depth_of_unrolling():
    model = counters(
        "c == 25 and a * b == 391 and a > 1 and b > 1", ("0 < x < 100", "a = b; b = x; c += 1")
    )
    assert statewalk.generate(model, effort="low").details["covered"] == ["step0", "goal"]


def test_horn_clauses_prove_what_no_region_does():
    model = counters(
        "c == a + 20 and b == 60",
        ("5 * a == 60 * c + 2", "b = x"),
        ("c >= 60", "a += b; c -= 1"),
        "c = b; b += 60",
    )
    details = statewalk.generate(model, effort="low").details
    assert (details["unreachable"], details["undecided"]) == (["step0", "goal"], [])
    assert any("the solver proved" in reason for reason in details["reasons"].values())


def test_an_argument_that_matters_only_much_later_is_found():
    model = counters("b == 12 and a * 7 == 86415 + b - 12", ("b == 0", "a = x"), "b += 1")
    (test,) = statewalk.generate(model, to="goal", effort="low")
    assert (len(test.inputs), test.args[0]) == (14, {"x": 12345})
