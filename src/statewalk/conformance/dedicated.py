"""Identifiers of their own for the states that most tests end in.

A harmonised identifier holds a word for each way in which some rival is recognised. In a
combination lock, where every wrong key leads to the first state, that is a word for every state,
after every transition. One word chosen for that state does as well, for a reference in each rival.
"""

import numpy as np

from statewalk.algorithms.refinement import NEVER
from statewalk.conformance.obligations import Obligations, without_prefixes
from statewalk.conformance.proofs import IdentifierFamily, shortest_references
from statewalk.conformance.specification import Job, Specification
from statewalk.model.arrays import Floats, Ints, totals

_MOST_STATES = 4_000
"""Words are chosen by the distances between all pairs of states."""

_LEAST_SAVED = 0.5
"""The share of all symbols to save. Tuning finds smaller savings, and prices them better."""

_FEWEST_WORDS = 4
"""An identifier that holds fewer times its longest word has little to lose."""


def with_dedicated_identifiers(job: Job, harmonised: Obligations) -> IdentifierFamily | None:
    """The harmonised identifiers with some replaced, if that saves much."""
    spec, count = job.spec, job.spec.state_count
    if not spec.fully_specified or count > _MOST_STATES:
        return None
    uses, symbols = _uses(job), totals(harmonised.state, harmonised.lengths, count)
    longest = np.zeros(count, dtype=np.int64)
    np.maximum.at(longest, harmonised.state, harmonised.lengths)
    load = uses * symbols
    busy = np.flatnonzero((symbols >= _FEWEST_WORDS * longest) & (load > count * longest))
    spare = load[busy].sum() - _LEAST_SAVED * (load.sum() + symbols.sum())
    replaced, identifiers, references = [], [], []
    for state in busy[np.argsort(-load[busy], kind="stable")].tolist():
        if spare < 0:
            break
        at_rivals = _references(spec, harmonised, state, most=2 * int(longest[state]))
        own = at_rivals._replace(state=np.full_like(at_rivals.state, state))
        own = without_prefixes(own, spec.target)
        cost = uses[state] * own.lengths.sum() + at_rivals.lengths.sum()
        spare -= min(cost, load[state])
        if cost < load[state]:
            replaced.append(state)
            identifiers.append(own)
            references.append(without_prefixes(at_rivals, spec.target))
    if spare < 0 or not replaced:
        return None
    last = Obligations.joined(harmonised.only(~np.isin(harmonised.state, replaced)), *identifiers)
    return IdentifierFamily(
        last, last, Obligations.joined(harmonised, *references), harmonised=False
    )


def _uses(job: Job) -> Floats:
    """By state: how many points of the traversal sets must be identified as it."""
    machine, count = job.spec.machine, job.spec.state_count
    uses = points = job.spec.arrivals.astype(np.float64)
    for _ in range(job.extra_states):
        points = totals(machine.target, points[machine.source], count)
        uses = uses + points
    return uses


def _references(spec: Specification, harmonised: Obligations, state: int, most: int) -> Obligations:
    """In each rival, a prefix of the state's own word, or failing that of a harmonised one."""
    word = _word_for(spec, state, most)
    own = Obligations.packed(word, np.array([0, len(word)]), np.array([state]))
    rivals = np.delete(np.arange(spec.state_count), state)
    found = shortest_references(spec, own, rivals, np.full_like(rivals, state))
    rest = np.setdiff1d(rivals, found.state)
    if not len(rest):
        return found
    return Obligations.joined(
        found, shortest_references(spec, harmonised, rest, np.full_like(rest, state))
    )


def _word_for(spec: Specification, state: int, most: int) -> Ints:
    """Each input merges the fewest rivals with the state, and then leaves the rest nearest."""
    rivals, word = np.delete(np.arange(spec.state_count), state), list[int]()
    while len(rivals) and len(word) < most:
        alike = spec.output[rivals] == spec.output[state]
        distances = np.where(alike, spec.distances[spec.target[state], spec.target[rivals]], 0)
        merged = distances == NEVER
        symbol = int(np.lexsort((distances.sum(axis=0, where=~merged), merged.sum(axis=0)))[0])
        rivals = spec.target[rivals[alike[:, symbol] & ~merged[:, symbol]], symbol]
        state = int(spec.target[state, symbol])
        word.append(symbol)
    return np.array(word, dtype=np.int32)
