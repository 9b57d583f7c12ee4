"""What the exports of Python's state machine libraries mean, beyond Mermaid's own rules."""

import re

from statewalk.formats.machines.charts.diagram import Caption, StateDiagram
from statewalk.model.chart import done_event

_STATE = r'state (?:"[^"]*" as )?\S+(?: \{)?'
_EXPORTED_LINE = re.compile(
    rf"(?:    )+(?:{_STATE}|\S+ --> \S+(?: : \S.*)?|\S+ : \S.*|--|\}}"
    r"|classDef active .*|\S+:::active)"
)
_DONE = re.compile(r": Done state (\w[\w ]*\w|\w)")
_CALLBACKS = re.compile(r"\\n- (enter|exit):((?:\\n  \+ [^\\]*)*)")


def is_from_python_statemachine(body: str) -> bool:
    """It has no mark, so this goes by its layout: every state is declared before the start."""
    if any(f" {name.replace(' ', '_')} {{" in body for name in _DONE.findall(body)[:1]):
        return True
    if not re.match(r"\s*+(?:%%.*+\s*+)*+direction ", body):
        return False
    kept = (line.rstrip() for line in body.split("\n") if not line.lstrip().startswith("%%"))
    body = "\n".join(["", *filter(None, kept)])
    lines = filter(None, body.split("\n")[2:])
    declarations, start, arrows = body.partition("\n    [*] --> ")
    named = re.findall(r'state "([^"]*)" as (\w+)', declarations)
    return (
        any(name == state.replace("_", " ").capitalize() for name, state in named)
        and bool(start)
        and not re.search(r"\n    \S+ --> ", declarations)
        and "\n    state " not in arrows
        and all(map(_EXPORTED_LINE.fullmatch, lines))
    )


def read_as_python_statemachine(diagram: StateDiagram) -> None:
    sources = set(diagram.ends[::2])
    for state, name in list(diagram.names.items()):
        if name in ("H", "H*") and state in diagram.mentions and state not in sources:
            kind = "history" if name == "H" else "deep history"
            diagram.special[state] = kind, diagram.declared[state]  # type: ignore[assignment]
            del diagram.names[state]
    done = {f"Done state {x.replace('_', ' ')}": done_event(x) for x in diagram.declared}
    for arrow, label in enumerate(diagram.labels):
        if arrow in diagram.internal:  # it has the event's id, where arrows have its name
            label, _, callbacks = label.partition(" / ")
            diagram.actions.append((diagram.ends[2 * arrow], "entry", Caption(callbacks, 0)))
            label = " ".join(each.replace("_", " ").capitalize() for each in label.split())
        events, bracket, guard = label.strip().partition("[")
        # An event's name has one capital, so `Pay Retry` is two events.
        names = (
            done.get(each, each) for each in re.split(r" (?=[A-Z][a-z]|[A-Z]\b)", events.strip())
        )
        diagram.labels[arrow] = " | ".join(f"{name} {bracket}{guard}".strip() for name in names)


def read_as_transitions(diagram: StateDiagram) -> None:
    for state, name in diagram.names.items():
        for when, callbacks in _CALLBACKS.findall(name):
            drawn = Caption(", ".join(callbacks.split("\\n  + ")[1:]), diagram.declared[state])
            diagram.actions.append((state, "exit" if when == "exit" else "entry", drawn))
        diagram.names[state] = re.split(r"\\n- | \[", name)[0]
    for arrow, label in enumerate(diagram.labels):
        if all(" [internal]" in each for each in label.split(" | ")):
            diagram.internal.add(arrow)
        diagram.labels[arrow] = label.replace(" [internal]", "")
