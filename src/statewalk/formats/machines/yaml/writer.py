"""Writes the YAML model file."""

from collections.abc import Iterator, Sequence

from statewalk.formats.machines.yaml.machine_writer import machine_lines, scalar
from statewalk.model.data_model import DataModel, with_no_data
from statewalk.model.machine import Machine
from statewalk.model.properties import Property
from statewalk.model.timed_model import TimedModel


def write_yaml_model(model: Machine | DataModel | TimedModel, file: str) -> str:
    if isinstance(model, Machine):
        usage, lines = model.usage, machine_lines(model)
    else:
        from statewalk.formats.machines.yaml.data_writer import data_model_lines

        timed, data = (model, model.untimed) if isinstance(model, TimedModel) else (None, model)
        data = with_no_data(data) if isinstance(data, Machine) else data
        usage, lines = model.control.usage, list(data_model_lines(data, timed))
    if usage:
        from statewalk.formats.machines.yaml.usage_writer import usage_lines

        lines += usage_lines(usage, model.origin.descriptions)
    return "\n".join([*lines, *_property_lines(model.origin.properties), ""])


def _property_lines(properties: Sequence[Property]) -> Iterator[str]:
    for kind in ("invariant", "rule"):
        if own := [each for each in properties if each.kind == kind]:
            yield f"{kind}s:"
        for each in own:
            yield "  - " + f"{scalar(each.name)}: " * bool(each.name) + scalar(each.text)
