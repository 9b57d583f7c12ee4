"""Proving a property of a model with data: breaking it is a goal, which may be unreachable."""

from collections.abc import Container, Iterator
from dataclasses import replace
from typing import NamedTuple

from statewalk.covering.goals import CoverageTask, Goal
from statewalk.covering.shortest import shortest_feasible_paths
from statewalk.covering.survey import Survey
from statewalk.model.captures import is_choice
from statewalk.model.data_model import DataModel
from statewalk.model.effects import Variable
from statewalk.model.effort import Effort
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.text import value_text
from statewalk.model.expressions.tree import FALSE, TRUE, Expression, Name, all_of, apply, negated
from statewalk.model.semantics import Action, Expected, written
from statewalk.model.words import listed
from statewalk.semantics.data.patterns import Replies
from statewalk.semantics.data.slicing import SymbolicTransition
from statewalk.validation.properties.names import in_state
from statewalk.validation.properties.notation import MEMORY, Invariant, Observer, events_of
from statewalk.validation.properties.search import UNFORESEEN, Decision, Trace, replies_to_try


class _Origin(NamedTuple):
    transition: int
    reply: str


def solved(
    model: DataModel, claim: Invariant | Observer, effort: Effort, timers: Container[str] | None
) -> Decision:
    """A trace is only a likely one: each value in a reply is taken to be anything at all.

    The system may choose any value, so a proof on stand-ins is followed by one without them.
    """
    model = model.with_control(replace(model.control, final=()))
    answer = _solved(model, claim, effort, timers)
    if not model.stand_ins:
        return answer
    free = _solved(model.with_free_choices(), claim, effort, timers)
    if answer.holds is not False:
        return free
    # A trace that a test can force is worth more than a shorter one that needs a chance choice.
    is_as_short = free.holds is False and len(free.trace.actions) == len(answer.trace.actions)
    return answer._replace(is_shortest=is_as_short and free.is_shortest)


def _solved(
    model: DataModel, claim: Invariant | Observer, effort: Effort, timers: Container[str] | None
) -> Decision:
    task, origins = CoverageTask(model), list[_Origin]()
    ways: list[tuple[int, Expression]] = []
    own, task.transitions = task.transitions, []
    for number, transition in enumerate(map(_with_real_choices, own)):
        try:
            effects = dict(_effects(model, number, claim, timers))
        except _TooVagueError:
            return Decision(None)
        for (breaks, memory), reply in effects.items():
            ways.append((len(origins), breaks))
            origins.append(_Origin(number, reply))
            updates = {**transition.updates, **({} if memory == MEMORY else {MEMORY.name: memory})}
            task.transitions.append(transition._replace(updates=updates))
    if isinstance(claim, Observer):
        task.history[MEMORY.name] = Variable(Domain(int, 0, claim.most), 0)
    else:
        for state, name in enumerate(model.states):  # a step that stays, to look at the values
            ways.append((len(task.transitions), negated(in_state(claim.condition, (name,)))))
            task.transitions.append(SymbolicTransition(state, state, {}, TRUE, {}))
    task.goals.append(Goal("", tuple(each for each in ways if each[1] != FALSE)))
    survey = Survey(task, effort).settle()
    if survey.unreachable:
        return Decision(True, "by the solver, at any depth and for any values")
    if survey.undecided:
        return Decision(
            None, survey.undecided[0].replace("no path was", "no trace to break it was")
        )
    path, is_shortest = shortest_feasible_paths(survey, None)[0]
    actions, replies, choices = [], [], list[str]()
    for taken, values in (edge.action for edge in path if edge.action.transition < len(origins)):
        transition, reply = origins[taken]
        args = dict(zip(model.parameters_of(transition), values, strict=True))
        kept = task.transitions[taken].updates
        choices += (
            f"{n[1:]} = {value_text(x)}" for n, x in args.items() if n[1:] in kept and is_choice(n)
        )
        args = {n: model.stand_ins.get(x, x) for n, x in args.items() if not is_choice(n)}
        actions.append(Action(model.input_of(transition), args))
        replies.append(reply)
    ending = f"that is if the system chooses {listed(choices, most=8)}" * bool(choices)
    is_forced = not model.free_choices
    if not is_forced and _reads_values(claim):
        return Decision(None, f"it may be broken, and {ending}")
    return Decision(False, "", Trace(actions, replies, ending), is_shortest, is_forced)


def _with_real_choices(transition: SymbolicTransition) -> SymbolicTransition:
    """No reply can give the model an empty text."""
    texts = (
        n for n, domain in transition.parameters.items() if is_choice(n) and domain.kind is str
    )
    given = (apply("!=", Name(name), "") for name in texts)
    return transition._replace(condition=all_of([transition.condition, *given]))


class _TooVagueError(Exception):
    """A wildcard may fit the values in a reply in ways that cannot be listed."""


def _effects(
    model: DataModel, transition: int, claim: Invariant | Observer, timers: Container[str] | None
) -> Iterator[tuple[tuple[Expression, Expression], str]]:
    """When it breaks the rule and what is remembered, for each reply that it may give."""
    expected, symbol = _outline(model, transition), model.input_of(transition)
    if isinstance(claim, Invariant) or (expected is None and symbol in (timers or ())):
        yield (FALSE, MEMORY), written(expected) or UNFORESEEN
        return
    replies, whole = replies_to_try(expected, claim.outputs)
    if not whole:
        raise _TooVagueError
    state = model.states[model.control.source[transition]]
    for reply in reversed(replies):
        breaks, memory = claim.effect(events_of(symbol, reply, timers))
        yield (in_state(breaks, (state,)), in_state(memory, (state,))), reply


def _outline(model: DataModel, transition: int) -> Expected:
    """The output with every value left open."""
    replies = model.effects[transition].replies
    if replies is None or not any(each.fields for each in replies):
        return model.control.output_of(transition)
    return Replies(tuple((name, (None,) * len(fields)) for name, fields in replies))


def _reads_values(claim: Invariant | Observer) -> bool:
    """Whether the rule turns on values in replies, which this module does not follow."""
    return isinstance(claim, Observer) and any("(" in each.text for each in claim.outputs)
