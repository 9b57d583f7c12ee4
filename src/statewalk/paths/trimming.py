"""Shortening tests by cutting out loops that meet no goal of their own."""

from collections import Counter
from collections.abc import Iterator

from statewalk.paths.space import Path
from statewalk.paths.survey import Survey

_LONGEST_CUT = 8
_MOST_VARIANTS = 12
"""Both keep the work for one cut constant, so that trimming is linear in a test's length."""
_STEPS_COPIED_PER_WORK = 8


def trimmed(survey: Survey, tests: list[Path], limit: int) -> list[Path]:
    """The same goals in no more steps. What is left may have other arguments."""
    stop, tests = survey.space.work + limit, list(tests)
    for index in reversed(range(len(tests))):
        others = (edge for other in tests[:index] + tests[index + 1 :] for edge in other)
        own = {goal for edge in tests[index] for goal in edge.goals} & survey.paths.keys()
        own.difference_update(goal for edge in others for goal in edge.goals)
        tests[index] = _trimmed_test(survey, tests[index], own, stop) if own else []
    return list(filter(None, tests))


def _trimmed_test(survey: Survey, test: Path, own: set[int], stop: int) -> Path:
    start = len(test) - 1
    meetings = Counter(goal for edge in test for goal in edge.goals if goal in own)
    while start >= 0 and survey.space.work < stop:
        for end in _loop_ends(survey, test, start, meetings):
            if shorter := _without(survey, test, start, end, own):
                test = shorter
                meetings = Counter(goal for edge in test for goal in edge.goals if goal in own)
                break
        start = min(start, len(test)) - 1
    return test


def _loop_ends(survey: Survey, test: Path, start: int, meetings: Counter[int]) -> Iterator[int]:
    """Where a stretch from `start` that can be spared is back in its state, or ends the test."""
    states, inside = survey.space.states, Counter[int]()
    for end, edge in enumerate(test[start : start + _LONGEST_CUT], start + 1):
        inside.update(edge.goals)
        if any(inside[goal] == meetings[goal] for goal in edge.goals):
            return
        if end == len(test) or states[edge.target] == states[test[start].source]:
            yield end


def _without(survey: Survey, test: Path, start: int, end: int, own: set[int]) -> Path | None:
    """The test with a stretch cut out, if some arguments for the rest still do the job."""
    space = survey.space
    rest = [*test[:start], *test[end:]]
    last_chance = {goal: at for at, edge in enumerate(rest) for goal in edge.goals if goal in own}
    # Arguments are chosen anew from a little before the cut, until the old test is rejoined.
    first = max(0, start - _LONGEST_CUT)
    variants: dict[int, Path] = {test[first].source: []}
    space.work += len(test) // _STEPS_COPIED_PER_WORK
    for at in range(first, len(rest)):
        needed = {goal for goal in rest[at].goals if last_chance.get(goal) == at}
        following: dict[int, Path] = {}
        for node, path in variants.items():
            for edge in space.edges(node):
                if edge.move == rest[at].move and needed.issubset(edge.goals):
                    following.setdefault(edge.target, [*path, edge])
        if at >= start and rest[at].target in following:
            return [*rest[:first], *following[rest[at].target], *rest[at + 1 :]]
        if not (variants := dict(list(following.items())[:_MOST_VARIANTS])):
            return None
    node, path = next(iter(variants.items()))
    return [*rest[:first], *path] if space.may_end(node) else None
