"""The architecture page keeps up with the tree."""

import re
import tomllib

from tests.support import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")


def test_every_path_that_it_names_exists():
    paths = re.findall(r"`(\w+/[\w/.]*\w)`", PAGE)
    places = ROOT, ROOT / "src" / "statewalk"
    assert paths
    assert [path for path in paths if not any((each / path).exists() for each in places)] == []


def test_its_layers_are_those_that_are_enforced():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    enforced = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    rows = re.findall(r"^\| (`\w+`(?:, `\w+`)*) \|", PAGE.partition("## Where new")[0], re.M)
    assert [row.replace("`", "").replace(",", " |") for row in rows] == enforced
