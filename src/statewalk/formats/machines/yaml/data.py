"""The YAML model file's declarations: variables, constants, features, parameters, properties."""

import re
from collections.abc import Iterator

from statewalk.formats.text.yaml_tree import Node
from statewalk.model.builder import ModelBuilder
from statewalk.model.errors import USE_A_CLASS, StatewalkError, errors_at
from statewalk.model.expressions.domains import INTEGER, Domain, domain_of, integer_of, named_domain
from statewalk.model.expressions.operators import Value

VARIABLE_KEYS = ("type", "initial", "description")

_FRACTION = re.compile(r"[-+]?\d+[.,]\d+")


def read_declarations(fields: dict[str, Node], builder: ModelBuilder) -> None:
    for name, node in _entries(fields, "constants"):
        builder.constant(name, read_value(node, f"the constant {name!r}"), line=node.key_line)
    for item in fields["features"].items("'features'") if "features" in fields else ():
        builder.feature(item.text("a feature"), line=item.line)
    for name, node in _entries(fields, "variables"):
        initial, domain = read_variable(node, f"the variable {name!r}")
        builder.variable(name, initial, type=domain, line=node.key_line)
        builder.describe(description_in(node), variable=name)
    for key, add in (("invariants", builder.invariant), ("rules", builder.order_rule)):
        for name, node in _properties(fields[key], key) if key in fields else ():
            add(node.text(f"an item of {key!r}"), name=name, line=node.line)


def _properties(node: Node, key: str) -> Iterator[tuple[str, Node]]:
    """Each is its text, or a name with its text."""
    for item in [node] if isinstance(node.value, dict) else node.items(repr(key)):
        yield from item.value.items() if isinstance(item.value, dict) else [("", item)]


def description_in(node: Node) -> str:
    """The `description` of a mapping, if it is one and has any."""
    for key, value in node.value.items() if isinstance(node.value, dict) else ():
        if key.lower() == "description":
            return "\n".join(value.texts("'description'"))
    return ""


def read_parameters(node: Node, symbol: str) -> dict[str, Domain]:
    if isinstance(node.value, list):
        raise node.error(
            f"the parameters of {symbol!r} have no types",
            "Write each with its type, as in {code: 0..9999, name: str}.",
        )
    entries = node.entries(f"the parameters of {symbol!r}").items()
    return {name: read_domain(each, f"the type of {name!r}") for name, each in entries}


def _entries(fields: dict[str, Node], key: str) -> Iterator[tuple[str, Node]]:
    return iter(fields[key].entries(repr(key)).items() if key in fields else ())


def read_variable(node: Node, what: str) -> tuple[Value | None, Domain | None]:
    """An initial value, a type, or a mapping with either or both."""
    if node.value in ([], {}):
        raise _collection(node, what)
    if isinstance(node.value, dict):
        try:
            fields = node.fields(what, VARIABLE_KEYS)
        except StatewalkError as error:
            error.hint += f" {USE_A_CLASS}" * (not error.hint.startswith("Did you mean"))
            raise
        domain = read_domain(fields["type"], "'type'") if "type" in fields else None
        if "initial" not in fields:
            return None, domain
        if domain and domain.kind is str:
            return fields["initial"].text("'initial'"), domain
        return read_value(fields["initial"], "'initial'"), domain
    if isinstance(node.value, list) or (not node.quoted and ".." in node.value):
        return None, read_domain(node, what)
    if not node.quoted and (domain := named_domain(node.value)):
        return None, domain
    return read_value(node, what), None


def read_domain(node: Node, what: str) -> Domain:
    with errors_at(node.where):
        if not isinstance(node.value, list):
            return domain_of(node.text(what))
        choices = [read_value(item, f"a choice in {what}") for item in node.value]
        return domain_of(choices if len({*map(type, choices)}) == 1 else node.texts(what))


def _collection(node: Node, what: str) -> StatewalkError:
    kind = "map" if isinstance(node.value, dict) else "list"
    return node.error(
        f"{what} must be an integer, a boolean or a string, not a {kind}",
        f"If the brackets or the colon are part of a string, put it in quotes. {USE_A_CLASS}",
    )


def read_value(node: Node, what: str) -> Value:
    if not isinstance(node.value, str):
        raise _collection(node, what)
    text = node.text(what)
    if node.quoted:
        return text
    if _FRACTION.fullmatch(text):
        raise node.error(
            f"{what} is {text}, but numbers must be whole",
            "Count in the smallest unit, or put the value in quotes to make it a string. "
            + USE_A_CLASS,
        )
    if re.fullmatch(INTEGER, text):
        return integer_of(text)
    return {"true": True, "false": False}.get(text.lower(), text)
