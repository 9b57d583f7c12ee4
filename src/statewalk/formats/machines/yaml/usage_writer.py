"""Writes a usage model's `classes` and `experts`."""

from collections.abc import Iterator

from statewalk.formats.machines.yaml.data_writer import value_scalar
from statewalk.formats.machines.yaml.machine_writer import description_pair, quoted, scalar
from statewalk.model.expressions.domains import Domain
from statewalk.model.machine import Descriptions
from statewalk.model.usage import Usage


def usage_lines(usage: Usage, descriptions: Descriptions) -> Iterator[str]:
    if usage.classes:
        yield "classes:"
    for symbol, classes in usage.classes.items():
        yield f"  {scalar(symbol)}:"
        for each in classes:
            args = ", ".join(f"{scalar(name)}: {_values(d)}" for name, d in each.args.items())
            more = description_pair(descriptions.classes.get((symbol, each.name)))
            yield f"    {scalar(each.name)}: {{weight: {each.weight!r}, args: {{{args}}}{more}}}"
    if usage.experts:
        yield "experts:"
    for expert, statements in usage.experts.items():
        yield f"  {scalar(expert)}:"
        yield from (f"    - {quoted(statement.text)}" for statement in statements)


def _values(domain: Domain) -> str:
    if domain.low is not None:
        return str(domain)
    return f"[{', '.join(map(value_scalar, domain.values))}]"
