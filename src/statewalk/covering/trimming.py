"""Shortening tests by cutting out loops that meet no goal of their own."""

from collections import Counter
from collections.abc import Iterator

from statewalk.covering.guidance import Guide
from statewalk.semantics.graph import Path

_LONGEST_CUT = 8
_MOST_VARIANTS = 12
"""Both keep the work for one cut constant, so that trimming is linear in a test's length."""
_STEPS_COPIED_PER_WORK = 8


def trimmed(guide: Guide, tests: list[Path], limit: int) -> list[Path]:
    """The same goals in no more steps. What is left may have other arguments."""
    stop, tests = guide.exploration.graph.work + limit, list(tests)
    for index in reversed(range(len(tests))):
        others = (edge for other in tests[:index] + tests[index + 1 :] for edge in other)
        met = {goal for edge in tests[index] for goal in edge.goals}
        own = met & guide.exploration.paths.keys()
        own.difference_update(goal for edge in others for goal in edge.goals)
        tests[index] = _trimmed_test(guide, tests[index], own, stop) if own else []
    return list(filter(None, tests))


def _trimmed_test(guide: Guide, test: Path, own: set[int], stop: int) -> Path:
    start = len(test) - 1
    meetings = Counter(goal for edge in test for goal in edge.goals if goal in own)
    while start >= 0 and guide.exploration.graph.work < stop:
        for end in _loop_ends(guide, test, start, meetings):
            if shorter := _without(guide, test, start, end, own):
                test = shorter
                meetings = Counter(goal for edge in test for goal in edge.goals if goal in own)
                break
        start = min(start, len(test)) - 1
    return test


def _loop_ends(guide: Guide, test: Path, start: int, meetings: Counter[int]) -> Iterator[int]:
    """Where a stretch from `start` that can be spared is back in its state, or ends the test."""
    state, inside = guide.state, Counter[int]()
    for end, edge in enumerate(test[start : start + _LONGEST_CUT], start + 1):
        inside.update(edge.goals)
        if any(inside[goal] == meetings[goal] for goal in edge.goals):
            return
        if end == len(test) or state(edge.target) == state(test[start].source):
            yield end


def _without(guide: Guide, test: Path, start: int, end: int, own: set[int]) -> Path | None:
    """The test with a stretch cut out, if some arguments for the rest still do the job."""
    graph = guide.exploration.graph
    rest = [*test[:start], *test[end:]]
    last_chance = {goal: at for at, edge in enumerate(rest) for goal in edge.goals if goal in own}
    # Arguments are chosen anew from a little before the cut, until the old test is rejoined.
    first = max(0, start - _LONGEST_CUT)
    variants: dict[int, Path] = {test[first].source: []}
    graph.work += len(test) // _STEPS_COPIED_PER_WORK
    for at in range(first, len(rest)):
        needed = {goal for goal in rest[at].goals if last_chance.get(goal) == at}
        following: dict[int, Path] = {}
        for node, path in variants.items():
            for edge in graph.edges(node):
                if guide.alike(edge, rest[at]) and needed.issubset(edge.goals):
                    following.setdefault(edge.target, [*path, edge])
        if at >= start and rest[at].target in following:
            return [*rest[:first], *following[rest[at].target], *rest[at + 1 :]]
        if not (variants := dict(list(following.items())[:_MOST_VARIANTS])):
            return None
    node, path = next(iter(variants.items()))
    return [*rest[:first], *path] if graph.may_end(node) else None
