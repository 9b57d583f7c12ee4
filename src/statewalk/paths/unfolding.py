"""A model whose data is finite and small, as a plain machine with a state per configuration."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from math import prod

import numpy as np

from statewalk.model.columns import Numbering
from statewalk.model.data_model import DataModel
from statewalk.model.errors import LimitError, Location, ModelError
from statewalk.model.expressions.operators import Value
from statewalk.model.machine import ANY_OUTPUT, Machine, Origin
from statewalk.model.outputs import output_name, with_values
from statewalk.model.replies import Capture
from statewalk.model.stepping import Configuration, Outcome, Stepper
from statewalk.model.suite import Test
from statewalk.paths.slicing import sliced

MAX_CALLS = 5_000
MAX_STATES = 20_000
MAX_CELLS = 500_000
"""States times calls. A call is an input with a value for each parameter."""

_Call = tuple[str, Mapping[str, Value]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Unfolded(Machine):
    """States read `menu(tries=1)` and inputs `pin(code=7)`."""

    model: DataModel
    calls: Mapping[str, _Call] = field(default_factory=dict)

    def model_test(self, test: Test) -> Test:
        """A test of this machine as a test of the model, with arguments apart from inputs."""
        calls = [self.calls[name] for name in test.inputs]
        args = tuple(args for _, args in calls)
        return Test(tuple(symbol for symbol, _ in calls), test.outputs, args if any(args) else None)

    def machine_test(self, test: Test) -> Test:
        """A test of the model as a test of this machine."""
        if test.args is None:
            return test
        names = []
        for symbol, args in zip(test.inputs, test.args, strict=True):
            declared = [name for name in self.model.parameters.get(symbol, ()) if name in args]
            names.append(_named(symbol, dict.fromkeys(declared) | dict(args)))
        return Test(tuple(names), test.outputs, line=test.line)


def unfolded(model: DataModel) -> Unfolded:
    """Raises `ModelError` or `LimitError`, saying why, where the data is not finite and small."""
    stepper = Stepper(model)
    calls = {_named(*call): call for call in _calls(model)}
    live = _live_variables(model)

    def projected(at: Configuration) -> Configuration:
        values = zip(model.variables, at.values, stepper.initial.values, strict=True)
        return at._replace(
            values=tuple(v if n in live[at.state] else start for n, v, start in values)
        )

    found = [stepper.initial]
    numbers, outputs = {stepper.initial: 0}, Numbering()
    rows: list[tuple[int, int, int, int, int]] = []
    for number, at in enumerate(found):
        if len(found) > MAX_STATES or len(found) * len(calls) > MAX_CELLS:
            raise _too_large(model, found, len(calls))
        for call, (symbol, args) in enumerate(calls.values()):
            for outcome in stepper.outcomes(at, symbol, args):
                target = numbers.setdefault(after := projected(outcome.after), len(found))
                if target == len(found):
                    found.append(after)
                text = stepper.output_text(outcome)
                output = ANY_OUTPUT if text is None else outputs[text]
                rows.append((number, call, target, output, outcome.transition))
                _refuse_captures(model, outcome)
    source, symbols, targets, given, origins = (
        np.array(rows, dtype=np.int32).reshape(-1, 5).T.copy()
    )

    def state_name(at: Configuration) -> str:
        values = zip(model.variables, at.values, strict=True)
        return _named(model.states[at.state], {n: v for n, v in values if n in live[at.state]})

    lines, tags = model.origin.transition_lines, model.control.tags
    return Unfolded(
        name=model.name,
        states=tuple(map(state_name, found)),
        inputs=tuple(calls),
        outputs=tuple(outputs),
        initial=0,
        source=source,
        input=symbols,
        target=targets,
        output=np.where(np.isin(origins, _vague(model)), np.int32(ANY_OUTPUT), given),
        final=tuple(number for number, at in enumerate(found) if at.state in model.control.final),
        tags={row: tags[origin] for row, origin in enumerate(origins.tolist()) if origin in tags},
        origin=Origin(model.origin.file, None if lines is None else lines[origins]),
        model=model,
        calls=calls,
    )


def _named(name: str, values: Mapping[str, object]) -> str:
    return with_values(name, [f"{key}={output_name(value)}" for key, value in values.items()])


def _calls(model: DataModel) -> Iterator[_Call]:
    where, total = Location(model.origin.file), 0
    for symbol in model.inputs:
        parameters = model.parameters.get(symbol, {})
        for name, domain in parameters.items():
            if domain.size is None:
                raise ModelError(
                    f"the parameter {name!r} of {symbol!r} has no end of values",
                    where=where,
                    hint="Give it a short range or a list of choices.",
                )
        count = prod(domain.size or 0 for domain in parameters.values())
        if (total := total + count) > MAX_CALLS:
            raise LimitError(
                f"{symbol!r} has {count:,} combinations of arguments, and the limit for all "
                f"inputs together is {MAX_CALLS:,}",
                where=where,
                hint="Give its parameters shorter ranges, or lists of the values that matter.",
            )
        for values in product(*(domain.values for domain in parameters.values())):
            yield symbol, dict(zip(parameters, values, strict=True))


def _live_variables(model: DataModel) -> list[frozenset[str]]:
    shown = (
        (transition, value)
        for transition, effect in enumerate(model.effects)
        for reply in effect.replies or ()
        for value in reply.fields
        if not isinstance(value, Capture | None)
    )
    return list(sliced(model, shown).live)


def _vague(model: DataModel) -> list[int]:
    """Transitions that ignore a value where another on the same input could give the same text."""
    shapes: dict[tuple[str, tuple[str, ...]], dict[int, tuple[bool, ...]]] = {}
    for transition, effect in enumerate(model.effects):
        replies = effect.replies or ()
        ignored = tuple(value is None for reply in replies for value in reply.fields)
        names = tuple(reply.name for reply in replies)
        shapes.setdefault((model.input_of(transition), names), {})[transition] = ignored
    clashing = (alike for alike in shapes.values() if len(set(alike.values())) > 1)
    return [transition for alike in clashing for transition in alike if any(alike[transition])]


def _refuse_captures(model: DataModel, outcome: Outcome) -> None:
    for _, values in outcome.replies or ():
        for value in values:
            if isinstance(value, Capture):
                raise ModelError(
                    f"the system chooses the value of {value.variable!r}",
                    where=model.origin.of_transition(outcome.transition),
                )


def _too_large(model: DataModel, found: list[Configuration], call_count: int) -> LimitError:
    spread = [len(set(column)) for column in zip(*(at.values for at in found), strict=True)]
    message = f"it unfolds to more than {len(found) - 1:,} states with {call_count:,} inputs"
    hint = f"The limits are {MAX_STATES:,} states, and {MAX_CELLS:,} states times inputs."
    if spread:
        count, name = max(zip(spread, model.variables, strict=True))
        hint += f" Bound {name!r}, which takes at least {count:,} values."
    return LimitError(message, where=Location(model.origin.file), hint=hint)
