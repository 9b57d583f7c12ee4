"""What a suite can be asked to cover. A goal is a transition taken while a predicate holds."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from statewalk.covering.summary import pair_id
from statewalk.model.data_model import DataModel
from statewalk.model.effects import Variable
from statewalk.model.errors import Location, ModelError, OptionError, StatewalkError, did_you_mean
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import (
    false_if_undefined,
    simplified,
    substituted,
)
from statewalk.model.expressions.linear import (
    comparisons,
    gap,
    in_lowest_terms,
    kind_of,
    linear,
    weighted_sum,
)
from statewalk.model.expressions.parse import parse_expression
from statewalk.model.expressions.scope import Scope
from statewalk.model.expressions.text import text_of
from statewalk.model.expressions.tree import (
    FALSE,
    TRUE,
    Apply,
    Constant,
    Expression,
    Name,
    all_of,
    any_of,
    apply,
    names_in,
    negated,
)
from statewalk.semantics.data.slicing import (
    SymbolicTransition,
    TransitionSystem,
    sliced,
    transitions_of,
)

START = -1
"""In place of a transition's number: the variable still has its initial value."""


_STATE = "the state"


Disjuncts: TypeAlias = tuple[tuple[int, Expression], ...]


class Goal(NamedTuple):
    id: str
    disjuncts: Disjuncts
    """Taking any one of these transitions, with its predicate true beforehand, meets the goal."""
    context: str = ""
    """In words, what the conditions ask of history variables: "right after insert"."""
    optional: bool = False
    """The user did not write it, so it goes unmentioned if it is out of reach."""
    free_disjuncts: Disjuncts | None = None
    """Its `disjuncts` when the system's choices are free, if they read the value being chosen."""

    @property
    def transitions(self) -> list[int]:
        """Those that can meet it."""
        return [transition for transition, _ in self.disjuncts]


@dataclass
class CoverageTask:
    """A model with goals, and the history variables that let goals speak of the past."""

    model: DataModel
    goals: list[Goal] = field(default_factory=list)
    history: dict[str, Variable] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.transitions: list[SymbolicTransition] = transitions_of(self.model)

    def remember(self, name: str, start: Variable, updates: Mapping[int, Expression]) -> Name:
        """Add a history variable. Its name has a space, so that it is no name of the user's."""
        self.history[name] = start
        for number, value in updates.items():
            transition = self.transitions[number]
            self.transitions[number] = transition._replace(
                updates={**transition.updates, name: value}
            )
        return Name(name)

    def then_final(self, goal: Goal) -> "CoverageTask":
        """The one goal of entering a final state, on or after meeting this one."""
        whole = CoverageTask(self.model, history=dict(self.history))
        whole.transitions = list(self.transitions)
        met = {number: any_of([Name("was met"), when]) for number, when in goal.disjuncts}
        before = whole.remember("was met", Variable(Domain(bool), False), met)
        final = self.model.control.final
        ends = (number for number, each in enumerate(self.transitions) if each.target in final)
        whole.goals.append(Goal(goal.id, tuple((n, met.get(n, before)) for n in ends)))
        return whole

    def with_free_choices(self, goals: Iterable[int]) -> "CoverageTask":
        """Some of the goals, in the model where the system may choose any value."""
        kept = (self.goals[number] for number in goals)
        free = CoverageTask(
            self.model.with_free_choices(),
            [each._replace(disjuncts=each.free_disjuncts or each.disjuncts) for each in kept],
            dict(self.history),
        )
        free.transitions = [
            transition._replace(updates={**own.updates, **transition.updates})
            for own, transition in zip(self.transitions, free.transitions, strict=False)
        ] + self.transitions[len(free.transitions) :]
        return free

    def system(self) -> TransitionSystem:
        observed = (each for goal in self.goals for each in goal.disjuncts)
        return sliced(self.model, observed, transitions=self.transitions, history=self.history)


def transition_goals(task: CoverageTask) -> Iterator[Goal]:
    for number, rule in enumerate(task.model.rules):
        yield Goal(task.model.transition_id(number), ((number, TRUE),), optional=rule.otherwise)


def _state_goals(task: CoverageTask) -> Iterator[Goal]:
    ways: list[list[int]] = [[] for _ in task.model.states]
    for number, transition in enumerate(task.transitions):
        ways[transition.target].append(number)
        if transition.source == task.model.control.initial != transition.target:
            ways[transition.source].append(number)
    for name, numbers in zip(task.model.states, ways, strict=True):
        yield Goal(name, tuple((number, TRUE) for number in numbers))


