"""Waiting for an async adapter from the runner, which is not async itself."""

import asyncio
from collections.abc import Awaitable
from inspect import iscoroutine

from statewalk.model.errors import AdapterError
from statewalk.running.sessions import timed_out

new_loop = asyncio.new_event_loop


def wait_for(
    reply: Awaitable[object], limit: float | None, loop: asyncio.AbstractEventLoop
) -> object:
    """The reply's value. The loop may be idle, or running in another thread."""
    if _inside_a_loop():
        if iscoroutine(reply):
            reply.close()
        raise AdapterError(
            "an async adapter cannot be run from inside a running event loop",
            hint="Use `await asyncio.to_thread(statewalk.run, ...)`, or under pytest "
            "`await walk.run_async(adapter)`.",
        )
    if loop.is_running():
        return asyncio.run_coroutine_threadsafe(_within(limit, reply), loop).result()
    return loop.run_until_complete(reply if limit is None else _within(limit, reply))


def close_loop(loop: asyncio.AbstractEventLoop) -> None:
    """Cancel what the adapter left running, and close the loop."""
    if _inside_a_loop():
        loop.close()
        return
    with asyncio.Runner(loop_factory=lambda: loop):
        pass


async def _within(limit: float | None, reply: Awaitable[object]) -> object:
    try:
        async with asyncio.timeout(limit) as timeout:
            return await reply
    except TimeoutError:
        if limit is not None and timeout.expired():
            raise timed_out(limit) from None
        raise


def _inside_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
