"""H and SPYH are the published constructions. `test_completeness` holds them to their guarantee."""

import numpy as np
import pytest

import statewalk
from statewalk.conformance.complete import complete_suite
from statewalk.conformance.methods import cheaper_harmonised
from statewalk.conformance.on_the_fly import constructions
from statewalk.conformance.specification import Specification
from tests.conformance import plain_h
from tests.conformance.machines import awkward_machine
from tests.conformance.test_methods import as_numbers, words_by_state
from tests.random_machines import random_machine


def cases():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        extra_states = seed % 3
        machine = awkward_machine(rng, rng.integers(2, 9 - 2 * extra_states), 2 + (seed % 6 < 2))
        if not (spec := Specification.of(machine)).inseparable_pair:
            yield spec, {"extra_states": extra_states, "reset_cost": int(rng.choice([0, 0, 5]))}


def test_spyh_is_the_plain_construction():
    for spec, options in cases():
        suite = complete_suite(spec.machine, method="spyh", **options)
        assert sorted(as_numbers(suite)) == plain_h.spyh(spec, **options)


def test_h_is_the_plain_construction_with_the_cheaper_choice_of_separators():
    chosen = set()
    for spec, options in cases():
        plain = [plain_h.h(spec, **options)]
        if spec.fully_specified:
            identifiers = words_by_state(cheaper_harmonised(spec), spec)
            plain.append(plain_h.h(spec, identifiers=identifiers, **options))
        costs = [sum(len(test) + options["reset_cost"] for test in each) for each in plain]
        chosen.add(best := np.argmin(costs))
        assert (
            sorted(as_numbers(complete_suite(spec.machine, method="h", **options))) == plain[best]
        )
    assert chosen == {0, 1}


@pytest.mark.parametrize(("states", "extra_states"), [(30, 1), (1_000, 0)])
def test_h_is_no_larger_than_hsi(states, extra_states):
    machine = random_machine(states, 10, 5, seed=2027)
    h, hsi = (complete_suite(machine, method=by, extra_states=extra_states) for by in ("h", "hsi"))
    assert h.steps <= hsi.steps


@pytest.mark.parametrize("method", ["h", "spyh"])
def test_a_tree_that_outgrows_its_estimate_starts_again_up_to_the_limit(method, monkeypatch):
    machine = random_machine(9, 4, 2, seed=1)
    whole = list(complete_suite(machine, method=method))
    monkeypatch.setattr(constructions, "estimated_symbols", lambda *_: 0)
    monkeypatch.setattr(constructions, "_PART_STEPS", 40)
    assert list(complete_suite(machine, method=method)) == whole
    monkeypatch.setattr(constructions, "MAX_NODES", 60)
    with pytest.raises(statewalk.LimitError, match="outgrown"):
        complete_suite(machine, method=method)


@pytest.mark.parametrize("method", ["h", "spyh"])
@pytest.mark.parametrize(
    ("states", "extra_states", "reason"),
    [(4_100, 0, "4,000 states"), (100, 4, r"limit is 4.0e\+07")],
)
def test_a_suite_out_of_proportion_is_refused_first(method, states, extra_states, reason):
    machine = random_machine(states, 10, 5, seed=0)
    with pytest.raises(statewalk.LimitError, match=reason):
        statewalk.generate(machine, method=method, extra_states=extra_states)
