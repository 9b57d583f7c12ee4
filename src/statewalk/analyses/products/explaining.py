"""Why there is no product, or why a configuration is not one, in the model's own rules."""

from collections.abc import Sequence
from dataclasses import dataclass

from statewalk.algorithms.cnf import Cnf
from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.analyses.products.rules import FeatureRule, FeatureRules
from statewalk.model.errors import Location, ModelError, OptionError
from statewalk.model.words import listed

_MOST_SHOWN = 12


@dataclass(frozen=True)
class Reason:
    rule: str
    line: int | None

    def __str__(self) -> str:
        return f"{self.rule} (line {self.line})" if self.line else self.rule


def conflict(
    model: FeatureModel, rules: FeatureRules, wanted: Sequence[int] = ()
) -> tuple[Reason, ...]:
    """Rules that together leave no product with the wanted literals, none of them spare.

    Empty if there is such a product.
    """
    with rules.cnf.solver() as solver:
        if solver.solve(assumptions=wanted):
            return ()
    switched, switches = _switched(rules, wanted)
    with switched.solver() as solver:
        solver.solve(assumptions=list(switches))
        suspects, needed = sorted(solver.get_core()), list[int]()
        while suspects:
            switch = suspects.pop()
            if solver.solve(assumptions=needed + suspects):
                needed.append(switch)
            else:
                suspects = sorted(set(suspects).intersection(solver.get_core()))
    return tuple(_reason(model, switches[switch]) for switch in sorted(needed))


def broken_rules(
    model: FeatureModel, rules: FeatureRules, literals: Sequence[int]
) -> tuple[Reason, ...]:
    """The rules that a configuration breaks; of a term, those that one nearest run breaks."""
    switched, switches = _switched(rules, literals)
    broken = []
    with switched.solver() as solver:
        solver.set_phases(list(switches))
        solver.solve()
        kept = set(solver.get_model())
        for switch in sorted(switches, key=lambda each: each not in kept):
            if switch in kept or solver.solve(assumptions=[switch]):
                solver.add_clause([switch])
            else:
                broken.append(_reason(model, switches[switch]))
    return tuple(broken)


def require_product(model: FeatureModel, rules: FeatureRules, wanted: Sequence[int] = ()) -> None:
    """Raise an error with the cause, unless some product has all the wanted features."""
    if not (reasons := conflict(model, rules, wanted)):
        return
    where = Location(model.file)
    if own := conflict(model, rules) if wanted else reasons:
        raise ModelError("the model has no product", where=where, hint=_conflict_hint(own))
    for feature in wanted:
        if own := conflict(model, rules, [feature]):
            cause = f"{model.name(feature)!r} is dead: no product has it"
            raise OptionError(cause, where=where, hint=_conflict_hint(own))
    names = listed([repr(model.name(feature)) for feature in wanted])
    raise OptionError(f"no product has {names}", where=where, hint=_conflict_hint(reasons))


def indented(reasons: Sequence[Reason]) -> str:
    lines = [f"  {reason}" for reason in reasons[:_MOST_SHOWN]]
    more = [f"  and {len(reasons) - _MOST_SHOWN:,} more"] * (len(reasons) > _MOST_SHOWN)
    return "\n".join(lines + more)


def _conflict_hint(reasons: Sequence[Reason]) -> str:
    return f"That follows from these rules together:\n{indented(reasons)}"


def _switched(rules: FeatureRules, literals: Sequence[int]) -> tuple[Cnf, dict[int, FeatureRule]]:
    """A formula with the literals, in which each rule holds only while its switch is on."""
    cnf = rules.definitions.extended([literal] for literal in literals)
    switches = {cnf.fresh(): rule for rule in rules.rules}
    cnf.clauses += ([-switch, *c] for switch, rule in switches.items() for c in rule.clauses)
    return cnf, switches


def _reason(model: FeatureModel, rule: FeatureRule) -> Reason:
    meaning = rule.meaning
    return Reason(meaning if isinstance(meaning, str) else model.show(meaning), rule.line)
