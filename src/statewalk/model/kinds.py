"""The kinds of model that a file can hold."""

from dataclasses import replace
from typing import Any, TypeAlias

from statewalk.model.data_model import DataModel
from statewalk.model.machine import Machine

Model: TypeAlias = Machine | DataModel


def graph_of(model: Model) -> Machine:
    """The states and transitions, without any data."""
    return model if isinstance(model, Machine) else model.control


def with_origin(model: Model, **facts: Any) -> Model:
    graph = graph_of(model)
    graph = replace(graph, origin=replace(graph.origin, **facts))
    return graph if isinstance(model, Machine) else replace(model, control=graph)
