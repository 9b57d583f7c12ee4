import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import statewalk
from statewalk.algorithms.covering_arrays.adjacent import adjacent_array
from statewalk.analyses.usage import concrete
from statewalk.analyses.usage.allocation import apportioned, at_least_one_each
from statewalk.formats import suite_writer
from tests.support import EXAMPLES
from tests.usage.slow import covers, load_text, paths_above, random_model, windows

USAGE = EXAMPLES / "models" / "usage.yaml"


@given(st.lists(st.integers(1, 5), min_size=1, max_size=10), st.integers(1, 4))
def test_the_adjacent_array_is_complete_and_as_small_as_can_be(sizes, strength):
    rows, neighbours = adjacent_array(sizes, strength).tolist(), windows(len(sizes), strength)
    assert len(rows) == max(math.prod(sizes[c] for c in window) for window in neighbours)
    assert covers(rows, sizes, neighbours)
    assert not any(rows[0])


@given(st.lists(st.floats(1e-9, 1), min_size=1, max_size=12), st.integers(0, 500))
def test_shares_add_up_exactly(weights, spare):
    total, weights = len(weights) + spare, np.array(weights)
    counts, raised = apportioned(total, weights), at_least_one_each(total, weights)
    assert counts.sum() == raised.sum() == total and raised.min() >= 1
    assert (abs(counts - total * weights / weights.sum()) < 1).all()


@pytest.mark.parametrize("seed", range(10))
def test_listed_paths_get_their_share_and_the_tail_the_rest(seed):
    model, total = random_model(5, seed, leak=0.3), 40 + 97 * seed
    suite, listed = statewalk.generate(model, tests=total), paths_above(model, 1 / total)
    tests = [test.inputs for test in suite]
    counts, head = Counter(tests), total - suite.details["sampled"]
    assert len(tests) == len(suite) == total and sum(map(len, tests)) == suite.steps
    assert suite.details["paths"] == len(listed)
    assert suite.details["probability_covered"] == pytest.approx(sum(listed.values()))
    assert all(abs(counts[path] - total * chance) < 1 for path, chance in listed.items())
    assert (np.diff([listed[path] for path in tests[:head]]) < 1e-12).all()
    assert not listed.keys() & tests[head:]


def test_the_tail_is_drawn_by_probability():
    model = statewalk.load(USAGE)
    listed, rare = paths_above(model, 1 / 20), paths_above(model, 1 / 300)
    suites = (statewalk.generate(model, tests=20, seed=seed) for seed in range(300))
    tail = Counter(test.inputs for suite in suites for test in suite if test.inputs not in listed)
    for path in rare.keys() - listed.keys():
        expected = tail.total() * rare[path] / (1 - sum(listed.values()))
        assert abs(tail[path] - expected) < 4 * math.sqrt(expected)


def test_billions_of_paths():
    builder = statewalk.ModelBuilder(initial=0).final(40)
    for state in range(40):
        builder.transition(state, "usual", state + 1, probability=0.95)
        builder.transition(state, "rare", state + 1)
    suite = statewalk.generate(builder.build(), tests=1000)
    assert suite.details["paths"] == 41 and len(suite) == 1000
    assert suite.details["probability_covered"] == pytest.approx(0.95**40 + 2 * 0.95**39)


def test_sampling_follows_the_chain_and_the_seed():
    model = statewalk.load(USAGE)
    counts = Counter(
        test.inputs for test in statewalk.generate(model, method="sample", tests=20000)
    )
    for path, chance in paths_above(model, 0.005).items():
        assert abs(counts[path] - 20000 * chance) < 4 * math.sqrt(20000 * chance)
    first, same, other = (
        list(statewalk.generate(model, method="sample", tests=50, seed=seed)) for seed in (1, 1, -1)
    )
    assert first == same != other


SIZES = [2, 4, 2, 4, 3]


def one_path():
    """Class c of each step has the values 10c to 10c + 9, and the weight c + 1."""
    builder = statewalk.ModelBuilder(initial=0).final(len(SIZES))
    for step, size in enumerate(SIZES):
        builder.transition(step, f"op{step}", step + 1)
        for c in range(size):
            builder.data_class(
                f"op{step}", f"c{c}", {"x": range(10 * c, 10 * c + 10)}, weight=c + 1
            )
    return builder.build()


