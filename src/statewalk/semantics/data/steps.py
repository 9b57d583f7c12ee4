"""Running a model with data on concrete values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from statewalk.model.captures import captured_by
from statewalk.model.data_model import DataModel
from statewalk.model.effects import Effect
from statewalk.model.errors import LimitError, Location, ModelError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import Evaluator, evaluator
from statewalk.model.expressions.operators import Value
from statewalk.model.outputs import has_lookalikes, in_any_order, output_name, with_values
from statewalk.model.replies import Capture
from statewalk.model.semantics import (
    Action,
    Args,
    Chosen,
    Expected,
    Options,
    Outcome,
    Semantics,
    written,
)
from statewalk.semantics.any_order import AnyOrder
from statewalk.semantics.data.patterns import Captured, Changes, Part, Replies
from statewalk.semantics.data.slicing import Firing, sliced

if TYPE_CHECKING:
    from statewalk.semantics.data.sliced import SlicedSemantics

MAX_ACTIONS = 5_000


class Configuration(NamedTuple):
    """A state, and the variables' values in the order that the model declares them."""

    state: int
    values: tuple[Any, ...]


class _Compiled(NamedTuple):
    enabled: Evaluator
    updates: list[tuple[int, Evaluator]]
    replies: list[tuple[str, list[Any]]]
    """Empty where the reply is `fixed`."""
    fixed: Expected
    is_open: bool
    """Some value is ignored or captured, or the order is free."""
    any_order: bool
    target: int
    fired: tuple[int]


