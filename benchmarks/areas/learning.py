"""Steps that a complete suite saves as the equivalence oracle while AALpy learns a model."""

import time
from statistics import geometric_mean

import aalpy
from aalpy.learning_algs import run_KV
from aalpy.oracles import WpMethodEqOracle

import statewalk
from benchmarks.harness import CORPUS
from statewalk.integrations.aalpy import SuiteOracle, from_aalpy, to_aalpy

SMALL = [
    "tcp_TCP_Linux_Client",
    "tcp_TCP_Windows8_Client",
    "mqtt_mosquitto__two_client",
    "mqtt_mosquitto__two_client_will_retain",
]
LARGE = ["tcp_tcp_server_windows_trans", "ssh_OpenSSH"]
CASES = [*((name, 1) for name in SMALL + LARGE), *((name, 2) for name in SMALL)]


class CountedSystem(aalpy.AutomatonSUL):
    """Counts the steps that really reach the system, whoever asks."""

    steps = 0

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


def run(report):
    if not CORPUS.is_dir():
        report.skip("learning", "the corpus is not beside the clone")
        return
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
