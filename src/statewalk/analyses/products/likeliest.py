"""The most probable products of a term or a diagram, and the probability of each feature."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import TypeAlias

from statewalk.algorithms.backbone import backbone
from statewalk.algorithms.cnf import Cnf
from statewalk.algorithms.sat import OutOfEffortError
from statewalk.analyses.products.ant_colony import Colony, Trace
from statewalk.analyses.products.circuits.circuit import Circuit
from statewalk.analyses.products.circuits.compiling import compile_circuit
from statewalk.analyses.products.diagram_chances.draws import Draws
from statewalk.analyses.products.diagram_chances.origins import chance_of
from statewalk.analyses.products.diagram_chances.search import proposals
from statewalk.analyses.products.diagram_chances.term import term_of
from statewalk.analyses.products.diagram_chances.weighted import runs_of_draws
from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.analyses.products.maxsat import minimise
from statewalk.analyses.products.processes import TermProcess
from statewalk.analyses.products.rules import FeatureRules
from statewalk.analyses.products.runs import RunRules, rules_of, runs_of
from statewalk.analyses.products.term_bound import highest_chance
from statewalk.analyses.products.terms import CERTAIN, END, NEVER, Term
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import LimitError

Ranking: TypeAlias = list[tuple[Decimal, frozenset[int]]]

_ANTS, _ROUNDS = 5, 10
_SPARE_RUNS = 3
_MOST_ONE_BY_ONE = 20
"""A circuit ranks any number of products at once, so it is worth trying for more than these."""
_ROUNDING = Decimal("1e-9")


@dataclass(frozen=True)
class Likeliest:
    ranking: Ranking
    optimal: bool = False
    bound: Decimal | None = None
    """No product is more probable."""


@dataclass(frozen=True)
class Chances:
    model: FeatureModel
    meaning: Term | Draws
    effort: Effort = "normal"
    seed: int = 0

    @cached_property
    def valid(self) -> FeatureRules:
        return rules_of(self.model)

    @cached_property
    def runs(self) -> RunRules:
        if isinstance(self.meaning, Draws):
            return runs_of_draws(self.meaning, self.valid)
        return runs_of(self.model, self.meaning)

    def of_product(self, product: Iterable[int]) -> Decimal:
        """The sum over all the traces that end in this valid product."""
        product = frozenset(product)
        if isinstance(self.meaning, Draws):
            with suppress(OutOfEffortError):
                return chance_of(self.meaning, product)
        cnf = self.runs.cnf.extended([literal] for literal in self.model.literals(product))
        try:
            return compile_circuit(cnf, work=self._work).total(self.runs.weights)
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
        return marginals[0], [marginals[each] for each in self._features]

    def likeliest(self, method: str, top: int) -> Likeliest:
        if method == "exhaustive":
            return self._enumerate(top)
        if method != "exact":
            return Likeliest(self._walk(guided=method == "ants")[:top])
        if not isinstance(self.meaning, Draws) or top > _MOST_ONE_BY_ONE:
            with suppress(OutOfEffortError):
                return self._by_circuit(top)
        if isinstance(self.meaning, Draws):
            return self._by_search(self.meaning, top)
        return self._by_likeliest_runs(self.meaning, top)

    @property
    def _work(self) -> float:
        return by_effort(self.effort, low=1e7, normal=3e8, high=5e9)

    @property
    def _features(self) -> range:
        return range(1, len(self.model.features) + 1)

    @cached_property
    def _term(self) -> Term:
        meaning = self.meaning
        return term_of(meaning, self.valid) if isinstance(meaning, Draws) else meaning

    @cached_property
    def _settled(self) -> Cnf:
        return self.runs.cnf.extended([literal] for literal in backbone(self.runs.cnf))

    @cached_property
    def _circuit(self) -> Circuit | None:
        with suppress(OutOfEffortError):
            return compile_circuit(self._settled, work=self._work)
        return None

    def _is_valid(self, product: frozenset[int]) -> bool:
        with self.valid.cnf.solver() as solver:
            return bool(solver.solve(assumptions=self.model.literals(product)))

    def _by_circuit(self, top: int) -> Likeliest:
        circuit = compile_circuit(self._settled, work=self._work, first=self._features)
        heaviest = circuit.heaviest(self.runs.weights, top)
        return _judged([(chance, frozenset(product)) for chance, product in heaviest], NEVER)

    def _by_search(self, draws: Draws, top: int) -> Likeliest:
        found: dict[frozenset[int], Decimal] = {}
        work, unseen = by_effort(self.effort, low=5e7, normal=1e9, high=2e10), CERTAIN
        with suppress(OutOfEffortError):
            for product, bound in proposals(draws, self.valid.cnf, work):
                unseen = min(unseen, bound)
                if product is not None:
                    found[product] = self.of_product(product)
                if len(best := _ranked(found)) >= top and _judged(best[:top], unseen).optimal:
                    break
        result = _judged(best := _ranked(found)[:top], unseen)
        return replace(result, optimal=False) if unseen and len(best) < top else result

    def _by_likeliest_runs(self, term: Term, top: int) -> Likeliest:
        cnf, found = self.runs.cnf.extended(), {}
        surprises = {way: int(-share.ln() * 10**6) for way, share in self.runs.weights.items()}
        unseen = highest_chance(term)
        for _ in range(top + _SPARE_RUNS):
            if not (run := minimise(cnf, surprises, propagations=int(self._work / 50))):
                unseen = NEVER
                break
            product = frozenset(each for each in run.solution if each in self._features)
            found[product] = self.of_product(product)
            cnf.clauses.append([-literal for literal in self.model.literals(product)])
        if self._circuit:
            unseen = min(unseen, self._circuit.total(self.runs.weights) - sum(found.values()))
        return _judged(_ranked(found)[:top], unseen)

    def _walk(self, *, guided: bool) -> Ranking:
        found: dict[frozenset[int], Decimal] = {}

        def heuristic(_: Trace, offers: Mapping[int, Decimal]) -> dict[int, float]:
            return {label: float(chance) for label, chance in offers.items()}

        def reward(trace: Trace) -> float:
            if (product := frozenset(trace)) not in found:
                found[product] = self.of_product(product) if self._is_valid(product) else NEVER
            return float(found[product])

        process = TermProcess(self._term)
        colony = Colony(process, heuristic, guided=guided, work=self._work / 300, seed=self.seed)
        products = map(frozenset, colony.explore(reward, ants=_ANTS, rounds=_ROUNDS))
        return _ranked({product: found[product] for product in products})

    def _enumerate(self, top: int) -> Likeliest:
        """Follow every transition, adding up the traces that have come to the same place."""
        found: dict[frozenset[int], Decimal] = defaultdict(Decimal)
        layer, work = {(self._term, frozenset[int]()): CERTAIN}, self._work / 1200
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
        ranking = _ranked({each: found[each] for each in filter(self._is_valid, found)})[:top]
        return _judged(ranking, NEVER)


def _ranked(found: Mapping[frozenset[int], Decimal]) -> Ranking:
    possible = ((chance, product) for product, chance in found.items() if chance)
    return sorted(possible, key=lambda pair: -pair[0])


def _judged(ranking: Ranking, unseen: Decimal) -> Likeliest:
    """`unseen` bounds the products that are not ranked."""
    if not ranking:
        return Likeliest([])
    proved = ranking[-1][0] >= unseen * (1 - _ROUNDING)
    return Likeliest(ranking, proved, ranking[0][0] if proved else max(unseen, ranking[0][0]))
