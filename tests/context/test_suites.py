from dataclasses import replace
from itertools import count, islice, product

import numpy as np
import pytest

import statewalk
from statewalk.analyses.context import proving
from statewalk.analyses.context.suites import FAULT_MODELS
from statewalk.model.errors import LimitError, OptionError
from statewalk.mutation.certify import certify
from tests.certify.machines import as_targets, passing
from tests.context.enumeration import Systems, all_components, random_pair, with_unnamed_outputs
from tests.support import EXAMPLES

NEWLINES = EXAMPLES / "newlines"


@pytest.fixture(autouse=True)
def shorten_briefly(monkeypatch, request):
    if "default_suite" not in request.node.name:
        monkeypatch.setattr(proving, "_MOVES", 20)
        monkeypatch.setattr(proving, "_WORK_TO_PROVE", 100_000_000)
        monkeypatch.setattr(proving, "_WORK_TO_SHORTEN", 5_000_000)


@pytest.fixture(scope="module")
def everyone(component, context):
    right = Systems.of(component, context)
    systems = Systems(component, context, *all_components(component, 3))
    return right, systems, *systems.faults(right)


def test_the_default_suite_passes_only_the_104_conforming_components(component, context, everyone):
    right, systems, wrong, livelocks = everyone
    suite = statewalk.generate(component, context=context)
    assert suite.steps <= 28
    assert suite.details["proven"]
    assert (len(wrong), (~wrong & ~livelocks).sum()) == (46_656, 104)
    assert np.array_equal(systems.passing(right, suite), ~wrong & ~livelocks)
    for test in suite:
        expected = right.answers(test.inputs)[0]
        assert test.outputs == tuple(context.outputs[output] for output in expected)


@pytest.mark.parametrize(
    ("fault_model", "published"),
    [
        ("black-box", 294),
        ("chaos", 294),
        ("fault-function", 235),
        ("approximation", 67),
        ("approximation-universal", 120),
    ],
)
def test_the_other_fault_models_catch_every_wrong_output(
    component, context, everyone, fault_model, published
):
    right, systems, wrong, livelocks = everyone
    suite = statewalk.generate(component, context=context, fault_model=fault_model, effort="low")
    assert suite.details["proven"]
    assert suite.steps < published
    must_fail = wrong if fault_model.startswith("approximation") else wrong & ~livelocks
    assert not (systems.passing(right, suite) & must_fail).any()


def test_black_box_tests_are_complete_for_six_states(component, context):
    suite = statewalk.generate(component, context=context, fault_model="black-box")
    assert certify(suite.model, suite, extra_states=2).verdict == "complete"


def local_survivors(suite, component, states):
    """The numbers of the components that give only outputs which the suite's model allows."""
    targets, outputs = all_components(component, states)
    machines = np.full((*targets.shape, len(component.outputs)), -1, dtype=np.int8)
    np.put_along_axis(machines, outputs[..., None], targets[..., None], axis=3)
    left = {machine.tobytes() for machine in passing(suite.model, machines, suite)}
    return np.array([machine.tobytes() in left for machine in machines])


def test_local_tests_pass_exactly_the_components_with_no_wrong_output(component, context, everyone):
    suite = statewalk.generate(component, context=context, fault_model="local", effort="low")
    assert suite.steps < 28
    assert np.array_equal(local_survivors(suite, component, 3), ~everyone[2])
    assert len(passing(suite.model, as_targets(component), suite)) == 1


def livelock_free_pairs(**sizes):
    for seed in count():
        component, context = random_pair(seed, **sizes)
        if not statewalk.compose(component, context).livelocks:
            yield component, context


@pytest.mark.parametrize(("states", "extra", "pairs"), [(2, 0, 6), (2, 1, 2), (3, 0, 2)])
def test_seeded_pairs_against_every_component(states, extra, pairs):
    sizes = {"states": states, "context_states": 3, "symbols": 2}
    for component, context in islice(livelock_free_pairs(**sizes), pairs):
        options = {"context": context, "extra_states": extra, "effort": "low"}
        suite = statewalk.generate(component, **options)
        bound = suite.details["state_bound"]
        right = Systems.of(component, context)
        systems = Systems(component, context, *all_components(component, bound))
        wrong, livelocks = systems.faults(right)
        assert np.array_equal(systems.passing(right, suite), ~wrong & ~livelocks)
        if bound < 3:
            local = statewalk.generate(component, fault_model="local", **options)
            assert np.array_equal(local_survivors(local, component, bound), ~wrong)
            for name in ("chaos", "fault-function", "approximation-universal"):
                other = statewalk.generate(component, fault_model=name, **options)
                assert not (systems.passing(right, other) & wrong & ~livelocks).any()


@pytest.mark.parametrize("case", range(10))
def test_whatever_a_context_says_where_its_model_names_no_output(case):
    pairs = livelock_free_pairs(states=2, context_states=2, symbols=2)
    component, named = next(islice(pairs, case, None))
    context, real_contexts = with_unnamed_outputs(named, case)
    right = Systems.of(component, context)
    for name in FAULT_MODELS:
        suite = statewalk.generate(component, context=context, fault_model=name, effort="low")
        assert suite.details["proven"] or name == "chaos"  # its domain is far the largest
        everyone = all_components(component, bound := suite.details["proven_states"])
        if name == "local":
            wrong, _ = Systems(component, context, *everyone).faults(right)
            assert np.array_equal(local_survivors(suite, component, bound), ~wrong)
            continue
        for real in real_contexts:
            systems = Systems(component, real, *everyone)
            wrong, livelocks = systems.faults(right)
            must_fail = wrong | livelocks if name == "explicit" else wrong & ~livelocks
            assert not (systems.passing(right, suite) & must_fail).any(), name
            assert Systems.of(component, real).passing(right, suite).all()


