"""Which of the transitions that no test took could not have been taken."""

import numpy as np

from statewalk.algorithms.reachability import out_of_reach, reachable_states
from statewalk.conformance.claims import NO_WAY_TO_END, no_path_from
from statewalk.model.data_model import DataModel
from statewalk.model.expressions.tree import TRUE
from statewalk.model.guarantees import Goals
from statewalk.semantics.coverage import Coverage


def leave_out_unreachable(coverage: Coverage, goals: Goals) -> None:
    """By the graph, by what the suite says of its `goals`, and by a short search for proofs."""
    model, graph = coverage.model, coverage.model.control
    untaken, reachable = coverage.passes == 0, reachable_states(graph)
    no_path = no_path_from(graph.states[graph.initial])
    found = {
        transition: NO_WAY_TO_END if reachable[graph.source[transition]] else no_path
        for transition in np.flatnonzero(out_of_reach(graph) & untaken).tolist()
    }
    coverage.unreachable, left = found, []
    for transition in coverage.uncovered if goals.unmet or _has_guards(model) else ():
        if (name := model.transition_id(transition)) in goals.unreachable:
            found[transition] = goals.unreachable[name]
        elif name not in goals.undecided:
            left.append(transition)
    if left and isinstance(model, DataModel) and _has_guards(model):
        from statewalk.covering.choices import proved_impossible

        found |= proved_impossible(model, left)


def _has_guards(model: object) -> bool:
    return isinstance(model, DataModel) and any(each.condition != TRUE for each in model.effects)
