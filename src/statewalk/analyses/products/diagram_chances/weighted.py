"""A diagram as clauses whose solutions are the draws that end in a product, with their weights."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from statewalk.algorithms.cnf import Cnf
from statewalk.analyses.products.diagram_chances.draws import Draws
from statewalk.analyses.products.diagram_chances.picks import Pick
from statewalk.analyses.products.rules import FeatureRule, FeatureRules
from statewalk.analyses.products.runs import RunRules
from statewalk.analyses.products.terms import CERTAIN


def runs_of_draws(draws: Draws, valid: FeatureRules) -> RunRules:
    """A feature that cannot be added is drawn exactly when it is on, so one variable is both."""
    gates, features = valid.definitions.extended(), range(1, len(draws.picks))
    on = [gates.all_of([]), *features]
    drawn = [gates.fresh() if each in draws.addable else on[each] for each in range(len(on))]
    weights: dict[int, Decimal] = defaultdict(lambda: CERTAIN)
    rules = list(valid.rules)
    for picks in draws.picks:
        for pick in picks:
            rules += _pick_rules(draws, pick, drawn, gates)
            weights[drawn[pick.parent]] /= pick.total
            for child, (left, taken) in pick.weights.items():
                weights[drawn[pick.parent]] *= left or 1
                weights[drawn[child]] *= (taken or CERTAIN) / (left or CERTAIN)
    for component in draws.components[:-1]:
        if (first := component.tops[0]) in draws.addable:
            causes = [*(drawn[top] for top in component.tops), *(on[f] for f in component.bringers)]
            text = f"{draws.model.name(first)} is there only if it is drawn or required"
            rules.append(FeatureRule(text, None, [[-first, *causes]]))
    return RunRules(gates, rules, dict(weights))


def _pick_rules(draws: Draws, pick: Pick, drawn: list[int], gates: Cnf) -> Iterator[FeatureRule]:
    made, children = drawn[pick.parent], [drawn[child] for child in pick.weights]
    for child, (left, taken) in pick.weights.items():
        name = draws.model.name(child)
        if drawn[child] != child:
            gates.clauses += [[-drawn[child], child], [-drawn[child], made]]
        elif made != pick.parent:
            gates.clauses.append([-child, made])
        if not taken:
            yield FeatureRule(f"{name} has the probability 0", None, [[-drawn[child]]])
        if not left:
            yield FeatureRule(f"{name} has the probability 1", None, [[-made, drawn[child]]])
    if pick.most < pick.allowed:  # otherwise the limit on the product does for the draw
        gates.clauses += gates.at_most(children, pick.most)
    if pick.least:
        enough = children if pick.least == 1 else gates.at_least(children, pick.least)[-1:]
        gates.clauses.append([-made, *enough])
