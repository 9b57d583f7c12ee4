"""For one state, few and short words that separate it from given states that it is apart from."""

from typing import TypeAlias

import numpy as np

from statewalk.conformance.reduction.relations import Relations
from statewalk.model.machine import Word

Identifier: TypeAlias = dict[int, tuple[Word, ...]]
"""By rival state, the words that separate the two."""

_LOST_RIVAL, _FARTHEST_RIVAL = 8, 3
"""Scores: losing a rival costs another word, which is far dearer than a longer one."""


def identifier_of(
    relations: Relations,
    state: int,
    rivals: list[int],
    overhead: int,
    *,
    tries: int,
    rng: np.random.Generator,
) -> Identifier:
    """The cheapest of several greedy attempts, where a word costs `overhead` and its length."""

    def attempt(noise: float) -> tuple[Identifier, int]:
        identifier: Identifier = {}
        while left := [rival for rival in rivals if rival not in identifier]:
            identifier |= _grown_word(relations, state, left, noise, rng) or {
                left[0]: tuple(relations.separating_words(state, left[0]))
            }
        words = longest_of({word for words in identifier.values() for word in words})
        return identifier, sum(len(word) + overhead for word in words)

    attempts = (attempt(noise=1.5 if index else 0) for index in range(tries))
    return min(attempts, key=lambda each: each[1])[0]


def longest_of(words: set[Word]) -> list[Word]:
    """The words that are not a prefix of another."""
    ordered = sorted(words)
    followers = zip(ordered, [*ordered[1:], ()], strict=False)
    return [word for word, following in followers if following[: len(word)] != word]


def _grown_word(
    relations: Relations, state: int, rivals: list[int], noise: float, rng: np.random.Generator
) -> Identifier:
    """One word, grown an input at a time, and its prefix for each rival that it separates."""
    target = relations.model.target
    owner = np.array(rivals)
    left, right = np.full(len(rivals), state), owner
    word: Word = ()
    separated: Identifier = {}
    while len(owner) and len(word) <= 2 * len(target) + 8:
        rest = relations.cost_after(left, right)
        score = np.log2(1 + rest).clip(max=_FARTHEST_RIVAL)
        score = np.where(np.isinf(rest), _LOST_RIVAL, score).sum(axis=0)
        score = (score + 0.1) * (1 + noise * rng.random(len(score)))
        progress = rest.min(axis=0) < relations.cost[left, right].min()
        symbol = int(np.where(progress, score, np.inf).argmin())
        word = (*word, symbol)

        lost = np.zeros(len(target), dtype=bool)
        lost[owner[np.isinf(rest[:, symbol])]] = True
        pair, branch = np.nonzero(relations.agreeing(left, right)[:, symbol] & ~lost[owner, None])
        done = set(owner[~lost[owner]].tolist()) - set(owner[pair].tolist())
        separated |= dict.fromkeys(sorted(done), (word,))
        columns = owner[pair], *(target[side[pair], symbol, branch] for side in (left, right))
        cube = (len(target),) * 3
        owner, left, right = np.unravel_index(np.unique(np.ravel_multi_index(columns, cube)), cube)
    return separated
