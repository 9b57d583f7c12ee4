"""Comparing the state that a system reports with the model's."""

import re
from collections import defaultdict
from functools import cached_property
from typing import Any

from statewalk.model.kinds import Model
from statewalk.model.words import listed
from statewalk.semantics.monitor import Monitor


class StateJudge:
    def __init__(self, model: Model, monitor: Monitor) -> None:
        self._model, self._monitor = model, monitor

    def wrong(self, names: tuple[str, ...]) -> str:
        """Keep the monitor to the configurations that fit a report. If none does, describe it."""
        monitor = self._monitor
        fitting = [at for at in monitor.configurations if self._fits(at, set(names))]
        if not fitting:
            meant = {self._spellings.get(_folded(name), name) for name in names}
            fitting = [at for at in monitor.configurations if self._fits(at, meant)]
        if not fitting:
            return f"state {listed(names)}" if names else "no state"
        monitor.configurations = fitting
        return ""

    def _fits(self, at: Any, names: set[str]) -> bool:
        """It names each innermost active state, and perhaps those around them."""
        semantics = self._monitor.semantics
        innermost, active = semantics.state(at), semantics.active_states(at)
        needed = {state for state in active if f", {state}, " in f", {innermost}, "}
        return names == {innermost} or (bool(names) and needed <= names <= set(active))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """`DOOR_OPEN` is `Door open` and `Main.door open`, unless it could be another state too."""
        meanings = defaultdict[str, set[str]](set)
        for state in (*self._model.states, *self._monitor.semantics.outer_states):
            for spelling in state, state.rpartition(".")[2]:
                meanings[_folded(spelling)].add(state)
        return {key: states.pop() for key, states in meanings.items() if len(states) == 1}


def _folded(name: str) -> str:
    return re.sub(r"(?<=[^\W\d_])[\s_-]+(?=[^\W_])", "", name).casefold()
