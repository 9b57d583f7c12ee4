"""The part of `ModelBuilder` that collects variables, parameters, guards and updates."""

import keyword
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from statewalk.model.data_model import DataModel
from statewalk.model.effects import Rule, Variable
from statewalk.model.errors import Location, ModelError, errors_at
from statewalk.model.expressions.domains import Domain, DomainLike, domain_of
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.parse import parse_assignments, parse_expression
from statewalk.model.expressions.text import value_text
from statewalk.model.expressions.tree import TRUE, all_of, negated
from statewalk.model.machine import Machine
from statewalk.model.rows import OTHERWISE


class DataParts:
    def __init__(self, file: str | None) -> None:
        self._file = file
        self._variables: dict[str, Variable] = {}
        self._constants: dict[str, Value] = {}
        self._features: list[str] = []
        self._parameters: dict[str, dict[str, Domain]] = {}
        self._input_lines: dict[str, int] = {}
        self._rules: dict[int, Rule] = {}
        self._declared: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._declared or self._parameters or self._rules)

    @property
    def rules(self) -> list[int]:
        """The numbers of the rules that have a guard or an update."""
        return list(self._rules)

    @property
    def guarded(self) -> list[int]:
        return [number for number, rule in self._rules.items() if rule.guard != TRUE]

    def variable(
        self, name: str, initial: Value | None, type_: DomainLike | None, line: int
    ) -> None:
        with self._at(line):
            self._declare(name, "a variable")
            if type_ is None and initial is None:
                raise ModelError(f"the variable {name!r} has neither an initial value nor a type")
            domain = domain_of(type(initial).__name__ if type_ is None else type_)
            if initial is not None and initial not in domain:
                raise ModelError(
                    f"{name!r} starts at {value_text(initial)}, which is outside its type, {domain}"
                )
            self._variables[name] = Variable(
                domain, domain.simplest if initial is None else initial
            )

    def constant(self, name: str, value: Value, line: int) -> None:
        with self._at(line):
            self._declare(name, "a constant")
            domain_of(type(value).__name__)
            self._constants[name] = value

    def feature(self, name: str, line: int) -> None:
        with self._at(line):
            self._declare(name, "a feature")
            self._features.append(name)

    def parameters(self, symbol: str, types: Mapping[str, DomainLike], line: int) -> None:
        with self._at(line):
            for name, declared in types.items():
                _refuse_unusable(name, "a parameter")
                self._parameters.setdefault(symbol, {})[name] = domain_of(declared)
                self._input_lines[symbol] = line

    def parameters_of(self, symbol: str) -> Mapping[str, Domain]:
        return self._parameters.get(symbol, {})

    def rule(self, number: int, when: str | None, do: str | Iterable[str], line: int) -> None:
        if when is None and not do:
            return
        with self._at(line):
            if callable(when) or callable(do):
                hint = 'The solver must read them: write when="count < 3" and do="count += 1".'
                raise ModelError("`when` and `do` are text, not functions", hint=hint)
            guard = TRUE if when is None else parse_expression(when)
            texts = [do] if isinstance(do, str) else do
            assignments = tuple(each for text in texts for each in parse_assignments(text))
            self._rules[number] = Rule(guard, assignments)

    def model(self, control: Machine, numbers: Sequence[int], wildcards: set[int]) -> DataModel:
        """The model of a control graph, given the rule that each transition comes from."""
        self._refuse_hidden_names()
        plain, otherwise = Rule(), Rule(otherwise=True)
        rules = [otherwise if n == OTHERWISE else self._rules.get(n, plain) for n in numbers]
        model = DataModel(
            control,
            tuple(rules),
            self._variables,
            self._parameters,
            self._constants,
            tuple(self._features),
        )
        for transitions in model.choices.values() if wildcards else ():
            wild = [t for t in transitions if numbers[t] in wildcards]
            none_own = [
                negated(rules[t].guard)
                for t in transitions
                if t not in wild and not rules[t].otherwise
            ]
            for transition in wild:
                rule = rules[transition]
                rules[transition] = replace(rule, guard=all_of([*none_own, rule.guard]))
        model = replace(model, rules=tuple(rules))
        # Transitions that differ only in their guards must differ in their ids too.
        described = {t: model.describe(t) for t, rule in enumerate(rules) if rule.guard != TRUE}
        return replace(model, control=replace(control, ids={**described, **control.ids}))

    def _declare(self, name: str, what: str) -> None:
        _refuse_unusable(name, what)
        if name in self._declared:
            raise ModelError(f"{name!r} is already {self._declared[name]}")
        self._declared[name] = what

    def _refuse_hidden_names(self) -> None:
        for symbol, parameters in self._parameters.items():
            for name in sorted(parameters.keys() & self._declared.keys()):
                raise ModelError(
                    f"{name!r} is both a parameter of {symbol!r} and {self._declared[name]}",
                    where=Location(self._file, self._input_lines[symbol] or None),
                    hint="Rename one. To keep a parameter's value, assign it in `do`.",
                )

    def _at(self, line: int) -> AbstractContextManager[None]:
        return errors_at(Location(self._file, line or None))


def _refuse_unusable(name: str, what: str) -> None:
    if not name.isidentifier() or keyword.iskeyword(name) or name.lower() in ("true", "false", "_"):
        raise ModelError(
            f"{name!r} cannot be the name of {what}",
            hint="Use letters, digits and _, and no word of Python's such as `from` or `pass`.",
        )
