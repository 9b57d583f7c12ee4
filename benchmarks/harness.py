"""Timing calls and processes, and reporting them against targets."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CORPUS = ROOT.parent / "shared" / "corpus"
LARGEST_REAL = CORPUS / "machines" / "mealy" / "esm_controller.dot"
PEER_FIGURES = ROOT.parent / "shared" / "peers"

# A child's peak memory starts from its parent's, so a small launcher starts and measures it.
_LAUNCHER = """
import os, signal, sys, time
started = time.perf_counter()
child = os.posix_spawnp(sys.argv[3], sys.argv[3:], os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.alarm(int(sys.argv[2]))
_, status, usage = os.wait4(child, 0)
with open(sys.argv[1], "w") as figures:
    seconds = time.perf_counter() - started
    print(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=figures)
sys.exit(os.waitstatus_to_exitcode(status))
"""
_MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


@dataclass(frozen=True)
class Process:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    stdout: str


class Passing:
    """A system that takes any input, for a model that states no outputs."""

    def reset(self) -> None: ...

    def step(self, symbol: str, /, **args: object) -> None: ...


def time_call(
    call: Callable[[], T], *, repeats: int = 3, clock: Callable[[], float] = time.perf_counter
) -> tuple[float, T]:
    """The fastest of several calls in seconds, and the last result."""
    best = float("inf")
    for _ in range(repeats):
        started = clock()
        result = call()
        best = min(best, clock() - started)
    return best, result


def time_process(
    *command: object,
    repeats: int = 3,
    status: int = 0,
    env: dict[str, str] | None = None,
    timeout: int = 0,
) -> Process:
    """The fastest of several runs of a whole process, by the wall clock."""
    runs = []
    with tempfile.NamedTemporaryFile("r") as figures:
        for _ in range(repeats):
            launcher = sys.executable, "-S", "-c", _LAUNCHER, figures.name, str(timeout)
            done = subprocess.run(
                [*launcher, *map(str, command)],
                capture_output=True,
                text=True,
                env=os.environ | (env or {}),
            )
            if not (measured := Path(figures.name).read_text().split()):
                raise RuntimeError(f"{command} did not start:\n{done.stderr}")
            seconds, cpu, peak = map(float, measured)
            if 0 < timeout <= seconds:
                raise TimeoutError(f"{command} was stopped after {timeout} s")
            if done.returncode != status:
                raise RuntimeError(f"{command} exited with {done.returncode}:\n{done.stderr}")
            runs.append(Process(seconds, cpu, peak / _MAXRSS_PER_MB, done.stdout))
    return min(runs, key=lambda run: run.seconds)


def time_cli(*args: object, **options: Any) -> Process:
    return time_process(sys.executable, "-m", "statewalk", *args, **options)


@dataclass
class Report:
    """Prints Markdown, and remembers which targets were missed."""

    scratch: Path
    missed: list[str] = field(default_factory=list)

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        print(f"\n### {title}\n")
        print(_row(header), _row(["---"] * len(header)), sep="\n")
        for row in rows:
            print(_row(row), flush=True)
        print()

    def target(
        self,
        what: str,
        value: float,
        *,
        at_most: float | None = None,
        at_least: float | None = None,
    ) -> None:
        """Hold a figure, usually a ratio from this run, against its target."""
        met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
        bound = f"at least {at_least:g}" if at_most is None else f"at most {at_most:g}"
        print(f"- {what}: {_cell(value)} (target {bound}){'' if met else ' MISSED'}", flush=True)
        if not met:
            self.missed.append(what)

    def skip(self, what: str, why: str) -> None:
        print(f"- {what}: skipped, {why}", flush=True)


def _row(cells: Sequence[object]) -> str:
    return f"| {' | '.join(map(_cell, cells))} |"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else str(value)
