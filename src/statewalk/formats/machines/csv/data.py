"""A table's guards, updates and declarations. Declarations are written as in the model file."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from statewalk.formats.machines.csv.inference import Slot, Use, inferred
from statewalk.formats.machines.yaml.data import (
    description_in,
    read_domain,
    read_value,
    read_variable,
)
from statewalk.formats.text.tables import CsvTable
from statewalk.formats.text.yaml_tree import Node, parse_yaml
from statewalk.model.arrays import Ints
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column
from statewalk.model.errors import Location, ModelError, StatewalkError, errors_at
from statewalk.model.expressions.domains import Domain, domain_of
from statewalk.model.expressions.operators import Kind
from statewalk.model.expressions.parse import parse_assignments, parse_expression
from statewalk.model.expressions.text import text_of, value_text
from statewalk.model.expressions.tree import Name, any_of, apply, negated
from statewalk.model.replies import Capture, parse_replies
from statewalk.model.words import listed

_ELSE = ("else", "otherwise")
_WITH_PARAMETERS = re.compile(r"([^()]*[^()\s])\s*\(\s*([^\W\d]\w*\s*(?:[:,].*)?|)\)", re.DOTALL)
_PUNCTUATION = re.compile(r"""("(?:\\.|[^"\\])*"|'[^']*')|([=:])|[;\n]""")


