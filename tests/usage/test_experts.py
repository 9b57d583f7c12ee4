import math
import random

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import entr

import statewalk
from statewalk.analyses.usage.fitting.conflicts import smallest_conflict
from statewalk.analyses.usage.fitting.merging import merged
from tests.usage.slow import fewest_conflicting


def model(*, given=None, **experts):
    builder = statewalk.ModelBuilder(initial="s").final("t")
    for symbol in "abc":
        builder.transition("s", symbol, "u", id=symbol, probability=(given or {}).get(symbol))
    builder.transition("u", "x", "t", id="x").transition("u", "y", "t", id="y")
    for expert, texts in experts.items():
        for text in texts:
            builder.constraint(text, expert=expert)
    return builder.build()


def fitted(*texts, **options):
    return [*statewalk.fit_usage(model(ann=texts, **options)).probabilities.values()]


TWICE = 1 / (3 + 2 ** (2 / 3))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P(a) == 0.5", [0.5, 0.25, 0.25]),
        ("p(a) = 50%", [0.5, 0.25, 0.25]),
        ("P(s.a) = 0,5", [0.5, 0.25, 0.25]),
        ("0.6 ≤ P(s, a) < 0.8", [0.6, 0.2, 0.2]),
        ("P(a) + P('b') == 3/5", [0.3, 0.3, 0.4]),
        ("P(a) == 2 * P(b)", [2 * TWICE, TWICE, 1 - 3 * TWICE]),
        ("P(a) = 2P(b)", [2 * TWICE, TWICE, 1 - 3 * TWICE]),
        ("P(a) == 0", [0, 0.5, 0.5]),
        ("P(a) >= 1", [1, 0, 0]),
        ("P(a) <= 1e-8", [1e-8, 0.5, 0.5]),
    ],
)
def test_maximum_entropy_in_closed_form(text, expected):
    assert fitted(text)[:3] == pytest.approx(expected, rel=1e-5, abs=1e-12)


def test_written_probabilities_are_fixed():
    assert fitted("P(b) == 3 * P(c)", given={"a": 0.2})[:3] == pytest.approx([0.2, 0.6, 0.2])


@pytest.mark.parametrize("seed", range(15))
def test_linear_constraints_agree_with_a_general_solver(seed):
    rng = np.random.default_rng(seed)
    inside = np.append(rng.dirichlet([1] * 3), rng.dirichlet([1] * 2))
    rows = rng.integers(-3, 4, (4, 5))
    bounds = rows @ inside + np.append(0, rng.random(3) / 20)
    sums = [" + ".join(f"{c} * P({n})" for c, n in zip(row, "abcxy", strict=True)) for row in rows]
    texts = [f"{sums[i]} {'<=' if i else '=='} {bounds[i]}" for i in range(4)]
    conditions = [
        {
            "type": "eq",
            "fun": lambda p: [p[:3].sum() - 1, p[3:].sum() - 1, rows[0] @ p - bounds[0]],
        },
        {"type": "ineq", "fun": lambda p: bounds[1:] - rows[1:] @ p},
    ]
    best = minimize(
        lambda p: p @ np.log(p), inside, bounds=[(1e-12, 1)] * 5, constraints=conditions, tol=1e-13
    )
    assert fitted(*texts) == pytest.approx(best.x, abs=1e-5)


@pytest.mark.parametrize("seed", [0, 15, 28, 50, 51, 52])
def test_constraints_that_repeat_each_other_and_force_zeros(seed):
    rng, builder = np.random.default_rng(seed), statewalk.ModelBuilder(initial=0)
    names = [f"{state}.{symbol}" for state in range(20) for symbol in "abc"]
    for name in names:
        builder.transition(*name.split("."), "t")
    corner, rows = rng.multinomial(4, [1 / 3] * 3, 20).ravel() / 4, []
    for relation in rng.choice(["==", "<="], 70):
        chosen, factors = rng.choice(60, 3), rng.choice([-20, -1, 1, 3], 3)
        terms = " + ".join(f"{f} * P({names[c]})" for f, c in zip(factors, chosen, strict=True))
        builder.constraint(f"{terms} {relation} {factors @ corner[chosen]}")
        rows.append((chosen, factors))
    found = statewalk.fit_usage(builder.build()).model.probability
    assert all(factors @ (found - corner)[chosen] < 1e-6 for chosen, factors in rows)
    assert entr(found).sum() >= entr(corner).sum() - 1e-6


