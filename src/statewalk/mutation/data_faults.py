"""The faults of a model with data: a wrong guard, a wrong update or a wrong target."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from statewalk.model.captures import captured_by, with_free_choices
from statewalk.model.data_model import DataModel
from statewalk.model.effects import Effect, Rule, Variable, effect_of
from statewalk.model.errors import StatewalkError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.linear import normal_form
from statewalk.model.expressions.text import assignments_text, text_of
from statewalk.model.expressions.tree import (
    TRUE,
    Apply,
    Constant,
    Expression,
    Name,
    any_of,
    apply,
    negated,
)
from statewalk.model.replies import parse_replies

KINDS = ("guard", "update", "target")

_SLIPS = {
    "<": ("<=", ">"),
    "<=": ("<", "=="),
    ">": (">=", "<"),
    ">=": (">", "=="),
    "==": ("<=", ">=", "!="),
    "!=": ("<", ">", "=="),
    "and": ("or",),
    "or": ("and",),
    "+": ("-",),
    "-": ("+",),
    "*": ("+",),
    "//": ("*",),
    "%": ("//",),
    "min": ("max",),
    "max": ("min",),
}


class DataFault(NamedTuple):
    """One faulty transition. It wins wherever another is enabled too."""

    kind: str
    transition: int
    description: str
    target: int
    effects: Mapping[int, Effect]
    """The effects that differ from the model's: its own, and that of an `otherwise` beside it."""

    def with_free_choices(self) -> "DataFault":
        """The same fault of `DataModel.with_free_choices`."""
        return self._replace(effects={t: with_free_choices(e) for t, e in self.effects.items()})


def data_faults(model: DataModel, *, most: int, seed: int) -> tuple[list[DataFault], bool]:
    """The model's faults, and whether that is all of them rather than a sample of `most`."""
    in_rules = [f for t in range(model.transition_count) for f in _rule_faults(model, t)]
    others = len(model.states) - 1
    total = len(in_rules) + model.transition_count * others
    drawn = np.random.default_rng(abs(seed)).choice(total, min(total, most), replace=False)
    faults = [
        in_rules[number]
        if number < len(in_rules)
        else _target_fault(model, *divmod(number - len(in_rules), others))
        for number in sorted(drawn.tolist())
    ]
    return faults, total <= most


def _target_fault(model: DataModel, transition: int, rank: int) -> DataFault:
    target = rank + int(rank >= model.control.target[transition])
    description = f"{model.describe(transition)} goes to {model.states[target]} instead"
    return DataFault("target", transition, description, target, {})


def _rule_faults(model: DataModel, transition: int) -> Iterator[DataFault]:
    domains = model.domains(model.input_of(transition))
    seen = {_meaning(model.effects[transition], domains)}
    for kind, change, rule in _rule_slips(model.rules[transition], model.constants):
        try:
            effect = _effect(model, transition, rule, kind)
        except StatewalkError:  # such as `<` between strings
            continue
        if (meaning := _meaning(effect, domains)) not in seen:
            seen.add(meaning)
            yield DataFault(
                kind,
                transition,
                f"{model.describe(transition)} {change}",
                int(model.control.target[transition]),
                {transition: effect, **_otherwise_beside(model, transition, effect)},
            )


def _meaning(effect: Effect, domains: Mapping[str, Domain]) -> Hashable:
    """What slips share if they are one fault. The rest follows from the updates."""
    updates = ((name, normal_form(value, domains)) for name, value in effect.updates.items())
    changes = frozenset(each for each in updates if each[1] != normal_form(Name(each[0]), domains))
    return normal_form(effect.guard, domains), changes


def _rule_slips(rule: Rule, constants: Mapping[str, object]) -> Iterator[tuple[str, str, Rule]]:
    if rule.guard != TRUE:
        yield "guard", "has no guard", replace(rule, guard=TRUE)
        for guard in (negated(rule.guard), *_slips(rule.guard, constants)):
            yield "guard", f"has the guard `{text_of(guard)}`", replace(rule, guard=guard)
    for place, statement in enumerate(rule.assignments):
        before, after = rule.assignments[:place], rule.assignments[place + 1 :]
        written, value = assignments_text([statement]), statement.value
        yield "update", f"skips `{written}`", replace(rule, assignments=before + after)
        for wrong in (*_slips(value, constants), apply("+", value, 1), negated(value)):
            slip = statement._replace(value=wrong)
            change = f"does `{assignments_text([slip])}` for `{written}`"
            yield "update", change, replace(rule, assignments=(*before, slip, *after))


def _slips(expression: Expression, constants: Mapping[str, object]) -> Iterator[Expression]:
    """The expression with one operator or number wrong, or one condition forgotten."""
    match expression:
        case Constant(int(number)) if type(number) is int:
            yield from (Constant(number + 1), Constant(number - 1))
        case Name(name) if name in constants:
            yield from (apply("+", expression, 1), apply("-", expression, 1))
        case Apply(operator, operands):
            yield from (Apply(other, operands) for other in _SLIPS.get(operator, ()))
            for place, operand in enumerate(operands):
                before, after = operands[:place], operands[place + 1 :]
                if operator in ("and", "or"):
                    rest = before + after
                    yield Apply(operator, rest) if len(rest) > 1 else rest[0]
                for slip in _slips(operand, constants):
                    yield Apply(operator, (*before, slip, *after))


def _effect(model: DataModel, transition: int, rule: Rule, kind: str) -> Effect:
    right, output = model.effects[transition], model.control.output_of(transition)
    # A faulty system holds a wrong value whether or not it fits the variable's type.
    untyped = {
        name: Variable(Domain(v.domain.kind), v.initial) for name, v in model.variables.items()
    }
    replies = None if output is None else parse_replies(output)
    wrong = effect_of(rule, replies, untyped, model.scope(model.input_of(transition)))
    if kind == "guard":
        return replace(right, guard=wrong.guard)
    return Effect(
        right.guard,
        tuple(dict.fromkeys(right.preconditions + wrong.preconditions)),
        {**wrong.updates, **{name: right.updates[name] for name in captured_by(right)}},
        wrong.replies,
    )


def _otherwise_beside(model: DataModel, transition: int, wrong: Effect) -> dict[int, Effect]:
    cell = model.choices[int(model.control.source[transition]), model.input_of(transition)]
    ordinary = [other for other in cell if not model.rules[other].otherwise]
    guards = (wrong.guard if t == transition else model.effects[t].guard for t in ordinary)
    rest = negated(any_of(guards))
    return {
        t: replace(model.effects[t], guard=rest) for t in cell if t not in (*ordinary, transition)
    }
