"""Writes a model with data as a YAML model file."""

from collections.abc import Iterator
from dataclasses import replace

from statewalk.formats.machines.yaml.machine_writer import (
    description_pair,
    flow_list,
    head_lines,
    quoted,
    scalar,
    transition_pairs,
)
from statewalk.model.data_model import DataModel
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.text import assignments_text, text_of
from statewalk.model.expressions.tree import TRUE
from statewalk.model.machine import Machine
from statewalk.model.timed_model import TimedModel


def data_model_lines(model: DataModel, timed: TimedModel | None = None) -> Iterator[str]:
    control = with_given_ids(model)
    yield from head_lines(control, all_states=True)
    if model.features:
        yield f"features: {flow_list(model.features)}"
    yield from _section(
        "constants", {n: value_scalar(value) for n, value in model.constants.items()}
    )
    yield from _section("variables", {name: variable_text(model, name) for name in model.variables})
    inputs = (timed or model).inputs
    yield from _section("inputs", {s: f"{{{parameters_text(model, s)}}}" for s in inputs})
    yield "transitions:"
    for pairs, rule in zip(transition_pairs(control, timed), model.rules, strict=True):
        if rule.guard != TRUE:
            pairs += f", when: {scalar(text_of(rule.guard))}"
        if rule.assignments:
            pairs += f", do: {scalar(assignments_text(rule.assignments))}"
        if not rule.otherwise:
            yield f"  - {{{pairs}}}"
    if (otherwise := otherwise_of(model)) is not None:
        first = [rule.otherwise for rule in model.rules].index(True)
        if timed and first not in timed.staying:  # a `to` restarts timers
            otherwise["to"] = control.states[control.target[first]]
        pairs = ", ".join(f"{key}: {scalar(text)}" for key, text in otherwise.items())
        yield f"otherwise: {{{pairs}}}"


def with_given_ids(model: DataModel) -> Machine:
    """The control graph, without the ids that only describe their transitions."""
    given = {t: name for t, name in model.control.ids.items() if name != model.describe(t)}
    return replace(model.control, ids=given)


def _section(key: str, entries: dict[str, str]) -> Iterator[str]:
    if entries:
        yield f"{key}:"
        yield from (f"  {scalar(name)}: {text}" for name, text in entries.items())


def otherwise_of(model: DataModel) -> dict[str, str] | None:
    """The `output` and `to` of the model's `otherwise`, if it has one."""
    control = model.control
    if not (filled := [t for t, rule in enumerate(model.rules) if rule.otherwise]):
        return None
    keys = {}
    outputs = {control.output_of(transition) for transition in filled}
    if len(outputs) == 1 and (output := outputs.pop()) is not None:
        keys["output"] = output
    if any(control.source[t] != control.target[t] for t in filled):
        keys["to"] = control.states[control.target[filled[0]]]
    return keys


def parameters_text(model: DataModel, symbol: str) -> str:
    parameters = model.parameters.get(symbol, {}).items()
    return ", ".join(f"{scalar(name)}: {_type(domain)}" for name, domain in parameters)


def variable_text(model: DataModel, name: str) -> str:
    domain, initial = model.variables[name]
    described = description_pair(model.origin.descriptions.variables.get(name))
    if domain == Domain(domain.kind) and not described:
        return value_scalar(initial)
    return f"{{type: {_type(domain)}, initial: {value_scalar(initial)}{described}}}"


def _type(domain: Domain) -> str:
    return f"[{', '.join(map(value_scalar, domain.choices))}]" if domain.choices else str(domain)


def value_scalar(value: Value) -> str:
    return quoted(value) if isinstance(value, str) else str(value).lower()
