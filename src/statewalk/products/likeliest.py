"""The most probable products of a term, and the probability of each feature."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from math import prod
from typing import TypeAlias

from statewalk.algorithms.circuits import Circuit, compile_circuit
from statewalk.algorithms.maxsat import minimise
from statewalk.algorithms.sat import OutOfEffortError
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import LimitError
from statewalk.products.feature_model import FeatureModel
from statewalk.products.processes import TermProcess
from statewalk.products.runs import Runs, runs_of
from statewalk.products.terms import (
    CERTAIN,
    END,
    Both,
    Choice,
    Constrained,
    Prefix,
    Requires,
    Term,
    subterms,
)
from statewalk.products.walking import Colony, Trace

Ranking: TypeAlias = list[tuple[Decimal, frozenset[int]]]

_ANTS, _ROUNDS = 5, 10
_SPARE_RUNS = 3
_ROUNDING = Decimal("1e-20")


@dataclass(frozen=True)
class Likeliest:
    ranking: Ranking
    optimal: bool = False
    bound: Decimal | None = None
    """No product is more probable."""


@dataclass(frozen=True)
class Chances:
    model: FeatureModel
    term: Term
    effort: Effort = "normal"
    seed: int = 0

    @cached_property
    def runs(self) -> Runs:
        return runs_of(self.model, self.term)

    def of_product(self, product: Iterable[int]) -> Decimal:
        """The sum over all the traces that end in this product."""
        cnf = self.runs.cnf.extended([literal] for literal in self.model.literals(product))
        try:
            return compile_circuit(cnf, work=10 * self._work).total(self.runs.weights)
        except OutOfEffortError:
            raise LimitError(
                "a product has too many origins to add up its probability", hint="Raise --effort."
            ) from None

    def improbability(self, product: Iterable[int]) -> Decimal:
        return -self.of_product(product)

    def of_features(self) -> tuple[Decimal, list[Decimal]] | None:
        """The probability of any product, and of one with each feature; None if undecided."""
        if not self._circuit:
            return None
        marginals = self._circuit.marginals(self.runs.weights)
        features = range(1, len(self.model.features) + 1)
        return self._circuit.total(self.runs.weights), [marginals[each] for each in features]

    def likeliest(self, method: str, top: int) -> Likeliest:
        if method == "exhaustive":
            return self._enumerate(top)
        if method != "exact":
            return Likeliest(self._walk(guided=method == "ants")[:top])
        with suppress(OutOfEffortError):
            heaviest = self._ordered_circuit.heaviest(self.runs.weights, top)
            ranking = [(chance, self._features_among(true)) for chance, true in heaviest]
            return Likeliest(ranking, True, ranking[0][0])
        found = self._of_likeliest_runs(top + _SPARE_RUNS)
        unseen = _bound(self.term, _uncertain_origin(self.term))
        if self._circuit:
            total = self._circuit.total(self.runs.weights)
            unseen = min(unseen, total * (1 + _ROUNDING) - sum(chance for chance, _ in found))
        ranking = found[:top]
        proved = ranking[-1][0] >= unseen * (1 - _ROUNDING)
        return Likeliest(ranking, proved, max(unseen, ranking[0][0]))

    @property
    def _work(self) -> float:
        return by_effort(self.effort, low=5e5, normal=5e6, high=1e8)

    @cached_property
    def _ordered_circuit(self) -> Circuit:
        return compile_circuit(self.runs.cnf, work=self._work, first=self.runs.visible)

    @cached_property
    def _circuit(self) -> Circuit | None:
        with suppress(OutOfEffortError):
            return compile_circuit(self.runs.cnf, work=self._work)
        return None

    def _features_among(self, literals: Iterable[int]) -> frozenset[int]:
        return frozenset(each for each in literals if 0 < each <= len(self.model.features))

    def _of_likeliest_runs(self, count: int) -> Ranking:
        cnf, found = self.runs.cnf.extended(), {}
        surprises = {way: int(-share.ln() * 10**6) for way, share in self.runs.weights.items()}
        for _ in range(count):
            if not (run := minimise(cnf, surprises, propagations=int(self._work))):
                break
            product = self._features_among(run.solution)
            found[product] = self.of_product(product)
            cnf.clauses.append([-literal for literal in self.model.literals(product)])
        return _ranked(found)

    def _walk(self, *, guided: bool) -> Ranking:
        found: dict[frozenset[int], Decimal] = {}

        def appeal(_: Trace, offers: Mapping[int, Decimal]) -> dict[int, float]:
            return {label: float(chance) for label, chance in offers.items()}

        def reward(trace: Trace) -> float:
            if (product := frozenset(trace)) not in found:
                found[product] = self.of_product(product)
            return float(found[product])

        process = TermProcess(self.term)
        colony = Colony(process, appeal, guided=guided, work=self._work / 5, seed=self.seed)
        traces = list(colony.explore(reward, ants=_ANTS, rounds=_ROUNDS))
        return _ranked({frozenset(trace): found[frozenset(trace)] for trace in traces})

    def _enumerate(self, top: int) -> Likeliest:
        """Follow every transition, adding up the traces that have come to the same place."""
        found: dict[frozenset[int], Decimal] = defaultdict(Decimal)
        layer, work = {(self.term, frozenset[int]()): CERTAIN}, self._work / 20
        while layer:
            before, layer = layer, defaultdict(Decimal)
            for (term, product), chance in before.items():
                for label, share in term.offers.items():
                    if label == END:
                        found[product] += chance * share
                        continue
                    for step, rest in term.after(label, list):
                        layer[rest, product | {label}] += chance * step
                        work -= 1
                    if work < 0:
                        raise OutOfEffortError
        ranking = _ranked(found)[:top]
        return Likeliest(ranking, True, ranking[0][0])


def _ranked(found: Mapping[frozenset[int], Decimal]) -> Ranking:
    return sorted(((chance, each) for each, chance in found.items()), key=lambda pair: -pair[0])


def _uncertain_origin(term: Term) -> set[int]:
    """The features that a product may have got in more than one way."""
    seen, several = set[int](), set[int]()
    for part in subterms(term):
        if isinstance(part, Prefix):
            (several if part.feature in seen else seen).add(part.feature)
        elif isinstance(part, Constrained):
            several |= {rule.needed for rule in part.rules if isinstance(rule, Requires)}
    return several


def _bound(term: Term, uncertain: set[int]) -> Decimal:
    """No product is likelier: take the best way at a choice that shows, and all at the others."""
    match term:
        case Prefix(feature, rest, probability):
            ways = probability * _bound(rest, uncertain), 1 - probability
            return ways[0] + ways[1] if feature in uncertain else max(ways)
        case Choice(options):
            best = hidden = Decimal(0)
            for share, option in options:
                chance = share * _bound(option, uncertain)
                shows = isinstance(option, Prefix) and option.feature not in uncertain
                if shows and END not in option.offers:
                    best = max(best, chance)
                else:
                    hidden += chance
            return max(best, hidden)
        case Both(left, right):
            return prod((_bound(side, uncertain) for side in (left, right)), start=CERTAIN)
        case Constrained(body=body):
            return _bound(body, uncertain)
    return CERTAIN
