"""A quick bound on the probability of any product of a term."""

from decimal import Decimal

from statewalk.analyses.products.terms import (
    CERTAIN,
    END,
    Both,
    Choice,
    Constrained,
    Prefix,
    Requires,
    Term,
    subterms,
)


def highest_chance(term: Term) -> Decimal:
    return _bound(term, _uncertain_origin(term))


def _uncertain_origin(term: Term) -> set[int]:
    """The features that a product may have got in more than one way."""
    seen, several = set[int](), set[int]()
    for part in subterms(term):
        if isinstance(part, Prefix):
            (several if part.feature in seen else seen).add(part.feature)
        elif isinstance(part, Constrained):
            several |= {rule.needed for rule in part.rules if isinstance(rule, Requires)}
    return several


def _bound(term: Term, uncertain: set[int]) -> Decimal:
    """No product is likelier: take the best way at a choice that shows, and all at the others."""
    match term:
        case Prefix(feature, rest, probability):
            ways = probability * _bound(rest, uncertain), 1 - probability
            return ways[0] + ways[1] if feature in uncertain else max(ways)
        case Choice(options):
            best = hidden = Decimal(0)
            for share, option in options:
                chance = share * _bound(option, uncertain)
                shows = isinstance(option, Prefix) and option.feature not in uncertain
                if shows and END not in option.offers:
                    best = max(best, chance)
                else:
                    hidden += chance
            return max(best, hidden)
        case Both(left, right):
            return _bound(left, uncertain) * _bound(right, uncertain)
        case Constrained(body=body):
            return _bound(body, uncertain)
    return CERTAIN
