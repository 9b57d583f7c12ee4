"""Leading tests on to a final state, in a model that names some."""

from dataclasses import replace
from itertools import pairwise

from statewalk.algorithms.graphs import UNREACHED
from statewalk.algorithms.reachability import ways_out
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite, WalkedTests, Walks
from statewalk.semantics.walks import walks_of


def ending_in_final(suite: Suite, machine: Machine) -> Suite:
    """The suite with each test led on to a final state, where the model fixes the way there."""
    if not machine.final or not machine.deterministic:
        return suite
    toward_final, targets = ways_out(machine).edge.tolist(), machine.target.tolist()
    transitions, offsets = walks_of(machine, suite.tests)
    walks = [transitions[start:stop].tolist() for start, stop in pairwise(offsets)]
    for walk in walks:
        state = targets[walk[-1]] if walk else machine.initial
        while toward_final[state] != UNREACHED:
            walk.append(toward_final[state])
            state = targets[walk[-1]]
    return replace(suite, tests=WalkedTests.of(machine, Walks.of(walks)))
