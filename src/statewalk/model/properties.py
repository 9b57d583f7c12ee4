"""What a model claims of itself. It is no part of the behaviour, nor of the model's hash."""

from typing import Literal, NamedTuple

from statewalk.model.errors import Location


class Property(NamedTuple):
    kind: Literal["invariant", "rule"]
    text: str
    name: str = ""
    where: Location = Location()

    def __str__(self) -> str:
        return f"the {self.kind} {self.name!r}" if self.name else f"the {self.kind} `{self.text}`"
