"""Writes a Mermaid state diagram, in a fenced block if the file is Markdown."""

import re
from collections.abc import Iterator

from statewalk.formats.machines.charts.diagram import ENDS
from statewalk.formats.machines.labels import Label, label_of, names_cell, reads_back
from statewalk.formats.machines.mermaid.syntax import EXTRA
from statewalk.formats.machines.written_rows import (
    details_of,
    labelled_steps,
    state_outputs,
    unused_inputs,
    unused_states,
)
from statewalk.model.columns import Column
from statewalk.model.machine import Machine

_IDENTIFIER = re.compile(
    r"(?i)(?!(?:state|note|class|classDef|style|click|direction|hide|scale|title|default|end|as"
    r"|href|root|accTitle|accDescr|stateDiagram|state_\d+)$)[a-z0-9][a-z0-9_]*",
    re.ASCII,
)
_SPECIAL = re.compile(r"[^\w .,+=!?()-]|^[ _]|[ _]$|(?<=-)-|(?<=direction) ")


def write_mermaid_model(machine: Machine, file: str) -> str:
    ids = [
        name if _IDENTIFIER.fullmatch(name) else f"state_{index}"
        for index, name in enumerate(machine.states)
    ]
    body = [*_declarations(machine, ids), f"{ENDS} --> {ids[machine.initial]}"]
    body += _arrows(machine, ids)
    body += [f"{ids[state]} --> {ENDS}" for state in machine.final]
    head = f'---\ntitle: "{_escaped(machine.name)}"\n---\nstateDiagram-v2'
    diagram = "\n    ".join([head, *body]) + "\n"
    return f"```mermaid\n{diagram}```\n" if file.lower().endswith((".md", ".markdown")) else diagram


def _declarations(machine: Machine, ids: list[str]) -> Iterator[str]:
    descriptions = machine.origin.descriptions
    if descriptions.model:
        yield f"accDescr: {_escaped(descriptions.model)}"
    if unused_inputs(machine):
        yield f"{EXTRA} inputs: {_escaped(names_cell(machine.inputs))}"
    outputs, alone = state_outputs(machine), set(unused_states(machine))
    for name, id in zip(machine.states, ids, strict=True):
        if name != id or name in outputs or name in descriptions.states:
            yield f'state "{_escaped(name)}" as {id}'
        elif name in alone:
            yield id
        if name in outputs:
            yield f"{id} : / {_escaped(outputs[name])}"
        if name in descriptions.states:
            yield f"{id} : {_escaped(descriptions.states[name])}"


def _arrows(machine: Machine, ids: list[str]) -> list[str]:
    steps, codes = labelled_steps(machine)
    labels = Column(list(map(_label, steps)), codes).cells()
    sources, targets = (Column(ids, end).cells() for end in (machine.source, machine.target))
    arrows = [
        f"{a} --> {b} : {label}" for a, b, label in zip(sources, targets, labels, strict=True)
    ]
    for transition, details in details_of(machine).items():
        comments = (f"{EXTRA} {key}: {_escaped(text)}" for key, text in details.cells().items())
        arrows[transition] = "\n    ".join([*comments, arrows[transition]])
    return arrows


def _label(step: Label) -> str:
    name, output = _escaped(step.input), step.output and _escaped(step.output)
    if reads_back(Label(name, output)):
        return label_of(Label(name, output))
    return re.sub("[,()]", _entity, label_of(Label(name, output)))


def _escaped(text: str) -> str:
    return _SPECIAL.sub(_entity, text)


def _entity(character: re.Match[str]) -> str:
    return f"#{ord(character[0])};"
