"""The kinds of model that a file can hold."""

from typing import TypeAlias

from statewalk.model.data_model import DataModel
from statewalk.model.machine import Machine

Model: TypeAlias = Machine | DataModel


def graph_of(model: Model) -> Machine:
    """The states and transitions, without any data."""
    return model if isinstance(model, Machine) else model.control
