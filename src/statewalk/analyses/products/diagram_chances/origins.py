"""A product's probability, as a multiplication of factors that each depend on little of it.

A draw ends in a valid product if it stays inside the product and meets each component that nothing
else there brings. That makes some features needed: every such draw has them. The product's other
features are spare, since they come whether they are drawn or not.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from decimal import Decimal
from math import prod
from typing import NamedTuple, TypeAlias

from statewalk.algorithms.graphs import strong_components
from statewalk.algorithms.sat import OutOfEffortError
from statewalk.analyses.products.diagram_chances.draws import Component, Draws
from statewalk.analyses.products.diagram_chances.picks import TOP, Pick, weight_within
from statewalk.analyses.products.terms import CERTAIN, NEVER

_Meetings: TypeAlias = dict[tuple[int, int], Decimal]
"""Weights, by a number of children taken and a bit for each component that the draw has met."""

_MOST_MEETINGS = 1_000_000


class CoupledGroup(NamedTuple):
    """Components with no needed member, and the picks from which draws can meet them."""

    components: list[Component]
    picks: list[Pick]


def chance_of(draws: Draws, product: Set[int]) -> Decimal:
    """Of a valid product."""
    on = {TOP, *product}
    sources = [
        component
        for component in draws.components
        if component.members[0] in on and on.isdisjoint(component.bringers)
    ]
    needed = {TOP}.union(*(draws.line_to(draws.above_all(each.tops)) for each in sources))
    waiting = list(needed)
    for feature in waiting:
        for pick in draws.picks[feature]:
            if len(present := on.intersection(pick.weights)) == pick.least:
                waiting += present - needed
                needed |= present
    origins = Origins(draws, on, needed)
    chance = prod(map(origins.of_pick, origins.picks), start=CERTAIN)
    unmet = [component for component in sources if needed.isdisjoint(component.tops)]
    return chance and prod(map(origins.meets, origins.coupled_groups(unmet)), start=chance)


class Origins:
    """The draws that have all the `needed` features, and none but those that are `on`."""

    def __init__(self, draws: Draws, on: Set[int], needed: Set[int]) -> None:
        self._draws, self._on, self._needed = draws, on, needed
        self._staying: dict[int, Decimal] = {}
        self.picks = [pick for feature in sorted(needed) for pick in draws.picks[feature]]

    def of_pick(self, pick: Pick) -> Decimal:
        """The chance that it takes its needed children, and stays inside with its spare ones."""
        weights = [self.weights(pick, child) for child in pick.weights]
        return weight_within(weights, pick.least, pick.most) / pick.total

    def weights(self, pick: Pick, child: int) -> tuple[Decimal, Decimal]:
        """Of leaving a child and of taking it, counting only these draws."""
        left, taken = pick.weights[child]
        if child in self._needed:
            return NEVER, taken
        if child not in self._on:
            return left, NEVER
        if child not in self._staying:
            self._staying[child] = prod(map(self.of_pick, self._draws.picks[child]), start=CERTAIN)
        return left, taken * self._staying[child]

    def spare_parts(self, children: Collection[int]) -> Iterator[int]:
        """The spare ones among these, and all the children of what is on below them."""
        for child in children:
            if child not in self._needed:
                yield child
                for pick in self._draws.picks[child] if child in self._on else ():
                    yield from self.spare_parts(pick.weights)

    def coupled_groups(self, unmet: list[Component]) -> Iterator[CoupledGroup]:
        """Groups of the components that draws meet independently of the other groups."""
        places: dict[Pick, int] = {}
        links: list[list[int]] = [[] for _ in unmet]
        for number, component in enumerate(unmet):
            for top in component.tops:
                highest = next(f for f in self._draws.line_to(top) if f not in self._needed)
                if (pick := self._draws.pick_of[highest]) not in places:
                    places[pick] = len(links)
                    links.append([])
                links[number].append(places[pick])
                links[places[pick]].append(number)
        picks = list(places)
        for members in map(sorted, strong_components(links)):
            yield CoupledGroup(
                [unmet[each] for each in members if each < len(unmet)],
                [picks[each - len(unmet)] for each in members if each >= len(unmet)],
            )

    def meets(self, coupled: CoupledGroup) -> Decimal:
        """The share of these draws that meet all the components."""
        bits = {
            top: 1 << place for place, each in enumerate(coupled.components) for top in each.tops
        }
        meetings = self._meetings(coupled.picks, bits, {(0, 0): CERTAIN})
        meeting = meetings.get((0, (1 << len(coupled.components)) - 1), NEVER)
        return meeting and meeting / sum(meetings.values())

    def _meetings(self, picks: list[Pick], bits: dict[int, int], so_far: _Meetings) -> _Meetings:
        for pick in picks:
            limited = pick.most < pick.allowed
            for child, (left, taken) in pick.weights.items():
                if child in self._on and child not in self._needed:
                    own = {(0, bits.get(child, 0)): taken}
                    below = self._meetings(self._draws.picks[child], bits, own)
                    ways = {(0, 0): left} | {(1, met): each for (_, met), each in below.items()}
                else:
                    ways = {(1, 0): taken} if child in self._needed else {(0, 0): left}
                so_far = _combined(so_far, ways, pick.most + 1 if limited else pick.least)
            counted, so_far = so_far, defaultdict(Decimal)
            for (count, met), weight in counted.items():
                if pick.least <= count <= pick.most:
                    so_far[0, met] += weight / pick.total
        return so_far


def _combined(first: _Meetings, second: _Meetings, highest_count: int) -> _Meetings:
    if len(first) * len(second) > _MOST_MEETINGS:
        raise OutOfEffortError
    combined: _Meetings = defaultdict(Decimal)
    for (count, met), weight in first.items():
        for (more, also_met), other in second.items():
            combined[min(count + more, highest_count), met | also_met] += weight * other
    return combined
