"""Runs each page's commands and snippets in order, beside a copy of `examples/`."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.docs.blocks import Command, blocks_in, commands_in, matches
from tests.support import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SECONDS_ALLOWED = 300
_WHEN_SLOW = re.compile(r"(?m)^(Compiling fast loops|\[\d+:\d\d:\d\d\] ).*\n")

# One interpreter serves all of a page's snippets, so that later ones see earlier names.
INTERPRETER = """
import ast, doctest, os, sys
requests, replies = sys.stdin, os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)
names = vars(sys.modules["__main__"])
for request in requests:
    snippet = ast.literal_eval(request)
    if snippet.startswith(">>>"):
        test = doctest.DocTestParser().get_doctest(snippet, names, "snippet", None, 0)
        runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
        assert not runner.run(test, clear_globs=False).failed
        names.update(test.globs)
    else:
        exec(snippet, names)
    print("done", file=replies)
"""


class Reader:
    """Does what a page says, as its reader would."""

    def __init__(self, folder):
        self._folder = folder
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        inherited = {key: text for key, text in os.environ.items() if not key.startswith("PYTEST_")}
        settings = {"PATH": path, "PYTHONUNBUFFERED": "1", "COLUMNS": "100", "NO_COLOR": "1"}
        self._options = {"cwd": folder, "env": inherited | settings, "encoding": "utf-8"}
        self._python = None

    def follow(self, page, name):
        try:
            for block in blocks_in(page):
                where = f"{name}:{block.line}"
                if block.title:
                    (self._folder / block.title).write_text(block.text, encoding="utf-8")
                elif block.language == "console":
                    for command in commands_in(block.text):
                        self._run(command, where)
                elif block.language == "python":
                    self._execute(block.text, where)
        finally:
            if self._python:
                self._python.communicate()

    def _run(self, command, where):
        done = subprocess.run(
            command.text,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=SECONDS_ALLOWED,
            **self._options,
        )
        printed = _WHEN_SLOW.sub("", done.stdout)
        if done.returncode != command.status or not matches(command.shown.strip(), printed):
            pytest.fail(
                f"{where}: $ {command.text}\n"
                f"--- the page shows, with exit status {command.status}:\n{command.shown}"
                f"--- it printed, with exit status {done.returncode}:\n{printed}",
                pytrace=False,
            )

    def _execute(self, snippet, where):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = [sys.executable, "-c", INTERPRETER]
        self._python = self._python or subprocess.Popen(command, **pipes, **self._options)
        print(repr(snippet), file=self._python.stdin, flush=True)
        if not self._python.stdout.readline():
            pytest.fail(f"{where}: the snippet failed; see its output below", pytrace=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_is_true(page, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples", ignore=shutil.ignore_patterns("__pycache__"))
    Reader(tmp_path).follow(page.read_text(encoding="utf-8"), page.name)


def _anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in _anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize(
    "page",
    [
        "```console\n$ echo one\ntwo\n```",
        "```console\n$ exit 1\n```",
        "```console\n$ echo fine  # exit status 1\n```",
        "```python\nassert False\n```",
        "```python\n>>> 1 + 1\n3\n```",
    ],
)
def test_an_untrue_page_fails(page, tmp_path):
    with pytest.raises(pytest.fail.Exception):
        Reader(tmp_path).follow(page, "page.md")


def test_what_may_vary():
    assert matches("3 tests in 0.2 s\n...\nend", "3 tests in 14 ms\n\nmore\nlines\nend\n")
    assert not matches("3 tests in 0.2 s", "4 tests in 0.2 s")
    assert not matches("a\n...\nb\n...", "b\na")
    assert list(commands_in("$ false # exit status 1\nno\n")) == [
        Command("false # exit status 1", 1, "no\n")
    ]
