"""XML as a tree of elements that know their lines. Entities are refused, namespaces dropped."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from statewalk.model.errors import FileError, LimitError, Location

MAX_DEPTH = 500


@dataclass(slots=True, eq=False)
class XmlElement:
    """An element by its local name: `<y:NodeLabel>` has the tag `NodeLabel`."""

    tag: str
    attributes: dict[str, str]
    line: int
    text: str = ""
    """The text directly inside it, without that of its children."""
    children: list["XmlElement"] = field(default_factory=list)

    def named(self, tag: str) -> list["XmlElement"]:
        """The children with this tag."""
        return [child for child in self.children if child.tag == tag]

    def descendants(self, tag: str) -> Iterator["XmlElement"]:
        """Elements with this tag at any depth below, in the order of the file."""
        waiting = self.children[::-1]
        while waiting:
            element = waiting.pop()
            if element.tag == tag:
                yield element
            waiting += element.children[::-1]


def parse_xml(text: str, file: str | None = None) -> XmlElement:
    """The root element. Raises `FileError` with the line for XML that is not well formed."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    document = XmlElement("", {}, 0)
    path = [document]

    def here() -> Location:
        return Location(file, parser.CurrentLineNumber)

    def enter(name: str, attributes: dict[str, str]) -> None:
        if len(path) > MAX_DEPTH:
            raise LimitError(f"elements are nested past the limit of {MAX_DEPTH}", where=here())
        element = XmlElement(name.rpartition(":")[2], attributes, parser.CurrentLineNumber)
        path[-1].children.append(element)
        path.append(element)

    def add_text(piece: str) -> None:
        element = path[-1]
        if element.children and piece.isspace():  # indentation, which would pile up
            return
        element.text += piece

    def refuse_entity(name: str, *_: object) -> None:
        raise FileError(
            f"the file declares the XML entity {name!r}, and entities are not read",
            where=here(),
            hint="Write its text in place, and remove the declaration.",
        )

    parser.StartElementHandler = enter
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = add_text
    parser.EntityDeclHandler = refuse_entity
    stripped = text.lstrip()
    if stripped.startswith("<?xml") and stripped != text:
        # A declaration must come first, so blank lines before it move to after it.
        declaration, closing, rest = stripped.partition("?>")
        text = declaration + closing + text[: len(text) - len(stripped)] + rest
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise FileError(
            f"this is not well-formed XML: {expat.ErrorString(error.code)}",
            where=Location(file, error.lineno),
            hint=f"The file ends inside <{path[-1].tag}>. Was it cut short?"
            if len(path) > 1 and error.lineno > text.rstrip().count("\n")
            else "",
        ) from None
    return document.children[0]
