"""Deciding a property by a breadth-first search of any model, beside the rule's observer."""

import re
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from statewalk.model.errors import LimitError
from statewalk.model.expressions.evaluate import Evaluator, evaluator
from statewalk.model.expressions.tree import Expression
from statewalk.model.outputs import QUIET, fits
from statewalk.model.semantics import Action, Expected, Options, Outcome, Pattern, Semantics
from statewalk.model.times import WAIT
from statewalk.model.words import counted, listed
from statewalk.semantics.candidates import CHOSEN, MANY_ARGUMENTS, TOO_LARGE, Candidates
from statewalk.semantics.novelty import Novelty
from statewalk.semantics.replies import alternatives, chosen_in, covers
from statewalk.semantics.timed.steps import TimedSemantics
from statewalk.validation.properties.names import Names, in_state, reads_the_state
from statewalk.validation.properties.notation import MEMORY, Invariant, Observer, events_of
from statewalk.validation.properties.steps import Wildcard, replies_in

UNFORESEEN = "(any)"
"""Stands for a reply that no rule names, where the model allows any."""
WILDCARDS = "a `*` may fit a value that the model leaves open"
_OPEN_PLACE = re.compile(r"(?<=[( ])[_?]|-|ANY|such_that|about|one_of|unordered|any_order|'\?")


class Trace(NamedTuple):
    actions: Sequence[Action]
    replies: Sequence[str]
    ending: str = ""
    """What holds after the last step, in words."""


class Decision(NamedTuple):
    """`holds` is None where the question stays open."""

    holds: bool | None
    reason: str = ""
    trace: Trace = Trace((), ())
    is_shortest: bool = True
    is_forced: bool = True
    """False if the trace needs the system to choose certain values."""


def replies_to_try(expected: Expected, named: Sequence[Wildcard]) -> Options[str]:
    """Replies that show each way in which the expected one can meet the outputs that are named."""
    replies, whole = [], True
    for each in alternatives(expected, as_text=True):
        if not isinstance(each, Pattern):
            replies += [UNFORESEEN, *(x.text for x in named)] if each is None else [each]
            continue
        replies.append(text := each.text or "")
        head = _OPEN_PLACE.split(text)[0]
        for output in (x for x in named if not x.fits_output(text)):
            parts = (part for part in replies_in(text) if fits(part, output.text))
            own = [text.replace(part, output.text) for part in parts]
            replies += own or [output.text] * covers(each, output.text)
            starts = (x for x in (head, *replies_in(head)) if _may_start_alike(x, output.parts[0]))
            whole &= (
                bool(own)
                or output.is_plain
                or not (next(starts, None) is not None or "), " in text)
            )
    return Options(list(dict.fromkeys(replies)), whole)


