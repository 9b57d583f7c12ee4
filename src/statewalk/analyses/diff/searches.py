"""Comparing any two models: the searches in turn, until one settles the question."""

import sys

from statewalk.analyses.diff.findings import Findings, Symptom
from statewalk.analyses.diff.product_search import ProductSearch
from statewalk.model.data_model import DataModel, with_no_data
from statewalk.model.effort import Effort, by_effort
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.semantics.candidates import FEW_ARGUMENTS, MANY_ARGUMENTS, MOST_DEPTH
from statewalk.semantics.charts.model import ChartModel
from statewalk.semantics.explored import ExploredModel

_STEPS_PER_TRANSITION = 10
"""A larger model is given this many steps of search more."""
_SHARE_BEFORE_THE_SOLVER = 4


def compare_any(left: Model, right: Model, effort: Effort) -> Findings:
    """With every argument if they can be listed, then by the solver, a sample, and novelty."""
    work = by_effort(effort, low=5_000, normal=30_000, high=1_000_000)
    work += _STEPS_PER_TRANSITION * (left.transition_count + right.transition_count)
    if isinstance(left, Machine) and isinstance(right, Machine):
        return ProductSearch(left, right).run(work, most_depth=work)
    depth = MOST_DEPTH * by_effort(effort, low=1, normal=1, high=10)
    search, ours, theirs = ProductSearch(left, right, MANY_ARGUMENTS), *map(_data, (left, right))
    found = search.run(work // _SHARE_BEFORE_THE_SOLVER, depth)
    if not found.symptoms and not found.is_complete and _are_written_alike(left, right):
        return found._replace(proof="They have the same states, transitions and data.")
    symptoms: list[Symptom] = []
    if ours and theirs and not (found.is_complete or any(search.spellings)):
        if (by_solver := _solved(found, ours, theirs, effort)).proof:
            return by_solver
        symptoms += by_solver.symptoms
    if (found := search.run(work, depth)).is_complete:
        return found
    if not found.finished:
        has_many = any((side.candidates.size or 0) > FEW_ARGUMENTS for side in search.sides)
        for novel in [False] * has_many + [True]:
            symptoms += ProductSearch(left, right, novel=novel).run(work // 2, depth).symptoms
    return found._replace(symptoms=[*found.symptoms, *symptoms], shortest_to=_exact_to(found))


def _exact_to(found: Findings) -> int:
    return 1 if found.gaps else found.depth + 1


def _data(model: Model) -> DataModel | None:
    if isinstance(model, Machine):
        return None if model.needs_following else with_no_data(model)
    is_plain = not (model.diagram or model.control.has_any_order)
    return model if isinstance(model, DataModel) and is_plain else None


def _are_written_alike(left: Model, right: Model) -> bool:
    """The hash of a model that is code does not cover all that the code may call."""

    def written(model: Model) -> object:
        each = ((model.describe(x), model.rule_texts(x)) for x in range(model.transition_count))
        return type(model), model.digest, model.control.dont_care, sorted(each)

    is_code = isinstance(left, ExploredModel) and not isinstance(left, ChartModel)
    return not is_code and written(left) == written(right)


def _solved(found: Findings, left: DataModel, right: DataModel, effort: Effort) -> Findings:
    """Each of the solver's witnesses counts only as far as the models themselves bear it out."""
    from statewalk.analyses.diff.proofs import solved

    witnesses, is_all, are_shortest = solved(left, right, effort)
    symptoms = list(found.symptoms)
    for actions in witnesses:
        seen = ProductSearch(left, right, along=actions).run(sys.maxsize, len(actions))
        is_all &= any(each.step.length == len(actions) for each in seen.symptoms)
        symptoms += seen.symptoms
    other = "no other way" if symptoms else "no way"
    proof = f"The solver proved that they differ in {other}, at any depth and for any values."
    return found._replace(
        symptoms=symptoms,
        proof=proof if is_all and bool(witnesses) == bool(symptoms) else "",
        shortest_to=None if are_shortest else _exact_to(found),
    )
