"""The YAML model file's keys for usage models: `classes` and `experts`."""

from collections.abc import Mapping

from statewalk.formats.machines.yaml.data import description_in, read_domain, read_value
from statewalk.formats.text.numbers import parse_number
from statewalk.formats.text.yaml_tree import Node
from statewalk.model.builder import ModelBuilder
from statewalk.model.expressions.domains import Domain

CLASS_KEYS = ("weight", "args", "description")
MAX_LENGTH = 1_000_000


def read_classes(node: Node, builder: ModelBuilder) -> None:
    for symbol, classes in node.entries("'classes'").items():
        declared = builder.parameters_of(symbol)
        for name, entry in classes.entries(f"the classes of {symbol!r}").items():
            fields = entry.fields(f"the class {name!r}", CLASS_KEYS, required=["args"])
            weight = fields["weight"].text("'weight'") if "weight" in fields else "1"
            args = fields["args"].entries("'args'")
            builder.data_class(
                symbol,
                name,
                {key: _values(each, key, declared) for key, each in args.items()},
                weight=parse_number(weight, "'weight'", entry.where),
                line=entry.key_line,
            )
            builder.describe(description_in(entry), data_class=(symbol, name))


def _values(node: Node, name: str, declared: Mapping[str, Domain]) -> Domain:
    what = f"the argument {name!r}"
    if isinstance(node.value, dict):
        length = read_value(node.fields(what, ["length"], required=["length"])["length"], what)
        if type(length) is not int or not 0 <= length <= MAX_LENGTH:
            raise node.error(f"'length' must be a whole number from 0 to {MAX_LENGTH:,}")
        return Domain(str, choices=("x" * length,))
    if name in declared and declared[name].kind is str and (texts := node.texts(what)):
        return Domain(str, choices=tuple(dict.fromkeys(texts)))
    if isinstance(node.value, list) or (not node.quoted and ".." in node.value):
        return read_domain(node, what)
    value = read_value(node, what)
    return Domain(type(value), choices=(value,))


def read_experts(node: Node, builder: ModelBuilder) -> None:
    for name, constraints in experts_in(node).items():
        for item in constraints:
            builder.constraint(item.text("a constraint"), expert=name, where=item.where)


def experts_in(node: Node) -> dict[str, list[Node]]:
    return {
        name: constraints.items(f"the constraints of {name!r}")
        for name, constraints in node.entries("'experts'").items()
    }
