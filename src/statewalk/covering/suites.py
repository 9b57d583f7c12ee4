"""Suites of feasible paths, each with what it covers and why it covers no more."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from statewalk.conformance.claims import fewest_steps
from statewalk.covering.choices import GoalStatus
from statewalk.covering.feasibility import FeasibilityMeasure
from statewalk.covering.fixed_tests import AS_PLANNED, planned_tests
from statewalk.covering.goals import CoverageTask
from statewalk.covering.guidance import SymbolicGuide
from statewalk.covering.shortest import shortest_feasible_paths, unchecked_paths
from statewalk.covering.summary import LIMIT, covering
from statewalk.covering.survey import Survey
from statewalk.covering.tours import merged
from statewalk.model.captures import NEW_VALUES
from statewalk.model.effort import Effort
from statewalk.model.guarantees import Goals, Guarantee
from statewalk.model.suite import ListedTests, Suite
from statewalk.model.words import counted
from statewalk.semantics.data.steps import DataSemantics
from statewalk.semantics.graph import ROOT, Path

_MOST_OVERLAPS_NOTED = 3


def covering_suite(
    task: CoverageTask, noun: str, *, effort: Effort, reset_cost: int, seed: int
) -> Suite:
    """Few, short tests that between them meet every goal that a path was found for."""
    survey = Survey(task, effort).settle()
    tests, shortest = merged(SymbolicGuide(survey), reset_cost=reset_cost, seed=seed)
    assert survey.paths.keys() <= {goal for test in tests for edge in test for goal in edge.goals}
    claim = fewest_steps(reset_cost) if shortest and tests else ""
    status = GoalStatus(survey)
    claim = _qualified(claim, status, tests)
    return _suite(status, tests, "cover", noun, claim, {"shortest": shortest})


def mbfs_suite(
    task: CoverageTask,
    noun: str,
    measure: FeasibilityMeasure,
    *,
    effort: Effort,
    checked: bool,
    measured: bool,
) -> Suite:
    """A test for each goal. Unless `checked`, paths are chosen with no regard to guards."""
    survey, chooser = Survey(task, effort).settle(), measure if measured else None
    status = GoalStatus(survey)
    details: dict[str, Any] = {}
    infeasible: dict[str, list[str]] = {}
    if checked:
        found = shortest_feasible_paths(survey, chooser)
        paths = {goal: each.path for goal, each in found.items()}
        doubtful = [task.goals[goal].id for goal, each in found.items() if not each.proved]
        claim = ", each by a shortest feasible path"
        claim += f" (for {len(doubtful):,}, the shortest found)" if doubtful else ""
        details["not_proved_shortest"] = doubtful
    else:
        paths, infeasible = _feasible_ones(status, unchecked_paths(survey, chooser))
        details["infeasible"] = infeasible
        claim = ", each by a shortest path of the graph that happens to be feasible"
    details["paths"] = {
        task.goals[goal].id: {
            "transitions": [task.model.transition_id(edge.action.transition) for edge in path],
            "feasibility": round(measure.of([edge.action.transition for edge in path]), 6),
        }
        for goal, path in paths.items()
    }
    details["mean_length"] = fmean(map(len, paths.values())) if paths else 0
    tests = [path + (survey.ending(path[-1].target) or []) for path in paths.values()]
    suite = _suite(status, tests, "mbfs", noun, _qualified(claim, status, tests), details)
    if infeasible:
        total = counted(len(infeasible) + len(paths), "path")
        note = f"Without the conflict check, {len(infeasible):,} of {total} were infeasible."
        return replace(suite, notes=(note, *suite.notes))
    return suite


def _feasible_ones(
    status: GoalStatus, results: Mapping[int, tuple[list[int], Path | None]]
) -> tuple[dict[int, Path], dict[str, list[str]]]:
    survey, feasible, infeasible = status.planned, {}, {}
    for goal, (transitions, path) in results.items():
        if path and survey.ending(path[-1].target) is not None:
            feasible[goal] = path
        else:
            names = list(map(survey.task.model.transition_id, transitions))
            infeasible[survey.goals[goal].id] = names
            if goal in survey.paths:
                status.undecided[goal] = (
                    f"its shortest path in the graph ({', '.join(names)}) is infeasible, and "
                    "the conflict check is off"
                )
    return feasible, infeasible


def target_suite(task: CoverageTask, *, effort: Effort) -> Suite:
    """The shortest test that meets the one goal, and ends in a final state if there are any."""
    survey = Survey(task, effort).settle()
    status = GoalStatus(survey)
    if survey.paths and task.model.control.final:
        whole = Survey(task.then_final(task.goals[0]), effort).settle()
        survey = whole if whole.paths else survey
    found = shortest_feasible_paths(survey, None).values()
    tests = [each.path + (survey.ending(each.path[-1].target) or []) for each in found]
    shortest = all(each.proved and each.path in tests for each in found)
    steps = ([edge.action for edge in test] for test in tests)
    tests = [status.planned.graph.followed(ROOT, each) or [] for each in steps]
    suite = _suite(status, tests, "shortest", "target", "", {"shortest": shortest})
    target = task.goals[0].id
    if tests:
        how = "the fewest steps possible" if shortest else "the fewest steps that were found"
        free = any(test.outputs is None for test in suite)
        how = _qualified(how, status, tests) + AS_PLANNED * free
        sentence = f"Reaches {target} in {how}; {LIMIT}."
    else:
        verdict = "No test can reach" if status.unreachable else "No test was found that reaches"
        sentence = f"{verdict} {target}."
    return replace(suite, claim=Guarantee(sentence, goals=suite.claim.goals))


def _qualified(claim: str, status: GoalStatus, tests: Sequence[Path]) -> str:
    """A claim about the tests' length, with what it and their coverage ask of the system."""
    if status.need_new_values(tests):
        return f"{claim}, provided that {NEW_VALUES}"
    if claim and status.choices_matter:
        return f"{claim}, without counting on what the system chooses"
    return claim


def _suite(
    status: GoalStatus,
    tests: Sequence[Path],
    method: str,
    noun: str,
    claim: str,
    more: dict[str, Any],
) -> Suite:
    goals, semantics = status.planned.goals, DataSemantics(status.planned.task.model)
    met = {goal for test in tests for edge in test for goal in edge.goals}
    unreachable = {goals[g].id: why for g, why in status.reasons().items()}
    undecided = {goals[g].id: why for g, why in sorted(status.undecided.items()) if g not in met}
    covered = [goal.id for number, goal in enumerate(goals) if number in met]
    planned, overlaps = planned_tests(semantics, tests)
    fates = Goals(covered, unreachable, undecided)
    claim += AS_PLANNED * bool(overlaps)
    suite = covering(semantics.model, ListedTests(planned), fates, noun, claim, more, method)
    return replace(suite, notes=(*overlaps[:_MOST_OVERLAPS_NOTED], *suite.notes))
