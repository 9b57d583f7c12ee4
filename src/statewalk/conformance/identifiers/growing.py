"""Growing one word of an identifier, greedily, by weights drawn at random."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.algorithms.refinement import NEVER
from statewalk.algorithms.rng import below, uniform
from statewalk.algorithms.separation import differ
from statewalk.conformance.identifiers.groups import COVER, Groups
from statewalk.conformance.identifiers.pricing import OFF_TRIE, ON_VERIFIED, SuiteTrie, advance
from statewalk.model.arrays import Floats, Ints, Longs
from statewalk.model.machine import UNSPECIFIED

_NO_FOCUS = -1

_FOCUS_CHANCE = 0.4
"""Of steering by one random rival and not the nearest, which would leave the hard ones to last."""
_OFF_TRIE_CHANCE = 0.6
"""Of growing a group's word for all its places, rather than along the tests at one of them."""


class SearchState(NamedTuple):
    """What the search reads, and the space it works in."""

    output: Ints
    distances: Ints
    weight: Floats
    """By group: how many times each of its words is applied."""
    overhead: Floats
    """By group: the mean cost of reaching one of its places."""
    first_node: Ints
    """By state and rival: where a reference starts in the trie."""
    covers: Ints
    """By rival: how many of the draft's words separate it."""
    split_at: Ints
    """By word of the draft and rival: the length that separates it, or 0."""
    live: Ints
    """The rivals that the growing word may yet separate, and below, where each stands."""
    live_state: Ints
    live_node: Ints
    live_price: Floats
    rng: Longs
    work: Longs


class _GrowthWeights(NamedTuple):
    """Guesses, in steps for each place, at what is still to pay after an input.

    Each word draws its own, so that tries differ. The exact price then picks among them.
    """

    rest: float
    """Per square root of the rivals left."""
    nearness: float
    """How much less a rival counts when it is one step from separation."""
    first_loss: float
    """For needing another word at all."""
    farthest: float
    """Per step to the farthest rival."""
    references: float
    """Per step that the word adds at its rivals: a short word here, against cheap ones there."""
    noise: float
    wander: float
    """The chance of allowing inputs that bring no rival nearer."""


@lean_kernel
def grow_word(
    groups: Groups, trie: SuiteTrie, search: SearchState, group: int, word: int, most: int
) -> None:
    """Lengthen a word of the draft, up to `most` symbols, to separate rivals that none does yet."""
    draft, rng = len(groups.state), search.rng
    state, deadline = int(groups.state[group]), int(groups.deadline[group])
    count = 0
    for rival in range(groups.rivals[group]):
        if rival != state and not search.covers[rival]:
            search.live[count] = search.live_state[count] = rival
            search.live_node[count], search.live_price[count] = search.first_node[state, rival], 0.0
            count += 1
    new_word = search.overhead[group] + 2.0
    weights = _GrowthWeights(
        rest=new_word * (0.1 + 1.5 * uniform(rng) * uniform(rng)),
        nearness=uniform(rng),
        first_loss=2.0 * new_word * uniform(rng),
        farthest=uniform(rng),
        references=max(0.0, 1.5 * uniform(rng) - 0.3) / search.weight[group],
        noise=3.0 * uniform(rng) * uniform(rng),
        wander=max(0.0, uniform(rng) - 0.4),
    )
    focus = (
        int(search.live[below(rng, count)]) if count and uniform(rng) < _FOCUS_CHANCE else _NO_FOCUS
    )
    node, lost, length = _node_of_a_place(groups, trie, search, group), 0, 0
    while count and length < most:
        if length >= groups.lengths[draft, word]:
            symbol = _best_input(
                groups, trie, search, group, weights, state, node, count, lost, focus
            )
            if symbol < 0:
                break
            groups.words[draft, word, length] = symbol
        symbol = int(groups.words[draft, word, length])
        reached, kept = int(trie.target[state, symbol]), 0
        for index in range(count):
            other = int(search.live_state[index])
            other_reached = trie.target[other, symbol]
            if differ(search.output[state, symbol], search.output[other, symbol]):
                continue
            if other_reached == UNSPECIFIED or other_reached == reached:
                lost += 1
                continue
            moved, price = advance(trie, int(search.live_node[index]), other, symbol, deadline)
            price += search.live_price[index]
            search.live[kept], search.live_state[kept] = search.live[index], other_reached
            search.live_node[kept], search.live_price[kept] = moved, price
            kept += 1
        search.work[0] += count
        node, _ = advance(trie, node, state, symbol, deadline)
        state, count, length = reached, kept, length + 1
    groups.lengths[draft, word] = length


