"""What passing every test of a suite shows."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class OpenGoals(NamedTuple):
    """The goals that a suite does not meet, by name, each with the reason."""

    unreachable: Mapping[str, str] = {}
    undecided: Mapping[str, str] = {}

    @classmethod
    def in_details(cls, details: Mapping[str, Any]) -> "OpenGoals":
        """From the keys under which `--json` and files give them."""
        reasons = details.get("reasons", {})
        return cls(
            *({name: reasons.get(name, "") for name in details.get(key, ())} for key in cls._fields)
        )
