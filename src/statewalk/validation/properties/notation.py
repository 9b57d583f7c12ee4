"""Reading a property. Each rule about order becomes an observer, which remembers one number."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from statewalk.model.errors import ModelError, did_you_mean
from statewalk.model.expressions.evaluate import substituted
from statewalk.model.expressions.parse import parse_expression
from statewalk.model.expressions.tree import FALSE, TRUE, Constant, Expression, Name, any_of
from statewalk.model.outputs import QUIET
from statewalk.model.properties import Property
from statewalk.model.times import WAIT
from statewalk.semantics.timed.steps import THEN
from statewalk.validation.properties.names import Names
from statewalk.validation.properties.steps import (
    StepPattern,
    Steps,
    Wildcard,
    masked,
    options,
    output_of,
    steps_of,
)

MEMORY = Name("the rule's memory")
MAX_CHARACTERS, MAX_STEPS = 1_000, 10_000

_WINDOW = r"(?: (?P<right>right )?after (?P<y>.+?)(?: until (?P<z>.+))?)"
_FORMS = {
    "reachable": r"(?P<x>.+?) (?:stays|is always) reachable",
    "before": r"(?i:never|no) (?P<x>.+?) before (?P<y>.+)",
    "never": rf"(?i:never|no) (?P<x>.+?){_WINDOW}?",
    "only": rf"(?P<x>.+?) only{_WINDOW}",
    "gives": rf"(?P<x>.+?) (?:always gives|is always answered by) (?P<gives>.+?){_WINDOW}?",
    "followed": r"(?P<x>.+?) is always followed by (?P<y>.+?)"
    r"(?: within (?P<steps>\d{1,9}) steps?)?(?: before (?P<z>.+))?",
}
_HINT = """A rule has one of these forms, where A, B and C are steps such as DATA or DATA/354:
  never A [after B [until C]]
  A only after B [until C]
  INPUT always gives OUTPUT [after B [until C]]
  A is always followed by B within N steps, or before C
  STATE stays reachable, or: a final state stays reachable"""


class Invariant(NamedTuple):
    condition: Expression


class StaysReachable(NamedTuple):
    states: frozenset[str]


@dataclass(frozen=True)
class Observer:
    """Two expressions say what a step does. `x`, `y` and `z` are whether it is one of the `steps`.

    The memory `m` starts at 0.
    """

    steps: tuple[Steps, Steps, Steps]
    breaks: str = "x"
    remembers: str = "0"
    most: int = 1
    """The memory's largest value."""
    premises: Sequence[Steps] = ()
    """Steps without which the rule would hold for nothing."""

    @staticmethod
    def forbidding(steps: Steps) -> "Observer":
        return Observer((steps, Steps(), Steps()))

    @cached_property
    def outputs(self) -> list[Wildcard]:
        return [output for each in self.patterns for output in each.outputs]

    @cached_property
    def conditions(self) -> list[Expression]:
        return [x for each in self.patterns for x in each.inputs.values() if x != TRUE]

    def effect(self, events: Sequence[tuple[str, str]]) -> tuple[Expression, Expression]:
        """When these inputs with their outputs break the rule, and what it remembers after them."""
        broken: Expression = FALSE
        memory: Expression = MEMORY
        for symbol, output in events:
            known = dict(zip("xyz", (x.holds(symbol, output) for x in self.steps), strict=True))
            breaks, memory = (substituted(x, known | {"m": memory}) for x in self._expressions)
            broken = any_of([broken, breaks])
        return broken, Constant(0) if broken == TRUE else memory

    @cached_property
    def _expressions(self) -> tuple[Expression, Expression]:
        return parse_expression(self.breaks), parse_expression(self.remembers)

    @cached_property
    def patterns(self) -> list[StepPattern]:
        return [pattern for each in self.steps for pattern in each.patterns]


Claim: TypeAlias = Invariant | StaysReachable | Observer


