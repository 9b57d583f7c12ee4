"""Writes a transition table."""

from statewalk.formats.machines.csv.machine_writer import rows_of, transition_cells
from statewalk.formats.text.tables import csv_text
from statewalk.model.data_model import DataModel
from statewalk.model.machine import Machine


def write_csv_model(model: Machine | DataModel, file: str) -> str:
    if isinstance(model, Machine):
        return csv_text(rows_of(transition_cells(model), model.source == model.initial, model))
    from statewalk.formats.machines.csv.data_writer import data_rows

    return csv_text(data_rows(model))