class TableData:
    """Declares in a builder all the data that a table's rows need."""

    def __init__(self, builder: ModelBuilder, file: str) -> None:
        self._builder = builder
        self._file = file
        self._known: dict[Slot, Kind | None] = {}
        self._choices: set[str] = set()
        self._captured: list[str] = []

    def declare(self, table: CsvTable) -> None:
        """The columns `constants` and `variables`, whose cells may stand in any row."""
        for name, node in self._column(table, "constants"):
            value = read_value(node, f"the constant {name!r}")
            self._builder.constant(name, value, line=node.line)
            self._known[None, name] = type(value)
        for name, node in self._column(table, "variables"):
            if node.blank:
                self._known.setdefault((None, name), None)
                continue
            initial, domain = read_variable(node, f"the variable {name!r}")
            self._builder.variable(name, initial, type=domain, line=node.line)
            self._builder.describe(description_in(node), variable=name)
            self._typed((None, name), domain or domain_of(type(initial).__name__))

    def _column(self, table: CsvTable, heading: str) -> Iterator[tuple[str, Node]]:
        """A cell that is repeated down the column counts once."""
        cells = zip(table.column(heading).cells(), table.lines.tolist(), strict=True)
        for cell, line in dict(cells).items():
            yield from self._entries(cell, line).items()

    def _entries(self, text: str, line: int) -> dict[str, Node]:
        """`a: 1, b: 2`, or as in `do`: `a = 1; b = 2`."""
        mapping = _PUNCTUATION.sub(lambda mark: mark[1] or (": " if mark[2] else ","), text.strip())
        with errors_at(Location(self._file, line)):
            try:
                root = parse_yaml(f"{{{mapping}}}", self._file)
            except StatewalkError:
                hint = "Write each name with its value or type, as in `tries: 0, code: 0..9999`."
                raise ModelError(f"cannot read `{text[:80]}`", hint=hint) from None
            return _on_line(root, line).entries("the cell")

    def inputs(self, column: Column, lines: Ints) -> Column:
        """The inputs without their parameters, which `pin(code: 0..9999)` declares."""
        names = {}
        for cell, line in dict(zip(column.cells(), lines.tolist(), strict=True)).items():
            if found := _WITH_PARAMETERS.fullmatch(cell):
                names[cell] = found[1]
                for name, node in self._entries(found[2], line).items():
                    self._parameter(found[1], name, node)
        return column.renamed(lambda cell: names.get(cell, cell))

    def _parameter(self, symbol: str, name: str, node: Node) -> None:
        self._known.setdefault((symbol, name), None)
        if node.blank:
            return
        domain = read_domain(node, f"the type of {name!r}")
        if (earlier := self._builder.parameters_of(symbol).get(name, domain)) != domain:
            raise node.error(f"{name!r} of {symbol!r} is {domain} here, and {earlier} elsewhere")
        self._builder.input(symbol, parameters={name: domain}, line=node.line)
        self._typed((symbol, name), domain)

    def _typed(self, slot: Slot, domain: Domain) -> None:
        self._known[slot] = domain.kind
        self._choices.update(each for each in domain.choices if isinstance(each, str))

    def add_rules(self, columns: Mapping[str, Column], lines: Ints, rules: range) -> None:
        """Give each row its guard and updates, and declare the names that they leave open."""
        keys = "from", "input", "output", "when", "do"
        rows = list(zip(*(columns[key].cells() for key in keys), lines.tolist(), strict=True))
        guards: dict[tuple[str, str], list[str]] = {}
        uses: list[Use] = []
        for source, symbol, output, when, do, line in rows:
            guard = "" if when.lower() in _ELSE else when
            with errors_at(Location(self._file, line)):
                uses += self._uses(symbol, output, guard, do, Location(self._file, line))
            if guard == when:
                guards.setdefault((source, symbol), []).append(when or "true")
        for rule, (source, symbol, _, when, do, line) in zip(rules, rows, strict=True):
            if when.lower() in _ELSE:
                with errors_at(Location(self._file, line)):
                    others = map(parse_expression, guards.get((source, symbol), ()))
                    when = text_of(negated(any_of(others)))
            self._builder.rule(rule, when=when or None, do=do, line=line)
        self._declare_the_rest(
            uses, dict(zip(columns["input"].cells(), lines.tolist(), strict=True))
        )

    def _uses(self, symbol: str, output: str, when: str, do: str, where: Location) -> Iterator[Use]:
        if when:
            yield Use(symbol, parse_expression(when), bool, where)
        for variable, value in parse_assignments(do):
            self._known.setdefault((None, variable), None)
            yield Use(symbol, apply("==", Name(variable), value), bool, where)
        for field in (field for reply in parse_replies(output) for field in reply.fields):
            if isinstance(field, Capture):
                self._known.setdefault((None, field.variable), None)
                self._captured.append(field.variable)
            elif field is not None:
                yield Use(symbol, field, None, where)

    def _declare_the_rest(self, uses: list[Use], input_lines: Mapping[str, int]) -> None:
        for (symbol, name), kind in self._known.items():
            if not kind:  # so that one which no expression types is refused
                where = Location(self._file, input_lines.get(symbol or ""))
                uses.append(Use(symbol or "", Name(name), None, where))
        choices: dict[Slot, Kind | None] = {(None, name): str for name in sorted(self._choices)}
        starts, parameters = [], []
        for (symbol, name), kind in inferred(uses, choices | self._known, self._captured).items():
            if symbol is None:
                self._builder.variable(name, type=kind)
                starts.append(f"{name} = {value_text(kind())}")
            else:
                self._builder.input(symbol, parameters={name: kind}, line=input_lines[symbol])
                parameters.append(f"{symbol}({name}: {kind.__name__})")
        if starts:
            self._builder.note(
                f"Variables are taken to start as {listed(starts)}. "
                "A column 'variables' can say otherwise."
            )
        if parameters:
            self._builder.note(
                f"Tests may send any value for {listed(parameters)}. "
                "An input such as pay(amount: 1..500) narrows that."
            )


def _on_line(node: Node, line: int) -> Node:
    match node.value:
        case list(items):
            return replace(node, value=[_on_line(item, line) for item in items], line=line)
        case dict(entries):
            moved = {key: _on_line(entry, line) for key, entry in entries.items()}
            return replace(node, value=moved, line=line, key_line=line)
    return replace(node, line=line, key_line=line)
