"""What `check` looks for in a model with data."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from statewalk.algorithms.smt import Answer, Solver, term
from statewalk.covering.choices import GoalStatus
from statewalk.covering.fixed_tests import overlap_text, witness_text
from statewalk.covering.goals import CoverageTask, Goal, transition_goals
from statewalk.covering.survey import Survey
from statewalk.model.all_products import with_choice_of_product
from statewalk.model.data_model import DataModel
from statewalk.model.expressions.evaluate import defined
from statewalk.model.expressions.tree import (
    TRUE,
    Expression,
    all_of,
    negated,
)
from statewalk.model.words import listed
from statewalk.semantics.data.sliced import SOLVER_LIMIT
from statewalk.validation.problems import Problem


class _Suspicion(NamedTuple):
    """Something wrong that happens where a condition holds, if a path leads there."""

    transitions: tuple[int, ...]
    condition: Expression
    harm: str = ""
    """What goes wrong in one transition. Empty for two that overlap."""


def data_problems(model: DataModel) -> list[Problem]:
    """Mistakes in expressions or, if there are none, what is wrong with the guards."""
    if model.errors:
        return [Problem.of_error("expression", each) for each in model.errors]
    model = replace(model, control=replace(model.control, final=()))
    model = with_choice_of_product(model) if model.features else model
    return [*_dead_transitions(model), *_clashes(model)]


def _dead_transitions(model: DataModel) -> Iterator[Problem]:
    if all(effect.condition == TRUE for effect in model.effects):
        return
    task = CoverageTask(model)
    task.goals += transition_goals(task)
    survey = Survey(task, "low").settle()
    status = GoalStatus(survey)
    reasons = status.reasons()
    entered = survey.system.distances([survey.system.initial])
    for number, goal in enumerate(task.goals):
        where = model.origin.of_transition(number)
        if goal.optional or entered[task.transitions[number].source] is None:
            continue  # the state is reported, once
        if why := reasons.get(number):
            yield Problem("dead", f"{goal.id} can never be taken: {why}", where)
        elif number in status.by_chance:
            why = status.undecided[number]
            yield Problem("undecided", f"{goal.id} may never be taken, as {why}", where, "note")
        elif why := status.undecided.get(number):
            hint = "`generate --effort high` searches further."
            yield Problem("undecided", f"{goal.id} may be dead: {why}", where, "note", hint)


def _clashes(model: DataModel) -> Iterator[Problem]:
    """Each suspicion becomes a transition of its own, which leads nowhere new, and a goal."""
    if not (suspicions := list(_suspicions(model))):
        return
    task = CoverageTask(model)
    for suspicion in suspicions:
        transition = task.transitions[suspicion.transitions[0]]
        task.goals.append(Goal("", ((len(task.transitions), TRUE),)))
        task.transitions.append(
            transition._replace(target=transition.source, condition=suspicion.condition, updates={})
        )
    status = GoalStatus(Survey(task, "low").settle())
    for number, suspicion in enumerate(suspicions):
        if number not in status.unreachable:
            yield _problem(status, number, suspicion)


def _suspicions(model: DataModel) -> Iterator[_Suspicion]:
    effects, solver = model.effects, Solver(SOLVER_LIMIT)
    for (_, symbol), transitions in model.choices.items():
        written = [each for each in transitions if not model.rules[each].otherwise]
        suspicions = [
            _Suspicion(pair, all_of(effects[each].condition for each in pair))
            for pair in combinations(written, 2)
        ]
        for transition in written:
            so_far = [effects[transition].guard]
            safe = defined(model.scope(symbol).resolved(model.rules[transition].guard))
            if safe != TRUE:
                suspicions.append(
                    _Suspicion((transition,), negated(safe), "its guard divides by zero")
                )
            for precondition, harm in effects[transition].preconditions:
                suspicions.append(
                    _Suspicion((transition,), all_of([*so_far, negated(precondition)]), harm)
                )
                so_far.append(precondition)
        if suspicions:
            with solver.assuming():
                solver.declare(model.domains(symbol))
                yield from [
                    s
                    for s in suspicions
                    if solver.possible(term(s.condition)) is not Answer.IMPOSSIBLE
                ]


def _problem(status: GoalStatus, goal: int, suspicion: _Suspicion) -> Problem:
    survey, path = status.planned, status.planned.paths.get(goal)
    model, first = survey.task.model, suspicion.transitions[0]
    values, way = {}, ", if a path leads there, which is undecided"
    if path:
        *before, last = path
        values = dict(zip(survey.system.variables, survey.graph.values[last.source], strict=True))
        values |= zip(model.parameters_of(first), last.action.args, strict=True)
        values = {name: model.stand_ins.get(value, value) for name, value in values.items()}
        inputs = [model.input_of(edge.action.transition) for edge in before]
        way = f", after {listed(inputs, most=8)}" if inputs else ", right at the start"
    elif goal in status.by_chance:
        way = f", if the system happens to choose {status.choices_for(goal)}"
    where = model.origin.of_transition(suspicion.transitions[-1])
    if not suspicion.harm:
        message = overlap_text(model, suspicion.transitions, values) + way
        hint = "Make their guards disjoint, unless the system may take either."
        return Problem("overlap" if path else "possible-overlap", message, where, "warning", hint)
    when = witness_text([suspicion.condition], values)
    return Problem(
        "undefined",
        f"in {model.transition_id(first)}, {suspicion.harm}{when}{way}",
        where,
        "warning" if path or goal in status.by_chance else "note",
        "Such a step is never tested. Say in a guard what should happen.",
    )
