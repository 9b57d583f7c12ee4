"""`learn` beside AALpy, and a complete suite as the oracle of AALpy's learner."""

import random
import time
from contextlib import suppress
from statistics import geometric_mean

import aalpy
from aalpy.learning_algs import run_KV
from aalpy.oracles import RandomWpMethodEqOracle, WpMethodEqOracle

import statewalk
from benchmarks.harness import CORPUS
from statewalk.algorithms.separation import minimised
from statewalk.integrations.aalpy import SuiteOracle, from_aalpy, to_aalpy
from tests.learning.systems import simulator

SMALL = [
    "tcp_TCP_Linux_Client",
    "tcp_TCP_Windows8_Client",
    "mqtt_mosquitto__two_client",
    "mqtt_mosquitto__two_client_will_retain",
]
LARGE = ["tcp_tcp_server_windows_trans", "ssh_OpenSSH"]
CASES = [*((name, 1) for name in SMALL + LARGE), *((name, 2) for name in SMALL)]
MOST_STATES, MOST_STEPS = 60, 1_000_000


class CountedSystem(aalpy.AutomatonSUL):
    """Counts the steps that really reach the system, whoever asks."""

    steps = resets = 0

    def pre(self):
        self.resets += 1
        super().pre()

    def step(self, letter):
        self.steps += 1
        return super().step(letter)


class WpOracle(WpMethodEqOracle):
    """AALpy's Wp, held to the same bound as ours: so many states more than the hypothesis."""

    def __init__(self, alphabet, sul, *, extra_states):
        super().__init__(alphabet, sul)
        self.extra_states = extra_states

    def find_cex(self, hypothesis):
        self.m = hypothesis.size + self.extra_states
        if hypothesis.size == 1:  # with no states to tell apart, its tests end a step too soon
            hypothesis.characterization_set = [(symbol,) for symbol in self.alphabet]
        return super().find_cex(hypothesis)


def learned(model, oracle_class, extra_states):
    system, alphabet = CountedSystem(to_aalpy(model)), list(model.inputs)
    oracle = oracle_class(alphabet, system, extra_states=extra_states)
    started = time.perf_counter()
    hypothesis = run_KV(alphabet, system, oracle, "mealy", print_level=0)
    return len(from_aalpy(hypothesis).states), system.steps, time.perf_counter() - started


class FinishedError(Exception):
    pass


def real_models():
    """Each distinct complete and deterministic model of a real system."""
    seen = set()
    for path in sorted([*CORPUS.glob("machines/mealy/*.dot"), *CORPUS.glob("families/*/*.dot")]):
        if "toy" in path.name or "onfsm" in path.name or path.stat().st_size > 400_000:
            continue
        model = statewalk.load(path)
        if model.deterministic and model.complete:
            model = minimised(model)
            if len(model.states) <= MOST_STATES and model.digest not in seen:
                seen.add(model.digest)
                yield path.stem, model


def aalpy_cost(model):
    """Steps and resets until its best learner and oracle have the model. They never give up."""

    class Oracle(RandomWpMethodEqOracle):
        def find_cex(self, hypothesis):
            if hypothesis.size == len(model.states):
                raise FinishedError
            return super().find_cex(hypothesis)

    class Limited(CountedSystem):
        def pre(self):
            if self.steps > MOST_STEPS:
                raise FinishedError
            super().pre()

    random.seed(0)
    system, alphabet = Limited(to_aalpy(model)), list(model.inputs)
    oracle = Oracle(alphabet, system, min_length=1, expected_length=4, num_tests=MOST_STEPS)
    with suppress(FinishedError):
        run_KV(alphabet, system, oracle, "mealy", print_level=0)
    return system.steps + system.resets


def run(report):
    if not CORPUS.is_dir():
        report.skip("learning", "the corpus is not beside the clone")
        return
    beside_aalpy(report)
    as_an_oracle(report)


def beside_aalpy(report):
    whole, ratios = [], []

    def rows():
        for name, model in real_models():
            ours, theirs = statewalk.learn(simulator(model), inputs=model.inputs), aalpy_cost(model)
            found = len(ours.model.states)
            whole.append(found == len(model.states))
            ratios.extend([ours.steps_to_model / theirs] * whole[-1])
            yield name, len(model.states), found, ours.steps, ours.steps_to_model, theirs

    columns = ["model", "states", "found", "all our steps", "ours to the model", "AALpy's"]
    report.table("Learning at default settings", columns, rows())
    report.target("Share of the models found whole", sum(whole) / len(whole), at_least=0.95)
    report.target("Our cost over AALpy's, geometric mean", geometric_mean(ratios), at_most=0.5)


def as_an_oracle(report):
    ratios = []

    def rows():
        for name, extra_states in CASES:
            model = statewalk.load(CORPUS / "machines" / "mealy" / f"{name}.dot")
            ours, theirs = (learned(model, kind, extra_states) for kind in (SuiteOracle, WpOracle))
            comparable = ours[0] == theirs[0]  # stopping early at a wrong model saves nothing
            ratios.extend([theirs[1] / ours[1]] * comparable)
            ratio = ratios[-1] if comparable else "-"
            yield name, len(model.states), extra_states, *ours, *theirs, ratio

    columns = [f"{who}: {what}" for who in ("ours", "Wp") for what in ("states", "steps", "s")]
    report.table(
        "Learning with AALpy's Kearns-Vazirani",
        ["model", "states", "extra states", *columns, "Wp's steps over ours"],
        rows(),
    )
    report.target("Wp's steps over ours, geometric mean", geometric_mean(ratios), at_least=1.5)
