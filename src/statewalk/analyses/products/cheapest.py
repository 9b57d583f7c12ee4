"""The cheapest product, and the order in which to integrate its features."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from heapq import heappop, heappush
from itertools import count

from statewalk.analyses.products.ant_colony import Colony, Trace
from statewalk.analyses.products.cheapest_by_solver import Cheapest, solve_cheapest
from statewalk.analyses.products.costs import FREE, Costs, Pricing
from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.analyses.products.processes import DiagramProcess, Process, TermProcess
from statewalk.analyses.products.rules import FeatureRules
from statewalk.analyses.products.terms import END
from statewalk.model.effort import Effort, by_effort

_ANTS, _ROUNDS = 10, 100


@dataclass(frozen=True)
class CostProblem:
    model: FeatureModel
    rules: FeatureRules
    costs: Costs
    wanted: Sequence[int] = ()
    effort: Effort = "normal"
    seed: int = 0

    def solve(self, method: str) -> Cheapest:
        if method == "exhaustive":
            return self._search(to_the_end=True)
        if method != "exact":
            return self._walk(guided=method == "ants", rounds=_ROUNDS)
        found = Cheapest(bound=FREE)
        if not (self.costs.function or (self.costs.cases and self.model.term)):
            found = solve_cheapest(self.model, self.rules, self.costs, self.wanted, self.effort)
        if self.costs.depend_on_order and not found.settled:
            found = found.joined(self._search(to_the_end=False))
        if self.costs.depend_on_order and not found.settled:
            found = found.joined(self._walk(guided=True, rounds=_ROUNDS // 4))
        return found

    def cost_of(self, product: Sequence[int]) -> Decimal:
        """What a valid product costs in its best order. Infinite if that is undefined."""
        if self.costs.depend_on_order:
            steps = [replace(self, wanted=self.model.literals(product)).solve("exact").cost]
        else:
            steps = Pricing(self.model, self.costs).along(product)
        return Decimal("Infinity") if None in steps else sum(filter(None, steps), FREE)

    @contextmanager
    def _process(self) -> Iterator[Process]:
        if self.model.term:
            yield TermProcess(self.model.term, self.wanted)
        else:
            with self.rules.cnf.solver() as solver:
                yield DiagramProcess(self.model, solver, self.wanted)

    def _search(self, *, to_the_end: bool) -> Cheapest:
        """Try traces, cheapest first, or all of them, longest first."""
        pricing = Pricing(self.model, self.costs)
        with self._process() as process:
            found = self._traces(process, pricing, to_the_end)
            if found is None:  # a cost read the order, so traces with one set now differ
                found = self._traces(process, pricing, to_the_end)
        assert found is not None
        return found

    def _traces(self, process: Process, pricing: Pricing, to_the_end: bool) -> Cheapest | None:
        work = by_effort(self.effort, low=2e5, normal=2e6, high=4e7)
        by_sets, arrival, best = pricing.sets_suffice, count(), Cheapest()
        waiting = [((FREE, 0, 0), FREE, Trace(), process.start)]
        reached: dict[object, Decimal] = {}
        while waiting:
            _, paid, trace, state = heappop(waiting)
            if not to_the_end and best.cost is not None and best.cost <= paid:
                break
            if work < 0:
                return best if to_the_end else replace(best, bound=paid)
            labels = list(process.offers(state))
            prices = pricing.steps(trace, labels)
            if by_sets != pricing.sets_suffice:
                return None
            for label, price in zip(labels, prices, strict=True):
                for _, then in process.after(state, label, list) if price is not None else ():
                    total = paid + (price or 0)
                    longer = trace + (label,) * (label not in trace)
                    key = then, frozenset(longer) if by_sets else longer
                    if label == END:
                        best = best.joined(Cheapest(trace, total))
                    elif key not in reached or total < reached[key]:
                        reached[key] = total
                        rank = FREE if to_the_end else total, -len(longer), next(arrival)
                        heappush(waiting, (rank, total, longer, then))
                    work -= 5
                work -= 1 + len(trace) // 4
        return replace(best, bound=Decimal("Infinity") if best.cost is None else best.cost)

    def _walk(self, *, guided: bool, rounds: int) -> Cheapest:
        pricing, totals = Pricing(self.model, self.costs), dict[Trace, Decimal]()

        def heuristic(trace: Trace, offers: Mapping[int, Decimal]) -> dict[int, float]:
            prices = zip(offers, pricing.steps(trace, list(offers)), strict=True)
            return {label: _inverse(price) for label, price in prices if price is not None}

        def reward(trace: Trace) -> float:
            totals[trace] = sum(filter(None, pricing.along(trace)), FREE)
            return _inverse(totals[trace])

        work = by_effort(self.effort, low=1e6, normal=1e7, high=2e8)
        with self._process() as process:
            colony = Colony(process, heuristic, guided=guided, work=work, seed=self.seed)
            traces = colony.explore(reward, ants=_ANTS, rounds=rounds)
            best = min(traces, key=totals.__getitem__, default=None)
        return Cheapest() if best is None else Cheapest(best, totals[best])


def _inverse(cost: Decimal) -> float:
    return 1 / (1 + max(float(cost), 0))  # the 1 keeps a free feature's heuristic finite
