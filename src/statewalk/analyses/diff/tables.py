"""The search of `product_search.py` for two deterministic tables, a whole depth at a time.

Tables also allow a better account of causes. A transition that leads to the wrong state shows in
many later replies, so each is tried in turn with another target, to see if those then agree.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from statewalk.analyses.diff.findings import (
    LEFT_IS_LOOSER,
    RIGHT_IS_LOOSER,
    Findings,
    Half,
    Kind,
    Step,
    Symptom,
)
from statewalk.model.arrays import Ints, Longs
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED, Machine
from statewalk.model.semantics import Action

_OPEN = -2
"""In place of an output, where there is no transition."""
_KINDS: list[Kind] = [
    "left-open",
    "right-open",
    "left-allows-more",
    "right-allows-more",
    "conflict",
]
_CONFLICT = _KINDS.index("conflict")
_PAIRS_PER_STATE, _SPARE_PAIRS, _MOST_CONFLICTS = 2, 5_000, 4_000
"""Once neither model can refine the other, going past these would only lengthen the list."""
_CELLS_AT_ONCE = 8_000
_CELLS_PER_CALL = 1_500
"""What one depth of a search costs, however narrow it is."""
_ROW_CELLS_PER_CELL = 50
"""Comparing rows is about this much quicker than searching them."""
_MOST_ROUNDS = 40
_SHARE_FOR_CAUSES = 12
"""One part in so many of the limit on work goes to trying other targets."""

_Cell = tuple[int, int, int]
"""A model (0 is the left), one of its states, and an input."""


class _Tables(NamedTuple):
    """Both models over the same inputs and outputs."""

    target: tuple[Ints, Ints]
    output: tuple[Ints, Ints]
    initial: tuple[int, int]

    def redirected(self, cell: _Cell, state: int) -> "_Tables":
        targets = list(self.target)
        targets[cell[0]] = targets[cell[0]].copy()
        targets[cell[0]][cell[1:]] = state
        return self._replace(target=(targets[0], targets[1]))


class _Search:
    """Nodes are pairs of states, in the order found. A symptom is a node, an input and a kind."""

    def __init__(self, tables: _Tables, most_cells: int, most_symptoms: float = np.inf) -> None:
        self.tables = tables
        self.work = self.done = self.depth = self._conflicts = 0
        self._sizes = len(tables.target[0]), len(tables.target[1])
        self._paired = [np.zeros(size, np.bool_) for size in self._sizes]
        self._seen: set[int] = set()
        self.nodes: list[list[int]] = []
        """The two states, and the node and input that lead to them."""
        self.symptoms: list[list[int]] = []
        self._kinds: set[Kind] = set()
        self._beyond: list[Longs] = []
        self._add(np.array([[*tables.initial, -1, -1]]))
        inputs, is_agreed, end = tables.target[0].shape[1], True, 1
        enough = _PAIRS_PER_STATE * sum(self._sizes) + _SPARE_PAIRS
        while not self.finished and self.work < most_cells and len(self.symptoms) <= most_symptoms:
            is_decided = self._kinds & LEFT_IS_LOOSER and self._kinds & RIGHT_IS_LOOSER
            if is_decided and (self.done > enough or self._conflicts > _MOST_CONFLICTS):
                break
            self._expand(min(end, self.done + 1 + min(enough, _CELLS_AT_ONCE // max(inputs, 1))))
            if self.done == end:
                self.depth += is_agreed
                if self.finished:
                    is_agreed = False
                    self._go_beyond()
                end = len(self.nodes)

    @property
    def finished(self) -> bool:
        return self.done == len(self.nodes)

    def edges_to(self, node: int) -> list[tuple[int, int]]:
        """Each node on the way, with its input."""
        edges = []
        while node:
            node, symbol = self.nodes[node][2:]
            edges.append((node, symbol))
        return edges[::-1]

    def _expand(self, stop: int) -> None:
        first, (left, right, *_) = self.done, np.array(self.nodes[self.done : stop]).T
        (left_target, right_target), (left_output, right_output), _ = self.tables
        ours, theirs = left_output[left], right_output[right]
        self.done, self.work = stop, self.work + ours.size + _CELLS_PER_CALL

        def edges(rows: Any, symbols: Any) -> Longs:
            targets = left_target[left[rows], symbols], right_target[right[rows], symbols]
            return np.stack([*targets, rows + first, symbols], axis=1)

        agreed = (ours != _OPEN) & (theirs != _OPEN)
        rows, symbols = np.nonzero(ours != theirs)
        if len(rows):
            a, b = ours[rows, symbols], theirs[rows, symbols]
            tests = [a == _OPEN, b == _OPEN, a == ANY_OUTPUT, b == ANY_OUTPUT, a != b]
            kinds = np.argmax(tests, axis=0)
            self.symptoms += np.stack([rows + first, symbols, kinds], axis=1).tolist()
            self._kinds.update(_KINDS[each] for each in set(kinds.tolist()))
            conflicts = rows[kinds == _CONFLICT], symbols[kinds == _CONFLICT]
            agreed[conflicts] = False
            self._conflicts += len(conflicts[0])
            self._beyond.append(edges(*conflicts))
        self._add(edges(*np.nonzero(agreed)))

    def _go_beyond(self) -> None:
        """Past a conflict, into states that neither model has been seen in."""
        if self._beyond:
            edges, self._beyond = np.concatenate(self._beyond), []
            edges = edges[~(self._paired[0][edges[:, 0]] | self._paired[1][edges[:, 1]])]
            self._add(edges[:1])
            self._beyond = [edges[1:]] * bool(len(edges))

    def _add(self, edges: Longs) -> None:
        codes, firsts = np.unique(edges[:, 0] * self._sizes[1] + edges[:, 1], return_index=True)
        is_new = np.array([each not in self._seen for each in codes.tolist()], np.bool_)
        self._seen.update(codes[is_new].tolist())
        new = edges[np.sort(firsts[is_new])]
        self._paired[0][new[:, 0]] = self._paired[1][new[:, 1]] = True
        self.nodes += new.tolist()


class _Repair:
    """Greedily finds transitions for which another target removes several symptoms at once."""

    def __init__(self, search: _Search, most_cells: int) -> None:
        self.search, self._work_left = search, most_cells // _SHARE_FOR_CAUSES
        self._most_cells = most_cells
        self.cells: set[_Cell] = set()
        self._tried: set[tuple[_Cell, int]] = set()
        while len(self.search.symptoms) > 1 and self._improve():
            pass

    def _improve(self) -> bool:
        search = self.search
        for node, symbol, _ in search.symptoms:
            best: tuple[_Cell, _Search] | None = None
            for cell, state in self._candidates([*search.edges_to(node), (node, symbol)]):
                most = len((best[1] if best else search).symptoms) - (1 if best else 2)
                if most < 0 or self._work_left < 0:
                    break
                self._tried.add((cell, state))
                trial = _Search(search.tables.redirected(cell, state), self._most_cells, most)
                self._work_left -= trial.work
                if trial.finished and len(trial.symptoms) <= most:
                    best = cell, trial
            if best:
                self.cells.add(best[0])
                self.search = best[1]
            if best or self._work_left < 0:
                return bool(best)
        return False

    def _candidates(self, edges: list[tuple[int, int]]) -> Iterator[tuple[_Cell, int]]:
        """Targets with which the rest of a witness agrees, the most like their partner first."""
        (target, output, _), nodes, found = self.search.tables, self.search.nodes, []
        for index in reversed(range(len(edges) - 1)):
            (source, symbol), pair = edges[index], nodes[edges[index + 1][0]]
            for side in (0, 1) if self._work_left > 0 else ():
                cell, hashes = (side, nodes[source][side], symbol), self._signatures[side]
                wanted = self._signatures[1 - side][pair[1 - side]]
                unlike = (output[side] != output[1 - side][pair[1 - side]]).sum(axis=1)
                states = at = np.flatnonzero(unlike == unlike.min())
                self._work_left -= output[side].size // _ROW_CELLS_PER_CELL
                for node, later in edges[index + 1 :]:
                    if not len(at):
                        break
                    self._work_left -= len(at) + _CELLS_PER_CALL // 10
                    fits = output[side][at, later] == output[1 - side][nodes[node][1 - side], later]
                    is_again = (at == cell[1]) & (later == symbol)
                    states, at = (
                        states[fits],
                        np.where(is_again, states, target[side][at, later])[fits],
                    )
                likeness = (hashes[states] == wanted).sum(axis=1)
                gain = likeness - (hashes[pair[side]] == wanted).sum()
                found += [
                    (-each, cell, state)
                    for each, state in zip(gain.tolist(), states.tolist(), strict=True)
                    if state != pair[side] and (cell, state) not in self._tried
                ]
        return (each[1:] for each in sorted(found, key=lambda each: each[0]))

    @cached_property
    def _signatures(self) -> list[Any]:
        """For each state, a hash of its replies to all sequences of 1 step, of 2, and so on."""
        tables, both = self.search.tables, []
        inputs, states = tables.target[0].shape[1], max(map(len, tables.target))
        weights = np.random.default_rng(0).integers(0, 2**63, inputs, np.uint64) * 2 + 1
        for output in tables.output:  # an input that one model lacks tells nothing
            weights[(output == _OPEN).all(axis=0)] = 0
        for target, output in zip(tables.target, tables.output, strict=True):
            rounds = [output.astype(np.uint64) @ weights]
            for _ in range(min(_MOST_ROUNDS, states)):
                mixed = np.append(rounds[-1] ^ (rounds[-1] >> np.uint64(29)), np.uint64(0))
                rounds.append(mixed[target] @ weights + rounds[0])
            both.append(np.stack(rounds, axis=1))
        return both


@dataclass(frozen=True)
class _Witnesses:
    """Turns a search's numbers into named steps."""

    machines: tuple[Machine, Machine]
    inputs: list[str]
    search: _Search
    redirected: set[_Cell]

    def symptoms(self) -> Iterator[tuple[tuple[int, ...], Symptom]]:
        """Each with its states and input."""
        known: dict[int, tuple[Step | None, Step | None]] = {0: (None, None)}
        nodes = self.search.nodes
        for node, symbol, kind in self.search.symptoms:
            missing = [node]
            while missing[-1] not in known:
                missing.append(nodes[missing[-1]][2])
            for each in reversed(missing[:-1]):
                source, taken = nodes[each][2:]
                before, parting = known[source]
                step = self._step(before, source, taken)
                cells = ((side, nodes[source][side], taken) for side in (0, 1))
                is_parting = not parting and not self.redirected.isdisjoint(cells)
                known[each] = step, step if is_parting else parting
            before, parting = known[node]
            step = self._step(before, node, symbol)
            yield (*nodes[node][:2], symbol), Symptom(_KINDS[kind], step, (), parting)

    def _step(self, before: Step | None, node: int, symbol: int) -> Step:
        name = self.inputs[symbol]
        left, right = map(_half, self.machines, self.search.nodes[node], (name, name))
        replies = {*left.replies, *right.replies} - {None}
        shared = replies.pop() if len(replies) == 1 else None
        return Step(before, Action(name), left, right, shared, is_conflict=len(replies) > 1)


