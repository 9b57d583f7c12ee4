"""What a whole kill matrix shows to be redundant, among mutants and among tests."""

from collections import defaultdict

import numpy as np

from statewalk.algorithms.set_cover import SetCover, exact_cover
from statewalk.model.arrays import Flags


def subsuming_groups(kills: Flags) -> list[list[int]]:
    """Killed mutants whose killers include no other's as a proper subset, grouped if equal.

    Tests that kill one mutant of each group kill every mutant that can be killed.
    """
    groups = defaultdict(list)
    for mutant, row in enumerate(np.packbits(kills, axis=1, bitorder="little")):
        if killers := int.from_bytes(row.tobytes(), "little"):
            groups[killers].append(mutant)
    by_last_killer: dict[int, list[int]] = defaultdict(list)
    for killers in sorted(groups, key=int.bit_count):
        tests = np.flatnonzero(kills[groups[killers][0]]).tolist()
        if not any(other & killers == other for test in tests for other in by_last_killer[test]):
            by_last_killer[tests[-1]].append(killers)
    return sorted(groups[killers] for each in by_last_killer.values() for killers in each)


def fewest_tests(kills: Flags) -> SetCover:
    """The fewest tests that kill every mutant that any test kills."""
    needed = kills[[group[0] for group in subsuming_groups(kills)]]
    return exact_cover([np.flatnonzero(column) for column in needed.T], node_limit=200)
