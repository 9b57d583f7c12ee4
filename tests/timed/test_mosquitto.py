"""The MQTT example, against a real broker that its adapter starts on 127.0.0.1."""

import runpy
import subprocess

import pytest

import statewalk
from statewalk.model.guarantees import NO_GUARANTEE
from statewalk.model.semantics import Action
from statewalk.model.suite import ListedTests, Suite, Test
from statewalk.model.times import DUE
from tests.support import EXAMPLES

FILE = EXAMPLES / "mqtt/broker.py"
MOSQUITTO = runpy.run_path(str(FILE))["MOSQUITTO"]
needs_broker = pytest.mark.skipif(not MOSQUITTO, reason="needs: apt-get install mosquitto")


def run(source, setting="", **options):
    """With a tolerance that a busy machine keeps to."""
    adapter, given = f"{FILE}:Mosquitto", {"setting": setting}
    return statewalk.run(source, adapter, adapter_args=given, max_reruns=0, tolerance=1, **options)


def test_the_example_is_short():
    assert len(FILE.read_text().splitlines()) < 150


@needs_broker
def test_the_broker_passes_without_keep_alive():
    assert run(f"{FILE}:WithoutKeepAlive", steps=300)


@needs_broker
def test_the_default_run_catches_a_shorter_queue():
    result = run(f"{FILE}:WithoutKeepAlive", "max_queued_messages 1", fail_fast=True)
    assert result.failures[0].inputs[-1] == "connect"
    assert result.failures[0].expected.startswith("'session present', then unordered(")


@needs_broker
def test_the_broker_is_late_to_end_a_silent_connection():
    banner = subprocess.run([MOSQUITTO, "-h"], capture_output=True, text=True, check=False).stdout
    if "version 2.0.11" not in banner:
        pytest.skip("this was found in mosquitto 2.0.11")
    connect = Action("connect", {"client": "a", "clean": True, "will": True, "keep_alive": 1})
    tests = ListedTests([Test.of([connect, DUE])])
    (fault,) = run(Suite(tests, "own", NO_GUARANTEE, statewalk.load(f"{FILE}:Broker"))).failures
    assert fault.kind == "timing" and fault.observed.endswith("allowed 1.5 s")
