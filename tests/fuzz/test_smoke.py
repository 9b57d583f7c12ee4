"""A short, seeded run of every fuzzing target, without atheris."""

import random

import pytest

from tests.fuzz.damage import damaged
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_gives_a_result_or_a_clear_error(name, tmp_path):
    target, rng = TARGETS[name], random.Random(0)
    seeds = target.seeds(tmp_path)
    assert all(target.run(seed.encode(), tmp_path) for seed in seeds)
    texts = [damaged(damaged(rng.choice(seeds), rng), rng) for _ in range(25)]
    accepted = [target.run(text.encode(), tmp_path) for text in texts]
    assert not all(accepted)
