"""Reads the YAML model file."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from statewalk.formats.machines.labels import listed_names
from statewalk.formats.machines.yaml.data import (
    description_in,
    read_declarations,
    read_parameters,
    read_value,
)
from statewalk.formats.machines.yaml.usage import read_classes, read_experts
from statewalk.formats.text.numbers import parse_number
from statewalk.formats.text.yaml_tree import Node, parse_yaml
from statewalk.model.builder import ANY, ModelBuilder

if TYPE_CHECKING:
    from statewalk.formats.machines.charts.builder import ChartBuilder

_PLAIN_KEYS = (
    "name",
    "description",
    "initial",
    "final",
    "states",
    "inputs",
    "transitions",
    "otherwise",
    "dont_care",
    "experts",
    "invariants",
    "rules",
)
MODEL_KEYS = (*_PLAIN_KEYS, "variables", "constants", "features", "modules", "classes")
TRANSITION_KEYS = (
    "from",
    "input",
    "after",
    "to",
    "output",
    "when",
    "do",
    "id",
    "tags",
    "probability",
    "call",
    "description",
)
STATE_KEYS = ("output", "description")
CHART_KEYS = ("type", "initial", "states", "entry", "exit", "raise")
OTHERWISE_KEYS = ("output", "to")

BULK_ABOVE = 20_000


def read_yaml_model(text: str, file: str) -> "ModelBuilder | ChartBuilder":
    if builder := len(text) > BULK_ABOVE and _in_bulk(text, file):
        return builder
    if not _is_chart(root := parse_yaml(text, file)):
        return model_from_tree(root)
    from statewalk.formats.machines.yaml.chart import chart_from_tree

    return chart_from_tree(root)


def _is_chart(root: Node) -> bool:
    """Whether it has any key that only a statechart can."""
    fields = {key.lower(): node.value for key, node in root.entries("the model").items()}
    states, transitions = fields.get("states"), fields.get("transitions")
    parts = [
        *(states.values() if isinstance(states, dict) else ()),
        *(transitions if isinstance(transitions, list) else ()),
    ]
    keys = {key.lower() for part in parts if isinstance(part.value, dict) for key in part.value}
    return "states" in fields and ("type" in fields or not keys.isdisjoint(CHART_KEYS))


def _in_bulk(text: str, file: str) -> ModelBuilder | None:
    """A large plain machine, or None if the file has to be read node by node."""
    from statewalk.formats.machines.transition_columns import add_transitions
    from statewalk.formats.machines.yaml.rows import plain_transitions

    if not (plain := plain_transitions(text)):
        return None
    root = parse_yaml(plain.rest, file)
    fields = root.entries("the model")
    listed, inputs = fields.get("transitions"), fields.get("inputs")
    if not listed or listed.key_line != plain.key_line or not listed.blank:
        return None
    if fields.keys() - _PLAIN_KEYS or (inputs and isinstance(inputs.value, dict)):
        return None
    if _is_chart(root):
        return None
    builder = model_from_tree(root)
    add_transitions(builder, plain.columns, plain.lines, file)
    return builder


def model_from_tree(root: Node) -> ModelBuilder:
    fields = root.fields("the model", MODEL_KEYS, required=["transitions"])
    builder = ModelBuilder(_optional(fields, "name") or Path(root.file).stem, file=root.file)
    builder.describe(description_in(root))
    if node := fields.get("initial"):
        builder.initial(node.text("'initial'"), line=node.line)
    if node := fields.get("final"):
        for item in node.items("'final'"):
            builder.final(item.text("a final state"), line=item.line)
    if "modules" in fields:
        fields = _with_calls_spelt_out(fields, builder)
    if node := fields.get("states"):
        _read_states(node, builder)
    read_declarations(fields, builder)
    if node := fields.get("inputs"):
        _read_inputs(node, builder)
    for node in fields["transitions"].items("'transitions'"):
        _read_transition(node, builder)
    if node := fields.get("otherwise"):
        _read_otherwise(node, builder)
    if node := fields.get("dont_care"):
        if not isinstance(on := read_value(node, "'dont_care'"), bool):
            raise node.error("'dont_care' must be true or false")
        if on:
            builder.dont_care(line=node.line)
    if node := fields.get("classes"):
        read_classes(node, builder)
    if node := fields.get("experts"):
        read_experts(node, builder)
    return builder


def _with_calls_spelt_out(fields: dict[str, Node], builder: ModelBuilder) -> dict[str, Node]:
    from statewalk.formats.machines.yaml.modules import flattened

    flat, place = flattened(fields, TRANSITION_KEYS), fields["transitions"]
    for state in flat.states if "states" in fields else ():
        builder.state(state)
    for description in flat.descriptions:
        builder.describe(description)
    experts = {name: replace(place, value=items) for name, items in flat.experts.items()}
    return fields | {
        "transitions": replace(place, value=flat.transitions),
        "experts": replace(place, value=experts),
    }


def _read_states(node: Node, builder: ModelBuilder) -> None:
    if isinstance(node.value, dict):
        for name, state in node.value.items():
            fields = state.fields(f"state {name!r}", STATE_KEYS)
            builder.state(name, output=_output(fields), line=state.key_line)
            builder.describe(description_in(state), state=name)
    else:
        for item in node.items("'states'"):
            builder.state(item.text("a state"), line=item.line)
    builder.no_other_states()


def _read_inputs(node: Node, builder: ModelBuilder) -> None:
    if isinstance(node.value, dict):
        for name, parameters in node.value.items():
            builder.input(
                name, parameters=read_parameters(parameters, name), line=parameters.key_line
            )
    else:
        for item in node.items("'inputs'"):
            builder.input(item.text("an input"), line=item.line)


def _read_transition(node: Node, builder: ModelBuilder) -> None:
    fields = node.fields("a transition", TRANSITION_KEYS, required=["from"])
    if "call" in fields:
        raise node.error("the transition calls a module, but the model has no 'modules'")
    source, probability = _one_or_more(fields["from"], "'from'"), _optional(fields, "probability")
    if "to" not in fields and isinstance(source, str) and source != "*":
        raise node.error("a transition has no 'to'", f"To stay in the state, write to: {source}.")
    builder.transition(
        source,
        _one_or_more(fields["input"], "'input'") if "input" in fields else None,
        _optional(fields, "to"),
        after=_window(fields["after"]) if "after" in fields else None,
        output=_output(fields),
        when=_optional(fields, "when"),
        do=fields["do"].texts("'do'") if "do" in fields else (),
        id=_optional(fields, "id"),
        tags=_tags(fields["tags"]) if "tags" in fields else (),
        probability=parse_number(probability, "'probability'", node.where) if probability else None,
        description=description_in(node),
        line=node.line,
    )


def _window(node: Node) -> str:
    """`[2s, 3s]` is `2s..3s` too."""
    return "..".join(node.texts("'after'"))


def _one_or_more(node: Node, what: str) -> str | list[str]:
    return node.texts(what) if isinstance(node.value, list) else node.text(what)


def _tags(node: Node) -> list[str]:
    """`R1, R2` with no brackets is two tags too."""
    return listed_names(node.value) if isinstance(node.value, str) else node.texts("'tags'")


def _read_otherwise(node: Node, builder: ModelBuilder) -> None:
    if not isinstance(node.value, dict):
        raise node.error(
            "'otherwise' must say what an input with no transition does",
            "Write {output: NAME} to stay in the state, or {output: NAME, to: STATE}.",
        )
    fields = node.fields("'otherwise'", OTHERWISE_KEYS)
    builder.otherwise(output=_output(fields), to=_optional(fields, "to"), line=node.line)


def _output(fields: dict[str, Node]) -> object:
    if not (node := fields.get("output")):
        return ANY
    if node.blank:
        raise node.error(
            "'output' has no value", "Write 'quiet' for silence, or leave it out to accept any."
        )
    if isinstance(node.value, dict):
        replies = node.fields("'output'", ["any_order"], required=["any_order"])["any_order"]
        return {"any_order": _one_or_more(replies, "'any_order'")}
    return _one_or_more(node, "'output'")


def _optional(fields: dict[str, Node], key: str) -> str | None:
    return fields[key].text(repr(key)) if key in fields else None
