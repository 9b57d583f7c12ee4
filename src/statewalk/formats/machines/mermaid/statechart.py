"""Flattens composite states and choices, with the meaning that they have in statecharts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from statewalk.formats.machines.labels import Label
from statewalk.formats.machines.mermaid.diagram import (
    ENDS,
    MAX_DEPTH,
    StateDiagram,
    end_of,
    too_deep,
)
from statewalk.model.errors import LimitError, Location
from statewalk.model.outputs import QUIET

MAX_MOVES = 1_000_000

_NO_STEP = Label("", None)


class _Move(NamedTuple):
    step: Label
    target: str
    arrow: int


def flattened(
    diagram: StateDiagram, steps: Sequence[Sequence[Label]]
) -> tuple[StateDiagram, list[Label]]:
    """A diagram of simple states, and its arrows' steps, given the steps of each drawn arrow."""
    return _Statechart(diagram, steps).flattened()


class _Statechart:
    def __init__(self, diagram: StateDiagram, steps: Sequence[Sequence[Label]]) -> None:
        self._diagram = diagram
        self._parents = _parents(diagram)
        self._composites = set(self._parents.values())
        self._ends = {end_of(each) for each in self._composites} & self._parents.keys()
        self._moves: dict[str, list[_Move]] = defaultdict(list)
        self._onward: dict[str, list[_Move]] = defaultdict(list)
        """The moves that need no input: out of a choice, or on from a state that is done."""
        for arrow, source in enumerate(diagram.ends[::2]):
            for step in steps[arrow]:
                self._sort(source, _Move(step, diagram.ends[2 * arrow + 1], arrow))
        self._marked = dict(diagram.final)
        for choice in diagram.choices.keys() & diagram.final.keys():
            self._onward[choice].append(_Move(_NO_STEP, ENDS, 0))
            self._marked[ENDS] = diagram.final[choice]
        named = dict.fromkeys([*diagram.declared, *diagram.ends, *self._parents])
        named |= dict.fromkeys(self._marked.keys() & {ENDS})
        ways_on = {each: self._way_on(each) for each in (*named, *diagram.choices)}
        self._passed = {state: way for state, way in ways_on.items() if way}
        """States that the system leaves as soon as it enters them."""
        self._simple = [s for s in named if s not in self._composites and s not in self._passed]
        self._made = 0

    def _sort(self, source: str, move: _Move) -> None:
        if source in self._diagram.choices:
            self._onward[source].append(move)
        elif not move.step.input and end_of(source) in self._ends:
            self._onward[end_of(source)].append(move)
        elif not move.step.input and move.target in self._ends:
            self._onward[source].append(move)
        else:
            self._moves[source].append(move)

    def flattened(self) -> tuple[StateDiagram, list[Label]]:
        diagram = self._diagram
        self._refuse_lost_parts()
        states = [state for state in self._simple if state not in self._ends]
        unreached, rows = set(self._ends), []
        for state in states:  # grows by the ends that an input leads to
            for move in self._leaving(state):
                rows.append((state, move))
                if move.target in unreached:
                    unreached.remove(move.target)
                    states.append(move.target)
        flat = replace(
            diagram,
            ends=[end for source, move in rows for end in (source, move.target)],
            lines=[diagram.lines[move.arrow] for _, move in rows],
            details=dict(self._details(rows)),
            starts=self._start(),
            final=self._final(states),
            declared={s: diagram.declared[s] for s in states if s in diagram.declared},
            notes=[*diagram.notes, *self._drawn_in()],
        )
        return flat, [move.step for _, move in rows]

    def _way_on(self, state: str) -> list[_Move]:
        """Where entering a state leads at once. Nowhere, if the system stays in it."""
        if state in self._diagram.choices:
            return self._onward[state]
        if not any(map(self._leads_out, self._onward[state])):
            return []
        if self._moves[state] or state in self._composites:
            raise self._diagram.error(
                self._diagram.lines[self._onward[state][0].arrow],
                f"the arrow from {state!r} to [*] has no input, so nothing says when it is taken",
                "Add ' : input / output' to it.",
            )
        return self._onward[state]

    def _leads_out(self, move: _Move) -> bool:
        """Whether a move, and those that follow it at once, do more than end composite states."""
        return any(each.target not in self._ends for each in self._chain(move))

    def _chain(self, move: _Move) -> list[_Move]:
        chain, seen = [move], set()
        for each in chain:
            if each.target in self._ends and each.target not in seen:
                seen.add(each.target)
                chain += self._onward[each.target]
        return chain

    def _refuse_lost_parts(self) -> None:
        diagram = self._diagram
        for state, line in diagram.choices.items():
            if state not in self._passed:
                raise diagram.error(line, f"no arrow leaves the choice {state!r} for a state")
        for state in diagram.outputs:
            if state in self._composites or state in self._passed:
                raise diagram.error(
                    diagram.declared[state],
                    f"{state!r} has an output, but the system only passes through it",
                    "Put the output on the arrows that enter it.",
                )

    def _around(self, state: str) -> list[str]:
        """The state, and the composite states that hold it, from the inside out."""
        states = [state]
        while states[-1] in self._parents:
            states.append(self._parents[states[-1]])
        return states

    def _leaving(self, state: str) -> Iterator[_Move]:
        """A state's own moves, and those of the states around it on inputs that are left."""
        taken: set[str] = set()
        for holder in self._around(state):
            # A choice adds its guards to an input, so it counts both as drawn and as settled.
            drawn = [move for move in self._moves[holder] if move.step.input not in taken]
            moves = [each for move in drawn for each in self._settled(move, ())]
            yield from (move for move in moves if move.step.input not in taken)
            taken.update(move.step.input for move in (*drawn, *moves) if move.step.input)

    def _settled(self, move: _Move, way: tuple[str, ...]) -> Iterator[_Move]:
        """A move carried on to each simple state in which it can end."""
        diagram, state = self._diagram, move.target
        line = diagram.lines[move.arrow] if diagram.lines else 0
        self._count(way, Location(diagram.file, line))
        if state in way:
            raise diagram.error(line, f"arrows with no input lead from {state!r} back to it")
        if state in self._composites:
            if state not in diagram.starts:
                raise diagram.error(
                    diagram.declared[state],
                    f"the composite state {state!r} is entered, but has no initial state",
                    "Add '[*] --> STATE' inside it.",
                )
            yield from self._settled(move._replace(target=diagram.starts[state][0]), (*way, state))
        elif state in self._passed:
            for step, target, _ in self._passed[state]:
                further = _Move(_joined(move.step, step), target, move.arrow)
                yield from self._settled(further, (*way, state))
        else:
            yield move

    def _count(self, way: tuple[str, ...], where: Location) -> None:
        if len(way) > MAX_DEPTH:
            raise too_deep(where)
        self._made += 1
        if self._made > MAX_MOVES:
            message = f"composite states and choices expand past the limit of {MAX_MOVES:,} arrows"
            raise LimitError(message, where=where)

    def _start(self) -> dict[str | None, tuple[str, int]]:
        if None not in self._diagram.starts:
            return {}
        state, line = self._diagram.starts[None]
        first, *others = self._settled(_Move(_NO_STEP, state, 0), ())
        if others or first.step.input:
            message = "the arrow from [*] leads to a choice"
            raise self._diagram.error(line, message, "A model has one initial state.")
        return {None: (first.target, line)}

    def _final(self, states: list[str]) -> dict[str, int]:
        """In a final composite state, a test may end where it is done; with no end, anywhere."""
        marked = {
            end_of(state) if end_of(state) in self._ends else state: line
            for state, line in self._marked.items()
        }
        final = {}
        for state in states:
            holders = self._around(state)
            ends = [
                each.target
                for holder in holders
                for move in self._onward[holder]
                for each in self._chain(move)
            ]
            if lines := [marked[each] for each in (*holders, *ends) if each in marked]:
                final[state] = lines[0]
        return final

    def _drawn_in(self) -> Iterator[str]:
        """Notes on states that are inside only because an arrow written there leads to them."""
        for state, mentions in self._diagram.mentions.items():
            outside = self._moves[state] and all(each.as_target for each in mentions)
            if outside and any(self._moves[each] for each in self._around(state)[1:]):
                yield (
                    f"{state!r} is named inside {self._parents[state]!r}, so it is part of it and "
                    "takes its arrows too. If it is not, write the arrows into it outside the { }."
                )

    def _details(self, rows: list[tuple[str, _Move]]) -> Iterator[tuple[int, dict[str, str]]]:
        copies = Counter(move.arrow for _, move in rows)
        for row, (source, move) in enumerate(rows):
            if details := self._diagram.details.get(move.arrow):
                shared = "id" in details and copies[move.arrow] > 1
                yield row, details | ({"id": f"{details['id']}@{source}"} if shared else {})


