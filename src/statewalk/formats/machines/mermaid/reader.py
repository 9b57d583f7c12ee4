"""Reads a Mermaid state diagram as a model."""

from statewalk.formats.machines.charts.builder import ChartBuilder
from statewalk.formats.machines.charts.drawn_model import model_of
from statewalk.formats.machines.mermaid.labels import steps_of_labels
from statewalk.formats.machines.mermaid.markdown import diagram_in
from statewalk.formats.machines.mermaid.syntax import parse_diagram
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column


def read_mermaid_model(text: str, file: str, which: str = "") -> ModelBuilder | ChartBuilder:
    """`which` is the heading or the number of one diagram among several."""
    diagram = parse_diagram(*diagram_in(text, file, which), file)
    labels, codes = Column.of(diagram.labels)
    return model_of(diagram, steps_of_labels(labels, diagram), codes)
