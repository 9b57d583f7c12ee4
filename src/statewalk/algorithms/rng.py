"""Seeded random numbers that are the same in compiled and interpreted kernels."""

import hashlib

import numpy as np

from statewalk.algorithms.jit import kernel
from statewalk.model.arrays import Longs

# L'Ecuyer's 1988 pair of generators: every product fits in 63 bits, so nothing overflows.
_FIRST_MODULUS = 2_147_483_563
_SECOND_MODULUS = 2_147_483_399


def new_rng(seed: int, stream: int = 0) -> Longs:
    """The state of a generator. Streams of one seed are independent of each other."""
    digest = hashlib.sha256(f"{seed} {stream}".encode()).digest()
    halves = np.frombuffer(digest, dtype="<u4", count=2).astype(np.int64)
    return halves % (_SECOND_MODULUS - 1) + 1


@kernel
def uniform(rng: Longs) -> float:
    """A number in [0, 1)."""
    first = rng[0] * 40_014 % _FIRST_MODULUS
    second = rng[1] * 40_692 % _SECOND_MODULUS
    rng[0] = first
    rng[1] = second
    return float((first - second) % (_FIRST_MODULUS - 1)) / (_FIRST_MODULUS - 1)


@kernel
def below(rng: Longs, bound: int) -> int:
    """An integer in [0, bound)."""
    return int(uniform(rng) * bound)
