import json
import math
import random
import shutil
from collections import Counter

import numpy as np
import pytest

import statewalk
from benchmarks import class_faults
from statewalk.analyses.usage import miller
from statewalk.analyses.usage.cells import Cells
from statewalk.analyses.usage.evidence import Counts, Reading
from statewalk.analyses.usage.goodness import goodness
from statewalk.analyses.usage.miller import Miller
from statewalk.analyses.usage.profile import usage_chain
from statewalk.analyses.usage.strata import Strata
from tests.support import CORPUS, EXAMPLES, needs_corpus
from tests.usage.slow import chance_of_ending, paths_above

USAGE = EXAMPLES / "models" / "usage.yaml"
MODEL = statewalk.load(USAGE)

# Table 1 of Zhang, Sui and Gong (2017).
AT_RANDOM = (
    "97 48 146 48 48 0 0 97 146 0 48 146 48 48 0 0 0 146 48 97 48 0 48 48 48 48 48 0 0 0 97 48"
)
BY_WEIGHT = (
    "159 159 243 243 159 159 243 243 121 121 178 178 375 375 562 562 "
    "375 375 562 562 281 281 421 421 121 121 178 178 281 281 421 421"
)
OBSERVED = (
    "141 169 280 221 131 177 291 300 100 121 191 177 400 420 625 611 "
    "310 301 675 500 330 210 374 272 122 130 183 184 283 267 430 449"
)


def test_the_papers_gfi():
    baseline, weighted, observed = (
        [*map(int, each.split())] for each in (AT_RANDOM, BY_WEIGHT, OBSERVED)
    )
    even, best = goodness([292] * 32, baseline, observed), goodness(weighted, baseline, observed)
    assert (round(even.gfi, 4), round(best.gfi, 4)) == (0.6018, 0.9651)
    chi_squared = best.baseline_chi_squared, even.chi_squared, best.chi_squared
    assert chi_squared == pytest.approx((6850.64, 2727.82, 239.38), abs=0.005)


@needs_corpus
def test_millers_published_example():
    example = json.loads((CORPUS / "usage" / "miller_example.json").read_text())
    builder, arcs = statewalk.ModelBuilder(initial=0).final(2), np.nonzero(example["q"])
    for source, target in np.transpose(arcs).tolist():
        builder.transition(source, f"to{target}", target, probability=example["q"][source][target])
    model = builder.build()
    counts = Counts(*(np.array(example[key])[arcs] for key in ("successes", "failures")))
    risk = Miller(usage_chain(model), Cells.of(model)).risk(Reading(counts))
    assert 1 - risk.mean == pytest.approx(example["source_formula_value"])


def test_the_posterior_agrees_with_drawing_from_it():
    rng = np.random.default_rng(0)
    counts = Counts(rng.integers(20, 400, 9), rng.integers(0, 4, 9))
    risk = Miller(usage_chain(MODEL), Cells.of(MODEL)).risk(Reading(counts))
    draws = rng.beta(counts.passes + 1, counts.failures + 1, (3000, 9))
    failing = [1 - chance_of_ending(MODEL, MODEL.probability * each) for each in draws]
    for level in (0.025, 0.5, 0.975):
        assert risk.quantile(level) == pytest.approx(np.quantile(failing, level), rel=0.08)


class System:
    """Fails on the transitions of `rates` at random, and always after the inputs `broken`."""

    def __init__(self, rates=(0,) * 9, broken=None, seed=0):
        self.rates, self.broken, self.rng = rates, broken, random.Random(seed)

    def reset(self):
        self.state, self.inputs = MODEL.initial, ""

    def step(self, symbol):
        transition = MODEL.table.transition[self.state, MODEL.input_index[symbol]]
        self.state, self.inputs = MODEL.target[transition], self.inputs + symbol
        assert self.inputs != self.broken and self.rng.random() >= self.rates[transition]


class Passing:
    def reset(self): ...

    def put(self, x): ...

    def done(self): ...


def estimate(tmp_path, system, method, tests, seed=0, **options):
    suite = statewalk.generate(MODEL, method=method, tests=tests, seed=seed)
    statewalk.run(suite, system, results=tmp_path / "results.jsonl")
    return statewalk.reliability(MODEL, tmp_path / "results.jsonl", **options)


@pytest.mark.parametrize("method", ["sample", "usage"])
def test_intervals_hold_known_failure_rates(tmp_path, method):
    hits = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        rates = rng.random(9) * 0.1 * (rng.random(9) < 0.3)
        truth = chance_of_ending(MODEL, MODEL.probability * (1 - rates))
        result = estimate(tmp_path, System(rates, seed=seed), method, 200, seed)
        low, high = result.interval
        assert high - low < 0.25
        hits.append(low <= truth <= high + 1e-12)
    assert sum(hits) >= 37


