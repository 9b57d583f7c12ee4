"""The Universal Variability Language at its Boolean level, with group cardinalities."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from statewalk.analyses.products.feature_model import (
    Condition,
    Constraint,
    FeatureModel,
    Group,
    Operation,
)
from statewalk.analyses.products.formats.draft import Draft
from statewalk.analyses.products.formats.tokens import FeatureTokens
from statewalk.analyses.products.formats.uvl_imports import ImportedFiles
from statewalk.analyses.products.terms import check_nesting
from statewalk.model.errors import FileError, Location, ModelError, did_you_mean

_GROUPS = ("mandatory", "optional", "or", "alternative")
_SECTIONS = ("namespace", "include", "imports", "features", "constraints")
_LOOSEST_FIRST: tuple[Literal["<=>", "=>", "|", "&"], ...] = ("<=>", "=>", "|", "&")
_ARITHMETIC = frozenset("<>=+-*/(")
_QUOTE_IT = "Put a name with spaces or signs in double quotes."

_Pending: TypeAlias = Callable[[], Condition]
"""A condition whose names are looked up once all features are known."""


class _Placement(NamedTuple):
    """Where a file's tree stands in the whole model."""

    files: list[str]
    """The model, and each import down to this file."""
    prefix: str = ""
    depth: int = 1
    line: int | None = None
    """Of the model itself, where the import's rules are said to be."""


def parse_uvl(text: str, file: str) -> FeatureModel:
    draft = Draft(file)
    _Reader(text, draft, ImportedFiles(file), _Placement([file])).read()
    return draft.finish(root=1)


