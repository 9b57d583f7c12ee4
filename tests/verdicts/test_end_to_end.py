"""A correct system passes, and a faulty one within the printed assumptions fails.

Each suite goes through a file, shards, an interruption and a merge. `STATEWALK_TEST_SEEDS=500`
tries that many models of each kind.
"""

import os
import re
from pathlib import Path
from random import Random

import pytest

import statewalk
from tests.verdicts.simulated import KINDS, nondeterministic

SEEDS = range(int(os.environ.get("STATEWALK_TEST_SEEDS", "12")))
# With so many runs of a test, a system that chooses at random is as good as fair.
REPEATS = 100


def drawn_within_assumptions(kind, rng):
    for _ in range(500):
        if (drawn := kind(rng)) is None:
            continue
        for name, text in drawn.files.items():
            Path(name).write_text(text)
        suite = statewalk.generate(next(iter(drawn.files)), effort="low", **drawn.options)
        bound = re.search(r"at most (\d+) state", suite.guarantee)
        if drawn.states <= (int(bound[1]) if bound else 0):
            return drawn, suite
    raise AssertionError("no guarantee covered any of the faults")


def verdict(rng, suite, system, args, **options):
    shards = min(len(suite), rng.randint(1, 3))
    files = [Path(f"{rng.random()}.jsonl") for _ in range(shards)]
    for number, file in enumerate(files, 1):
        call = {"adapter_args": args, "shard": f"{number}/{shards}", "results": file, **options}
        statewalk.run("suite.jsonl", system, **call)
        lines = file.read_text().splitlines(keepends=True)
        kept = rng.randrange(1, len(lines))
        file.write_text("".join(lines[:kept]) + lines[kept][: rng.choice([0, 9])])
        statewalk.run("suite.jsonl", system, resume=True, **call)
    rng.shuffle(files)
    statewalk.merge(*files, output="merged.jsonl")
    return statewalk.merge("merged.jsonl")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_verdict_is_true(kind, seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = Random(seed)
    drawn, suite = drawn_within_assumptions(kind, rng)
    statewalk.save_suite(suite, "suite.jsonl")
    correct = verdict(rng, suite, drawn.system, drawn.correct)
    assert correct.ok and correct.as_json()["guarantee"] == suite.guarantee
    fair = {"repeats": REPEATS} if kind is nondeterministic else {}
    faulty = verdict(rng, suite, drawn.system, drawn.faulty, **fair)
    assert faulty.failed and not faulty.errors
    assert not faulty.ok and faulty.as_json()["guarantee"] is None
