"""Fault masking against enumeration, at long lengths, and the coverage of its intervals."""

from functools import partial

import numpy as np

import statewalk
from benchmarks.harness import EXAMPLES, time_call, time_cli
from statewalk.analyses.masking.distributions import uniform_channel
from statewalk.analyses.masking.meter import Meter
from statewalk.analyses.masking.thinning import estimated_means
from tests.random_machines import random_machine


def enumerated(machine, length, count):
    """Shannon's Squeeziness, from the outputs of every input sequence."""
    target, output, _ = machine.table
    states, words = np.array([machine.initial], np.int32), np.zeros(1, np.int32)
    for _ in range(length):
        words = (words[:, None] * len(machine.outputs) + output[states]).ravel()
        states = target[states].ravel()
    sizes = count(words)
    sizes = sizes[sizes > 0]
    return sizes @ np.log2(sizes) / len(words)


def squeeziness_alone(machine, length):
    return Meter(uniform_channel(machine, length), [length], [1]).mean(length, 1).value


def against_enumeration(report):
    """Sorting works at any alphabet size; a table with a cell per output sequence is faster."""
    counters = {"sorting": lambda words: np.unique_counts(words).counts, "a table": np.bincount}
    machines = [random_machine(25, 5, 5, seed=seed) for seed in range(10, 15)]
    whole = [time_call(partial(statewalk.masking, m, length=10), repeats=10)[0] for m in machines]
    print(f"- `masking` with every figure and an example: {1000 * np.median(whole):.1f} ms")
    ours = [time_call(partial(squeeziness_alone, m, 10), repeats=10) for m in machines]
    fast = np.median([seconds for seconds, _ in ours])
    for name, count in counters.items():
        theirs = [time_call(partial(enumerated, m, 10, count), repeats=2) for m in machines]
        assert np.allclose([bits for _, bits in ours], [bits for _, bits in theirs])
        slow = np.median([seconds for seconds, _ in theirs])
        what = f"times faster than enumerating with {name} ({1000 * fast:.1f} ms, {slow:.2f} s)"
        report.target(what, float(slow / fast), at_least=100)


def by_size(report):
    rows, peaks = [], {}
    cases = [(25, 10, 1), (25, 15, 1), (25, 100, 1), (25, 1000, 2), (250, 10, 1), (1000, 100, 2)]
    for states, length, alpha in cases:
        machine, path = random_machine(states, 5, 5, seed=10), report.scratch / "machine.dot"
        statewalk.save(machine, path)
        seconds, result = time_call(
            lambda m=machine, k=length, a=alpha: statewalk.masking(m, length=k, alpha=a), repeats=1
        )
        process = time_cli("masking", path, "--length", length, "--alpha", alpha, repeats=1)
        bits, chance = result.squeeziness, result.lengths[0].log2_collision
        how = "exact" if bits.exact else f"±{bits.high - bits.value:.2f} of {bits.value:.1f}"
        peaks[states, length] = process.peak_mb
        timing = seconds, process.seconds, process.peak_mb
        rows.append([states, length, alpha, how, chance.method, *timing])
    header = ["States", "Length", "α", "Squeeziness", "Collisions", "Library s", "CLI s", "CLI MB"]
    report.table("5 inputs and 5 outputs", header, rows)
    report.target("MB at 25 states and length 10", peaks[25, 10], at_most=200)
    wrong = sum(row[3:5] != ["exact"] * 2 for row in rows if row[1:3] != [100, 1])
    report.target("promised exact but not", wrong, at_most=0)


def interval_coverage(report):
    """Against exact values: from counting at length 11, and for α = 2 from pairs at 100."""
    for length, alpha, work in [(11, 0, 3e5), (11, 1, 3e5), (11, 4, 3e5), (100, 2, 4e6)]:
        held = []
        for seed in range(100 if length > 11 else 200):
            channel = uniform_channel(random_machine(25, 5, 5, seed=seed), length)
            meter = Meter(channel, [length], [alpha])
            totals, truth = {length: meter.totals[length]}, meter.mean(length, alpha)
            estimate = estimated_means(channel, totals, alpha, work=work, seed=seed)[length]
            assert truth.exact and not estimate.exact
            held.append(estimate.low <= truth.value <= estimate.high)
        what = f"share of {len(held)} 95% intervals that hold, length {length}, α = {alpha}"
        report.target(what, float(np.mean(held)), at_least=0.9)


def run(report):
    small = time_cli("masking", EXAMPLES / "models" / "context.dot", "--length", "1-6")
    print(f"- a small model, lengths 1 to 6, whole process: {small.seconds:.2f} s")
    against_enumeration(report)
    by_size(report)
    interval_coverage(report)
