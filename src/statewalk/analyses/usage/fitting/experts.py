"""Each expert's probabilities by maximum entropy, and all experts' merged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from statewalk.algorithms.graphs import grouped_by
from statewalk.analyses.usage.chain import Choices, filled_in
from statewalk.analyses.usage.fitting.conflicts import smallest_conflict
from statewalk.analyses.usage.fitting.constraints import TOLERANCE, ChoiceNames, ExpertConstraint
from statewalk.analyses.usage.fitting.entropy import EntropyProblem
from statewalk.analyses.usage.fitting.formulas import parse_constraint
from statewalk.analyses.usage.fitting.merging import merged
from statewalk.model.arrays import Flags, Floats
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import ModelError
from statewalk.model.machine import Machine
from statewalk.model.usage import Statement
from statewalk.model.words import counted, listed

_MOST_CONFLICT_TESTS = 300


class Departure(NamedTuple):
    """A constraint that the final probabilities do not meet."""

    expert: str
    statement: Statement


@dataclass(frozen=True)
class ExpertFit:
    probability: Floats
    """For each of the machine's `Choices`."""
    constraints: dict[str, list[ExpertConstraint]]
    optimal: bool
    """False where a non-linear constraint leaves only a local optimum."""
    notes: tuple[str, ...]

    def departures(self, probability: Floats) -> list[Departure]:
        values = probability.tolist()
        unmet = (
            Departure(expert, each.statement)
            for expert, constraints in self.constraints.items()
            for each in constraints
            if not each.holds(values)
        )
        return list(dict.fromkeys(unmet))


def fit_experts(machine: Machine, *, effort: Effort = "normal", seed: int = 0) -> ExpertFit:
    """Written probabilities bind every expert. An expert has no say in states left unmentioned."""
    choices = Choices.of(machine)
    probability, _ = filled_in(machine)
    names = ChoiceNames(machine, choices)
    constraints = {
        expert: [each for statement in statements for each in names.constraints(statement)]
        for expert, statements in (machine.usage.experts if machine.usage else {}).items()
    }
    starts = by_effort(effort, low=1, normal=4, high=20)
    solver = _ExpertSolver(machine, choices, probability, starts, abs(seed))
    opinions = [solver.opinion(expert, each) for expert, each in constraints.items() if each]
    spoken = np.zeros(len(probability), np.bool_)
    if opinions:
        views, speaks = map(np.array, zip(*opinions, strict=True))
        spoken |= speaks.any(axis=0)
        free = spoken & np.isnan(choices.given)
        probability[free] = merged(views[:, free], speaks[:, free], choices.state[free])
    open_choices = np.isnan(choices.given) & ~spoken & (probability > 0)
    silent = np.flatnonzero(np.bincount(choices.state[open_choices]) > 1)
    notes = []
    if len(silent):
        states = listed([repr(machine.states[state]) for state in silent])
        notes.append(f"Nothing is said of {states}, so choices there are taken as equally likely.")
    if not solver.optimal:
        notes.append(
            "A non-linear constraint binds, so this is a local optimum, the best from "
            f"{counted(starts, 'start')}."
        )
    return ExpertFit(probability, constraints, solver.optimal, tuple(notes))


