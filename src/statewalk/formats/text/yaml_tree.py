"""YAML as a tree of located nodes. Every scalar stays text: `on`, `null` and `010` are names."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import yaml

from statewalk.formats.files import PathLike, read_text
from statewalk.model.errors import (
    FileError,
    LimitError,
    Location,
    ModelError,
    did_you_mean,
    nested_too_deep,
)

MAX_DEPTH = 100
MAX_ALIASED_NODES = 1_000_000

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(slots=True)
class Node:
    """Text, a list or a mapping, with its place. `what` names the node in messages."""

    value: "str | list[Node] | dict[str, Node]"
    file: str
    line: int
    quoted: bool = False
    key_line: int = 0
    """For a mapping's value, the line of its key."""

    @property
    def where(self) -> Location:
        return Location(self.file, self.line)

    @property
    def blank(self) -> bool:
        """Whether nothing at all is written here."""
        return self.value == "" and not self.quoted

    def error(self, message: str, hint: str = "") -> ModelError:
        return ModelError(message, where=self.where, hint=hint)

    def text(self, what: str) -> str:
        if self.blank:
            raise self.error(f"{what} has no value")
        if not isinstance(self.value, str):
            raise self.error(
                f"{what} must be a single value, not {self._kind}",
                "If the brackets or the colon are part of the text, put it in quotes.",
            )
        return self.value

    def items(self, what: str) -> "list[Node]":
        """A list's items. A single value counts as a list of one, and nothing as none."""
        if isinstance(self.value, dict):
            raise self.error(f"{what} must be a list, not a mapping", "Start each item with '- '.")
        if isinstance(self.value, list):
            return self.value
        return [] if self.blank else [self]

    def texts(self, what: str) -> list[str]:
        return [item.text(f"an item of {what}") for item in self.items(what)]

    def entries(self, what: str) -> "dict[str, Node]":
        """A mapping whose keys the user chooses."""
        if isinstance(self.value, dict):
            return self.value
        if self.blank:
            return {}
        raise self.error(
            f"{what} must be a mapping, not {self._kind}",
            "Write 'key: value', with a space after the colon.",
        )

    def fields(
        self, what: str, known: Collection[str], *, required: Sequence[str] = ()
    ) -> "dict[str, Node]":
        """A mapping with only `known` keys, which may be written in any letter case."""
        fields: dict[str, Node] = {}
        for written, node in self.entries(what).items():
            key, where = written.lower(), Location(self.file, node.key_line)
            if key not in known:
                hint = _hint_for_key(written, node, known)
                raise ModelError(f"unknown key {written!r} in {what}", where=where, hint=hint)
            if key in fields:
                raise ModelError(f"the key {key!r} appears twice", where=where)
            fields[key] = node
        for key in required:
            if key not in fields:
                raise self.error(f"{what} has no {key!r}")
        return fields

    @property
    def _kind(self) -> str:
        if isinstance(self.value, str):
            return f"the text {self.value[:40]!r}"
        return "a list" if isinstance(self.value, list) else "a mapping"


def _hint_for_key(key: str, value: Node, known: Collection[str]) -> str:
    if value.blank and ":" in key:
        return "Put a space after the colon."
    if value.blank and key.lower() not in known and not key.isalpha():
        return "Inside { }, a comma ends the value. Put a value that has commas in quotes."
    return did_you_mean(key, known, most_listed=len(known))


def read_yaml(path: PathLike) -> Node:
    return parse_yaml(read_text(path), os.fspath(path))


def parse_yaml(text: str, file: str) -> Node:
    """The one document in `text`. Duplicate keys, tags and runaway aliases are refused."""
    try:
        return _Composer(file).compose(text)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in (error.problem or "") and error.problem_mark:
            # The scanner reads ahead, so it may meet its own, higher limit first.
            raise nested_too_deep(MAX_DEPTH, Location(file, error.problem_mark.line + 1)) from None
        raise _syntax_error(error, text, file) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise FileError(f"not valid YAML: {error.reason}", where=Location(file, line)) from None


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: str) -> FileError:
    lines = text.rstrip("\n").split("\n")
    found = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    cause = error.problem or "cannot be parsed"
    if error.context and error.context_mark:
        cause += f" ({error.context} from line {min(error.context_mark.line + 1, len(lines))})"
    if "\t" in lines[found]:
        hint = "Indent with spaces, not tabs."
    elif lines[found].startswith("```"):
        hint = "Remove the ``` lines of Markdown."
    elif "alias" in cause:
        hint = 'Put the star in quotes: "*".'
    elif error.problem_mark and error.problem_mark.index >= len(text.rstrip()):
        hint = "The file ends too early. Close the bracket or quote, or check that it is whole."
    else:
        hint = "Check the indentation, and put quotes around a value that has : , [ ] { } or #."
    return FileError(f"not valid YAML: {cause}", where=Location(file, found + 1), hint=hint)


