"""Writes a plain machine as a transition table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from statewalk.formats.machines.csv.cells import DASHES, TRUTH_CELL
from statewalk.formats.machines.csv.reader import respelt_states
from statewalk.formats.machines.labels import names_cell
from statewalk.formats.machines.transition_columns import DETAILS
from statewalk.formats.machines.written_rows import (
    details_of,
    named_rows,
    unused_inputs,
    unused_states,
)
from statewalk.model.columns import Column
from statewalk.model.machine import Machine
from statewalk.model.words import listed


def transition_cells(machine: Machine) -> dict[str, Sequence[str]]:
    """The columns, each with a cell for each transition."""
    mealy = replace(machine, state_outputs=None)
    columns: dict[str, Sequence[str]] = dict(
        zip(("from", "input", "to", "output"), zip(*named_rows(mealy), strict=True), strict=True)
    )
    # A state that a row leads to is read as one name, whatever is in it.
    entered = set(columns["to"]) - {"*"}
    spelt = {name: name if name in entered else names_cell([name]) for name in machine.states}
    spelt["*"] = '["*"]'
    columns["from"] = list(map(spelt.__getitem__, columns["from"]))
    if details := details_of(machine):
        cells = {transition: each.cells() for transition, each in details.items()}
        for key in DETAILS:
            columns[key] = [cells.get(t, {}).get(key, "") for t in range(machine.transition_count)]
    if machine.final:
        columns["final"] = np.where(np.isin(machine.target, machine.final), "yes", "").tolist()
    if any(map(TRUTH_CELL.fullmatch, machine.outputs)):
        columns["output"] = ["'" * bool(TRUTH_CELL.fullmatch(o)) + o for o in columns["output"]]
    return columns


def rows_of(
    columns: Mapping[str, Sequence[str]], from_initial: np.ndarray, machine: Machine
) -> list[Sequence[str]]:
    """The header and the rows, one that leaves the initial state first.

    The model's own description takes a last row, with nothing else in it.
    """
    kept = {name: cells for name, cells in columns.items() if name == "output" or any(cells)}
    if about := machine.origin.descriptions.model:
        kept.setdefault("description", [""] * len(from_initial))
        kept = {name: [*cells, about * (name == "description")] for name, cells in kept.items()}
    rows = list(zip(*kept.values(), strict=True))
    rows.insert(0, rows.pop(int(np.argmax(from_initial))))
    return [list(kept), *rows]


def lost_in_csv(machine: Machine) -> Iterator[str]:
    """What a table cannot hold. A Moore machine's outputs move onto its transitions."""
    if states := unused_states(machine):
        yield f"states with no transitions ({listed(states)})"
    if inputs := unused_inputs(machine):
        yield f"inputs with no transitions ({listed(inputs)})"
    if described := list(machine.origin.descriptions.states):
        yield f"the descriptions of states ({listed(described)})"
    if machine.initial not in machine.source:
        yield "an initial state that no transition leaves"
    entered = set(np.unique(machine.target).tolist())
    if final := [machine.states[state] for state in machine.final if state not in entered]:
        yield f"final states that no transition enters ({listed(final)})"
    for state in (machine.state_index[dash] for dash in DASHES if dash in machine.state_index):
        if state not in machine.source:
            yield f"a state named {machine.states[state]!r} that no transition leaves"
    ends = (Column(machine.states, end) for end in (machine.source, machine.target))
    for _, odd, usual in respelt_states(*ends):
        yield f"the difference between the states {odd!r} and {usual!r}"
    names = *machine.states, *machine.inputs, *machine.outputs, *machine.ids.values()
    if spaced := [repr(name) for name in names if name != name.strip()]:
        yield f"white space at the ends of names ({listed(spaced)})"
