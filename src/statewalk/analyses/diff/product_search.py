"""A breadth-first search of the product of any two models.

A node holds, for each model, every configuration that the replies so far leave possible, as the
monitor does. So models are compared by their traces, and not by when they make their choices.
"""

from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any, NamedTuple

from statewalk.analyses.diff.aliases import Aliases
from statewalk.analyses.diff.findings import Findings, Half, Kind, Step, Symptom
from statewalk.analyses.diff.spelling import Spelling
from statewalk.model.errors import LimitError
from statewalk.model.kinds import Model
from statewalk.model.outputs import QUIET
from statewalk.model.semantics import Action, Expected, Outcome, written
from statewalk.model.times import is_wait
from statewalk.semantics.candidates import CHOSEN, FEW_ARGUMENTS, TOO_LARGE, Candidates
from statewalk.semantics.kinds import semantics_of
from statewalk.semantics.novelty import Novelty
from statewalk.semantics.replies import STAND_IN, alternatives, covers, runs_code

PREDICATES = "replies with `such_that` or `about` were compared by how they are written"

_Nodes = tuple[int, ...]


class _Way(NamedTuple):
    reply: Expected
    target: int
    fired: tuple[Any, ...]


class _Side:
    """One of the models, with its configurations numbered."""

    def __init__(self, model: Model, most_arguments: int) -> None:
        self.semantics = semantics_of(model)
        self.candidates = Candidates(self.semantics, model.inputs, most_arguments)
        self.configurations: list[Any] = []
        self._numbers: dict[Any, int] = {}
        self._number(self.semantics.initial)

    def ways(self, nodes: _Nodes, action: Action, *, as_text: bool) -> list[_Way]:
        """Empty if the action is open in any of the configurations."""
        semantics, ways = self.semantics, list[_Way]()
        for at in map(self.configurations.__getitem__, nodes):
            outcomes = semantics.step(at, action)
            if not outcomes and is_wait(action) and not semantics.timed:
                outcomes = [Outcome(at, QUIET)]
            if not outcomes:
                return []
            for after, reply, fired in outcomes:
                replies = alternatives(reply, as_text=as_text)
                ways += [_Way(each, self._number(after), fired) for each in replies]
        return ways

    def work(self, nodes: _Nodes) -> int:
        return sum(self.semantics.work(self.configurations[node]) for node in nodes)

    def state(self, nodes: _Nodes) -> str:
        return " or ".join({self.semantics.state(self.configurations[x]): None for x in nodes})

    def variables(self, nodes: _Nodes) -> dict[str, str]:
        return dict(self.semantics.variables(self.configurations[nodes[0]], live=True))

    def _number(self, at: Any) -> int:
        at = self.semantics.canonical(at, replies=True)
        if (number := self._numbers.setdefault(at, len(self._numbers))) == len(self.configurations):
            self.configurations.append(at)
        return number


class _Pair(NamedTuple):
    left: _Nodes
    right: _Nodes
    aliases: Aliases


@dataclass(slots=True)
class _Visit:
    pair: _Pair
    step: Step | None
    """By which it was found."""
    states: tuple[str, str]
    looks_alike: bool = True
    parting: Step | None = None


