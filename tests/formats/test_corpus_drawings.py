"""Diagrams from ordinary projects give tests with no edit, or are refused with their true cause."""

import csv

import pytest

import statewalk
from tests.support import CORPUS, needs_corpus

CHARTS = CORPUS / "charts"
pytestmark = needs_corpus

REFUSED = {
    "csv/200282__transition_table.csv": "'epsilon' take no input",
    "plantuml/BartoszCoyote__state-machine.puml": "activity diagram",
    "plantuml/codeforbtv__state-diagram.puml": "component",
}
# Where the published count is of arrows, and a label or a choice makes several transitions of one.
TRANSITIONS = {"dot/mstrlc__fsm.dot": 61}


def sources():
    if not CHARTS.is_dir():
        return []
    return list(csv.DictReader((CHARTS / "SOURCES.tsv").read_text().splitlines(), delimiter="\t"))


def test_nine_in_ten_are_read():
    assert len(REFUSED) <= len(sources()) / 10


@pytest.mark.parametrize("row", sources(), ids=lambda row: row["file"])
def test_real_diagram(row):
    path = CHARTS / row["file"]
    if row["file"] in REFUSED:
        with pytest.raises(statewalk.StatewalkError, match=REFUSED[row["file"]]):
            statewalk.load(path)
        return
    model = statewalk.load(f"{path}#1" if path.suffix == ".md" else path)
    assert statewalk.generate(model, effort="low")
    if row["arrows"]:
        assert model.transition_count == TRANSITIONS.get(row["file"], int(row["arrows"]))
    if row["leaf_states"] and isinstance(model, statewalk.Machine):
        assert len(set(model.states) - {"[*]"}) == int(row["leaf_states"])
