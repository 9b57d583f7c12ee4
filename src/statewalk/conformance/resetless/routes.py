"""Walking a deterministic machine."""

from collections.abc import Callable, Iterable, Sequence

from statewalk.model.machine import UNSPECIFIED, Machine, Word


class Routes:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.target: list[list[int]] = machine.table.target.tolist()
        self.output: list[list[int]] = machine.table.output.tolist()

    def after(self, state: int, word: Iterable[int]) -> int:
        for symbol in word:
            state = self.target[state][symbol]
        return state

    def between(self, start: int, end: int) -> Word:
        return shortest_word(start, end.__eq__, self.target.__getitem__)


def shortest_word(
    start: int, is_goal: Callable[[int], bool], targets_of: Callable[[int], Sequence[int]]
) -> Word:
    """The inputs that lead to the nearest goal, of which there must be one."""
    words: dict[int, Word] = {start: ()}
    queue = [start]
    for state in queue:
        if is_goal(state):
            return words[state]
        for symbol, target in enumerate(targets_of(state)):
            if target != UNSPECIFIED and target not in words:
                words[target] = (*words[state], symbol)
                queue.append(target)
    raise AssertionError("no goal can be reached")
