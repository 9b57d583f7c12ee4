"""Does the model keep its invariants and rules?"""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Literal

from statewalk.model.all_products import with_choice_of_product
from statewalk.model.data_model import DataModel
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import Location, ModelError, OptionError, StatewalkError
from statewalk.model.expressions.tree import TRUE
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.product import CHOICE_OF_PRODUCT
from statewalk.model.properties import Property
from statewalk.model.suite import Test
from statewalk.model.timed_model import TimedModel
from statewalk.semantics.candidates import FEW_ARGUMENTS, MANY_ARGUMENTS, MOST_DEPTH
from statewalk.semantics.explored import ExploredModel
from statewalk.semantics.monitor import Monitor
from statewalk.validation.problems import Problem
from statewalk.validation.properties.names import Names
from statewalk.validation.properties.notation import (
    Claim,
    Invariant,
    Observer,
    StaysReachable,
    claim_of,
)
from statewalk.validation.properties.reachable import stays_reachable
from statewalk.validation.properties.search import UNFORESEEN, Decision, Search
from statewalk.validation.properties.steps import is_known

_QUICK_WORK = 2_000
"""Steps of search for each property before a run, and before the solver is asked."""
_MOST_STEPS_SHOWN = 30


@dataclass(frozen=True)
class PropertyResult:
    """What became of one invariant or rule."""

    kind: Literal["invariant", "rule"]
    text: str
    name: str
    where: Location
    status: Literal["proved", "violated", "undecided"]
    reason: str
    """How it was proved, where its trace ends, or how far the search went."""
    trace: Test | None = None
    """Steps that break it, with the replies that do."""
    shortest: bool | None = None
    test: Test | None = None
    """The trace as a test. None if it has no step, or if no test can force it."""

    def as_json(self) -> dict[str, Any]:
        facts = {key: getattr(self, key) for key in ("kind", "text", "name", "status", "reason")}
        trace = self.trace and {
            "inputs": list(self.trace.inputs),
            "args": [dict(each.args) for each in self.trace.actions()],
            "outputs": list(self.trace.outputs or ()),
        }
        return {**facts, **self.where.as_json(), "trace": trace, "shortest": self.shortest}


def checked_properties(
    model: Model, more: Sequence[Property], effort: Effort
) -> tuple[list[PropertyResult], list[Problem]]:
    """The model's own and `more`. A mistake in one of those is in the call, and is raised."""
    if _cannot_be_run(model):
        reason, every = "the model has errors", (*model.origin.properties, *more)
        return [PropertyResult(*x, "undecided", reason) for x in every], []
    names, results, problems = Names(_of_all_products(model)), [], []
    claims, mistakes = _claims(model.origin.properties, names)
    for stated in more:
        try:
            claims.append((stated, claim_of(stated, names)))
        except StatewalkError as error:
            raise OptionError(f"in {stated}: {error.message}", hint=error.hint) from None
    for stated, claim in claims:
        answer = _decided(names, claim, effort)
        where = stated.where if stated.where.line else Location(model.origin.file)
        if answer.holds is not False and (why := _vacuity(names, claim)):
            answer = answer if answer.holds else Decision(True, f"as {why}")
            problems.append(Problem("vacuous", f"{stated} holds vacuously: {why}", where))
        elif answer.holds is not False and isinstance(claim, Observer):
            for text in (each.text for each in claim.outputs if not is_known(each, names)):
                message = f"in {stated}, no output of the model fits `{text}`"
                problems.append(Problem("vacuous", message, where))
        results.append(result := _result(stated, answer, _test(names, claim, answer)))
        if answer.holds is False:
            problems.append(_violation(stated, claim, result, where))
        elif answer.holds is None:
            hint = "--effort high searches further." * (effort != "high")
            message = f"{stated} is undecided: {answer.reason}"
            problems.append(Problem("unproved", message, where, hint=hint))
    return results, [*mistakes, *problems]


def property_errors(model: Model) -> list[Problem]:
    """Those that cannot be read, or that a short search breaks. It proves nothing."""
    names = Names(_of_all_products(model))
    claims, problems = _claims(model.origin.properties, names)
    for stated, claim in claims:
        if isinstance(claim, StaysReachable):
            answer = stays_reachable(names, claim.states, _QUICK_WORK)
        else:
            answer = Search(names, claim).run(FEW_ARGUMENTS, _QUICK_WORK, MOST_DEPTH)
        if answer.holds is False:
            problems.append(_violation(stated, claim, _result(stated, answer, None), stated.where))
    return problems


def _cannot_be_run(model: Model) -> bool:
    if isinstance(model, ExploredModel):
        return model.explored.mistake is not None
    data = model.untimed if isinstance(model, TimedModel) else model
    return isinstance(data, DataModel) and bool(data.errors)


def _of_all_products(model: Model) -> Model:
    """With a first step that chooses the product, in whose state no property is looked at."""
    if not model.features:
        return model
    if isinstance(model, TimedModel):
        return replace(model, untimed=_of_all_products(model.untimed))  # type: ignore[arg-type]
    assert isinstance(model, DataModel)
    return with_choice_of_product(model)


def _claims(
    properties: Sequence[Property], names: Names
) -> tuple[list[tuple[Property, Claim]], list[Problem]]:
    claims, problems = [], []
    for stated in properties:
        try:
            claims.append((stated, claim_of(stated, names)))
        except StatewalkError as error:
            message = f"in {stated}: {error.message}"
            problems.append(Problem("property", message, stated.where, "error", error.hint))
    return claims, problems


