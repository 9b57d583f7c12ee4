"""How each group of a diagram picks among its children.

Of all the distributions that keep the group's limits and give each child its stated probability,
a group has the one of most entropy. For optional features and alternatives, that is the algebra's.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from statewalk.analyses.products.feature_model import FeatureModel, Group
from statewalk.analyses.products.terms import CERTAIN, EVEN, FORGIVEN, NEVER, shares
from statewalk.model.arrays import Floats
from statewalk.model.errors import LimitError, Location, ModelError

TOP = 0
"""Stands above the root, or above all the features of a model that has no tree."""

_MOST_SWEEPS = 500
_SETTLED = 1e-13
_WIDEST_SHIFT = 64.0


@dataclass(frozen=True, eq=False)
class Pick:
    """A set of `least` to `most` children has the probability of its weights over `total`."""

    parent: int
    least: int
    most: int
    weights: Mapping[int, tuple[Decimal, Decimal]]
    """For each child, its weight if it is left and if it is taken."""
    allowed: int = 1
    """The most children that a product may have. Probabilities can make `most` lower."""

    @cached_property
    def total(self) -> Decimal:
        return weight_within(list(self.weights.values()), self.least, self.most)


def weight_within(weights: Sequence[tuple[Decimal, Decimal]], least: int, most: int) -> Decimal:
    """The weight of all the sets of `least` to `most` children."""
    unlimited = most >= len(weights)
    by_count = [CERTAIN] + [NEVER] * (least if unlimited else most)
    for left, taken in weights:
        staying = by_count[-1] * taken * unlimited
        by_count = [
            own * left + fewer * taken
            for own, fewer in zip(by_count, [NEVER, *by_count], strict=False)
        ]
        by_count[-1] += staying
    return sum(by_count[least:], NEVER)


def is_free(group: Group) -> bool:
    """Whether each child is optional."""
    return group.least == 0 and group.most >= len(group.children)


def groups_of(model: FeatureModel) -> list[Group]:
    if model.root:
        return [Group(TOP, [model.root], 1, 1, 0), *model.groups]
    return [Group(TOP, list(model.numbers.values()), 0, len(model.features), 0)]


def picks_of(model: FeatureModel, given: Mapping[int, Decimal]) -> Iterator[Pick]:
    """Mandatory and optional children do not depend on each other, so each is a pick itself."""
    for group in groups_of(model):
        parent, children, least, most, _ = group
        if least == len(children):
            yield from (Pick(parent, 1, 1, {child: (NEVER, CERTAIN)}) for child in children)
        elif is_free(group):
            for child in children:
                yield Pick(parent, 0, 1, {child: _coin(given.get(child, EVEN))})
        elif (least, most) == (1, 1):
            if (chances := shares([given.get(child) for child in children])) is None:
                raise _impossible(model, group, given)
            weights = {child: (CERTAIN, p) for child, p in zip(children, chances, strict=True)}
            yield Pick(parent, 1, 1, weights)
        else:
            yield _fitted(model, group, given)


def _coin(chance: Decimal) -> tuple[Decimal, Decimal]:
    return 1 - chance, chance


def _fitted(model: FeatureModel, group: Group, given: Mapping[int, Decimal]) -> Pick:
    parent, children, least, most, line = group
    chances = {child: given[child] for child in children if child in given}
    others = [child for child in children if child not in given]
    stated = sum(chances.values(), NEVER)
    if not least - len(others) - FORGIVEN <= stated <= most + FORGIVEN:
        raise _impossible(model, group, given)
    # On a limit, every pick has that many children.
    if stated >= most:
        least, chances = most, chances | dict.fromkeys(others, NEVER)
    elif stated + len(others) <= least:
        most, chances = least, chances | dict.fromkeys(others, CERTAIN)
    weights = {child: _coin(chances.get(child, EVEN)) for child in children}
    fitted = [child for child, chance in chances.items() if 0 < chance < 1]
    if not fitted:
        return Pick(parent, group.least, group.most, weights, group.most)
    certain = sum(chance == 1 for chance in chances.values())
    wanted = [chances[child] for child in fitted]
    odds = _odds(wanted, len(children) - len(chances), least - certain, most - certain)
    if odds is None:
        raise LimitError(
            f"the probabilities under {model.name(parent)!r} are too extreme to fit",
            where=Location(model.file, line),
            hint="Round those that are nearly 0 or 1.",
        )
    weights |= {c: (1 / (1 + o), o / (1 + o)) for c, o in zip(fitted, odds, strict=True)}
    return Pick(parent, least, most, weights, group.most)


def _odds(wanted: list[Decimal], others: int, least: int, most: int) -> list[Decimal] | None:
    """Iterative proportional fitting, in logarithms. The `others` have even odds."""
    if least == most and not others:
        wanted = _adding_up_to(most, wanted)
        if most in (0, len(wanted)):
            return [CERTAIN] * len(wanted)
    targets = np.array([float((chance / (1 - chance)).ln()) for chance in wanted])
    # The weight of the ways to end within the limits, by how many fitted children are taken.
    ending = np.full(len(wanted) + others + 1, -np.inf)
    ending[max(least, 0) : most + 1] = 0
    for _ in range(others):
        ending = np.logaddexp(ending[:-1], ending[1:])
    odds = targets.copy()
    for _ in range(_MOST_SWEEPS):
        before = odds.copy()
        by_count = _sweep(odds, targets, ending) + ending
        if np.abs(odds - before).max() < _SETTLED * len(odds) * (1 + np.abs(odds).max()):
            return [Decimal(each).exp() for each in odds.tolist()]
        if np.isfinite(ending).sum() > 1:
            odds += _shift(by_count, float(sum(wanted)))
    return None


def _adding_up_to(count: int, chances: list[Decimal]) -> list[Decimal]:
    """Takes out a rounding error, and keeps each chance between 0 and 1."""
    spread = [chance * (1 - chance) for chance in chances]
    step = (count - sum(chances)) / sum(spread, NEVER) if 0 < count < len(chances) else 0
    return [chance + step * each for chance, each in zip(chances, spread, strict=True)]


def _sweep(odds: Floats, targets: Floats, ending: Floats) -> Floats:
    """Set each child's odds in turn to meet its target. Returns the weight of each count."""
    later = [ending]
    for own in odds[:0:-1]:
        later.append(np.logaddexp(later[-1][:-1], later[-1][1:] + own))
    earlier = np.zeros(1)
    for child, rest in enumerate(reversed(later)):
        left, taken = (np.logaddexp.reduce(earlier + each) for each in (rest[:-1], rest[1:]))
        odds[child] = targets[child] + left - taken
        earlier = np.logaddexp(np.r_[earlier, -np.inf], np.r_[-np.inf, earlier + odds[child]])
    return earlier


def _shift(by_count: Floats, mean: float) -> float:
    """The change to all odds that makes the mean count right. Sweeps alone crawl near a limit."""
    counts, low, high = np.arange(len(by_count)), -_WIDEST_SHIFT, _WIDEST_SHIFT
    for _ in range(60):
        weights = by_count + (middle := (low + high) / 2) * counts
        weights = np.exp(weights - weights.max())
        excess = weights @ (counts - mean)
        if abs(excess) <= _SETTLED * weights.sum():
            break
        low, high = (low, middle) if excess > 0 else (middle, high)
    return middle


def _impossible(model: FeatureModel, group: Group, given: Mapping[int, Decimal]) -> ModelError:
    stated = sum(given.get(child, 0) for child in group.children)
    limit = f"at most {group.most}" if stated > group.most else f"at least {group.least}"
    return ModelError(
        f"the probabilities in the group under {model.name(group.parent)!r} add up to {stated}, "
        f"but it always has {limit} of its features",
        where=Location(model.file, group.line),
        hint="Each is the chance of a feature once its parent is there. "
        "One that you leave out gets what is needed.",
    )
