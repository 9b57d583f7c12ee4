"""Writes the YAML model file."""

from statewalk.formats.machines.yaml.machine_writer import machine_lines
from statewalk.model.data_model import DataModel
from statewalk.model.machine import Machine


def write_yaml_model(model: Machine | DataModel, file: str) -> str:
    if isinstance(model, Machine):
        usage, lines = model.usage, machine_lines(model)
    else:
        from statewalk.formats.machines.yaml.data_writer import data_model_lines

        usage, lines = model.control.usage, list(data_model_lines(model))
    if usage:
        from statewalk.formats.machines.yaml.usage_writer import usage_lines

        lines += usage_lines(usage, model.origin.descriptions)
    return "\n".join([*lines, ""])
