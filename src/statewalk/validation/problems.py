"""What `check` reports."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from statewalk.model.errors import Location, StatewalkError

Severity: TypeAlias = Literal["error", "warning", "note"]


@dataclass(frozen=True, slots=True)
class Problem:
    """An error is surely wrong, a warning may be meant, and a note is only worth knowing."""

    kind: str
    message: str
    where: Location
    severity: Severity = "warning"
    hint: str = ""

    @classmethod
    def of_error(cls, kind: str, error: StatewalkError, where: Location | None = None) -> "Problem":
        return cls(kind, error.message, where or error.where, "error", error.hint)

    def __str__(self) -> str:
        return ": ".join(filter(None, [str(self.where), self.severity, self.message]))

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "severity": self.severity,
            "message": self.message,
            **self.where.as_json(),
            "hint": self.hint,
        }
