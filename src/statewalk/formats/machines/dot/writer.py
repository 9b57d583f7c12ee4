"""Writes a machine as DOT, in the dialect that AALpy and LearnLib read.

What a label cannot say exactly goes into attributes of its own, which Graphviz ignores.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from statewalk.formats.machines.dot.drawing import START_PREFIX
from statewalk.formats.machines.dot.labels import ENTITY, moore_label
from statewalk.formats.machines.dot.tokens import KEYWORDS
from statewalk.formats.machines.labels import Label, label_of, names_cell, reads_back
from statewalk.formats.machines.written_rows import (
    details_of,
    labelled_steps,
    state_outputs,
    unused_inputs,
)
from statewalk.model.columns import Column
from statewalk.model.machine import Machine

_BARE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*|[0-9]+")


def write_dot_model(machine: Machine, file: str) -> str:
    nodes = _node_names(machine.states)
    lines = [f"digraph {_name(machine.name)} {{"]
    if machine.name.lower() == "g":
        lines.append(f"  model={_quoted(machine.name)};")
    if about := machine.origin.descriptions.model:
        lines.append(f"  description={_quoted(about)};")
    if unused_inputs(machine):
        lines.append(f"  inputs={_quoted(names_cell(machine.inputs))};")
    # AALpy takes any line with the word `label` for a node, and any with `->` for an edge.
    lines[1:] = [line.replace("label", "l&#97;bel") for line in lines[1:]]
    lines = [line.replace("->", "-&gt;") for line in (*lines, *_node_lines(machine, nodes))]
    lines += _edge_lines(machine, nodes)
    lines.append(f'  {START_PREFIX}0 [label="", shape=none];')
    lines.append(f"  {START_PREFIX}0 -> {nodes[machine.initial]};")
    return "\n".join([*lines, "}", ""])


def _node_names(states: Sequence[str]) -> list[str]:
    """AALpy reads no quoted name, so a state that would need quotes gets a number."""
    taken = set(states)
    spare = (name for number in count() if (name := f"s{number}") not in taken)
    return [x if _name(x) == x and not x.startswith(START_PREFIX) else next(spare) for x in states]


def _node_lines(machine: Machine, nodes: list[str]) -> Iterator[str]:
    outputs, final = state_outputs(machine), set(machine.final)
    for state, (name, node) in enumerate(zip(machine.states, nodes, strict=True)):
        attributes = {"label": name}
        if name in outputs:
            fields = (re.sub(r"[|{}<>]", " ", text) for text in (name, outputs[name]))
            attributes = {"label": "|".join(fields), "shape": "record", "style": "rounded"}
        if state in final:
            attributes |= {"peripheries": "2"} if name in outputs else {"shape": "doublecircle"}
        meant = (name, outputs[name]) if name in outputs else None
        if node != name or moore_label(attributes) != meant or "\\" in attributes["label"]:
            attributes |= {"state": name, "output": outputs.get(name, "")}
        attributes["description"] = machine.origin.descriptions.states.get(name, "")
        yield f"  {node} [{_pairs(attributes)}];"


def _edge_lines(machine: Machine, nodes: list[str]) -> list[str]:
    steps, codes = labelled_steps(machine)
    pairs = Column([_pairs(_step_attributes(step)) for step in steps], codes).cells()
    for transition, details in details_of(machine).items():
        pairs[transition] += f", {_pairs(details.cells())}"
    sources, targets = (Column(nodes, end).cells() for end in (machine.source, machine.target))
    return [f"  {a} -> {b} [{pair}];" for a, b, pair in zip(sources, targets, pairs, strict=True)]


def _step_attributes(step: Label) -> dict[str, str]:
    label = label_of(step).replace(" / ", "/", 1) if reads_back(step) else label_of(step)
    exact = {} if reads_back(step) else {"input": step.input, "output": step.output or ""}
    return {"label": label, **exact}


def _pairs(attributes: dict[str, str]) -> str:
    return ", ".join(f"{key}={_quoted(value)}" for key, value in attributes.items() if value)


def _name(text: str) -> str:
    return text if _BARE.fullmatch(text) and text.lower() not in KEYWORDS else _quoted(text)


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    if "&" in text:
        escaped = ENTITY.sub(lambda entity: f"&amp;{entity[0][1:]}", escaped)
    return f'"{escaped}"'
