import math
from xml.etree import ElementTree

import pytest
from pytest import approx

from statewalk.analyses.masking import sqselect
from statewalk.analyses.masking.api import best_alpha, masking
from statewalk.report.plots import Plot, Series, round_ticks, svg
from tests.random_machines import random_machine
from tests.support import EXAMPLES, machine_of

CONTEXT, COMPONENT = (EXAMPLES / "models" / f"{name}.dot" for name in ("context", "component"))


def texts(picture):
    return [each.text for each in ElementTree.fromstring(picture).findall(".//{*}text")]


def test_json_has_the_promised_keys(cli_json):
    result = cli_json("masking", CONTEXT, "--length", 1)
    assert result["squeeziness"] == approx(1.1887, abs=1e-4)
    assert result["exact"] and result["interval"] == [result["squeeziness"]] * 2
    assert result["collision_probability"] == approx(0.5)
    assert result["log2_collision_probability"] == approx(-1)


def test_the_answer_comes_first(cli):
    first, second, *_ = cli("masking", CONTEXT, "--length", "1-3").stdout.splitlines()
    assert "goes unnoticed with probability 0.0427" in first
    assert "lowest at length 3" in second


def test_the_best_length_need_not_be_the_longest():
    rows = [(0, 0, 1, 0), (0, 1, 1, 1), (1, 0, 1, 0), (1, 1, 1, 0)]
    assert masking(machine_of(rows), length=range(1, 5)).safest.length == 1


def test_models_are_ranked_and_plotted(cli_json, tmp_path):
    plot = tmp_path / "plot.svg"
    result = cli_json("masking", COMPONENT, CONTEXT, "--length", "1..5", "--plot", plot)
    assert result["ranking"] == [str(CONTEXT), str(COMPONENT)]
    assert {"Squeeziness by length", "Squeeziness by α, at length 5"} <= {*texts(plot.read_text())}


def test_the_worst_distribution_is_the_same_at_every_alpha(cli_json):
    result = cli_json("masking", CONTEXT, "--length", 1, "--distribution", "worst", "--curve")
    assert [each["squeeziness"] for each in result["curve"]] == approx([math.log2(3)] * 12)


def test_long_lengths_say_how_they_were_found_and_repeat_by_seed():
    machine = random_machine(25, 5, 5, seed=0)
    first, again, other = (masking(machine, length=40, effort="low", seed=s) for s in (1, 1, 2))
    assert first == again != other
    assert first.squeeziness.method == "sampled"
    assert first.lengths[0].worst_case.method == "bounded"


def test_sqselects_four_modes_agree(cli_json):
    by_model = cli_json("masking", CONTEXT, "--length", 3, "--best-alpha")
    numbers = ",".join(map(str, by_model["shape"].values()))
    assert cli_json("masking", "--shape", numbers, "--length", 3)["alpha"] == by_model["alpha"]
    best = cli_json("masking", CONTEXT, "--length", 3, "--alpha", "best", "--curve")
    given = cli_json("masking", CONTEXT, "--length", 3, "--alpha", by_model["alpha"])
    assert best["squeeziness"] == given["squeeziness"]
    curve = [each["squeeziness"] for each in best["curve"]]
    assert curve == sorted(curve) and curve[0] < best["squeeziness"] < curve[-1]


@pytest.mark.parametrize("correlation", ["pearson", "spearman"])
def test_the_shipped_network_beats_a_constant_and_finds_the_known_answer(correlation):
    loss = sqselect.trained()[correlation]["held_out_loss"]
    assert loss["network"] < loss["constant"]
    # With as many input sequences in every machine, α = 2 follows collisions exactly.
    assert best_alpha((50, 5, 5, 5, 5), length=4, correlation=correlation).alpha == approx(2, abs=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--length 0", "length of 1 or more"),
        ("--length 5-2", "length of 1 or more"),
        ("--length ten", "a range such as 1-10"),
        ("--length 1-99999999999", "past the limit"),
        ("--length 2 --alpha -1", "from 0 to inf"),
        ("--length 2 --alpha nan", "from 0 to inf"),
        ("--length 2 --weight x11=2", "Did you mean 'x1'"),
        ("--length 2 --weight x1=-2", "0 or more"),
        ("--length 2 --distribution model", "no probabilities"),
        ("--length 2 --shape 1,2,3,4,5", "one MODEL"),
    ],
)
def test_wrong_calls_name_their_cause(cli, flags, message):
    result = cli("masking", CONTEXT, *flags.split())
    assert result.exit_code == 2
    assert message in result.stderr


def test_names_stay_text_in_a_plot():
    lines = [Series("</text><script>", [1, 2], [1, 2]), Series("a&\0b", [1, 2], [math.nan, 3])]
    assert {"</text><script>", "a& b"} <= {*texts(svg(Plot("t", "x", "y", lines)))}


@pytest.mark.parametrize("values", [[], [0], [5, 5], [-3.5, 0.02], [1, 2], [0, 1e9], [1e-9, 3e-9]])
def test_ticks_span_the_values(values):
    ticks = round_ticks(values)
    assert 2 <= len(set(ticks.values())) == len(ticks) <= 9
    assert all(min(ticks) - 1e-18 <= value <= max(ticks) + 1e-18 for value in values)


def test_a_nondeterministic_model_shows_its_alternative_squeeziness(cli, cli_json, tmp_path):
    (coin := tmp_path / "coin.dot").write_text(
        'digraph { a -> a [label="toss/heads"]; a -> a [label="toss/tails"] }'
    )
    lengths = cli_json("masking", coin, "--length", "1-3")["lengths"]
    assert [each["alternative_squeeziness"] for each in lengths] == approx([1, 2, 3])
    shown = cli("masking", coin, "--length", 3).stdout
    assert "Alternative Squeeziness at length 3: 3.0000." in shown