def _decided(names: Names, claim: Claim, effort: Effort) -> Decision:
    """A table is searched to the end. Others get a short search, the solver, and a long search."""
    model = names.model
    work = by_effort(effort, low=5_000, normal=50_000, high=1_000_000)
    if isinstance(claim, StaysReachable):
        return stays_reachable(names, claim.states, inf if isinstance(model, Machine) else work)
    search, depth = Search(names, claim), MOST_DEPTH
    if isinstance(model, Machine):
        return search.run(MANY_ARGUMENTS, inf, inf)
    if _is_settled(first := search.run(MANY_ARGUMENTS, _QUICK_WORK, depth)):
        return first
    answers = [first]
    if names.semantics.timed:
        if first.holds is None and _holds_at_any_time(names, claim, effort, work):
            return Decision(True, "at whatever moments the timers expire")
    elif isinstance(model, DataModel):
        found = _solved(model, claim, effort)
        if found.holds is False and found.is_forced:
            real = search.along(found.trace.actions)
            found = real._replace(is_shortest=found.is_shortest)
        if _is_settled(found) and (found.is_forced or first.holds is None):
            return found
        answers.append(found)
    for most_arguments, novel in ((MANY_ARGUMENTS, False), (FEW_ARGUMENTS, True)):
        if all(each.holds is None for each in answers):
            answers.append(search.run(most_arguments, work, depth, novel=novel))
    if settled := [each for each in answers if each.holds is not None]:
        return min(settled, key=lambda each: (not each.is_forced, len(each.trace.actions)))
    return answers[-2]


def _is_settled(answer: Decision) -> bool:
    return answer.holds is not None and answer.is_shortest


def _solved(
    model: DataModel,
    claim: Invariant | Observer,
    effort: Effort,
    timers: Container[str] | None = None,
) -> Decision:
    from statewalk.covering.properties import solved

    return solved(model, claim, "low" if effort == "normal" else effort, timers)


def _holds_at_any_time(
    names: Names, claim: Invariant | Observer, effort: Effort, work: int
) -> bool:
    """What holds if a timer may expire at any moment holds within the real windows too."""
    search, model = Search(names, claim, at_any_time=True), names.model
    try:
        if (holds := search.run(MANY_ARGUMENTS, work, MOST_DEPTH).holds) is not None:
            return holds
    except ModelError:  # a class, in a configuration that its timers may rule out
        return False
    if isinstance(model, TimedModel) and names.data:
        return bool(_solved(names.data, claim, effort, model.windows).holds)
    return False


def _vacuity(names: Names, claim: Claim) -> str:
    """Why a property could not have been broken, whatever the order of the steps."""
    if isinstance(claim, Invariant) and claim.condition == TRUE:
        return "it is true whatever the model does"
    for steps in claim.premises if isinstance(claim, Observer) else ():
        if _decided(names, Observer.forbidding(steps), "low").holds:
            return f"{steps.text} never happens"
    return ""


def _steps_of(answer: Decision) -> Test:
    actions, replies, _ = answer.trace
    return Test.of(actions, [None if each == UNFORESEEN else each for each in replies])


def _result(stated: Property, answer: Decision, test: Test | None) -> PropertyResult:
    if answer.holds is not False:
        return PropertyResult(*stated, "proved" if answer.holds else "undecided", answer.reason)
    trace, ending = _steps_of(answer), answer.trace.ending
    return PropertyResult(*stated, "violated", ending, trace, answer.is_shortest, test)


def _test(names: Names, claim: Claim, answer: Decision) -> Test | None:
    """One that a system passes only by breaking the claim, so it states the trace's replies."""
    actions, replies, _ = answer.trace
    if not actions or not answer.is_forced or CHOICE_OF_PRODUCT in names.states:
        return None
    if isinstance(claim, Observer):
        vague = {UNFORESEEN, *(each.text for each in claim.outputs if not each.is_plain)}
        judged = {x for each in claim.patterns if each.outputs for x in each.inputs}
        if any(x.input in judged and y in vague for x, y in zip(actions, replies, strict=True)):
            return None
    monitor, trace = Monitor(names.semantics), _steps_of(answer)
    if names.semantics.structured and (own := monitor.completed(actions)).outputs:
        return own
    return None if monitor.replay(trace) else trace


def _violation(stated: Property, claim: Claim, result: PropertyResult, where: Location) -> Problem:
    assert result.trace
    steps = [f"{x}" if reply is None else f"{x}/{reply}" for x, reply in result.trace.steps()]
    if (hidden := len(steps) - _MOST_STEPS_SHOWN) > 1:
        steps[:hidden] = [f"({hidden:,} steps)"]
    how = f"by {', '.join(steps)}" if steps else "at the start"
    hints = [f"{result.reason[0].upper()}{result.reason[1:]}."] if result.reason else []
    if isinstance(claim, Observer) and claim.breaks.startswith("x"):
        action, reply = list(result.trace.steps())[-1]
        if reply and not any(each.outputs for each in claim.steps[0].patterns):
            hints.append(
                f"`{action.input}` counts whatever its reply, even a refusal. "
                f"To mean only one reply, write `{action.input}/REPLY`."
            )
    hints += ["A shorter trace may exist."] * (not result.shortest)
    return Problem("violation", f"{stated} is broken {how}", where, "error", " ".join(hints))
