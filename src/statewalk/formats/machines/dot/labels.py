"""What the labels of a DOT file say: plain and HTML ones on edges, Moore outputs on nodes."""

import re
from collections.abc import Iterable, Mapping

from statewalk.formats.machines.dot.graph import Attributes
from statewalk.formats.machines.dot.tokens import Html
from statewalk.formats.machines.labels import Label, LabelReader, only_output, steps_of
from statewalk.model.outputs import QUIET

_ESCAPES = {"n": "\n", "l": "\n", "r": "\n", "/": "/", "\\": "\\"}
_BREAK = re.compile(r"(?i)<br\b[^<>]*>|</td\s*>")
_DESCRIBES = re.compile(r"(?i)\S\s*\n\s*\S|^(?:on ?)?(?:entry|enter|exit|do|during)\s*[:/]")
ENTITY = re.compile(r"&(?:\w{1,32}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});")


def plain_text(value: str) -> str:
    """A value as Graphviz shows it: without escapes or markup, and with real line breaks."""
    if isinstance(value, Html):
        from html import unescape

        lines = re.split(r"(?i)<br\b[^<>]*>|</tr\s*>", value)
        texts = (" ".join(re.sub(r"<[^<>]*>", "", line).split()) for line in lines)
        return "\n".join(map(unescape, filter(None, texts)))
    if "\\" in value:
        value = re.sub(r"\\(.)", lambda pair: _ESCAPES.get(pair[1], pair[0]), value)
    return ENTITY.sub(_character, value) if "&" in value else value


def _character(entity: re.Match[str]) -> str:
    """Outside HTML labels too, Graphviz reads numbered entities and those of HTML 4."""
    from html import entities, unescape

    name = entity[0][1:-1]
    return unescape(entity[0]) if name[0] == "#" or name in entities.name2codepoint else entity[0]


def edge_label(attributes: Attributes) -> str:
    keys = "label", "xlabel", "taillabel", "headlabel"
    return next(filter(None, map(attributes.get, keys)), "")


def label_reader(edges: Iterable[Attributes], *, generated: bool) -> LabelReader:
    """An HTML label with several lines or cells counts as one with an output."""
    texts = (
        _BREAK.sub(" / ", label) if isinstance(label, Html) else plain_text(label)
        for label in map(edge_label, edges)
    )
    return LabelReader(texts, generated=generated)


def edge_steps(attributes: Attributes, labels: LabelReader) -> list[Label]:
    """The inputs and outputs on an edge. Exact `input` and `output` attributes come first.

    An edge with no input has one step, whose input is empty.
    """
    if attributes.get("input"):
        output = attributes.get("output")
        return [Label(plain_text(attributes["input"]), plain_text(output) if output else None)]
    label = edge_label(attributes)
    if isinstance(label, Html):
        rows = re.split(r"(?i)</tr\s*>", label)
        steps = [step for row in rows for step in _row_steps(row, labels)]
    else:
        steps = labels.steps(plain_text(label))
    steps = steps or [only_output(plain_text(label))]
    if output := attributes.get("output"):
        return [Label(name, own or plain_text(output)) for name, own in steps]
    return steps


def _row_steps(row: str, labels: LabelReader) -> list[Label]:
    """A table row is `input | / | output`; other HTML may have its output on a second line."""
    cells = [plain_text(Html(cell)) for cell in re.split(r"(?i)</td\s*>", row)[:-1]]
    if len(cells) == 2 or (len(cells) == 3 and cells[1] == "/"):
        output = cells[-1].replace("\n", " ")
        return [step for line in cells[0].split("\n") for step in steps_of(line, output)]
    text = " ".join(cells) or plain_text(Html(row))
    first, *rest = text.split("\n")
    if len(rest) == 1 and "/" not in first and labels.mostly_outputs:
        return steps_of(first, rest[0].removeprefix("/"))
    return labels.steps(text)


def moore_outputs(nodes: Mapping[str, Attributes], *, generated: bool) -> dict[str, str]:
    """The outputs in the states' labels, by node, unless the labels describe the states."""
    labels = {name: parts for name, each in nodes.items() if (parts := moore_label(each))}
    if not generated and any(_DESCRIBES.search(output) for _, output in labels.values()):
        return {}
    return {
        name: output or QUIET
        for name, (shown, output) in labels.items()
        if generated
        or shown == name
        or len(labels) == len(nodes)
        or re.search(r"\|| / ", nodes[name]["label"])
    }


def moore_label(attributes: Attributes) -> tuple[str, str] | None:
    """The name and output in a node labelled `{ name | output }` or `name / output`."""
    label = attributes.get("label", "")
    if attributes.get("shape", "").lower() in ("record", "mrecord"):
        fields = re.split(
            r"(?<!\\)\|", label.strip().removeprefix("{").removesuffix("}"), maxsplit=1
        )
        parts = [plain_text(re.sub(r"\\([|{}<> ])", r"\1", field)) for field in fields]
    else:
        parts = re.split(r"[/|]", plain_text(label), maxsplit=1)
    return (parts[0].strip(), parts[1].strip()) if len(parts) == 2 else None
