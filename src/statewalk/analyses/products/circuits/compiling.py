"""From a formula to its circuit: simplify it, order its variables, and search."""

from collections import defaultdict
from collections.abc import Collection
from heapq import heappop, heappush
from itertools import permutations
from typing import TypeAlias

import numpy as np

from statewalk.algorithms.cnf import Cnf
from statewalk.algorithms.graphs import strong_components
from statewalk.algorithms.sat import OutOfEffortError
from statewalk.analyses.products.circuits.circuit import Branch, Circuit, Decision
from statewalk.analyses.products.circuits.search import NONE, Found, search

_Clause: TypeAlias = tuple[int, ...]

_MOST_NEIGHBOURS_COMPARED = 40
_STEPS_A_PAIR = 10
"""Comparing two neighbours takes about this many steps of the search."""


def compile_circuit(cnf: Cnf, *, work: float, first: Collection[int] = ()) -> Circuit:
    """Raises `OutOfEffortError` after about `work` steps of a compiled loop.

    The variables in `first` are decided before any others that they are tied to.
    """
    clauses = _propagated([tuple(set(clause)) for clause in cnf.clauses])
    equals = None if clauses is None else _equal_literals(clauses, cnf.variables, first)
    if clauses is None or equals is None:
        return Circuit([Decision(0, [])], first, {})
    leaders = {literal: leader for leader, literals in equals.items() for literal in literals}
    merged = ({leaders[literal] for literal in clause} for clause in clauses)
    clauses = sorted({tuple(sorted(c)) for c in merged if c.isdisjoint(-each for each in c)})
    rank = _rank_by_elimination(clauses, work)
    variables = (leader for leader in equals if leader > 0)
    order = [0, *sorted(variables, key=lambda each: (each not in first, -rank.get(each, 0), each))]
    literals = [literal for variable in order for literal in (variable, -variable)]
    code = {literal: place for place, literal in enumerate(literals)}
    # A unit follows from the variable that stands for the whole formula.
    coded = [[code[literal] for literal in clause] + [1] * (len(clause) == 1) for clause in clauses]
    return Circuit(_decisions(search(coded, len(order), work), literals), first, equals)


def _propagated(clauses: list[_Clause]) -> list[_Clause] | None:
    """The literals that units force, as units, and what is left. None if that is a conflict."""
    containing = defaultdict(list)
    for clause in clauses:
        for literal in clause:
            containing[literal].append(clause)
    true = set(queue := [clause[0] for clause in clauses if len(clause) == 1])
    for literal in queue:
        for clause in containing.pop(-literal, ()):
            remaining = [other for other in clause if -other not in true]
            if len(remaining) == 1 and remaining[0] not in true:
                true.add(remaining[0])
                queue.append(remaining[0])
    left = [tuple(x for x in c if -x not in true) for c in clauses if true.isdisjoint(c)]
    return [*left, *zip(true)] if all(left) and true.isdisjoint(-x for x in true) else None


def _equal_literals(
    clauses: list[_Clause], variables: int, first: Collection[int]
) -> dict[int, list[int]] | None:
    """Those that imply each other through clauses of two, by a leader. None for a conflict."""
    implied: list[list[int]] = [[] for _ in range(2 * variables + 1)]
    for clause in clauses:
        for literal, other in permutations(clause) if len(clause) == 2 else ():
            implied[variables - literal].append(variables + other)
    equals = {}
    for component in strong_components(implied):
        literals = [node - variables for node in component]
        if -literals[0] in literals[1:]:
            return None
        equals[min(literals, key=lambda each: (abs(each) not in first, abs(each)))] = literals
    return equals


def _rank_by_elimination(clauses: list[_Clause], work: float) -> dict[int, int]:
    """Take out the variable that has fewest neighbours to join, until none is left.

    The last ones out separate the others best, so they are decided first.
    """
    neighbours: dict[int, set[int]] = defaultdict(set)
    for clause in clauses:
        together = set(map(abs, clause))
        for variable in together:
            neighbours[variable] |= together

    def joins(variable: int) -> tuple[int, int, int]:
        around = neighbours[variable]
        if len(around) > _MOST_NEIGHBOURS_COMPARED:
            return len(around) ** 2, len(around), variable
        return sum(len(around - neighbours[other]) for other in around), len(around), variable

    latest = {variable: joins(variable) for variable in neighbours}
    waiting, rank = sorted(latest.values()), dict[int, int]()
    while waiting:
        *_, variable = entry = heappop(waiting)
        if variable in rank or entry != latest[variable]:
            continue
        rank[variable] = len(rank)
        (around := neighbours[variable]).remove(variable)
        if (work := work - _STEPS_A_PAIR * len(around) ** 2) < 0:
            raise OutOfEffortError
        for other in around:
            neighbours[other] |= around
            neighbours[other].remove(variable)
        for other in around:
            latest[other] = joins(other)
            heappush(waiting, latest[other])
    return rank


def _decisions(found: Found, literals: list[int]) -> list[Decision]:
    named = np.array(literals, dtype=object).take(found.items, mode="clip")
    branches = [
        Branch(named[begin:middle].tolist(), found.items[middle:end].tolist())
        for begin, middle, end in found.branches.tolist()
    ]
    return [
        Decision(literals[2 * variable], [branches[each] for each in sides if each != NONE])
        for variable, *sides in found.decisions.tolist()
    ]
