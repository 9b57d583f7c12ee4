"""Writes a plain machine as YAML, one transition to a line."""

import re
from collections.abc import Iterable, Iterator

from statewalk.formats.machines.written_rows import (
    Details,
    details_of,
    named_rows,
    state_outputs,
    unused_inputs,
    unused_states,
)
from statewalk.model.machine import Machine
from statewalk.model.timed_model import TimedModel

_PLAIN = re.compile(r"\w[\w.+\-/()|=<> ]*(?<! )")
# statewalk would read these as names anyway, but other YAML tools would not.
_TYPED = re.compile(r"(?i)y|n|yes|no|on|off|true|false|null|0\d.*|\d.*\D.*")


def machine_lines(machine: Machine) -> list[str]:
    inputs = [f"inputs: {flow_list(machine.inputs)}"] if unused_inputs(machine) else []
    transitions = (f"  - {{{pairs}}}" for pairs in transition_pairs(machine))
    return [*head_lines(machine), *inputs, "transitions:", *transitions]


def head_lines(machine: Machine, *, all_states: bool = False) -> Iterator[str]:
    """The name and the states."""
    yield f"name: {scalar(machine.name)}"
    descriptions = machine.origin.descriptions
    if descriptions.model:
        yield f"description: {scalar(descriptions.model)}"
    yield f"initial: {scalar(machine.states[machine.initial])}"
    if machine.dont_care:
        yield "dont_care: true"
    if machine.final:
        yield f"final: {flow_list(machine.states[state] for state in machine.final)}"
    if (outputs := state_outputs(machine)) or descriptions.states:
        yield "states:"
        for state in machine.states:
            output = f"output: {scalar(outputs[state])}" if state in outputs else ""
            pairs = output + description_pair(descriptions.states.get(state))
            yield f"  {scalar(state)}: {{{pairs.removeprefix(', ')}}}"
    elif all_states or unused_states(machine):
        yield f"states: {flow_list(machine.states)}"


def transition_pairs(machine: Machine, timed: TimedModel | None = None) -> Iterator[str]:
    details = details_of(machine)
    for index, (source, input, target, output) in enumerate(named_rows(machine, scalar)):
        source = '["*"]' if source == '"*"' else source  # a state of that name, not every state
        pairs = f"from: {source}, input: {input}, to: {target}"
        if timed:
            window = timed.windows.get(machine.inputs[machine.input[index]])
            cause = f", after: {window}" * bool(window.latest) if window else f", input: {input}"
            stays = index in timed.staying
            pairs = f"from: [{target}]{cause}" if stays else f"from: {source}{cause}, to: {target}"
        if output:
            pairs += f", output: {output}"
        if index in details:
            pairs = _with_details(pairs, details[index])
        yield pairs


def _with_details(pairs: str, details: Details) -> str:
    if details.id:
        pairs = f"id: {scalar(details.id)}, {pairs}"
    if details.probability:
        pairs += f", probability: {details.probability}"
    if details.tags:
        pairs += f", tags: {flow_list(details.tags)}"
    return pairs + description_pair(details.description)


def description_pair(text: str | None) -> str:
    """What a description adds to the end of a mapping in braces."""
    return f", description: {scalar(text)}" if text else ""


def flow_list(names: Iterable[str]) -> str:
    return f"[{', '.join(map(scalar, names))}]"


def scalar(text: str) -> str:
    """Text as YAML that reads back the same, inside braces too."""
    return text if _PLAIN.fullmatch(text) and not _TYPED.fullmatch(text) else quoted(text)


def quoted(text: str) -> str:
    escaped = (
        each if each.isprintable() and each != "\\" else each.encode("unicode_escape").decode()
        for each in text
    )
    return '"' + "".join(escaped).replace('"', '\\"') + '"'
