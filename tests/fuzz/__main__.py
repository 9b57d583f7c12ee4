"""Fuzz the readers with atheris: `python -m tests.fuzz [TARGET...] [--seconds N]`.

Each input that gives anything but a result or a `StatewalkError` is saved, one for each place
that raised. `--replay FILE` runs such an input again, and shows its traceback.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

from tests.fuzz.damage import damaged

_TRACED = "statewalk.formats", "statewalk.model.expressions"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help="all of them if none is named")
    parser.add_argument("--seconds", type=float, default=20, help="of CPU time for each target")
    parser.add_argument("--findings", type=Path, default=Path("fuzz-findings"))
    parser.add_argument("--replay", type=Path, metavar="FILE")
    parser.add_argument("--scratch", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.scratch:
        _fuzz(options.targets[0], options.seconds, options.findings, options.scratch)

    from tests.fuzz.targets import TARGETS

    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no target {min(unknown)!r}; choose from {', '.join(TARGETS)}")
    if options.replay:
        with tempfile.TemporaryDirectory() as scratch:
            target = TARGETS[options.replay.name.partition(".")[0]]
            return target.run(options.replay.read_bytes(), Path(scratch)) and 0
    options.findings.mkdir(exist_ok=True)
    return max(_in_own_process(name, options) for name in options.targets or TARGETS)


def _in_own_process(name, options):
    """libFuzzer ends the process that it runs in. Returns whether anything was found."""
    with tempfile.TemporaryDirectory() as scratch:
        flags = f"--seconds={options.seconds}", f"--findings={options.findings}"
        command = [sys.executable, "-m", "tests.fuzz", name, *flags, f"--scratch={scratch}"]
        done = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace")
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        print(f"{name}: the fuzzer stopped\n{done.stderr[-2000:]}", flush=True)
    return done.returncode != 0


def _fuzz(name, seconds, findings, scratch):
    import atheris

    modules = [
        module.name
        for package in _TRACED
        for module in walk_packages(import_module(package).__path__, f"{package}.")
    ]
    with atheris.instrument_imports(include=modules):
        for module in modules:
            import_module(module)
    from tests.fuzz.targets import TARGETS

    target, corpus = TARGETS[name], scratch / "corpus"
    corpus.mkdir()
    seeds = [seed.encode() for seed in target.seeds(scratch)]
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
        target.run(seed, scratch)
    warnings.simplefilter("error", RuntimeWarning)  # numpy's overflows
    outcomes, places, deadline = [], set(), time.process_time() + seconds

    def run(data):
        try:
            outcomes.append(target.run(data, scratch))
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            frame = [each for each in frames if "statewalk" in each.filename or each is frames[1]][
                -1
            ]
            place = f"{Path(frame.filename).stem}-{frame.lineno}-{type(error).__name__}"
            if place not in places:
                places.add(place)
                (saved := findings / f"{name}.{place}").write_bytes(data)
                print(f"{saved}: {ascii(str(error))[:120]}", flush=True)
        if time.process_time() > deadline:
            counts = f"{len(outcomes):,} inputs, {sum(outcomes):,} accepted, {len(places)} faults"
            print(f"{name}: {counts}", flush=True)
            os._exit(bool(places))

    def mutated(data, most_bytes, seed):
        rng = random.Random(seed)
        if rng.random() < 0.3:
            return atheris.Mutate(data, most_bytes)
        # Most of the corpus is inputs that are refused, so half of the tries start afresh.
        text = rng.choice([data, rng.choice(seeds)]).decode(errors="ignore")
        return damaged(text, rng).encode()[:most_bytes]

    flags = "-max_len=16000", "-len_control=0", "-mutate_depth=3", "-timeout=60"
    saved_as = f"-artifact_prefix={findings / name}."
    atheris.Setup([name, str(corpus), *flags, saved_as], run, custom_mutator=mutated)
    atheris.Fuzz()


if __name__ == "__main__":
    sys.exit(main())