def _joined(first: Label, then: Label) -> Label:
    """One step for two arrows in a row. A second input is a guard on the first."""
    guard = then.input if then.input.startswith("[") else f"[{then.input}]"
    symbol = f"{first.input} {guard}" if first.input and then.input else first.input or then.input
    outputs = [output for output in (first.output, then.output) if output]
    replies = ", ".join(output for output in outputs if output != QUIET)
    return Label(symbol, replies or (QUIET if outputs else None))


def _parents(diagram: StateDiagram) -> dict[str, str]:
    """As Mermaid draws it, a state belongs to the composite state inside which it is named."""
    parents = {}
    for state, mentions in diagram.mentions.items():
        if state in diagram.choices:
            continue
        claims = [each for each in mentions if not each.as_target] or mentions
        home = max(claims, key=lambda each: len(each.inside)).inside
        for other in (each for each in claims if each.inside != home[: len(each.inside)]):
            raise diagram.error(
                other.line,
                f"the state {state!r} is in both {home[-1]!r} and {other.inside[-1]!r}",
                "Mermaid draws one state for a name. If there are two, give each its own.",
            )
        parents[state] = home[-1]
    for state in parents:
        holders = [parents[state]]
        while holders[-1] in parents:
            line = diagram.mentions[holders[-1]][0].line
            if holders[-1] in holders[:-1]:
                raise diagram.error(
                    line,
                    f"the states {holders[-1]!r} and {holders[-2]!r} are each inside the other",
                    "Write the arrows between them outside both.",
                )
            if len(holders) > MAX_DEPTH:
                raise too_deep(Location(diagram.file, line))
            holders.append(parents[holders[-1]])
    return parents
