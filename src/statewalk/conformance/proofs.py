"""From identifiers to all the obligations of the proof that docs/completeness.md gives."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.algorithms.refinement import NEVER
from statewalk.algorithms.separation import separating_length
from statewalk.conformance.obligations import (
    FIRST,
    TREE,
    Extension,
    Grouped,
    Obligations,
    past_verified,
)
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Ints, Longs
from statewalk.model.machine import UNSPECIFIED


class IdentifierFamily(NamedTuple):
    """Identifiers for all states."""

    last: Obligations
    """For the end of a traversal: any word of up to k inputs after a frontier transition."""
    inner: Obligations
    """For its other points."""
    cover: Obligations
    """For the state cover: harmonised, and with the references for the other two."""
    harmonised: bool = True
    """Whether `inner` has those references too. If not, each point gets the few that it needs."""


def without_convergence(spec: Specification) -> Ints:
    """Times at which no transition is verified before another, so every test starts afresh."""
    return np.where(spec.frontier, FIRST, np.where(spec.specified, TREE, NEVER)).astype(np.int32)


def proof_obligations(
    spec: Specification, family: IdentifierFamily, extra_states: int, verified_at: Ints
) -> Extension:
    inner = list(_inner_words(spec, family, extra_states))
    own = family.cover
    if extra_states and verified_at[spec.frontier].max(initial=FIRST) > FIRST:
        first_arrival = np.full(spec.state_count, NEVER, dtype=np.int32)
        np.minimum.at(first_arrival, spec.target[spec.frontier], verified_at[spec.frontier])
        # Ending these in inner identifiers makes them prefixes of what the frontier gets anyway.
        at_targets = _traversals(spec, family.inner, inner)
        at_targets = at_targets._replace(deadline=first_arrival[at_targets.state])
        own = Obligations.joined(own, at_targets.only(at_targets.deadline != NEVER))
    return frontier_obligations(spec, own, _traversals(spec, family.last, inner), verified_at)


def frontier_obligations(
    spec: Specification, own: Obligations, traversals: Obligations, verified_at: Ints
) -> Extension:
    """The given obligations, and every frontier transition with its target's traversal after it."""
    due = np.where(spec.frontier, verified_at, np.int32(NEVER))
    return Extension(past_verified(own, spec.target, verified_at), traversals, spec.target, due)


def _traversals(spec: Specification, last: Obligations, inner: list[Obligations]) -> Obligations:
    everywhere = np.where(spec.specified, FIRST, NEVER).astype(np.int32)
    traversals = last
    for own in inner:
        traversals = Extension(own, traversals, spec.target, everywhere).of_states()
    return traversals


def _inner_words(
    spec: Specification, family: IdentifierFamily, depth: int
) -> Iterator[Obligations]:
    """What a point needs when one, two and more steps of the traversal lie ahead of it."""
    own = family.inner
    state = later = np.arange(spec.state_count)
    for _ in range(depth):
        if not family.harmonised:
            followed = spec.target[later]
            pairs = (state[:, None] * spec.state_count + followed)[followed != UNSPECIFIED]
            state, later = np.divmod(np.unique(pairs), spec.state_count)
            references = (
                shortest_references(spec, x, state, later) for x in (family.last, family.inner)
            )
            own = Obligations.joined(own, *references)
        yield own


def shortest_references(
    spec: Specification, identifiers: Obligations, state: Longs, later: Longs
) -> Obligations:
    """For each pair, the shortest prefix of an identifier of `later` that tells it from `state`."""
    begin, end = np.zeros((2, len(state)), dtype=np.int64)
    deadline = np.full(len(state), FIRST, np.int32)
    references = Obligations(identifiers.symbols, begin, end, state.astype(np.int32), deadline)
    sized(_shortest_prefixes, 10 * len(state))(
        spec.target, spec.output, identifiers.by_state(spec.state_count), later, references
    )
    return references.only(end > begin)


@lean_kernel
def _shortest_prefixes(
    target: Ints, output: Ints, identifiers: Grouped, later: Longs, out: Obligations
) -> None:
    words = identifiers.obligations
    for pair in range(len(later)):
        shortest = NEVER
        for row in range(identifiers.starts[later[pair]], identifiers.starts[later[pair] + 1]):
            begin, state = words.begin[row], out.state[pair]
            end = min(words.end[row], begin + shortest - 1)
            length = separating_length(
                target, output, words.symbols, begin, end, state, later[pair]
            )
            if length:
                out.begin[pair], out.end[pair], shortest = begin, begin + length, length
