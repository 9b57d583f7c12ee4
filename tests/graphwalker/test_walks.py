import pytest

from statewalk import OptionError, generate, load
from tests.graphwalker.support import edge, model, write_json

LOOP = edge("in", "a", "b"), edge("out", "b", "a"), edge("wait", "b", "b")


@pytest.mark.parametrize("edges", [LOOP, (*LOOP, edge("quit", "a", "c")), LOOP[:2]])
def test_walks_differ_and_cover(tmp_path, edges):
    suite = generate(write_json(tmp_path, model(*edges)), tests=12)
    assert len({test.inputs for test in suite}) == len(suite) == 12
    assert set(next(iter(suite)).inputs) == {each["name"] for each in edges}


def test_more_walks_than_there_are(tmp_path):
    with pytest.raises(OptionError, match="only 2 different walks"):
        generate(write_json(tmp_path, model(edge("x", "a", "b"), edge("y", "a", "b"))), tests=3)


def test_with_weights_and_an_exit_it_is_a_usage_model(tmp_path):
    path = write_json(tmp_path, model(*LOOP, edge("quit", "a", "c", weight=0.5)))
    assert generate(path, tests=12).method == "usage"


@pytest.mark.parametrize(("vertex", "last"), [("a", {"out"}), ("b", {"in", "wait"})])
def test_a_tour_ends_in_the_chosen_vertex(tmp_path, vertex, last):
    (test,) = generate(write_json(tmp_path, model(*LOOP)), method="tour", to=[vertex])
    assert (set(test.inputs), test.inputs[-1] in last) == ({"in", "out", "wait"}, True)


def test_a_predefined_path_gets_a_note(tmp_path):
    path = write_json(tmp_path, model(*LOOP, predefinedPathEdgeIds=["in"]))
    assert "predefinedPathEdgeIds of 'M' are not followed" in load(path).origin.notes[0]
