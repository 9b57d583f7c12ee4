from dataclasses import replace

import numpy as np
import pytest

import statewalk
from statewalk.analyses.context.composition import Composed
from statewalk.analyses.context.fault_models import FaultModels
from statewalk.analyses.context.product_automaton import direct_product
from statewalk.analyses.context.suites import FAULT_MODELS
from statewalk.analyses.context.system import WiredSystem
from statewalk.model.errors import ModelError, OptionError
from statewalk.model.machine import Machine
from tests.certify.machines import any_faulty
from tests.context.enumeration import Systems, all_components, random_pair, with_unnamed_outputs
from tests.support import EXAMPLES

COMPONENT, CONTEXT = EXAMPLES / "models/component.dot", EXAMPLES / "models/context.dot"

# Table 1 of the paper: by state, the target and output on x1 and on x2. Its state 6 is unreachable.
TABLE = {
    1: ((3, "y1"), (2, "y1")),
    2: ((5, "y1"), (4, "y2")),
    3: ((3, "y1"), (1, "y2")),
    4: ((2, "y1"), (3, "y1")),
    5: ((2, "y1"), (3, "y1")),
}
NUMBERS = {"a+1": 1, "b+2": 2, "b+1": 3, "a+2": 4, "a+3": 5}


def machine(name, *transitions):
    """From transitions written `source input output target`."""
    builder = statewalk.ModelBuilder(name, initial=transitions[0].split()[0])
    for source, symbol, output, target in map(str.split, transitions):
        builder.transition(source, symbol, target, **({} if output == "_" else {"output": output}))
    return builder.build()


def described(model):
    return sorted(map(model.describe, range(model.transition_count)))


def with_tables(model, target, output):
    return replace(Machine.from_table(target, output), inputs=model.inputs, outputs=model.outputs)


def test_the_composition_is_the_papers_table(component, context):
    result = statewalk.compose(component, context)
    names = {number: name for name, number in NUMBERS.items()}
    assert described(result.machine) == sorted(
        f"{names[state]} --{symbol}/{output}--> {names[target]}"
        for state, row in TABLE.items()
        for symbol, (target, output) in zip(("x1", "x2"), row, strict=True)
    )
    assert result.minimal_states == 4
    assert result.never_exercised == ("3 --u2/z1--> 3",)


def test_the_fault_function_has_the_papers_nine_open_cells(component, context):
    models = FaultModels(Composed(WiredSystem(component, [context])), 0)
    allowed = models.chaos_with_states(direct_product(models.expected, 2))
    assert sorted(allowed.sum(axis=(2, 3)).ravel()) == [1] * 3 + [6] * 9


def test_equivalence_livelocks_and_the_approximation_agree_with_the_definitions(component, context):
    targets, outputs = all_components(component, 3)
    right = Systems.of(component, context)
    wrong, livelocks = Systems(component, context, targets, outputs).faults(right)
    approximation = statewalk.compose(component, context).export("approximation")
    groups = wrong, ~wrong & livelocks, ~wrong & ~livelocks
    for index in (each for group in groups for each in np.flatnonzero(group)[::13][:8]):
        other = with_tables(component, targets[index], outputs[index])
        result = statewalk.compose(component, context, equivalent_to=other)
        assert result.equivalent == (not wrong[index] and not livelocks[index])
        if not wrong[index]:
            assert bool(statewalk.compose(other, context).livelocks) == livelocks[index]

        augmented = np.full((1, 3, 4, 4), -1, dtype=np.int8)
        augmented[0, :, :2, approximation.outputs.index("null")] = np.arange(3)[:, None]
        np.put_along_axis(
            augmented[0, :, 2:], outputs[index][..., None], targets[index][..., None], 2
        )
        if not livelocks[index]:
            assert any_faulty(approximation, augmented) == wrong[index]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("unnamed", [False, True])
def test_tolerated_faults_are_those_equivalent_in_context(seed, unnamed):
    component, context = random_pair(seed, states=3, context_states=2, symbols=2)
    if unnamed:
        context, _ = with_unnamed_outputs(context, seed)
    result = statewalk.compose(component, context)
    if result.livelocks:
        assert result.tolerated is None
        return
    found = {
        (each.transition, name) for each in result.tolerated for name in each.targets + each.outputs
    }
    for transition in range(component.transition_count):
        for column, names in (("target", component.states), ("output", component.outputs)):
            for value in set(range(len(names))) - {getattr(component, column)[transition]}:
                changed = getattr(component, column).copy()
                changed[transition] = value
                mutant = Systems.of(replace(component, **{column: changed}), context)
                visible = np.any(mutant.faults(Systems.of(component, context)))
                name = component.transition_id(transition)
                assert visible != (name in result.never_exercised or (name, names[value]) in found)


RETRYING = machine("client", "idle get ask busy", "busy later ask busy", "busy data ok idle")
TIRING = machine("server", "fresh ask data tired", "tired ask later tired")


def test_a_livelock_comes_with_its_trace(cli, tmp_path):
    (livelock,) = statewalk.compose(TIRING, RETRYING).livelocks
    assert livelock.inputs == ("get", "get")
    assert livelock.lead_in == ("client: idle --get/ask--> busy",)
    assert livelock.loop == (
        "server: tired --ask/later--> tired",
        "client: busy --later/ask--> busy",
    )
    with pytest.raises(ModelError, match="on get get"):
        statewalk.generate(TIRING, context=RETRYING)
    statewalk.save(TIRING, tmp_path / "server.yaml")
    statewalk.save(RETRYING, tmp_path / "client.yaml")
    result = cli("compose", tmp_path / "server.yaml", "--context", tmp_path / "client.yaml")
    assert (result.exit_code, result.stdout.count("(repeats)")) == (1, 2)


