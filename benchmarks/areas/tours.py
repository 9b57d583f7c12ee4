"""Transition tours and state covers, beside a linear-programming solver."""

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array

import statewalk
from benchmarks.harness import LARGEST_REAL, time_call, time_cli
from tests.random_machines import random_machine


def tour_steps_by_highs(machine):
    """The same circulation as a linear programme: a hub joins every state to the initial one."""
    hub, steps = len(machine.states), machine.transition_count
    source = np.concatenate([machine.source, np.arange(hub), [hub]])
    target = np.concatenate([machine.target, np.full(hub, hub), [machine.initial]])
    arcs = np.arange(len(source))
    signs = np.repeat([1, -1], len(arcs))
    balance = coo_array((signs, (np.concatenate([source, target]), np.tile(arcs, 2))))
    is_step = (arcs < steps).astype(float)
    bounds = np.column_stack([is_step, np.full(len(arcs), np.inf)])
    return round(linprog(is_step, A_eq=balance, b_eq=np.zeros(hub + 1), bounds=bounds).fun)


def run(report):
    machines = [random_machine(count, 5, 3, seed=1) for count in (7, 1_000, 10_000, 100_000)]
    if LARGEST_REAL.exists():
        machines.insert(2, statewalk.load(LARGEST_REAL))
    rows, seconds = [], {}
    for machine in machines:
        path = report.scratch / f"{machine.name}.dot"
        statewalk.save(machine, path)
        for method in ("tour", "states"):
            took, suite = time_call(
                lambda: statewalk.generate(machine, method=method),  # noqa: B023
                repeats=2,
            )
            output = report.scratch / "suite.jsonl"
            process = time_cli("generate", path, "--method", method, "-o", output, repeats=1)
            seconds[machine.name, method] = took
            sizes = machine.transition_count, len(suite), suite.steps
            rows.append([machine.name, method, *sizes, took, process.seconds, process.peak_mb])
    header = "model", "method", "transitions", "tests", "steps", "library s", "process s", "MB"
    report.table("Tours and state covers", header, rows)

    machine = machines[-2]
    solver_seconds, steps = time_call(lambda: tour_steps_by_highs(machine), repeats=1)
    ours = statewalk.generate(machine, method="tour").steps
    report.target("tour steps over HiGHS's optimum, 10,000 states", ours / steps, at_most=1)
    ratio = solver_seconds / seconds[machine.name, "tour"]
    report.target("HiGHS's time over ours, 10,000 states", ratio, at_least=2)
    growth = seconds["random_100000", "tour"] / seconds["random_10000", "tour"]
    report.target("tour time at ten times the states", growth, at_most=20)
