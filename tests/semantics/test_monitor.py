"""The monitor against the definition: a trace conforms if some path of the model gives it."""

from random import Random

import pytest

from statewalk import ModelBuilder, Test
from tests.support import monitor_of


def random_choices(rng):
    builder = ModelBuilder(initial=0)
    for state in range(3):
        for symbol in "ab":
            for _ in range(rng.randint(1, 3)):
                output = rng.choice([{}, {"output": "x"}, {"output": "y"}, {"output": "y"}])
                builder.transition(state, symbol, rng.randrange(3), **output)
    return builder.build()


def paths_that_give(machine, inputs, outputs):
    paths = [((), machine.initial)]
    for symbol, output in zip(inputs, outputs, strict=True):
        paths = [
            ((*path, each), machine.target[each])
            for path, state in paths
            for each in range(machine.transition_count)
            if (machine.source[each], machine.inputs[machine.input[each]]) == (state, symbol)
            and machine.output_of(each) in (None, output)
        ]
    return [path for path, _ in paths]


@pytest.mark.parametrize("seed", range(20))
def test_it_keeps_just_the_transitions_that_explain_the_whole_trace(seed):
    rng = Random(seed)
    machine = random_choices(rng)
    monitor = monitor_of(machine)
    for _ in range(30):
        inputs, outputs = tuple(rng.choices("ab", k=5)), tuple(rng.choices("xy", k=5))
        paths = paths_that_give(machine, inputs, outputs)
        assert bool(monitor.replay(Test(inputs, outputs))) == (not paths)
        for step, taken in zip(monitor.trace(), zip(*paths, strict=True), strict=False):
            assert set(step.possibly_fired) == set(taken)
            assert step.surely_fired == ((taken[0],) if len(set(taken)) == 1 else ())
