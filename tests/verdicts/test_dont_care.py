"""A `-` in a KISS2 output allows either bit, and every guarantee allows for that."""

import itertools
import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

import statewalk
from statewalk import ModelError
from tests.support import CORPUS, needs_corpus
from tests.verdicts.cases import circuit

CASES = Path(__file__).parent / "cases"
MODEL = CASES / "dont_care.kiss2"
VERDICTS = [("Circuit", 0), ("Other", 0), ("Wrong", 1)]


@pytest.mark.parametrize(("name", "status"), VERDICTS)
def test_through_the_command_and_every_saved_form(cli, tmp_path, monkeypatch, name, status):
    monkeypatch.chdir(tmp_path)  # where a failing walk is saved
    suite, copy = tmp_path / "s.jsonl", tmp_path / "copy.yaml"
    assert cli("generate", MODEL, "-o", suite).exit_code == 0
    assert cli("convert", MODEL, "-o", copy).exit_code == 0
    adapter = "--adapter", f"{CASES / 'circuit.py'}:{name}"
    for source in [MODEL], [suite], [copy], [MODEL, "--online", "--steps", 50]:
        assert cli("run", *source, *adapter).exit_code == status, source


@pytest.mark.parametrize(("name", "status"), VERDICTS)
def test_through_the_library(name, status):
    assert statewalk.run(MODEL, getattr(circuit, name)()).ok == (status == 0)


@pytest.mark.statewalk("cases/dont_care.kiss2")
def test_through_pytest(walk):
    walk.run(circuit.Other())


def test_a_saved_suite_needs_no_model_file(write, tmp_path):
    model = write("m.kiss2", MODEL.read_text())
    statewalk.save_suite(statewalk.generate(model), suite := tmp_path / "s.jsonl")
    model.unlink()
    assert statewalk.run(suite, circuit.Other()).ok
    assert not statewalk.run(suite, circuit.Wrong()).ok
    assert statewalk.load_suite(suite).guarantee == statewalk.generate(MODEL).guarantee


def test_a_suite_that_took_dashes_for_names_loses_its_guarantee(tmp_path):
    literal = replace(statewalk.load(MODEL), dont_care=False)
    statewalk.save_suite(statewalk.generate(literal), tmp_path / "s.jsonl")
    suite = statewalk.load_suite(tmp_path / "s.jsonl", MODEL)
    assert suite.guarantee.startswith("None") and statewalk.run(suite, circuit.Other()).ok


def test_other_formats_refuse_it(tmp_path):
    with pytest.raises(ModelError, match="don't care"):
        statewalk.convert(MODEL, tmp_path / "copy.dot")


def test_score_takes_real_replies_and_counts_no_kill_by_an_overlap(write):
    model = write("m.kiss2", "0 a a 0-\n1 a b 11\n0 b b 00\n1 b a 11\n")
    test = {"inputs": ["0", "1", "0"], "outputs": ["01", "11", "00"]}
    (scored,) = statewalk.score(model, write("s.jsonl", json.dumps(test))).suites
    assert scored.faults.kinds["transfer"].caught == 0
    with pytest.raises(ModelError, match="one reply fits both '0-' and '00'"):
        statewalk.score(model, statewalk.generate(model), certify=True)


def fits(pattern, reply):
    return all(expected in ("-", given) for expected, given in zip(pattern, reply, strict=True))


def passes(model, system, inputs):
    state = at = 0
    for symbol in inputs:
        (state, pattern), (at, reply) = model[state, symbol], system[at, symbol]
        if not fits(pattern, reply):
            return False
    return True


def conforms(model, system):
    pairs = [(0, 0)]
    for state, at in pairs:
        for symbol in "01":
            (state_after, pattern), (after, reply) = model[state, symbol], system[at, symbol]
            if not fits(pattern, reply):
                return False
            pairs += {(state_after, after)} - set(pairs)
    return True


@pytest.mark.parametrize("method", [None, "wp"])
def test_a_complete_suite_fails_every_wrong_circuit_within_its_bound(write, method):
    cells, checked = list(itertools.product(range(2), "01")), 0
    steps = list(itertools.product(range(2), ["00", "01", "10"]))
    systems = [dict(zip(cells, row, strict=True)) for row in itertools.product(steps, repeat=4)]
    for seed in range(25):
        rng = random.Random(seed)
        patterns = ["0-", "00", "-0", "--", "10", "01"]
        model = {cell: (rng.randrange(2), rng.choice(patterns)) for cell in cells}
        rows = (f"{i} s{s} s{to} {output}\n" for (s, i), (to, output) in model.items())
        try:
            suite = statewalk.generate(write("m.kiss2", "".join(rows)), method=method)
        except ModelError:  # a named method needs states that are all apart
            continue
        if suite.details["state_bound"] == 2:
            tests, checked = [test.inputs for test in suite], checked + 1
            for system in systems:
                passed = all(passes(model, system, inputs) for inputs in tests)
                assert passed == conforms(model, system), (seed, system)
    assert checked >= 4


@needs_corpus
@pytest.mark.parametrize("name", ["lion", "mark1"])
def test_a_real_circuit_may_fill_its_dont_cares_either_way(name):
    model = statewalk.load(CORPUS / "machines" / "kiss2" / f"lgsynth_{name}.kiss2")

    class Filled:
        def reset(self):
            self.state = model.initial

        def step(self, symbol):
            transition = model.table.transition[self.state, model.input_index[symbol]]
            self.state = model.target[transition]
            return model.output_of(transition).replace("-", symbol[-1])

    # mark1 has unreachable states.
    assert statewalk.run(model, Filled(), method="tour", ignore_model_errors=True).ok
