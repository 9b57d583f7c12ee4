"""The YAML file that replaces penalties of the feasibility measure."""

from statewalk.covering.feasibility import COMPARED, SOURCES, Penalties
from statewalk.formats.files import PathLike
from statewalk.formats.text.numbers import parse_number
from statewalk.formats.text.yaml_tree import Node, read_yaml


def read_penalties(path: PathLike) -> Penalties:
    """The default penalties, with those that the file gives in their place."""
    fields = read_yaml(path).fields("the penalties", ("tau", *COMPARED))
    defaults = Penalties()
    table, tau = dict(defaults.table), defaults.tau
    if (node := fields.pop("tau", None)) and not 0 < (tau := _number(node)) < 1:
        raise node.error(f"tau is {tau:g}, but must be between 0 and 1")
    for other, row in fields.items():
        for source, cell in row.fields(repr(other), SOURCES).items():
            table[other, source] = tuple(map(_number, cell.items(repr(source))))
            if len(table[other, source]) != 4 or min(table[other, source]) < 0:
                raise cell.error(
                    f"{source!r} needs four penalties of 0 or more",
                    "They are for ==, for < and >, for <= and >=, and for !=.",
                )
    return Penalties(table, tau)


def _number(node: Node) -> float:
    return parse_number(node.text("a number"), "a number", node.where)
