"""What a transition of a chart may do, and which parts of a chart can affect which others."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

from statewalk.algorithms.graphs import closure
from statewalk.model.chart import (
    TOP,
    Raise,
    Statechart,
    Transition,
    done_event,
    expressions_in,
    mask_of,
    members,
    statements_in,
)
from statewalk.model.expressions.evaluate import defined
from statewalk.model.expressions.tree import TRUE, Assignment, names_in


class Footprint(NamedTuple):
    """The most that taking a transition can touch."""

    exits: int
    enters: int
    consults: int
    """The states whose being active can change what it does."""
    reads: frozenset[str]
    writes: frozenset[str]
    raises: frozenset[str]
    may_fail: bool
    """It may divide by zero, or take a variable out of its type."""


class Cone(NamedTuple):
    """A cone of influence: nothing outside it affects what happens inside."""

    states: int
    variables: frozenset[str]

    def __or__(self, other: "Cone") -> "Cone":
        return Cone(self.states | other.states, self.variables | other.variables)


class Influence:
    def __init__(self, chart: Statechart) -> None:
        self.chart = chart
        self._acting = mask_of(
            number
            for number, state in enumerate(chart.states)
            if state.entry or state.exit or state.on_initial or state.kind == "final"
        )
        self.footprints = list(map(self._footprint, chart.transitions))
        self.takers = cache(chart.takers)
        self.cone = cache(self._cone)
        self.distances = cache(self._distances)
        eventless = [chart.transitions[each] for each in self.takers(None)]
        self.passed = mask_of(x.source for x in eventless if x.targets and x.guard == TRUE)
        """The states that are always left at once."""
        self._waiting = [
            n for n in self.takers(None) if not self.passed >> chart.transitions[n].source & 1
        ]
        self._entering = defaultdict[int, list[int]](list)
        for number, footprint in enumerate(self.footprints):
            for state in members(footprint.enters):
                self._entering[state].append(number)

    def names_read(self, event: str) -> set[str]:
        """In any macrostep that starts with this event."""
        found = closure([*self.takers(event), *self._waiting], self._set_off_by)
        return {name for number in found for name in self.footprints[number].reads}

    def _set_off_by(self, number: int) -> set[int]:
        footprint, transitions = self.footprints[number], self.chart.transitions
        eventless = {n for n in self.takers(None) if footprint.enters >> transitions[n].source & 1}
        return eventless.union(*map(self.takers, footprint.raises))

    def region(self, state: int) -> int:
        """The innermost region that a state is in, or the top."""
        while state != TOP and not self.chart.is_parallel(self.chart.states[state].parent):
            state = self.chart.states[state].parent
        return state

    def _distances(self, goal: int) -> dict[int, int]:
        """The fewest transitions from each state to this one, were there no guards."""
        steps, found = {goal: 0}, [goal]
        for state in found:
            for number in self._entering[state]:
                if (source := self.chart.transitions[number].source) not in steps:
                    steps[source] = steps[state] + 1
                    found.append(source)
        return steps

    def _cone(self, region: int) -> Cone:
        chart, transitions = self.chart, self.chart.transitions
        whole = Cone((1 << len(chart.states)) - 1, frozenset(chart.variables))
        arranged = (self.footprints[each].reads & chart.arranged.keys() for each in self._waiting)
        if region == TOP or chart.timers or any(arranged):
            return whole
        states, names = chart.below[region] | 1 << region, frozenset[str]()
        inside: list[int] = []
        outside = list(range(len(transitions)))

        def matters(number: int) -> bool:
            own = self.footprints[number]
            if (own.exits | own.enters | 1 << transitions[number].source) & states:
                return True
            heard = chain.from_iterable(map(self.takers, own.raises))
            return bool(
                own.may_fail
                or own.writes & names
                or not set(inside).isdisjoint(heard)
                or any(self._may_displace(number, other) for other in inside)
            )

        while new := set(filter(matters, outside)):
            inside += new
            outside = [each for each in outside if each not in new]
            for footprint in map(self.footprints.__getitem__, new):
                states, names = states | footprint.consults, names | footprint.reads
        return Cone(states, names & whole.variables)

    def _may_displace(self, number: int, other: int) -> bool:
        first, second = self.chart.transitions[number], self.chart.transitions[other]
        inner = self.chart.below[second.source] | 1 << second.source
        rivals = self.footprints[number].exits & self.footprints[other].exits
        return bool(rivals or inner >> first.source & 1) and bool(
            first.prefixes
            or second.prefixes
            or not set(first.events or [""]).isdisjoint(second.events or [""])
        )

    def _footprint(self, transition: Transition) -> Footprint:
        chart, source = self.chart, transition.source
        exits = enters = 0
        consults = chart.above[source] | 1 << source
        if transition.targets:
            domain = chart.domain(transition, mask_of(transition.targets))
            exits = chart.below[domain] & (consults | chart.below[source] | chart.beside[source])
            enters = chart.below[domain] & self._entered(transition.targets, domain)
        blocks, raises = [transition.actions], set[str]()
        consults |= exits & self._acting
        for number in members(exits & self._acting):
            blocks.append(chart.states[number].exit)
        for number in members(enters & self._acting):
            blocks += chart.states[number].entry, chart.states[number].on_initial
            if chart.states[number].kind == "final":
                raises.update(
                    done_event(chart.states[n].name) for n in members(chart.above[number])
                )
                consults |= chart.beside[number] & self._acting
        for history in chart.histories:
            if enters >> history & 1:
                consults |= chart.below[holder := chart.states[history].parent] | 1 << holder
        statements, values = list(statements_in(*blocks)), list(expressions_in(*blocks))
        reads = frozenset(names_in(transition.guard, *values))
        assigned = [each for each in statements if isinstance(each, Assignment)]
        bounds = (chart.variables[name].domain.holds(value) for name, value in assigned)
        return Footprint(
            exits,
            enters,
            consults | mask_of(chart.watched[name] for name in reads & chart.watched.keys()),
            reads,
            frozenset(each.variable for each in assigned),
            frozenset(raises | {each.event for each in statements if isinstance(each, Raise)}),
            any(each != TRUE for each in (*bounds, *map(defined, values))),
        )

    def _entered(self, targets: tuple[int, ...], domain: int) -> int:
        chart, entered, waiting = self.chart, 0, list(targets)
        for state in waiting:
            if not entered >> state & 1:
                above = chart.above[state] & (chart.below[domain] | 1 << domain) & ~entered
                entered |= above | 1 << state
                waiting += self._defaults(state, above)
        return entered

    def _defaults(self, state: int, above: int) -> Iterator[int]:
        chart = self.chart
        yield from chart.states[state].initial
        if state in chart.histories:
            yield from members(chart.below[chart.states[state].parent])
        for each in filter(chart.is_parallel, members(above | 1 << state)):
            yield from members(chart.children[each])
