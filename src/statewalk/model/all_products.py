"""One model that behaves as any product of a product line."""

from dataclasses import replace

import numpy as np

from statewalk.model.data_model import DataModel
from statewalk.model.effects import Rule
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.tree import Assignment, Name
from statewalk.model.machine import ANY_OUTPUT
from statewalk.model.product import CHOICE_OF_PRODUCT


def with_choice_of_product(model: DataModel) -> DataModel:
    """The model after a first step that sets its features in any way."""
    control, choose = model.control, CHOICE_OF_PRODUCT
    added = len(control.states), len(control.inputs), control.initial, ANY_OUTPUT
    columns = control.source, control.input, control.target, control.output
    source, symbol, target, output = (
        np.append(a, np.int32(b)) for a, b in zip(columns, added, strict=True)
    )
    lines = control.origin.transition_lines
    control = replace(
        control,
        states=(*control.states, choose),
        inputs=(*control.inputs, choose),
        initial=len(control.states),
        source=source,
        input=symbol,
        target=target,
        output=output,
        ids={**control.ids, len(model.rules): choose},
        origin=replace(
            control.origin, transition_lines=None if lines is None else np.append(lines, 0)
        ),
    )
    setting = tuple(Assignment(name, Name(f"chosen.{name}")) for name in model.features)
    chosen = {f"chosen.{name}": Domain(bool) for name in model.features}
    return replace(
        model.with_features_free(),
        control=control,
        rules=(*model.rules, Rule(assignments=setting)),
        parameters={**model.parameters, choose: chosen},
    )
