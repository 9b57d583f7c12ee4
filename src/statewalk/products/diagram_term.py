"""The term of a feature diagram, which gives its products their probabilities."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal

from statewalk.algorithms.cnf import Cnf
from statewalk.model.errors import Location, ModelError
from statewalk.model.words import listed
from statewalk.products.feature_model import FeatureModel, Group
from statewalk.products.rules import clauses_of
from statewalk.products.terms import (
    CERTAIN,
    Choice,
    Guard,
    Prefix,
    Requires,
    Term,
    all_of,
    constrained,
    shares,
)

EVEN = Decimal("0.5")


def term_of(model: FeatureModel, probabilities: Mapping[int, Decimal]) -> Term:
    """A term with exactly the diagram's products, apart from those of probability 0."""
    if model.term:
        return model.term
    if not model.root:
        raise ModelError(
            "a DIMACS file has no choices to give probabilities to",
            where=Location(model.file),
            hint="Use the model's UVL or FeatureIDE file.",
        )
    below: dict[int, list[Group]] = defaultdict(list)
    for group in model.groups:
        below[group.parent].append(group)
    terms: dict[int, Term] = {}
    for feature in range(len(model.features), 0, -1):  # children are numbered after parents
        parts = [_group_term(model, group, terms, probabilities) for group in below[feature]]
        terms[feature] = all_of(parts)

    required, guards = _constraints(model)
    requires = list(_requirements(model, required))
    added = {rule.needed for rule in requires}
    for group in model.groups:
        if group.least == 1 < len(group.children):
            guards += _alternative_guards(model, group, added)
    return constrained([*requires, *guards], Prefix(model.root, terms[model.root]))


def is_free(group: Group) -> bool:
    """Whether each child is optional."""
    return group.least == 0 and group.most >= len(group.children)


def _group_term(
    model: FeatureModel, group: Group, terms: dict[int, Term], given: Mapping[int, Decimal]
) -> Term:
    parent, children, least, most, line = group
    where = Location(model.file, line)
    if least == len(children):
        return all_of([Prefix(child, terms[child]) for child in children])
    if is_free(group):
        return all_of([Prefix(child, terms[child], given.get(child, EVEN)) for child in children])
    if (least, most) != (1, 1):
        kind = "or group" if (least, most) == (1, len(children)) else f"[{least}..{most}] group"
        raise ModelError(
            f"the {kind} under {model.name(parent)!r} has no meaning with probabilities",
            where=where,
            hint="The algebra has mandatory, optional and alternative features only. "
            "Make the group one of those.",
        )
    if (chances := shares([given.get(child) for child in children])) is None:
        raise ModelError(
            f"the probabilities of the alternatives under {model.name(parent)!r} add up to "
            f"{sum(given.get(child, 0) for child in children)}, not 1",
            where=where,
            hint="Leave one out, and it gets what is left.",
        )
    options = zip(chances, children, strict=True)
    return Choice(tuple((p, Prefix(child, terms[child], CERTAIN)) for p, child in options if p))


def _constraints(model: FeatureModel) -> tuple[dict[int, list[int]], list[Guard]]:
    """What each feature requires, and the exclusions."""
    required, guards = defaultdict[int, list[int]](list), []
    for condition, line in model.constraints:
        for clause in clauses_of(condition, Cnf(len(model.features))):
            literals = sorted(set(clause))
            if any(-literal in literals for literal in literals):
                continue
            on = [literal for literal in literals if literal > 0]
            plain = max(map(abs, literals)) <= len(model.features)
            if not plain or len(literals) > 2 or len(on) > 1:
                raise ModelError(
                    f"the constraint {model.show(condition)} has no meaning with probabilities",
                    where=Location(model.file, line),
                    hint="The algebra has 'requires' (A => B) and 'excludes' (A => !B) only.",
                )
            if on:
                required[-literals[0] if len(literals) == 2 else model.root or 0] += on
            else:
                guards.append(Guard(tuple(literals), model.show(condition), line))
    return required, guards


def _requirements(model: FeatureModel, required: dict[int, list[int]]) -> Iterator[Requires]:
    """A required feature brings its parent, its mandatory children and what they require."""
    attached = defaultdict(list, {child: [parent] for child, parent in model.parents.items()})
    for group in model.groups:
        if group.least == len(group.children):
            attached[group.parent] += group.children
    for feature in list(required):
        there_already = _reached(feature, [attached])
        for needed in sorted(_reached(feature, [attached, required]) - there_already):
            yield Requires(feature, needed)


def _reached(start: int, relations: Iterable[Mapping[int, list[int]]]) -> set[int]:
    reached, queue = {start}, [start]
    for feature in queue:
        for relation in relations:
            new = [other for other in relation.get(feature, ()) if other not in reached]
            reached.update(new)
            queue += new
    return reached


def _alternative_guards(model: FeatureModel, group: Group, added: set[int]) -> Iterator[Guard]:
    """A feature that was added must not leave the group with no alternative, or with two."""
    parent, children, _, _, line = group
    text = f"{model.name(parent)} has one of {listed([model.name(child) for child in children])}"
    if parent in added:
        yield Guard((-parent, *children), text, line)
    for child in added.intersection(children):
        for other in children:
            if other != child and (other not in added or other > child):
                yield Guard((-child, -other), text, line)