def _may_start_alike(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


class _AnyTime(Semantics[Action]):
    """A semantics with timers, in which each that is listed is an action like any other."""

    def __init__(self, untimed: Semantics[Action], inputs: Sequence[str]) -> None:
        self._untimed, self.initial = untimed, untimed.initial
        self._inputs = Candidates(untimed, inputs, MANY_ARGUMENTS)

    def actions(self, at: Any) -> Options[Action]:
        actions, whole = self._inputs.at(at)
        timers = range(len(self._untimed.timers(at)))
        return Options([*actions, *(Action(WAIT, {_TIMER: each}) for each in timers)], whole)

    def step(self, at: Any, action: Action) -> Sequence[Outcome]:
        if _TIMER not in action.args:
            return self._untimed.step(at, action)
        outcomes = self._untimed.expire(at, self._untimed.timers(at)[action.args[_TIMER]])
        return [each._replace(reply=each.reply or QUIET) for each in outcomes]

    def canonical(self, at: Any, *, replies: bool) -> Any:
        return self._untimed.canonical(at, replies=replies)

    def active_states(self, at: Any) -> Collection[str]:
        return self._untimed.active_states(at)

    def values(self, at: Any) -> Sequence[Any]:
        return self._untimed.values(at)


_TIMER = "the timer"
_Trail: TypeAlias = tuple["_Trail", Action, str, int] | None
"""The steps before the last, the last with its reply, and how many they are."""


class Search:
    def __init__(
        self, names: Names, claim: Invariant | Observer, *, at_any_time: bool = False
    ) -> None:
        """`at_any_time` lets each timer of a timed model expire at any moment."""
        semantics = names.semantics
        self._waits = [WAIT] if semantics.timed else None
        if at_any_time and isinstance(semantics, TimedSemantics):
            semantics = _AnyTime(semantics.untimed, names.model.inputs)
        self._names, self._semantics, self._claim = names, semantics, claim
        conditions = [claim.condition] if isinstance(claim, Invariant) else claim.conditions
        self._has_conditions = bool(conditions)
        self._by_state = any(map(reads_the_state, conditions))
        self._gaps: dict[str, None] = {}
        self._compiled = cache(self._compile)
        self._effects: dict[Hashable, list[tuple[str, Evaluator, Evaluator]]] = {}

    def run(
        self, most_arguments: int, most_work: float, most_depth: float, *, novel: bool = False
    ) -> Decision:
        """With `novel`, it goes only to where some variable has a new value or size."""
        candidates = Candidates(self._semantics, self._names.model.inputs, most_arguments)

        def actions(at: Any, _: int) -> Sequence[Action]:
            own, whole = candidates.at(at)
            if not whole:
                self._gaps[candidates.gap] = None
            return own

        self._gaps, self._effects = {}, {}
        return self._run(actions, most_work, most_depth, Novelty() if novel else None)

    def along(self, actions: Sequence[Action]) -> Decision:
        """Whether just these actions can break the claim."""
        found = self._run(lambda _, done: actions[done : done + 1], None, len(actions), None)
        return found if found.holds is False else Decision(None)

    def _run(
        self,
        actions: Callable[[Any, int], Sequence[Action]],
        most_work: float | None,
        most_depth: float,
        novelty: Novelty | None,
    ) -> Decision:
        semantics, work, depth = self._semantics, 0, 0
        if self._is_broken_in(start := self._kept(semantics.initial)):
            return self._violation(None, start)
        queue, seen = deque[tuple[Any, int, _Trail]]([(start, 0, None)]), {(start, 0, 0)}
        while queue and (most_work is None or work < most_work):
            if (depth := queue[0][2][3] if queue[0][2] else 0) >= most_depth:
                break
            at, memory, trail = queue.popleft()
            work += semantics.work(at) * len(own := actions(at, depth))
            for action in own:
                for after, reply, is_broken, kept in self._steps(at, memory, action):
                    # A given path may come back to a node, with other actions still to come.
                    node = after, kept, depth + 1 if most_work is None else 0
                    if not is_broken and node in seen:
                        continue
                    longer = trail, action, reply, depth + 1
                    if is_broken or self._is_broken_in(after):
                        found = self._violation(longer, after)
                        return found._replace(is_shortest=not depth or not (novelty or self._gaps))
                    seen.add(node)
                    if not novelty or novelty.is_new(semantics, after, kept):
                        queue.append((after, kept, longer))
        size = counted(len({node[0] for node in seen}), "configuration")
        gaps = listed(list(self._gaps))
        if queue:
            reason = f"no trace of up to {counted(depth, 'step')} was found to break it, in {size}"
            return Decision(None, reason + f", and {gaps}" * bool(gaps))
        if gaps or novelty:
            return Decision(None, f"no trace through {size} breaks it, but {gaps}")
        return Decision(True, f"by a search of all {size}".replace("all 1 ", "its 1 "))

    def _steps(self, at: Any, memory: int, action: Action) -> Iterator[tuple[Any, str, bool, int]]:
        semantics = self._semantics
        try:
            outcomes = semantics.step(at, action)
            row: Sequence[Any] = (memory,)
            if outcomes and self._has_conditions:
                args = (self._names.data and self._names.data.stand_ins_by_text) or {}
                given = map(action.args.get, self._names.parameters(action.input))
                row = (memory, *self._values(at), *(args.get(x, x) for x in given))
            active = tuple(semantics.active_states(at)) if self._by_state else ()
            for after, expected, _ in outcomes:
                if (effects := self._effects.get(key := (action.input, expected, active))) is None:
                    effects = self._effects[key] = list(self._effects_of(*key))
                if not isinstance(expected, str) and chosen_in(expected):
                    self._gaps[CHOSEN] = None
                for reply, breaks, remembers in effects:
                    yield self._kept(after), reply, breaks(row), remembers(row)
        except LimitError:
            self._gaps[TOO_LARGE] = None

    def _effects_of(
        self, symbol: str, expected: Expected, active: tuple[str, ...]
    ) -> Iterator[tuple[str, Evaluator, Evaluator]]:
        claim = self._claim
        replies, whole = replies_to_try(
            expected, () if isinstance(claim, Invariant) else claim.outputs
        )
        if not whole:
            self._gaps[WILDCARDS] = None
        for reply in replies:
            if isinstance(claim, Invariant):
                yield reply, lambda _: False, lambda _: 0
            else:
                breaks, memory = claim.effect(events_of(symbol, reply, self._waits))
                compiled = self._compiled
                yield reply, compiled(breaks, active, symbol), compiled(memory, active, symbol)

    def _compile(self, value: Expression, active: tuple[str, ...], symbol: str | None) -> Evaluator:
        names = [MEMORY.name, *self._names.variables, *self._names.parameters(symbol)]
        return evaluator(in_state(value, active), {name: at for at, name in enumerate(names)})

    def _kept(self, at: Any) -> Any:
        """A condition may read a variable that no longer matters to the model."""
        return at if self._has_conditions else self._semantics.canonical(at, replies=True)

    def _values(self, at: Any) -> Collection[Any]:
        count = len(self._names.variables)
        return self._semantics.values(at)[:count] if count else ()

    def _is_broken_in(self, at: Any) -> bool:
        if not isinstance(self._claim, Invariant):
            return False
        active = tuple(self._semantics.active_states(at)) if self._by_state else ()
        return not self._compiled(self._claim.condition, active, None)((0, *self._values(at)))

    def _violation(self, trail: _Trail, at: Any) -> Decision:
        actions, replies = [], []
        while trail:
            trail, action, reply, _ = trail
            actions.append(action)
            replies.append(reply)
        ending = whereabouts(self._semantics, at) if isinstance(self._claim, Invariant) else ""
        return Decision(False, trace=Trace(actions[::-1], replies[::-1], ending))


def whereabouts(semantics: Semantics[Action], at: Any) -> str:
    values = [" = ".join(each) for each in semantics.variables(at).items()]
    with_values = f" with {listed(values, most=12)}" * bool(values)
    return f"the model is then in state {semantics.state(at)!r}{with_values}"
