"""Proving goals unreachable at every depth."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeAlias

from statewalk.algorithms.graphs import closure
from statewalk.algorithms.smt import Solver
from statewalk.conformance.claims import NO_WAY_TO_END, no_path_from
from statewalk.covering.goals import CoverageTask, Goal
from statewalk.covering.graph import SlicedGraph
from statewalk.covering.horn import ruled_out_by_clauses
from statewalk.covering.invariants import Invariants, Precision
from statewalk.model.expressions.tree import names_in
from statewalk.model.words import counted
from statewalk.semantics.data.sliced import SOLVER_LIMIT

_MOST_CASES = 8
"""Variables with no more values than this may split an analysis into cases."""
_MOST_SPLITS = 4
"""The cases multiply, so only this many of those variables do."""
_SHARE_OF_AN_ANALYSIS = Fraction(2, 3)
"""Of the work that is left, so that one analysis which fails does not starve the next."""


class Finding(NamedTuple):
    words: str
    about_values: bool = False
    """The words go on from a statement of which values the goal needs."""


Proof: TypeAlias = Finding | Invariants


class Prover:
    """Each method gives a proof that a goal is unreachable, or None if it finds none."""

    def __init__(self, task: CoverageTask, graph: SlicedGraph) -> None:
        self._task = task
        self._model = task.model
        self._graph = graph
        self._system = graph.system
        self._limit = 0
        self._solver = Solver(SOLVER_LIMIT)
        self._analyses: dict[Precision, Invariants] = {}

    def grant(self, limit: int) -> None:
        """Set the solver's work for the analyses to come. Those that ran out may be tried again."""
        self._limit = limit
        self._analyses = {
            precision: each for precision, each in self._analyses.items() if each.inductive
        }

    def by_control(self, goal: Goal) -> Proof | None:
        """From the graph of states alone."""
        transitions = [self._system.transitions[number] for number in goal.transitions]
        entered = [each for each in transitions if self._from_start[each.source] is not None]
        if not entered:
            start = self._model.states[self._system.initial]
            return Finding(no_path_from(start) if transitions else "no transition leads there")
        if self._system.final and all(self._to_end[each.target] is None for each in entered):
            return Finding(NO_WAY_TO_END)
        return None

    def by_invariants(self, goal: Goal, precisions: int | None = None) -> Proof | None:
        """From facts about ever more variables, in at most so many analyses."""
        for precision in islice(self._precisions(goal), precisions):
            if precision not in self._analyses and self._limit > 0:
                self._analyses[precision] = Invariants(
                    self._graph, precision, int(self._limit * _SHARE_OF_AN_ANALYSIS)
                )
                self._limit -= self._analyses[precision].work
            analysis = self._analyses.get(precision)
            if analysis and analysis.inductive and analysis.rule_out(goal, self._solver):
                return analysis
        return None

    def by_clauses(self, goal: Goal, limit: int) -> Proof | None:
        if not ruled_out_by_clauses(self._system, goal, limit):
            return None
        return Finding("but the solver proved that no path leads to that", about_values=True)

    @cached_property
    def _from_start(self) -> list[int | None]:
        return self._system.distances([self._system.initial])

    @cached_property
    def _to_end(self) -> list[int | None]:
        return self._system.distances(self._system.final, backwards=True)

    def _precisions(self, goal: Goal) -> Iterator[Precision]:
        """Ever wider: no variable, those that the goal reads, those that steer them, and all."""
        system, history = self._system, self._task.history
        read = set(names_in(*(system.condition(*each) for each in goal.disjuncts)))
        watched = tuple(name for name in history if name in read)
        own = self._feeding(read)
        steering = (m.condition for m in system.transitions if own & m.updates.keys())
        yield Precision((), watched)
        only_own = tuple(n for n in system.variables if n in own and n not in history)
        yield Precision(only_own, (), per_state=False)
        for names in (own, self._feeding(own.union(names_in(*steering))), system.variables):
            tracked = [name for name in system.variables if name in names and name not in history]
            yield Precision(tuple(tracked), watched)
            sizes = {name: system.variables[name].domain.size for name in tracked}
            small = [name for name, size in sizes.items() if size and size <= _MOST_CASES]
            few = small[:_MOST_SPLITS]
            yield Precision(tuple(name for name in tracked if name not in few), (*watched, *few))

    def _feeding(self, names: set[str]) -> set[str]:
        """The variables among these names, and all that their values are worked out from."""
        variables = self._system.variables.keys()
        return set(closure(names & variables, lambda name: self._sources[name] & variables))

    @cached_property
    def _sources(self) -> dict[str, set[str]]:
        """For each variable, the names that its updates read."""
        sources: dict[str, set[str]] = {name: set() for name in self._system.variables}
        for transition in self._system.transitions:
            for name, value in transition.updates.items():
                sources[name].update(names_in(value))
        return sources


BY_SEARCHING_BACK = Finding(
    "but working backwards shows that no path leads to that", about_values=True
)
BY_SYMMETRY = Finding(
    "but that is so in no configuration that can be reached, whatever the system chooses",
    about_values=True,
)


def by_exhaustion(graph: SlicedGraph) -> Proof:
    """For a goal that no edge of an exhausted graph meets."""
    total = counted(len(graph.states), "configuration")
    return Finding(f"but that is so in none of the {total} that can be reached", about_values=True)
