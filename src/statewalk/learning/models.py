"""The inputs that learning tries, and a hypothesis as a model that a person can read."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from statewalk.learning.learner import Hypothesis
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Numbering
from statewalk.model.errors import OptionError
from statewalk.model.expressions.domains import DomainLike
from statewalk.model.expressions.text import value_text
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.semantics import Action
from statewalk.semantics.kinds import semantics_of

Inputs: TypeAlias = Mapping[str, Mapping[str, DomainLike] | None]
"""For each input, the values of each of its parameters."""

_WITH_PARAMETERS = re.compile(r"([^{}]+):\s*(\{.*\})\s*", re.DOTALL)
_ONE_STATE = "states: [s], initial: s, transitions: [], otherwise: {to: s}"
_NUMBER = re.compile("0|[1-9][0-9]{0,15}")
_VALUES = re.compile(r"(?<=[^()\s])\(([^()]+)\)")


def declared(inputs: Iterable[str] | Inputs) -> Inputs:
    """In a list, an input with parameters reads as in a model file: `put: {key: [a, b]}`."""
    if isinstance(inputs, Mapping):
        return inputs
    found: dict[str, Any] = {}
    for text in () if isinstance(inputs, str) else inputs:
        if not _WITH_PARAMETERS.fullmatch(text):
            found[text] = None
            continue
        from statewalk.formats.machines.yaml.reader import read_yaml_model

        source = f"{{inputs: {{{text}}}, {_ONE_STATE}}}"
        model = read_yaml_model(source, f"the input {text!r}").build()
        found |= {each: semantics_of(model).domains(each) for each in model.inputs}
    return found


def actions_of(inputs: Inputs) -> Sequence[Action]:
    """Each input with each combination of its arguments."""
    if not inputs:
        raise OptionError("learning needs a list of the inputs to try")
    semantics = semantics_of(_builder("inputs", inputs, "s").state("s").otherwise().build())
    return semantics.alphabet() or list(map(Action, inputs))


def table_of(hypothesis: Hypothesis) -> Machine:
    """Its inputs and outputs are numbered, so that no name can mean anything."""
    number = {state: index for index, state in enumerate(hypothesis.target)}
    outputs = Numbering()
    target = [[number[each] for each in row] for row in hypothesis.target.values()]
    output = [[outputs[each] for each in row] for row in hypothesis.output.values()]
    return Machine.from_table(np.array(target, np.int32), np.array(output, np.int32))


def model_of(hypothesis: Hypothesis, name: str, inputs: Inputs, actions: Sequence[Action]) -> Model:
    """Each state is named by the shortest inputs that lead to it."""
    names = {
        state: " ".join(["after", *(str(actions[each]) for each in word)]) if word else "start"
        for state, word in hypothesis.access_words.items()
    }
    builder, has_data = _builder(name, inputs, "start"), any(inputs.values())
    for state, source in names.items():
        steps = zip(actions, hypothesis.target[state], hypothesis.output[state], strict=True)
        for (symbol, args), target, output in steps:
            guard = " and ".join(f"{key} == {value_text(value)}" for key, value in args.items())
            # In a model with data, what stands in brackets is an expression.
            reply = _VALUES.sub(_quoted, output) if has_data else output
            builder.transition(source, symbol, names[target], output=reply, when=guard or None)
    return builder.build()


def _quoted(values: re.Match[str]) -> str:
    parts = (x if _NUMBER.fullmatch(x) else value_text(x) for x in values[1].split(", "))
    return f"({', '.join(parts)})"


def _builder(name: str, inputs: Inputs, initial: str) -> ModelBuilder:
    builder = ModelBuilder(name, initial=initial)
    for symbol, parameters in inputs.items():
        builder.input(symbol, parameters=parameters)
    return builder
