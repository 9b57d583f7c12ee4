"""The algebra SPLA as text.

term     = {rule "in"} option {"|" option}
rule     = NAME "requires" NAME | NAME "excludes" NAME | "forbid" NAME | "force" NAME
option   = [PROBABILITY ":"] sequence {"&" sequence}
sequence = "ok" | "nil" | "(" term ")" | NAME ["?" [PROBABILITY]] [attributes] [";" sequence]
"""

from collections.abc import Callable
from decimal import Decimal

from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.analyses.products.formats.draft import Draft
from statewalk.analyses.products.formats.tokens import FeatureTokens
from statewalk.analyses.products.terms import (
    CERTAIN,
    EVEN,
    NIL,
    OK,
    Choice,
    Guard,
    Prefix,
    Requires,
    Term,
    all_of,
    check_nesting,
    constrained,
    shares,
)
from statewalk.model.errors import Location, ModelError

_KEYWORDS = ("ok", "nil", "in", "requires", "excludes", "forbid", "force")


def parse_spla(text: str, file: str) -> FeatureModel:
    # Rules stand before the features that they name, so a first reading finds the features.
    draft = Draft(file)
    _Reader(text, draft, lambda _name, _line: 0).whole()
    return draft.finish(term=_Reader(text, draft, draft.number).whole())


class _Reader:
    def __init__(self, text: str, draft: Draft, look_up: Callable[[str, int], int]) -> None:
        self._tokens = FeatureTokens(text, draft.file, by_lines=False)
        self._draft, self._look_up = draft, look_up

    def whole(self) -> Term:
        term = self._term(depth=0)
        if self._tokens.next.kind != "end":
            raise self._tokens.unexpected("';', '&', '|' or the end of the file")
        return term

    def _term(self, depth: int) -> Term:
        tokens, rules = self._tokens, list[Requires | Guard]()
        while tokens.next.text in ("forbid", "force") or tokens.second in ("requires", "excludes"):
            rules.append(self._rule())
            tokens.expect("in")
        where, given, options = tokens.where, list[Decimal | None](), list[Term]()
        while not options or tokens.accept("|"):
            given.append(self._probability())
            if given[-1] is not None:
                tokens.expect(":")
            parts = [self._sequence(depth + 1)]
            while tokens.accept("&"):
                parts.append(self._sequence(depth + 1))
            options.append(all_of(parts))
        chances = shares(given)
        if chances is None or not all(chances):
            raise ModelError(
                f"the probabilities of this choice add up to {sum(filter(None, given))}",
                where=where,
                hint="They must add up to 1. Leave one out, and it gets what is left.",
            )
        body = Choice(tuple(zip(chances, options, strict=True))) if options[1:] else options[0]
        return constrained(rules[::-1], body)

    def _rule(self) -> Requires | Guard:
        tokens, line = self._tokens, self._tokens.next.line
        if tokens.accept("force"):
            return Requires(None, self._look_up(self._name(), line))
        if tokens.accept("forbid"):
            name = self._name()
            return Guard((-self._look_up(name, line),), f"forbid {name}", line)
        name, verb, other = self._name(), tokens.take().text, self._name()
        if name == other:
            raise ModelError(f"{name!r} {verb} itself", where=Location(tokens.file, line))
        first, second = self._look_up(name, line), self._look_up(other, line)
        if verb == "requires":
            return Requires(first, second)
        return Guard((-first, -second), f"{name} excludes {other}", line)

    def _sequence(self, depth: int) -> Term:
        tokens = self._tokens
        check_nesting(depth, tokens.where)
        if tokens.next.text in ("ok", "nil"):
            return OK if tokens.take().text == "ok" else NIL
        if tokens.accept("("):
            term = self._term(depth)
            tokens.expect(")")
            return term
        line, name = tokens.next.line, self._name()
        feature = self._draft.numbers.get(name) or self._draft.declare(name, line)
        probability = (self._probability() or EVEN) if tokens.accept("?") else CERTAIN
        attributes = tokens.attributes()
        if "probability" in attributes:
            raise ModelError(
                "a term holds its probabilities itself",
                where=attributes["probability"].where,
                hint="Write A?0.3 for an optional feature, and 0.3: A | B for a choice.",
            )
        self._draft.describe(feature, attributes)
        return Prefix(feature, self._sequence(depth + 1) if tokens.accept(";") else OK, probability)

    def _name(self) -> str:
        if self._tokens.next.text in _KEYWORDS:
            raise self._tokens.unexpected("a feature", "Put a rule and its term in brackets.")
        return self._tokens.name()

    def _probability(self) -> Decimal | None:
        if self._tokens.next.kind != "number":
            return None
        where, written = self._tokens.where, self._tokens.take().text
        if not 0 < float(written) < 1:
            raise ModelError(f"a probability lies between 0 and 1, unlike {written}", where=where)
        return Decimal(written)
