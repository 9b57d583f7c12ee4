"""The examples that test real libraries: each passes, and catches a planted fault."""

import pytest

import statewalk
from statewalk.running.specs import load_object
from tests.support import EXAMPLES


def test_h2_keeps_to_flow_control_and_only_an_exact_size_shows_the_planted_fault():
    pytest.importorskip("h2")
    folder = EXAMPLES / "h2_flow"
    suite = statewalk.generate(folder / "model.yaml", cover="transitions,boundaries", effort="low")
    assert suite.details["undecided"] == []
    assert statewalk.run(suite, load_object(f"{folder}/adapter.py:Client")()).passed == len(suite)
    result = statewalk.run(suite, load_object(f"{folder}/adapter.py:OffByOne")())
    assert {failure["observed"] for failure in result.as_json()["failures"]} == {"blocked"}


@pytest.mark.parametrize(("attempts", "failed"), [(3, 0), (4, 1)])
def test_pyftpdlib_logs_in_locks_out_and_keeps_files(cli_json, attempts, failed):
    pytest.importorskip("pyftpdlib")
    folder = EXAMPLES / "ftp"
    adapter = "--adapter", f"{folder}/adapter.py:Ftp", "--adapter-arg", f"attempts={attempts}"
    result = cli_json("run", folder / "model.yaml", *adapter, status=failed)
    assert (bool(result["failed"]), result["errors"]) == (failed, 0) and result["passed"] >= 3
