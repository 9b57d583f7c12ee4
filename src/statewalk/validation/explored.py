"""What exploring shows of a model that has no table and no expressions."""

from collections.abc import Iterator

from statewalk.model.errors import Location
from statewalk.model.times import TimelockError
from statewalk.model.words import counted
from statewalk.semantics.classes.mistakes import UnsoundModelError
from statewalk.semantics.classes.model import ClassModel
from statewalk.semantics.explored import ExploredModel
from statewalk.validation.classes import class_errors, class_warnings
from statewalk.validation.problems import Problem


def explored_errors(model: ExploredModel) -> list[Problem]:
    """An exception in the model's own code is raised, with its traceback."""
    mistake = model.explored.mistake
    errors = list(class_errors(model)) if isinstance(model, ClassModel) else []
    if isinstance(mistake, UnsoundModelError | TimelockError):
        where = mistake.where if mistake.where.file else Location(model.origin.file)
        errors.append(Problem.of_error(mistake.kind, mistake, where))
    elif mistake is not None and not errors:
        raise mistake
    return errors


def explored_problems(model: ExploredModel) -> Iterator[Problem]:
    yield from explored_errors(model)
    (graph, mistake), where = model.explored, Location(model.origin.file)
    size = counted(graph.expanded, "configuration")
    if mistake is None and graph.exhausted:
        yield Problem("explored", f"the exploration was exhaustive: {size}", where, "note")
    elif mistake is None and graph.expanded == len(graph):
        message = f"the exploration was not exhaustive: {size}, with a sample of the arguments"
        yield Problem("explored", message, where, "note", "Other arguments are not checked.")
    else:
        message = f"the exploration was not exhaustive: it stopped after {size}"
        yield Problem("explored", message, where, "note", "What lies deeper is not checked.")
    if mistake is None and graph.exhausted:
        for number, key in enumerate(model.transition_keys):
            if key not in graph.covering_edges:
                message = f"no step of a test can take {model.describe(number)}"
                hint = "Its state is never active, its guard never holds, or another comes first."
                yield Problem("dead", message, model.origin.of_transition(number), "warning", hint)
    if mistake is None and isinstance(model, ClassModel):
        yield from class_warnings(model)


def is_deterministic(model: ExploredModel) -> bool | None:
    """None where no choice was seen, but not everything was."""
    graph, mistake = model.explored
    if model.has_choices:
        return False
    return (mistake is None and graph.exhausted) or None
