"""Growing one word of an identifier, greedily, by a taste drawn at random."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.algorithms.refinement import NEVER
from statewalk.algorithms.rng import below, uniform
from statewalk.algorithms.separation import differ
from statewalk.conformance.identifiers.groups import COVER, Groups
from statewalk.conformance.identifiers.pricing import OFF_TRIE, ON_VERIFIED, Book, advance
from statewalk.model.arrays import Floats, Ints, Longs
from statewalk.model.machine import UNSPECIFIED

_NO_FOCUS = -1


class Bench(NamedTuple):
    """What the search reads, and the space it works in."""

    output: Ints
    distances: Ints
    weight: Floats
    """By group: how many times each of its words is applied."""
    overhead: Floats
    """By group: the mean cost of reaching one of its places."""
    first_node: Ints
    """By state and rival: where a reference starts in the book."""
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


class _Taste(NamedTuple):
    """Guesses, in steps for each place, at what is still to pay after an input."""

    rest: float
    """Per square root of the rivals left."""
    nearness: float
    """How much less a rival counts when it is one step from separation."""
    first_loss: float
    """For needing another word at all."""
    farthest: float
    """Per step to the farthest rival."""
    references: float
    noise: float
    wander: float
    """The chance of allowing inputs that bring no rival nearer."""


@lean_kernel
def grow_word(groups: Groups, book: Book, bench: Bench, group: int, word: int, most: int) -> None:
    """Lengthen a word of the draft, up to `most` symbols, to separate rivals that none does yet."""
    draft, rng = len(groups.state), bench.rng
    state, deadline = int(groups.state[group]), int(groups.deadline[group])
    count = 0
    for rival in range(groups.rivals[group]):
        if rival != state and not bench.covers[rival]:
            bench.live[count] = bench.live_state[count] = rival
            bench.live_node[count], bench.live_price[count] = bench.first_node[state, rival], 0.0
            count += 1
    new_word = bench.overhead[group] + 2.0
    taste = _Taste(
        rest=new_word * (0.1 + 1.5 * uniform(rng) * uniform(rng)),
        nearness=uniform(rng),
        first_loss=2.0 * new_word * uniform(rng),
        farthest=uniform(rng),
        references=max(0.0, 1.5 * uniform(rng) - 0.3) / bench.weight[group],
        noise=3.0 * uniform(rng) * uniform(rng),
        wander=max(0.0, uniform(rng) - 0.4),
    )
    focus = int(bench.live[below(rng, count)]) if count and uniform(rng) < 0.4 else _NO_FOCUS
    node, lost, length = _node_of_a_place(groups, book, bench, group), 0, 0
    while count and length < most:
        if length >= groups.lengths[draft, word]:
            symbol = _best_input(groups, book, bench, group, taste, state, node, count, lost, focus)
            if symbol < 0:
                break
            groups.words[draft, word, length] = symbol
        symbol = int(groups.words[draft, word, length])
        reached, kept = int(book.target[state, symbol]), 0
        for index in range(count):
            other = int(bench.live_state[index])
            other_reached = book.target[other, symbol]
            if differ(bench.output[state, symbol], bench.output[other, symbol]):
                continue
            if other_reached == UNSPECIFIED or other_reached == reached:
                lost += 1
                continue
            moved, price = advance(book, int(bench.live_node[index]), other, symbol, deadline)
            bench.live[kept], bench.live_state[kept] = bench.live[index], other_reached
            bench.live_node[kept], bench.live_price[kept] = moved, bench.live_price[index] + price
            kept += 1
        bench.work[0] += count
        node, _ = advance(book, node, state, symbol, deadline)
        state, count, length = reached, kept, length + 1
    groups.lengths[draft, word] = length


@lean_kernel
def reference_uses(book: Book, bench: Bench, state: int, rival: int) -> float:
    return float(book.rates.uses[rival]) if bench.first_node[state, rival] == ON_VERIFIED else 1.0


@lean_kernel
def _node_of_a_place(groups: Groups, book: Book, bench: Bench, group: int) -> int:
    """Where the word starts in the book, at one of the places; in a large group, mostly nowhere."""
    place = groups.place_starts[group]
    count = int(groups.place_starts[group + 1] - place)
    if count > 1 and uniform(bench.rng) < 0.6:
        return OFF_TRIE
    if groups.place_input[place] != COVER:
        place += below(bench.rng, count)
    if groups.place_input[place] == COVER:
        return ON_VERIFIED
    cell = groups.place_state[place] * book.target.shape[1] + groups.place_input[place]
    return int(cell) if book.words[cell] else OFF_TRIE


@lean_kernel
def _best_input(
    groups: Groups,
    book: Book,
    bench: Bench,
    group: int,
    taste: _Taste,
    state: int,
    node: int,
    count: int,
    lost_before: int,
    focus: int,
) -> int:
    target, output, distances, live_state = (
        book.target,
        bench.output,
        bench.distances,
        bench.live_state,
    )
    identified, deadline = int(groups.state[group]), int(groups.deadline[group])
    nearest, focused = NEVER, False
    for index in range(count):
        if bench.live[index] == focus:
            nearest, focused = distances[state, live_state[index]], True
            break
        nearest = min(nearest, distances[state, live_state[index]])
    wandering = uniform(bench.rng) < taste.wander
    bench.work[0] += (count + 2) * target.shape[1]

    best, best_cost = -1, np.inf
    for symbol in range(target.shape[1]):
        reached, answer = target[state, symbol], output[state, symbol]
        if reached == UNSPECIFIED:
            continue
        lost, farthest, rest, references = lost_before, 0, 0.0, 0.0
        progress = moves = False
        for index in range(count):
            other = int(live_state[index])
            counts = not focused or bench.live[index] == focus
            if differ(answer, output[other, symbol]):
                progress = progress or counts
                if taste.references:
                    _, price = advance(book, int(bench.live_node[index]), other, symbol, deadline)
                    uses = reference_uses(book, bench, identified, int(bench.live[index]))
                    references += uses * (bench.live_price[index] + price)
                continue
            other_reached = target[other, symbol]
            distance = NEVER if other_reached == UNSPECIFIED else distances[reached, other_reached]
            if distance == NEVER:
                lost += 1
                continue
            progress = progress or (counts and distance < nearest)
            moves = moves or (counts and (other_reached != other or reached != state))
            rest += 1.0 - taste.nearness / distance
            farthest = max(farthest, distance)
        if not (progress or (wandering and moves)):
            continue
        cost = advance(book, node, state, symbol, deadline)[1] + taste.noise * uniform(bench.rng)
        cost += taste.rest * sqrt(rest + lost) + taste.farthest * farthest
        cost += taste.references * references + (taste.first_loss if lost else 0.0)
        if cost < best_cost:
            best, best_cost = symbol, cost
    return best