class _Reader:
    def __init__(self, text: str, draft: Draft, files: ImportedFiles, place: _Placement) -> None:
        self._tokens = FeatureTokens(text, draft.file, by_lines=True, name_signs="?;'\\")
        self._draft, self._files, self._place = draft, files, place
        self._constraints: list[tuple[_Pending, int]] = []
        self._imports: dict[str, tuple[list[str], Location]] = {}
        self._placed: dict[str, Location] = {}
        self._root_feature: int | None = None

    def read(self) -> int | None:
        """Add the file to the draft, and return its root."""
        tokens = self._tokens
        while tokens.next.kind != "end":
            indent = len(tokens.take().text)
            if (section := tokens.next.text.casefold()) not in _SECTIONS:
                hint = did_you_mean(section, _SECTIONS, most_listed=0)
                raise tokens.unexpected("'features' or 'constraints'", hint)
            tokens.take()
            if section == "features":
                self._each_under(indent, self._root)
            elif section == "imports":
                self._each_under(indent, self._import)
            elif section == "constraints":
                self._end_line()
                while tokens.next.kind == "newline":  # people often leave these unindented
                    tokens.take()
                    self._constraint()
                    self._end_line()
            else:
                while tokens.next.kind != "end" and not self._dedents_to(indent):
                    tokens.take()
        for condition, line in self._constraints:
            self._draft.constraints.append(Constraint(condition(), self._place.line or line))
        return self._root_feature

    def _dotted(self) -> list[str]:
        parts = [self._tokens.name()]
        while self._tokens.accept("."):
            parts.append(self._tokens.name())
        return parts

    def _import(self, _: int) -> None:
        where, parts = self._tokens.where, self._dotted()
        alias = ".".join(self._dotted() if self._tokens.accept("as") else parts)
        self._end_line("Write an import like: folder.file as name")
        if alias in self._imports:
            raise ModelError(f"two imports are called {alias!r}", where=where)
        self._imports[alias] = parts, where

    def _imported(self, alias: str, name: str, where: Location, depth: int) -> int:
        """Read the file whose root the tree names here."""
        if alias not in self._imports:
            hint = did_you_mean(alias, self._imports) if self._imports else _QUOTE_IT
            raise ModelError(f"no import is called {alias!r}", where=where, hint=hint)
        if (first := self._placed.setdefault(alias, where)) is not where:
            raise ModelError(
                f"the import {alias!r} is in the tree already, on line {first.line}",
                where=where,
                hint="For a second copy, import the file again under another name.",
            )
        (parts, imported_at), (importers, prefix, _, line) = self._imports[alias], self._place
        text, file = self._files.read(parts, importers, imported_at)
        place = _Placement([*importers, file], f"{prefix}{alias}.", depth + 1, line or where.line)
        root = _Reader(text, self._draft.continued_in(file), self._files, place).read()
        if root is None or root != self._draft.numbers.get(place.prefix + name):
            raise ModelError(
                f"{name!r} is not the root feature of {file}",
                where=where,
                hint="An import goes into the tree whole, under the name of its root.",
            )
        return root

    def _dedents_to(self, indent: int) -> bool:
        return self._tokens.next.kind == "newline" and len(self._tokens.next.text) <= indent

    def _end_line(self, hint: str = "") -> None:
        if self._tokens.next.kind not in ("newline", "end"):
            raise self._tokens.unexpected("the end of the line", hint)

    def _each_under(self, indent: int, read: Callable[[int], object]) -> None:
        """Read the lines that are indented further, each with what is under it."""
        self._end_line(_QUOTE_IT)
        tokens, own = self._tokens, len(self._tokens.next.text)
        while tokens.next.kind == "newline" and len(tokens.next.text) > indent:
            if len(tokens.next.text) != own:
                raise FileError(
                    "this line's indentation matches no line above it",
                    where=tokens.where,
                    hint="Indent with tabs alone or with spaces alone.",
                )
            read(len(tokens.take().text))

    def _root(self, indent: int) -> None:
        if self._root_feature:
            raise ModelError(
                f"{self._tokens.next.value!r} is a second root feature",
                where=self._tokens.where,
                hint="Indent it under a group, such as 'optional'.",
            )
        self._root_feature = self._feature(indent, self._place.depth)

    def _feature(self, indent: int, depth: int) -> int:
        tokens, line = self._tokens, self._tokens.next.line
        check_nesting(depth, tokens.where)
        if tokens.next.text in _GROUPS:
            raise tokens.unexpected("a feature", "Groups and features take turns, level by level.")
        *alias, name = self._dotted()
        if tokens.next.kind in ("word", "quoted"):
            if name in ("Integer", "Real", "String"):
                raise self._refusal(f"the {name} feature {tokens.next.value!r} (Type level)")
            if name == "Boolean":
                *alias, name = self._dotted()
        if tokens.next.text == "cardinality":
            raise self._refusal(f"the feature cardinality of {name!r} (Arithmetic level)")
        if alias:
            feature = self._imported(".".join(alias), name, Location(tokens.file, line), depth)
        else:
            feature = self._draft.declare(self._place.prefix + name, line)
        self._draft.describe(feature, tokens.attributes(self._constraint_attribute))
        self._each_under(indent, lambda inner: self._group(feature, inner, depth))
        return feature

    def _group(self, parent: int, indent: int, depth: int) -> None:
        tokens, where, children = self._tokens, self._tokens.where, list[int]()
        kind = tokens.next.text.casefold()
        if kind != "[" and kind not in _GROUPS:
            hint = did_you_mean(kind, [*_GROUPS, "[1..2]"])
            raise tokens.unexpected("a kind of group", hint)
        tokens.take()
        written = self._cardinality() if kind == "[" else None
        self._each_under(indent, lambda inner: children.append(self._feature(inner, depth + 1)))
        if not (size := len(children)):
            raise ModelError("the group has no features", where=where, hint="Indent them under it.")
        usual = {"mandatory": (size, size), "optional": (0, size), "or": (1, size)}
        least, most = written or usual.get(kind, (1, 1))
        most = size if most is None else min(most, size)
        if least > most:
            raise ModelError(
                f"the group needs at least {least} features, but can have at most {most}",
                where=where,
            )
        line = self._place.line or where.line or 0
        self._draft.groups.append(Group(parent, children, least, most, line))

    def _cardinality(self) -> tuple[int, int | None]:
        tokens = self._tokens
        least = self._count()
        most = (None if tokens.accept("*") else self._count()) if tokens.accept("..") else least
        tokens.expect("]")
        return least, most

    def _count(self) -> int:
        if not (self._tokens.next.text.isdecimal() and len(self._tokens.next.text) < 10):
            raise self._tokens.unexpected("a whole number", "Write [2], [1..3] or [1..*].")
        return int(self._tokens.take().text)

    def _constraint_attribute(self, name: str) -> bool:
        tokens = self._tokens
        if name == "constraint":
            self._constraint()
        elif name == "constraints":
            tokens.expect("[")
            while not tokens.accept("]"):
                self._constraint()
                if tokens.next.text != "]":
                    tokens.expect(",")
        return name in ("constraint", "constraints")

    def _constraint(self) -> None:
        line = self._tokens.next.line
        self._constraints.append((self._condition(0, 0), line))

    def _condition(self, loosest: int, depth: int) -> _Pending:
        """Operators of one strength group to the left, as in UVL's own grammar."""
        tokens, left = self._tokens, self._operand(depth)
        while tokens.next.text in _LOOSEST_FIRST[loosest:]:
            strength = _LOOSEST_FIRST.index(tokens.next.text)
            operator, operands, depth = _LOOSEST_FIRST[strength], [left], depth + 1
            while (operator in "|&" or len(operands) < 2) and tokens.accept(operator):
                operands.append(self._condition(strength + 1, depth))
            left = _operation(operator, operands)
        return left

    def _operand(self, depth: int) -> _Pending:
        tokens, line = self._tokens, self._tokens.next.line
        check_nesting(depth, Location(tokens.file, line))
        if tokens.accept("!"):
            return _operation("!", [self._operand(depth + 1)])
        if tokens.accept("("):
            inner = self._condition(0, depth + 1)
            tokens.expect(")")
            return inner
        name = None if tokens.next.kind == "number" else ".".join(self._dotted())
        if name is None or tokens.next.text in _ARITHMETIC or tokens.next.text == "!":
            raise self._refusal(
                "a constraint on numbers, text or attributes (Arithmetic and Type levels)",
                "Constraints join features with !, &, |, => and <=>.",
            )
        return lambda: self._number(name, line)

    def _number(self, name: str, line: int) -> int:
        try:
            return self._draft.number(self._place.prefix + name, line)
        except ModelError as error:
            if (alias := name.rpartition(".")[0]) in self._imports and alias not in self._placed:
                error.hint = f"Name the root of {alias!r} in the tree, or that import is not read."
            raise

    def _refusal(self, what: str, hint: str = "Only the Boolean level is read.") -> ModelError:
        return ModelError(f"cannot read {what}", where=self._tokens.where, hint=hint)


def _operation(operator: Literal["!", "&", "|", "=>", "<=>"], operands: list[_Pending]) -> _Pending:
    return lambda: Operation(operator, tuple([operand() for operand in operands]))
