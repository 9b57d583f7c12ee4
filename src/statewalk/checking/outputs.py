"""Outputs that read like values, but are only names."""

import re
from collections.abc import Iterator

from statewalk.checking.problems import Problem
from statewalk.model.data_model import DataModel
from statewalk.model.machine import ANY_OUTPUT

_OPERATOR = re.compile(r"^[^(]* (?:[=!<>]=|[<>+*%-]|//) ")


def literal_outputs(model: DataModel) -> Iterator[Problem]:
    """`output: size` is the word "size", which is seldom meant where that is a variable."""
    if model.plain_outputs or model.diagram:
        return
    graph = model.control
    for transition, (symbol, output) in enumerate(zip(graph.input, graph.output, strict=True)):
        text = "" if output == ANY_OUTPUT else graph.outputs[output]
        data = {*model.variables, *model.parameters.get(graph.inputs[symbol], ())}
        if text in data or (_OPERATOR.match(text) and data.intersection(text.split())):
            yield Problem(
                "literal-output",
                f"the output {text!r} is that very text, not its value",
                graph.origin.of_transition(transition),
                hint=f'For the value, write value({text}), and return ("value", x) in the adapter.',
            )
