"""What a user's type checker says of calls to the library."""

import dataclasses
import re
import subprocess
import sys

import pytest

from statewalk.calls.request import GenerateOptions, Request
from tests.docs.blocks import blocks_in
from tests.docs.test_pages import PAGES

WRONG = [
    'statewalk.run("m.yaml", "a.py:A", onlin=True)',
    'statewalk.run("m.yaml", "a.py:A", method="complet")',
    'statewalk.run("m.yaml", "a.py:A", online=True, steps="many")',
    'statewalk.generate("m.yaml", method="complet")',
    'statewalk.generate("m.yaml", online=True)',
    "def test(walk: statewalk.Walk) -> None: walk.run(timout=1)",
]
RIGHT = """
import statewalk
class Cache: ...
options: statewalk.GenerateOptions = {"method": "cover", "cover": "pairs", "effort": "low"}
statewalk.check(Cache)
statewalk.run(Cache, dict, online=True, seconds=0.5, seed=1)
statewalk.run(statewalk.generate(Cache, **options), command=["./cache"])
"""


def snippets_of(page):
    """Those that are not files of their own, as one module."""
    blocks = blocks_in(page.read_text(encoding="utf-8"))
    texts = [each.text for each in blocks if each.language == "python" and not each.title]
    typed = (re.findall(r"(?m)^(?:>>>|\.\.\.) (.*)", text) or [text] for text in texts)
    return "\n".join(line for lines in typed for line in lines)


def test_mypy_accepts_the_manual_and_rejects_wrong_options(tmp_path):
    pytest.importorskip("mypy")
    for number, page in enumerate(PAGES):
        (tmp_path / f"page_{number}_{page.stem.replace('-', '_')}.py").write_text(snippets_of(page))
    (tmp_path / "right.py").write_text(RIGHT)
    (tmp_path / "wrong.py").write_text("\n".join([*WRONG, "import statewalk"]))
    words = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--ignore-missing-imports"]
    words += ["--disable-error-code=used-before-def", "--allow-redefinition", "."]
    printed = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True).stdout
    places = set(re.findall(r"(?m)^(\S+): error", printed))
    assert places == {f"wrong.py:{line + 1}" for line in range(len(WRONG))}, printed


def test_the_typed_options_are_those_that_are_taken():
    assert list(GenerateOptions.__annotations__) == [
        each.name for each in dataclasses.fields(Request)
    ]
