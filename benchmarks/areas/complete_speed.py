"""How fast complete suites are made: start-up, each method, growth, and beside the peers.

To time FSMlib too, set FSMLIB to a program of yours that takes the method (SPY or S), a model
in its .fsm format, the number of extra states and an output file, and writes the suite there.
"""

import compileall
import os
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import statewalk
from benchmarks.harness import CORPUS, Process, Report, time_call, time_cli, time_process
from statewalk.conformance.methods import METHODS
from tests.random_machines import random_machine

# Model, FSMlib's method with the smallest suite, and our share of its time and memory.
_BESIDE_FSMLIB = (
    ("esm_controller", "SPY", 1 / 2, 1 / 2),
    ("random_10000", "SPY", 1 / 5, 1 / 2),
    ("random_1000", "S", 1 / 10, None),
)

# AALpy makes its Wp suite only inside an equivalence oracle, so this one's system is a file.
_AALPY_WP = """
import sys, time
from aalpy.base import SUL
from aalpy.oracles import WpMethodEqOracle
from aalpy.utils import load_automaton_from_file

class Recorder(SUL):
    def pre(self): self.state = model.initial_state
    def post(self): out.write("\\n")
    def step(self, symbol):
        out.write(f"{symbol} ")
        answer, self.state = self.state.output_fun[symbol], self.state.transitions[symbol]
        return answer

model = load_automaton_from_file(sys.argv[1], "mealy", compute_prefixes=True)
started = time.perf_counter()
with open(sys.argv[2], "w") as out:
    WpMethodEqOracle(model.get_input_alphabet(), Recorder(), len(model.states)).find_cex(model)
print(time.perf_counter() - started)
"""


def run(report: Report) -> None:
    compileall.compile_dir(Path(statewalk.__file__).parent, quiet=1)  # as installing does
    _start_up(report)
    _methods(report)
    _growth(report)
    _beside_aalpy(report)
    _beside_fsmlib(report)


def _saved(report: Report, states: int, inputs: int = 10) -> Path:
    path = report.scratch / f"random_{states}_{inputs}.dot"
    statewalk.save(random_machine(states, inputs, 5, seed=2027), path)
    return path


def _generate(report: Report, model: Path, *flags: object, **options) -> Process:
    return time_cli("generate", model, "-o", report.scratch / "suite.jsonl", *flags, **options)


def _start_up(report: Report) -> None:
    cold = {"NUMBA_CACHE_DIR": str(report.scratch / "empty cache")}
    numpy = time_process(sys.executable, "-c", "import numpy", repeats=9).seconds
    small = _generate(report, _saved(report, 7, 14), repeats=9, env=cold).seconds
    report.target(
        "7 states and 14 inputs, first use, over `import numpy`", small / numpy, at_most=5
    )
    first = _generate(report, _saved(report, 100), repeats=1, env=cold).seconds
    report.target("100 states, first use with compilation, seconds", first, at_most=20)


def _methods(report: Report) -> None:
    def rows():
        for states in (10, 100, 1_000):
            path = _saved(report, states)
            model = statewalk.load(path)
            for method in METHODS:
                seconds, suite = time_call(
                    lambda m=model, by=method: statewalk.generate(m, method=by), repeats=2
                )
                whole = _generate(report, path, "--method", method, repeats=1)
                yield states, method, suite.steps, seconds, whole.seconds

    header = ["States", "Method", "Steps", "Library, s", "CLI with the file, s"]
    report.table("Each method on random machines with 10 inputs", header, rows())


def _growth(report: Report) -> None:
    usual, large = (
        _generate(report, _saved(report, states), repeats=2) for states in (10_000, 100_000)
    )
    report.table(
        "Growth, whole process",
        ["States", "Seconds", "Peak MB"],
        [(10_000, usual.seconds, usual.peak_mb), (100_000, large.seconds, large.peak_mb)],
    )
    report.target("time at ten times the states", large.seconds / usual.seconds, at_most=15)
    report.target("memory at ten times the states", large.peak_mb / usual.peak_mb, at_most=15)


def _beside_aalpy(report: Report) -> None:
    if not find_spec("aalpy"):
        report.skip("beside AALpy", "it is not installed")
        return
    for states in (1_000, 2_000):
        path = _saved(report, states)
        out = report.scratch / "wp"
        theirs = time_process(sys.executable, "-c", _AALPY_WP, path, out, repeats=1)
        model = statewalk.load(path)
        call, _ = time_call(partial(_generate_and_save, model, report.scratch / "suite.jsonl"))
        for kind, peer, ours in (
            ("process", theirs.seconds, _generate(report, path).seconds),
            ("library call", float(theirs.stdout), call),
        ):
            what = f"{states:,} states, {kind}: AALpy's Wp, {peer:.1f} s, over our {ours:.2f} s"
            report.target(what, peer / ours, at_least=10)


def _generate_and_save(model: statewalk.Machine, path: Path) -> None:
    statewalk.save_suite(statewalk.generate(model), path)


def _beside_fsmlib(report: Report) -> None:
    if "FSMLIB" not in os.environ or not CORPUS.is_dir():
        report.skip("beside FSMlib", "it needs FSMLIB set and the corpus beside the clone")
        return
    for name, method, time_share, memory_share in _BESIDE_FSMLIB:
        path = CORPUS / "machines" / "mealy" / f"{name}.dot"
        ours = _generate(report, path)
        model = _as_fsm(statewalk.load(path), report.scratch / f"{name}.fsm")
        theirs = time_process(
            os.environ["FSMLIB"], method, model, 0, report.scratch / "out", repeats=1
        )
        what = f"{name}, {ours.seconds:.2f} s over FSMlib's {theirs.seconds:.1f} s"
        report.target(what, ours.seconds / theirs.seconds, at_most=time_share)
        if memory_share:
            what = f"{name}, {ours.peak_mb:,.0f} MB over FSMlib's {theirs.peak_mb:,.0f} MB"
            report.target(what, ours.peak_mb / theirs.peak_mb, at_most=memory_share)


def _as_fsm(machine: statewalk.Machine, path: Path) -> Path:
    assert machine.initial == 0
    states = len(machine.states)
    lines = [(2, 1), (states, len(machine.inputs), len(machine.outputs)), (states,)]
    for table in (machine.table.output, machine.table.target):
        lines += [(state, *row) for state, row in enumerate(table.tolist())]
    path.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
    return path