@pytest.mark.parametrize("method", ["sample", "usage"])
def test_faults_that_depend_on_classes_of_data(tmp_path, method):
    model, hits = class_faults.model(), []
    for fault in class_faults.FAULTS:
        errors = []
        for seed in range(3):
            system = class_faults.System(fault, seed)
            suite = statewalk.generate(model, method=method, tests=1500, seed=seed)
            statewalk.run(suite, system, results=tmp_path / "results.jsonl")
            result = statewalk.reliability(model, tmp_path / "results.jsonl")
            (low, high), truth = result.interval, system.reliability()
            hits.append(low <= truth <= high < low + 0.25)
            errors.append(result.reliability - truth)
        # Arrays cannot show whether a fault needs more classes than they combine.
        seen_whole = method == "sample" or fault in class_faults.FAULTS[:2]
        assert abs(np.mean(errors)) < (0.015 if seen_whole else 0.04), fault
    assert sum(hits) >= 17


@pytest.mark.parametrize("strength", [1, 2, 3])
def test_weights_against_counting_histories(strength):
    cells, rng = Cells.of(class_faults.model()), random.Random(strength)
    first, again, done = np.split(np.arange(7), cells.starts[1:-1])
    plans = [(rng.choice(first), *rng.choices(again, k=2), *done) for _ in range(40)]
    runs = Counter(plans)
    strata = Strata(cells, np.ravel([*runs]), np.full(len(runs), 4), strength)
    weights = strata.weights(np.array([*runs.values()]))
    tested = Counter(plan[:length] for plan in plans for length in range(1, 5))
    due = {history: 40 * cells.weight[[*history]].prod() for history in tested}
    histories = [plan[:length] for plan in runs for length in range(1, 5)]
    assert weights.steps == pytest.approx([due[each] / tested[each] for each in histories])
    left_out = 40 * cells.weight * np.array([1, 2, 1])[cells.transition]
    for history, steps in due.items():
        left_out[history[-1]] -= steps
    assert weights.left_out == pytest.approx(left_out, abs=1e-9) and left_out.max() > 1


def test_combinations_that_no_array_has_stay_in_doubt(tmp_path):
    model, results = class_faults.model(), tmp_path / "results.jsonl"
    statewalk.run(statewalk.generate(model, tests=3000), Passing(), results=results)
    result = statewalk.reliability(model, results, target=0.99)
    assert result.reliability > 0.99 and not result and "leave out" in result.notes[-1]
    statewalk.run(
        statewalk.generate(model, tests=3000, method="sample"), Passing(), results=results
    )
    assert statewalk.reliability(model, results, target=0.99).ok


def test_a_fault_on_one_likely_path_weighs_as_that_path_does(tmp_path):
    result = estimate(tmp_path, System(broken="ace"), "usage", 2000)
    assert result.interval[0] < 0.75 < result.interval[1]
    assert result.failed_share == pytest.approx(0.25) and result.failed == 500
    assert result.limiting[0].arc == "C --e--> exit" and result.limiting[0].failures == 500


def test_a_known_fault_puts_a_target_out_of_reach(tmp_path):
    result = estimate(tmp_path, System(broken="ace"), "usage", 100, target=0.9)
    assert not result.ok and result.target.further_tests is None


def test_repeats_of_one_test_add_no_evidence(tmp_path):
    def after(copies, **options):
        (tmp_path / "suite.jsonl").write_text('{"inputs": ["a", "c", "e"]}\n' * copies)
        statewalk.run(tmp_path / "suite.jsonl", System(), model=MODEL, results=tmp_path / "r.jsonl")
        return statewalk.reliability(MODEL, tmp_path / "r.jsonl", **options)

    some, often = after(100), after(1000)
    assert often.interval == pytest.approx(some.interval, abs=0.01) and often.distinct_tests == 1
    # Each untested step is an even bet, and only a, c, e is known to pass.
    from_a, from_b, _ = np.linalg.solve(
        np.eye(3) - np.array([[0, 1 / 4, 1 / 3], [0, 1 / 4, 1 / 8], [1 / 8, 0, 0]]),
        [0, 1 / 8, 1 / 3 + 1 / 8],
    )
    expected = from_b / 4 + (from_a / 8 + 1 / 2 + 1 / 8) / 2
    assert often.reliability == pytest.approx(expected)
    assert often.passed_share == 0.25 and often.discriminant is None and often.untested_arcs == 6
    assert after(500, independent=True).reliability > often.reliability


def test_what_was_tested_exactly_and_the_stopping_signal(tmp_path):
    result = estimate(tmp_path, System(), "usage", 1000)
    assert sum(paths_above(MODEL, 1e-3).values()) <= result.passed_share < 1
    assert result.discriminant < 1e-3 and result.sample_interval is None
    assert result.curve[-1][:2] == (1000, result.reliability)


