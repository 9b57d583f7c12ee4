import random

import pytest

import statewalk
from statewalk import ModelError
from statewalk.algorithms.separation import minimised
from tests.random_machines import random_machine

aalpy = pytest.importorskip("aalpy")

from aalpy.base.SUL import CacheSUL  # noqa: E402

from statewalk.integrations.aalpy import SuiteOracle, from_aalpy, to_aalpy  # noqa: E402


def built(*transitions, **state_outputs):
    builder = statewalk.ModelBuilder("m", initial="b")
    for state, output in state_outputs.items():
        builder.state(state, output=output)
    for source, symbol, target, *output in map(str.split, transitions):
        builder.transition(source, symbol, target, **dict(zip(["output"], output, strict=False)))
    return builder.build()


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (built("a x b 0", "b x a 1", "b y b 1"), "MealyMachine"),
        (built("a x b", "b x a", a="off", b="on"), "MooreMachine"),
        (built("a x b 0", "b x a 1", "b x b 0"), "Onfsm"),
    ],
)
def test_models_convert_and_come_back(model, kind):
    automaton = to_aalpy(model)
    assert (type(automaton).__name__, automaton.initial_state.state_id) == (kind, "b")
    assert from_aalpy(automaton).digest == model.digest


@pytest.mark.parametrize("model", [built("b x b"), built("b x a 0", "b x b 0")])
def test_what_aalpy_cannot_express_is_refused(model):
    with pytest.raises(ModelError, match="cannot express"):
        to_aalpy(model)


def test_symbols_that_would_share_a_name_are_refused():
    automaton = aalpy.MealyMachine.from_state_setup({"s": {1: ("a", "s"), "1": ("b", "s")}})
    with pytest.raises(ModelError, match="would both be '1'"):
        from_aalpy(automaton)


@pytest.mark.parametrize("kind", ["mealy", "moore", "dfa"])
@pytest.mark.parametrize("seed", range(4))
def test_learning_ends_at_the_system_when_the_bound_holds(kind, seed):
    random.seed(seed)  # AALpy draws from the shared generator
    system = aalpy.generate_random_deterministic_automata(kind, 4, 2, 2)
    alphabet, sul = system.get_input_alphabet(), aalpy.AutomatonSUL(system)
    oracle = SuiteOracle(alphabet, sul, extra_states=3)
    assert aalpy.bisimilar(aalpy.run_Lstar(alphabet, sul, oracle, kind, print_level=0), system)
    assert oracle.guarantee and oracle.num_steps


def test_the_oracle_starts_from_the_initial_state_wherever_it_is_listed():
    machine = minimised(random_machine(6, 2, 2, seed=1))
    hypothesis, system = to_aalpy(machine), to_aalpy(machine)
    hypothesis.states.reverse()
    oracle = SuiteOracle(machine.inputs, aalpy.AutomatonSUL(system), extra_states=0)
    assert oracle.find_cex(hypothesis) is None
    for state in system.states:
        for symbol, output in state.output_fun.items():
            state.output_fun[symbol] = "wrong"
            assert oracle.find_cex(hypothesis)[-1] == symbol
            state.output_fun[symbol] = output


def test_the_oracle_accepts_nothing_that_contradicts_the_learners_cache():
    lock = built("b x c 0", "c x d 0", "d x e 0", "e x b 1")
    hypothesis, system = to_aalpy(built("b x b 0")), CacheSUL(aalpy.AutomatonSUL(to_aalpy(lock)))
    oracle = SuiteOracle(["x"], system)
    assert oracle.find_cex(hypothesis) is None
    system.query(("x",) * 6)
    assert oracle.find_cex(hypothesis) == ("x",) * 4 and not oracle.guarantee
