"""The tests that may follow a model's default suite, and the guarantees that they reach."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, islice
from typing import NamedTuple, TypeAlias

from statewalk.api.generators.complete import complete
from statewalk.calls.machines import for_model
from statewalk.calls.request import Request
from statewalk.model.errors import LimitError, ModelError
from statewalk.model.guarantees import Complete, Guarantee
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite, Test
from statewalk.model.words import counted, roughly
from statewalk.semantics.kinds import semantics_of

DIAGRAM_RESET_COST = 500
"""GraphWalker never resets, so test code written for it tends to start slowly."""

_WORTH_STARTING, _ALWAYS_WORTH_STARTING = 20, 20_000
"""A suite is made only if it is at most this many times the steps in reach, or this small."""
_LEAST_GROWTH = 1.2
"""With one way on from each state, thousands of suites would each add a step."""
_GAIN_OF_PAIRS = 1.5
"""What the suite for one extra state saves by a method that the next one cannot use."""
_ESTIMATE_ERROR = 3
"""The most that searching is likely to save on a first estimate of a complete suite."""
_GAIN_OF_EFFORT = 1.4
"""A full search may have to compile first, and seldom saves more than this over a brief one."""
_LEAST_STEPS_SEEKING = 2_000
_MOST_TESTS_LEARNT_FROM = 2_000


class Aim(NamedTuple):
    """The suite that the next tests belong to, or that is too large to begin."""

    name: str
    steps: int | None = None
    """The most that it takes from here, if it has been made."""
    estimate: str = ""
    begun: bool = False
    """Its guarantee rests on every test from here until that is reached."""


Item: TypeAlias = Test | Aim | Guarantee
"""A guarantee holds once all the tests before it have passed."""


def further_tests(suite: Suite, request: Request, *, reach: float) -> Iterator[Item]:
    """What follows `suite`, in a run that has about `reach` steps left. No test is repeated."""
    model = suite.model
    assert model is not None
    done = [suite]
    if model.diagram:
        request = replace(request, reset_cost=request.reset_cost or DIAGRAM_RESET_COST)
    elif not isinstance(model, Machine):
        yield from _around_unfolding(model, suite, request, reach)
        return
    elif model.outputs:
        yield from _ever_more_states(model, done, request, reach)
    passed = _Passed(chain.from_iterable(done))
    yield from passed.others(_seeking(model, suite, request))


def _seeking(model: Model, suite: Suite, request: Request) -> Iterator[Test]:
    from statewalk.seeking.tests import seeking_tests

    after = islice(suite, _MOST_TESTS_LEARNT_FROM)
    return seeking_tests(model, seed=request.seed, after=after, reset_cost=request.reset_cost)


def _ever_more_states(
    machine: Machine, done: list[Suite], request: Request, reach: float
) -> Iterator[Item]:
    """Complete suites, each added to `done`, until one is too large or has nothing new."""
    from statewalk.conformance.state_counting import TooManyTracesError

    most_steps = max(_WORTH_STARTING * reach, _ALWAYS_WORTH_STARTING)
    growth = machine.transition_count / len(machine.states)
    for extra in count(isinstance(done[0].claim, Complete)):
        name = "the complete suite" + f" for {counted(extra, 'extra state')}" * bool(extra)
        if extra:
            yield Aim(name, estimate=f"{roughly(estimate := growth * done[-1].steps)} steps")
            if estimate > most_steps:
                return
        try:
            level = replace(request, method="complete", extra_states=int(extra))
            suite = complete(
                machine, level, most_steps=most_steps, passed=done[0] if extra == 1 else None
            )
        except TooManyTracesError as error:
            yield Aim(name, estimate=error.size)
            return
        except LimitError:
            return
        yield Aim(name, suite.steps, begun=True)
        new = _Passed(chain.from_iterable(done)).others(suite)
        first = list(islice(new, 1))
        yield from chain(first, new, [suite.claim])
        grown = suite.steps / max(done[-1].steps, 1)
        growth = grown if extra > 1 else growth * (_GAIN_OF_PAIRS if extra else 1)
        done.append(suite)
        if extra and not first:  # every path of a model with no cycle has been taken
            return
        if extra and grown < _LEAST_GROWTH:
            return


def _around_unfolding(model: Model, suite: Suite, request: Request, reach: float) -> Iterator[Item]:
    """Fault-seeking tests, which make room for the complete suite if that fits."""
    seeking, name = _seeking(model, suite, request), "the complete suite"
    if (whole := _unfolded_suite(model, request, reach)) is None:
        yield from seeking
        return
    steps = sum(len(test.inputs) for test in _Passed(suite).others(whole))
    if steps > reach:
        yield Aim(name, steps)
        yield from seeking
        return
    # Seeking comes first, since most faults in such systems add states.
    room, sought = min(reach - steps, max(steps, _LEAST_STEPS_SEEKING)), []
    yield Aim(name, steps + int(room), begun=True)
    for test in seeking:
        if (room := room - len(test.inputs)) < 0:
            seeking = chain([test], seeking)
            break
        sought.append(test)
        yield test
    yield from _Passed([*suite, *sought]).others(whole)
    sentence = f"{whole.guarantee} Without those assumptions: {suite.guarantee}"
    yield replace(whole.claim, sentence=sentence, goals=suite.claim.goals)
    yield from _Passed(whole).others(seeking)


def _unfolded_suite(model: Model, request: Request, reach: float) -> Suite | None:
    """The complete suite of a model with data, unless it has none or it is far out of reach."""
    from statewalk.conformance.complete import rough_steps
    from statewalk.semantics.unfolding import unfolded

    if semantics_of(model).timed:
        return None
    with suppress(ModelError, LimitError):
        machine = unfolded(model, most_transitions=reach)
        if not (machine.deterministic and machine.outputs):
            return None
        if rough_steps(machine) > _ESTIMATE_ERROR * reach:
            return None
        with suppress(ModelError):  # this one needs no compiled code, and so no wait for it
            if 2 * (plain := complete(machine, replace(request, method="hsi"))).steps < reach:
                return for_model(plain)
        search = replace(request, method="complete")
        suite = complete(machine, replace(search, effort="low"), most_steps=reach)
        if reach < suite.steps < _GAIN_OF_EFFORT * reach:
            suite = complete(machine, search, most_steps=reach)
        return for_model(suite)
    return None


class _Passed:
    """Tests that have run, and with them all their beginnings."""

    def __init__(self, tests: Iterable[Test]) -> None:
        self._words = sorted(map(_word, tests))

    def others(self, tests: Iterable[Test]) -> Iterator[Test]:
        words = self._words
        for test in tests:
            index = bisect_left(words, word := _word(test))
            if index == len(words) or words[index][: len(word)] != word:
                yield test


def _word(test: Test) -> tuple[str, ...]:
    if not test.args:
        return test.inputs
    return tuple(f"{name}{sorted(args.items())}" if args else name for name, args in test.actions())
