"""A plan: the obligations of one completeness proof, and the tests that serve them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from statewalk.conformance.chaining import Chains, chained
from statewalk.conformance.obligations import FIRST, Extension, Obligations
from statewalk.conformance.specification import Job
from statewalk.conformance.walks import batch_ranges
from statewalk.model.arrays import Ints, offsets_of

MAX_CHAINED_SYMBOLS = 400_000_000
"""Chaining holds all obligations in memory. Past this, each gets a test of its own."""

_PART_SYMBOLS = 4_000_000


@dataclass(frozen=True)
class Plan:
    parts: Callable[[], Iterable[Chains]]
    cost: int
    """Steps, with the cost of resets."""
    cost_unchained: int

    @classmethod
    def of(cls, job: Job, obligations: Extension, verified_at: Ints) -> "Plan":
        spec, reset_cost = job.spec, job.reset_cost
        offsets = offsets_of(obligations.most_symbols)
        converges = verified_at[spec.frontier].max(initial=FIRST) > FIRST
        if offsets[-1] <= (MAX_CHAINED_SYMBOLS if converges else _PART_SYMBOLS):
            chains = chained(spec, obligations.of_states(), verified_at, reset_cost)
            unchained = Chains.unlinked(chains.obligations).cost(spec, reset_cost)
            return cls(lambda: [chains], chains.cost(spec, reset_cost), unchained)

        def parts() -> Iterator[Chains]:
            for first, stop in batch_ranges(offsets, _PART_SYMBOLS):
                yield Chains.unlinked(obligations.of_states(first, stop))

        cost = sum(part.cost(spec, reset_cost) for part in parts())
        return cls(parts, cost, cost)

    def steps(self, job: Job) -> int:
        """Its cost without that of the resets."""
        return sum(part.cost(job.spec, 0) for part in self.parts()) if job.reset_cost else self.cost

    def or_tests(self, job: Job, tests: Obligations, *, paid: int = 0) -> "Plan":
        """These words, each as a test of its own, if what is not `paid` yet is cheaper."""
        chains = Chains.unlinked(tests)
        cost = chains.cost(job.spec, job.reset_cost)
        return Plan(lambda: [chains], cost, cost) if cost - paid < self.cost else self
