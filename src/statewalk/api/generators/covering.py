"""`generate` for tours, coverage goals, `--to` and `--method mbfs`."""

from collections.abc import Sequence
from dataclasses import replace

from statewalk.algorithms.postman import NO_RESET
from statewalk.calls.machines import as_machine, for_model
from statewalk.calls.options import refuse_with, refuse_without
from statewalk.calls.request import GOALS, Request
from statewalk.conformance.tour import states_suite, tour_suite
from statewalk.covering import plain
from statewalk.model.data_model import DataModel, with_no_data
from statewalk.model.errors import Location, ModelError, OptionError, did_you_mean
from statewalk.model.expressions.tree import TRUE
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite
from statewalk.model.timed_model import TimedModel
from statewalk.model.words import listed
from statewalk.semantics.explored import ExploredModel
from statewalk.semantics.kinds import semantics_of

_GOAL_OF_METHOD = {"tour": "transitions", "states": "states"}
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
    if model.control.outline:
        return _of_chart(model, request)
    if request.to and request.method != "mbfs" and (request.method or request.cover):
        return _ending_at_target(model, request)
    kinds = _kinds(request.cover or [_GOAL_OF_METHOD.get(request.method or "", "transitions")])
    is_diagram = model.diagram is not None
    one_walk = not request.reset or (is_diagram and not request.reset_cost)
    reset_cost = NO_RESET if one_walk else request.reset_cost
    graph = _plain_graph(model)
    by_postman = len(kinds) == 1 and kinds[0] in plain.SUITES
    if isinstance(model, Machine) and request.method in _GOAL_OF_METHOD:
        return _visiting(model, request, reset_cost)
    if graph and by_postman and not request.to and request.method != "mbfs":
        suite = plain.SUITES[kinds[0]](graph, reset_cost)
    elif isinstance(model, ExploredModel | TimedModel):
        suite = _explored(model, kinds, request, reset_cost)
    else:
        assert isinstance(model, Machine | DataModel)
        data_model = with_no_data(model) if isinstance(model, Machine) else model
        suite = _searched(data_model, kinds, request, reset_cost)
    return _finished(suite, model, request)


def _finished(suite: Suite, model: Model, request: Request) -> Suite:
    if len(request.to) > 1:
        for target, why in suite.claim.goals.unmet.items():
            raise ModelError(
                f"no test was found that reaches {target}: {why}", where=Location(model.origin.file)
            )
    if not request.reset and len(suite) > 1:
        raise ModelError(
            f"no single walk was found that covers what {len(suite)} tests do",
            where=Location(model.origin.file),
            hint="Allow resets, or add transitions that lead back.",
        )
    return replace(suite, model=model, seed=request.seed)


def _of_chart(model: Model, request: Request) -> Suite:
    from statewalk.covering.charts import DERIVED_KINDS, GoalKind, chart_suite
    from statewalk.semantics.charts.model import ChartModel

    assert isinstance(model, ChartModel)
    own = {"transitions": GoalKind.TRANSITION, "states": GoalKind.STATE}
    named = request.method in _GOAL_OF_METHOD and [_GOAL_OF_METHOD[request.method or ""]]
    kinds = _kinds(request.cover) if request.cover else named or []
    reset_cost = request.reset_cost if request.reset else NO_RESET
    timed = (
        _explored(model, kinds or ["transitions"], request, reset_cost)
        if model.chart.timers
        else None
    )
    if timed is not None and (kinds or not request.reset):
        return _finished(timed, model, request)
    if request.method == "mbfs" or (request.to and kinds) or not own.keys() >= set(kinds):
        return for_model(generate(as_machine(model, needed_for="this kind of suite"), request))
    numbers = {state.name: number for number, state in enumerate(model.chart.states)}
    targets = [each.removeprefix("state:") for each in request.to]
    for name in (each for each in targets if each not in numbers):
        raise OptionError(f"the chart has no state {name!r}", hint=did_you_mean(name, numbers))
    suite = chart_suite(
        model,
        [own[kind] for kind in kinds] or [*DERIVED_KINDS, *[GoalKind.TRANSITION] * (timed is None)],
        to=[numbers[name] for name in targets],
        extend=timed,
        effort=request.effort,
        reset_cost=reset_cost,
        seed=request.seed,
    )
    return _finished(suite, model, request)


