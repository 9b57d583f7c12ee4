"""A model with data and one of its faults run side by side, as one model to search for a kill."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from statewalk.algorithms.smt import Solver
from statewalk.model.data_model import DataModel
from statewalk.model.effects import Effect, Rule, Variable
from statewalk.model.errors import LimitError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import simplified, substituted
from statewalk.model.expressions.linear import kind_of
from statewalk.model.expressions.tree import (
    FALSE,
    TRUE,
    Expression,
    Name,
    all_of,
    any_of,
    conjuncts,
    names_in,
    negated,
)
from statewalk.model.machine import ANY_OUTPUT, Machine
from statewalk.model.replies import Capture
from statewalk.mutation.data_faults import DataFault

_IN_STEP, _CAUGHT = -1, -2
_SOLVER_LIMIT = 20_000

Live: TypeAlias = Sequence[Collection[str]]
"""For each state, the variables that a guard or an output may yet depend on."""


@dataclass(frozen=True, eq=False, repr=False)
class SideBySide(DataModel):
    """Its transitions `catching` are those on which the fault shows."""

    given_effects: tuple[Effect, ...] = ()
    catching: tuple[int, ...] = ()
    originals: tuple[int, ...] = ()
    """For each of its transitions, the one that the model takes."""

    @property
    def effects(self) -> tuple[Effect, ...]:
        return self.given_effects


class _Pair(NamedTuple):
    state: int
    other: int
    """The faulty system's state, `_IN_STEP` while it is just like the model, or `_CAUGHT`."""


class _PairEdge(NamedTuple):
    source: _Pair
    transition: int
    condition: Expression
    target: _Pair
    twin_updates: dict[str, Expression]


class Conditions:
    """Tells the conditions on a step of both systems that nothing can meet.

    Most pairs of a guard of the model and another of the faulty system are such, and each would
    cost every later search and proof its share.
    """

    def __init__(self, model: DataModel) -> None:
        self._model, self._solver = model, Solver(_SOLVER_LIMIT)
        self._kinds = {
            copy: Domain(variable.domain.kind)
            for name, variable in model.variables.items()
            for copy in (name, f"{name}'")
        }
        self.may_hold = cache(self._may_hold)

    def _may_hold(self, transition: int, condition: Expression) -> bool:
        if condition == FALSE or condition == self._model.effects[transition].condition:
            return condition != FALSE
        domains = self._model.domains(self._model.input_of(transition)) | self._kinds
        with suppress(LimitError):
            return self._solver.may_hold(condition, {x: domains[x] for x in names_in(condition)})
        return True


def side_by_side(
    model: DataModel, fault: DataFault, live: Live, conditions: Conditions
) -> SideBySide:
    builder = _Builder(model, fault, live, conditions)
    edges = builder.edges()
    while builder.split - builder.twins.keys():
        builder.twins |= {name: Name(f"{name}'") for name in sorted(builder.split)}
        edges = builder.edges()
    start = _Pair(model.control.initial, _IN_STEP)
    pairs = {pair: n for n, pair in enumerate(dict.fromkeys([start, *(e.target for e in edges)]))}
    rows = [(pairs[e.source], model.control.input[e.transition], pairs[e.target]) for e in edges]
    source, symbol, target = np.array(rows, dtype=np.int32).reshape(-1, 3).T.copy()
    final = tuple(number for pair, number in pairs.items() if pair.state in model.control.final)
    names, no_outputs = tuple(map(str, pairs)), np.full(len(rows), ANY_OUTPUT, dtype=np.int32)
    twins = {
        twin.name: Variable(
            Domain(model.variables[name].domain.kind), model.variables[name].initial
        )
        for name, twin in builder.twins.items()
    }
    return SideBySide(
        Machine(model.name, names, model.inputs, (), 0, source, symbol, target, no_outputs, final),
        tuple(Rule(edge.condition) for edge in edges),
        {**model.variables, **twins},
        model.parameters,
        given_effects=tuple(
            Effect(e.condition, (), {**model.effects[e.transition].updates, **e.twin_updates}, None)
            for e in edges
        ),
        originals=tuple(edge.transition for edge in edges),
        catching=tuple(
            n for n, e in enumerate(edges) if e.target.other == _CAUGHT != e.source.other
        ),
    )


def departures(
    model: DataModel, fault: DataFault, live: Live, conditions: Conditions
) -> tuple[tuple[int, Expression], ...]:
    """The model's transitions, each with a condition, on which the fault first makes a difference.

    That is a difference in the output, the next state or a variable that is live there.
    """
    start = _Pair(int(model.control.source[fault.transition]), _IN_STEP)
    ways: dict[int, list[Expression]] = {}
    builder = _Builder(model, fault, live, conditions)
    for edge in builder.edges_on(start, model.input_of(fault.transition)):
        if edge.target.other != _IN_STEP and conditions.may_hold(edge.transition, edge.condition):
            given = conjuncts(model.effects[edge.transition].condition)
            more = all_of(part for part in conjuncts(edge.condition) if part not in given)
            ways.setdefault(edge.transition, []).append(more)
    return tuple((transition, any_of(each)) for transition, each in ways.items())


