"""A lane: runs tests on one session, judges them, and reruns failures to see if they repeat."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from math import inf
from time import perf_counter

from statewalk.model.errors import Location, StatewalkError, SuiteError
from statewalk.model.follower import Args, Follower, follower_of
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.outputs import as_it_looks, fits, output_name
from statewalk.model.suite import Suite, Test, call_text
from statewalk.running.known import KnownFailure
from statewalk.running.results import Batch, Failure
from statewalk.running.sessions import (
    NO_ARGS,
    Breakdown,
    Job,
    Played,
    Script,
    Session,
    Symptom,
    Timings,
)

DEFAULT_REPEATS = 10

# A symptom that has come back this often is taken as real, and costs no more reruns.
_CONFIRMATIONS = 3
# After a failure, the next is likely near: sending a worker the whole rest each time is waste.
_SCRIPTS_AFTER_A_FAILURE = 8
_MOST_RUNS_AT_ONCE = 500


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How the tests of one suite are judged."""

    model: Model | None = None
    repeats: int = DEFAULT_REPEATS
    """Runs of a test in which the model lets the system choose."""
    repeats_all: bool = False
    """Of every other test too: a faulty system may choose where the model does not."""
    reruns: bool = True
    in_context: bool = False
    known: Sequence[KnownFailure] = ()
    fail_fast: bool = False
    file: str | None = None

    @classmethod
    def of(cls, suite: Suite) -> "Rules":
        return cls(
            model=suite.model,
            repeats=suite.details.get("repeats", DEFAULT_REPEATS),
            repeats_all="repeats" in suite.details,
            reruns=suite.details.get("reset", True),
            in_context=bool(suite.details.get("context")),
            file=getattr(suite.tests, "file", None),
        )

    def excuses(self, failure: Failure) -> bool:
        return any(entry.covers(failure) for entry in self.known)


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

    @property
    def seconds_left(self) -> float:
        return self.started + self.seconds - perf_counter()


