"""The one runner: deals tests out to lanes, and yields each batch as it finishes."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from statewalk.model.errors import AdapterError, StatewalkError
from statewalk.model.suite import Test
from statewalk.running.interrupts import ctrl_c_held
from statewalk.running.lane import Lane
from statewalk.running.opening import open_session
from statewalk.running.policy import Policy
from statewalk.running.results import Batch
from statewalk.running.sessions import Session
from statewalk.running.specs import anchored
from statewalk.running.system import System
from statewalk.running.tracebacks import describe

Numbered: TypeAlias = tuple[int, Test]
_Submit: TypeAlias = Callable[[int, Sequence[int], Sequence[Test], float], Future[Batch]]

# A batch's results are lost if the run is killed, so batches are short. An executor's are
# longer, because each starts the system anew.
_BATCH_SECONDS = 0.05
_EXECUTOR_BATCH_SECONDS = 1.0
_BATCH_SECONDS_PER_START_SECOND = 10
_MOST_TESTS_IN_A_BATCH = 500
_LONGEST_WAIT_SECONDS = 0.1
_MOST_SHRUNK_BY_TASKS = 20


def run_tests(
    tests: Iterable[Numbered],
    count: int,
    system: System,
    policy: Policy,
    *,
    jobs: int = 1,
    executor: Executor | None = None,
    on_part: Callable[[float], None] | None = None,
) -> Generator[Batch, None, None]:
    """Run `count` numbered tests. Closing the generator ends every session.

    With one job, `on_part` hears what share is done of a test that fills a batch by itself.
    """
    dealer = _Dealer(tests, count, jobs, restarts=executor is not None)
    if executor is not None:
        system = replace(system, adapter=anchored(system.adapter, Path.cwd()))
        yield from _on_executor(dealer, jobs, executor, system, policy)
    elif jobs > 1:
        lanes = [Lane(open_session(system, n), policy) for n in range(jobs)]
        yield from _on_threads(dealer, lanes)
        yield from closing_batches(lane.session for lane in lanes)
    else:
        with open_session(system) as session:
            lane = Lane(session, policy)
            try:
                while hand := dealer.deal():
                    session.on_position = on_part and partial(_report_part, on_part, hand)
                    yield dealer.settle(hand, lane.run(*_unzipped(hand), dealer.seconds))
            except KeyboardInterrupt:
                yield from _cut_short([lane])
                raise
        yield from closing_batches([session])


def closing_batches(sessions: Iterable[Session]) -> Iterator[Batch]:
    """A batch with no tests for each closed session whose tear-down failed."""
    for session in sessions:
        if failed := session.take_failed_closes():
            yield Batch((), (), failed_closes=failed)


def _cut_short(lanes: Iterable[Lane]) -> Iterator[Batch]:
    """What the lanes had found when Ctrl-C came, such as a failure that was being run again."""
    return (batch for lane in lanes if (batch := lane.hand_in()).numbers)


def _report_part(on_part: Callable[[float], None], hand: list[Numbered], position: int) -> None:
    if len(hand) == 1 and position > 1:
        on_part((position - 1) / len(hand[0][1].inputs))


class _Dealer:
    """Hands out as many tests as should fill a batch's time, and takes back those not run."""

    def __init__(self, tests: Iterable[Numbered], count: int, jobs: int, *, restarts: bool) -> None:
        self._tests, self._left, self._jobs, self._restarts = iter(tests), count, jobs, restarts
        self._returned: list[Numbered] = []
        self._size, self.failures = 1, 0
        self.seconds = _EXECUTOR_BATCH_SECONDS if restarts else _BATCH_SECONDS

    def deal(self) -> list[Numbered]:
        size = self._size
        if self._jobs > 1:  # smaller hands towards the end, so that all lanes finish together
            size = max(1, min(size, self._left // self._jobs))
        hand, self._returned = self._returned[:size], self._returned[size:]
        hand += islice(self._tests, size - len(hand))
        self._left -= len(hand)
        return hand

    def settle(self, hand: list[Numbered], batch: Batch) -> Batch:
        done, starting = len(batch.numbers), batch.timings.start_seconds
        self._returned += hand[done:]
        self.failures += sum(not failure.known for failure in batch.failures.values())
        self._left += len(hand) - done
        if self._restarts:
            self.seconds = max(self.seconds, _BATCH_SECONDS_PER_START_SECOND * starting)
        fitting = done * self.seconds / max(batch.seconds - starting, 1e-6)
        self._size = max(1, min(int(fitting), _MOST_TESTS_IN_A_BATCH * (1 + 19 * self._restarts)))
        return batch


def _unzipped(hand: list[Numbered]) -> tuple[Sequence[int], Sequence[Test]]:
    numbers, tests = zip(*hand, strict=True)
    return numbers, tests


def _run_alone(
    system: System,
    policy: Policy,
    worker: int,
    numbers: Sequence[int],
    tests: Sequence[Test],
    seconds: float,
) -> Batch:
    """An executor's task. It closes its own session, as no later task may come to this worker."""
    with open_session(system, worker) as session:
        batch = Lane(session, policy).run(numbers, tests, seconds)
    return with_closing(batch, session)


def with_closing(batch: Batch, session: Session) -> Batch:
    """The last batch of a session that is now closed."""
    return replace(batch, failed_closes=(*batch.failed_closes, *session.take_failed_closes()))


def _on_threads(dealer: _Dealer, lanes: list[Lane]) -> Generator[Batch, None, None]:
    """Each lane keeps to one thread, since many adapters' connections must."""
    try:
        with ExitStack() as stack:
            threads = [stack.enter_context(ThreadPoolExecutor(1, "statewalk")) for _ in lanes]
            for lane, thread in zip(lanes, threads, strict=True):
                stack.callback(_stop, lane, thread)
            yield from _in_parallel(
                dealer, len(lanes), lambda n, *hand: threads[n].submit(lanes[n].run, *hand)
            )
    except KeyboardInterrupt:
        yield from _cut_short(lanes)
        raise


def _stop(lane: Lane, thread: Executor) -> None:
    lane.session.cancelled = True
    thread.submit(lane.session.close)


def _on_executor(
    dealer: _Dealer, jobs: int, executor: Executor, system: System, policy: Policy
) -> Generator[Batch, None, None]:
    """A run that stops early waits for its tasks, whose systems the next run may need."""
    latest: dict[int, Future[Batch]] = {}

    def submit(worker: int, *hand: Any) -> Future[Batch]:
        # Each task has a budget of its own, so only those that start early may shrink.
        now = policy if dealer.failures < _MOST_SHRUNK_BY_TASKS else replace(policy, max_reruns=0)
        latest[worker] = executor.submit(_run_alone, system, now, worker, *hand)
        return latest[worker]

    try:
        yield from _in_parallel(dealer, jobs, submit)
    finally:
        wait([future for future in latest.values() if not future.cancelled()])


def _in_parallel(dealer: _Dealer, jobs: int, submit: _Submit) -> Generator[Batch, None, None]:
    """No two batches under way have the same worker number."""
    idle = list(reversed(range(jobs)))
    pending: dict[Future[Batch], tuple[int, list[Numbered]]] = {}
    try:
        while True:
            while idle and (hand := dealer.deal()):
                worker = idle.pop()
                with _using_futures():  # Dask pickles at once, and a broken pool refuses at once
                    pending[submit(worker, *_unzipped(hand), dealer.seconds)] = worker, hand
            if not pending:
                return
            with _using_futures():
                finished = wait(pending, _LONGEST_WAIT_SECONDS, FIRST_COMPLETED).done
            for future in finished:
                worker, hand = pending.pop(future)
                idle.append(worker)
                with _using_futures():
                    batch = future.result()
                yield dealer.settle(hand, batch)
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def _using_futures() -> Iterator[None]:
    """Ctrl-C inside `concurrent.futures` breaks its locks, and a lane would never be closed."""
    try:
        with ctrl_c_held():
            yield
    except StatewalkError:
        raise
    except Exception as error:
        raise AdapterError(f"a job could not run its tests: {describe(error)}") from error
