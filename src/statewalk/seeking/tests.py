"""The stream of fault-seeking tests."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from random import Random
from zlib import crc32

from statewalk.model.kinds import Model
from statewalk.model.semantics import Action, Semantics, written
from statewalk.model.suite import Test
from statewalk.seeking.drift import Drift
from statewalk.seeking.novelty import Novelty, SoughtStep
from statewalk.seeking.values import Candidates
from statewalk.semantics.graph import BreadthFirst, StateGraph
from statewalk.semantics.kinds import semantics_of

_FIRST_LENGTH, _LENGTH = 100, 275
"""Long tests let hidden state build up. The first is short, as a run's pace is not yet known."""
_MOST_WORK, _STEPS_PER_MORE_WORK = 6, 1_000
"""A test ends early once a step of the model costs this many times its first, as the model's state
is copied for each. The bound rises by one every so many steps, so a long run goes further."""
_STEPS_PER_RESET_COST = 10
_LONGEST = 10_000
_LEAST_WAITING = 10_000
"""Milliseconds that one test may wait, so that it cannot hold up a run that has a time limit."""
_CANDIDATES = 7
"""Each costs a step of the model. With five, faults show a sixth later."""
_UNSTEERED_SHARE = 0.1
"""Some faults show only in a call that the model finds dull."""
_BURST_SHARE, _BURST_END_SHARE = 0.15, 0.22
"""After a change, its input may go on for some steps, which fills, drains or unbalances a
collection. Where there is none, bursts only delay the faults."""
_STEPS_BEFORE_BURSTS = 200
"""Bursts would hold up the many faults that any varied steps find."""
_MOST_SEARCHED = 1_000
_MOST_REPEATS_IN_A_ROW = 200


def seeking_tests(
    model: Model, *, seed: int, after: Iterable[Test] = (), reset_cost: float = 0
) -> Iterator[Test]:
    """Tests that are likely to find faults, for as long as new ones can be found.

    None is the same as an earlier one or one of those that ran `after` which they come, or the
    beginning of one. `reset_cost` is in steps, and makes the tests longer.
    """
    seeker = _Seeker(semantics_of(model), Random(seed))
    for test in after:
        seeker.learn(test)
    repeats, least = 0, min(_STEPS_PER_RESET_COST * reset_cost, _LONGEST)
    while True:
        if new := seeker.test(least):
            repeats = 0
            yield new
        elif (repeats := repeats + 1) == _MOST_REPEATS_IN_A_ROW:
            return


