"""A correct system on the real clock of a busy machine, which must never be blamed."""

import os
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager
from statistics import fmean

import statewalk
from tests.timed import real_systems

RUNS, SECONDS = 200, 0.25
SYSTEMS = {
    "a thread": {"adapter": lambda: real_systems.Threaded(SECONDS)},
    "asyncio": {"adapter": lambda: real_systems.Async(SECONDS)},
    "a worker": {
        "adapter": f"{real_systems.__file__}:Threaded",
        "adapter_args": {"seconds": SECONDS},
        "isolate": True,
    },
    "a command": {"command": [sys.executable, real_systems.__file__, str(SECONDS)]},
}


@contextmanager
def every_core_busy():
    """With as many spinning processes as other work leaves cores idle."""
    with ExitStack() as stack:
        for _ in range(os.cpu_count() - int(os.getloadavg()[0])):
            spinning = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: 0"]))
            stack.callback(spinning.kill)
        yield


def run(report):
    path = report.scratch / "session.yaml"
    path.write_text(real_systems.MODEL.format(window=f"{SECONDS}s"))
    suite = statewalk.generate(path)
    counts, loads = {name: Counter() for name in SYSTEMS}, []
    with every_core_busy():
        for name in list(SYSTEMS) * (RUNS // len(SYSTEMS)):
            result = statewalk.run(suite, **SYSTEMS[name])
            counts[name].update(
                runs=1, passed=result.ok, guaranteed=result.guaranteed, seconds=result.seconds
            )
            loads.append(os.getloadavg()[0])
    report.table(
        f"A timer of exactly {SECONDS} s, at a mean load of {fmean(loads):.1f}",
        ["timer in", "runs", "passed", "with the guarantee", "s a run"],
        [
            [name, each["runs"], each["passed"], each["guaranteed"], each["seconds"] / each["runs"]]
            for name, each in counts.items()
        ],
    )
    failed = RUNS - sum(each["passed"] for each in counts.values())
    report.target("runs of a correct system that failed", failed, at_most=0)
