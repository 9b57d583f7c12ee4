"""Testing in context: the paper's example under each fault model, and random pairs."""

import math
from dataclasses import replace
from itertools import count
from statistics import median_low
from time import process_time

import statewalk
from benchmarks.harness import EXAMPLES, time_call, time_cli
from statewalk.algorithms.separation import minimised
from tests.random_machines import random_machine

PUBLISHED_STEPS = {
    "explicit": 67,
    "black-box": 294,
    "chaos": "none",
    "fault-function": 235,
    "approximation": 67,
    "approximation-universal": 120,
    "local": 28,
}


def random_pair(states, context_states, seed, symbols=3):
    """The seed's first pair with a minimal component, no livelock, and 90% of it exercised.

    Half of the context's transitions ask the component, so many answers take several messages.
    """
    x, y, u, z = (tuple(f"{letter}{index}" for index in range(symbols)) for letter in "xyuz")
    for attempt in count(100_000 * seed, 2):
        component = random_machine(states, symbols, symbols, seed=attempt)
        context = random_machine(context_states, 2 * symbols, 2 * symbols, seed=attempt + 1)
        pair = (
            replace(component, inputs=u, outputs=z),
            replace(context, inputs=x + z, outputs=y + u),
        )
        result = statewalk.compose(*pair)
        exercised = len(result.never_exercised) <= 0.1 * component.transition_count
        if exercised and not result.livelocks and len(minimised(component).states) == states:
            return pair
    raise AssertionError


def scaling_row(states, *, pairs):
    """The search was tuned on seeds below 50."""
    proven, steps, seconds = 0, [], []
    for seed in range(50, 50 + pairs):
        component, context = random_pair(states, 6, seed)
        started = process_time()
        suite = statewalk.generate(component, context=context)
        seconds.append(process_time() - started)
        steps.append(suite.steps)
        proven += suite.details["proven"]
    candidates = f"10^{int(3 * states * math.log10(3 * states))}"
    figures = median_low(steps), max(steps), median_low(seconds), max(seconds)
    return [states, candidates, pairs, proven, *figures]


SCALING_HEADER = (
    *("states", "candidates", "pairs", "proven"),
    *("median steps", "most steps", "median CPU s", "most CPU s"),
)


def run(report):
    component, context = EXAMPLES / "models/component.dot", EXAMPLES / "models/context.dot"
    process = time_cli("generate", component, "--context", context, "--json", repeats=2)
    statewalk.generate(component, context=context, effort="low")
    rows = []
    for name, published in PUBLISHED_STEPS.items():
        seconds, suite = time_call(
            lambda name=name: statewalk.generate(component, context=context, fault_model=name),
            repeats=1,
        )
        rows.append([name, len(suite), suite.steps, published, seconds])
    header = "fault model", "tests", "steps", "steps in the paper", "s"
    report.table(f"The paper's example (whole process: {process.seconds:.1f} s)", header, rows)
    report.target("steps of the default suite", rows[0][2], at_most=28)

    row = scaling_row(6, pairs=8)
    report.table("Components with 3 inputs and outputs, in 6 states", SCALING_HEADER, [row])
    report.target("pairs not proven", row[2] - row[3], at_most=0)
    report.target("slowest proof, in minutes", row[-1] / 60, at_most=1)
