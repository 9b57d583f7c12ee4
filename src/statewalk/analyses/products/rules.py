"""A product line as clauses, grouped into the rules that its author wrote."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple, TypeAlias

from statewalk.algorithms.cnf import Cnf
from statewalk.analyses.products.feature_model import Condition, FeatureModel, Group, Operation
from statewalk.model.words import listed

Clauses: TypeAlias = list[list[int]]

_MOST_MULTIPLIED_OUT = 400


class FeatureRule(NamedTuple):
    meaning: str | Condition
    line: int | None
    clauses: Clauses


@dataclass(frozen=True)
class FeatureRules:
    """The features are the first variables."""

    definitions: Cnf
    """Of the other variables. These rule out no product."""
    rules: list[FeatureRule]

    @cached_property
    def cnf(self) -> Cnf:
        return self.definitions.extended(clause for rule in self.rules for clause in rule.clauses)


def diagram_rules(model: FeatureModel) -> FeatureRules:
    gates, rules = Cnf(len(model.features)), []
    if model.root:
        rules.append(FeatureRule(f"{model.name(model.root)} is the root", None, [[model.root]]))
    for group in model.groups:
        rules += _group_rules(model, group, gates)
    for condition, line in model.constraints:
        rules.append(FeatureRule(condition, line, clauses_of(condition, gates)))
    return FeatureRules(gates, rules)


def _group_rules(model: FeatureModel, group: Group, gates: Cnf) -> Iterator[FeatureRule]:
    parent, children, least, most, line = group
    above = model.name(parent)
    for child in children:
        yield FeatureRule(f"{model.name(child)} needs its parent {above}", line, [[-child, parent]])
        if least == len(children):
            yield FeatureRule(
                f"{model.name(child)} is mandatory under {above}", line, [[-parent, child]]
            )
    names = listed([model.name(child) for child in children])
    if 0 < least < len(children):
        enough = children if least == 1 else gates.at_least(children, least)[-1:]
        yield FeatureRule(f"{above} needs at least {least} of {names}", line, [[-parent, *enough]])
    if most < len(children):
        yield FeatureRule(
            f"{above} allows at most {most} of {names}", line, gates.at_most(children, most)
        )


def clauses_of(condition: Condition, gates: Cnf, sign: int = 1) -> Clauses:
    """Clauses for a condition, or for its negation. Gates are added only to avoid a blow-up."""
    if isinstance(condition, int):
        return [[sign * condition]]
    operator, operands = condition
    if operator == "!":
        return clauses_of(operands[0], gates, -sign)
    if operator == "<=>":
        left, right = (_gate(clauses_of(operand, gates), gates) for operand in operands)
        return [[-left, sign * right], [left, -sign * right]]
    if operator == "=>":
        operands = Operation("!", operands[:1]), operands[1]
    if (operator == "&") == (sign > 0):
        return [clause for operand in operands for clause in clauses_of(operand, gates, sign)]
    literals = [sign * operand for operand in operands if isinstance(operand, int)]
    others = (clauses_of(each, gates, sign) for each in operands if not isinstance(each, int))
    return reduce(lambda left, right: _either(left, right, gates), others, [literals])


def _either(left: Clauses, right: Clauses, gates: Cnf) -> Clauses:
    if min(len(left), len(right)) > 1 and len(left) * len(right) > _MOST_MULTIPLIED_OUT:
        right = [[_gate(right, gates)]]
    return [first + second for first in left for second in right]


def _gate(clauses: Clauses, gates: Cnf) -> int:
    return gates.all_of([gates.any_of(clause) for clause in clauses])
