import random
from collections import Counter
from itertools import product

import numpy as np
import pytest

import statewalk
from statewalk.algorithms.separation import minimised
from statewalk.conformance.checking_extra_states import _every_run
from statewalk.conformance.checking_sequence import checking_sequence
from statewalk.model.errors import LimitError, ModelError
from statewalk.mutation.certify import certify
from tests.certify.machines import KINDS, all_machines, any_faulty, small_machine
from tests.random_machines import random_machine
from tests.support import CORPUS, EXAMPLES, machine_of, needs_corpus


def sequences(rng, states, count, *, extra_states=0, inputs=None, **kind):
    while count:
        model = small_machine(rng, states, inputs or rng.randint(2, 3), **kind)
        try:
            suite = checking_sequence(model, extra_states=extra_states, effort="low")
        except ModelError:
            continue
        if len(minimised(model).states) == states:
            count -= 1
            yield model, suite


@pytest.mark.parametrize("kind", ["complete", "partial", "any output"])
def test_sequences_are_certified_complete(kind):
    rng, verdicts = random.Random(kind), Counter()
    for states in range(1, 5 if kind == "any output" else 6):
        for model, suite in sequences(rng, states, 12, **KINDS[kind]):
            assert len(suite) <= 1
            if suite.details["confirms_start"]:
                verdicts[certify(model, suite, effort="low").verdict] += 1
    assert not verdicts["incomplete"]
    assert verdicts["complete"] > 40


def right_afterwards(model, test, state_bound):
    """Whether every machine that passes is, from the state it ends in, what the model then is."""
    machines = all_machines(state_bound, len(model.inputs), len(model.outputs), True)
    at, state = np.zeros(len(machines), dtype=int), model.initial
    for symbol in map(model.input_index.get, test.inputs):
        at = machines[np.arange(len(at)), at, symbol, model.table.output[state, symbol]]
        machines, at, state = machines[at >= 0], at[at >= 0], model.table.target[state, symbol]
    return len(at) and not any(
        any_faulty(model, machines[at == end], start=(state, end)) for end in set(at.tolist())
    )


@pytest.mark.parametrize(("states", "extra"), [(3, 0), (2, 1), (1, 2)])
def test_every_machine_that_passes_is_right_from_then_on(states, extra):
    for model, suite in sequences(random.Random(extra), states, 8, extra_states=extra, inputs=2):
        assert right_afterwards(model, *suite, states + extra)


def test_a_start_that_no_word_confirms_is_not_claimed():
    """Input 0 merges the start with state 1, and input 1 merges it with state 2."""
    rows = [(0, 0, 1, 0), (1, 0, 1, 0), (2, 0, 0, 1), (0, 1, 2, 0), (2, 1, 2, 0), (1, 1, 0, 1)]
    model = machine_of(rows, states=3, inputs=2, outputs=2)
    suite = checking_sequence(model)
    assert "does not rule out that it started in another state" in suite.guarantee
    assert right_afterwards(model, *suite, 3)


def test_a_hundred_states_take_few_steps_and_miss_no_wrong_target():
    model = random_machine(100, 10, 10, seed=1)
    suite = checking_sequence(model, effort="low")
    assert suite.steps < 5 * model.transition_count
    assert statewalk.score(model, suite).as_json()["suites"][0]["mutation_score"] == 1


@needs_corpus
@pytest.mark.parametrize("name", ["ble_CC2650", "toy_lee_yannakakis_non_distinguishable"])
def test_published_models(name):
    model = statewalk.load(CORPUS / f"machines/mealy/{name}.dot")
    assert certify(model, checking_sequence(model)).verdict == "complete"


@pytest.mark.parametrize(("symbols", "length"), [(1, 2), (3, 2), (2, 4), (4, 3)])
def test_the_de_bruijn_sequence_holds_every_run(symbols, length):
    sequence = list(_every_run(symbols, length))
    runs = [tuple(sequence[start : start + length]) for start in range(len(sequence) - length + 1)]
    assert sorted(runs) == list(product(range(symbols), repeat=length))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(0, 0, 1, 0), (1, 0, 1, 1)], "no path leads from 's1' back to 's0'"),
        ([(0, 0, 1, 0), (1, 1, 0, 1)], "no specified inputs tell 's0' from 's1'"),
    ],
)
def test_a_refusal_gives_the_cause_and_names_the_tour(rows, cause):
    with pytest.raises(ModelError, match=f"{cause}\n.*--method tour"):
        checking_sequence(machine_of(rows, states=2, inputs=2, outputs=2))


def test_a_model_that_chooses_is_refused():
    with pytest.raises(ModelError, match="--online"):
        statewalk.generate(EXAMPLES / "models/lossy_link.yaml", reset=False)


def test_too_many_extra_states_are_refused_at_once():
    with pytest.raises(LimitError, match="Lower --extra-states"):
        checking_sequence(random_machine(30, 5, 5, seed=1), extra_states=1000)
