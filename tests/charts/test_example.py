"""Real python-statemachine code, tested from the chart that it exports."""

import pytest

import statewalk
from statewalk.running.specs import load_object
from tests.support import EXAMPLES

FOLDER = EXAMPLES / "orders"

pytest.importorskip("statemachine")


def test_the_chart_is_the_export_of_both_the_sound_and_the_faulty_code(load_text):
    for name in "Order", "Faulty":
        exported = format(load_object(f"{FOLDER}/order.py:{name}"), "mermaid")
        assert load_text(".mmd", exported).digest == statewalk.load(FOLDER / "order.mmd").digest


def test_a_final_state_has_no_end_state_beside_it():
    assert not [name for name in statewalk.load(FOLDER / "order.mmd").states if "[*]" in name]


def test_only_a_pair_across_regions_shows_the_planted_fault():
    suite = statewalk.generate(FOLDER / "order.mmd")
    assert statewalk.run(suite, load_object(f"{FOLDER}/adapter.py:Orders"), min_coverage=100)
    result = statewalk.run(suite, load_object(f"{FOLDER}/adapter.py:FaultyOrders"))
    assert [each.inputs for each in result.failures] == [("Check out", "Pack", "Ship", "Reserve")]