class _ExpertSolver:
    def __init__(
        self, machine: Machine, choices: Choices, default: Floats, starts: int, seed: int
    ) -> None:
        self._machine, self._choices, self._default = machine, choices, default
        self._starts, self._seed = starts, seed
        self._by_state, self._offsets = grouped_by(choices.state, len(machine.states))
        self._state: list[int] = choices.state.tolist()
        self.optimal = True

    def opinion(self, expert: str, stated: list[ExpertConstraint]) -> tuple[Floats, Flags]:
        """The expert's probabilities, and the choices that they have a say in."""
        constraints = [*stated, *self._written(stated)]
        whole = self._problem(constraints)
        if not whole.linear_part_is_feasible():
            raise self._conflict(expert, self._infeasible_group(self._groups(constraints)))
        view = np.ones(len(self._state))
        view[whole.choices] = whole.linear_optimum()
        values = view.tolist()
        unmet = [each for each in constraints if not each.holds(values)]
        for group in self._groups(constraints) if unmet else ():
            if all(each.holds(values) for each in group):
                continue
            problem = self._problem(group)
            if all(each.linear for each in group):
                raise ModelError(
                    f"the solver cannot meet the constraints of {expert!r} within {TOLERANCE}",
                    where=next(each for each in group if not each.holds(values)).statement.where,
                    hint="They leave next to no room. Loosen this one, or state the values.",
                )
            point = problem.local_optimum(view[problem.choices], self._starts, self._seed)
            if point is None:
                raise self._conflict(expert, group)
            view[problem.choices] = point
            self.optimal = False
        speaks = np.zeros(len(view), np.bool_)
        speaks[whole.choices] = True
        return view, speaks

    def _written(self, stated: list[ExpertConstraint]) -> list[ExpertConstraint]:
        """The probabilities written on transitions, in the states that constraints mention."""
        choices, written = self._problem(stated).choices, []
        for choice in choices[~np.isnan(self._choices.given[choices])].tolist():
            value = float(self._default[choice])
            text = f"P({self._machine.transition_id(choice)}) == {value:g}"
            statement = Statement(text, self._machine.origin.of_transition(choice))
            written.append(
                ExpertConstraint(statement, parse_constraint(f"P(x) == {value}")[1][0], [[choice]])
            )
        return written

    def _states_in(self, constraint: ExpertConstraint) -> list[int]:
        return [self._state[some[0]] for some in constraint.references]

    def _problem(self, constraints: Sequence[ExpertConstraint]) -> EntropyProblem:
        states = sorted({state for each in constraints for state in self._states_in(each)})
        parts = [self._by_state[self._offsets[s] : self._offsets[s + 1]] for s in states]
        numbers = np.repeat(np.arange(len(states), dtype=np.int32), list(map(len, parts)))
        return EntropyProblem(np.concatenate(parts), numbers, constraints)

    def _groups(self, constraints: list[ExpertConstraint]) -> list[list[ExpertConstraint]]:
        """Sets of constraints that share no state, and so can be solved apart."""
        states = list(map(self._states_in, constraints))
        ties = np.array([(each[0], other) for each in states for other in each]).T
        graph = coo_array((np.ones(ties.shape[1]), tuple(ties)), shape=(len(self._offsets),) * 2)
        labels = connected_components(graph, directed=False)[1].tolist()
        groups: dict[int, list[ExpertConstraint]] = {}
        for constraint, mentioned in zip(constraints, states, strict=True):
            groups.setdefault(labels[mentioned[0]], []).append(constraint)
        return list(groups.values())

    def _infeasible_group(self, groups: list[list[ExpertConstraint]]) -> list[ExpertConstraint]:
        while len(groups) > 1:
            first, second = groups[: len(groups) // 2], groups[len(groups) // 2 :]
            problem = self._problem([each for group in first for each in group])
            groups = second if problem.linear_part_is_feasible() else first
        return groups[0]

    def _conflict(self, expert: str, group: list[ExpertConstraint]) -> ModelError:
        proven = not self._problem(group).linear_part_is_feasible()
        by_statement: dict[Statement, list[ExpertConstraint]] = {}
        for each in group:
            by_statement.setdefault(each.statement, []).append(each)
        statements = sorted(by_statement, key=lambda each: each.where.line or 0)

        def consistent(items: Sequence[int]) -> bool:
            problem = self._problem([c for item in items for c in by_statement[statements[item]]])
            if not (feasible := problem.linear_part_is_feasible()) or proven:
                return feasible
            point = problem.linear_optimum()
            return problem.is_met_by(point) or problem.local_optimum(point, 2, 0) is not None

        most_tests = _MOST_CONFLICT_TESTS if proven else _MOST_CONFLICT_TESTS // 10
        conflict = smallest_conflict(len(statements), consistent, most_tests)
        chosen = [statements[item] for item in sorted(conflict.items)]
        lines = "".join(
            f"\n  {f'{each.where}: ' * bool(each.where.line)}{each.text}" for each in chosen
        )
        cause = "no probabilities meet" if proven else "a search found no probabilities that meet"
        what = "this constraint" if len(chosen) == 1 else f"these {len(chosen)} constraints"
        fewest = "No fewer conflict. " if conflict.smallest and proven and len(chosen) > 1 else ""
        return ModelError(
            f"{cause} {what} of {expert!r} and add up to 1 in each state:{lines}",
            where=chosen[0].where,
            hint=f"{fewest}Loosen or remove {'it' if len(chosen) == 1 else 'one'}.",
        )
