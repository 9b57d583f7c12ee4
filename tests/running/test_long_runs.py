"""Results files, resuming, shards, executors and clusters."""

import json
import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

import statewalk
from statewalk import AdapterError, FileError, OptionError
from statewalk.formats.locks import LockedFile
from statewalk.running.results import Interrupted
from statewalk.running.tally import Tally
from tests.running.support import (
    AMPLE,
    DOOR_SPEC,
    every_sequence,
    is_gone,
    logged,
    running,
    started,
    wait_until,
)
from tests.running.systems import Door
from tests.support import EXAMPLES


def recorded_numbers(path):
    entries = map(json.loads, path.read_text().splitlines())
    return sorted(entry["test"] for entry in entries if "test" in entry)


def test_a_killed_run_resumes_with_nothing_lost_or_counted_twice(cli_json, suite_file, tmp_path):
    results = tmp_path / "results.jsonl"
    call = [suite_file, "--adapter", DOOR_SPEC, "--adapter-arg=trouble=wrong", "-o", results]
    # A test that takes longer than a batch may is written by itself.
    slowly = [f"--adapter-arg={each}" for each in ("delay=0.03", "stall=14", f"folder={tmp_path}")]
    with running(*call, *slowly) as first:
        wait_until(lambda: logged(tmp_path, "stalled") or first.poll() is not None)
        first.kill()
    assert recorded_numbers(results) == list(range(1, 12))  # 10 and 11 fail, so they ran twice
    resumed = cli_json("run", *call, *slowly, "--resume", "--jobs=2", status=1)
    assert (resumed["passed"], resumed["failed"], resumed["failures"][0]["count"]) == (22, 5, 5)
    assert recorded_numbers(results) == list(range(1, 28))


def test_ctrl_c_while_a_batch_is_recorded_leaves_file_and_result_agreed(
    suite, tmp_path, ctrl_c, monkeypatch
):
    add = Tally.add
    monkeypatch.setattr(Tally, "add", lambda *args: ctrl_c() or add(*args))
    with pytest.raises(Interrupted) as interrupted:
        statewalk.run(suite, Door, results=tmp_path / "results.jsonl")
    assert interrupted.value.result.passed == len(recorded_numbers(tmp_path / "results.jsonl")) == 1


def test_a_file_cut_anywhere_resumes_and_runs_only_the_rest(suite, tmp_path):
    results = tmp_path / "results.jsonl"
    statewalk.run(suite, Door(folder=tmp_path), results=results)
    whole = results.read_bytes()
    for length in [0, 1, 40, *range(whole.index(b"\n"), len(whole), 211), len(whole)]:
        results.write_bytes(whole[:length])
        kept = 0 if b'"end"' in whole[:length] else max(0, whole[:length].count(b"\n") - 1)
        (tmp_path / "reset").unlink(missing_ok=True)
        assert statewalk.run(suite, Door(folder=tmp_path), results=results, resume=True).guaranteed
        assert len(logged(tmp_path, "reset")) == 27 - kept
        assert recorded_numbers(results) == list(range(1, 28))


def test_results_and_other_files_are_not_overwritten_by_mistake(suite, suite_file, door, tmp_path):
    results = tmp_path / "results.jsonl"
    statewalk.run(suite, Door, results=results)
    whole = results.read_text()
    with pytest.raises(AdapterError):
        statewalk.run(suite, object, results=results)
    assert results.read_text() == whole
    results.write_text(whole[:-100])
    with pytest.raises(FileError, match="another suite"):
        statewalk.run(every_sequence(door, 2), Door, results=results, resume=True)
    with pytest.raises(OptionError, match="same --shard"):
        statewalk.run(suite, Door, results=results, resume=True, shard="1/2")
    assert results.read_text() == whole[:-100]
    with pytest.raises(FileError, match="--resume"):
        statewalk.run(suite, Door, results=results)
    for other in suite_file, tmp_path / "door.yaml":
        with pytest.raises(FileError, match=r"not a results file|would overwrite"):
            statewalk.run(suite, Door, results=other)
        with pytest.raises(FileError, match="not a JUnit report"):
            statewalk.run(suite, Door, junit=other)
    assert all(statewalk.run(suite, Door, junit=tmp_path / "report") for _ in range(2))


def test_one_run_writes_results_at_a_time(suite, tmp_path):
    results = tmp_path / "results.jsonl"
    held = LockedFile(results)
    with pytest.raises(FileError, match="another run"):
        statewalk.run(suite, Door, results=results)
    with open(os.dup(held.stream.fileno()), "ab") as inherited:  # as by a pool that forks
        inherited.write(b"{")
        inherited.flush()
        held.close()
        assert statewalk.run(suite, Door, results=results)


def test_shards_of_one_product_merge(cli, cli_json, tmp_path):
    model, parts = EXAMPLES / "coffee/behaviour.yaml", [tmp_path / "1.jsonl", tmp_path / "2.jsonl"]
    product, adapter = "Coins,Tea,Refund", f"{EXAMPLES}/coffee/machine.py:CoffeeMachine"
    for shard, part in zip(["1/2", "2/2"], parts, strict=True):
        options = {"adapter_args": {"features": product}, "shard": shard, "results": part}
        assert statewalk.run(model, adapter, product=product, method="mbfs", **options)
    assert statewalk.merge(*parts, model=model, product=product, min_coverage=100).guaranteed
    assert cli_json("merge", *parts, "--model", model, "--product", product)["guarantee"]
    for flags in ["--model", model], ["--model", model, "--product=Card"], ["--product=Card"]:
        refused = cli("merge", *parts, *flags)
        assert refused.exit_code == 2 and "--product" in refused.stderr


