"""A machine with variables, parameters, guards and updates."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

from statewalk.model.captures import Captures, captured_by, choice_of, with_free_choices
from statewalk.model.diagram import Diagram
from statewalk.model.effects import Effect, Rule, Variable, effect_of
from statewalk.model.errors import Location, OptionError, StatewalkError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.scope import Scope
from statewalk.model.expressions.text import assignments_text, text_of
from statewalk.model.expressions.tree import FALSE, TRUE, any_of, negated
from statewalk.model.kinds import ExtendedModel
from statewalk.model.machine import Machine
from statewalk.model.replies import Capture, Reply, parse_replies
from statewalk.model.words import listed


class _Checked(NamedTuple):
    effects: tuple[Effect, ...]
    captures: Captures
    errors: tuple[StatewalkError, ...]


@dataclass(frozen=True, eq=False, repr=False)
class DataModel(ExtendedModel):
    """A control graph, and for each of its transitions a rule over the data.

    The graph's outputs are as written, such as `cash(amount)`. Names and types are checked on
    first use, so that `check` can list every mistake: see `errors`.
    """

    control: Machine
    rules: tuple[Rule, ...]
    variables: Mapping[str, Variable] = field(default_factory=dict)
    parameters: Mapping[str, Mapping[str, Domain]] = field(default_factory=dict)
    """By input, for those inputs that have any."""
    constants: Mapping[str, Value] = field(default_factory=dict)
    features: tuple[str, ...] = ()
    diagram: Diagram | None = None
    plain_outputs: bool = False
    """Outputs are only names, even those with brackets."""
    free_choices: bool = False
    """Captures take their values from parameters, not stand-ins: see `with_free_choices`."""

    def __repr__(self) -> str:
        return (
            f"<DataModel {self.name!r}: {len(self.states)} states, "
            f"{len(self.variables)} variables, {self.transition_count} transitions>"
        )

    def with_control(self, control: Machine) -> "DataModel":
        return replace(self, control=control)

    def input_of(self, transition: int) -> str:
        return self.inputs[int(self.control.input[transition])]

    def parameters_of(self, transition: int) -> Mapping[str, Domain]:
        return self.parameters.get(self.input_of(transition), {})

    def describe(self, transition: int) -> str:
        """A transition in the model's own words: `menu --pay [amount > 9]/denied--> menu`."""
        guard = self.rules[transition].guard
        return self.control.describe(transition, guard="" if guard == TRUE else text_of(guard))

    def transition_id(self, transition: int) -> str:
        return self.control.ids.get(transition) or self.describe(transition)

    def rule_texts(self, transition: int) -> tuple[str, str]:
        rule = self.rules[transition]
        guard = "otherwise" if rule.otherwise else "" if rule.guard == TRUE else text_of(rule.guard)
        return guard, assignments_text(rule.assignments)

    def for_product(self, selected: Collection[str]) -> "DataModel":
        """The model with the selected features true, and its other features false."""
        fixed = {feature: feature in selected for feature in self.features}
        return replace(self, constants={**self.constants, **fixed}, features=())

    def with_features_free(self) -> "DataModel":
        """The model of all products at once, each feature a variable that is never assigned."""
        free = dict.fromkeys(self.features, Variable(Domain(bool), True))
        return replace(self, variables={**self.variables, **free}, features=())

    def with_free_choices(self) -> "DataModel":
        """The model that proofs are about, in which the system may choose any value.

        Each value that an input can capture is one more parameter of it, after its own.
        """
        parameters = {symbol: dict(own) for symbol, own in self.parameters.items()}
        for transition, effect in enumerate(self.effects):
            for name in captured_by(effect):
                own = parameters.setdefault(self.input_of(transition), {})
                own[choice_of(name)] = self.variables[name].domain
        return replace(self, parameters=parameters, free_choices=True)

    @property
    def errors(self) -> tuple[StatewalkError, ...]:
        """Unknown names and type errors: the first of each transition that has any."""
        return (self.with_features_free() if self.features else self)._checked.errors

    @property
    def effects(self) -> tuple[Effect, ...]:
        """What each transition does. Raises the first of `errors`, if there are any."""
        if self.errors:
            raise self.errors[0]
        if self.features:
            raise OptionError(
                f"this model reads features ({listed(self.features)})",
                where=Location(self.origin.file),
                hint="Choose a product with --product.",
            )
        return self._checked.effects

    @property
    def stand_ins(self) -> Mapping[Value, str]:
        """The values that stand for captured ones, and how suites write each."""
        return {} if self.free_choices else self._checked.captures.texts

    @cached_property
    def stand_ins_by_text(self) -> Mapping[Any, Value]:
        return {text: value for value, text in self.stand_ins.items()}

    @property
    def opaque(self) -> Collection[str]:
        """The variables and parameters that can hold a captured value."""
        return self._checked.captures.holders

    @cached_property
    def needs_following(self) -> bool:
        """Whether some output ignores or captures a value, so text alone cannot judge it."""
        if self.control.has_any_order:
            return True
        replies = (reply for effect in self.effects for reply in effect.replies or ())
        return any(part is None or isinstance(part, Capture) for r in replies for part in r.fields)

    @cached_property
    def choices(self) -> Mapping[tuple[int, str], list[int]]:
        """The transitions for each state and input that has any."""
        choices: dict[tuple[int, str], list[int]] = {}
        for transition, state in enumerate(self.control.source.tolist()):
            choices.setdefault((state, self.input_of(transition)), []).append(transition)
        return choices

    def domains(self, symbol: str | None = None) -> dict[str, Domain]:
        """The types of the variables, and of an input's parameters."""
        variables = {name: variable.domain for name, variable in self.variables.items()}
        return {**variables, **self.parameters.get(symbol or "", {})}

    def scope(self, symbol: str | None = None) -> Scope:
        return Scope(self.domains(symbol), self.constants)

    @cached_property
    def digest(self) -> str:
        """A hash of the behaviour as written, whatever the order of the transitions."""
        rules = [
            f"{self.describe(transition)} {assignments_text(rule.assignments)}"
            for transition, rule in enumerate(self.rules)
        ]
        types = {symbol: self.domains(symbol) for symbol in ("", *self.parameters)}
        starts = {name: variable.initial for name, variable in self.variables.items()}
        content = [self.control.digest, sorted(rules), types, starts, dict(self.constants)]
        text = json.dumps(content, sort_keys=True, default=str)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    @cached_property
    def _checked(self) -> _Checked:
        errors: dict[str, StatewalkError] = {}

        @contextmanager
        def noting(transition: int) -> Iterator[None]:
            try:
                yield
            except StatewalkError as error:
                error.where = self.origin.of_transition(transition)
                if not error.where.line:
                    error.message = f"{self.transition_id(transition)}: {error.message}"
                errors.setdefault(str(error), error)

        scope = cache(self.scope)
        effects = [Effect(FALSE, (), {}, None)] * len(self.rules)
        known: dict[tuple[Rule, str, str | None], Effect] = {}
        for transition, rule in enumerate(self.rules):
            symbol, output = self.input_of(transition), self.control.output_of(transition)
            key = rule, symbol if symbol in self.parameters else "", output
            if effect := known.get(key):
                effects[transition] = effect
                continue
            with noting(transition):
                effect = effect_of(rule, self._replies(output), self.variables, scope(key[1]))
                effects[transition] = known[key] = effect
        captures = Captures(effects, self.variables)
        for (_, symbol), transitions in self.choices.items():
            for transition in transitions:
                if not self.rules[transition].otherwise and not captures.texts:
                    continue
                with noting(transition):
                    if self.rules[transition].otherwise:
                        others = any_of(effects[t].guard for t in transitions if t != transition)
                        effects[transition] = replace(effects[transition], guard=negated(others))
                    if self.free_choices:
                        effects[transition] = with_free_choices(effects[transition])
                    elif captures.texts:
                        domains = self.domains(symbol)
                        effects[transition] = captures.applied(effects[transition], domains)
        return _Checked(tuple(effects), captures, tuple(errors.values()))

    def _replies(self, output: str | None) -> tuple[Reply, ...] | None:
        if output is None:
            return None
        return (Reply(output),) if self.plain_outputs else parse_replies(output)


def with_no_data(machine: Machine) -> DataModel:
    """A plain machine, for code written for models with data."""
    return DataModel(machine, (Rule(),) * machine.transition_count, plain_outputs=True)
