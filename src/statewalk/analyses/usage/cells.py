"""The steps that usage tests are made of: each transition with each class of data that takes it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

import numpy as np

from statewalk.model.arrays import Floats, Ints, Longs, offsets_of
from statewalk.model.data_model import DataModel
from statewalk.model.errors import ModelError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import evaluator
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.tree import TRUE, Constant, Expression, names_in, parts
from statewalk.model.kinds import Model
from statewalk.model.usage import DataClass

NO_DATA = DataClass("", 1, {})

_VALUES_TRIED, _COMBINATIONS_TRIED = 64, 4096
_LEAST_SHARE = 1e-100


@dataclass(frozen=True, eq=False)
class Cells:
    """Transition t has the cells from `starts[t]` to `starts[t + 1]`, the heaviest first."""

    model: Model
    starts: Longs
    classes: Sequence[DataClass]
    weight: Floats
    """Each cell's share of its transition."""

    @classmethod
    def of(cls, model: Model) -> "Cells":
        count = model.transition_count
        if not isinstance(model, DataModel):
            return cls(model, np.arange(count + 1), [NO_DATA] * count, np.ones(count))
        fitting = [_classes_taking(model, transition) for transition in range(count)]
        weights = [share for some in fitting for share in _shares(some)]
        starts = offsets_of(np.array([len(some) for some in fitting]))
        return cls(model, starts, [each for some in fitting for each in some], np.array(weights))

    @cached_property
    def sizes(self) -> Longs:
        return np.diff(self.starts)

    @cached_property
    def transition(self) -> Ints:
        return np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)

    @cached_property
    def choices(self) -> dict[tuple[int, str], list[int]]:
        """The cells for each state and input."""
        graph = self.model.control
        states, symbols = graph.source[self.transition], graph.input[self.transition]
        choices: dict[tuple[int, str], list[int]] = {}
        for cell, (state, symbol) in enumerate(zip(states.tolist(), symbols.tolist(), strict=True)):
            choices.setdefault((state, graph.inputs[symbol]), []).append(cell)
        return choices

    @cached_property
    def targets(self) -> list[int]:
        targets: list[int] = self.model.control.target[self.transition].tolist()
        return targets

    def require_for(self, transitions: Ints) -> None:
        """Raise `ModelError` unless a test can choose to take each of these."""
        model, graph = self.model, self.model.control
        for transition in transitions[self.sizes[transitions] == 0][:1].tolist():
            raise ModelError(
                f"no class of data with a weight takes {model.transition_id(transition)}",
                where=graph.origin.of_transition(transition),
                hint="Add one under `classes`, or give the transition the probability 0.",
            )
        if graph.deterministic:
            return
        used = set(transitions.tolist())
        for cells in self.choices.values():
            names = [self.classes[cell].name for cell in cells]
            for cell, name in zip(cells, names, strict=True):
                if names.count(name) > 1 and (transition := int(self.transition[cell])) in used:
                    raise ModelError(
                        f"a test cannot choose {model.transition_id(transition)}, because the "
                        "system may take another transition on the same input",
                        where=graph.origin.of_transition(transition),
                        hint="Give them different inputs, or guards that tell classes apart.",
                    )


def _shares(classes: list[DataClass]) -> list[float]:
    """Of classes with the heaviest first. No sum overflows, and no share or its square is 0."""
    weights = [max(each.weight / classes[0].weight, _LEAST_SHARE) for each in classes]
    return [weight / sum(weights) for weight in weights]


def _classes_taking(model: DataModel, transition: int) -> list[DataClass]:
    guard, symbol = model.effects[transition].guard, model.input_of(transition)
    where, usage = model.origin.of_transition(transition), model.control.usage
    parameters = model.parameters_of(transition)
    classes = usage.classes.get(symbol) if usage else None
    given = model.control.probability
    unused = given is not None and given[transition] == 0
    if variables := [name for name in names_in(guard) if name not in parameters]:
        if unused:
            return []
        raise ModelError(
            f"the guard reads the variable {variables[0]!r}, but in a usage model what can happen "
            "next depends on the state alone",
            where=where,
            hint="Make the difference a state. Guards may read parameters, and outputs variables.",
        )
    if not classes:
        if not all(domain.size for domain in parameters.values()):
            return []
        classes = (DataClass("any", 1, parameters, where) if parameters else NO_DATA,)
    fitting = []
    for each in classes:
        verdicts = {True} if guard == TRUE else set(_verdicts(guard, each))
        if len(verdicts) > 1 and not unused:
            raise ModelError(
                f"only some values of the class {each.name!r} take "
                f"{model.transition_id(transition)}",
                where=each.where,
                hint=f"Under `classes`, split the data of {symbol!r} where the guard does.",
            )
        if verdicts == {True} and each.weight:
            fitting.append(each)
    return sorted(fitting, key=lambda each: -each.weight)


def _verdicts(guard: Expression, data: DataClass) -> Iterator[bool]:
    """The guard on a class's telling values. Each test's own values are checked as it is made."""
    names = names_in(guard)
    holds = evaluator(guard, {name: slot for slot, name in enumerate(names)})
    constants = [part.value for part in parts(guard) if isinstance(part, Constant)]
    near = [each + by for each in constants if type(each) is int for by in (-1, 0, 1)]
    rows = product(*(_telling_values(data.args[name], near) for name in names))
    for row in islice(rows, _COMBINATIONS_TRIED):
        try:
            yield bool(holds(row))
        except ZeroDivisionError:
            yield False


def _telling_values(domain: Domain, near: list[int]) -> Sequence[Value]:
    values = domain.values
    if domain.low is None:
        return values
    return [values[-1], *(each for each in near if each in domain), *values[:_VALUES_TRIED]]
