"""The few tests that really wait. Their windows are wide, so that a busy machine passes them."""

import asyncio
import subprocess
import sys

import pytest

import statewalk
from statewalk.model.guarantees import NO_GUARANTEE
from statewalk.model.semantics import Action
from statewalk.model.suite import ListedTests, Suite, Test
from statewalk.model.times import DUE
from tests.support import EXAMPLES
from tests.timed import real_systems
from tests.timed.systems import SESSION, Device, changed, model_of

BROKER = f"{EXAMPLES / 'mqtt/broker.py'}"
SYSTEMS = {
    "sync": {"adapter": real_systems.Threaded},
    "async": {"adapter": real_systems.Async},
    "worker": {"adapter": f"{real_systems.__file__}:Async", "isolate": True},
    "command": {"command": [sys.executable, real_systems.__file__, "0.2"]},
}


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(("window", "ok"), [("1ms..20s", True), ("30s", False)])
def test_each_kind_of_system_is_heard(tmp_path, system, window, ok):
    (path := tmp_path / "model.yaml").write_text(real_systems.MODEL.format(window=window))
    test = Test.of([Action("connect"), DUE, Action("ping")])
    suite = Suite(ListedTests([test]), "own", NO_GUARANTEE, statewalk.load(path))
    result = statewalk.run(suite, **SYSTEMS[system], tolerance=0.3, max_reruns=0, repeats=1)
    assert result.ok == ok
    assert ok or result.failures[0].observed.startswith("will was early")


COMMAND_WITH_A_CLOCK = """
import json, sys
sys.path.insert(0, sys.argv[1])
from tests.timed.systems import SESSION, Device
device = Device(SESSION)
for request in map(json.loads, sys.stdin):
    if "input" in request:
        answer = {"output": device.step(request["input"])}
    else:
        device.reset() if "reset" in request else device.advance(request["advance"])
        answer = {"advance": True}
    while event := device.receive(0):
        print(json.dumps({"event": event}))
    print(json.dumps(answer), flush=True)
"""


def test_a_worker_may_own_the_clock():
    for rows, ok in (SESSION, True), (changed(SESSION, 6, window=(4800, 4800)), False):
        options = {"adapter_args": {"rows": rows}, "isolate": True, "method": "cover"}
        result = statewalk.run(model_of(SESSION), Device, **options, max_reruns=0)
        assert result.ok == ok
        assert ok or "came after 4.8 s" in result.failures[0].observed


def test_a_command_may_own_the_clock():
    command = [sys.executable, "-c", COMMAND_WITH_A_CLOCK, str(EXAMPLES.parent)]
    assert statewalk.run(model_of(SESSION), command=command, method="cover").guaranteed


def test_a_command_may_send_a_classs_list_item_by_item():
    class Pair:
        due = False

        @statewalk.action()
        def ask(self):
            self.due = True

        @statewalk.after(0)
        def answer(self):
            statewalk.require(self.due)
            self.due = False
            return statewalk.unordered([{"n": 1}, {"n": 2}])

    script = """while read -r line; do
      case $line in *ask*) printf '{"event": {"n": 2}}\\n{"event": {"n": 1}}\\n';; esac
      echo '{"output": null, "advance": true}'
    done"""
    assert statewalk.run(Pair, command=["sh", "-c", script], method="cover", min_coverage=100)


def test_a_model_with_no_timers_loads_none_of_their_code():
    script = (
        "import sys, statewalk; from tests.online.systems import Atm\n"
        f"assert statewalk.run({str(EXAMPLES / 'models/atm.yaml')!r}, Atm(), method='cover')\n"
        "assert not [name for name in sys.modules if 'timed' in name.split('.')]"
    )
    subprocess.run([sys.executable, "-c", script], cwd=EXAMPLES.parent, check=True)


def test_the_loop_of_an_adapter_with_no_receive_runs_while_a_test_waits():
    class Lamp:
        async def reset(self):
            self.lit = False

        async def press(self):
            self.lit = True
            asyncio.get_running_loop().call_later(0.01, setattr, self, "lit", False)

        async def look(self):
            return self.lit

    builder = statewalk.ModelBuilder(initial="dark").transition("dark", "press", "lit")
    builder.transition("lit", None, "dark", after="0s..300ms")
    model = builder.transition("dark", "look", "dark", output=False).build()
    tests = ListedTests([Test.of([Action("press"), DUE, Action("look")])])
    assert statewalk.run(Suite(tests, "own", NO_GUARANTEE, model), Lamp(), repeats=1).guaranteed
