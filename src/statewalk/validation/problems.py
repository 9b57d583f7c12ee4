"""What `check` reports."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from statewalk.model.errors import Location

Severity: TypeAlias = Literal["error", "warning", "note"]


@dataclass(frozen=True, slots=True)
class Problem:
    """An error is surely wrong, a warning may be meant, and a note is only worth knowing."""

    kind: str
    message: str
    where: Location
    severity: Severity = "warning"
    hint: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, [str(self.where), self.severity, self.message]))

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "severity": self.severity,
            "message": self.message,
            "file": self.where.file,
            "line": self.where.line,
            "hint": self.hint,
        }
