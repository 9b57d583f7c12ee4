"""Is my model sound?"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from statewalk.algorithms.reachability import reachable_states
from statewalk.calls.load import as_model, load
from statewalk.calls.overwriting import SUITE, check_outputs
from statewalk.formats.files import PathLike
from statewalk.model.arrays import Flags
from statewalk.model.data_model import DataModel
from statewalk.model.effort import Effort
from statewalk.model.errors import Location, StatewalkError
from statewalk.model.guarantees import NoGuarantee
from statewalk.model.kinds import Model
from statewalk.model.machine import MAX_TABLE_CELLS, Machine
from statewalk.model.progress import stage
from statewalk.model.properties import Property
from statewalk.model.suite import ListedTests, Suite
from statewalk.model.timed_model import TimedModel
from statewalk.semantics.explored import ExploredModel
from statewalk.validation.behaviour import (
    behaviour_classes,
    conflicts,
    equivalent_states,
    missing_inputs,
)
from statewalk.validation.problems import Problem, Severity
from statewalk.validation.reachability import traps, unreachable_states
from statewalk.validation.typos import likely_typos

if TYPE_CHECKING:
    from statewalk.api.properties import PropertyResult

COUNTEREXAMPLES = "counterexamples"
"""The method of a suite of traces that break properties."""
_SEVERITIES = ("error", "warning", "note")


@dataclass(frozen=True)
class CheckResult:
    """A model's size, properties and problems. None marks a property that was not decided."""

    name: str
    initial: str
    states: int
    inputs: int
    outputs: int
    transitions: int
    deterministic: bool | None
    complete: bool | None
    minimal: bool | None
    problems: tuple[Problem, ...]
    """The gravest first, then by line."""
    properties: tuple["PropertyResult", ...] = ()
    """What became of each invariant and rule. One that is not proved is a problem too."""

    @property
    def ok(self) -> bool:
        """Whether no problem is an error."""
        return not self.count("error")

    def __bool__(self) -> bool:
        return self.ok

    def count(self, severity: Severity) -> int:
        return sum(problem.severity == severity for problem in self.problems)

    def as_json(self) -> dict[str, Any]:
        facts = vars(self) | {"problems": [problem.as_json() for problem in self.problems]}
        facts["properties"] = [each.as_json() for each in self.properties]
        return {"model": facts.pop("name"), **facts}


@stage("Checking the model")
def check(
    model: Model | type | PathLike,
    *,
    rules: str | Iterable[str] = (),
    invariants: str | Iterable[str] = (),
    suite: PathLike | None = None,
    effort: Effort = "normal",
) -> CheckResult:
    """Find unreachable states, traps, conflicts, missing inputs, equivalent states and typos.

    In a model with data, also type errors, overlapping guards and dead transitions. The model's
    invariants and rules, and those given here, are each proved, broken or left undecided. `suite`
    is a file for the traces that break them, as tests.
    """
    check_outputs({SUITE: suite}, inputs=[model])
    given = [Property("invariant", text) for text in _texts(invariants)]
    given += [Property("rule", text) for text in _texts(rules)]
    model = as_model(model)
    if isinstance(model, ExploredModel):
        model = model.with_effort("high")
    graph = model.control
    reachable = reachable_states(graph)
    problems = [
        *(
            Problem("assumed", text, Location(graph.origin.file), "note")
            for text in graph.origin.notes
        ),
        *(() if isinstance(model, ExploredModel) else likely_typos(graph)),
        *_unreachable(graph, reachable),
        *traps(graph, reachable),
    ]
    deterministic: bool | None = graph.deterministic
    complete: bool | None = graph.complete
    minimal = None
    for_usage = graph.usage or graph.probability is not None  # leaves out what users never do
    if isinstance(model, TimedModel):
        problems += _timed_problems(model, reachable)
        deterministic, complete = deterministic or _guards_are_disjoint(problems), None
        deterministic = deterministic and not any(each.kind == "conflict" for each in problems)
    elif isinstance(model, Machine):
        problems += conflicts(model)
        if not for_usage:
            problems += missing_inputs(model, reachable)
        if deterministic and len(model.states) * len(model.inputs) <= MAX_TABLE_CELLS:
            classes = behaviour_classes(model)
            minimal = bool(reachable.all() and len(np.unique(classes)) == len(classes))
            problems += equivalent_states(model, classes, reachable) if model.outputs else ()
    elif isinstance(model, ExploredModel):
        from statewalk.validation.explored import explored_problems, is_deterministic

        problems += explored_problems(model)
        deterministic, complete = is_deterministic(model), None
    elif isinstance(model, DataModel):
        from statewalk.covering.checks import data_problems

        problems += [*data_problems(model), *_literal_names(model)]
        if not (model.diagram or for_usage):
            problems += missing_inputs(graph, reachable)
        deterministic = deterministic or _guards_are_disjoint(problems)
        complete = complete and None  # guards may leave gaps
    problems += _usage_errors(model)
    properties: list[PropertyResult] = []
    if given or model.origin.properties:
        from statewalk.api.properties import checked_properties

        properties, found = checked_properties(model, given, effort)
        problems += found
    if suite is not None:
        _write_traces(model, properties, suite)
    problems.sort(key=lambda each: (_SEVERITIES.index(each.severity), each.where.line or 0))
    return CheckResult(
        name=graph.name,
        initial=graph.states[graph.initial],
        states=len(graph.states),
        inputs=len(model.inputs if isinstance(model, TimedModel) else graph.inputs),
        outputs=len(graph.outputs),
        transitions=graph.transition_count,
        deterministic=deterministic,
        complete=complete,
        minimal=minimal,
        problems=tuple(problems),
        properties=tuple(properties),
    )


