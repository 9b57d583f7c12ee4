from itertools import combinations
from xml.etree import ElementTree

import pytest

import statewalk
from statewalk.report.neighbourhood import nearest_first, sizes
from tests.charts.random_charts import as_scxml, random_chart
from tests.random_machines import random_machine
from tests.report.support import SQLITE, SVG, names_in
from tests.support import EXAMPLES

MODELS = [SQLITE, *sorted(EXAMPLES.glob("models/*")), EXAMPLES / "graphwalker" / "shop.json"]


def chain(length):
    builder = statewalk.ModelBuilder("chain", initial="s0")
    for index in range(length - 1):
        builder.transition(f"s{index}", "next", f"s{index + 1}", output="ok")
    return builder.build()


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.name)
def test_every_state_and_transition_is_drawn_and_no_boxes_overlap(path):
    model = statewalk.load(path)
    root = ElementTree.fromstring(statewalk.draw(model).svg)
    spans = root.iter(f"{SVG}tspan")
    drawn = {int(number) for span in spans for number in span.get("data-t").split()}
    assert drawn == set(range(model.transition_count))
    frames = [group.find(f"{SVG}rect") for group in root.iter(f"{SVG}g") if group.get("data-s")]
    assert len(frames) == len(model.states)
    boxes = [[float(each.get(key)) for key in ("x", "y", "width", "height")] for each in frames]
    for (x, y, width, height), (u, v, across, down) in combinations(boxes, 2):
        assert x + width <= u or u + across <= x or y + height <= v or v + down <= y


def test_labels_give_guards_updates_and_probabilities():
    def text(name):
        root = ElementTree.fromstring(statewalk.draw(EXAMPLES / "models" / name).svg)
        return " ".join("".join(line.itertext()) for line in root.iter(f"{SVG}text"))

    assert "pin [code == 4711] / welcome" in text("atm.yaml")
    assert "insert / prompt {tries = 0}" in text("atm.yaml")
    assert "a (100%)" in text("usage.yaml")


def test_the_command_needs_no_program_on_the_path(cli_json, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = cli_json("draw", SQLITE, "-o", tmp_path / "a.svg")
    assert (result["states"], result["states_left_out"]) == (9, 0)
    assert (tmp_path / "a.svg").read_text() == statewalk.draw(SQLITE).svg


def test_a_depth_reaches_both_ways():
    drawing = statewalk.draw(chain(20), around="s10", depth=2)
    assert sorted(names_in(drawing.svg)) == ["s10", "s11", "s12", "s8", "s9"]
    assert "5 of 20 states, around s10" in drawing.svg
    assert "1 to states not shown" in drawing.svg


def test_a_large_model_is_cut_down_and_says_so():
    drawing = statewalk.draw(chain(3_000))
    assert names_in(drawing.svg) == [f"s{index}" for index in range(drawing.states)]
    assert drawing.states + drawing.states_left_out == 3_000
    assert "too large" in drawing.notes[0]
    with pytest.raises(statewalk.LimitError, match="depth 2900 takes 2,901 states"):
        statewalk.draw(chain(3_000), depth=2_900)


@pytest.mark.parametrize("seed", range(5))
def test_sizes_count_boxes_and_arrows(seed):
    machine = random_machine(12, 3, 2, seed=seed)
    states = nearest_first(machine, seed, 2)
    pairs = {*zip(machine.source.tolist(), machine.target.tolist(), strict=True)}
    expected = [
        count + sum(a != b and {a, b} <= set(states[:count]) for a, b in pairs)
        for count in range(1, len(states) + 1)
    ]
    assert sizes(machine, states).tolist() == expected


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["-o", "a.png"], "is written as .svg"), (["-o", "a.svg", "--around", "Idle"], "mean 'idle'")],
)
def test_wrong_calls_write_nothing(cli, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    result = cli("draw", SQLITE, *flags)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr


@pytest.mark.parametrize("path", [SQLITE, EXAMPLES / "models" / "atm.yaml"])
def test_models_and_drawings_display_in_jupyter(path):
    model = statewalk.load(path)
    assert sorted(names_in(model._repr_svg_())) == sorted(model.states)
    assert statewalk.draw(model)._repr_svg_() == model._repr_svg_()


def test_drawing_needs_no_program_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert len(names_in(statewalk.draw(SQLITE).svg)) == 9


def test_with_a_broken_install_only_the_picture_is_lost(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("statewalk.report.layout._PROGRAM", "not-installed")
    assert "pip install" in cli("draw", SQLITE, "-o", tmp_path / "a.svg").stderr
    (note,) = statewalk.write_report(SQLITE, output=tmp_path / "a.html").notes
    assert "pip install" in note


@pytest.mark.parametrize("seed", [*range(6), 39, 67])
def test_a_box_holds_just_the_states_inside_it(write, seed):
    model = statewalk.load(write("chart.scxml", as_scxml(random_chart(seed))))
    root, chart = ElementTree.fromstring(statewalk.draw(model).svg), model.chart
    drawn = " ".join(span.get("data-t", "") for span in root.iter(f"{SVG}tspan"))
    assert set(map(int, drawn.split())) == set(range(model.transition_count))
    boxes = {}
    for group in root.iterfind(f"{SVG}g[@class='state']"):
        x, y, width, height = (
            float(group.find(f"{SVG}rect").get(key)) for key in ("x", "y", "width", "height")
        )
        boxes.setdefault(group.findtext(f"{SVG}title"), (x, y, x + width, y + height))
    for state, below in zip(chart.states[1:], chart.below[1:], strict=True):
        if state.name in boxes:
            left, top, right, bottom = boxes[state.name]
            held = {
                name
                for name, (x, y, far, low) in boxes.items()
                if left < x < far < right and top < y < low < bottom
            }
            assert held == set(chart.names(below).split(", ")) & boxes.keys()
