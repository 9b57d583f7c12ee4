import csv

import pytest

import statewalk
from tests.formats.named import content, initial
from tests.support import CORPUS, needs_corpus

MACHINES = CORPUS / "machines"
pytestmark = needs_corpus


def sources():
    if not CORPUS.is_dir():
        return []
    text = (MACHINES / "SOURCES.tsv").read_text()
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


@pytest.mark.parametrize("row", sources(), ids=lambda row: row["file"])
def test_real_machine_has_its_published_counts_and_survives_every_format(row, tmp_path):
    machine = statewalk.load(MACHINES / row["file"])
    counts = *map(len, (machine.states, machine.inputs, machine.outputs)), machine.transition_count
    assert counts == tuple(int(row[key]) for key in ("states", "inputs", "outputs", "transitions"))
    assert machine.deterministic == (row["deterministic"] == "yes")
    assert machine.complete == (row["complete"] == "yes")
    if machine.transition_count > 3000:
        return
    if row["minimal"] != "n/a":
        assert statewalk.check(machine).minimal == (row["minimal"] == "yes")
    for suffix in (".yaml",) if machine.dont_care else (".yaml", ".dot", ".csv", ".mmd"):
        statewalk.save(machine, path := tmp_path / f"copy{suffix}")
        assert content(statewalk.load(path)) == content(machine), suffix


def test_html_tables_and_plain_labels_give_the_same_machine():
    html, plain = (
        statewalk.load(MACHINES / "mealy" / name)
        for name in ("ssh_OpenSSH_htmltable.dot", "ssh_OpenSSH.dot")
    )
    assert html.digest == plain.digest


def test_missing_start_edge_is_reported():
    machine = statewalk.load(MACHINES / "mealy" / "toy_lee_yannakakis_nostart.dot")
    assert initial(machine) == "s1"
    assert "assumed" in machine.origin.notes[0]


def test_real_mermaid_diagram():
    machine = statewalk.load(CORPUS / "diagrams" / "mermaid" / "tstout__state-machine.mmd")
    assert (len(machine.states), machine.transition_count, initial(machine)) == (5, 33, "init")