def class_rows(**options):
    suite = statewalk.generate(one_path(), **options)
    return Counter(tuple(args["x"] // 10 for args in test.args) for test in suite)


def test_the_papers_method_and_its_baselines():
    weighted = class_rows(tests=9375, strength=3)
    assert len(weighted) == 32 and covers(weighted, SIZES, windows(5, 3))
    weights = {row: math.prod(c + 1 for c in row) for row in weighted}
    for row, count in weighted.items():
        assert abs(count - 9375 * weights[row] / sum(weights.values())) < 1
    even = class_rows(method="usage-even", tests=9375, strength=3)
    assert even.keys() == weighted.keys() and set(even.values()) == {292, 293}
    at_random = class_rows(method="usage-random", tests=9375)
    assert len(at_random) == 192 and max(at_random.values()) < 90


def test_every_row_is_run_even_if_its_share_is_below_one():
    assert covers(class_rows(tests=32, strength=3), SIZES, windows(5, 3))
    assert "combination" not in statewalk.generate(one_path(), tests=31, strength=3).guarantee


def test_steps_that_are_not_neighbours():
    pairs = list(combinations(range(5), 2))
    assert covers(class_rows(tests=40, adjacent=False), SIZES, pairs)
    assert not covers(class_rows(tests=40), SIZES, pairs)


GUARDED = """
initial: s
final: [t]
variables: {n: 0}
transitions:
  - {from: s, input: put, when: GUARD, to: t, output: ok}
  - {from: s, input: put, when: not (GUARD), to: t, output: no}
classes:
  put:
    low: {args: {x: 0..999}}
    high: {args: {x: 1000..9999}}
"""


@pytest.mark.parametrize(
    ("guard", "cause"),
    [
        ("x == 4711", "only some values of the class 'high'"),
        ("x < 0", "no class of data with a weight takes"),
        ("x > n", "reads the variable 'n'"),
    ],
)
def test_guards_must_follow_the_classes(tmp_path, guard, cause):
    with pytest.raises(statewalk.ModelError, match=cause):
        statewalk.generate(load_text(tmp_path, GUARDED.replace("GUARD", guard)), tests=10)


def test_a_guard_picks_the_classes_and_the_outputs(tmp_path):
    suite = statewalk.generate(load_text(tmp_path, GUARDED.replace("GUARD", "x < 1000")), tests=50)
    seen = Counter((test.args[0]["x"] < 1000, test.outputs[0]) for test in suite)
    assert seen == {(True, "ok"): 25, (False, "no"): 25}


EVERY_KIND_OF_ARGUMENT = r"""
initial: s
final: [t]
variables: {n: 0}
transitions:
  - {from: s, input: put, to: s, do: n += x, output: sum(n)}
  - {from: s, input: say, to: s, output: ok}
  - {from: s, input: quit, to: t}
classes:
  put:
    few: {args: {x: -1..1, flag: [true, false]}}
    vast: {args: {x: 2..99999999999999999999999, flag: true}}
  say:
    odd: {args: {text: ["%s", "é\"\\", ""]}}
"""


def test_tests_with_arguments_are_written_alike_in_bulk(tmp_path, monkeypatch):
    monkeypatch.setattr(concrete, "_BYTES_AT_A_TIME", 5000)
    model = load_text(tmp_path, EVERY_KIND_OF_ARGUMENT)
    suite = statewalk.generate(model, method="sample", tests=300)
    statewalk.save_suite(suite, tmp_path / "singly.jsonl")
    monkeypatch.setattr(suite_writer, "COMPILE_ABOVE", 0)
    statewalk.save_suite(suite, tmp_path / "bulk.jsonl")
    assert (tmp_path / "bulk.jsonl").read_bytes() == (tmp_path / "singly.jsonl").read_bytes()
    assert len(list(suite)) == 300
    drawn = set()
    for test in suite:
        puts = [(a["x"], out) for a, out in zip(test.args, test.outputs, strict=True) if "x" in a]
        assert all(
            out == f"sum({sum(x for x, _ in puts[: i + 1])})" for i, (_, out) in enumerate(puts)
        )
        drawn |= {x for x, _ in puts}
    assert {-1, 0, 1} < drawn and max(drawn) > 2**64


def test_a_choice_that_is_the_systems_cannot_be_tested():
    builder = statewalk.ModelBuilder(initial="s").transition("s", "go", "a")
    with pytest.raises(statewalk.ModelError, match="cannot choose"):
        statewalk.generate(builder.transition("s", "go", "b").build(), tests=5)


def test_too_many_steps_are_refused_at_once():
    with pytest.raises(statewalk.LimitError, match="would fit"):
        statewalk.generate(USAGE, tests=10**9)
