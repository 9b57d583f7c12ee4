"""Following a diagram whose test code may set its variables."""

from collections.abc import Mapping
from typing import Any

from statewalk.model.data_follower import DataFollower
from statewalk.model.diagram_walk import changes_in


class DiagramFollower(DataFollower):
    def advance(
        self, symbol: str, args: Mapping[str, Any], reply: object
    ) -> tuple[int, ...] | None:
        taken = super().advance(symbol, args, reply)
        if changes := changes_in(reply):
            for index, possibility in enumerate(self._possibilities):
                before = zip(self.model.variables, possibility.at.values, strict=True)
                values = tuple(changes.get(name, value) for name, value in before)
                at = possibility.at._replace(values=values)
                self._possibilities[index] = possibility._replace(at=at)
        return taken
