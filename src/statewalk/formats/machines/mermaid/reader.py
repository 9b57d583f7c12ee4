"""Reads a Mermaid state diagram as a model."""

import re
from collections.abc import Sequence

import numpy as np

from statewalk.formats.machines.labels import Label, step_columns
from statewalk.formats.machines.mermaid.diagram import StateDiagram, parse_diagram
from statewalk.formats.machines.mermaid.labels import steps_of_labels
from statewalk.formats.machines.mermaid.statechart import flattened
from statewalk.formats.machines.transition_columns import add_details
from statewalk.model.arrays import Ints
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column
from statewalk.model.errors import Location
from statewalk.model.words import counted


def read_mermaid_model(text: str, file: str) -> ModelBuilder:
    diagram = parse_diagram(text, file)
    labels, codes = Column.of(diagram.labels)
    steps = steps_of_labels(labels)
    if diagram.mentions or diagram.choices:
        diagram, flat = flattened(diagram, [steps[code] for code in codes.tolist()])
        steps, codes = [[step] for step in flat], np.arange(len(flat), dtype=np.int32)
    _refuse_missing_inputs(diagram, steps, codes)
    builder, ends = ModelBuilder(diagram.title, file=file), Column.of(diagram.ends)
    names = _add_states(builder, diagram, ends)
    for name in diagram.inputs:
        builder.input(name)
    for note in diagram.notes:
        builder.note(note)
    _add_transitions(builder, diagram, ends.renamed(names.__getitem__), steps, codes)
    return builder


def _refuse_missing_inputs(
    diagram: StateDiagram, steps: Sequence[Sequence[Label]], codes: Ints
) -> None:
    for code in (code for code, each in enumerate(steps) if not each[0].input):
        arrow = int(np.argmax(codes == code))
        source, target = diagram.ends[2 * arrow : 2 * arrow + 2]
        raise diagram.error(
            diagram.lines[arrow],
            f"the arrow from {source!r} to {target!r} has no input",
            "Add ' : input / output' to it.",
        )


def _add_states(builder: ModelBuilder, diagram: StateDiagram, ends: Column) -> dict[str, str]:
    """Returns each state's name, by its id."""
    names = {state: diagram.names.get(state, state) for state in (*diagram.declared, *ends.names)}
    if len(set(names.values())) < len(names):
        names = {state: state for state in names}
    for state, line in diagram.declared.items():
        builder.state(names[state], line=line)
    for state, output in diagram.outputs.items():
        builder.state(names[state], output=output)
    for part, text in diagram.descriptions:
        if part is None or part in names:
            builder.describe(text, state=part and names[part])
        elif text:  # a composite state, which flattening leaves out
            builder.describe(f"{part}: {text}")
    for state, line in diagram.final.items():
        builder.final(names.get(state, state), line=line)
    if start := diagram.starts.get(None):
        builder.initial(names.get(start[0], start[0]), line=start[1])
    return names


def _add_transitions(
    builder: ModelBuilder,
    diagram: StateDiagram,
    ends: Column,
    steps: Sequence[Sequence[Label]],
    codes: Ints,
) -> None:
    arrows, symbol, output = step_columns(steps, codes, Location(diagram.file))
    source, target = ends.take(2 * arrows), ends.take(2 * arrows + 1)
    lines = np.array(diagram.lines, np.int32)[arrows]
    rules = builder.columns(source, symbol, target, output, lines)
    for row in np.flatnonzero(np.isin(arrows, list(diagram.details))).tolist():
        where = Location(diagram.file, int(lines[row]))
        add_details(builder, rules[row], diagram.details[arrows[row]], where)
    if guarded := [name for name in symbol.names if re.search(r".\[.*\]$", name)]:
        builder.note(
            f"Guards are read as part of the name in {counted(len(guarded), 'input')}, "
            f"such as {guarded[0]!r}. A model with data is written as YAML or as a table."
        )
