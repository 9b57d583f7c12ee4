"""The ant colony of Ibias and Llana, and its baseline: as many walks, made at random."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from random import Random
from typing import TypeAlias

from statewalk.analyses.products.processes import Process
from statewalk.analyses.products.terms import END, Outcomes

EVAPORATION = 0.4
PHEROMONE_CONSTANT = 1000.0
ALPHA = 0.5
BETA = 1.2

Trace: TypeAlias = tuple[int, ...]
"""Features in the order that they first came."""
Heuristic: TypeAlias = Callable[[Trace, Mapping[int, Decimal]], Mapping[int, float]]
"""How good each offer looks after a trace. One that is left out is not taken."""


class Colony:
    """Ants lay pheromone on the steps from one feature to the next."""

    def __init__(
        self, process: Process, heuristic: Heuristic, *, guided: bool, work: float, seed: int
    ) -> None:
        self._process, self._heuristic, self._guided, self._work = process, heuristic, guided, work
        self._random = Random(seed)
        self._untrodden = 1.0
        self._pheromone: dict[tuple[int, int], float] = defaultdict(float)

    def explore(
        self, reward: Callable[[Trace], float], *, ants: int, rounds: int
    ) -> Iterator[Trace]:
        """The traces that ended in a product. `reward` is one over the length of a path."""
        for _ in range(rounds):
            traces = [trace for _ in range(ants) if (trace := self._walk()) is not None]
            self._untrodden *= 1 - EVAPORATION
            for step in self._pheromone:
                self._pheromone[step] *= 1 - EVAPORATION
            for trace in traces:
                laid = PHEROMONE_CONSTANT * reward(trace)
                for step in zip((END, *trace), (*trace, END), strict=True):
                    self._pheromone[step] += laid
            yield from traces

    def _walk(self) -> Trace | None:
        state, trace = self._process.start, Trace()
        while self._work > 0:
            offers = self._process.offers(state)
            self._work -= len(offers) + len(trace)
            weights = self._weights(trace, self._heuristic(trace, offers))
            outcomes: Sequence[tuple[Decimal, object]] = ()
            while not outcomes:
                if not weights:
                    return None
                label = self._random.choices(list(weights), list(weights.values()))[0]
                outcomes = self._process.after(state, label, self._one_of)
                del weights[label]
            if label == END:
                return trace
            state = self._random.choices(outcomes, _relative(outcomes))[0][1]
            trace += (label,) * (label not in trace)
        return None

    def _weights(self, trace: Trace, scores: Mapping[int, float]) -> dict[int, float]:
        if not self._guided:
            return dict.fromkeys(scores, 1.0)
        last = trace[-1] if trace else END
        return {
            label: (self._untrodden + self._pheromone.get((last, label), 0.0)) ** ALPHA
            * max(score, 1e-100) ** BETA
            for label, score in scores.items()
        }

    def _one_of(self, outcomes: Outcomes) -> Outcomes:
        if len(outcomes) < 2:
            return outcomes
        _, term = self._random.choices(outcomes, _relative(outcomes))[0]
        return [(sum((chance for chance, _ in outcomes), Decimal(0)), term)]


def _relative(outcomes: Sequence[tuple[Decimal, object]]) -> list[float]:
    most = max(chance for chance, _ in outcomes)
    return [float(chance / most) for chance, _ in outcomes]
