"""Mermaid's text: entity codes, and the steps that an arrow's label stands for."""

import re
from collections.abc import Sequence

from statewalk.formats.machines.charts.diagram import StateDiagram
from statewalk.formats.machines.labels import Label

_ENTITY = re.compile(r"#(\w{1,32});")
_HIDDEN = re.compile("\0(\\w+)\0")


def steps_of_labels(labels: Sequence[str], diagram: StateDiagram) -> list[list[Label]]:
    # Entity codes are set aside while a label is split, so that an escaped '/' stays text.
    texts = [re.sub(r"(?i)<br\s*/?>|\\n", "\n", _ENTITY.sub("\0\\1\0", each)) for each in labels]
    return [
        [Label(_restored(name), output and _restored(output)) for name, output in steps]
        for steps in diagram.steps_of(texts)
    ]


def _restored(text: str) -> str:
    return decoded(_HIDDEN.sub(r"#\1;", text)) if "\0" in text else text


def decoded(text: str) -> str:
    """Text with Mermaid's entity codes, such as `#47;` and `#quot;`, as their characters."""

    def character(entity: re.Match[str]) -> str:
        if entity[1].isascii() and entity[1].isdigit():
            code = int(entity[1])
            return chr(code) if 0 < code < 0x110000 and not 0xD800 <= code < 0xE000 else entity[0]
        from html.entities import html5

        return html5.get(f"{entity[1]};", entity[0])

    return _ENTITY.sub(character, text)
