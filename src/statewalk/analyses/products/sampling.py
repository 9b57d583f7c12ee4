"""Samples of products that cover the interactions of features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from statewalk.algorithms.cnf import Cnf
from statewalk.algorithms.covering_arrays.arrays import Covering, cover
from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.model.arrays import Flags
from statewalk.model.effort import Effort
from statewalk.model.errors import FileError, Location
from statewalk.model.words import listed


@dataclass(frozen=True)
class Configurations:
    """Rows that a user brings. They may leave out features that the others decide."""

    features: Sequence[int]
    cells: Flags
    places: Sequence[Location]

    def literals(self, row: int) -> list[int]:
        signed: list[int] = (np.where(self.cells[row], 1, -1) * self.features).tolist()
        return signed


def completed(model: FeatureModel, cnf: Cnf, rows: Configurations) -> tuple[Flags, list[int]]:
    """The valid rows with a value for every variable, and the numbers of the invalid ones."""
    left_out = sorted(set(model.numbers.values()).difference(rows.features))
    valid, invalid = np.zeros((len(rows.cells), cnf.variables), dtype=np.bool_), []
    with cnf.solver() as solver:
        for row, place in enumerate(rows.places):
            if not solver.solve(assumptions=(literals := rows.literals(row))):
                invalid.append(row)
                continue
            solution = solver.get_model()[: cnf.variables]
            valid[row] = np.array(solution) > 0
            if not left_out:
                continue
            differing = cnf.variables + 1 + row
            solver.add_clause([-differing, *(-solution[each - 1] for each in left_out)])
            if solver.solve(assumptions=[differing, *literals]):
                other = solver.get_model()
                undecided = [model.name(f) for f in left_out if other[f - 1] != solution[f - 1]]
                raise FileError(
                    f"the row leaves open whether the product has {listed(undecided)}",
                    where=place,
                    hint="Add a column for each feature that the others do not decide.",
                )
    return np.delete(valid, invalid, axis=0), invalid


def sample(
    model: FeatureModel,
    cnf: Cnf,
    strength: int,
    *,
    given: Flags | None,
    most_new: int | None,
    effort: Effort,
    seed: int,
) -> Covering:
    count = len(model.features)
    values = [sign * feature for feature in range(1, count + 1) for sign in (1, -1)]
    covering = cover(
        cnf, values, strength, given=given, most_new=most_new, effort=effort, seed=seed
    )
    return replace(covering, rows=covering.rows[:, :count], complete=covering.complete[:, :count])