class Lane:
    def __init__(self, session: Session, rules: Rules) -> None:
        self.session = session
        self._rules = rules
        self.follower = None if rules.model is None else follower_of(rules.model)
        self._chooses = isinstance(rules.model, Machine) and not rules.model.deterministic
        self._always_follows = self._chooses or getattr(rules.model, "needs_following", False)
        # A model can hold outputs that only look alike, and then a reply must be the very one.
        outputs = self.follower.machine.outputs if self.follower else ()
        self._exact = any(each != as_it_looks(each) for each in outputs)
        self._always_follows |= self._exact
        self._runs = rules.repeats if rules.repeats_all and rules.reruns else 1
        self._confirmed: Counter[tuple[str, ...]] = Counter()
        self._work = _Work((), [], 0.0)

    def run(self, numbers: Sequence[int], tests: Sequence[Test], seconds: float) -> Batch:
        """Run the first of the tests, and more until `seconds` have passed."""
        self.session.drive(self.work_on(numbers, tests, seconds))
        return self.hand_in()

    async def work_on(self, numbers: Sequence[int], tests: Sequence[Test], seconds: float) -> None:
        self.session.timings = Timings()
        self._work = work = _Work(numbers, list(tests), seconds)
        try:
            await self._work_through(work)
        except StatewalkError:
            if not work.done:  # otherwise hand in what is done; the next batch meets the error
                raise

    def hand_in(self) -> Batch:
        """The tests that have a verdict and are not yet handed in, after an interruption too."""
        work, self._work = self._work, _Work((), [], 0.0)
        if work.done < len(work.numbers):
            work.failures.pop(work.numbers[work.done], None)
        return Batch(
            work.numbers[: work.done],
            work.tests[: work.done],
            work.failures,
            work.other_runs,
            perf_counter() - work.started,
            self.session.timings,
            self.session.take_failed_closes(),
        )

    async def _work_through(self, work: _Work) -> None:
        window = len(work.tests)
        while work.done < len(work.tests) and not (work.done and work.seconds_left < 0):
            scripts = self._scripts(work.tests[work.done : work.done + window])
            failure = await self._advance(work, scripts)
            window = (2 * len(scripts) or 1) if failure is None else _SCRIPTS_AFTER_A_FAILURE
            if failure is not None and not failure.known:
                if await self._is_flaky(failure, work.tests[work.done - 1]):
                    work.failures[failure.test] = replace(failure, flaky=True)
                if self._rules.fail_fast:
                    return

    async def _advance(self, work: _Work, scripts: Sequence[Script]) -> Failure | None:
        """Run the scripts up to a failure; with none, follow the next test."""
        failure = await (self._play(work, scripts) if scripts else self._follow_repeatedly(work))
        if failure is not None:
            failure = replace(failure, known=self._rules.excuses(failure))
            work.failures[failure.test] = failure
            work.done += 1  # only now, or Ctrl-C could leave the test done and passed
        return failure

    def _scripts(self, tests: Sequence[Test]) -> list[Script]:
        """The leading tests that carry their own expected outputs, and so need no model."""
        scripts: list[Script] = []
        if not self._always_follows:
            for test in tests:
                if test.outputs is None:
                    break
                scripts.append((test.inputs, test.outputs, test.args))
        return scripts

    async def _play(self, work: _Work, scripts: Sequence[Script]) -> Failure | None:
        if self._runs == 1:
            passed, step, symptom = await self.session.play(scripts, work.seconds_left)
        else:
            passed, step, symptom = await self._play_repeatedly(scripts[0])
        work.done += passed
        if symptom is None:
            return None
        number, test = work.numbers[work.done], work.tests[work.done]
        assert test.outputs is not None
        states = self._states_along(test, step)
        return self._failure(number, test, step, [test.outputs[step]], symptom, states)

    async def _play_repeatedly(self, script: Script) -> Played:
        left = self._runs
        while left:
            played = await self.session.play([script] * min(left, _MOST_RUNS_AT_ONCE), inf)
            if played.symptom is not None:
                return played._replace(passed=0)
            left -= played.passed
        return Played(1)

    def _states_along(self, test: Test, last: int) -> list[str]:
        """The model's states before each step; none if the test does not keep to the model."""
        if self.follower is None or test.outputs is None:
            return []
        self.follower.reset()
        states = [self.follower.state]
        for step in range(last):
            if replay_step(self.follower, test, step) is None:
                return []
            states.append(self.follower.state)
        return states

    async def _follow_repeatedly(self, work: _Work) -> Failure | None:
        number, test = work.numbers[work.done], work.tests[work.done]
        runs: list[Test] = []
        for _ in range(self._rules.repeats):
            run, failure, chose = await self._follow(number, test)
            if failure is not None:
                return failure
            if run not in runs:
                runs.append(run)
            if not (chose or self._rules.repeats_all) or not self._rules.reruns:
                break
        work.tests[work.done], *others = runs
        if others:
            work.other_runs[number] = others
        work.done += 1
        return None

    def _follow(self, number: int, test: Test) -> Job[tuple[Test, Failure | None, bool]]:
        where = Location(self._rules.file, test.line)
        if self.follower is None:
            raise SuiteError(
                f"test {number} has no expected outputs, and there is no model to give them",
                where=where,
                hint="Name the model with --model.",
            )
        steps = zip(test.inputs, test.args or repeat(NO_ARGS), strict=False)
        return self.follow(number, steps, where=where, expected=test.outputs)

    async def follow(
        self,
        number: int,
        steps: Iterable[tuple[str, Args]],
        on_step: Callable[[tuple[int, ...]], None] | None = None,
        *,
        where: Location | None = None,
        expected: Sequence[str | None] | None = None,
    ) -> tuple[Test, Failure | None, bool]:
        """Run a test with the model as judge. Also tells whether the system had a choice.

        Each step is asked for only after `on_step` has had the transitions of the last. A reply
        must also be what the test itself has `expected`.
        """
        follower, session = self.follower, self.session
        assert follower is not None
        accepts = follower.machine.accepts
        follower.reset()
        await session.reset()
        inputs, sent, replies, states = [], [], [], []
        symptom, chose, started = None, False, perf_counter()
        for step, (symbol, given) in enumerate(steps):
            args = follower.arguments(symbol, given)
            if not (allowed := follower.allowed(symbol, args)):
                if chose:
                    break  # the test was meant for another of the system's choices
                raise SuiteError(
                    f"step {step + 1} of test {number} sends {call_text(symbol, args)!r} in state "
                    f"{follower.state!r}, where the model does not say what must happen",
                    where=where,
                )
            inputs.append(symbol)
            sent.append(args)
            states.append(follower.state)
            try:
                reply = await session.step(symbol, args)
            except Breakdown as breakdown:
                symptom = breakdown.symptom
                break
            observed = output_name(reply)
            own = expected[step] if expected else None
            if own is not None and not (fits(own, observed) or accepts(own, observed)):
                symptom, allowed = Symptom("output", observed), (own,)
                break
            if (taken := follower.advance(symbol, args, reply)) is None and not self._exact:
                taken = follower.advance(symbol, args, observed := as_it_looks(observed))
            if taken is None:
                symptom = Symptom("output", output_name(reply))
                break
            replies.append(observed)
            chose = chose or len(allowed) > 1 or len(taken) > 1
            if on_step is not None:
                on_step(taken)
        run = Test(tuple(inputs), tuple(replies), tuple(sent) if any(sent) else None)
        if symptom is not None:
            return run, self._failure(number, run, len(replies), allowed, symptom, states), chose
        session.timings.step_seconds += perf_counter() - started
        session.timings.steps += len(sent)
        return run, None, chose

    def _failure(
        self,
        number: int,
        test: Test,
        step: int,
        allowed: Sequence[str | None],
        symptom: Symptom,
        states: Sequence[str],
    ) -> Failure:
        livelock = symptom.kind == "timeout" and self._rules.in_context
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
        )

    async def _is_flaky(self, failure: Failure, test: Test) -> bool:
        sign = failure.inputs[-1], failure.kind, *failure.states[-1:]
        if not self._rules.reruns or self._confirmed[sign] >= _CONFIRMATIONS:
            return False
        repeated = await self._fails_again(failure, test)
        self._confirmed[sign] += repeated
        return not repeated

    async def _fails_again(self, failure: Failure, test: Test) -> bool:
        work = _Work([failure.test], [test], 0.0)
        scripts, again = self._scripts([test]), None
        while not work.done:
            again = await self._advance(work, scripts)
        if again is None or again.kind != failure.kind:
            return False
        return self._chooses or again.inputs == failure.inputs


def replay_step(follower: Follower, test: Test, step: int) -> tuple[int, ...] | None:
    """Advance the follower by one step of a test whose outputs are known."""
    assert test.outputs is not None
    args = test.args[step] if test.args else NO_ARGS
    return follower.advance(test.inputs[step], args, test.outputs[step])
