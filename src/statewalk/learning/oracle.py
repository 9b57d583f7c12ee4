"""The tests that a hypothesis must pass: the default run's stream, in turn with short walks.

The stream's long tests find deep states, and the walks find shallow ones in fewer steps.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from math import inf
from random import Random

from statewalk.api.stream import default_tests
from statewalk.learning.learner import Hypothesis
from statewalk.learning.tree import ROOT, ObservationTree, Word
from statewalk.model.machine import Machine
from statewalk.model.suite import Test

_MEAN_WALKS = 3, 3, 3, 15
_WEIGHT_OF_A_LOOP, _WEIGHT_INTO_A_SINK = 0.5, 0.1
_WALKS_FROM_LIVE_STATES = 0.95
_MOST_KNOWN_IN_A_ROW = 1_000


def words_of(machine: Machine, tests: Iterable[Test]) -> Iterator[Word]:
    return (tuple(map(machine.input_index.__getitem__, test.inputs)) for test in tests)


def is_known(tree: ObservationTree, word: Word) -> bool:
    return len(tree.answers(ROOT, word)) == len(word)


def search(
    hypothesis: Hypothesis,
    machine: Machine,
    separate: Callable[[int, int], Word | None],
    known: ObservationTree,
    *,
    rng: Random,
    steps: int,
) -> Iterator[Word]:
    """Words that have not been asked, with as many steps from the stream as from the walks."""
    seed = rng.randrange(2**31)

    def stream() -> Iterator[Word]:  # lazy, since the first walk often refutes the hypothesis
        tests = default_tests(machine, seed=seed, steps=10 * steps, effort="low")
        yield from words_of(machine, tests)

    sources = [_new(words, known) for words in (_walks(hypothesis, separate, rng), stream())]
    spent = [0.0] * len(sources)
    while min(spent) < inf:
        turn = spent.index(min(spent))
        if (word := next(sources[turn], None)) is None:
            spent[turn] = inf
        else:
            spent[turn] += len(word) + 1
            yield word


def _new(words: Iterator[Word], known: ObservationTree) -> Iterator[Word]:
    """A system with very few inputs runs out of new words."""
    in_a_row = 0
    for word in words:
        in_a_row = in_a_row + 1 if is_known(known, word) else 0
        if in_a_row == _MOST_KNOWN_IN_A_ROW:
            return
        if not in_a_row:
            yield word


def _walks(
    hypothesis: Hypothesis, separate: Callable[[int, int], Word | None], rng: Random
) -> Iterator[Word]:
    """To a state, on at random, and then a word that tells the end from some other state."""
    access = hypothesis.access_words
    states, symbols = list(access), range(len(hypothesis.target[ROOT]))
    sinks = {state for state, row in hypothesis.target.items() if set(row) == {state}}
    live = [state for state in states if state not in sinks] or states
    weights = {state: _weights(hypothesis, state, sinks) for state in states}
    while True:
        state = rng.choice(live if rng.random() < _WALKS_FROM_LIVE_STATES else states)
        word = list(access[state])
        for _ in range(2 + int(rng.expovariate(1 / rng.choice(_MEAN_WALKS)))):
            word += rng.choices(symbols, weights[state])
            state = hypothesis.target[state][word[-1]]
            if state in sinks and len(states) > 1 and rng.random() < 0.5:
                break
        if others := [other for other in states if other != state]:
            word += separate(state, rng.choice(others)) or ()
        yield tuple(word)


def _weights(hypothesis: Hypothesis, state: int, sinks: set[int]) -> list[float]:
    """Inputs that do the same share some of their weight, and those that lead on weigh most."""
    steps = list(zip(hypothesis.target[state], hypothesis.output[state], strict=True))
    alike = Counter(steps)
    by_target = dict.fromkeys(sinks, _WEIGHT_INTO_A_SINK) | {state: _WEIGHT_OF_A_LOOP}
    return [by_target.get(step[0], 1) / alike[step] ** 0.5 for step in steps]
