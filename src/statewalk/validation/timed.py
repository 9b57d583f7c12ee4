"""What exploring shows of the timers of a model file."""

from collections.abc import Container, Iterator

from statewalk.model.arrays import Flags
from statewalk.model.timed_model import TimedModel
from statewalk.model.times import AT_ONCE, TimelockError
from statewalk.semantics.explored import ExploredModel
from statewalk.semantics.kinds import explored
from statewalk.semantics.timed.exploring import shows_everything
from statewalk.validation.problems import Problem


def timelocks(model: TimedModel) -> list[Problem]:
    """Only steps that are taken at once can keep time from passing."""
    return list(_timelock(model, explored(model))) if AT_ONCE in model.windows.values() else []


def timed_problems(
    model: TimedModel, reachable: Flags, reported: Container[int]
) -> Iterator[Problem]:
    """Timelocks, and transitions that a timer always beats, on lines not yet `reported`."""
    found = explored(model)
    yield from _timelock(model, found)
    graph, mistake = found.explored
    if mistake is not None or not shows_everything(graph):
        return
    control, place = model.control, model.origin.of_transition
    taken = {place(each).line or ~each for each in graph.covering_edges}
    for transition, state in enumerate(control.source.tolist()):
        line = place(transition).line or ~transition
        if reachable[state] and line not in taken and line not in reported:
            taken.add(line)
            yield Problem(
                "never-taken",
                f"{model.describe(transition)} is never taken: a step with no input always comes "
                "first, there or on the way there",
                place(transition),
                "warning",
                "A transition with neither `input` nor `after` is taken at once.",
            )


def passing_states(model: TimedModel) -> set[int]:
    """Those with a step that is taken at once, in which a missing input is to be expected."""
    control = model.control
    cells = zip(control.source.tolist(), control.input.tolist(), strict=True)
    return {at for at, symbol in cells if model.windows.get(control.inputs[symbol]) == AT_ONCE}


def _timelock(model: TimedModel, found: ExploredModel) -> Iterator[Problem]:
    if isinstance(mistake := found.explored.mistake, TimelockError):
        where = model.origin.of_transition(mistake.fired[0])
        yield Problem.of_error(mistake.kind, mistake, where)