def events_of(symbol: str, output: str, waits: Container[str] | None) -> list[tuple[str, str]]:
    """With timers, each unprompted output is a step of its own, and a silent wait is none."""
    if waits is None:
        return [(symbol, output)]
    replies = output.split(THEN)
    own = [] if symbol in waits else [(symbol, replies.pop(0))]
    return own + [(WAIT, each) for each in replies if each != QUIET]


def claim_of(stated: Property, names: Names) -> Claim:
    """Raises `ModelError` if it cannot be read, or names what the model lacks."""
    if stated.kind == "invariant":
        return Invariant(names.condition(stated.text))
    if len(text := stated.text.strip()) > MAX_CHARACTERS:
        raise ModelError(f"it is past the limit of {MAX_CHARACTERS:,} characters")
    text = re.sub(r"\s+", " ", text.translate({0x201C: '"', 0x201D: '"'}))
    for form, pattern in _FORMS.items():
        if found := re.fullmatch(pattern, masked(text)):
            given = {key: text[slice(*found.span(key))] for key in found.groupdict() if found[key]}
            return (
                _reachable(given["x"], names) if form == "reachable" else _rule(form, given, names)
            )
    raise ModelError("it has none of the forms of a rule", hint=_HINT)


def _reachable(text: str, names: Names) -> StaysReachable:
    if re.fullmatch("(?i)(a|the) final state", text):
        if not names.final:
            raise ModelError("the model has no final states", hint="Name a state in the rule.")
        return StaysReachable(frozenset(names.final))
    wanted = list(map(Wildcard, options(text)))
    for each in (each for each in wanted if not any(map(each.fits, names.states))):
        hint = did_you_mean(each.text, names.states)
        raise ModelError(f"the model has no state {each.text!r}", hint=hint)
    return StaysReachable(frozenset(x for each in wanted for x in filter(each.fits, names.states)))


def _rule(form: str, given: dict[str, str], names: Names) -> Observer:
    x, y, z = steps = tuple(steps_of(given.get(key), names) for key in "xyz")
    rule = Observer(
        (x, y, z), remembers="1 if y else 0 if z else m", premises=[x, *[y] * bool(y.text)]
    )
    if "right" in given:
        if z.text:
            raise ModelError("`until` does not go with `right after`", hint="Leave one out.")
        rule = replace(rule, remembers="1 if y else 0")
    if form == "followed":
        return _followed(rule, given.get("steps"))
    if form in ("only", "before"):
        return replace(rule, breaks="x and m == 0", premises=[x])
    if form == "gives":
        if any(each.outputs for each in x.patterns):
            raise ModelError(
                f"`{x.text}` is not just an input", hint="Put the output after `gives`."
            )
        outputs = [output_of(each, names) for each in options(given["gives"])]
        others = Steps(
            x.text, [StepPattern(each.inputs, outputs, is_negated=True) for each in x.patterns]
        )
        rule = replace(rule, steps=(others, *steps[1:]))  # type: ignore[arg-type]
    elif not y.text:
        has_outputs = any(each.outputs for each in x.patterns)
        rule = replace(rule, premises=[x.with_any_output(f"the input of {x.text}")] * has_outputs)
    return replace(rule, breaks="x and m == 1") if y.text else rule


def _followed(rule: Observer, steps: str | None) -> Observer:
    """The memory counts the steps since the oldest `x` that still waits for its `y`."""
    rule = replace(rule, premises=rule.premises[:1])
    if steps is None:
        if not rule.steps[2].text:
            raise ModelError(
                "it does not say how soon, and a test may put off any step for ever",
                hint="End it with `within N steps`, or with `before` and a step.",
            )
        return replace(rule, breaks="m == 1 and z and not y", remembers="0 if y else 1 if x else m")
    if not 1 <= (most := int(steps)) <= MAX_STEPS:
        raise ModelError(f"the number of steps must be from 1 to {MAX_STEPS:,}")
    return replace(
        rule,
        breaks=f"not y and (m == {most} or (m > 0 and z))",
        remembers=f"0 if y or (m == 0 and not x) else min(m + 1, {most})",
        most=most,
    )
