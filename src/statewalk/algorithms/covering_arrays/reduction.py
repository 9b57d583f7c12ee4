"""Taking out the variables that need no thought: constant ones, and copies of others."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from statewalk.algorithms.backbone import backbone
from statewalk.algorithms.cnf import Cnf
from statewalk.model.arrays import Flags, Ints

_FALSE, _TRUE = -2, -1  # negations of each other under `^ 1`, like literals


@dataclass(frozen=True)
class Reduction:
    """A formula with the same solutions over fewer variables, in the literals of `repair`."""

    clauses: list[list[int]]
    literal_count: int
    image: Ints
    """For each original variable, the literal that it equals, or a negative constant."""

    def literals(self, signed: Sequence[int]) -> tuple[Ints, Ints]:
        """The distinct literals that these become, constants left out, and an original of each."""
        given = np.array(signed, dtype=np.int32)
        images, places = np.unique(self.image[abs(given) - 1] ^ (given < 0), return_index=True)
        return images[images >= 0], given[places[images >= 0]]

    def reduce(self, rows: Flags) -> Flags:
        cells = np.zeros((len(rows), self.literal_count), dtype=np.bool_)
        varying = self.image >= 0
        cells[:, self.image[varying]] = rows[:, varying]
        cells[:, self.image[varying] ^ 1] = ~rows[:, varying]
        return cells

    def restore(self, cells: Flags) -> Flags:
        constants = np.tile([False, True], (len(cells), 1))
        return np.hstack([cells, constants]).take(self.image, axis=1)


def unreduced(cnf: Cnf) -> Reduction:
    image = [2 * variable + 1 for variable in range(cnf.variables)]
    return Reduction(_rewritten(cnf.clauses, image), 2 * len(image), np.array(image, np.int32))


def reduced(cnf: Cnf) -> Reduction:
    """Needs a satisfiable formula."""
    image = [2 * variable + 1 for variable in range(cnf.variables)]
    for literal in backbone(cnf):
        image[abs(literal) - 1] = _TRUE if literal > 0 else _FALSE
    binary = {(c[0], c[1]) for c in _rewritten(cnf.clauses, image) if len(c) == 2}

    def leader(literal: int) -> int:
        while literal >= 0 and image[literal >> 1] != literal | 1:
            literal = image[literal >> 1] ^ (~literal & 1)
        return literal

    for first, second in sorted(binary):
        if (first ^ 1, second ^ 1) in binary:
            kept, copy = sorted([leader(first), leader(second ^ 1)])
            if kept != copy:
                image[copy >> 1] = kept ^ (~copy & 1)
    for variable, literal in enumerate(image):
        image[variable] = leader(literal)
    kept_variables = sorted({literal >> 1 for literal in image if literal >= 0})
    number = {variable: place for place, variable in enumerate(kept_variables)}
    image = [lit if lit < 0 else 2 * number[lit >> 1] + (lit & 1) for lit in image]
    clauses = _without_subsumed(_rewritten(cnf.clauses, image))
    return Reduction(clauses, 2 * len(number), np.array(image, np.int32))


def _rewritten(clauses: Sequence[Sequence[int]], image: list[int]) -> list[list[int]]:
    by_signed = [0, *image, *(literal ^ 1 for literal in reversed(image))]
    negated = [literal ^ 1 for literal in by_signed]
    kept = set()
    for clause in clauses:
        literals = set(map(by_signed.__getitem__, clause)) - {_FALSE}
        if _TRUE not in literals and literals.isdisjoint(map(negated.__getitem__, clause)):
            kept.add(tuple(sorted(literals)))
    return [list(clause) for clause in sorted(kept, key=lambda clause: (len(clause), clause))]


def _without_subsumed(clauses: list[list[int]]) -> list[list[int]]:
    """Leave out the clauses that contain another: three quarters of FreeBSD's, for one."""
    holding = defaultdict(set)
    for number, clause in enumerate(clauses):
        for literal in clause if len(clause) > 2 else ():
            holding[literal].add(number)
    subsumed: set[int] = set()
    for number, clause in enumerate(clauses):
        if number not in subsumed:
            subsumed |= set.intersection(*map(holding.__getitem__, clause)) - {number}
    return [clause for number, clause in enumerate(clauses) if number not in subsumed]