def test_an_unhandled_message_leaves_the_input_untested():
    server = machine("server", "fresh ask data spent", "gone ask later gone")
    result = statewalk.compose(server, RETRYING)
    assert str(result.unhandled[0]).startswith("on get get, server gets 'ask' in state 'spent'")
    suite = statewalk.generate(server, context=RETRYING, effort="low")
    assert [test.inputs for test in suite] == [("get",)]
    assert "fails the test on a message it has no transition for" in suite.guarantee


@pytest.mark.parametrize("wiring", [{"u1": "p", "z2": "q"}, {"p": "u1", "component.q": "z2"}])
def test_wires_join_names_that_differ_in_either_order(component, context, wiring):
    renamed = replace(component, inputs=("p", "u2"), outputs=("z1", "q"))
    composed = statewalk.compose(renamed, context, wiring=wiring).machine
    assert composed.digest == statewalk.compose(component, context).machine.digest


def test_several_machines_fold_into_one_context(component, context):
    swaps = machine("swaps", "even k1 x1 odd", "odd k1 x2 even", "even k2 x2 even", "odd k2 x1 odd")
    counts = machine("counts", "0 y1 low 1", "1 y1 high 0", "0 y2 _ 0", "1 y2 low 0")
    whole = statewalk.compose(component, [swaps, context, counts])
    inner = statewalk.compose(component, context).machine
    assert whole.machine.inputs == ("k1", "k2")
    assert statewalk.compose(inner, [swaps, counts]).minimal_states == whole.minimal_states
    folded = statewalk.compose(component, whole.export("context"))
    assert described(folded.machine) == described(whole.machine)


def test_an_output_that_the_context_does_not_take_goes_outside():
    head = machine("head", "0 go ask 0")
    assert statewalk.compose(TIRING, head).machine.outputs == ("data", "later")


@pytest.mark.parametrize(
    ("around", "wiring", "error", "message"),
    [
        ([machine("far", "0 x y 0")], None, ModelError, "no output of the context"),
        ([RETRYING], {"aks": "ask"}, OptionError, "Did you mean 'ask'"),
        ([RETRYING], {"get": "server.ask"}, OptionError, "an output and an input"),
        ([RETRYING, machine("log", "0 data z 0")], None, ModelError, "--wire server.data="),
        ([RETRYING, machine("twin", "0 get z 0")], None, ModelError, "belongs to both"),
        ([machine("shut", "0 data ask 0")], None, ModelError, "a test can send none"),
        ([machine("coin", "0 x ask 0", "0 x y 0")], None, ModelError, "deterministic"),
        ([EXAMPLES / "models/atm.yaml"], None, ModelError, "cannot have data"),
    ],
)
def test_mistakes_in_wiring_are_named(around, wiring, error, message):
    with pytest.raises(error, match=message):
        statewalk.compose(TIRING, around, wiring=wiring)


def test_a_component_must_state_its_outputs():
    vague = machine("vague", "0 ask data 1", "1 ask _ 0")
    with pytest.raises(ModelError, match="has no output"):
        statewalk.compose(vague, RETRYING)
    with pytest.raises(ModelError, match="has no output"):
        statewalk.compose(TIRING, RETRYING, equivalent_to=vague)
    for name in FAULT_MODELS:
        with pytest.raises(ModelError, match="has no output"):
            statewalk.generate(vague, context=RETRYING, fault_model=name)


@pytest.mark.parametrize("kind", ["composed", "context", "chaos", "approximation", "local"])
def test_exports_open_again(cli_json, tmp_path, kind):
    path = tmp_path / "model.dot"
    result = cli_json("compose", COMPONENT, "--context", CONTEXT, "--export", kind, "-o", path)
    assert result["tolerated"] == [
        {"transition": "2 --u2/z2--> 3", "targets": ["2"], "outputs": []}
    ]
    exported = statewalk.compose(COMPONENT, CONTEXT).export(kind)
    assert described(statewalk.load(path)) == described(exported)


def test_an_external_input_is_compared_though_the_other_component_can_send_it_too():
    context = machine("context", "s a u s", "s x v s", "s ok done s", "s bad failed s")
    ours = machine("ours", "p u ok p", "p v ok p")
    theirs = machine("theirs", "p u ok p", "p v bad p", "q u x q")
    difference = statewalk.compose(ours, context, equivalent_to=theirs).difference
    assert difference and (difference.inputs, difference.observed) == (("x",), "failed")


def test_a_fault_is_not_tolerated_on_the_strength_of_an_unspecified_input():
    server = machine("server", "up ask data up", "down other data down")
    assert statewalk.compose(server, RETRYING).tolerated == ()


def test_faults_of_a_partial_component_are_called_visible_only_with_the_assumption(cli, tmp_path):
    server = machine("server", "p u ok q", "q v bad p")
    client = machine(
        "client", "a x u b", "b ok done c", "b bad failed c", "c y v d", "d bad no a", "d ok yes a"
    )
    for each in server, client:
        statewalk.save(each, tmp_path / f"{each.name}.dot")
    printed = cli("compose", tmp_path / "server.dot", "--context", tmp_path / "client.dot").stdout
    assert "can be seen from outside, if it fails on an input its state lacks." in printed


def test_tests_end_where_every_machine_may(component, context):
    at_rest = replace(context, final=(context.state_index["a"],))
    suite = statewalk.generate(component, context=at_rest, effort="low")
    for test in suite:
        state = suite.model.initial
        for name in test.inputs:
            state = suite.model.table.target[state, suite.model.input_index[name]]
        assert suite.model.states[state].startswith("a+")