def _visiting(machine: Machine, request: Request, reset_cost: int) -> Suite:
    method = tour_suite if request.method == "tour" else states_suite
    suite = method(machine, reset_cost=reset_cost)
    if not request.reset and len(suite) > 1:
        raise ModelError(
            f"no single walk covers this model: it takes {len(suite):,}, because some states "
            "have no way back",
            hint="Add the transitions that lead back, or leave out --no-reset.",
        )
    return suite


def _ending_at_target(model: Model, request: Request) -> Suite:
    """The same suite as without `--to`, for the model whose only final state is that one."""
    graph, (target, *others) = model.control, request.to
    name = target if target in graph.state_index else target.removeprefix("state:")
    if others or name not in graph.state_index:
        raise OptionError(
            "with --method or --cover, --to names the one state in which every test ends",
            hint="" if others else did_you_mean(name, graph.states),
        )
    if graph.final and graph.state_index[name] not in graph.final:
        raise OptionError(f"no test can end in {name!r}, which is not a final state of the model")
    graph, request = replace(graph, final=(graph.state_index[name],)), replace(request, to=())
    suite = generate(model.with_control(graph), request)
    if lost := {*generate(model, request).claim.goals.covered} - {*suite.claim.goals.covered}:
        raise ModelError(
            f"no test was found that covers {listed(sorted(lost))} and then ends in {name!r}",
            where=Location(model.origin.file),
            hint="Leave out --to, or add transitions that lead there.",
        )
    # The claim to be shortest holds only among the suites that end there.
    claim = replace(suite.claim, sentence=f"With every test ending in {name}: {suite.claim}")
    return replace(suite, model=model, claim=claim)


def _searched(model: DataModel, kinds: list[str], request: Request, reset_cost: int) -> Suite:
    from statewalk.covering import suites
    from statewalk.covering.feasibility import FeasibilityMeasure, Penalties
    from statewalk.covering.goals import CRITERIA, covering_task, target_task

    effort = request.effort
    if request.to:
        task, *others = (target_task(model, target) for target in dict.fromkeys(request.to))
        if not others and request.method != "mbfs":
            return suites.target_suite(task, effort=effort)
        task.goals += [goal for other in others for goal in other.goals]
        noun = "goal" if request.method == "mbfs" else "target"
    else:
        task = covering_task(model, kinds)
        noun = CRITERIA[kinds[0]].noun if len(kinds) == 1 else "goal"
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


def _explored(
    model: ExploredModel | TimedModel, kinds: list[str], request: Request, reset_cost: int
) -> Suite:
    from statewalk.covering.explored import explored_suite

    timed = semantics_of(model).timed
    if request.to or request.method == "mbfs" or kinds != ["transitions"]:
        why = "has timers" if timed else "has no expressions"
        raise OptionError(f"{model.name} {why}, so only transitions can be covered")
    if timed or isinstance(model, TimedModel):
        from statewalk.covering.timed.suite import timed_suite

        return timed_suite(model, effort=request.effort, reset_cost=reset_cost, seed=request.seed)
    return explored_suite(model, effort=request.effort, reset_cost=reset_cost, seed=request.seed)


def _plain_graph(model: Model) -> Machine | None:
    """The model's graph, if its data has no bearing on any test."""
    if isinstance(model, Machine):
        return model
    if not isinstance(model, DataModel) or model.parameters or model.control.outputs:
        return None
    return model.control if all(each.condition == TRUE for each in model.effects) else None


def _kinds(cover: Sequence[str]) -> list[str]:
    names = ",".join(cover).lower().replace("_", " ").split(",")
    spelled = ("-".join(name.split()) for name in names)
    kinds = [_ALSO_CALLED.get(each, each) for each in spelled]
    for kind in kinds:
        if kind not in GOALS:
            raise OptionError(f"--cover cannot be {kind!r}", hint=did_you_mean(kind, GOALS))
    return list(dict.fromkeys(kinds))


def _refuse_mismatches(request: Request) -> None:
    if request.method in _GOAL_OF_METHOD and request.cover:
        own = _GOAL_OF_METHOD[request.method]
        refuse_with(f"--method {request.method}", cover=_kinds(request.cover) != [own])
    if request.method == "mbfs":  # it writes a test for each goal, whatever a reset costs
        refuse_with("--method mbfs", reset_cost=request.reset_cost)
        refuse_with("--method mbfs --cover", to=request.cover and request.to)
    else:
        refuse_without(
            "--method mbfs",
            conflict_check=not request.conflict_check,
            feasibility_measure=not request.feasibility_measure,
            penalties=request.penalties,
        )
