"""Large neighbourhood search: destroy part of one group's words, repair them, keep the cheaper."""

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.algorithms.rng import below, uniform
from statewalk.algorithms.separation import differ
from statewalk.conformance.identifiers.groups import COVER, Groups
from statewalk.conformance.identifiers.growing import SearchState, grow_word, reference_uses
from statewalk.conformance.identifiers.pricing import (
    ON_VERIFIED,
    SuiteTrie,
    advance,
    record,
    spread_ends,
)
from statewalk.conformance.obligations import FIRST
from statewalk.model.arrays import Ints
from statewalk.model.machine import UNSPECIFIED

_PLACES_PRICED_EXACTLY = 16
_COOLING = 1.25
"""Above 1, so that the last part of the work keeps only improvements."""
_BORROW_CHANCE, _BORROW_REACH = 0.25, 4
"""Neighbouring groups of a state that share their words share their references too."""
_RESTART_CHANCE, _WORDS_DROPPED, _TRUNCATE_CHANCE = 0.1, 1.5, 0.6
"""How much is destroyed: more leaves a local optimum sooner, and less is quicker to repair."""
_MOST_NEW_WORDS = 2
"""A draft with more words than its group had pays for more tests, so its repair stops there."""
_TIE_BREAK = 1e-3
"""Per symbol of a reference: of two that cost the same now, the shorter relies on less."""


@lean_kernel
def improve(
    groups: Groups,
    trie: SuiteTrie,
    search: SearchState,
    visits: Ints,
    tries: Ints,
    budget: int,
    temperature: float,
) -> None:
    """Fill the empty trie, then visit groups in turn until the work is spent.

    `temperature` is how many steps worse a draft may be, at first, and still be kept.
    """
    draft = len(groups.state)
    for group in range(draft):
        _enter(groups, trie, search, group, 1)
    visit = 0
    while visit < len(visits) or search.work[0] < budget:
        group = int(visits[visit % len(visits)])
        visit += 1
        _enter(groups, trie, search, group, -1)
        spread_ends(trie.prices, search.weight[group])
        cost = np.inf
        for attempt in range(1 + (tries[group] if search.work[0] < budget else 0)):
            _copy(groups, group, draft)
            regrown = _destroy(groups, search, group) if attempt else 0
            if _repair(groups, trie, search, group, regrown):
                warmth = max(0.0, 1.0 - _COOLING * search.work[0] / budget)
                slack = temperature * warmth * uniform(search.rng)
                new_cost = _price(groups, trie, search, group, cost + slack + 1e-9)
                if new_cost < np.inf:
                    _copy(groups, draft, group)
                    cost = new_cost
        _enter(groups, trie, search, group, 1)


@lean_kernel
def _copy(groups: Groups, source: int, copy: int) -> None:
    for word in range(groups.lengths.shape[1]):
        groups.lengths[copy, word] = groups.lengths[source, word]
        for index in range(groups.lengths[source, word]):
            groups.words[copy, word, index] = groups.words[source, word, index]
    if source == len(groups.state):
        for rival in range(groups.reference_word.shape[1]):
            groups.reference_word[copy, rival] = groups.reference_word[source, rival]
            groups.reference_length[copy, rival] = groups.reference_length[source, rival]


@lean_kernel
def _destroy(groups: Groups, search: SearchState, group: int) -> int:
    """Borrow the words of another group of the state, or cut some short. Returns one to regrow."""
    draft, slots, rng = len(groups.state), groups.lengths.shape[1], search.rng
    state = groups.state[group]
    other = min(draft - 1, max(0, group + below(rng, 2 * _BORROW_REACH + 1) - _BORROW_REACH))
    if uniform(rng) < _BORROW_CHANCE and other != group and groups.state[other] == state:
        _copy(groups, other, draft)
        return 0
    used = 0
    for word in range(slots):
        used += groups.lengths[draft, word] > 0
    share = 1.0 if uniform(rng) < _RESTART_CHANCE else _WORDS_DROPPED * uniform(rng) / max(used, 1)
    regrown, chosen = 0, below(rng, used)
    for word in range(slots):
        length = groups.lengths[draft, word]
        if length and chosen == 0:
            regrown = word
            truncated = uniform(rng) < _TRUNCATE_CHANCE
            groups.lengths[draft, word] = below(rng, length) if truncated else 0
        elif length and uniform(rng) < share:
            groups.lengths[draft, word] = 0
        chosen -= length > 0
    return regrown


