"""Settling what a search of concrete values cannot, for two models with data.

Their product is one more such model, and each way in which they could differ is a goal in it.
So the searches and proofs of covering suites apply as they are.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.smt import Solver
from statewalk.covering.goals import CoverageTask, Goal
from statewalk.covering.shortest import shortest_feasible_paths
from statewalk.covering.survey import Survey
from statewalk.model.captures import choice_of, is_choice
from statewalk.model.columns import Numbering
from statewalk.model.data_model import DataModel, with_no_data
from statewalk.model.effects import Effect, Variable
from statewalk.model.effort import Effort
from statewalk.model.errors import LimitError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import simplified, substituted
from statewalk.model.expressions.linear import kind_of
from statewalk.model.expressions.tree import (
    FALSE,
    TRUE,
    Expression,
    Name,
    all_of,
    any_of,
    names_in,
    negated,
)
from statewalk.model.machine import Machine
from statewalk.model.replies import Capture, Field
from statewalk.model.semantics import Action
from statewalk.semantics.data.sliced import SOLVER_LIMIT
from statewalk.semantics.data.slicing import SymbolicTransition

_MOST_TRANSITIONS = 5_000
_DIFFERS, _OVERLAPS = "differs", "overlaps"
"""What a goal is about. Any other is about the variable of that name, which both models share."""


class Solved(NamedTuple):
    witnesses: list[list[Action]]
    """Likely ones: where a model has a choice, another of its transitions may agree."""
    is_all: bool
    """The models are proved to differ in no other way."""
    are_shortest: bool


def solved(left: DataModel, right: DataModel, effort: Effort) -> Solved:
    """Variables that seem to correspond start as one, until a step is found that parts them."""
    left, right = left.with_free_choices(), right.with_free_choices()
    shared = _corresponding(left.variables, right.variables)
    while True:
        try:
            both = _Product(left, right, shared)
        except LimitError:
            return Solved([], is_all=False, are_shortest=False)
        if not both.goals:
            return Solved([], is_all=True, are_shortest=True)
        task = both.task()
        task.goals += (goal for goal in both.goals if goal.id in shared.values())
        survey = Survey(task, "low").settle() if task.goals else None
        proved = survey.unreachable if survey else {}
        if not (parted := {goal.id for at, goal in enumerate(task.goals) if at not in proved}):
            break
        shared = {ours: theirs for ours, theirs in shared.items() if theirs not in parted}
    task = both.task()
    task.goals += (goal for goal in both.goals if goal.id not in shared.values())
    survey = Survey(task, "low" if effort == "normal" else effort).settle()
    ids = [goal.id for goal in task.goals]
    paths = [
        x for goal, x in shortest_feasible_paths(survey, None).items() if ids[goal] == _DIFFERS
    ]
    unproved = [goal for goal in range(len(ids)) if goal not in survey.unreachable]
    return Solved(
        [[both.action(*edge.action) for edge in each.path] for each in paths],
        is_all=len(paths) == len(unproved) or all(ids[goal] == _OVERLAPS for goal in unproved),
        are_shortest=all(each.proved for each in paths),
    )


def _corresponding(ours: Mapping[str, Variable], theirs: Mapping[str, Variable]) -> dict[str, str]:
    """By name, and the rest in order. Each gives the name that it has in the product."""
    renamed = zip(
        (x for x in ours if x not in theirs), (x for x in theirs if x not in ours), strict=False
    )
    pairs = [*((name, name) for name in ours if name in theirs), *renamed]
    return {a: f"right {b}" for a, b in pairs if ours[a] == theirs[b]}


class _Move(NamedTuple):
    """A transition of one model, in the product's names."""

    target: int
    condition: Expression
    effect: Effect
    names: Mapping[str, Expression]
    model: DataModel

    def fields(self) -> list[Field]:
        return [field for reply in self.effect.replies or () for field in reply.fields]

    def shape(self) -> object:
        replies = self.effect.replies
        return replies and [reply._replace(fields=(None,) * len(reply.fields)) for reply in replies]


