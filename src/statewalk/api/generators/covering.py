"""`generate` for coverage goals, `--to` and `--method mbfs`, on models with or without data."""

from dataclasses import replace

from statewalk.algorithms.postman import NO_RESET
from statewalk.api.generators.request import Request
from statewalk.model.data_model import DataModel, with_no_data
from statewalk.model.errors import Location, ModelError, OptionError, did_you_mean
from statewalk.model.expressions.tree import TRUE
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite
from statewalk.paths import plain

KINDS = ("transitions", "states", "pairs", "requirements", "def-use", "boundaries")

_ALSO_CALLED = {
    "edges": "transitions",
    "vertices": "states",
    "transition-pairs": "pairs",
    "tags": "requirements",
    "definition-use": "def-use",
    "definition-use-pairs": "def-use",
    "def-use-pairs": "def-use",
    "guard-boundaries": "boundaries",
}


def generate(model: Model, request: Request) -> Suite:
    _refuse_mismatches(request)
    kinds = _kinds(request.cover or ("states" if request.method == "states" else "transitions"))
    is_diagram = isinstance(model, DataModel) and model.diagram is not None
    one_walk = not request.reset or (is_diagram and not request.reset_cost)
    reset_cost = NO_RESET if one_walk else request.reset_cost
    graph = _plain_graph(model)
    by_postman = len(kinds) == 1 and kinds[0] in plain.SUITES
    if graph and by_postman and not request.to and request.method != "mbfs":
        suite = plain.SUITES[kinds[0]](graph, reset_cost)
    else:
        data_model = with_no_data(model) if isinstance(model, Machine) else model
        suite = _searched(data_model, kinds, request, reset_cost)
    if not request.reset and len(suite) > 1:
        raise ModelError(
            f"no single walk was found that covers what {len(suite)} tests do",
            where=Location(model.origin.file),
            hint="Allow resets, or add transitions that lead back.",
        )
    return replace(suite, model=model, seed=request.seed)


def _searched(model: DataModel, kinds: list[str], request: Request, reset_cost: int) -> Suite:
    from statewalk.paths import suites
    from statewalk.paths.feasibility import FeasibilityMeasure, Penalties
    from statewalk.paths.goals import CRITERIA, covering_task, target_task

    effort = request.effort
    if request.to and request.method != "mbfs":
        return suites.target_suite(target_task(model, request.to), effort=effort)
    task = target_task(model, request.to) if request.to else covering_task(model, kinds)
    noun = CRITERIA[kinds[0]].noun if len(kinds) == 1 and not request.to else "goal"
    if request.method != "mbfs":
        return suites.covering_suite(
            task, noun, effort=effort, reset_cost=reset_cost, seed=request.seed
        )
    from statewalk.formats.penalties import read_penalties

    penalties = read_penalties(request.penalties) if request.penalties else Penalties()
    return suites.mbfs_suite(
        task,
        noun,
        FeasibilityMeasure(model, penalties),
        effort=effort,
        checked=request.conflict_check,
        measured=request.feasibility_measure,
    )


def _plain_graph(model: Model) -> Machine | None:
    """The model's graph, if its data has no bearing on any test."""
    if isinstance(model, Machine):
        return model
    if model.parameters or model.control.outputs:
        return None
    return model.control if all(each.condition == TRUE for each in model.effects) else None


def _kinds(cover: str) -> list[str]:
    spelled = ("-".join(each.lower().replace("_", " ").split()) for each in cover.split(","))
    kinds = [_ALSO_CALLED.get(each, each) for each in spelled]
    for kind in kinds:
        if kind not in KINDS:
            raise OptionError(f"--cover cannot be {kind!r}", hint=did_you_mean(kind, KINDS))
    return list(dict.fromkeys(kinds))


def _refuse_mismatches(request: Request) -> None:
    if request.to and request.cover:
        raise OptionError("--to asks for one test, so it does not go with --cover")
    tuned = not request.conflict_check or not request.feasibility_measure or request.penalties
    if tuned and request.method != "mbfs":
        raise OptionError(
            "the conflict check, the feasibility measure and its penalties belong to MBFS",
            hint="Add --method mbfs.",
        )
