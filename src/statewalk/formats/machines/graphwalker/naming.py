"""Distinct names for a diagram's elements, whose own names may repeat or be missing."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod

from statewalk.formats.machines.graphwalker.drawn import Drawn, DrawnModel
from statewalk.model.expressions.evaluate import evaluator
from statewalk.model.expressions.operators import COMPARISONS, Kind, Value
from statewalk.model.expressions.tree import TRUE, Apply, Constant, Expression, Name, parts

UNNAMED = "unnamed"
_MOST_TRIALS = 5_000


def element_names(models: list[DrawnModel]) -> dict[Drawn, str]:
    """`name`, or `name@id` where it repeats; after `Model.` where there are several models."""
    names: dict[Drawn, str] = {}
    for model in models:
        prefix = f"{model.name}." if len(models) > 1 else ""
        for elements in (model.vertices, model.edges):
            uses = Counter(each.name for each in elements)
            wanted = [
                each.name
                if each.name and uses[each.name] == 1
                else "@".join(filter(None, [each.name, each.id])) or UNNAMED
                for each in elements
            ]
            names.update(zip(elements, numbered([prefix + x for x in wanted]), strict=True))
    return names


def numbered(names: Sequence[str]) -> Iterator[str]:
    """The names with repeats told apart: `a`, `a#2`, `a#3`."""
    uses: Counter[str] = Counter()
    given = set(names)
    for name in names:
        uses[name] += 1
        while uses[name] > 1 and f"{name}#{uses[name]}" in given:
            uses[name] += 1
        yield name if uses[name] == 1 else f"{name}#{uses[name]}"


def exclude_each_other(guards: Sequence[Expression], kinds: Mapping[str, Kind]) -> bool:
    """True only if no two of the guards can hold at once.

    Where variables are compared only with constants, the values on and beside those stand for
    all others. Anything harder gives False, which costs no more than a numbered input name.
    """
    if TRUE in guards:
        return False
    trials: dict[str, set[Value]] = {}
    for part in (each for guard in guards for each in parts(guard)):
        match part:
            case Name(name) if kinds[name] is bool:
                trials[name] = {False, True}
            case Apply(relation, (Name(name), Constant(value)) | (Constant(value), Name(name))) if (
                relation in COMPARISONS
            ):
                trials.setdefault(name, set()).update(_beside(value))
            case Apply(operator) if operator not in ("and", "or", "not"):
                return False
    if prod(map(len, trials.values())) > _MOST_TRIALS:
        return False
    slots = {name: slot for slot, name in enumerate(trials)}
    checks = [evaluator(guard, slots) for guard in guards]
    return all(sum(holds(row) for holds in checks) <= 1 for row in product(*trials.values()))


def _beside(value: Value) -> list[Value]:
    if isinstance(value, str):
        return [value, f"{value}?"]
    return [] if isinstance(value, bool) else [value - 1, value, value + 1]
