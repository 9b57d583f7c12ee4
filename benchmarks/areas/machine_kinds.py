"""Certifying suites, state counting, and checking sequences."""

import statewalk
from benchmarks.harness import CORPUS, time_call
from statewalk.mutation.certify import certify
from tests.random_machines import random_machine

CERTIFIED = "mealy/ssh_OpenSSH.dot", "mealy/tcp_tcp_server_ubuntu_trans.dot"
COUNTED = "nondeterministic/aalpy_onfsm_5.dot", "kiss2/lgsynth_train11.kiss2"
RESETLESS = "mealy/ble_nRF52832.dot", "mealy/rhapsody_model3.dot", "mealy/mqtt_five_clients.dot"


def corpus(names):
    return [statewalk.load(CORPUS / "machines" / name) for name in names if CORPUS.is_dir()]


def generated(machine, **options):
    return time_call(lambda: statewalk.generate(machine, **options), repeats=1)


def certified_row(machine, extra):
    suite = statewalk.generate(machine, extra_states=extra)
    seconds, result = time_call(lambda: certify(machine, suite, extra_states=extra), repeats=1)
    return [machine.name, len(machine.states), extra, suite.steps, result.verdict, seconds]


def run(report):
    machines = [*corpus(CERTIFIED), random_machine(100, 5, 5, seed=5)]
    rows = [certified_row(machine, extra) for extra in (0, 1) for machine in machines]
    rows.append(certified_row(random_machine(20, 5, 5, seed=5), 2))
    header = "model", "states", "extra states", "steps", "verdict", "s"
    report.table("Certifying the default suite", header, rows)
    report.target("not certified complete", sum(row[4] != "complete" for row in rows), at_most=0)

    rows = []
    for machine in corpus(COUNTED):
        seconds, suite = generated(machine)
        rows.append([machine.name, len(machine.states), len(suite), suite.steps, seconds])
    report.table("State counting", ("model", "states", "tests", "steps", "s"), rows)

    machines = [random_machine(states, 10, 10, seed=5) for states in (10, 100, 1000)]
    generated(machines[1], reset=False)
    rows = []
    for machine in machines + corpus(RESETLESS):
        seconds, suite = generated(machine, reset=False)
        sizes = len(machine.states), machine.transition_count, suite.steps
        rows.append([machine.name, *sizes, generated(machine)[1].steps, seconds])
    header = "model", "states", "transitions", "steps", "steps with resets", "s"
    report.table("Checking sequences", header, rows)
