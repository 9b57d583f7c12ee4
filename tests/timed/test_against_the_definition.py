"""Seeded small models, run on the adapter's clock and held against the slow oracle."""

import pytest

import statewalk
from tests.timed.systems import Device, allows, changed, model_of, random_rows

SHIFT = 6
"""Milliseconds by which a faulty timer misses its window."""


def faults(rows):
    for number, row in enumerate(rows):
        earliest, latest = row.window
        if latest:
            yield "early", number, changed(rows, number, window=(earliest - SHIFT,) * 2)
            yield "late", number, changed(rows, number, window=(latest + SHIFT,) * 2)
        if row.output and not row.input:
            yield "missing", number, changed(rows, number, fault="missing")
            yield "repeated", number, changed(rows, number, fault="repeated")
        if row.input and any(each.source == row.source and each.window[1] for each in rows):
            if row.target == row.source:
                yield "unrestarted", number, changed(rows, number, fault="unrestarted")
            elif row.target is None:
                yield "restarted", number, changed(rows, number, target=row.source)


def run(suite, device):
    return statewalk.run(suite, device, max_reruns=0, repeats=1, fail_fast=True)


@pytest.mark.parametrize("seed", range(40))
def test_a_correct_system_passes_wherever_in_its_windows_it_acts(seed):
    rows = random_rows(seed)
    suite = statewalk.generate(model := model_of(rows))
    for pick in (min, max, None):
        assert run(suite, Device(rows, seed, pick))
    assert statewalk.run(model, Device(rows, seed), online=True, steps=40, seed=seed)


@pytest.mark.parametrize("seed", range(12))
def test_the_verdict_on_a_faulty_system_is_the_oracles(seed):
    """Between the exact windows and those that are wider by the clock's grain, either will do."""
    rows = random_rows(seed)
    suite = statewalk.generate(model_of(rows))
    for _, _, faulty in faults(rows):
        device = Device(faulty, seed)
        if run(suite, device):
            assert all(allows(rows, log, slack=2) for log in device.logs)
        else:
            assert not all(allows(rows, log, slack=0) for log in device.logs)


@pytest.mark.parametrize("seed", range(20))
def test_the_suite_catches_each_fault_of_a_timer_with_an_output(seed):
    rows = random_rows(seed, silent=0, second_timer=0, at_once=0)
    suite = statewalk.generate(model_of(rows))
    for name, number, faulty in faults(rows):
        for pick in (min, max):
            assert not run(suite, Device(faulty, pick=pick)), (name, rows[number])


@pytest.mark.parametrize(("seed", "kind", "row"), [(4, "unrestarted", 5), (10, "restarted", 1)])
def test_a_check_does_not_rest_on_which_of_two_timers_comes_first(seed, kind, row):
    rows = random_rows(seed, silent=0, second_timer=1, at_once=0)
    (faulty,) = (each for *which, each in faults(rows) if which == [kind, row])
    assert not run(statewalk.generate(model_of(rows)), Device(faulty, pick=min))