class DataSemantics(Semantics[Action]):
    """A configuration holds a stand-in for a captured value, until a reply gives the real one."""

    def __init__(self, model: DataModel) -> None:
        self.model = model
        self._effects = model.effects
        self._replaced: Mapping[int, Effect] = {}
        self._compiled: dict[int, _Compiled] = {}
        self._slots = {name: slot for slot, name in enumerate(model.variables)}
        self._names, self._stand_ins = model.stand_ins, model.stand_ins_by_text
        starts = tuple(variable.initial for variable in model.variables.values())
        self.initial = Configuration(model.control.initial, starts)
        self.exact = has_lookalikes(model.control.outputs)
        self.judged_by_text = not (model.needs_following or self.exact)

    def with_effects(self, effects: Mapping[int, Effect]) -> Self:
        """The semantics of the model in which some transitions do something else."""
        other = copy(self)
        other._replaced, other._compiled = effects, {}
        return other

    def step(self, at: Configuration, action: Action) -> list[Outcome]:
        """What each enabled transition does. None is enabled by arguments outside their types."""
        if (args := self.arguments(action)) is None:
            return []
        row, outcomes = at.values + args, []
        for transition in self.model.choices.get((at.state, action.input), ()):
            try:
                compiled = self._compiled.get(transition) or self._compile(transition)
                if compiled.enabled(row):
                    outcomes.append(self._taken(compiled, row))
            except LimitError as error:
                error.where = self.model.origin.of_transition(transition)
                raise
        return outcomes

    def actions(self, at: Configuration) -> Options[Action]:
        """For each transition, arguments on and beside the comparisons that decide the path."""
        firings, whole = self._sliced.actions(self._in_slice(at))
        distinct = {(self.model.input_of(each.transition), each.args): each for each in firings}
        return Options(list(map(self.action, distinct.values())), whole)

    def may_end(self, at: Configuration) -> bool:
        return not self.model.control.final or at.state in self.model.control.final

    def action(self, firing: Firing) -> Action:
        """The input and the arguments that take a transition, as a suite writes them."""
        names, values = self.model.parameters_of(firing.transition), firing.args
        args = {name: self._names.get(x, x) for name, x in zip(names, values, strict=True)}
        return Action(self.model.input_of(firing.transition), args)

    def arguments(self, action: Action) -> tuple[Any, ...] | None:
        """An action's values in the order of its parameters, or None if they do not fit those."""
        parameters, given = self.domains(action.input), action.args
        if len(given) != len(parameters):
            return None
        values = []
        for name, domain in parameters.items():
            value = given.get(name)
            if self._stand_ins and isinstance(value, str):
                value = self._stand_ins.get(value, value)
            if (value.value if isinstance(value, Chosen) else value) not in domain:
                return None
            values.append(value)
        return tuple(values)

    def value(self, at: Configuration, variable: str) -> Value:
        value: Value = at.values[self._slots[variable]]
        return value

    def state(self, at: Configuration) -> str:
        return self.model.states[at.state]

    def variables(self, at: Configuration, *, live: bool = False) -> dict[str, str]:
        return {
            name: self._text(value) or repr(value)
            for name, value in zip(self.model.variables, at.values, strict=True)
            if not live or name in self._live_for_replies[at.state]
        }

    def values(self, at: Configuration) -> tuple[Any, ...]:
        return at.values

    def bound(self, at: Configuration, values: Args) -> Configuration:
        real = {each.stand_in: each for each in values.values()}
        return Configuration(at.state, tuple(real.get(value, value) for value in at.values))

    def canonical(self, at: Configuration, *, replies: bool) -> Configuration:
        live = (self._live_for_replies if replies else self._sliced.system.live)[at.state]
        values = zip(self._slots, at.values, self.initial.values, strict=True)
        kept = [value if name in live else start for name, value, start in values]
        if self._names:
            kept = [value.stand_in if isinstance(value, Chosen) else value for value in kept]
        return Configuration(at.state, tuple(kept))

    def domains(self, symbol: str) -> Mapping[str, Domain]:
        return self.model.parameters.get(symbol, {})

    def boundaries(self, at: Configuration, symbol: str, fired: tuple[int, ...]) -> list[Args]:
        firings = self._sliced.boundaries_of(self._in_slice(at), fired[0])
        return [self.action(each).args for each in firings]

    def alphabet(self) -> Sequence[Action]:
        model = self.model
        return list(every_action(model.inputs, model.parameters, Location(model.origin.file)))

    def table_output(self, outcome: Outcome) -> str | None:
        (transition,) = outcome.fired
        for variable in captured_by(self._effects[transition]) if self._names else ():
            raise ModelError(
                f"the system chooses the value of {variable!r}",
                where=self.model.origin.of_transition(transition),
            )
        is_vague = transition in self._vague or isinstance(outcome.reply, AnyOrder)
        return None if is_vague else written(outcome.reply)

    @cached_property
    def _sliced(self) -> "SlicedSemantics":
        from statewalk.semantics.data.sliced import SlicedSemantics

        return SlicedSemantics(sliced(self.model))

    def _in_slice(self, at: Configuration) -> tuple[int, tuple[Any, ...]]:
        kept = map(self._slots.__getitem__, self._sliced.system.variables)
        return at.state, tuple(map(at.values.__getitem__, kept))

    @cached_property
    def _live_for_replies(self) -> Sequence[frozenset[str]]:
        shown = ((n, value) for n, effect in enumerate(self._effects) for value in effect.shown)
        return sliced(self.model, shown).live

    @cached_property
    def _vague(self) -> set[int]:
        """Transitions that ignore a value where another on that input could give the same text."""
        shapes: dict[tuple[str, tuple[str, ...]], dict[int, tuple[bool, ...]]] = {}
        for transition, effect in enumerate(self._effects):
            replies = effect.replies or ()
            ignored = tuple(value is None for reply in replies for value in reply.fields)
            names = tuple(reply.name for reply in replies)
            shapes.setdefault((self.model.input_of(transition), names), {})[transition] = ignored
        clashing = (alike for alike in shapes.values() if len(set(alike.values())) > 1)
        return {transition for alike in clashing for transition in alike if any(alike[transition])}

    def _taken(self, compiled: _Compiled, row: tuple[Any, ...]) -> Outcome:
        values = list(row[: len(self._slots)])
        for slot, update in compiled.updates:
            values[slot] = update(row)
        reply = compiled.fixed
        if compiled.is_open:
            part = partial(self._part, row, values)
            parts = tuple((n, tuple(map(part, each))) for n, each in compiled.replies)
            reply = Replies(parts)
            if compiled.any_order:
                reply = AnyOrder(tuple(Replies((each,)) for each in parts))
        elif compiled.replies:
            text = self._text
            reply = ", ".join(
                [with_values(n, [text(f(row)) for f in each]) for n, each in compiled.replies]
            )
        return Outcome(Configuration(compiled.target, tuple(values)), reply, compiled.fired)

    def _part(
        self, row: tuple[Any, ...], after: list[Any], field: Evaluator | Capture | None
    ) -> Part:
        if isinstance(field, Capture):
            stand_in = after[self._slots[field.variable]]
            return Captured(stand_in, self._names.get(stand_in, ""))
        return None if field is None else self._text(field(row))

    def _text(self, value: Any) -> str:
        value = self._names.get(value, value)
        return str(value) if type(value) is int else output_name(value)

    def _compile(self, transition: int) -> _Compiled:
        effect = self._replaced.get(transition) or self._effects[transition]
        names = self.model.domains(self.model.input_of(transition))
        slots = {name: slot for slot, name in enumerate(names)}
        replies = [
            (name, [f if isinstance(f, Capture | None) else evaluator(f, slots) for f in fields])
            for name, fields in effect.replies or ()
        ]
        fields = [field for _, own in replies for field in own]
        any_order = bool(in_any_order(self.model.control.output_of(transition) or ""))
        if any_order and self.model.plain_outputs:
            replies = [(each, []) for name, _ in replies for each in in_any_order(name)]
        compiled = self._compiled[transition] = _Compiled(
            evaluator(effect.condition, slots),
            [(slots[name], evaluator(value, slots)) for name, value in effect.updates.items()],
            replies if fields or any_order else [],
            self._fixed_reply(effect),
            any_order or not all(map(callable, fields)),
            any_order,
            int(self.model.control.target[transition]),
            (transition,),
        )
        return compiled

    def _fixed_reply(self, effect: Effect) -> Expected:
        return None if effect.replies is None else ", ".join(each.name for each in effect.replies)


class DiagramSemantics(DataSemantics):
    """A GraphWalker diagram, whose test code may set its variables."""

    _changes = Changes()

    def bound(self, at: Configuration, values: Args) -> Configuration:
        before = zip(self.model.variables, at.values, strict=True)
        return Configuration(at.state, tuple(values.get(name, value) for name, value in before))

    def _fixed_reply(self, effect: Effect) -> Expected:
        return self._changes


def every_action(
    inputs: Iterable[str], types: Mapping[str, Mapping[str, Domain]], where: Location
) -> Iterator[Action]:
    total = 0
    for symbol in inputs:
        parameters = types.get(symbol, {})
        for name, domain in parameters.items():
            if domain.size is None:
                raise ModelError(
                    f"the parameter {name!r} of {symbol!r} has no end of values",
                    where=where,
                    hint="Give it a short range or a list of choices.",
                )
        count = prod(domain.size or 0 for domain in parameters.values())
        if (total := total + count) > MAX_ACTIONS:
            raise LimitError(
                f"{symbol!r} has {count:,} combinations of arguments, and the limit for all "
                f"inputs together is {MAX_ACTIONS:,}",
                where=where,
                hint="Give its parameters shorter ranges, or lists of the values that matter.",
            )
        for values in product(*(domain.values for domain in parameters.values())):
            yield Action(symbol, dict(zip(parameters, values, strict=True)))
