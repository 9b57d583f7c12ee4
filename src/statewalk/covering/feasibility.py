"""Wu and Ge's feasibility measure: how hard a path's guards would be to meet by trial."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from statewalk.model.data_model import DataModel
from statewalk.model.expressions.tree import Apply, Expression, names_in

COMPARED = ("parameter", "variable", "constant")
"""What a guard compares a variable with."""
SOURCES = ("unassigned", "parameter", "variable", "constant")
"""What the variable was last assigned from."""

_COLUMNS = {"==": 0, "<": 1, ">": 1, "<=": 2, ">=": 2, "!=": 3}
"""Each comparison's place in a cell of the table. Any other test counts as an equality."""


def _default_table() -> dict[tuple[str, str], tuple[float, ...]]:
    rows = {
        "parameter": [(4, 3, 2, 1), (8, 6, 4, 2), (16, 12, 8, 4), (24, 18, 12, 6)],
        "variable": [(16, 12, 8, 4), (20, 16, 12, 8), (40, 32, 24, 16), (60, 48, 36, 24)],
        "constant": [(40, 32, 24, 16), (30, 24, 18, 12), (60, 48, 36, 24), (0, 0, 0, 0)],
    }
    return {
        (other, source): cell
        for other, cells in rows.items()
        for source, cell in zip(SOURCES, cells, strict=True)
    }


@dataclass(frozen=True)
class Penalties:
    table: Mapping[tuple[str, str], tuple[float, ...]] = field(default_factory=_default_table)
    """By one of `COMPARED` and one of `SOURCES`: for `==`, `< >`, `<= >=` and `!=`."""
    tau: float = 0.5


class PathPenalty(NamedTuple):
    """What a path has run up, and for each variable where its value came from."""

    penalty: float
    sources: tuple[str, ...]


class FeasibilityMeasure:
    def __init__(self, model: DataModel, penalties: Penalties) -> None:
        self._penalties = penalties
        self._uses = [list(_uses(effect.guard, model)) for effect in model.effects]
        tested = list(dict.fromkeys(name for uses in self._uses for name, _, _ in uses))
        self._slots = {name: slot for slot, name in enumerate(tested)}
        self._definitions = [
            {
                self._slots[n]: _made_of(v, model)
                for n, v in effect.updates.items()
                if n in self._slots
            }
            for effect in model.effects
        ]
        self.start = PathPenalty(0, ("unassigned",) * len(tested))

    def after(self, tally: PathPenalty, transition: int) -> PathPenalty:
        penalty, sources = tally
        for name, other, column in self._uses[transition]:
            penalty += self._penalties.table[other, sources[self._slots[name]]][column]
        if changed := self._definitions[transition]:
            sources = tuple([changed.get(slot, source) for slot, source in enumerate(sources)])
        return PathPenalty(penalty, sources)

    def value(self, penalty: float, length: int) -> float:
        """The paper's f. Lower is easier."""
        return float(length**self._penalties.tau * penalty if penalty else length)

    def of(self, transitions: list[int]) -> float:
        return self.value(reduce(self.after, transitions, self.start).penalty, len(transitions))


def _uses(guard: Expression, model: DataModel) -> Iterable[tuple[str, str, int]]:
    """Each variable that a guard tests, with what it is compared with and the table's column."""
    if isinstance(guard, Apply) and guard.operator in ("and", "or", "not"):
        for operand in guard.operands:
            yield from _uses(operand, model)
        return
    names = names_in(guard)
    variables = [name for name in names if name in model.variables]
    without_parameters = "variable" if len(variables) > 1 else "constant"
    other = "parameter" if len(variables) < len(names) else without_parameters
    column = _COLUMNS.get(guard.operator if isinstance(guard, Apply) else "", _COLUMNS["=="])
    yield from ((name, other, column) for name in variables)


def _made_of(value: Expression, model: DataModel) -> str:
    names = names_in(value)
    if any(name not in model.variables for name in names):
        return "parameter"
    return "variable" if names else "constant"
