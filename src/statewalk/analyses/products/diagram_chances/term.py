"""A diagram as a term, for the methods that walk the operational semantics."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from statewalk.analyses.products.diagram_chances.draws import Draws
from statewalk.analyses.products.diagram_chances.picks import TOP, Pick, weight_within
from statewalk.analyses.products.rules import FeatureRules
from statewalk.analyses.products.terms import (
    OK,
    Choice,
    Guard,
    Prefix,
    Requires,
    Term,
    all_of,
    constrained,
)


def term_of(draws: Draws, valid: FeatureRules) -> Term:
    """It has every valid product with its probability, and loses most others on the way.

    A rule that is no plain clause over features is left for the caller to check.
    """
    terms: dict[int, Term] = {}
    for feature in reversed(range(len(draws.picks))):  # children are numbered after parents
        terms[feature] = all_of([_pick_term(pick, terms) for pick in draws.picks[feature]])
    return constrained([*_requirements(draws), *_guards(draws, valid)], terms[TOP])


def _pick_term(pick: Pick, terms: dict[int, Term]) -> Term:
    children, weights = list(pick.weights), list(pick.weights.values())

    @cache
    def among(start: int, end: int, least: int, most: int) -> tuple[Decimal, Term]:
        """The weight and the term of taking `least` to `most` of a stretch of the children."""
        if not (weight := weight_within(weights[start:end], least, most)) or not most:
            return weight, OK
        if end - start == 1:
            return weight, Prefix(
                children[start], terms[children[start]], weights[start][1] / weight
            )
        middle, options = (start + end) // 2, []
        for first, last in _counts(middle - start, end - middle, least, most):
            share, left = among(start, middle, first, last)
            other, right = among(middle, end, max(least - first, 0), min(most - last, end - middle))
            options.append((share * other / weight, all_of([left, right])))
        return weight, Choice(tuple(option for option in options if option[0]))

    return among(0, len(children), pick.least, pick.most)[1]


def _counts(left: int, right: int, least: int, most: int) -> list[tuple[int, int]]:
    """Ranges of how many the left half takes. Those that leave the right half free are one."""
    free = range(least, min(most - right, left) + 1)
    possible = range(max(least - right, 0), min(most, left) + 1)
    alone = [(count, count) for count in possible if count not in free]
    return [*alone, (free[0], free[-1])] if free else alone


def _requirements(draws: Draws) -> Iterator[Requires]:
    """Innermost first, so that each rule sees what those before it add."""
    for component in draws.components:
        first, *others = sorted(component.members)
        if first in draws.addable:
            yield from (Requires(feature, first) for feature in (*component.bringers, *others))
        yield from (Requires(first or None, other) for other in others if other in draws.addable)


def _guards(draws: Draws, valid: FeatureRules) -> Iterator[Guard]:
    """Those clauses that neither the draw nor what it brings is sure to keep."""
    for rule in valid.rules:
        for clause in map(sorted, map(set, rule.clauses)):
            if max(map(abs, clause)) > len(draws.model.features):
                continue
            if len(clause) == 2 and clause[0] < 0 and clause[1] in draws.brings[-clause[0]]:
                continue
            of_group = isinstance(rule.meaning, str)
            if not (of_group and draws.addable.isdisjoint(map(abs, clause))):
                yield Guard(tuple(clause))