class ProductSearch:
    def __init__(
        self,
        left: Model,
        right: Model,
        most_arguments: int = FEW_ARGUMENTS,
        *,
        novel: bool = False,
        along: Sequence[Action] = (),
    ) -> None:
        """With `novel`, it goes deep: only to where some variable has a new value or size.

        With actions to go `along`, it takes no others.
        """
        self._along = along
        self.sides = self._left, self._right = tuple(
            _Side(x, most_arguments) for x in (left, right)
        )
        self._as_text = not (self._left.semantics.structured and self._right.semantics.structured)
        self.spellings = Spelling(left, right), Spelling(right, left)
        self._by_name = _share_names(left, right)
        self._partners: tuple[dict[str, str], dict[str, str]] = {}, {}
        ours, theirs = (each.variables((0,)) for each in self.sides)
        self._unlike = {name for name, value in ours.items() if theirs.get(name, value) != value}
        self._novelty = Novelty() if novel else None
        self._queue, self._beyond = deque[_Visit](), deque[tuple[_Visit, Step, _Pair]]()
        self._seen: set[_Pair] = set()
        self._symptoms: dict[Hashable, Symptom] = {}
        self._gaps: dict[str, None] = {}
        self._work = self._pairs = self._depth = 0
        self._enter(None, None, _Pair((0,), (0,), Aliases()))

    def run(self, most_work: int, most_depth: int) -> Findings:
        """It goes on from where it stopped, until so much work is done in all."""
        while (self._queue or self._beyond) and self._work < most_work:
            if not self._queue:
                self._go_beyond(*self._beyond.popleft())
                continue
            length = step.length if (step := self._queue[0].step) else 0
            if not (step and (step.is_conflict or step.is_behind_a_conflict)):
                self._depth = length
            if length >= most_depth:
                break
            self._expand(self._queue.popleft())
            self._pairs += 1
        finished = not (self._queue or self._beyond) and not self._novelty
        symptoms = list(self._symptoms.values())
        return Findings(symptoms, self._pairs, self._depth, finished, tuple(self._gaps))

    def _expand(self, visit: _Visit) -> None:
        if self._along:
            actions = [(self._along[visit.step.length if visit.step else 0],) * 2]
        else:
            actions = list({f"{x}{y}": (x, y) for x, y in self._actions(visit.pair)}.values())
        work = max(self._left.work(visit.pair.left), self._right.work(visit.pair.right))
        self._work += work * len(actions)
        for ours, theirs in actions:
            try:
                self._compare(visit, ours, theirs)
            except LimitError:
                self._gaps[TOO_LARGE] = None

    def _actions(self, pair: _Pair) -> list[tuple[Action, Action]]:
        """What either model would try, as the left and the right one know it."""
        left, right = self._left.semantics, self._right.semantics
        ours, theirs = map(self._candidates, self.sides, (pair.left, pair.right))
        if self.spellings[0]:
            return self.spellings[0].pairs(ours, theirs, right)
        if self.spellings[1]:
            return [(x, y) for y, x in self.spellings[1].pairs(theirs, ours, left)]
        return [
            *(pair.aliases.actions(each, right, is_left=True) for each in ours),
            *(pair.aliases.actions(each, left, is_left=False) for each in theirs),
        ]

    def _candidates(self, side: _Side, nodes: _Nodes) -> list[Action]:
        options = [side.candidates.at(side.configurations[node]) for node in nodes]
        if not all(each.whole for each in options):
            self._gaps[side.candidates.gap] = None
        return [action for each in options for action in each.actions]

    def _compare(self, visit: _Visit, left_action: Action, action: Action) -> None:
        pair = visit.pair
        lefts = self._left.ways(pair.left, left_action, as_text=self._as_text)
        rights = self._right.ways(pair.right, action, as_text=self._as_text)

        def step(ours: Sequence[_Way], theirs: Sequence[_Way], shared: Expected = None) -> Step:
            halves = _half(visit.states[0], lefts, ours), _half(visit.states[1], rights, theirs)
            return Step(visit.step, action, *halves, written(shared))

        if not (lefts and rights):
            if lefts or rights:
                self._note("right-open" if lefts else "left-open", step(lefts, rights), visit)
            return
        if any(runs_code(each.reply) for each in (*lefts, *rights)):
            self._gaps[PREDICATES] = None
        ours, theirs = pair.aliases.comparable([x.reply for x in lefts], [x.reply for x in rights])
        only_left, only_right, is_shared = list[_Way](), list[_Way](), False
        for index, reply in enumerate([*ours, *theirs]):
            if index >= len(ours) and reply in ours:
                continue
            a = [way for way, each in zip(lefts, ours, strict=True) if covers(each, reply)]
            b = [way for way, each in zip(rights, theirs, strict=True) if covers(each, reply)]
            if not (a and b):
                (only_left if a else only_right).append([*lefts, *rights][index])
                continue
            is_shared = True
            if (after := self._after(pair, a, b)) and after not in self._seen:
                self._enter(visit, step(a, b, [*lefts, *rights][index].reply), after)
        if only_left or only_right:
            kind: Kind = "conflict"
            if not (only_left and only_right):
                kind = "left-allows-more" if only_left else "right-allows-more"
            blamed = step(only_left or lefts, only_right or rights)
            self._note(kind, blamed, visit, (only_left, only_right))
            if not is_shared and (after := self._after(pair, lefts, rights)):
                blamed.is_conflict = True
                self._beyond.append((visit, blamed, after))

    def _after(self, pair: _Pair, lefts: list[_Way], rights: list[_Way]) -> _Pair | None:
        aliases = pair.aliases.after([x.reply for x in lefts], [x.reply for x in rights])
        if aliases is None or aliases:
            self._gaps[CHOSEN] = None
        ours, theirs = (tuple(sorted({x.target for x in ways})) for ways in (lefts, rights))
        return None if aliases is None else _Pair(ours, theirs, aliases)

    def _go_beyond(self, visit: _Visit, step: Step, pair: _Pair) -> None:
        """A changed greeting must not hide all that follows it, so new states are still entered."""
        ours, theirs = self._left.state(pair.left), self._right.state(pair.right)
        if ours not in self._partners[0] and theirs not in self._partners[1]:
            self._enter(visit, step, pair)

    def _enter(self, before: _Visit | None, step: Step | None, pair: _Pair) -> None:
        self._seen.add(pair)
        if self._novelty:
            both = zip(self.sides, pair[:2], strict=True)
            each = [(x.semantics, x.configurations[n], x) for x, nodes in both for n in nodes]
            if not sum(starmap(self._novelty.is_new, each)) and before:
                return
        visit = _Visit(pair, step, (self._left.state(pair.left), self._right.state(pair.right)))
        visit.looks_alike = self._look_alike(visit)
        if before and not visit.looks_alike:
            visit.parting = step if before.looks_alike else before.parting
        self._queue.append(visit)

    def _look_alike(self, visit: _Visit) -> bool:
        """Names and variables only help to place the blame. They decide no verdict."""
        left, right = visit.states
        partners = (
            self._partners[0].setdefault(left, right),
            self._partners[1].setdefault(right, left),
        )
        if left != right if self._by_name else partners != (right, left):
            return False
        ours, theirs = (
            self._left.variables(visit.pair.left),
            self._right.variables(visit.pair.right),
        )
        shared = (ours.keys() & theirs.keys()) - self._unlike
        return all(STAND_IN.sub("?", ours[x]) == STAND_IN.sub("?", theirs[x]) for x in shared)

    def _note(self, kind: Kind, step: Step, visit: _Visit, only: Sequence[list[_Way]] = ()) -> None:
        cause = visit.parting or step
        sides = (0, 1) if visit.parting or not only else [x for x in (0, 1) if only[x]]
        causes = tuple((x, each) for x in sides for each in (cause.left, cause.right)[x].fired)
        key = kind, causes, step.action.input, step.left[::2], step.right[::2]
        self._symptoms.setdefault(key, Symptom(kind, step, causes, visit.parting))


def _half(state: str, ways: Sequence[_Way], blamed: Sequence[_Way]) -> Half:
    replies = list({written(way.reply): None for way in ways})
    return Half(state, replies, tuple({each: None for way in blamed for each in way.fired}))


def _share_names(left: Model, right: Model) -> bool:
    """Whether most arrows have the same names in both, as in two versions of one file."""

    def arrows(model: Model) -> set[tuple[str, str, str]]:
        graph = model.control
        rows = zip(graph.source.tolist(), graph.input.tolist(), graph.target.tolist(), strict=True)
        return {(graph.states[s], graph.inputs[i], graph.states[t]) for s, i, t in rows}

    ours, theirs = arrows(left), arrows(right)
    return 2 * len(ours & theirs) >= max(len(ours), len(theirs), 1)