def test_the_tests_that_a_target_needs(tmp_path):
    short = estimate(tmp_path, System(), "sample", 298, target=0.99)
    assert not short.ok and short.target[1:] == (1, 299, 1)
    assert short.sample_interval == pytest.approx((0.025 ** (1 / 298), 1))


@pytest.mark.parametrize("failed", range(4))
def test_the_count_of_uses_is_the_least_that_a_worse_system_would_rarely_pass(failed):
    def chance(tests):
        return sum(math.comb(tests, k) * 0.1**k * 0.9 ** (tests - k) for k in range(failed + 1))

    needed = miller.tests_to_show(0.9, 0.95, failed)
    assert chance(needed) <= 0.05 < chance(needed - 1)


@pytest.mark.parametrize("seed", range(24))
def test_doing_what_a_target_advises_meets_it(tmp_path, seed):
    rng = random.Random(seed)
    options = {"target": rng.choice([0.9, 0.95, 0.99]), "confidence": rng.choice([0.9, 0.99])}
    method, system = rng.choice(["sample", "usage"]), System([rng.choice([0, 0.05])] * 9, seed=seed)
    options["independent"] = any(system.rates)
    first = estimate(tmp_path, system, method, rng.randint(3, 20), rng.randrange(2), **options)
    assert not first.ok

    def after(tests, *earlier):
        more = statewalk.generate(MODEL, method="sample", tests=tests, seed=first.target.seed)
        statewalk.run(more, System(), results=tmp_path / "more.jsonl")
        return statewalk.reliability(MODEL, tmp_path / "more.jsonl", *earlier, **options)

    pooled = after(first.target.further_tests, tmp_path / "results.jsonl")
    assert pooled.ok and pooled.tests == first.tests + first.target.further_tests
    assert after(first.target.fresh_tests).ok
    assert not after(first.target.fresh_tests - 1).ok


def test_samples_with_one_seed_are_not_independent(tmp_path):
    files = [tmp_path / name for name in ("a.jsonl", "again.jsonl", "longer.jsonl")]
    for file, tests in zip(files, (20, 20, 30), strict=True):
        statewalk.run(
            statewalk.generate(MODEL, method="sample", tests=tests), System(), results=file
        )
    assert statewalk.reliability(MODEL, *files[:2]).tests == 20
    with pytest.raises(statewalk.FileError, match="its own --seed"):
        statewalk.reliability(MODEL, *files)


def test_samples_of_another_system_do_not_count_towards_a_target(tmp_path):
    class StandIn(System): ...

    estimate(tmp_path, System(), "sample", 5)
    more = statewalk.generate(MODEL, method="sample", tests=30, seed=1)
    statewalk.run(more, StandIn(), results=tmp_path / "more.jsonl")
    files = tmp_path / "results.jsonl", tmp_path / "more.jsonl"
    with pytest.raises(statewalk.FileError, match=r"more\.jsonl: .*StandIn, but .*:System"):
        statewalk.reliability(MODEL, *files, target=0.9)


def test_results_of_another_model_are_refused(tmp_path):
    estimate(tmp_path, System(), "sample", 5)
    with pytest.raises(statewalk.ModelError, match="another model"):
        statewalk.reliability(EXAMPLES / "usage" / "cart.yaml", tmp_path / "results.jsonl")


def test_the_example_from_log_to_figure(tmp_path, monkeypatch, cli, cli_json):
    monkeypatch.chdir(shutil.copytree(EXAMPLES / "usage", tmp_path / "usage"))
    cli_json("usage", "fit", "cart.yaml", "--log", "visits.csv", "-o", "fitted.yaml")
    cli_json("generate", "fitted.yaml", "--method", "sample", "--tests", 4000, "-o", "uses.jsonl")
    run = "run", "uses.jsonl", "--results", "results.jsonl", "--adapter"
    assert cli(*run, "shop.py:Cart").exit_code == 0
    assert cli(*run, "shop.py:FaultyCart").exit_code == 1
    result = cli_json(
        "usage", "reliability", "fitted.yaml", "results.jsonl", "--observed", "visits.csv"
    )
    uses = statewalk.generate("fitted.yaml", method="sample", tests=40000, seed=1)
    charges = (test.outputs[-1] for test in uses if test.inputs[-1] == "pay")
    truth = 1 - sum(int(charge[8:-1]) >= 2**15 for charge in charges) / 40000
    assert 0.98 < result["interval"][0] < truth < result["interval"][1] < 1
    cli("run", "fitted.yaml", "--tests", 4000, *run[2:], "shop.py:FaultyCart")
    arrays = statewalk.reliability("fitted.yaml", "results.jsonl")
    assert arrays.tests == 4000 and arrays.sample_interval is None
    assert arrays.interval[0] < truth < arrays.interval[1]
    assert arrays.reliability == pytest.approx(truth, abs=0.005)
    assert "--pay" in result["limiting"][0]["arc"] and result["gfi"] > 0.5