class _Seeker:
    def __init__(self, semantics: Semantics[Action], rng: Random) -> None:
        self._semantics, self._rng = semantics, rng
        self._novelty, self._drift = Novelty(semantics), Drift(rng)
        self._candidates = Candidates(semantics, self._novelty, rng)
        self._count = 0
        """The steps of all walks so far."""
        self._earlier: list[bytes] = []
        """The keys of all tests so far, sorted."""
        self._spent: set[bytes] = set()
        """The keys of beginnings that lead to no new test."""
        self._most_waiting = _LEAST_WAITING
        """It grows to what the longest of the earlier tests waited."""

    def learn(self, test: Test) -> None:
        novelty, actions, waited = self._novelty, test.actions(), 0
        novelty.reset()
        for action in actions:
            if not (outcomes := self._semantics.step(novelty.at, action)):
                break
            waited += self._semantics.duration(novelty.at, action) or 0
            novelty.take(novelty.step(action, outcomes[0]))
        self._most_waiting = max(self._most_waiting, waited)
        insort(self._earlier, b"".join(map(_key, actions)))

    def test(self, least: float) -> Test | None:
        """A new test, or None if the attempt led to an old one. `least` makes it longer."""
        steps = self._walk(least)
        self._end(steps)
        key = b"".join(_key(step.action) for step in steps)
        if not steps or self._is_old(key):
            return None
        insort(self._earlier, key)
        before = [self._semantics.initial, *(step.outcome.after for step in steps)]
        free = (
            len(self._semantics.step(at, step.action)) > 1
            for at, step in zip(before, steps, strict=False)
        )
        outputs = None if any(free) else [written(step.outcome.reply) for step in steps]
        return Test.of([step.action for step in steps], outputs)

    def _walk(self, least: float) -> list[SoughtStep]:
        """Where the system has a choice, it is planned for one; the run judges by the model."""
        self._novelty.reset()
        self._drift.aim()
        steps: list[SoughtStep] = []
        old: bytes | None = b""
        """The key of the steps, for as long as an earlier test begins with them."""
        length = max(_LENGTH if self._count else _FIRST_LENGTH, least)
        work, waited, burst = self._semantics.work, 0, None
        most_work = work(self._novelty.at) * (_MOST_WORK + self._count // _STEPS_PER_MORE_WORK)
        while (len(steps) < length and waited < self._most_waiting) or old is not None:
            if (step := self._chosen(old, burst)) is None:
                if old is not None:
                    self._spent.add(old)
                break
            steps.append(step)
            self._count += 1
            burst = self._burst(step, burst)
            if step.changes and work(step.outcome.after) > most_work:
                length = least
            waited += self._semantics.duration(self._novelty.at, step.action) or 0
            self._novelty.take(step)
            if old is not None and not self._is_old(old := old + _key(step.action)):
                old = None
        return steps

    def _burst(self, step: SoughtStep, burst: str | None) -> str | None:
        """The input to repeat after this step, if any."""
        share = 1 - _BURST_END_SHARE if burst else _BURST_SHARE * (step.changes and step.size > 0)
        repeats = self._count > _STEPS_BEFORE_BURSTS and self._rng.random() < share
        return step.action.input if repeats else None

    def _chosen(self, old: bytes | None, burst: str | None) -> SoughtStep | None:
        novelty, drift, steps = self._novelty, self._drift, list[SoughtStep]()
        wanted = 1 if self._rng.random() < _UNSTEERED_SHARE else _CANDIDATES
        for actions in self._candidates(burst):
            more = burst and [x for x in steps if x.changes and x.action.input == burst]
            if more and actions[0].input != burst:
                steps = more
                break
            for action in actions:
                if old is not None and self._spent and old + _key(action) in self._spent:
                    continue
                if outcomes := self._semantics.step(novelty.at, action):
                    steps.append(novelty.step(action, self._rng.choice(outcomes)))
                    break
            if len(steps) == wanted:
                break
        drift.note(novelty.size)
        return max(
            steps, key=lambda step: novelty.score(step) * drift.pull(step.size), default=None
        )

    def _end(self, steps: list[SoughtStep]) -> None:
        """Go on to where a test may end, or else drop the steps since it last could."""
        semantics, novelty = self._semantics, self._novelty
        if not semantics.may_end(novelty.at):
            graph = StateGraph(semantics)
            search = BreadthFirst(graph.edges, [graph.node(novelty.at)])
            found = search.nearest(lambda edge: graph.may_end(edge.target), _MOST_SEARCHED)
            for edge in search.path_through(found[0]) if found else ():
                outcomes = semantics.step(novelty.at, edge.action)
                target = graph.configurations[edge.target]
                steps.append(
                    novelty.step(edge.action, next(o for o in outcomes if o.after == target))
                )
                novelty.take(steps[-1])
        while steps and not semantics.may_end(steps[-1].outcome.after):
            steps.pop()

    def _is_old(self, key: bytes) -> bool:
        index = bisect_left(self._earlier, key)
        return index < len(self._earlier) and self._earlier[index].startswith(key)


def _key(action: Action) -> bytes:
    """Four bytes a step, so that a long run can remember all its tests."""
    return crc32(repr((action.input, sorted(action.args.items()))).encode()).to_bytes(4)
