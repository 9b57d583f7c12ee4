"""A suite and the tests after it as the source of a run's tests."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from math import inf
from time import monotonic

from statewalk.api.recorder import MOST_STEPS_KEPT
from statewalk.api.stream import DEFAULT_SECONDS, Stream
from statewalk.api.suite_source import SuiteSource, Workers
from statewalk.formats.results_file import MAX_TESTS, suite_hash
from statewalk.model.suite import Test
from statewalk.running.failures import Verdict
from statewalk.running.policy import Policy
from statewalk.running.results import Progress, RunHeader
from statewalk.running.runner import Numbered
from statewalk.running.selection import selected_numbers
from statewalk.running.system import System
from statewalk.running.tally import Tally


class StreamSource(SuiteSource):
    def __init__(
        self,
        stream: Stream,
        only: Collection[int],
        shard: str | None,
        system: System,
        policy: Policy,
        workers: Workers,
        *,
        stored: bool,
    ) -> None:
        suite, self._stream, self._shard = stream.suite, stream, shard
        self._picked: list[Numbered] | None = None
        if only:
            tests = enumerate(islice(stream.tests(timed_after=inf), max(*only, 1)), 1)
            self._picked = [(number, test) for number, test in tests if number in only]
        numbers = selected_numbers(stream.count if only else MAX_TESTS, only, shard)
        super().__init__(suite, numbers, system, policy, workers, stored=stored)
        self.selected = self._share_of(len(suite))
        self.header = replace(self.header, open_ended=True, needed=len(suite))
        if stored:
            made_by = self.header.guarantee, stream.request, stream.steps, stream.seconds
            digest = suite_hash([Test((self.header.suite_hash, repr(made_by)))])
            self.header = replace(self.header, suite_hash=digest)
        self._kept: list[Numbered] = []
        self._dealt_in_all: int | None = None
        self._started = monotonic()

    def _share_of(self, count: int) -> int:
        """How many of the first tests are this run's."""
        if isinstance(numbers := self._numbers, range):
            return len(range(numbers.start, count + 1, numbers.step))
        return sum(number <= count for number in numbers)

    def _to_run(self, tally: Tally) -> tuple[Iterable[Numbered], int]:
        left = len(self._numbers) - tally.progress.done
        return self._dealt(tally), left

    def _dealt(self, tally: Tally) -> Iterator[Numbered]:
        stream, recalled, dealt = self._stream, bytes(tally.verdicts).rstrip(b"\0"), 0
        # The clock leaves no shard empty, and loses nothing of a resumed run.
        timed_after = max(len(recalled) - 1, next(iter(self._numbers)))
        for number, test in self._picked or enumerate(stream.tests(timed_after=timed_after), 1):
            if number in self._numbers:
                dealt += 1
                if number > len(self._suite) and stream.spent < MOST_STEPS_KEPT:
                    self._kept.append((number, test))
                if number >= len(recalled) or not recalled[number]:
                    yield number, test
        if not dealt:
            selected_numbers(stream.count, (), self._shard)  # refuses a shard that has no tests
        self._dealt_in_all = dealt

    def unfinished(self, tally: Tally) -> bool:
        return tally.progress.done != self._dealt_in_all

    def passing(self, tally: Tally) -> Iterable[Test]:
        passed = b"%c" % Verdict.PASSED
        further = (test for n, test in self._kept if tally.verdicts[n : n + 1] == passed)
        return chain(super().passing(tally), further)

    def progress(self, tally: Tally) -> Progress:
        stream, progress = self._stream, tally.progress
        if not isinstance(self._numbers, range):
            return replace(progress, total=len(self._numbers))
        if stream.most_steps < inf:
            done, total, unit = tally.steps, stream.most_steps / self._numbers.step, "steps"
        else:
            done, total, unit = int(monotonic() - self._started), stream.seconds or 0, "seconds"
        total = max(1, round(total))
        return Progress(min(done, total), total, progress.failing, unit, 0, self._time_left(tally))

    def _time_left(self, tally: Tally) -> float | None:
        """The default run's clock starts only after its suite."""
        stream, now = self._stream, monotonic()
        if stream.deadline < inf:
            return max(0, stream.deadline - now)
        if not (stream.is_default and tally.steps):
            return None
        share = self.selected / max(1, len(self._suite))
        steps_left = max(0, share * stream.suite.steps - tally.steps)
        return steps_left * (now - self._started) / tally.steps + DEFAULT_SECONDS

    def conclude(self, tally: Tally) -> RunHeader:
        stream, header, numbers = self._stream, self.header, self._numbers
        last = stream.count
        if not isinstance(numbers, range):
            last = max(last, len(self._suite))
        elif self.unfinished(tally):  # so one more test was to come, unless a failure ended it
            highest = len(tally.verdicts.rstrip(b"\0")) - 1
            last = max(len(self._suite), highest + numbers.step * (not tally.progress.failing))
        elif stream.out_of_time:
            header = replace(header, due=last)
        tally.selected = self._share_of(last)
        header = replace(header, tests=last)
        for needed, claim in reversed(stream.reached.items()):
            if tally.verdicts.count(Verdict.PASSED, 1, needed + 1) == self._share_of(needed):
                claim = claim.with_repeats(self._policy.repeats)
                details = {**header.details, **claim.as_json()}
                header = replace(header, claim=claim, details=details, needed=needed)
                break
        is_latest = header.needed >= max(stream.reached, default=0) and not self._picked
        return replace(header, next=stream.next) if is_latest else header
