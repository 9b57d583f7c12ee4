"""Systems to test the runner on. Workers load this file too, so it imports little."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

DOOR_YAML = """\
name: door
initial: closed
transitions:
  - {from: closed, input: open, to: opened, output: creak}
  - {from: closed, input: lock, to: locked, output: click}
  - {from: closed, input: shut, to: closed, output: quiet}
  - {from: opened, input: open, to: opened, output: quiet}
  - {from: opened, input: lock, to: opened, output: 409}
  - {from: opened, input: shut, to: closed, output: bang}
  - {from: locked, input: open, to: locked, output: 403}
  - {from: locked, input: lock, to: closed, output: click}
  - {from: locked, input: shut, to: locked, output: quiet}
"""
DOOR = {
    ("closed", "open"): ("opened", "creak"),
    ("closed", "lock"): ("locked", "click"),
    ("closed", "shut"): ("closed", None),
    ("opened", "open"): ("opened", None),
    ("opened", "lock"): ("opened", 409),
    ("opened", "shut"): ("closed", "bang"),
    ("locked", "open"): ("locked", 403),
    ("locked", "lock"): ("closed", "click"),
    ("locked", "shut"): ("locked", None),
}


class Door:
    """Conforms, but for the `trouble` that it has on opening when locked.

    Of all the doors that log in one `folder`, the one that makes reset number `stall` stays in it.
    """

    def __init__(self, trouble="", folder="", delay=0.0, stall=0, worker=0):
        self.trouble, self.folder, self.worker = trouble, folder, worker
        self.delay, self.stall = float(delay), stall
        self.log("started")

    def log(self, event):
        if self.folder:
            with open(Path(self.folder, event), "a") as file:
                file.write(f"{os.getpid()} {self.worker}\n")  # one write, so that lines never mix

    def reset(self):
        self.log("reset")
        if getattr(self, "doomed", False):
            os._exit(4)
        if self.stall and Path(self.folder, "reset").read_text().count("\n") >= self.stall:
            with suppress(FileExistsError):
                Path(self.folder, "stall taken").mkdir()
                self.log("stalled")
                time.sleep(600)
        self.state = "closed"

    def step(self, name):
        if self.delay:
            time.sleep(self.delay)
        if self.trouble == "noise":
            print("noise", '{"level": "info"}', "42 apples", sep="\n")
            os.write(2, b"\xff more noise\n")
        elif self.trouble and (self.state, name) == ("locked", "open"):
            return getattr(self, f"_{self.trouble}")()
        self.state, output = DOOR[self.state, name]
        return output

    def close(self):
        self.log("closed")

    def _wrong(self):
        return "creak"

    def _raise(self):
        raise KeyError("latch")

    def _assert(self):
        raise AssertionError("the latch moved")

    def _crash(self):
        print("latch is gone", file=sys.stderr)
        os._exit(3)

    def _kill(self):
        os.kill(os.getpid(), signal.SIGKILL)

    def _hang(self):
        self.log("hung")
        left, interval = signal.getitimer(signal.ITIMER_REAL)
        if left:  # in process: the time-out need not be sat out
            signal.setitimer(signal.ITIMER_REAL, 0.01, interval)
        time.sleep(600)

    def _answer_late(self):
        with suppress(BaseException):
            self._hang()
        self.trouble = ""
        return 403

    def _hang_the_second_time(self):
        self.log("opened")
        return self._hang() if Path(self.folder, "opened").read_text().count("\n") > 1 else "creak"

    def _wait(self):
        while not Path(self.folder, "go").exists():
            time.sleep(0.01)
        return 403

    def _doom(self):
        self.doomed = True
        return 403

    def _hang_with_a_child(self):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        child = subprocess.Popen(["sleep", "600"])
        Path(self.folder, "draft").write_text(f"{os.getpid()} {child.pid}")
        Path(self.folder, "draft").rename(Path(self.folder, "hanging"))
        time.sleep(600)


class AsyncDoor(Door):
    async def reset(self):
        import asyncio

        self.loop = asyncio.get_running_loop()
        super().reset()

    async def step(self, name):
        import asyncio

        assert asyncio.get_running_loop() is self.loop
        if hangs := self.trouble == "hang" and (self.state, name) == ("locked", "open"):
            now = self.loop.time
            self.loop.time = lambda: now() + 500  # likewise
        await asyncio.sleep(600 if hangs else 0)
        return super().step(name)


if __name__ == "__main__":
    door = Door(*sys.argv[1:], worker=int(os.environ["STATEWALK_WORKER"]))
    for request in map(json.loads, sys.stdin):
        answer = door.reset() if "reset" in request else {"output": door.step(request["input"])}
        print(json.dumps(answer))
    door.close()
