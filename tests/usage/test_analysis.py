import json

import numpy as np
import pytest

import statewalk
from statewalk.analyses.usage import fundamental
from statewalk.analyses.usage.analysis import discriminant
from statewalk.analyses.usage.profile import usage_chain
from tests.support import CORPUS, EXAMPLES, needs_corpus
from tests.usage.slow import chance_of_ending, dense, load_text, random_model

USAGE = EXAMPLES / "models" / "usage.yaml"


def test_expected_length_of_the_example(cli_json):
    result = cli_json("usage", "analyze", USAGE)
    assert result["expected_length"] == pytest.approx(57 / 13)
    assert result["occupancy"]["A"] == pytest.approx(8 / 35)


@needs_corpus
def test_published_statistics():
    published = json.loads((CORPUS / "usage" / "prowell2000_example.json").read_text())
    expected = published["expected_in_source"] | published["computed_here"]
    result = statewalk.analyze_usage(USAGE).as_json()
    for ours, theirs in {
        "visits": "visits",
        "visit_variance": "visit_variance",
        "occupancy": "occupancy",
        "chance": "probability_of_occurrence",
        "input_occupancy": "stimulus_occupancy",
    }.items():
        assert [*result[ours].values()][: len(expected[theirs])] == pytest.approx(expected[theirs])
    for entropy in ("source_entropy", "trajectory_entropy"):
        assert result[entropy] == pytest.approx(expected[f"{entropy}_by_arc"])
        assert result[f"{entropy}_by_state"] == pytest.approx(expected[f"{entropy}_by_state"])
    model = statewalk.load(USAGE)
    taken = np.array(published["test_stimulus_counts"])[model.source, model.input]
    bits = discriminant(usage_chain(model), taken, np.array([0, 0, 0, 0, 4]))
    assert bits == pytest.approx(expected["kullback_bits"])


@pytest.mark.parametrize("seed", range(12))
def test_figures_agree_with_dense_algebra(seed, monkeypatch):
    monkeypatch.setattr(fundamental, "ELIMINATE_ABOVE", [0, 5, 300][seed % 3])
    model = random_model(25, seed)
    result = statewalk.analyze_usage(model)
    inner = [state for state in range(len(model.states)) if state not in model.final]
    moves = dense(model)[np.ix_(inner, inner)]
    inverse = np.linalg.inv(np.eye(len(inner)) - moves)
    lengths, first = inverse.sum(axis=1), inner.index(model.initial)
    assert result.expected_length == pytest.approx(lengths[first])
    variance = (2 * inverse - np.eye(len(inner))) @ lengths - lengths**2
    assert result.length_variance == pytest.approx(variance[first])
    assert result.states.visits[inner] == pytest.approx(inverse[first])
    for t in range(model.transition_count):
        without = model.probability * (np.arange(model.transition_count) != t)
        assert result.arcs.chance[t] == pytest.approx(
            1 - chance_of_ending(model, without), abs=1e-9
        )
    for state in set(inner) - {model.initial}:
        missed = chance_of_ending(model, model.probability * (model.target != state))
        assert result.states.chance[state] == pytest.approx(1 - missed, abs=1e-9)


def test_a_core_too_large_to_invert_is_iterated_and_its_chances_estimated(monkeypatch):
    model = random_model(60, 1, degree=6)
    exact = statewalk.analyze_usage(model)
    monkeypatch.setattr(fundamental, "INVERT_UP_TO", 10)
    rough = statewalk.analyze_usage(model)
    assert exact.exact and not rough.exact and "estimated" in rough.notes[0]
    assert rough.states.visits == pytest.approx(exact.states.visits)
    assert rough.length_variance == pytest.approx(exact.length_variance)
    assert rough.states.chance == pytest.approx(exact.states.chance, abs=0.005)
    assert rough.arcs.chance == pytest.approx(exact.arcs.chance, abs=0.005)


def test_a_long_line_that_mixes_slowly_is_exact():
    builder = statewalk.ModelBuilder(initial=0).final(5000).transition(0, "up", 1)
    for state in range(1, 5000):
        builder.transition(state, "up", state + 1).transition(state, "down", state - 1)
    result = statewalk.analyze_usage(builder.build())
    assert result.exact and result.expected_length == pytest.approx(5000**2, rel=1e-10)


def loop(tmp_path, again, leave, final="[out]"):
    return load_text(
        tmp_path,
        f"initial: s\nfinal: {final}\ntransitions:\n"
        f"- {{from: s, input: again, to: s, probability: {again}}}\n"
        f"- {{from: s, input: leave, to: out{f', probability: {leave}' * (leave is not None)}}}\n",
    )


@pytest.mark.parametrize(
    ("again", "leave", "length"), [("75%", "1/4", 4), (0.75, None, 4), (0.666, 0.333, 3)]
)
def test_probabilities_as_people_write_them(tmp_path, again, leave, length):
    result = statewalk.analyze_usage(loop(tmp_path, again, leave))
    assert result.expected_length == pytest.approx(length)


@pytest.mark.parametrize(
    ("again", "leave", "cause"),
    [(0.5, 0.4, "add up to 0.9, not 1"), (0.7, 0.4, "add up to 1.1"), (1, 0, "never ends")],
)
def test_unsound_chains_are_refused_by_every_command(tmp_path, cli, again, leave, cause):
    path = loop(tmp_path, again, leave).origin.file
    for command in (["usage", "analyze"], ["usage", "fit"], ["generate", "--tests", 5]):
        result = cli(*command, path)
        assert result.exit_code == 2 and cause in result.stderr and "'s'" in result.stderr
    checked = cli("check", path)
    assert checked.exit_code == 1 and cause in checked.stdout


def test_a_final_state_ends_a_use_with_what_its_probabilities_leave(tmp_path):
    model = loop(tmp_path, 0.5, 0, final="[s]")
    assert statewalk.analyze_usage(model).expected_length == pytest.approx(2)  # never 0 steps


def test_a_model_that_cycles_ends_its_uses_on_returning():
    builder = statewalk.ModelBuilder(initial="idle").transition("idle", "in", "busy")
    builder.transition("busy", "work", "busy", probability=0.5).transition("busy", "out", "idle")
    result = statewalk.analyze_usage(builder.otherwise(output="no").build())
    assert result.expected_length == pytest.approx(3)
    assert "ends on reaching 'idle'" in result.notes[0]