class _Builder:
    """Only the variables that the fault can make differ get a twin, which keeps proofs short."""

    def __init__(
        self, model: DataModel, fault: DataFault, live: Live, conditions: Conditions
    ) -> None:
        self._model, self._fault, self._may_hold = model, fault, conditions.may_hold
        self._live = live if _reads_only_live(model, fault, live) else None
        self.twins: dict[str, Name] = {}
        self.split: set[str] = set()

    def edges(self) -> list[_PairEdge]:
        pairs = [_Pair(self._model.control.initial, _IN_STEP)]
        seen, edges = set(pairs), []
        symbols: dict[int, list[str]] = {}
        for state, symbol in self._model.choices:
            symbols.setdefault(state, []).append(symbol)
        for pair in pairs:
            if pair.other == _CAUGHT and not self._model.control.final:
                continue
            for symbol in symbols.get(pair.state, ()):
                for edge in self.edges_on(pair, symbol):
                    if self._may_hold(edge.transition, edge.condition):
                        edges.append(edge)
                        if edge.target not in seen:
                            seen.add(edge.target)
                            pairs.append(edge.target)
        return edges

    def edges_on(self, pair: _Pair, symbol: str) -> Iterator[_PairEdge]:
        model = self._model
        cell = model.choices[pair.state, symbol]
        faulty = {} if pair.other == _CAUGHT else self._faulty_effects(pair, symbol)
        same_choice = {t: model.effects[t].condition for t in cell} == {
            t: effect.guard for t, effect in faulty.items()
        }
        for transition in cell:
            right, passes = model.effects[transition], []
            for other in [transition] if same_choice else faulty:
                wrong = faulty[other]
                enabled = TRUE if same_choice else wrong.guard
                agree = _agree(right, wrong, model.domains(symbol), surely=model.free_choices)
                if self._may_hold(
                    transition, condition := all_of([right.condition, enabled, agree])
                ):
                    passes.append(all_of([enabled, agree]))
                    yield from self._onward(pair, transition, other, wrong, condition)
            caught = _Pair(int(model.control.target[transition]), _CAUGHT)
            condition = all_of([right.condition, negated(any_of(passes))])
            yield _PairEdge(pair, transition, condition, caught, {})

    def _onward(
        self, pair: _Pair, transition: int, other: int, wrong: Effect, condition: Expression
    ) -> Iterator[_PairEdge]:
        """The model takes `transition` and the faulty system `other`, with the same output."""
        model, in_step = self._model, pair.other == _IN_STEP
        ahead = int(model.control.target[transition])
        there = (
            self._fault.target if other == self._fault.transition else model.control.target[other]
        )
        right = model.effects[transition].updates
        values = {
            name: (
                right.get(name, Name(name)),
                wrong.updates.get(
                    name, Name(name) if in_step else self.twins.get(name, Name(name))
                ),
            )
            for name in {**right, **wrong.updates, **self.twins}
        }
        self.split |= {name for name, (own, twin) in values.items() if own != twin}
        if in_step and there == ahead:
            live = self._live[ahead] if self._live else values
            same = all_of(_equal(*both) for name, both in values.items() if name in live)
            yield _PairEdge(pair, transition, all_of([condition, same]), _Pair(ahead, _IN_STEP), {})
            condition = all_of([condition, negated(same)])
        updates = {twin.name: values[name][1] for name, twin in self.twins.items()}
        yield _PairEdge(pair, transition, condition, _Pair(ahead, int(there)), updates)

    def _faulty_effects(self, pair: _Pair, symbol: str) -> dict[int, Effect]:
        """Over the faulty system's own variables, each guard saying when that one is taken."""
        model, fault, in_step = self._model, self._fault, pair.other == _IN_STEP
        cell = model.choices.get((pair.state if in_step else pair.other, symbol), ())
        twins = {} if in_step else self.twins
        effects = {t: _renamed(fault.effects.get(t, model.effects[t]), twins) for t in cell}
        if fault.kind == "guard" and fault.transition in effects:
            yields = negated(effects[fault.transition].guard)
            for other in effects.keys() - {fault.transition}:
                effects[other] = replace(
                    effects[other], guard=all_of([effects[other].guard, yields])
                )
        return effects


def _reads_only_live(model: DataModel, fault: DataFault, live: Live) -> bool:
    """A fault that skips `x = 0` goes on to read an `x` that is dead in the model."""
    if not (wrong := fault.effects.get(fault.transition)):
        return True
    kept = (wrong.updates.get(name, Name(name)) for name in live[fault.target])
    read = model.variables.keys() & names_in(wrong.condition, *kept, *wrong.shown)
    return read <= set(live[model.control.source[fault.transition]])


def _renamed(effect: Effect, twins: dict[str, Name]) -> Effect:
    if not twins:
        return replace(effect, guard=effect.condition, preconditions=())
    replies = effect.replies and tuple(
        reply._replace(
            fields=tuple(
                field if isinstance(field, Capture | None) else substituted(field, twins)
                for field in reply.fields
            )
        )
        for reply in effect.replies
    )
    updates = {name: substituted(value, twins) for name, value in effect.updates.items()}
    return Effect(substituted(effect.condition, twins), (), updates, replies)


def _equal(left: Expression, right: Expression) -> Expression:
    return TRUE if left == right else simplified("==", left, right)


def _agree(right: Effect, wrong: Effect, domains: dict[str, Domain], *, surely: bool) -> Expression:
    """When one reply could satisfy both, or `surely` does, whatever the faulty system chooses."""
    if right.replies is None or wrong.replies is None:
        return TRUE
    shapes = [[(name, len(fields)) for name, fields in e.replies or ()] for e in (right, wrong)]
    if shapes[0] != shapes[1]:
        return FALSE
    domains |= {f"{name}'": domain for name, domain in domains.items()}
    fixed = [
        (one, other)
        for (_, ones), (_, others) in zip(right.replies, wrong.replies, strict=True)
        for one, other in zip(ones, others, strict=True)
        if not isinstance(one, Capture | None)
    ]
    if surely and any(isinstance(other, Capture | None) for _, other in fixed):
        return FALSE
    return all_of(
        _equal(one, other) if kind_of(one, domains) is kind_of(other, domains) else FALSE
        for one, other in fixed
        if not isinstance(other, Capture | None)
    )
