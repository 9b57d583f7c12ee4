"""From identifiers to everything that a completeness proof demands.

With k extra states, a frontier transition is followed by its target's *template*: every word
of up to k inputs, with an identifier at each point on the way. The proof (after Dorofeeva,
El-Fakih and Yevtushenko, 2005; Simão, Petrenko and Yevtushenko, 2012) needs:

1. the state cover's states apart from each other, by tests that start with a reset;
2. each point of a template apart from the other states, and from the points before it;
3. before a transition may serve as a bridge, the same template applied in its target.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.algorithms.refinement import NEVER
from statewalk.algorithms.separation import differ
from statewalk.conformance.demands import FIRST, TREE, Demands, Extension, Grouped, folded
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Ints
from statewalk.model.machine import UNSPECIFIED


class Family(NamedTuple):
    """Identifiers for all states."""

    last: Demands
    """For the end of a template."""
    inner: Demands | None
    """For its other points: harmonised with `last`, or None to add just what each point needs."""
    cover: Demands
    """For the state cover: harmonised, and with the references for the other two."""


def without_convergence(spec: Specification) -> Ints:
    """Times at which no transition is verified before another, so every test starts afresh."""
    return np.where(spec.frontier, FIRST, np.where(spec.specified, TREE, NEVER)).astype(np.int32)


def proof_demands(
    spec: Specification, family: Family, extra_states: int, verified_at: Ints
) -> Extension:
    templates = _templates(spec, family, extra_states)
    own = family.cover
    due = np.where(spec.frontier, verified_at, np.int32(NEVER))
    if extra_states and verified_at[spec.frontier].max(initial=FIRST) > FIRST:
        first_arrival = np.full(spec.state_count, NEVER, dtype=np.int32)
        np.minimum.at(first_arrival, spec.target[spec.frontier], due[spec.frontier])
        at_targets = templates._replace(deadline=first_arrival[templates.state])
        own = Demands.joined(own, at_targets.only(at_targets.deadline != NEVER))
    return Extension(folded(own, spec.target, verified_at), templates, spec.target, due)


def _templates(spec: Specification, family: Family, depth: int) -> Demands:
    everywhere = np.where(spec.specified, FIRST, NEVER).astype(np.int32)
    templates = family.last
    state, later = np.divmod(np.arange(spec.state_count) * (spec.state_count + 1), spec.state_count)
    for _ in range(depth):
        own = family.inner
        if own is None:
            followed = spec.target[later]
            pairs = (state[:, None] * spec.state_count + followed)[followed != UNSPECIFIED]
            state, later = np.divmod(np.unique(pairs), spec.state_count)
            own = Demands.joined(templates, _references(spec, family.last, state, later))
        templates = Extension(own, templates, spec.target, everywhere).of_states()
    return templates


def _references(spec: Specification, identifiers: Demands, state: Ints, later: Ints) -> Demands:
    """For each pair, the shortest prefix of an identifier of `later` that tells it from `state`."""
    begin, end = np.zeros((2, len(state)), dtype=np.int64)
    references = Demands(
        identifiers.symbols,
        begin,
        end,
        state.astype(np.int32),
        np.full(len(state), FIRST, np.int32),
    )
    sized(_shortest_prefixes, 10 * len(state))(
        spec.target, spec.output, identifiers.by_state(spec.state_count), later, references
    )
    return references.only(end > begin)


@lean_kernel
def _shortest_prefixes(
    target: Ints, output: Ints, identifiers: Grouped, later: Ints, out: Demands
) -> None:
    words = identifiers.demands
    for pair in range(len(later)):
        shortest = NEVER
        for row in range(identifiers.starts[later[pair]], identifiers.starts[later[pair] + 1]):
            left, right, begin = int(out.state[pair]), int(later[pair]), words.begin[row]
            for index in range(begin, min(words.end[row], begin + shortest - 1)):
                symbol = words.symbols[index]
                if differ(output[left, symbol], output[right, symbol]):
                    out.begin[pair], out.end[pair], shortest = begin, index + 1, index + 1 - begin
                    break
                left, right = int(target[left, symbol]), int(target[right, symbol])
                if left == right or left == UNSPECIFIED:
                    break
