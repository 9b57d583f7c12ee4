"""What can be wrong with a Python class as a model, beyond what ends its exploration."""

from collections.abc import Iterator

from statewalk.model.errors import Location
from statewalk.model.semantics import written
from statewalk.semantics.classes.model import ClassModel
from statewalk.semantics.classes.paths import spans
from statewalk.semantics.classes.steps import ClassSemantics
from statewalk.validation.problems import Problem

_STEPS_REPEATED = 300
_NO_CHANCE = (
    "A model may not read the clock, random numbers, files or globals that change. Keep all "
    "that changes on self, and use statewalk.choose() or new_id() for what the system decides."
)


def class_errors(model: ClassModel) -> Iterator[Problem]:
    """Whether the same steps give the same results each time."""
    semantics, graph, file = model.code, model.explored.graph, Location(model.origin.file)
    for name in semantics.changed_class_attributes():
        message = f"{model.name}.{name} belongs to the class, so all tests share its changes"
        yield Problem("nondeterministic", message, file, "error", f"Set self.{name} in __init__.")
        return
    first, second = semantics.start_text, ClassSemantics(model.built()).start_text
    if first != second:
        message = f"{model.name} is not deterministic: it starts with {first}, and then {second}"
        yield Problem("nondeterministic", message, file, "error", _NO_CHANCE)
    edges = list(graph.known_edges())
    firsts = [edge for edges in graph.covering_edges.values() for edge in edges]
    erratic = {}
    for edge in [*firsts, *edges[:: len(edges) // _STEPS_REPEATED + 1]]:
        outcomes = model.semantics.step(graph.configurations[edge.source], edge.action)
        seen = graph.configurations[edge.target], written(edge.reply)
        if seen not in [(each.after, written(each.reply)) for each in outcomes]:
            erratic[edge.goals[0].action if edge.goals else edge.action.input] = edge.action
    for name, action in erratic.items():
        message = f"{action} is not deterministic: run again from the same state, it ends otherwise"
        yield Problem(
            "nondeterministic", message, semantics.methods[name].where, "error", _NO_CHANCE
        )


def class_warnings(model: ClassModel) -> Iterator[Problem]:
    """Actions that are never enabled, and lines that never run."""
    semantics, whole = model.code, model.graph.exhausted
    hint = "" if whole else "It may lie deeper than was explored."
    for name in model.never_enabled():
        message = f"the action {name} {'is never' if whole else 'was never found'} enabled"
        advice = hint or "Its require() never holds, or a parameter never has a value."
        yield Problem("never-enabled", message, semantics.methods[name].where, "warning", advice)
    for code, lines in semantics.entered().items():
        if lines and code.co_name not in model.never_enabled():
            message = f"{'nothing reaches' if whole else 'nothing reached'} line"
            message += f"{'s' * (len(lines) > 1)} {spans(lines)} of {code.co_name}"
            where = Location.from_here(code.co_filename, lines[0])
            yield Problem("unreached-line", message, where, "warning", hint)
