"""What the author of an async adapter may count on."""

import asyncio
import contextvars
import sys
from contextlib import AsyncExitStack

import pytest

import statewalk
from statewalk import Test
from statewalk.running.results import Interrupted
from tests.running.support import AMPLE, SYSTEMS, logged, suite_of
from tests.running.systems import AsyncDoor, Door

USER = contextvars.ContextVar("user", default="nobody")


class Base:
    def reset(self):
        pass


def run(adapter, *tests, **options):
    """Each test is a list of steps, written `input/output`."""
    steps = (zip(*(step.split("/") for step in test.split()), strict=True) for test in tests)
    return statewalk.run(suite_of([Test(*each) for each in steps]), adapter, **options)


@pytest.mark.parametrize("options", [{}, {"timeout": AMPLE}, {"online": True, "steps": 50}])
def test_all_calls_share_one_task_and_its_context(door, options):
    tasks = set()

    class Adapter(AsyncDoor):
        async def step(self, name):
            tasks.add(asyncio.current_task())
            assert USER.get() == "alice"
            return await super().step(name)

        def close(self):
            tasks.add(asyncio.current_task())

    async def build():
        tasks.add(asyncio.current_task())
        USER.set("alice")
        return Adapter()

    assert statewalk.run(door, build, **options)
    (task,) = tasks
    assert task.done() and task.get_loop().is_closed() and USER.get() == "nobody"


def test_other_tasks_get_a_turn_after_calls_that_never_wait():
    class Adapter:
        async def reset(self):
            self.queue, self.taken = asyncio.Queue(), 0
            self.consumer = asyncio.create_task(self._consume())

        async def _consume(self):
            while await self.queue.get():
                self.taken += 1

        def put(self):
            self.queue.put_nowait(True)

        async def count(self):
            return self.taken

    assert run(Adapter, " ".join(f"put/quiet count/{n}" for n in range(1, 200)))


@pytest.mark.parametrize("timeout", [None, AMPLE])
def test_an_adapters_own_time_out_is_its_own(timeout):
    class Adapter(Base):
        async def listen(self):
            try:
                async with asyncio.timeout(0):
                    await asyncio.sleep(600)
            except TimeoutError:
                return "silence"

        async def insist(self):
            await asyncio.wait_for(asyncio.sleep(600), 0)

    result = run(Adapter, "listen/silence listen/silence", "insist/x", timeout=timeout)
    assert (result.passed, result.failures[0].observed) == (1, "TimeoutError")


def test_each_call_has_the_whole_time_out_and_cannot_swallow_it():
    class Adapter(Base):
        async def slow(self):
            loop = asyncio.get_running_loop()
            now = loop.time
            loop.time = lambda: now() + 0.6 * AMPLE
            await asyncio.sleep(0.001)

        async def deaf(self):
            try:
                while True:
                    await self.slow()
            except asyncio.CancelledError:
                return

    result = run(Adapter, "slow/quiet " * 5, "deaf/quiet", "slow/quiet", timeout=AMPLE)
    assert (result.passed, result.failures[0].kind, result.failures[0].test) == (2, "timeout", 2)


def test_jobs_on_threads_can_time_out_only_async_methods(suite):
    class Adapter(AsyncDoor):
        close = None

    result = statewalk.run(suite, Adapter, adapter_args={"trouble": "hang"}, jobs=2, timeout=AMPLE)
    assert (result.passed, result.errors, result.failures[0].kind) == (22, 5, "timeout")
    with pytest.raises(statewalk.OptionError, match="main thread"):
        statewalk.run(suite, Door, jobs=2, timeout=AMPLE)


def test_jobs_on_threads_run_a_close_that_they_cannot_time_out(suite):
    built, closed = [], []

    class Adapter(AsyncDoor):
        def __init__(self):
            super().__init__()
            built.append(self)

        def close(self):
            closed.append(self)

    assert statewalk.run(suite, Adapter, jobs=2, timeout=600)
    assert set(closed) == set(built) != set()


@pytest.mark.parametrize("isolate", [False, True])
def test_a_cancellation_from_a_sync_method_is_an_exception(tmp_path, isolate):
    (file := tmp_path / "own_loop.py").write_text(
        "import asyncio\n"
        "class Adapter:\n"
        "    def reset(self): pass\n"
        "    def fine(self): pass\n"
        "    def lost(self): raise asyncio.CancelledError\n"
    )
    result = run(f"{file}:Adapter", "lost/quiet", "fine/quiet", isolate=isolate)
    assert (result.passed, result.failures[0].kind) == (1, "exception")


async def _fail():
    raise OSError("link down")


async def _exit():
    sys.exit(3)


@pytest.mark.parametrize("trouble", ["cancelled", "in_group", "exits"])
def test_trouble_in_another_task_is_a_finding_and_the_run_goes_on(trouble):
    class Adapter(Base):
        async def reset(self):
            if not hasattr(self, "stack"):
                self.stack = AsyncExitStack()
                self.group = await self.stack.enter_async_context(asyncio.TaskGroup())

        async def close(self):
            await self.stack.aclose()

        async def cancelled(self):
            (reply := asyncio.Future()).cancel()
            await reply

        async def in_group(self):
            self.group.create_task(_fail())
            await asyncio.sleep(600)

        async def exits(self):
            self.server = asyncio.create_task(_exit())
            self.server.add_done_callback(asyncio.Task.exception)
            await asyncio.sleep(600)

        async def fine(self):
            return asyncio.current_task().cancelling()

    result = run(Adapter, "fine/0", f"fine/0 {trouble}/x", "fine/0")
    (fault,) = result.failures
    assert (result.passed, fault.test, fault.inputs[-1], fault.flaky) == (2, 2, trouble, False)
    assert fault.observed.startswith("CancelledError") and "test_async.py" in fault.where


def test_a_constructor_may_run_a_loop_of_its_own_each_time(suite):
    class Adapter(AsyncDoor):
        def __init__(self):
            super().__init__(asyncio.run(asyncio.sleep(0, "raise")))

    result = statewalk.run(suite, Adapter)
    assert (result.passed, result.errors, result.notes) == (22, 5, ())


def test_ctrl_c_ends_the_call_and_then_closes_the_adapter(ctrl_c):
    events = []

    class Adapter(Base):
        async def fine(self):
            pass

        async def hang(self):
            asyncio.get_running_loop().call_soon(ctrl_c)
            try:
                await asyncio.sleep(600)
            finally:
                await asyncio.sleep(0)
                events.append("ended")

        async def close(self):
            await asyncio.sleep(0)
            events.append("closed")

    with pytest.raises(Interrupted) as interrupted:
        run(Adapter, "fine/x", "hang/quiet")
    assert events == ["ended", "closed"]
    assert (interrupted.value.result.failed, interrupted.value.result.errors) == (1, 0)


def test_a_worker_closes_an_async_adapter_that_hangs(suite, tmp_path, hangs_take_no_time):
    code = (
        "class Own(AsyncDoor):\n"
        "    async def step(self, name):\n"
        "        import asyncio\n"
        "        asyncio.get_running_loop().call_soon(self.log, 'hung')\n"
        "        await asyncio.sleep(600)"
    )
    (tmp_path / "own.py").write_text(f"{SYSTEMS.read_text()}\n{code}")
    options = {"adapter_args": {"folder": tmp_path}, "isolate": True, "only": [1]}
    assert statewalk.run(suite, f"{tmp_path}/own.py:Own", **options).failures[0].kind == "timeout"
    assert logged(tmp_path, "closed") == logged(tmp_path, "started") != []
