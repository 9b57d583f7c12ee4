"""Names stay text in every file that statewalk writes. The browser tests cover HTML."""

import csv
from xml.etree import ElementTree

import statewalk
from statewalk.report.layout import dot
from tests.report.support import AWKWARD, SVG, Echo, awkward_model


def test_in_svg():
    root = ElementTree.fromstring(statewalk.draw(awkward_model()).svg)
    kinds = "svg", "style", "g", "title", "text", "tspan", "rect", "path", "polygon"
    assert {element.tag for element in root.iter()} == {SVG + kind for kind in kinds}
    states = [group for group in root.iter(f"{SVG}g") if group.get("data-s")]
    assert [state.findtext(f"{SVG}title") for state in states] == AWKWARD


def test_in_dot_as_graphviz_reads_it(tmp_path):
    model, path = awkward_model(), tmp_path / "model.dot"
    statewalk.convert(model, path)
    graph = dot(path.read_text(encoding="utf-8"))
    assert len(graph["objects"]) == len(graph["edges"]) == len(AWKWARD) + 1  # with the start mark
    assert statewalk.load(path).digest == model.digest


def test_in_junit(tmp_path):
    statewalk.run(awkward_model(), Echo(**{AWKWARD[-1]: "</failure>"}), junit=tmp_path / "j.xml")
    root = ElementTree.parse(tmp_path / "j.xml").getroot()
    assert root.find("testsuite").get("name") == AWKWARD[0]
    text = root.findtext(".//failure")
    assert all(name in text for name in [*AWKWARD, "</failure>"])


def test_in_csv(tmp_path):
    model, path = awkward_model(), tmp_path / "table.csv"
    statewalk.convert(model, path)
    assert statewalk.load(path).digest == model.digest
    with path.open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert any("=1+1" in cell for cell in cells)
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
