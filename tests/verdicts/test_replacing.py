"""A call replaces only a file of the kind that it writes, and none of its own other files."""

import os
import shutil
from pathlib import Path

import pytest

import statewalk
from tests.support import EXAMPLES

SYSTEM = "--adapter adapter.py:SQLite"
WRITERS = {
    "generate m.yaml -o": ".jsonl",
    "generate shop.json --format graphwalker -o": ".jsonl",
    "select m.yaml s.jsonl -o": ".jsonl",
    "score m.yaml s.jsonl --kill": ".jsonl",
    "merge r.jsonl -o": ".jsonl",
    "merge r.jsonl --junit": ".xml",
    f"run s.jsonl {SYSTEM} --results": ".jsonl",
    f"run s.jsonl {SYSTEM} --junit": ".xml",
    f"run s.jsonl {SYSTEM} --html": ".html",
    f"run m.yaml {SYSTEM} --online --steps 5 --save-failures": ".jsonl",
    "report m.yaml r.jsonl -o": ".html",
    "draw m.yaml -o": ".svg",
    "masking m.yaml --length 2 --plot": ".svg",
    "mutants m.yaml s.jsonl -o": ".csv",
    "products sample features.uvl -o": ".csv",
    "usage fit usage.yaml -o": ".yaml",
    "convert m.yaml -o": ".md",
    "convert ./m.yaml -o": ".csv",
}
STRANGERS = {
    ".jsonl": '{"case": 1, "event": "login"}\n',
    ".xml": '<?xml version="1.0"?>\n<project><testsuite/></project>\n',
    ".html": "<!doctype html>\n<title>Home</title>\n",
    ".svg": '<svg xmlns="http://www.w3.org/2000/svg"/>\n',
    ".csv": "feature,cost\nmilk,1\n",
    ".yaml": "services:\n  web: {image: web}\n",
    ".md": "# Door\n\n```mermaid\nstateDiagram-v2\n[*] --> a\na --> a : go / ok\n```\n",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "sqlite/transactions.yaml", "m.yaml")
    for file in "sqlite/adapter.py", "graphwalker/shop.json", "coffee/features.uvl":
        shutil.copy(EXAMPLES / file, ".")
    shutil.copy(EXAMPLES / "models/usage.yaml", ".")
    statewalk.save_suite(statewalk.generate("m.yaml", method="tour"), "s.jsonl")
    statewalk.run("s.jsonl", "adapter.py:SQLite", results="r.jsonl")


def files():
    return {file: file.read_bytes() for file in Path().iterdir() if file.is_file()}


@pytest.mark.parametrize(("call", "suffix"), WRITERS.items())
def test_a_command_replaces_its_own_kind_of_file_and_no_other(cli, call, suffix):
    output = Path(f"out{suffix}")
    output.write_text(STRANGERS[suffix])
    refused = cli(*call.split(), output)
    assert (refused.exit_code, "it exists, and is not" in refused.stderr) == (2, True)
    assert output.read_text() == STRANGERS[suffix]
    output.write_text("")
    assert [cli(*call.split(), output).exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    "call",
    [
        "generate m.yaml -o r.jsonl",
        f"run s.jsonl {SYSTEM} --results x.html --html x.html",
        f"run s.jsonl {SYSTEM} --results x.html --html ./X.HTML",
        f"run s.jsonl {SYSTEM} --junit x --html x",
        f"run s.jsonl {SYSTEM} --junit adapter.py",
        f"run m.yaml {SYSTEM} --online --results x.jsonl --save-failures x.jsonl",
        "merge r.jsonl -o r.jsonl",
        "convert usage.yaml -o usage.yaml",
        "merge r.jsonl -o x --junit x",
        "select m.yaml s.jsonl -o soft.jsonl",
        "select m.yaml s.jsonl -o hard.jsonl",
        "convert calling.yaml -o module.yaml",
    ],
)
def test_a_command_keeps_its_other_files(cli, write, call):
    os.symlink("s.jsonl", "soft.jsonl")
    os.link("s.jsonl", "hard.jsonl")
    write("module.yaml", "entries: [a]\nfinal: [b]\ntransitions: [{from: a, input: x, to: b}]")
    write(
        "calling.yaml",
        "initial: s\nmodules: {m: module.yaml}\n"
        "transitions: [{from: s, input: go, call: m, to: s}]",
    )
    before = files()
    result = cli(*call.split())
    assert result.exit_code == 2
    assert "would overwrite" in result.stderr or "it exists, and is not" in result.stderr
    assert files() == before


@pytest.mark.parametrize(
    "call",
    [
        lambda: statewalk.save_suite(statewalk.load_suite("s.jsonl"), "r.jsonl"),
        lambda: statewalk.save(statewalk.load("m.yaml"), "README.md"),
        lambda: statewalk.convert("m.yaml", "m.yaml"),
        lambda: statewalk.run("s.jsonl", "adapter.py:SQLite", results="x", html="x"),
        lambda: statewalk.merge("r.jsonl", junit="r.jsonl"),
        lambda: statewalk.mutants("m.yaml", "s.jsonl").save_matrix("m.yaml"),
        lambda: statewalk.sample_products("features.uvl").save("features.uvl"),
    ],
)
def test_the_library_keeps_them_too(write, call):
    write("README.md", STRANGERS[".md"])
    before = files()
    with pytest.raises(statewalk.StatewalkError, match=r"would overwrite|it exists, and is not"):
        call()
    assert files() == before


def test_several_outputs_may_go_to_one_device(cli):
    assert cli("merge", "r.jsonl", "-o", os.devnull, "--junit", os.devnull).exit_code == 0
