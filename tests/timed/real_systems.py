"""A session that expires on the real clock: with a thread, under asyncio, and as a command."""

import asyncio
import json
import queue
import sys
import threading

MODEL = """
initial: down
transitions:
  - {{from: down, input: connect, to: up, output: connack}}
  - {{from: up, input: ping, to: up, output: pong}}
  - {{from: up, after: {window}, to: down, output: will}}
  - {{from: down, input: ping, to: down, output: refused}}
"""


class Session:
    """Subclasses say how a timer is set."""

    def __init__(self, seconds: float = 0.2):
        self.seconds, self.timer, self.lock = seconds, None, threading.Lock()

    def _answer(self, symbol):
        with self.lock:
            if self.timer is None and symbol == "ping":
                return "refused"
            self._stop()
            mark = self.mark = object()
            self.timer = self._later(lambda: self._expire(mark))
            return "pong" if symbol == "ping" else "connack"

    def _expire(self, mark):
        with self.lock:
            if mark is self.mark:
                self.timer = None
                self.outbox.put_nowait("will")

    def _stop(self):
        if self.timer is not None:
            self.timer.cancel()
        self.timer = self.mark = None


class Threaded(Session):
    def reset(self):
        with self.lock:
            self._stop()
            self.outbox = queue.SimpleQueue()

    close = reset

    def step(self, symbol, /):
        return self._answer(symbol)

    def receive(self, timeout):
        try:
            return self.outbox.get(timeout=timeout)
        except queue.Empty:
            return None

    def _later(self, call):
        timer = threading.Timer(self.seconds, call)
        timer.start()
        return timer


class Async(Session):
    async def reset(self):
        self._stop()
        self.outbox = asyncio.Queue()

    async def step(self, symbol, /):
        return self._answer(symbol)

    async def receive(self, timeout):
        try:
            async with asyncio.timeout(timeout):
                return await self.outbox.get()
        except TimeoutError:
            return None

    def _later(self, call):
        return asyncio.get_running_loop().call_later(self.seconds, call)


class Printing:
    def put_nowait(self, event):
        say(event=event)


def say(**line):
    sys.stdout.write(json.dumps(line) + "\n")
    sys.stdout.flush()


if __name__ == "__main__":
    session = Threaded(float(sys.argv[1]))
    for request in map(json.loads, sys.stdin):
        if "reset" in request:
            session.reset()
            session.outbox = Printing()
            say()
        else:
            say(output=session.step(request["input"]))
    session.close()