class _Product:
    def __init__(self, left: DataModel, right: DataModel, shared: Mapping[str, str]) -> None:
        self._models, self._solver = (left, right), Solver(SOLVER_LIMIT)
        self._names: list[dict[str, Name]] = [
            {name: Name(shared.get(name, f"left {name}")) for name in left.variables},
            {name: Name(f"right {name}") for name in right.variables},
        ]
        self._variables = {
            names[name].name: variable
            for model, names in zip(self._models, self._names, strict=True)
            for name, variable in model.variables.items()
        }
        self._domains = {name: each.domain for name, each in self._variables.items()}
        self._shared = list(shared.values())
        self._is_possible = cache(self._asked)
        self._transitions: list[SymbolicTransition] = []
        self._inputs: list[str] = []
        self.goals: list[Goal] = []
        self._states = {(left.control.initial, right.control.initial): 0}
        self._waiting = list(self._states)
        for pair in self._waiting:
            for symbol in dict.fromkeys([*left.inputs, *right.inputs]):
                self._add_input(pair, symbol)
            if len(self._transitions) > _MOST_TRANSITIONS:
                raise LimitError("the product is too large")

    def task(self) -> CoverageTask:
        inputs = Numbering()
        rows = zip(self._transitions, self._inputs, strict=True)
        columns = np.array([(x.source, inputs[name], x.target, -1) for x, name in rows], np.int32)
        states = tuple(map(str, self._states))
        control = Machine("product", states, tuple(inputs), (), 0, *columns.T.copy())
        task = CoverageTask(replace(with_no_data(control), variables=self._variables))
        task.transitions = list(self._transitions)
        return task

    def action(self, transition: int, values: Sequence[object]) -> Action:
        args = zip(self._transitions[transition].parameters, values, strict=True)
        return Action(self._inputs[transition], {n: x for n, x in args if not is_choice(n)})

    def _add_input(self, pair: tuple[int, int], symbol: str) -> None:
        ours, theirs = (
            {n: x for n, x in model.parameters.get(symbol, {}).items() if not is_choice(n)}
            for model in self._models
        )
        lefts, rights = (list(self._moves(side, pair[side], symbol)) for side in (0, 1))
        kinds = [{name: each.kind for name, each in own.items()} for own in (ours, theirs)]
        if lefts and rights and kinds[0] != kinds[1]:
            raise LimitError("the parameters differ")
        parameters = ours if lefts else theirs
        if lefts and rights:
            parameters = {n: x if x == theirs[n] else Domain(x.kind) for n, x in ours.items()}
        source = self._states[pair]
        loop = SymbolicTransition(source, source, parameters, TRUE, {})
        for own, other in ((lefts, rights), (rights, lefts)):
            is_open = negated(any_of(each.condition for each in other))
            for move in own:
                self._goal(_DIFFERS, loop, symbol, all_of([move.condition, is_open]))
            for one, two in combinations(own, 2):
                self._goal(_OVERLAPS, loop, symbol, all_of([one.condition, two.condition]))
        for left, right in product(lefts, rights):
            both = loop._replace(condition=all_of([left.condition, right.condition]))
            if self._is_possible(both.condition, tuple(parameters.items())):
                self._add_pair(both, symbol, left, right)

    def _moves(self, side: int, state: int, symbol: str) -> Iterator[_Move]:
        model, names = self._models[side], self._names[side]
        ours, theirs = (self._models[x].parameters.get(symbol, {}) for x in (side, 1 - side))
        typed = [
            x.holds(Name(n)) for n, x in ours.items() if not is_choice(n) and x != theirs.get(n)
        ]
        for transition in model.choices.get((state, symbol), ()):
            effect = model.effects[transition]
            condition = all_of([*typed, substituted(effect.condition, names)])
            yield _Move(int(model.control.target[transition]), condition, effect, names, model)

    def _add_pair(self, step: SymbolicTransition, symbol: str, left: _Move, right: _Move) -> None:
        """A value that the system chooses is one more parameter, named after its place."""
        parameters, values, updates = dict(step.parameters), [], []
        for move in (left, right):
            names, own = dict(move.names), list[Expression | None]()
            for place, field in enumerate(move.fields()):
                if isinstance(field, Capture):
                    domain = move.model.variables[field.variable].domain
                    choice = Name(choice_of(f"{domain.kind.__name__} {place}"))
                    parameters[choice.name], names[choice_of(field.variable)] = domain, choice
                    own.append(choice)
                else:
                    own.append(field and substituted(field, move.names))
            values.append(own)
            written = move.effect.updates.items()
            updates.append({str(*names_in(names[n])): substituted(x, names) for n, x in written})
        step = step._replace(parameters=parameters)
        agree = self._agreement(step, symbol, left, right, values)
        step = step._replace(condition=all_of([step.condition, agree]))
        if not self._is_possible(step.condition, tuple(parameters.items())):
            return
        for name in self._shared:
            if (ours := updates[0].get(name, Name(name))) != updates[1].get(name, Name(name)):
                parted = simplified("!=", ours, updates[1].get(name, Name(name)))
                self._goal(name, step, symbol, parted)
        if (target := (left.target, right.target)) not in self._states:
            self._states[target] = len(self._states)
            self._waiting.append(target)
        self._add(
            step._replace(target=self._states[target], updates=updates[0] | updates[1]), symbol
        )

    def _agreement(
        self,
        step: SymbolicTransition,
        symbol: str,
        left: _Move,
        right: _Move,
        values: list[list[Expression | None]],
    ) -> Expression:
        """When a reply fits both. It adds the goals for when one fits only one of them."""
        if left.shape() != right.shape():
            self._goal(_DIFFERS, step, symbol, TRUE)
            return TRUE if None in (left.shape(), right.shape()) else FALSE
        domains = self._domains | dict(step.parameters)
        fixed, chosen, is_looser = list[Expression](), list[Expression](), False
        for ours, theirs in zip(*values, strict=True):
            if ours is None or theirs is None or ours == theirs:
                is_looser |= ours != theirs
                continue
            texts = (
                simplified("str", x) if kind_of(x, domains) is int else x for x in (ours, theirs)
            )
            sides = (
                [ours, theirs] if kind_of(ours, domains) is kind_of(theirs, domains) else [*texts]
            )
            if len({kind_of(each, domains) for each in sides}) > 1:
                raise LimitError("the values in a reply differ in type")
            has_choice = any(map(is_choice, names_in(*sides)))
            (chosen if has_choice else fixed).append(simplified("==", *sides))
        self._goal(_DIFFERS, step, symbol, negated(all_of(fixed)))
        self._goal(_DIFFERS, step, symbol, all_of(fixed) if is_looser or chosen else FALSE)
        return all_of([*fixed, *chosen])

    def _goal(self, about: str, step: SymbolicTransition, symbol: str, holds: Expression) -> None:
        """It gets a transition of its own, which leads nowhere new."""
        condition = all_of([step.condition, holds])
        if self._is_possible(condition, tuple(step.parameters.items())):
            self.goals.append(Goal(about, ((len(self._transitions), TRUE),)))
            self._add(step._replace(condition=condition), symbol)

    def _add(self, step: SymbolicTransition, symbol: str) -> None:
        self._transitions.append(step)
        self._inputs.append(symbol)

    def _asked(self, condition: Expression, parameters: tuple[tuple[str, Domain], ...]) -> bool:
        if condition in (TRUE, FALSE):
            return condition == TRUE
        return self._solver.may_hold(condition, self._domains | dict(parameters))
