"""Facts that hold in each state at every depth, which prove goals unreachable.

Regions start around the configurations that searches have seen. The solver then looks for a
transition that leads out of them, and they grow to take in where it leads, until there is none
(Reps, Sagiv and Yorsh, 2004). What is left is true by induction.
"""

from collections import deque
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from statewalk.algorithms.smt import Answer, Solver, both, either, symbol, term
from statewalk.covering.goals import Goal
from statewalk.covering.graph import SlicedGraph
from statewalk.covering.regions import Region, Widening
from statewalk.covering.templates import templates_for
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.tree import (
    TRUE,
    Constant,
    Expression,
    Name,
    apply,
    names_in,
    negated,
)
from statewalk.semantics.data.sliced import SOLVER_LIMIT
from statewalk.semantics.data.slicing import SymbolicTransition

_SAMPLES_PER_STATE = 40
_SAMPLES_FOR_SHARED_REGIONS = 2_500
"""Starting from configurations that are known saves the solver from finding each."""
_MOST_SAMPLE_BITS = 128
_QUESTIONS_WITH_THRESHOLDS = 400
"""After so many, beyond one for each transition, bounds are given up so that the analysis ends."""
_AFTER = "after"


class Precision(NamedTuple):
    """What an analysis keeps track of. Other variables may hold anything."""

    tracked: tuple[str, ...]
    split_by: tuple[str, ...]
    """Each combination of values of these gets a region of its own."""
    per_state: bool = True
    """Without it all states share their regions, which is coarser and far quicker."""


class Case(NamedTuple):
    """One way for things to stand in a state."""

    given: list[Expression]
    facts: list[Expression]