@lean_kernel
def _repair(groups: Groups, trie: SuiteTrie, search: SearchState, group: int, regrown: int) -> bool:
    """Grow words until the draft separates every rival, then trim it. False if that fails."""
    draft, slots, rivals = len(groups.state), groups.lengths.shape[1], groups.rivals[group]
    missing = rivals - (groups.state[group] < rivals)
    for rival in range(rivals):
        search.covers[rival] = 0
    longest = spare = 0
    for word in range(slots):
        longest = max(longest, groups.lengths[group, word])
        spare += (groups.lengths[group, word] > 0) - (groups.lengths[draft, word] > 0)
        if word != regrown and groups.lengths[draft, word]:
            missing -= _measure(groups, trie, search, group, word)
    most = min(groups.words.shape[2], longest * 3 // 2 + 6)
    for turn in range(slots):
        word = (regrown + turn) % slots
        if turn == 0 or (missing and spare > -_MOST_NEW_WORDS and not groups.lengths[draft, word]):
            spare -= not groups.lengths[draft, word]
            grow_word(groups, trie, search, group, word, most)
            missing -= _measure(groups, trie, search, group, word)
    if missing:
        return False
    first = below(search.rng, slots)
    for turn in range(slots):
        _trim(groups, search, group, (first + turn) % slots)
    return True


@lean_kernel
def _measure(groups: Groups, trie: SuiteTrie, search: SearchState, group: int, word: int) -> int:
    """Note which rivals a word of the draft separates; return how many no other did."""
    draft, target, output, newly = len(groups.state), trie.target, search.output, 0
    steps = 4
    for rival in range(groups.rivals[group]):
        state, other = int(groups.state[group]), rival
        search.split_at[word, rival] = 0
        for index in range(groups.lengths[draft, word]):
            symbol = groups.words[draft, word, index]
            steps += 1
            if differ(output[state, symbol], output[other, symbol]):
                search.split_at[word, rival] = index + 1
                newly += search.covers[rival] == 0
                search.covers[rival] += 1
                break
            state, other = int(target[state, symbol]), int(target[other, symbol])
            if other == state or other == UNSPECIFIED:
                break
    search.work[0] += steps
    return newly


@lean_kernel
def _trim(groups: Groups, search: SearchState, group: int, word: int) -> None:
    draft, needed = len(groups.state), 0
    if not groups.lengths[draft, word]:
        return
    for rival in range(groups.rivals[group]):
        if search.covers[rival] == 1:
            needed = max(needed, search.split_at[word, rival])
    for rival in range(groups.rivals[group]):
        if search.split_at[word, rival] > needed:
            search.split_at[word, rival] = 0
            search.covers[rival] -= 1
    groups.lengths[draft, word] = needed


@lean_kernel
def _price(groups: Groups, trie: SuiteTrie, search: SearchState, group: int, limit: float) -> float:
    """Choose the draft's references and return its price, or infinity once that is past `limit`."""
    draft, state = len(groups.state), int(groups.state[group])
    deadline = int(groups.deadline[group])
    cost = _price_at_places(groups, trie, search, group)
    for rival in range(groups.reference_word.shape[1]):
        groups.reference_length[draft, rival] = 0
        if cost > limit:
            break
        if rival >= groups.rivals[group] or rival == state:
            continue
        cheapest, left, node = np.inf, search.covers[rival], int(search.first_node[state, rival])
        for word in range(groups.lengths.shape[1]):
            length = int(search.split_at[word, rival]) if groups.lengths[draft, word] else 0
            if length:
                price = _walk(groups, trie, draft, word, length, node, rival, COVER, deadline, 0)
                price = max(price, 0.0) + _TIE_BREAK * length
                search.work[0] += length
                if price < cheapest:
                    cheapest = price
                    groups.reference_word[draft, rival] = word
                    groups.reference_length[draft, rival] = length
                left -= 1
                if not left:
                    break
        cost += cheapest * reference_uses(trie, search, state, rival)
    return cost if cost <= limit else np.inf


@lean_kernel
def _price_at_places(groups: Groups, trie: SuiteTrie, search: SearchState, group: int) -> float:
    """Exact for the first few places, and for the rest as if they shared nothing."""
    draft, first = len(groups.state), int(groups.place_starts[group])
    stop = int(groups.place_starts[group + 1])
    if stop - first > _PLACES_PRICED_EXACTLY:
        stop = first + (groups.place_input[first] == COVER)
    cost, weight = 0.0, search.weight[group]
    for place in range(first, stop):
        cost += _apply(groups, trie, draft, place, 1)
        _apply(groups, trie, draft, place, -1)
        weight -= trie.prices.uses[groups.place_state[place]]
    for word in range(groups.lengths.shape[1]):
        length = groups.lengths[draft, word]
        if length:
            gain = trie.prices.leave[_end_of(groups, trie, group, draft, word)]
            cost += weight * (search.overhead[group] + length - gain)
            search.work[0] += 3 * length * (stop - first)
    return cost


@lean_kernel
def _end_of(groups: Groups, trie: SuiteTrie, group: int, row: int, word: int) -> int:
    state = int(groups.state[group])
    for index in range(groups.lengths[row, word]):
        state = int(trie.target[state, groups.words[row, word, index]])
    return state


@lean_kernel
def _enter(groups: Groups, trie: SuiteTrie, search: SearchState, group: int, change: int) -> None:
    """Count a group's words and references into the trie, or out of it."""
    for place in range(groups.place_starts[group], groups.place_starts[group + 1]):
        _apply(groups, trie, group, place, change)
        search.work[0] += 2 * groups.lengths.shape[1]
    for word in range(groups.lengths.shape[1]):
        if groups.lengths[group, word]:
            end = _end_of(groups, trie, group, group, word)
            trie.prices.ends[end] += change * search.weight[group]
    deadline = int(groups.deadline[group])
    for rival in range(groups.rivals[group]):
        word, length = groups.reference_word[group, rival], groups.reference_length[group, rival]
        node = int(search.first_node[groups.state[group], rival])
        _walk(groups, trie, group, int(word), int(length), node, rival, COVER, deadline, change)
        search.work[0] += 2 * length


@lean_kernel
def _apply(groups: Groups, trie: SuiteTrie, row: int, place: int, change: int) -> float:
    state, symbol = int(groups.place_state[place]), int(groups.place_input[place])
    deadline = FIRST if symbol == COVER else int(trie.verified_at[state, symbol])
    cost = 0.0
    for word in range(groups.lengths.shape[1]):
        length = int(groups.lengths[row, word])
        if length:
            if row == len(groups.state) and change > 0:
                cost += _walk(
                    groups, trie, row, word, length, ON_VERIFIED, state, symbol, deadline, 0
                )
            _walk(groups, trie, row, word, length, ON_VERIFIED, state, symbol, deadline, change)
    return cost * float(trie.prices.uses[state])


@lean_kernel
def _walk(
    groups: Groups,
    trie: SuiteTrie,
    row: int,
    word: int,
    length: int,
    node: int,
    state: int,
    lead: int,
    deadline: int,
    change: int,
) -> float:
    """Price a word after the input `lead` if `change` is 0; otherwise count it in or out."""
    cost = 0.0
    for index in range(0 if lead == COVER else -1, length):
        symbol = lead if index < 0 else int(groups.words[row, word, index])
        if change:
            node = record(trie, node, state, symbol, deadline, change)
        else:
            node, price = advance(trie, node, state, symbol, deadline)
            cost += price
        state = int(trie.target[state, symbol])
    return cost
