"""The algebra SPLA with probabilities, and a lazy interpreter of its operational semantics.

The rules are those of Camacho et al. as given by Ibias and Llana. A term offers features, each
with a probability, until it offers `END`. The features on the way there are a product.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import TypeAlias

from statewalk.model.errors import LimitError, Location

END = 0
MAX_NESTING = 100
NEVER, CERTAIN = Decimal(0), Decimal(1)
EVEN = Decimal("0.5")
FORGIVEN = Decimal("0.01")
"""How far rounded probabilities may be from adding up."""

Offers: TypeAlias = dict[int, Decimal]
Outcomes: TypeAlias = list[tuple[Decimal, "Term"]]
Thin: TypeAlias = Callable[[Outcomes], Outcomes]
"""Applied wherever outcomes multiply. A walk keeps one of them, an enumeration all."""


def check_nesting(depth: int, where: Location) -> None:
    if depth > MAX_NESTING:
        raise LimitError(f"this is nested past the limit of {MAX_NESTING} levels", where=where)


@dataclass(frozen=True)
class Leaf:
    """`ok` has the empty product, and `nil` has none."""

    ends: bool

    @property
    def offers(self) -> Offers:
        return {END: CERTAIN} if self.ends else {}

    def after(self, feature: int, thin: Thin) -> Outcomes:
        return []


OK, NIL = Leaf(True), Leaf(False)


# A step never rebuilds a prefix or a choice, so identity compares them, without going deep.
@dataclass(frozen=True, eq=False)
class Prefix:
    """A feature and then the rest; or, for the remaining probability, neither."""

    feature: int
    rest: "Term"
    probability: Decimal = CERTAIN

    @cached_property
    def offers(self) -> Offers:
        chances = {self.feature: self.probability, END: 1 - self.probability}
        return {label: chance for label, chance in chances.items() if chance}

    def after(self, feature: int, thin: Thin) -> Outcomes:
        return [(self.probability, self.rest)] if feature == self.feature else []


@dataclass(frozen=True, eq=False)
class Choice:
    options: tuple[tuple[Decimal, "Term"], ...]

    @cached_property
    def offers(self) -> Offers:
        offers: Offers = defaultdict(Decimal)
        for share, option in self.options:
            for label, chance in option.offers.items():
                offers[label] += share * chance
        return dict(offers)

    def after(self, feature: int, thin: Thin) -> Outcomes:
        return [
            (share * chance, rest)
            for share, option in self.options
            if feature in option.offers
            for chance, rest in option.after(feature, thin)
        ]


@dataclass(frozen=True)
class Both:
    """Two terms interleaved. One that can end may drop out as the other moves."""

    left: "Term"
    right: "Term"

    @cached_property
    def offers(self) -> Offers:
        offers: Offers = defaultdict(Decimal)
        for mover, other in (self.left, self.right), (self.right, self.left):
            other_ends = other.offers.get(END, 0)
            for label, chance in mover.offers.items():
                offers[label] += chance * (other_ends + (label != END)) / 2
        return {label: chance for label, chance in offers.items() if chance}

    def after(self, feature: int, thin: Thin) -> Outcomes:
        outcomes: Outcomes = []
        for mover, other, step in (self.left, self.right, 1), (self.right, self.left, -1):
            for chance, rest in mover.after(feature, thin) if feature in mover.offers else ():
                outcomes.append((chance / 2, all_of([rest, other][::step])))
                if END in other.offers:
                    outcomes.append((chance * other.offers[END] / 2, rest))
        return thin(outcomes)


@dataclass(frozen=True)
class Requires:
    """Once `feature` has come, `needed` comes too, last if need be. With no `feature`, always."""

    feature: int | None
    needed: int


@dataclass(frozen=True)
class Guard:
    """Loses each trace whose product has none of these signed features."""

    literals: tuple[int, ...]
    text: str = field(default="", compare=False)
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Constrained:
    rules: tuple[Requires | Guard, ...]
    """The innermost first."""
    body: "Term"

    @cached_property
    def offers(self) -> Offers:
        offers = dict(self.body.offers)
        for rule in self.rules:
            if isinstance(rule, Requires):
                if rule.feature is None and END in offers:
                    offers[rule.needed] = offers.get(rule.needed, 0) + offers.pop(END)
            elif min(rule.literals) > 0:
                offers.pop(END, None)
            elif len(rule.literals) == 1:
                offers.pop(-rule.literals[0], None)
        return offers

    def after(self, feature: int, thin: Thin) -> Outcomes:
        moves = self.body.after(feature, thin) if feature in self.body.offers else []
        outcomes: list[tuple[Decimal, Term, list[Requires | Guard]]]
        outcomes = [(chance, rest, []) for chance, rest in moves]
        ends = self.body.offers.get(END)
        for rule in self.rules:
            if isinstance(rule, Guard) and rule.literals == (-feature,):
                outcomes = []
            for _, _, rules in outcomes:
                rules += _advanced(rule, feature)
            if isinstance(rule, Guard):
                ends = ends if min(rule.literals) < 0 else None
            elif rule.feature is None:
                if ends and rule.needed == feature:
                    outcomes.append((ends, OK, []))
                ends = None
        return thin([(chance, constrained(rules, rest)) for chance, rest, rules in outcomes])


Term: TypeAlias = Leaf | Prefix | Choice | Both | Constrained


def _advanced(rule: Requires | Guard, feature: int) -> list[Requires | Guard]:
    """What is left of a rule once a feature has come."""
    if isinstance(rule, Requires):
        if rule.feature == feature:
            return [Requires(None, rule.needed)]
        return [] if rule.feature is None and rule.needed == feature else [rule]
    if feature in rule.literals:
        return []
    if -feature in rule.literals:
        return [Guard(tuple(literal for literal in rule.literals if literal != -feature))]
    return [rule]


def all_of(terms: Sequence[Term]) -> Term:
    """The conjunction, bracketed evenly so that wide ones stay shallow."""
    terms = [term for term in terms if term is not OK]
    if len(terms) < 2:
        return terms[0] if terms else OK
    return Both(all_of(terms[: len(terms) // 2]), all_of(terms[len(terms) // 2 :]))


def constrained(rules: Sequence[Requires | Guard], body: Term) -> Term:
    return Constrained(tuple(rules), body) if rules else body


def subterms(term: Term) -> Iterator[Term]:
    waiting = [term]
    while waiting:
        yield (term := waiting.pop())
        match term:
            case Prefix(rest=inner) | Constrained(body=inner):
                waiting.append(inner)
            case Choice(options):
                waiting += (option for _, option in options)
            case Both(left, right):
                waiting += left, right


def shares(given: Sequence[Decimal | None]) -> list[Decimal] | None:
    """The probabilities of a choice, where those not given share what is left.

    None if they cannot add up to 1. Rounding, as in three times 0.33, is forgiven.
    """
    known, missing = sum(filter(None, given), Decimal(0)), given.count(None)
    if known > 1 if missing else abs(known - 1) > FORGIVEN:
        return None
    if missing:
        return [(1 - known) / missing if share is None else share for share in given]
    return [(share or 0) / known for share in given]
