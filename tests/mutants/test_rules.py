from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import statewalk
from statewalk.analyses.code_mutants.classify import by_cap, by_swarm
from statewalk.analyses.code_mutants.formats.reading import read_matrix
from statewalk.analyses.code_mutants.kills import UNKNOWN, UNTRIED, KillMatrix, from_record
from statewalk.analyses.code_mutants.reduction import fewest_tests, subsuming_groups
from tests.support import CORPUS, EXAMPLES, needs_corpus


def matrices(*states, tests=12):
    shapes = st.tuples(st.integers(1, 12), st.integers(1, tests))
    return arrays(np.int8, shapes, elements=st.sampled_from(states), fill=st.nothing())


def blank(cells):
    mutants, tests = (list(map(str, range(size))) for size in cells.shape)
    return KillMatrix(mutants, tests, np.where(cells == UNKNOWN, UNKNOWN, UNTRIED).astype(np.int8))


@given(matrices(0, 0, 0, 1, UNKNOWN, tests=7), st.integers(0, 4))
def test_the_cap_rule_says_what_every_completion_agrees_on(cells, cap):
    hard, never, undecided = by_cap(blank(cells), from_record(cells), cap)
    for mutant, row in enumerate(cells.tolist()):
        totals = map(sum, product(*([0, 1] if cell == UNKNOWN else [cell] for cell in row)))
        classes = {"never" if not kills else "hard" if kills <= cap else "easy" for kills in totals}
        found = hard[mutant], never[mutant], undecided[mutant]
        assert found == (classes == {"hard"}, classes == {"never"}, len(classes) > 1)


@given(matrices(0, 0, 1), st.integers(1, 6), st.floats(0, 1), st.integers(0, 9))
def test_the_swarm_runs_no_cell_twice_and_lists_never_killed_apart(cells, size, bound, seed):
    asked = []

    def execute(trials):
        assert all(len(trial.tests) <= size for trial in trials)
        asked.extend((trial.mutant, test) for trial in trials for test in trial.tests)
        return from_record(cells)(trials)

    hard, never, _ = by_swarm(blank(cells), execute, size, bound, np.random.default_rng(seed))
    assert len(asked) == len(set(asked))
    assert (never == ~cells.any(axis=1)).all()
    assert not (hard & never).any()


def test_the_swarm_finds_the_least_killed_where_the_cap_finds_none():
    cells = (np.arange(100) < np.array([6, 7, 90, 95, 100])[:, None]).astype(np.int8)
    assert not by_cap(blank(cells), from_record(cells), 5).hard.any()
    rng = np.random.default_rng(0)
    hard = by_swarm(matrix := blank(cells), from_record(cells), 5, 0.25, rng).hard
    assert hard.tolist() == [True, True, False, False, False]
    assert matrix.count(UNTRIED)[2:].min() > 70


@pytest.mark.parametrize(("bound", "hard"), [("0", 1), ("25%", 2), ("0.29", 3), ("1", 4)])
def test_a_swarm_that_tries_every_test_at_once_applies_its_bound_exactly(
    bound, hard, cli_json, tmp_path
):
    rows = [["mutant", *(f"t{test}" for test in range(101))]]
    rows += [[f"m{kills}", *"1" * kills, *"0" * (101 - kills)] for kills in (1, 26, 30, 101)]
    (path := tmp_path / "kills.csv").write_text("\n".join(map(",".join, rows)))
    options = "--method", "swarm", "--tests-per-agent", "101", "--bound", bound
    result = cli_json("mutants", path, *options)
    assert result["hard"] == ["m1", "m26", "m30", "m101"][:hard]
    assert result["executions"] == 404


@pytest.mark.parametrize("options", [{"tests_per_agent": 0}, {"bound": -0.1}, {"bound": 25}])
def test_the_swarm_refuses_settings_out_of_range(options):
    with pytest.raises(statewalk.OptionError, match="give the swarm"):
        statewalk.mutants("kills.csv", method="swarm", **options)


@given(matrices(0, 1, tests=6))
def test_redundancy_follows_its_definitions(cells):
    killers = [frozenset(np.flatnonzero(row)) for row in cells]
    least = {each for each in killers if each and not any(o and o < each for o in killers)}
    groups = sorted([m for m, own in enumerate(killers) if own == each] for each in least)
    assert subsuming_groups(cells == 1) == groups

    def keeps(tests):
        return all(each & set(tests) for each in killers if each)

    chosen, optimal = fewest_tests(cells == 1)
    assert optimal and keeps(chosen)
    assert not chosen or not any(map(keeps, combinations(range(cells.shape[1]), len(chosen) - 1)))


@needs_corpus
def test_the_cap_rule_saves_85_percent_on_codeflaws_with_the_brute_force_answer():
    saved = []
    for path in sorted((CORPUS / "kill").glob("Codeflaws*")):
        header, *rows = (line.split() for line in path.read_text().splitlines())
        kills = {row[0]: row[1:].count("1") for row in rows}
        result = statewalk.mutants(path)
        assert result.hard == tuple(m for m, n in kills.items() if 0 < 20 * n <= len(header) - 1)
        assert result.never_killed == tuple(m for m, n in kills.items() if not n)
        saved.append(1 - result.executions / (len(rows) * (len(header) - 1)))
    assert len(saved) == 5 and np.mean(saved) >= 0.85


@pytest.mark.parametrize(("name", "method"), [("component.dot", "wp"), ("atm.yaml", "mbfs")])
def test_a_model_with_a_suite(name, method, cli_json, tmp_path):
    model, suite, saved = EXAMPLES / "models" / name, tmp_path / "s.jsonl", tmp_path / "kills.csv"
    cli_json("generate", model, "--method", method, "-o", suite)
    lazy = cli_json("mutants", model, suite, "--cap", "60%")
    full = cli_json("mutants", model, suite, "--cap", "0.6", "--full", "-o", saved)
    assert lazy["hard"] == full["hard"] != []
    assert lazy["executions"] < full["executions"] == read_matrix(saved).cells.size
    assert cli_json("mutants", saved, "--cap", "60%")["hard"] == lazy["hard"]