def _requirement_goals(task: CoverageTask) -> Iterator[Goal]:
    tagged: dict[str, list[int]] = {}
    for number, tags in sorted(task.model.control.tags.items()):
        for tag in tags:
            tagged.setdefault(tag, []).append(number)
    for tag, numbers in tagged.items():
        yield Goal(tag, tuple((number, TRUE) for number in numbers))


def _pair_goals(task: CoverageTask) -> Iterator[Goal]:
    model, numbers = task.model, range(len(task.transitions))
    start = Variable(Domain(int), START)
    last = task.remember("last move", start, {number: Constant(number) for number in numbers})
    leaving: list[list[int]] = [[] for _ in model.states]
    for number in numbers:
        leaving[task.transitions[number].source].append(number)
    for first in numbers:
        for second in leaving[task.transitions[first].target]:
            yield Goal(
                pair_id(model.transition_id(first), model.transition_id(second)),
                ((second, apply("==", last, first)),),
                f"right after {model.transition_id(first)}",
                optional=model.rules[first].otherwise or model.rules[second].otherwise,
            )


def _definition_use_goals(task: CoverageTask) -> Iterator[Goal]:
    model = task.model
    reads = [names_in(each.guard, *each.updates.values(), *each.shown) for each in model.effects]
    for variable in model.variables:
        writers = {n: Constant(n) for n, e in enumerate(model.effects) if variable in e.updates}
        writer = task.remember(f"writer of {variable}", Variable(Domain(int), START), writers)
        reaching = reaching_definitions(model, variable)
        for use, transition in enumerate(task.transitions):
            for definition in sorted(reaching[transition.source]) if variable in reads[use] else ():
                source = "start" if definition == START else model.transition_id(definition)
                yield Goal(
                    f"{variable} from {source} to {model.transition_id(use)}",
                    ((use, apply("==", writer, definition)),),
                    f"while {variable} has its value from {source}",
                    optional=model.rules[use].otherwise,
                )


def reaching_definitions(model: DataModel, variable: str) -> list[set[int]]:
    """For each state, the transitions that can have been the last to assign it, guards aside."""
    control, effects = model.control, model.effects
    order, starts = (each.tolist() for each in control.outgoing)
    targets = control.target.tolist()
    reaching: list[set[int]] = [set() for _ in control.states]
    waiting = [(control.initial, START)]
    while waiting:
        state, definition = waiting.pop()
        if definition not in reaching[state]:
            reaching[state].add(definition)
            for number in order[starts[state] : starts[state + 1]]:
                assigns = variable in effects[number].updates
                waiting.append((targets[number], number if assigns else definition))
    return reaching


def _boundary_goals(task: CoverageTask) -> Iterator[Goal]:
    """Each comparison at its boundary, while the rest of its guard leaves the decision to it."""
    model = task.model
    for (_, symbol), siblings in model.choices.items():
        for number in (each for each in siblings if not model.rules[each].otherwise):
            guard = model.scope(symbol).resolved(model.rules[number].guard)
            found: dict[str, list[Expression]] = {}
            for comparison in comparisons(guard):
                decides = _decides(comparison, guard)
                for boundary in _boundary_cases(comparison, model.domains(symbol), model.opaque):
                    condition = false_if_undefined(all_of([boundary, decides]))
                    found.setdefault(text_of(boundary), []).append(condition)
            for text, conditions in found.items():
                disjuncts = tuple((sibling, any_of(conditions)) for sibling in siblings)
                yield Goal(f"{model.transition_id(number)}: {text}", disjuncts)


def _boundary_cases(
    comparison: Apply, domains: Mapping[str, Domain], opaque: Collection[str]
) -> list[Expression]:
    left, right = comparison.operands
    if kind_of(left, domains) is not int or any(name in opaque for name in names_in(comparison)):
        return [apply("==", left, right), apply("!=", left, right)]
    if (form := linear(gap(comparison))) and form.weights:
        weights, divisor = in_lowest_terms(form.weights)
        if abs(divisor) > 1:  # the two sides may never be equal, or one apart
            middle, remainder = divmod(-form.constant, divisor)
            offsets = (0, 1) if remainder else (-1, 0, 1)
            return [apply("==", weighted_sum(weights), middle + each) for each in offsets]
    below, above = (simplified(sign, right, Constant(1)) for sign in "-+")
    return [apply("==", left, side) for side in (below, right, above)]


