"""Best-first search from a goal back to the shore, over boxes of configurations.

It looks only at the variables that the goal and the ways to it read. If it runs out of boxes,
and none holds a known node, no path meets the goal.
"""

from collections import Counter, deque
from collections.abc import Hashable
from contextlib import suppress
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from statewalk.algorithms.smt import Answer
from statewalk.model.errors import LimitError
from statewalk.model.expressions.tree import Expression, all_of
from statewalk.paths.arguments import Arguments, Row
from statewalk.paths.backwards.quantities import Box
from statewalk.paths.backwards.shore import Shore
from statewalk.paths.slicing import Step


class Manner(NamedTuple):
    """What each of these counts for against a box, in steps of the path."""

    miss: float
    """A unit of its distance from the shore."""
    side: float
    """A quantity that it bounds."""
    rut: float
    """A box at just the same distance that was searched from in vain."""


CAREFUL = Manner(miss=4, side=3, rut=0)
HASTY = Manner(miss=8, side=6, rut=0.5)

_MOST_COMPARED = 64
_EQUATION_DELAY = 500
"""An equation's sides come near each other far from any solution, so its solutions go first."""


class _Lead(NamedTuple):
    """From a box in a state, a move leads into the next lead's box, or meets the goal's wish."""

    state: int
    box: Box
    move: int
    then: "_Lead | Expression"
    depth: int


def search_back(shore: Shore, goal: int, manner: Manner, limit: int) -> Answer:
    """Whether a path meets the goal. If one is found, the space knows it afterwards."""
    return _Search(shore, goal, manner).run(shore.boxes.work + limit)


class _Search:
    def __init__(self, shore: Shore, goal: int, manner: Manner) -> None:
        self._shore = shore
        self._space = shore.space
        self._boxes = shore.boxes
        self._goal = goal
        self._manner = manner
        self._waiting: list[tuple[float, int, float, int, _Lead]] = []
        self._order = count()
        self._searched: dict[int, dict[frozenset[int], deque[Box]]] = {}
        self._met: set[Hashable] = set()
        self._ruts = Counter[float]()

    def run(self, stop: int) -> Answer:
        system, boxes = self._space.system, self._boxes
        for move, wish in self._space.goals[self._goal].places:
            for box in boxes.enabling(move, wish):
                source, solutions = system.moves[move].source, boxes.first_solutions(box)
                for part in solutions:
                    self._offer(_Lead(source, part, move, wish, 0))
                self._offer(_Lead(source, box, move, wish, _EQUATION_DELAY if solutions else 0))
        landed = False
        while self._waiting and boxes.work < stop:
            _, _, miss, node, lead = heappop(self._waiting)
            if not miss:
                landed = True
                if self._follow(node, lead):
                    return Answer.POSSIBLE
            elif self._is_new(lead):
                self._ruts[miss] += 1
                for move in system.entering[lead.state]:
                    source = system.moves[move].source
                    for box in boxes.before(move, lead.box):
                        self._offer(_Lead(source, box, move, lead, lead.depth + 1))
        return Answer.UNKNOWN if landed or self._waiting else Answer.IMPOSSIBLE

    def _offer(self, lead: _Lead) -> None:
        miss, node = self._shore.nearest(lead.state, lead.box)
        miss += self._space.states[node] != lead.state
        manner = self._manner
        rank = manner.miss * miss + manner.side * len(lead.box) + manner.rut * self._ruts[miss]
        heappush(self._waiting, (miss and lead.depth + rank, next(self._order), miss, node, lead))

    def _is_new(self, lead: _Lead) -> bool:
        """Note its box, unless that was met before, or is inside a recent one."""
        box, searched = lead.box, self._searched.setdefault(lead.state, {})
        if (sides := (lead.state, frozenset(box.items()))) in self._met:
            return False
        self._met.add(sides)
        numbers = frozenset(box)
        self._boxes.work += 3 + len(searched) // 16
        for others in (boxes for bounded, boxes in searched.items() if bounded <= numbers):
            self._boxes.work += len(others) // 4
            for other in reversed(others):
                for number, (low, high) in other.items():
                    least, most = box[number]
                    if least < low or most > high:
                        break
                else:
                    return False
        searched.setdefault(numbers, deque(maxlen=_MOST_COMPARED)).append(box)
        return True

    def _follow(self, node: int, lead: _Lead) -> bool:
        """Go forwards on concrete values. That can fail, as boxes may hold too much."""
        while (args := self._arguments(node, lead)) is not None:
            if not (path := self._space.followed(node, [Step(lead.move, args)])):
                break
            if not isinstance(lead.then, _Lead):
                return self._goal in path[0].goals
            node, lead = path[0].target, lead.then
        return False

    def _arguments(self, node: int, lead: _Lead) -> Row | None:
        space, move, wish = self._space, lead.move, lead.then
        self._boxes.work += 30
        if not (parameters := space.system.moves[move].parameters):
            return ()
        with suppress(LimitError):
            if isinstance(wish, _Lead):
                wish = self._boxes.after(move, wish.box.items())
            condition = all_of([space.system.moves[move].condition, wish])
            values = space.values[node]
            arguments = Arguments(
                space.system.domains(move), [*parameters], condition, space.solver
            )
            rows = arguments.rows(values).rows
            self._boxes.work += 200 + 5 * arguments.bill()
            return rows[0][len(values) :] if rows else None
        return None
