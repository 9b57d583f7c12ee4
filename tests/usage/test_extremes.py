"""Probabilities near 0 or 1 give a right value or a clear error, never NaN."""

import json
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import statewalk
from statewalk import LimitError
from statewalk.analyses.usage import fundamental, random_uses
from tests.usage.slow import random_model

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def ring(size, leaving):
    """A use goes round until it leaves from state 0."""
    builder = statewalk.ModelBuilder(initial=0).final("out")
    builder.transition(0, "leave", "out", probability=leaving)
    for state in range(size):
        builder.transition(state, "on", (state + 1) % size)
    return builder.build()


def side_room(entering, leaving, weights=(1, 1)):
    builder = statewalk.ModelBuilder(initial="hall").final("out").transition("hall", "go", "out")
    builder.transition("hall", "enter", "room", probability=entering)
    builder.transition("room", "stay", "room").transition("room", "go", "hall", probability=leaving)
    for value, weight in enumerate(weights):
        builder.data_class("go", f"c{value}", {"x": [value]}, weight=weight)
    return builder.build()


class Passing:
    def reset(self): ...

    def step(self, symbol, /, **args): ...


@pytest.mark.parametrize("size", [1, 2, 7, 400])
@pytest.mark.parametrize("leaving", [1e-9, 1e-13, 1e-17])
def test_a_rare_exit_gives_the_right_length(size, leaving):
    result = statewalk.analyze_usage(ring(size, leaving))
    assert result.expected_length == pytest.approx(size * (1 - leaving) / leaving + 1, rel=1e-9)
    assert result.length_variance == pytest.approx((size / leaving) ** 2, rel=1e-6)
    assert result.states.chance == pytest.approx(1)


@pytest.mark.parametrize("seed", range(10))
def test_the_inverse_agrees_with_fractions_entry_by_entry(seed):
    random, size = Random(seed), 7
    moves = np.array(
        [[10.0 ** -random.choice([1, 1, 15, 30]) for _ in range(size)] for _ in "x" * size]
    )
    leak = np.array([10.0 ** -random.choice([3 + seed, 18, 40]) for _ in range(size)])
    np.fill_diagonal(moves, 0)
    rows = [
        [*(-Fraction(each) for each in row), *map(Fraction, unit)]
        for row, unit in zip(moves, np.eye(size), strict=True)
    ]
    for place, row in enumerate(rows):
        row[place] = Fraction(leak[place]) - sum(row[:size])
    for place in range(size):
        own = [each / rows[place][place] for each in rows[place]]
        rows = [[a - row[place] * b for a, b in zip(row, own, strict=True)] for row in rows]
        rows[place] = own
    exact = np.array(rows, dtype=float)[:, size:]
    assert fundamental._inverted(moves, leak) == pytest.approx(exact, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "model", [ring(1, 1e-320), ring(2, 1e-200), ring(400, 5e-324), side_room(1e-300, 1e-320)]
)
def test_a_use_too_long_to_work_out_is_refused(model, tmp_path, cli):
    statewalk.save(model, path := tmp_path / "model.yaml")
    for command in ["usage", "analyze"], ["generate", "--tests", 5]:
        result = cli(*command, path)
        assert result.exit_code == 2
        assert "too long to work out" in result.stderr and "least probability" in result.stderr


@pytest.mark.parametrize("leaving", [1e-4, 1e-11, 1e-17, 1e-320])
def test_a_core_too_large_to_invert_is_right_or_refused(leaving, monkeypatch):
    monkeypatch.setattr(fundamental, "INVERT_UP_TO", 10)
    monkeypatch.setattr("statewalk.analyses.usage.analysis._SIMULATED_STEPS", 1)
    if leaving < 1e-9:
        with pytest.raises(LimitError, match="too long"):
            statewalk.analyze_usage(ring(200, leaving * 200))
    else:
        length = statewalk.analyze_usage(ring(200, leaving * 200)).expected_length
        assert length == pytest.approx(1 / leaving - 199)


@pytest.mark.parametrize("final", ["out", "s"])
def test_what_a_probability_near_one_leaves_is_kept(final):
    builder = statewalk.ModelBuilder(initial="s").final(final)
    builder.transition("s", "again", "s", probability=0.999999999999)
    if final == "out":
        builder.transition("s", "leave", "out")
    for model in builder.build(), statewalk.fit_usage(builder.build()).model:
        assert statewalk.analyze_usage(model).expected_length == pytest.approx(1e12)


@pytest.mark.parametrize("method", ["usage", "sample"])
@pytest.mark.parametrize(
    "model",
    [
        side_room(1e-320, 0.5),
        side_room(1e-30, 1e-15),
        side_room(0.5, 1 - 1e-16),
        side_room(0.5, 0.5, (1e-320, 1)),
        side_room(0.5, 0.5, (1e-320, 1e-320)),
        side_room(0.5, 0.5, (1e-300, 1e100)),
        side_room(0.5, 0.5, (1e308, 1e308)),
    ],
)
def test_every_figure_is_finite(model, method, tmp_path):
    suite = statewalk.generate(model, method=method, tests=40)
    statewalk.run(suite, Passing(), results=(results := tmp_path / "results.jsonl"))
    found = [statewalk.analyze_usage(model), statewalk.fit_usage(model)]
    for level in 1e-320, 0.95, 1 - 1e-16:
        found.append(statewalk.reliability(model, results, confidence=level, target=level))
        low, high = found[-1].interval
        assert 0 <= low <= found[-1].reliability <= high <= 1
    json.dumps([each.as_json() for each in found], allow_nan=False)


def test_a_transition_keeps_its_probability_where_visits_underflow():
    builder = statewalk.ModelBuilder(initial=0).final("out")
    for state in range(3):
        builder.transition(state, "on", state + 1, probability=1e-200)
        builder.transition(state, "go", "out")
    result = statewalk.analyze_usage(builder.transition(3, "go", "out").build())
    assert sorted(result.arcs.probability.tolist()) == [1e-200] * 3 + [1] * 4


def test_long_uses_go_on_alone_by_the_same_probabilities(monkeypatch):
    monkeypatch.setattr(random_uses, "_MOST_IN_STEP", 2)
    model = random_model(6, 3)
    suite = statewalk.generate(model, method="sample", tests=4000)
    inputs = [symbol for test in suite for symbol in test.inputs]
    expected = statewalk.analyze_usage(model)
    assert len(inputs) / 4000 == pytest.approx(expected.expected_length, rel=0.05)
    shares = {symbol: inputs.count(symbol) / len(inputs) for symbol in model.inputs}
    assert shares == pytest.approx(expected.input_occupancy, abs=0.015)


def test_one_endless_use_among_short_ones_is_stopped(monkeypatch):
    monkeypatch.setattr(random_uses, "MAX_STEPS", 5000)
    with pytest.raises(LimitError, match="went on far past"):
        statewalk.generate(side_room(0.1, 1e-6), method="sample", tests=100)


@pytest.mark.parametrize("text", ["P(b) == 1e-12", "P(a) == 1e12 * P(b)", "P(b) >= 1e-320"])
def test_a_constraint_too_fine_to_fit_is_refused(text):
    builder = statewalk.ModelBuilder(initial="s").final("out").constraint(text, expert="ann")
    model = builder.transition("s", "a", "out").transition("s", "b", "out").build()
    with pytest.raises(statewalk.ModelError, match="too fine to fit"):
        statewalk.fit_usage(model)
