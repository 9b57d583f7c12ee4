"""What exploring shows of a timed model. It sends inputs only as timers start or expire."""

from statewalk.model.semantics import Action
from statewalk.model.times import is_wait
from statewalk.semantics.graph import Edge, StateGraph
from statewalk.semantics.timed.runs import fresh_timers
from statewalk.semantics.timed.steps import TimedSemantics


def shows_everything(graph: StateGraph[Action]) -> bool:
    """Whether inputs at other moments could lead nowhere else.

    They could change the order of two timers that did not start together, or come between two.
    """
    semantics = graph.semantics
    assert isinstance(semantics, TimedSemantics)

    def keeps_timers_together(edge: Edge[Action]) -> bool:
        before, after = graph.configurations[edge.source], graph.configurations[edge.target]
        if len({*before.zone.timers, *after.zone.timers}) < 2:
            return True
        if is_wait(edge.action):
            return len(edge.goals) == 1 and after == semantics.just_entered(after.at)
        return all(
            len(fresh := fresh_timers(semantics.untimed, before.at, edge.action, each))
            == len(semantics.untimed.timers(each.after))
            or (not fresh and each.after == before.at)
            for each in semantics.untimed.step(before.at, edge.action)
        )

    return graph.exhausted and all(map(keeps_timers_together, graph.known_edges()))
