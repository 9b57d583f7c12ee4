"""Online walks on a system that answers at once, so that only the walker's own time shows."""

from statistics import median

import statewalk
from benchmarks.harness import EXAMPLES, LARGEST_REAL, ROOT, time_call, time_cli
from tests.online.systems import Atm, Needle
from tests.random_machines import random_machine

ATM, NEEDLE = EXAMPLES / "models/atm.yaml", EXAMPLES / "models/needle.yaml"


class Table:
    """A deterministic machine as a system, which notes when it has seen every transition."""

    def __init__(self, machine):
        self.machine, self.seen, self.steps, self.steps_to_cover = machine, set(), 0, None
        self.transition, self.target = machine.table.transition.tolist(), machine.target.tolist()

    def reset(self):
        self.state = self.machine.initial

    def step(self, symbol, /):
        transition = self.transition[self.state][self.machine.input_index[symbol]]
        self.state, self.steps = self.target[transition], self.steps + 1
        self.seen.add(transition)
        if not self.steps_to_cover and len(self.seen) == len(self.target):
            self.steps_to_cover = self.steps
        return self.machine.output_of(transition)


def walk(model, system, steps, **options):
    return time_call(
        lambda: statewalk.run(model, system, online=True, steps=steps, **options), repeats=1
    )


def fewest_steps_to_cover(model, system, seed):
    enough = (n for n in range(1, 200) if walk(model, system(), n, seed=seed, min_coverage=100)[1])
    return next(enough)


def run(report):
    machines = [random_machine(count, 5, 3, seed=1) for count in (1_000, 10_000)]
    if LARGEST_REAL.exists():
        machines.append(statewalk.load(LARGEST_REAL))
    rows = []
    for machine in machines:
        system, shortest = Table(machine), statewalk.generate(machine, method="tour").steps
        seconds, result = walk(machine, system, shortest * 3 // 2)
        rows.append([machine.name, shortest, system.steps_to_cover, 1e6 * seconds / result.steps])
    for path, system in ((ATM, Atm), (NEEDLE, Needle)):
        model = statewalk.load(path)
        steps = median(fewest_steps_to_cover(model, system, seed) for seed in range(3))
        seconds, result = walk(model, system(), 10_000)
        rows.append([model.name, statewalk.generate(model).steps, steps, 1e6 * seconds / 10_000])
    header = "model", "shortest cover", "steps to cover online", "microseconds a step"
    report.table("Online walks", header, rows)

    short, long = (walk(ATM, Atm(), steps)[0] for steps in (10_000, 100_000))
    report.target("time at ten times the steps", long / short, at_most=12)
    results = [walk(ATM, Atm("fee"), 1_000, seed=seed)[1] for seed in range(10)]
    lengths = [len(each.failures[0].inputs) for each in results]
    report.target("longest shrunk failure of 10 seeds, where 3 is least", max(lengths), at_most=3)
    report.target("most reruns to shrink it", max(each.reruns for each in results), at_most=50)
    adapter = f"{ROOT / 'tests/online/systems.py'}:Atm"
    process = time_cli("run", ATM, "--online", "--adapter", adapter)
    report.table("The command", ["model", "steps", "process s"], [["atm", 1_000, process.seconds]])
