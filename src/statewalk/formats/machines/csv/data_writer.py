"""Writes a model with data as a transition table."""

from collections.abc import Sequence
from itertools import zip_longest

from statewalk.formats.machines.csv.machine_writer import rows_of, transition_cells
from statewalk.formats.machines.csv.reader import read_csv_model
from statewalk.formats.machines.yaml.data_writer import (
    otherwise_of,
    parameters_text,
    value_scalar,
    variable_text,
    with_given_ids,
)
from statewalk.formats.text.tables import csv_text
from statewalk.model.data_model import DataModel
from statewalk.model.errors import StatewalkError
from statewalk.model.expressions.text import assignments_text, text_of
from statewalk.model.expressions.tree import TRUE


def data_rows(model: DataModel) -> list[Sequence[str]]:
    """The header and the rows, with the declarations down their own columns."""
    control = with_given_ids(model)
    columns = transition_cells(control)
    columns["input"] = [_with_parameters(model, symbol) for symbol in columns["input"]]
    columns["when"] = ["" if rule.guard == TRUE else text_of(rule.guard) for rule in model.rules]
    columns["do"] = [assignments_text(rule.assignments) for rule in model.rules]
    written = [t for t, rule in enumerate(model.rules) if not rule.otherwise]
    own = {name: [cells[t] for t in written] for name, cells in columns.items()}
    header, *rows = rows_of(own, control.source[written] == control.initial, control)
    if (otherwise := otherwise_of(model)) is not None:
        rows.append([({"from": "*", "input": "*"} | otherwise).get(name, "") for name in header])
    declared = {"variables": [f"{n}: {variable_text(model, n)}" for n in model.variables]}
    if model.constants:
        declared["constants"] = [f"{n}: {value_scalar(v)}" for n, v in model.constants.items()]
    body = zip_longest(*zip(*rows, strict=True), *declared.values(), fillvalue="")
    return [[*header, *declared], *body]


def fits_a_table(model: DataModel) -> bool:
    """Whether the table reads back as the same model."""
    if model.features or all(rule.otherwise for rule in model.rules):
        return False
    try:
        return read_csv_model(csv_text(data_rows(model)), "").build().digest == model.digest
    except StatewalkError:
        return False


def _with_parameters(model: DataModel, symbol: str) -> str:
    return f"{symbol}({parameters_text(model, symbol)})" if symbol in model.parameters else symbol