@dataclass(slots=True)
class _Open:
    """A list or mapping whose end has not been read yet."""

    start: yaml.CollectionStartEvent | None
    nodes_before: int
    children: list[Node] = field(default_factory=list)


class _Composer:
    """Builds nodes from the parser's events, as PyYAML's own composer has no limits."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._nodes = 0
        self._aliased = 0

    def compose(self, text: str) -> Node:
        stack = [_Open(None, 0)]
        for event in iter(_Parser(text).get_event, None):
            if isinstance(event, yaml.ScalarEvent):
                node = Node(event.value, self._file, _line(event), bool(event.style))
                stack[-1].children.append(self._finished(node, event, self._nodes))
            elif isinstance(event, yaml.CollectionStartEvent):
                stack.append(_Open(event, self._nodes))
                if len(stack) > MAX_DEPTH:
                    raise nested_too_deep(MAX_DEPTH, self._at(event))
            elif isinstance(event, yaml.CollectionEndEvent):
                node = self._collection(stack.pop())
                stack[-1].children.append(node)
            elif isinstance(event, yaml.AliasEvent):
                stack[-1].children.append(self._alias(event))
        documents = [node for node in stack[0].children if not node.blank]
        if not documents:
            raise FileError("the file has nothing but comments", where=Location(self._file))
        if len(documents) > 1:
            raise documents[1].error("a second YAML document starts here", "Keep one to a file.")
        return documents[0]

    def _collection(self, opened: _Open) -> Node:
        assert opened.start
        is_list = isinstance(opened.start, yaml.SequenceStartEvent)
        value = opened.children if is_list else _mapping(opened.children)
        node = Node(value, self._file, _line(opened.start))
        return self._finished(node, opened.start, opened.nodes_before)

    def _finished(
        self, node: Node, event: yaml.ScalarEvent | yaml.CollectionStartEvent, nodes_before: int
    ) -> Node:
        self._nodes += 1
        if event.tag == "tag:yaml.org,2002:str":
            node.quoted = True
        elif event.tag:
            raise node.error(
                "a value that starts with '!' is a YAML tag, and tags are not read",
                "Put the value in quotes. In an expression, write 'not' for '!'.",
            )
        if event.anchor:
            self._anchors[event.anchor] = node, self._nodes - nodes_before
        return node

    def _alias(self, event: yaml.AliasEvent) -> Node:
        if event.anchor not in self._anchors:
            raise ModelError(
                f"*{event.anchor} refers to no earlier &{event.anchor}",
                where=self._at(event),
                hint="If the star is part of a name, put the name in quotes.",
            )
        node, size = self._anchors[event.anchor]
        self._nodes += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_NODES:
            message = f"aliases expand past the limit of {MAX_ALIASED_NODES:,} values"
            raise LimitError(message, where=self._at(event))
        return Node(node.value, self._file, _line(event), node.quoted)

    def _at(self, event: yaml.Event) -> Location:
        return Location(self._file, _line(event))


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 0


def _mapping(children: list[Node]) -> dict[str, Node]:
    entries: dict[str, Node] = {}
    merged: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        name = key.text("a key")
        if name == "<<" and not key.quoted:
            for base in value.value if isinstance(value.value, list) else [value]:
                merged = base.entries("what '<<' merges") | merged
        elif name in entries:
            raise key.error(
                f"the key {name!r} appears twice, first on line {entries[name].key_line}",
                "Remove one. If a new list item starts here, begin it with '- '.",
            )
        else:
            value.key_line = key.line
            entries[name] = value
    return merged | entries if merged else entries