@pytest.mark.parametrize("fault_model", ["explicit", "approximation", "local"])
def test_a_transition_is_taken_even_if_no_named_output_is_wrong_there(fault_model):
    store = statewalk.ModelBuilder("store", initial="s").transition("s", "put", "s", output="ok")
    front = statewalk.ModelBuilder("front", initial="f").transition("f", "go", "f", output="put")
    suite = statewalk.generate(store.build(), context=front.build(), fault_model=fault_model)
    assert suite.steps == 1


def test_fault_function_tests_catch_every_submachine():
    """Two component states in a context of one that always asks: any machine of two states."""
    component, context = one_state_relay()
    suite = statewalk.generate(component, context=context, fault_model="fault-function")
    assert certify(suite.model, suite).verdict == "complete"


def one_state_relay():
    component = statewalk.ModelBuilder("toggle", initial="off")
    for state, other in (("off", "on"), ("on", "off")):
        component.transition(state, "flip", other, output="done")
        component.transition(state, "read", state, output=state)
    relay = statewalk.ModelBuilder("relay", initial="ready")
    for heard, said in {"x": "flip", "y": "read", "done": "1", "off": "2", "on": "3"}.items():
        relay.transition("ready", heard, "ready", output=said)
    return component.build(), relay.build()


def test_a_search_that_is_helped_with_more_tests_is_still_right(
    component, context, everyone, monkeypatch
):
    monkeypatch.setattr(proving, "_PATIENCE", 30)
    right, systems, wrong, livelocks = everyone
    suite = statewalk.generate(component, context=context, effort="low")
    assert suite.details["proven"]
    assert np.array_equal(systems.passing(right, suite), ~wrong & ~livelocks)


def test_proves_a_pair_whose_conversations_are_long():
    """Without guesses and incompatible positions, its proof takes far more than this effort."""
    component, context = random_pair(1800000, states=6, context_states=6, symbols=3)
    assert statewalk.generate(component, context=context, effort="low").details["proven"]


def test_out_of_effort_says_exactly_what_holds(monkeypatch):
    monkeypatch.setattr(proving, "_WORK_TO_PROVE", 400_000)
    component, context = next(livelock_free_pairs(states=8, context_states=4, symbols=2))
    suite = statewalk.generate(component, context=context, effort="low")
    proven = suite.details["proven_states"]
    assert not suite.details["proven"]
    assert f"has at most {proven} state" in suite.guarantee
    assert "differs from its minimal model in one output or target" in suite.guarantee
    assert "undecided" in suite.notes[0]

    right, table = Systems.of(component, context), component.table
    mutants = []
    for state, symbol, which, value in product(range(8), range(2), range(2), range(8)):
        tables = np.array([table.target, table.output])
        tables[which, state, symbol] = value % (2 if which else 8)
        mutants.append(tables)
    for candidates in (np.swapaxes(mutants, 0, 1), all_components(component, min(proven, 2))):
        systems = Systems(component, context, *candidates)
        assert not (systems.passing(right, suite) & np.logical_or(*systems.faults(right))).any()


def test_a_dear_reset_gives_fewer_tests(component, context):
    def tests(**options):
        options |= {"context": context, "effort": "low"}
        return sum(len(statewalk.generate(component, seed=seed, **options)) for seed in range(10))

    assert tests(reset_cost=100) < tests()


def test_the_same_seed_gives_the_same_tests(component, context):
    first, second = (statewalk.generate(component, context=context, effort="low") for _ in range(2))
    assert list(first) == list(second)


def test_refusals(component, context):
    with pytest.raises(OptionError, match="Did you mean 'black-box'"):
        statewalk.generate(component, context=context, fault_model="blackbox")
    with pytest.raises(OptionError, match="no context"):
        statewalk.generate(component, fault_model="local")
    with pytest.raises(LimitError, match="Leave out --fault-model"):
        statewalk.generate(component, context=context, fault_model="black-box", extra_states=20)
    with pytest.raises(LimitError, match="past the limit"):
        statewalk.generate(component, context=context, extra_states=10**6)


def test_a_real_decoder_is_tested_through_its_wrapper(cli, cli_json, tmp_path):
    suite = tmp_path / "suite.jsonl"
    models = NEWLINES / "decoder.yaml", "--context", NEWLINES / "wrapper.yaml"
    assert cli_json("generate", *models, "--effort", "low", "-o", suite)["proven"]
    assert cli("run", suite, "--adapter", f"{NEWLINES}/adapter.py:Newlines").exit_code == 0
    assert cli("run", suite, "--adapter", f"{NEWLINES}/adapter.py:Faulty").exit_code == 1


class Inner:
    def __init__(self, model):
        self.model = model

    def reset(self):
        self.state = self.model.initial

    def step(self, name):
        transition = self.model.table.transition[self.state, self.model.input_index[name]]
        self.state = self.model.target[transition]
        return self.model.output_of(transition)


@pytest.mark.parametrize(("target", "tolerated"), [("2", True), ("1", False)])
def test_local_tests_let_a_tolerated_fault_pass(component, context, target, tolerated):
    suite = statewalk.generate(component, context=context, fault_model="local", effort="low")
    targets = component.target.copy()
    transition = component.table.transition[component.state_index["2"], component.input_index["u2"]]
    targets[transition] = component.state_index[target]
    assert bool(statewalk.run(suite, Inner(replace(component, target=targets))).failed) != tolerated