def test_shards_merge_into_the_result_of_one_run(cli_json, suite, suite_file, door_file, tmp_path):
    parts = [tmp_path / f"{index}.jsonl" for index in (1, 2, 3)]
    for index, source in enumerate([suite, suite_file, suite]):
        shard = statewalk.run(source, Door("wrong"), shard=f"{index + 1}/3", results=parts[index])
        assert shard.executed == 9
    whole = statewalk.run(suite, Door("wrong"))
    merged = statewalk.merge(*parts, parts[0], model=door_file, output=tmp_path / "all.jsonl")
    assert (merged.verdicts, merged.failures) == (whole.verdicts, whole.failures)
    assert cli_json("merge", tmp_path / "all.jsonl", status=1)["failed"] == 5


def test_a_missing_shard_or_one_failure_fails_the_merge(suite, tmp_path):
    first, second, bad = (tmp_path / f"{name}.jsonl" for name in "abc")
    assert not statewalk.run(suite, Door, shard="1/2", results=first).guaranteed
    statewalk.run(suite, Door, shard="2/2", results=second)
    statewalk.run(suite, Door("wrong"), only=[10], results=bad)
    assert statewalk.merge(first, second).guaranteed
    assert not statewalk.merge(first)
    assert statewalk.merge(first, second, bad).failed == 1


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_any_executor_gives_the_same_result(suite, tmp_path, kind):
    spawn = multiprocessing.get_context("spawn")
    args = {"trouble": "wrong", "folder": tmp_path}
    with ThreadPoolExecutor(2) if kind == "threads" else ProcessPoolExecutor(1, spawn) as pool:
        result = statewalk.run(suite, DOOR_SPEC, adapter_args=args, executor=pool, jobs=2)
    assert result.failures == statewalk.run(suite, Door("wrong")).failures
    assert (result.passed, result.failed) == (22, 5)
    assert sorted(logged(tmp_path, "started")) == sorted(logged(tmp_path, "closed"))


def test_no_task_outlasts_a_run_that_stops_early(suite, tmp_path):
    args = {"trouble": "wrong", "folder": tmp_path}

    class Uneven(Door):
        def close(self):
            time.sleep(0.2 * self.worker)  # only to show a run that does not wait
            super().close()

    with ThreadPoolExecutor(2) as pool:
        options = {"executor": pool, "jobs": 2, "only": [10, 11, 12], "fail_fast": True}
        assert statewalk.run(suite, Uneven, adapter_args=args, **options).stopped
        assert sorted(logged(tmp_path, "started")) == sorted(logged(tmp_path, "closed"))


def test_a_dask_worker_may_die_mid_run(suite_file, tmp_path):
    pytest.importorskip("distributed")
    address_file = tmp_path / "scheduler.json"
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    local.append(f"--scheduler-file={address_file}")
    with ExitStack() as stack:

        def start(*words):
            dask = started(sys.executable, "-m", "dask", *words, *local, cwd=tmp_path)
            return stack.enter_context(dask)

        start("scheduler", "--port=0")
        workers = [start("worker", "--no-nanny", "--nthreads=1") for _ in range(2)]
        wait_until(lambda: address_file.exists() and address_file.read_text().endswith("}"))
        flags = "--scheduler", json.loads(address_file.read_text())["address"], "--jobs=2", "--json"
        door = "--adapter", DOOR_SPEC, "--adapter-arg=stall=5", f"--adapter-arg=folder={tmp_path}"
        run = stack.enter_context(running(suite_file, *flags, *door, "-o", tmp_path / "r.jsonl"))
        wait_until(lambda: logged(tmp_path, "stalled") or run.poll() is not None)
        ((stalled, _),) = logged(tmp_path, "stalled")
        {each.pid: each for each in workers}[psutil.Process(stalled).ppid()].kill()
        result = json.loads(run.communicate(timeout=AMPLE)[0])
    assert (result["ok"], result["passed"]) == (True, 27)
    assert recorded_numbers(tmp_path / "r.jsonl") == list(range(1, 28))
    wait_until(lambda: all(is_gone(pid) for pid, _ in logged(tmp_path, "started")))


def test_results_of_format_version_1_open(tmp_path):
    (tmp_path / "r.jsonl").write_text(
        '{"statewalk_results": 1, "model": "door", "model_hash": null, "method": "given", '
        '"guarantee": "None.", "tests": 2, "details": {}, "suite_hash": "0"}\n'
        '{"test": 2, "verdict": "passed", "seconds": 1.5, "inputs": ["a"], "outputs": ["x"]}\n'
        '{"test": 1, "verdict": "error", "seconds": 2.0, "inputs": ["b"], "outputs": ["y"], '
        '"failure": {"test": 1, "kind": "crash", "inputs": ["b"], "expected": "y", "observed": '
        '"gone", "outputs": [], "args": null, "states": ["s"], "where": "", "printed": "", '
        '"flaky": true, "known": false}}\n'
        '{"end": true}\n'
    )
    result = statewalk.merge(tmp_path / "r.jsonl")
    assert (result.passed, result.errors, result.seconds) == (1, 1, 3.5)
    assert (result.failures[0].states, result.failures[0].flaky) == (("s",), True)
