"""For each fault of a model with data: a test that catches it, or a proof that none can.

One survey serves all faults. It finds where each first makes a difference, or proves that it
never does. From there a short search mostly brings the difference to an output. Only the few
faults that are left get a survey of their own, of the model and the faulty system side by side.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from heapq import heappop, heappush
from itertools import count
from operator import eq

from statewalk.algorithms.threads import interruptibly
from statewalk.covering.exploration import WorkLimits
from statewalk.covering.goals import CoverageTask, Goal
from statewalk.covering.survey import Survey
from statewalk.model.data_model import DataModel
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import LimitError
from statewalk.model.expressions.tree import TRUE
from statewalk.model.progress import counting
from statewalk.mutation.data_killing import Mutant, Taken, TakenTest, run_of
from statewalk.mutation.side_by_side import Conditions, Live, departures, side_by_side
from statewalk.semantics.data import slicing
from statewalk.semantics.data.slicing import Firing
from statewalk.semantics.data.steps import Configuration, DataSemantics
from statewalk.semantics.graph import Edge, Path

_SHARED_LIMITS = WorkLimits(1_000, 50_000, 300_000, 3_000_000, 10)
_OWN_LIMITS = WorkLimits(1_000, 5_000, 100_000, 500_000, 5)
_WORK_OF_A_SURVEY = 4_000
_WORK_OF_GIVING_UP = 150_000
_REPEAT_PENALTY = 4
_NEGLIGIBLE_SHARE, _MOST_TRANSITIONS_SETTLED_IN_FULL = 0.05, 30
"""The last few survivors hardly move the score, but in a large model they take most of the work."""


class Witnesses:
    """Faults are numbered as the `mutants` are. One with no test and no proof is undecided."""

    def __init__(self, semantics: DataSemantics, mutants: Sequence[Mutant], effort: Effort) -> None:
        self.of: dict[int, TakenTest] = {}
        self.equivalent: set[int] = set()
        self.by_chance: set[int] = set()
        """Undecided faults that show if the system happens to choose certain values."""
        self._effort = effort
        self._semantics = semantics
        self._model = semantics.model
        self._mutants = mutants
        self._conditions = Conditions(self._model)
        self._examined: set[int] = set()
        self._scale = by_effort(effort, low=1, normal=2, high=10)
        self._work_left = by_effort(effort, low=200_000, normal=1_000_000, high=30_000_000)
        large = self._model.transition_count > _MOST_TRANSITIONS_SETTLED_IN_FULL
        self._negligible_share = _NEGLIGIBLE_SHARE if large and effort != "high" else 0
        # The faults of one transition are alike: where one defeats a survey, so do most others.
        self._given_up = Counter[int]()
        self._most_given_up = by_effort(effort, low=1, normal=1, high=10)

    @property
    def runs(self) -> list[TakenTest]:
        return list(self.of.values())

    def settle(self, faults: Iterable[int], suite: Sequence[TakenTest]) -> None:
        """The suite that missed these faults is a guide to where they may show."""
        before = set(self.equivalent)
        interruptibly(lambda: self._settle(faults, suite))
        if _leaves_values_open(self._model) and (doubtful := sorted(self.equivalent - before)):
            # These proofs took each captured value to be new, and each value that the faulty
            # system is free to choose to be the right one. It promises neither.
            semantics = DataSemantics(self._model.with_free_choices())
            mutants = [
                Mutant(semantics, self._mutants[f].fault.with_free_choices()) for f in doubtful
            ]
            free = Witnesses(semantics, mutants, self._effort)
            free.settle(range(len(mutants)), ())
            self.equivalent = before | {doubtful[fault] for fault in free.equivalent}
            self.by_chance |= {doubtful[fault] for fault in free.of}

    def _settle(self, faults: Iterable[int], suite: Sequence[TakenTest]) -> None:
        sharing: dict[Goal, list[int]] = {}
        for fault in (fault for fault in faults if fault not in self._examined):
            self._examined.add(fault)
            places = departures(
                self._model, self._mutants[fault].fault, self._live, self._conditions
            )
            sharing.setdefault(Goal("", places), []).append(fault)
        if not sharing:
            return
        limits = _SHARED_LIMITS.times(self._scale)
        survey = Survey(CoverageTask(self._model, [*sharing]), limits, any_path=True)
        negligible = int(self._negligible_share * len(sharing))
        survey.settle(map(self._actions, suite), negligible=negligible)
        hidden: list[int] = []
        for goal, alike in enumerate(sharing.values()):
            if goal in survey.unreachable:
                self.equivalent.update(alike)
            elif path := survey.paths.get(goal):
                hidden += self._still_hidden(survey, path, alike)
        for thorough in (False, True):
            left = counting("Examining the survivors", hidden, "faults")
            hidden = [fault for fault in left if not self._settled_alone(fault, thorough=thorough)]
            if len(hidden) <= negligible:
                break

    @cached_property
    def _live(self) -> Live:
        shown = ((t, value) for t, each in enumerate(self._model.effects) for value in each.shown)
        return slicing.sliced(self._model, shown).live

    def _still_hidden(self, survey: Survey, path: Path, faults: list[int]) -> list[int]:
        """Look for witnesses to faults that make a difference on the last step of a path."""
        if start := self._run([], path):
            for fault in faults:
                if run := self._shown(survey, self._mutants[fault], start, path[-1].target):
                    self.of[fault] = run
        return [fault for fault in faults if fault not in self.of]

    def _shown(
        self, survey: Survey, mutant: Mutant, start: TakenTest, node: int
    ) -> TakenTest | None:
        """Go on from a test until the fault shows, trying new kinds of difference first."""
        if isinstance(wrong := mutant.after(start), int):
            return self._run(start.steps, survey.ending(node))
        order, kinds, seen = count(), Counter[tuple[object, ...]](), set()
        waiting = [(0, next(order), node, start.steps[-1].outcome.after, wrong, list[Taken]())]
        work = 500 * self._scale + 10 * self._model.transition_count
        while waiting and work > 0:
            _, _, node, right, wrong, steps = heappop(waiting)
            for edge in survey.graph.edges(node):
                work -= 1
                if not (step := self._step(right, edge)):
                    continue
                ahead, after = step.outcome.after, mutant.passing(wrong, step)
                if after is None:
                    if run := self._run([*start.steps, *steps, step], survey.ending(edge.target)):
                        return run
                elif after != ahead and (edge.target, after) not in seen:
                    seen.add((edge.target, after))
                    kind = ahead.state, after.state, *map(eq, ahead.values, after.values)
                    rank = len(steps) + _REPEAT_PENALTY * kinds[kind]
                    kinds[kind] += 1
                    heappush(
                        waiting, (rank, next(order), edge.target, ahead, after, [*steps, step])
                    )
        return None

    def _settled_alone(self, fault: int, *, thorough: bool) -> bool:
        mutant = self._mutants[fault]
        if self._work_left <= 0 or self._given_up[mutant.fault.transition] >= self._most_given_up:
            return False
        both = side_by_side(self._model, mutant.fault, self._live, self._conditions)
        goal = Goal("the fault shows", tuple((move, TRUE) for move in both.catching))
        survey = Survey(CoverageTask(both, [goal]), _OWN_LIMITS.times(self._scale))
        survey.settle(negligible=0 if thorough else 1)
        self._work_left -= survey.graph.work + 50 * both.transition_count + _WORK_OF_A_SURVEY
        if thorough and survey.undecided:
            self._work_left -= _WORK_OF_GIVING_UP * self._scale
            self._given_up[mutant.fault.transition] += 1
        if survey.unreachable:
            self.equivalent.add(fault)
        if path := survey.paths.get(0):
            path = path + (survey.ending(path[-1].target) or [])
            firings = (Firing(both.originals[n], args) for n, args in (e.action for e in path))
            run = self._run([], [e._replace(action=f) for e, f in zip(path, firings, strict=True)])
            if run and mutant.caught_at(run) is not None:
                self.of[fault] = run
        return not survey.open

    def _actions(self, run: TakenTest) -> list[Firing]:
        arguments = self._semantics.arguments
        return [Firing(each.outcome.fired[0], arguments(each.action) or ()) for each in run.steps]

    def _run(self, start: list[Taken], onward: Path | None) -> TakenTest | None:
        if onward is None:
            return None
        steps = list(start)
        for edge in onward:
            at = steps[-1].outcome.after if steps else self._semantics.initial
            if not (step := self._step(at, edge)):
                return None
            steps.append(step)
        return run_of(steps)

    def _step(self, at: Configuration, edge: Edge[Firing]) -> Taken | None:
        """None where no test can go: two guards overlap, or a value grows past its limit."""
        action = self._semantics.action(edge.action)
        with suppress(LimitError):
            if len(outcomes := self._semantics.step(at, action)) == 1:
                return Taken(action, at, outcomes[0])
        return None


def _leaves_values_open(model: DataModel) -> bool:
    replies = (reply for effect in model.effects for reply in effect.replies or ())
    ignores = any(field is None for reply in replies for field in reply.fields)
    return not model.free_choices and (ignores or bool(model.stand_ins))