class Invariants:
    """One analysis, which gives up after `limit` work of the solver."""

    def __init__(self, graph: SlicedGraph, precision: Precision, limit: int) -> None:
        system = self._system = graph.system
        self._precision = precision
        self._domains = system.variable_domains
        unseen = [
            goal for number, goal in enumerate(graph.goals) if number not in graph.covering_edges
        ]
        self._templates = templates_for(system, unseen, precision.tracked)
        self._regions: list[dict[tuple[Value, ...], Region]] = [{} for _ in system.live]
        if not precision.per_state:
            self._regions = [{}] * len(system.live)
        self._terms: dict[int, str] = {}
        self._verdicts: dict[tuple[object, ...], bool] = {}
        self._solver = Solver(SOLVER_LIMIT)
        self._solver.declare(self._domains)
        self._solver.declare(self._domains, _AFTER)
        samples = _SAMPLES_PER_STATE
        if not precision.per_state:
            samples = min(samples, 1 + _SAMPLES_FOR_SHARED_REGIONS // len(system.live))
        for state in range(len(system.live)):
            nodes = (node for node in graph.nodes_at[state] if _is_small(graph.values[node]))
            for node in islice(nodes, samples):
                self._add_known(state, graph.values[node])
        self._add_known(system.initial, system.start)
        self.inductive = self._close(limit)
        """Whether the regions were proved to hold everything that can be reached."""
        self.work = self._solver.work
        del self._solver  # each holds tens of megabytes, and analyses are kept

    def cases(self, state: int) -> list[Case]:
        """Whenever the system is in this state, one of these holds."""
        live = self._system.live[state]
        return [
            Case(given, [fact for fact in facts if live.issuperset(names_in(fact))])
            for given, facts in self._cases(state)
        ]

    def _cases(self, state: int) -> list[Case]:
        names = self._live(state, self._precision.split_by)
        return [
            Case([*map(_equals, names, values)], region.facts())
            for values, region in self._regions[state].items()
        ]

    def rule_out(self, goal: Goal, solver: Solver) -> bool:
        for number, predicate in goal.disjuncts:
            transition = self._system.transitions[number]
            with solver.assuming():
                solver.declare(self._system.domains(number))
                terms = (
                    _term_of(self.cases(transition.source)),
                    term(transition.condition),
                    term(predicate),
                )
                if solver.possible(*terms) is not Answer.IMPOSSIBLE:
                    return False
        return True

    def _close(self, limit: int) -> bool:
        system = self._system
        tracked, everywhere = set(self._precision.tracked), not self._precision.per_state
        numbered = list(enumerate(system.transitions))
        writers = [number for number, each in numbered if tracked & each.updates.keys()]
        entered = (number for number, each in numbered if self._regions[each.source])
        waiting = deque(writers if everywhere else entered)
        thresholds_until = _QUESTIONS_WITH_THRESHOLDS + len(waiting)
        queued = set(waiting)
        while waiting:
            queued.remove(number := waiting.popleft())
            transition = system.transitions[number]
            if everywhere and self._preserves_regions(transition):
                continue
            target = transition.target
            for point in self._counterexamples(transition):
                if point is None or self._solver.work > limit:
                    return False
                is_early = self._solver.questions < thresholds_until
                self._add(target, point, Widening.THRESHOLDS if is_early else Widening.SIGNS)
                affected = writers if everywhere else system.leaving[target]
                waiting += [each for each in affected if each not in queued]
                queued.update(affected)
        return True

    def _preserves_regions(self, transition: SymbolicTransition) -> bool:
        """Whether its updates, which many share, keep to the shared regions under any guard."""
        updates = (transition.updates.get(name) for name in self._precision.tracked)
        if (key := (*updates, *transition.parameters.items())) not in self._verdicts:
            with closing(self._counterexamples(transition._replace(condition=TRUE))) as points:
                self._verdicts[key] = not [*islice(points, 1)]
        return self._verdicts[key]

    def _counterexamples(
        self, transition: SymbolicTransition
    ) -> Generator[dict[str, Value] | None, None, None]:
        """Points outside its target's regions that it leads to; None if the solver gives up."""
        solver = self._solver
        names = self._live(transition.target, (*self._precision.split_by, *self._precision.tracked))
        if self._regions[transition.target] and not names:
            return
        with solver.assuming():
            solver.declare(transition.parameters)
            solver.require(term(transition.condition))
            for name in names:
                solver.require(
                    f"(= {symbol(name, _AFTER)} {term(transition.updates.get(name, Name(name)))})"
                )
            while True:
                outside = f"(not {self._term(transition.target).replace('@|', f'@{_AFTER}|')})"
                with solver.assuming(self._term(transition.source), outside):
                    if (answer := solver.check()) is Answer.IMPOSSIBLE:
                        return
                    found = solver.values(names, _AFTER) if answer is Answer.POSSIBLE else None
                    yield None if found is None else dict(zip(names, found, strict=True))

    def _add_known(self, state: int, values: Sequence[Value]) -> None:
        self._add(state, dict(zip(self._system.variables, values, strict=True)), Widening.NONE)

    def _add(self, state: int, values: Mapping[str, Value], widening: Widening) -> None:
        key = tuple(values[name] for name in self._live(state, self._precision.split_by))
        point = {name: values[name] for name in self._live(state, self._precision.tracked)}
        if region := self._regions[state].get(key):
            region.add(point, widening)
        else:
            self._regions[state][key] = Region(point, self._domains, self._templates)
        self._terms.pop(state * self._precision.per_state, None)
        self._verdicts.clear()

    def _term(self, state: int) -> str:
        state *= self._precision.per_state
        if state not in self._terms:
            self._terms[state] = _term_of(self._cases(state))
        return self._terms[state]

    def _live(self, state: int, names: Sequence[str]) -> list[str]:
        live = self._system.live[state] if self._precision.per_state else names
        return [name for name in names if name in live]


def _is_small(values: Sequence[Value]) -> bool:
    return all(isinstance(value, str) or value.bit_length() < _MOST_SAMPLE_BITS for value in values)


def _term_of(cases: Sequence[Case]) -> str:
    return either(both(map(term, [*given, *facts])) for given, facts in cases)


def _equals(name: str, value: Value) -> Expression:
    if isinstance(value, bool):
        return Name(name) if value else negated(Name(name))
    return apply("==", Name(name), Constant(value))
