"""A lane: runs tests on one session, judges them, and reruns failures to see if they repeat."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING

from statewalk.model.errors import Location, StatewalkError, SuiteError
from statewalk.model.semantics import Action
from statewalk.model.suite import Test
from statewalk.running.checks import checks_of, failed_check
from statewalk.running.failures import Failure
from statewalk.running.hooks import Hook
from statewalk.running.observing import Observed
from statewalk.running.policy import Policy
from statewalk.running.reported_state import StateJudge
from statewalk.running.reruns import RerunBudget, Shrinking
from statewalk.running.results import Batch
from statewalk.running.sessions import (
    Breakdown,
    Played,
    Script,
    Session,
    Symptom,
    Timings,
)
from statewalk.semantics.kinds import semantics_of
from statewalk.semantics.monitor import Monitor

if TYPE_CHECKING:
    from statewalk.running.timed import TimedSteps


# A symptom that has come back this often is taken as real, and costs no more reruns.
_CONFIRMATIONS = 3
# After a failure, the next is likely near: sending a worker the whole rest each time is waste.
_SCRIPTS_AFTER_A_FAILURE = 8
_MOST_RUNS_AT_ONCE = 500


@dataclass
class _Work:
    """A batch under way."""

    numbers: Sequence[int]
    tests: list[Test]
    seconds: float
    started: float = field(default_factory=perf_counter)
    done: int = 0
    failures: dict[int, Failure] = field(default_factory=dict)
    other_runs: dict[int, list[Test]] = field(default_factory=dict)
    off_plan: set[int] = field(default_factory=set)

    @property
    def seconds_left(self) -> float:
        return self.started + self.seconds - perf_counter()


class Lane:
    def __init__(self, session: Session, policy: Policy, budget: RerunBudget | None = None) -> None:
        self.session, self.budget = session, budget or RerunBudget(policy.max_reruns)
        self._policy = policy
        self.monitor = None if policy.model is None else Monitor(semantics_of(policy.model))
        self._timed: TimedSteps | None = None
        if self.monitor is not None and self.monitor.semantics.timed:
            from statewalk.running import timed

            self._timed = timed.TimedSteps(session, self.monitor.semantics, policy.can_reset)
            self.monitor = self._timed.monitor
        self._by_text = self.monitor is None or self.monitor.semantics.judged_by_text
        self._runs = policy.repeats if policy.repeats_all and policy.can_reset else 1
        self._found_checks: Sequence[Hook] | None = None
        self._confirmed: Counter[tuple[str, ...]] = Counter()
        self._work = _Work((), [], 0.0)
        self._expects_something = session.has_own_checks or self._timed is not None

    @property
    def _checks(self) -> Sequence[Hook]:
        """Not a `cached_property`, whose lock in Python 3.11 would start the jobs one by one."""
        if self._found_checks is None:
            self.session.start()
            self._found_checks = checks_of(self.session, self._policy.model, self.monitor)
        return self._found_checks

    @cached_property
    def _states(self) -> StateJudge:
        assert self._policy.model is not None and self.monitor is not None
        return StateJudge(self._policy.model, self.monitor)

    @property
    def observed(self) -> Observed:
        """In the tests so far."""
        if any(each.kind == "state" for each in self._found_checks or ()):
            return "state"
        return "replies" if self._expects_something or self._found_checks else "crashes"

    @property
    def off_plan(self) -> bool:
        """Whether timers kept the last run from going as it was planned."""
        return self._timed is not None and self._timed.off_plan

    def run(self, numbers: Sequence[int], tests: Sequence[Test], seconds: float) -> Batch:
        """Run the first of the tests, and more until `seconds` have passed."""
        self.session.timings = Timings()
        self._work = work = _Work(numbers, list(tests), seconds)
        try:
            self._work_through(work)
        except StatewalkError:
            if not work.done:  # otherwise hand in what is done; the next batch meets the error
                raise
        return self.hand_in()

    def hand_in(self) -> Batch:
        """The tests that have a verdict and are not yet handed in, after an interruption too."""
        work, self._work = self._work, _Work((), [], 0.0)
        if work.done < len(work.numbers):
            work.failures.pop(work.numbers[work.done], None)
            work.off_plan.discard(work.numbers[work.done])
        return Batch(
            work.numbers[: work.done],
            work.tests[: work.done],
            work.failures,
            work.other_runs,
            perf_counter() - work.started,
            self.session.timings,
            self.session.take_failed_closes(),
            self.observed,
            work.off_plan,
        )

    def _work_through(self, work: _Work) -> None:
        window = len(work.tests)
        while work.done < len(work.tests) and not (work.done and work.seconds_left < 0):
            scripts = self._scripts(work.tests[work.done : work.done + window])
            failure = self._advance(work, scripts)
            window = (2 * len(scripts) or 1) if failure is None else _SCRIPTS_AFTER_A_FAILURE
            if failure is not None and not failure.known:
                self.session.tell_of(failure)
                if self._policy.debugging:
                    return
                if self._is_flaky(failure, test := work.tests[work.done - 1]):
                    work.failures[failure.test] = replace(failure, flaky=True)
                else:
                    self._shrink(work, failure, test)
                if self._policy.fail_fast:
                    return

    def _advance(self, work: _Work, scripts: Sequence[Script]) -> Failure | None:
        """Run the scripts up to a failure; with none, follow the next test."""
        failure = self._play(work, scripts) if scripts else self._follow_repeatedly(work)
        if failure is not None:
            failure = self._policy.marked(failure)
            work.failures[failure.test] = failure
            work.done += 1  # only now, or Ctrl-C could leave the test done and passed
        return failure

    def _scripts(self, tests: Sequence[Test]) -> list[Script]:
        """The leading tests that carry their own expected outputs, and so need no model."""
        scripts: list[Script] = []
        if self._by_text and not self._checks:
            for test in tests:
                if test.outputs is None:
                    break
                scripts.append((test.inputs, test.outputs, test.args))
        return scripts

    def _play(self, work: _Work, scripts: Sequence[Script]) -> Failure | None:
        if self._runs == 1:
            passed, step, symptom = self.session.play(scripts, work.seconds_left)
        else:
            passed, step, symptom = self._play_repeatedly(scripts[0])
        work.done += passed
        self._expects_something = self._expects_something or any(
            output is not None for _, outputs, _ in scripts[: passed + 1] for output in outputs
        )
        if symptom is None:
            return None
        number, test = work.numbers[work.done], work.tests[work.done]
        assert test.outputs is not None
        states = self._states_along(test, step)
        return self._failure(number, test, step, [test.outputs[step]], symptom, states)

    def _play_repeatedly(self, script: Script) -> Played:
        left = self._runs
        while left:
            played = self.session.play([script] * min(left, _MOST_RUNS_AT_ONCE), inf)
            if played.symptom is not None:
                return played._replace(passed=0)
            left -= played.passed
        return Played(1)

    def _states_along(self, test: Test, last: int) -> list[str]:
        """The model's states before each step; none if the test does not keep to the model."""
        if self.monitor is None or self.monitor.replay(test.first(last)):
            return []
        return self.monitor.states()

    def _follow_repeatedly(self, work: _Work) -> Failure | None:
        number, test = work.numbers[work.done], work.tests[work.done]
        runs: list[Test] = []
        for _ in range(self._policy.repeats):
            run, failure = self._follow(number, test)
            if failure is not None:
                work.off_plan.discard(number)
                return failure
            if self.off_plan:
                work.off_plan.add(number)
            if run not in runs:
                runs.append(run)
            chose = self.monitor and self.monitor.choice
            if not (chose or self._policy.repeats_all) or not self._policy.can_reset:
                break
        work.tests[work.done], *others = runs
        if others:
            work.other_runs[number] = others
        work.done += 1
        return None

    def _follow(self, number: int, test: Test) -> tuple[Test, Failure | None]:
        if self.monitor is None:
            raise SuiteError(
                f"test {number} has no expected outputs, and there is no model to give them",
                where=Location(self._policy.file, test.line),
                hint="Name the model with --model.",
            )
        return self.follow(number, test.actions(), test=test)

    def follow(
        self,
        number: int,
        actions: Iterable[Action],
        on_step: Callable[[], None] | None = None,
        *,
        test: Test | None = None,
    ) -> tuple[Test, Failure | None]:
        """Run actions with the monitor as judge, for as long as the model allows them.

        Each is asked for only after `on_step` has heard of the last. If they are those of a
        `test`, its own outputs count too, and only the system's choices may cut it short.
        """
        if self._timed is None:
            return self._follow_once(number, test, actions, on_step)
        return self._timed.follow(partial(self._follow_once, number, test), actions, on_step, test)

    def _follow_once(
        self,
        number: int,
        test: Test | None,
        actions: Iterable[Action],
        on_step: Callable[[], None] | None,
    ) -> tuple[Test, Failure | None]:
        monitor, session, steps = self.monitor, self.session, self._timed or self.session
        assert monitor is not None
        monitor.reset(test)
        checks = self._checks
        steps.reset()
        wrong_start = failed_check(session, checks, monitor, self._states) if checks else None
        expected: Sequence[str | None] = ()
        sent, replies, symptom, started = list[Action](), list[str](), None, perf_counter()
        for action in actions:
            if (real := monitor.send(action)) is None:
                if test is None or monitor.may_have_strayed:
                    break
                raise SuiteError(
                    f"step {len(sent) + 1} of test {number} sends {str(action)!r} in state "
                    f"{monitor.state()!r}, where the model does not say what must happen",
                    where=Location(self._policy.file, test.line),
                )
            sent.append(real)
            if wrong_start:
                symptom = wrong_start.symptom
                expected = (f"{wrong_start.expected}, before this step",)
                break
            try:
                reply = steps.step(*real)
            except Breakdown as breakdown:
                symptom, expected = breakdown.symptom, monitor.allowed
                break
            if not self._expects_something:
                stated = test.outputs[len(replies)] if test and test.outputs else None
                self._expects_something = stated is not None or None not in monitor.allowed
            if expected := monitor.receive(reply):
                symptom = Symptom("output", monitor.observed(reply))
                break
            if checks and (failed := failed_check(session, checks, monitor, self._states)):
                symptom, expected = failed.symptom, (failed.expected,)
                break
            replies.append(monitor.semantics.text(reply))
            if on_step is not None:
                on_step()
        run = Test.of(sent, replies)
        if symptom is not None:
            return run, self._failure(
                number, run, len(replies), expected, symptom, monitor.states()[: len(sent)]
            )
        session.timings.step_seconds += perf_counter() - started
        session.timings.steps += len(sent)
        return run, None

    def _failure(
        self,
        number: int,
        test: Test,
        step: int,
        allowed: Sequence[str | None],
        symptom: Symptom,
        states: Sequence[str],
    ) -> Failure:
        livelock = symptom.kind == "timeout" and self._policy.in_context
        return Failure(
            test=number,
            kind="livelock" if livelock else symptom.kind,
            inputs=test.inputs[: step + 1],
            expected=" or ".join("any output" if each is None else each for each in allowed),
            observed=symptom.observed,
            outputs=(test.outputs or ())[:step],
            args=test.args and test.args[: step + 1],
            states=tuple(states),
            where=str(symptom.where),
            printed=symptom.printed,
            error=symptom.error,
        )

    def shrinking(self, failure: Failure, actions: Sequence[Action]) -> Shrinking:
        def rerun(variant: Sequence[Action]) -> Failure | None:
            _, again = self.follow(failure.test, variant)
            return None if again is None or self._policy.marked(again).known else again

        assert self._policy.model is not None and self.monitor is not None
        return Shrinking(
            failure,
            actions,
            self._policy.model,
            self.monitor,
            self.budget,
            rerun,
            self.session.tell_of,
        )

    def _shrink(self, work: _Work, failure: Failure, test: Test) -> None:
        """Only the model can judge a variant, so a test's own expectation stays as it failed."""
        if self.monitor is None or not self._policy.can_reset:
            return
        shrinking = self.shrinking(failure, test.actions())
        if not shrinking.is_due:
            return
        stated = test.outputs[len(failure.outputs)] if test.outputs else None
        given = self.monitor.completed(shrinking.actions).outputs
        if stated is not None and not (given and given[-1] == stated):
            return
        try:
            shrinking.shrink()
        finally:  # after Ctrl-C or a broken adapter, keep what was gained
            smaller = shrinking.failure
            same = shrinking.actions == test.actions()[: len(failure.inputs)]
            work.failures[failure.test] = smaller if same else replace(smaller, original=failure)

    def _is_flaky(self, failure: Failure, test: Test) -> bool:
        sign = failure.inputs[-1], failure.kind, *failure.states[-1:]
        if not self._policy.can_reset or self._confirmed[sign] >= _CONFIRMATIONS:
            return False
        repeated = self._fails_again(failure, test)
        self._confirmed[sign] += repeated
        return not repeated

    def _fails_again(self, failure: Failure, test: Test) -> bool:
        work = _Work([failure.test], [test], 0.0)
        scripts, again = self._scripts([test]), None
        while not work.done:
            again = self._advance(work, scripts)
        if again is None or again.kind != failure.kind:
            return False
        return again.inputs == failure.inputs or bool(self.monitor and self.monitor.choice)
