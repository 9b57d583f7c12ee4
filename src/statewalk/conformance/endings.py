"""Leading tests on to a final state, in a model that names some."""

from dataclasses import replace

from statewalk.algorithms.graphs import UNREACHED
from statewalk.algorithms.reachability import ways_out
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite, WalkedTests, Walks


def ending_in_final(suite: Suite, machine: Machine) -> Suite:
    """The suite with each test led on to a final state, where the model fixes the way there."""
    if not machine.final or not machine.deterministic:
        return suite
    toward_final, targets = ways_out(machine)[1].tolist(), machine.target.tolist()
    transitions = machine.table.transition.tolist()
    walks = []
    for test in suite:
        state, walk = machine.initial, []
        for name in test.inputs:
            walk.append(transitions[state][machine.input_index[name]])
            state = targets[walk[-1]]
        while toward_final[state] != UNREACHED:
            walk.append(toward_final[state])
            state = targets[walk[-1]]
        walks.append(walk)
    return replace(suite, tests=WalkedTests.of(machine, Walks.of(walks)))