def _half(machine: Machine, state: int, name: str) -> Half:
    symbol = machine.input_index.get(name)
    transition = UNSPECIFIED if symbol is None else int(machine.table.transition[state, symbol])
    if transition == UNSPECIFIED:
        return Half(machine.states[state], (), ())
    return Half(machine.states[state], (machine.output_of(transition),), (transition,))


def compare_tables(left: Machine, right: Machine, most_cells: int) -> Findings:
    inputs = list(dict.fromkeys([*left.inputs, *right.inputs]))
    outputs = {name: at for at, name in enumerate(dict.fromkeys([*left.outputs, *right.outputs]))}
    targets, given = zip(*(_widened(x, inputs, outputs) for x in (left, right)), strict=True)
    search = _Search(_Tables(targets, given, (left.initial, right.initial)), most_cells)
    repair = _Repair(search, most_cells)
    rest, machines = repair.search, (left, right)
    unexplained = {(*rest.nodes[node][:2], symbol) for node, symbol, _ in rest.symptoms}
    symptoms = []
    for place, symptom in _Witnesses(machines, inputs, search, repair.cells).symptoms():
        symptoms.append(symptom._replace(parting=None) if place in unexplained else symptom)
        unexplained.discard(place)
    if not search.finished and rest is not search:
        # The repaired models were searched to the end. What they share with the real ones counts.
        for place, symptom in _Witnesses(machines, inputs, rest, repair.cells).symptoms():
            if place in unexplained and not symptom.parting:
                symptoms.append(symptom)
                unexplained.discard(place)
    for index, each in enumerate(symptoms):
        cause = each.parting or each.step
        symptoms[index] = each._replace(causes=((cause.left[::2], cause.right[::2], cause.action),))
    if search.finished:
        return Findings(symptoms, search.done, search.depth, finished=True)
    finished = rest.finished and not unexplained
    return Findings(symptoms, search.done, search.depth, finished, shortest_to=search.depth + 1)


def _widened(machine: Machine, inputs: list[str], outputs: dict[str, int]) -> tuple[Ints, Ints]:
    table, columns = machine.table, {name: at for at, name in enumerate(inputs)}
    own, shape = [columns[name] for name in machine.inputs], (len(machine.states), len(inputs))
    codes = np.array([*map(outputs.__getitem__, machine.outputs), ANY_OUTPUT], np.int32)
    target, output = np.full(shape, UNSPECIFIED, np.int32), np.full(shape, _OPEN, np.int32)
    target[:, own] = table.target
    output[:, own] = np.where(table.target == UNSPECIFIED, _OPEN, codes[table.output])
    return target, output
