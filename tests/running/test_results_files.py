"""Results that were damaged on disk, and text that JUnit must keep."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

import statewalk
from statewalk import AdapterError, FileError
from tests.running.support import DOOR_SPEC

MODEL = statewalk.ModelBuilder("m", initial="a").transition("a", "go", "a", output="ok").build()
REPLY = "one\r\n\ttwo"


class Wrong:
    def reset(self):
        pass

    def go(self):
        return REPLY


@pytest.mark.parametrize(
    ("line", "keys", "value"),
    [
        (0, ["details"], 1),
        (0, ["details"], {"unreachable": [[]]}),
        (0, ["model"], []),
        (1, ["seconds"], float("nan")),
        (1, ["seconds"], 10**400),
        (1, ["failure", "observed"], None),
        (1, ["failure", "args"], [1]),
        (1, ["failure", "args"], [{}, {}]),
        (1, ["failure", "states"], {"a": 1}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_value_of_the_wrong_kind_is_refused_with_its_line(tmp_path, line, keys, value):
    statewalk.run(MODEL, Wrong(), results=(path := tmp_path / "results.jsonl"))
    entries = list(map(json.loads, path.read_text().splitlines()))
    (entries[line][keys[0]] if keys[1:] else entries[line])[keys[-1]] = value
    path.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))
    with pytest.raises(FileError) as caught:
        statewalk.merge(path)
    assert caught.value.where.line == line + 1


def test_junit_messages_keep_line_breaks_and_tabs(tmp_path):
    statewalk.run(MODEL, Wrong(), junit=tmp_path / "junit.xml")
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure")
    assert failure.get("message") == f"expected ok, observed {REPLY}"


def test_an_executor_that_refuses_a_job_gives_an_error_of_ours():
    (closed := ThreadPoolExecutor(1)).shutdown()
    with pytest.raises(AdapterError, match="could not run its tests"):
        statewalk.run(MODEL, Wrong, executor=closed)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs a device that is always full")
@pytest.mark.parametrize("flag", ["--junit", "--html"])
def test_findings_are_shown_though_a_file_cannot_be_written(cli, suite_file, flag):
    words = "run", suite_file, "--adapter", DOOR_SPEC, "--adapter-arg=trouble=wrong"
    done = cli(*words, flag, "/dev/full")
    assert done.exit_code == 2 and "Failed: 1 fault" in done.stdout and "/dev/full" in done.stderr
    printed = json.loads(cli(*words, flag, "/dev/full", "--json").stdout)
    assert printed["failed"] == 5 and printed["error"]["file"] == "/dev/full"