def _texts(given: str | Iterable[str]) -> Iterable[str]:
    return [given] if isinstance(given, str) else given


def _write_traces(model: Model, properties: Iterable["PropertyResult"], path: PathLike) -> None:
    from statewalk.formats.suite_writer import write_suite

    claim = NoGuarantee(
        "None beyond the tests themselves. Each follows the model to where it breaks a property, "
        "so a system that passes breaks that property too."
    )
    tests = ListedTests(each.test for each in properties if each.test)
    write_suite(Suite(tests, COUNTEREXAMPLES, claim, model), path)


def errors_in(model: Model, *, properties: bool = True) -> list[Problem]:
    """The errors that `check` finds, without its search for anything less grave.

    Properties get only a short search, and only from the start that they were written for.
    """
    errors = _mistakes_in(model)
    if errors or not (properties and model.origin.properties) or model.origin.start is not None:
        return errors
    from statewalk.api.properties import property_errors

    return property_errors(model)


def _mistakes_in(model: Model) -> list[Problem]:
    if isinstance(model, TimedModel):
        from statewalk.validation.timed import timelocks

        return _mistakes_in(model.untimed) or ([] if model.features else timelocks(model))
    graph = model.control
    reachable = reachable_states(graph)
    problems = [*_unreachable(graph, reachable), *(traps(graph, reachable) if graph.final else ())]
    if isinstance(model, DataModel):
        problems += [Problem.of_error("expression", each) for each in model.errors]
        problems += [each for each in _literal_names(model) if each.severity == "error"]
    elif isinstance(model, ExploredModel):
        from statewalk.validation.explored import explored_errors

        problems += explored_errors(model)
    problems += _usage_errors(model)
    return sorted(problems, key=lambda each: each.where.line or 0)


def _timed_problems(model: TimedModel, reachable: Flags) -> list[Problem]:
    from statewalk.covering.checks import data_problems
    from statewalk.validation.timed import passing_states, timed_problems

    if isinstance(untimed := model.untimed, Machine):
        problems = list(conflicts(untimed))
    else:
        problems = [*data_problems(untimed), *_literal_names(untimed)]
    if not (model.features or any(each.severity == "error" for each in problems)):
        lines = {each.where.line for each in problems if each.where.line}
        problems += timed_problems(model, reachable, lines)
    resting = reachable.copy()
    resting[list(passing_states(model))] = False
    return [*problems, *missing_inputs(model.control, resting, model.windows)]


def _literal_names(model: DataModel) -> Iterator[Problem]:
    from statewalk.validation.outputs import literal_outputs

    return literal_outputs(model)


def _unreachable(graph: Machine, reachable: Flags) -> Iterator[Problem]:
    """A state that only `start` cuts off is no mistake in the model."""
    if graph.origin.start is not None and not reachable.all():
        if not graph.origin.files:
            return iter(())
        with suppress(StatewalkError):  # it may have no start of its own
            own = load(*graph.origin.files).control
            lost = set(compress(own.states, ~reachable_states(own)))
            reachable = reachable | [name not in lost for name in graph.states]
    return unreachable_states(graph, reachable)


def _usage_errors(model: Model) -> list[Problem]:
    graph = model.control
    if (graph.probability is None and not graph.usage) or model.diagram:
        return []
    from statewalk.analyses.usage.profile import usage_problems

    return usage_problems(model)


def _guards_are_disjoint(problems: list[Problem]) -> bool | None:
    found = {problem.kind for problem in problems}
    if "overlap" in found:
        return False
    return None if found & {"possible-overlap", "expression"} else True