def _decides(comparison: Expression, condition: Expression) -> Expression:
    """When the condition's value depends on the comparison, which is somewhere inside it."""
    if condition == comparison or not isinstance(condition, Apply):
        return TRUE if condition == comparison else FALSE
    ways = []
    for index, operand in enumerate(condition.operands):
        if (inner := _decides(comparison, operand)) != FALSE:
            others = condition.operands[:index] + condition.operands[index + 1 :]
            neutral = {"and": others, "or": map(negated, others)}.get(condition.operator, ())
            ways.append(all_of([*neutral, inner]))
    return any_of(ways)


class Criterion(NamedTuple):
    noun: str
    goals: Callable[[CoverageTask], Iterator[Goal]]
    needs: str


CRITERIA = {
    "transitions": Criterion("transition", transition_goals, "transitions"),
    "states": Criterion("state", _state_goals, "states"),
    "pairs": Criterion("transition pair", _pair_goals, "transition that another can follow"),
    "requirements": Criterion("requirement", _requirement_goals, "`tags` on its transitions"),
    "def-use": Criterion("definition-use pair", _definition_use_goals, "variable that is read"),
    "boundaries": Criterion("boundary value", _boundary_goals, "comparisons in its guards"),
}


def covering_task(model: DataModel, kinds: Sequence[str]) -> CoverageTask:
    task = CoverageTask(model)
    for kind in kinds:
        if not (goals := list(CRITERIA[kind].goals(task))):
            raise ModelError(
                f"--cover {kind} has nothing to cover: the model has no {CRITERIA[kind].needs}",
                where=Location(model.origin.file),
            )
        task.goals += goals
    return task


def target_task(model: DataModel, target: str) -> CoverageTask:
    """The one goal of reaching a state, a transition, or a condition on the variables."""
    task = CoverageTask(model)
    ids = [model.transition_id(number) for number in range(model.transition_count)]
    kind, _, name = target.partition(":")
    if kind not in ("state", "transition") or target in (*model.states, *ids):
        kind, name = "", target
    taking = [n for n, each in enumerate(ids) if name in (each, each.rpartition("@")[0])]
    if kind != "transition" and name in model.states:
        if taking and not kind:
            raise OptionError(
                f"{name!r} is both a state and a transition",
                hint=f"Write state:{name} or transition:{name}.",
            )
        goal = _arrival(task, apply("==", Name(_STATE), name), target)
    elif kind != "state" and taking:
        goal = Goal(target, tuple((number, TRUE) for number in taking))
    else:
        goal = _arrival(task, _condition(model, name, [*model.states, *ids]), target)
    task.goals.append(goal)
    return task


def _condition(model: DataModel, text: str, known: Sequence[str]) -> Expression:
    states = {"state": Domain(str, choices=model.states)}
    try:
        return Scope(states | model.domains(), model.constants).resolved(
            parse_expression(text), bool
        )
    except StatewalkError as error:
        if any(sign in text for sign in "=<>") and "-->" not in text:
            raise OptionError(f"--to: {error.message}", hint=error.hint) from None
        raise OptionError(
            f"--to {text!r} is no state, transition or condition of this model",
            hint=did_you_mean(text, known),
        ) from None


def _arrival(task: CoverageTask, condition: Expression, target: str) -> Goal:
    """The goal of taking a transition after which a condition holds, which may name the `state`."""
    model, condition = task.model, false_if_undefined(condition)

    def given(state: int, values: Mapping[str, Expression]) -> Expression:
        here = dict.fromkeys({_STATE, "state"} - {*model.variables}, Constant(model.states[state]))
        return substituted(condition, {**here, **values})

    starts = {name: Constant(variable.initial) for name, variable in model.variables.items()}
    if given(model.control.initial, starts) == TRUE:
        raise OptionError(f"--to {target!r} is where every test starts, so it takes no step")

    def arrivals(transitions: Iterable[SymbolicTransition]) -> Disjuncts:
        after = (given(transition.target, transition.updates) for transition in transitions)
        return tuple((number, holds) for number, holds in enumerate(after) if holds != FALSE)

    free = arrivals(transitions_of(model.with_free_choices())) if model.stand_ins else None
    return Goal(target, arrivals(task.transitions), free_disjuncts=free)
