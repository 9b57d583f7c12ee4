"""Writes the YAML model file, one transition to a line."""

import re
from collections.abc import Iterable, Iterator

from statewalk.formats.written_rows import (
    Details,
    details_of,
    named_rows,
    state_outputs,
    unused_inputs,
    unused_states,
)
from statewalk.model.machine import Machine

_PLAIN = re.compile(r"\w[\w.+\-/()|=<> ]*(?<! )")
# statewalk would read these as names anyway, but other YAML tools would not.
_TYPED = re.compile(r"(?i)y|n|yes|no|on|off|true|false|null|0\d.*|\d.*\D.*")


def write_yaml_model(machine: Machine, file: str) -> str:
    return "\n".join([*head_lines(machine), "transitions:", *_transition_lines(machine), ""])


def head_lines(machine: Machine) -> Iterator[str]:
    """Everything above the transitions."""
    yield f"name: {scalar(machine.name)}"
    yield f"initial: {scalar(machine.states[machine.initial])}"
    if machine.final:
        yield f"final: {flow_list(machine.states[state] for state in machine.final)}"
    if outputs := state_outputs(machine):
        yield "states:"
        for state in machine.states:
            output = f"output: {scalar(outputs[state])}" if state in outputs else ""
            yield f"  {scalar(state)}: {{{output}}}"
    elif unused_states(machine):
        yield f"states: {flow_list(machine.states)}"
    if unused_inputs(machine):
        yield f"inputs: {flow_list(machine.inputs)}"


def _transition_lines(machine: Machine) -> Iterator[str]:
    details = details_of(machine)
    for index, (source, input, target, output) in enumerate(named_rows(machine, scalar)):
        source = '["*"]' if source == '"*"' else source  # a state of that name, not every state
        pairs = f"from: {source}, input: {input}, to: {target}"
        if output:
            pairs += f", output: {output}"
        if index in details:
            pairs = _with_details(pairs, details[index])
        yield f"  - {{{pairs}}}"


def _with_details(pairs: str, details: Details) -> str:
    if details.id:
        pairs = f"id: {scalar(details.id)}, {pairs}"
    if details.probability:
        pairs += f", probability: {details.probability}"
    return f"{pairs}, tags: {flow_list(details.tags)}" if details.tags else pairs


def flow_list(names: Iterable[str]) -> str:
    return f"[{', '.join(map(scalar, names))}]"


def scalar(text: str) -> str:
    """Text as YAML that reads back the same, inside braces too."""
    if _PLAIN.fullmatch(text) and not _TYPED.fullmatch(text):
        return text
    escaped = (
        each if each.isprintable() and each != "\\" else each.encode("unicode_escape").decode()
        for each in text
    )
    return '"' + "".join(escaped).replace('"', '\\"') + '"'