def test_a_non_linear_constraint_matches_a_grid_search():
    result = statewalk.fit_usage(model(ann=["P(a) <= P(b) ** 2"]))
    b = np.linspace(0.01, 0.61, 60001)
    grid = np.array([b**2, b, 1 - b - b**2])
    best = grid[:, (grid * np.log(grid)).sum(axis=0).argmin()]
    assert [*result.probabilities.values()][:3] == pytest.approx(best, abs=1e-4)
    assert not result.optimal and not result.departures and "local optimum" in result.notes[-1]


def test_a_non_linear_constraint_across_states():
    a, _, _, x, _ = fitted("P(x) == e ** P(a) / 2")
    assert x == pytest.approx(math.exp(a) / 2)


def test_a_non_linear_constraint_that_does_not_bind_leaves_the_optimum_proven():
    assert statewalk.fit_usage(model(ann=["P(a) >= P(b) ** 2"])).optimal


@pytest.mark.parametrize("seed", range(5))
def test_merging_has_the_least_symmetric_divergence(seed):
    opinions = np.random.default_rng(seed).dirichlet([0.7] * 4, size=3)
    best = minimize(
        lambda c: ((c - opinions) * np.log(c / opinions)).sum(),
        opinions.mean(axis=0),
        bounds=[(1e-9, 1)] * 4,
        constraints={"type": "eq", "fun": lambda c: c.sum() - 1},
        tol=1e-14,
    )
    ours = merged(opinions, np.ones((3, 4), bool), np.zeros(4, np.int32))
    assert ours == pytest.approx(best.x, abs=1e-5)


def test_zeros_and_silence():
    result = statewalk.fit_usage(
        model(ann=["P(a) == 0", "P(b) == 0", "P(x) == 0.9"], bob=["P(a) == 0", "P(b) == 0.5"])
    )
    a, b, c, x, _ = result.probabilities.values()
    assert a == 0 and 0.01 < b < 0.5 and b + c == pytest.approx(1) and x == pytest.approx(0.9)
    assert [(expert, each.text) for expert, each in result.departures] == [
        ("ann", "P(b) == 0"),
        ("bob", "P(b) == 0.5"),
    ]


def test_a_conflict_is_a_smallest_one():
    thirds = ["P(a) >= 0.4", "P(b) >= 0.4", "P(x) >= 0.1", "P(c) >= 0.4", "P(c) <= 0.3"]
    with pytest.raises(statewalk.ModelError, match="these 2 constraints of 'ann'") as raised:
        fitted(*thirds)
    assert raised.value.message.split("\n  ")[1:] == thirds[3:]


def test_a_conflict_may_involve_a_written_probability():
    with pytest.raises(statewalk.ModelError, match=r"P\(a\) == 0.7"):
        fitted("P(b) >= 0.4", given={"a": 0.7})


def test_a_non_linear_conflict_is_not_called_proven():
    with pytest.raises(statewalk.ModelError, match=r"a search found no .* these 2"):
        fitted("P(a) >= 0.5", "P(c) <= 0.9", "P(a) <= P(b) ** 2")


@pytest.mark.parametrize("seed", range(20))
def test_smallest_conflicts_agree_with_enumeration(seed):
    rng = random.Random(seed)
    conflicts = [set(rng.sample(range(9), rng.randint(2, 5))) for _ in range(4)]

    def consistent(items):
        return not any(each <= set(items) for each in conflicts)

    found = smallest_conflict(9, consistent, 1000)
    assert found.smallest and not consistent(found.items)
    assert len(found.items) == fewest_conflicting(9, consistent)


@pytest.mark.parametrize(
    "text",
    ["P(a)", "P(a) != 0.5", "P(a) == open('f')", "P(a) == 9 ** 9 ** 9", "P(a) == 1 / 0", "1 == 1"],
)
def test_what_is_not_a_constraint(text):
    with pytest.raises(statewalk.ModelError, match="cannot read the constraint"):
        fitted(text)


def test_an_unknown_name():
    with pytest.raises(statewalk.ModelError, match=r"P\(s.aa\) names no transition\nDid you mean"):
        fitted("P(s.aa) == 0.5")