@lean_kernel
def reference_uses(trie: SuiteTrie, search: SearchState, state: int, rival: int) -> float:
    return float(trie.prices.uses[rival]) if search.first_node[state, rival] == ON_VERIFIED else 1.0


@lean_kernel
def _node_of_a_place(groups: Groups, trie: SuiteTrie, search: SearchState, group: int) -> int:
    """Where the word starts in the trie, at one of the places; in a large group, mostly nowhere."""
    place = groups.place_starts[group]
    count = int(groups.place_starts[group + 1] - place)
    if count > 1 and uniform(search.rng) < _OFF_TRIE_CHANCE:
        return OFF_TRIE
    if groups.place_input[place] != COVER:
        place += below(search.rng, count)
    if groups.place_input[place] == COVER:
        return ON_VERIFIED
    cell = groups.place_state[place] * trie.target.shape[1] + groups.place_input[place]
    return int(cell) if trie.words[cell] else OFF_TRIE


@lean_kernel
def _best_input(
    groups: Groups,
    trie: SuiteTrie,
    search: SearchState,
    group: int,
    weights: _GrowthWeights,
    state: int,
    node: int,
    count: int,
    lost_before: int,
    focus: int,
) -> int:
    target, output = trie.target, search.output
    distances, live_state = search.distances, search.live_state
    identified, deadline = int(groups.state[group]), int(groups.deadline[group])
    nearest, focused = NEVER, False
    for index in range(count):
        if search.live[index] == focus:
            nearest, focused = distances[state, live_state[index]], True
            break
        nearest = min(nearest, distances[state, live_state[index]])
    wandering = uniform(search.rng) < weights.wander
    search.work[0] += (count + 2) * target.shape[1]

    best, best_cost = -1, np.inf
    for symbol in range(target.shape[1]):
        reached, answer = target[state, symbol], output[state, symbol]
        if reached == UNSPECIFIED:
            continue
        lost, farthest, rest, references = lost_before, 0, 0.0, 0.0
        progress = moves = False
        for index in range(count):
            other = int(live_state[index])
            counts = not focused or search.live[index] == focus
            if differ(answer, output[other, symbol]):
                progress = progress or counts
                if weights.references:
                    _, price = advance(trie, int(search.live_node[index]), other, symbol, deadline)
                    uses = reference_uses(trie, search, identified, int(search.live[index]))
                    references += uses * (search.live_price[index] + price)
                continue
            other_reached = target[other, symbol]
            distance = NEVER if other_reached == UNSPECIFIED else distances[reached, other_reached]
            if distance == NEVER:
                lost += 1
                continue
            progress = progress or (counts and distance < nearest)
            moves = moves or (counts and (other_reached != other or reached != state))
            rest += 1.0 - weights.nearness / distance
            farthest = max(farthest, distance)
        if not (progress or (wandering and moves)):
            continue
        _, cost = advance(trie, node, state, symbol, deadline)
        cost += weights.noise * uniform(search.rng)
        cost += weights.rest * sqrt(rest + lost) + weights.farthest * farthest
        cost += weights.references * references + (weights.first_loss if lost else 0.0)
        if cost < best_cost:
            best, best_cost = symbol, cost
    return best
