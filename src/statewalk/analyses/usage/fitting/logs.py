"""Following a log's cases through a model."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from statewalk.analyses.usage.cells import Cells
from statewalk.analyses.usage.events import CaseVariant, Event, EventLog
from statewalk.model.arrays import Floats
from statewalk.model.errors import Location

_LEAST_PRIOR = 1e-9
"""A log may show a transition that the model gives no chance."""
_LEAST_CHANCE = 1e-200
"""Later events may leave only the least likely way, so none may round to 0."""


class _Match(NamedTuple):
    """A cell that fits an event."""

    cell: int
    target: int
    likelihood: float


class Refusal(NamedTuple):
    """An event that the model does not allow."""

    event: str
    state: str | None
    """None if the model has no such input at all."""
    times: int
    where: Location
    """Of one example."""


@dataclass
class LogCounts:
    """How often the log's cases took each cell, and ended in each state."""

    cells: Cells
    taken: list[float]
    classed: list[float]
    """As `taken`, of the events whose class the log gives."""
    ended: list[float]
    refusals: dict[tuple[str, str | None], Refusal] = field(default_factory=dict)


def log_counts(log: EventLog, cells: Cells, prior: Floats) -> LogCounts:
    """`prior` has a probability for each transition, to weigh those that fit the same event."""
    return _LogCounter(log, cells, prior).counts()


class _LogCounter:
    def __init__(self, log: EventLog, cells: Cells, prior: Floats) -> None:
        self._log, self._cells, self._graph = log, cells, cells.model.control
        self._likelihood: list[float] = (
            prior[cells.transition] * cells.weight + _LEAST_PRIOR
        ).tolist()
        self._moves: list[dict[int, list[_Match]]] = [{} for _ in self._graph.states]
        self._known = [event.name in self._graph.input_index for event in log.events]
        self._final = set(self._graph.final)
        count = len(cells.transition)
        self._result = LogCounts(cells, [0.0] * count, [0.0] * count, [0.0] * len(self._moves))

    def counts(self) -> LogCounts:
        tally: Counter[tuple[int, int]] = Counter()
        for variant in self._log.variants():
            self._follow(variant, tally)
        for (state, event), cases in tally.items():
            moves = self._moves[state][event]
            whole = sum(likelihood for _, _, likelihood in moves)
            for cell, _, likelihood in moves:
                self._count(cell, event, cases * likelihood / whole)
        return self._result

    def _follow(self, variant: CaseVariant, tally: Counter[tuple[int, int]]) -> None:
        state, known = self._graph.initial, self._moves
        for position, event in enumerate(variant.events):
            moves = known[state].get(event) or self._moves_on(state, event)
            if not moves:
                if self._refuse(variant, position, state):
                    return
            elif moves[0].target == moves[-1].target:
                tally[state, event] += variant.cases
                state = moves[0].target
            else:
                self._follow_all_ways(variant, position, state)
                return
        self._result.ended[state] += variant.cases

    def _follow_all_ways(self, variant: CaseVariant, first: int, state: int) -> None:
        """Where an event leaves the state open, later ones decide: the forward-backward sums."""
        belief, whole = {state: 1.0}, True
        steps: list[tuple[int, list[tuple[int, int, int, float]]]] = []
        for position, event in enumerate(variant.events[first:], first):
            ways = [
                (source, cell, target, chance * likelihood)
                for source, chance in belief.items()
                for cell, target, likelihood in self._moves_on(source, event)
            ]
            if ways:
                total, belief = sum(chance for *_, chance in ways), defaultdict(float)
                ways = [
                    (source, cell, target, max(chance / total, _LEAST_CHANCE))
                    for source, cell, target, chance in ways
                ]
                for _, _, target, chance in ways:
                    belief[target] += chance
                steps.append((event, ways))
            elif self._refuse(variant, position, max(belief, key=belief.__getitem__)):
                whole = False
                break
        ends = {end: chance for end, chance in belief.items() if whole and end in self._final}
        ends = ends or belief
        cases = {end: variant.cases * chance / sum(ends.values()) for end, chance in ends.items()}
        for end, share in cases.items() if whole else ():
            self._result.ended[end] += share
        for event, ways in reversed(steps):
            arriving, earlier = defaultdict[int, float](float), defaultdict[int, float](float)
            for _, _, target, chance in ways:
                arriving[target] += chance
            for source, cell, target, chance in ways:
                share = cases.get(target, 0) * chance / arriving[target]
                earlier[source] += share
                self._count(cell, event, share)
            cases = earlier

    def _count(self, cell: int, event: int, cases: float) -> None:
        self._result.taken[cell] += cases
        if self._log.events[event].data_class:
            self._result.classed[cell] += cases

    def _moves_on(self, state: int, event: int) -> list[_Match]:
        if event not in self._moves[state]:
            cells = fitting_cells(self._cells, state, self._log.events[event])
            moves = [
                _Match(cell, self._cells.targets[cell], self._likelihood[cell]) for cell in cells
            ]
            self._moves[state][event] = sorted(moves, key=lambda move: move.target)
        return self._moves[state][event]

    def _refuse(self, variant: CaseVariant, position: int, state: int) -> bool:
        """Record the event. Returns whether it leaves the rest of its case unexplained."""
        number = variant.events[position]
        event, known = self._log.events[number], self._known[number]
        name = f"{event.name} [{event.data_class}]" if known and event.data_class else event.name
        key, refusals = (name, self._graph.states[state] if known else None), self._result.refusals
        earlier = refusals.get(key) or Refusal(*key, 0, self._log.where(variant.start + position))
        refusals[key] = earlier._replace(times=earlier.times + variant.cases)
        return known


def fitting_cells(cells: Cells, state: int, event: Event) -> Sequence[int]:
    """An event's class narrows the choice, if the model gives its input any classes."""
    choices, usage = cells.choices.get((state, event.name), []), cells.model.control.usage
    if not (event.data_class and usage and event.name in usage.classes):
        return choices
    wanted = event.data_class.casefold()
    return [cell for cell in choices if cells.classes[cell].name.casefold() == wanted]
