"""An expert's statements as constraints on a machine's numbered choices."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from statewalk.analyses.usage.chain import Choices
from statewalk.analyses.usage.fitting.formulas import CONSTANT, Comparison, parse_constraint
from statewalk.model.errors import ModelError, did_you_mean, errors_at
from statewalk.model.machine import Machine
from statewalk.model.usage import Statement, dotted

END = "end"
"""In `P()`: the choice to end the use, in a final state."""

TOLERANCE = 1e-7
_FINEST = 1e-9

_Values = Sequence[complex] | Mapping[int, complex]
_Places = dict[int, list[int]]
"""By state, the choices that a name stands for there."""


class ExpertConstraint(NamedTuple):
    statement: Statement
    comparison: Comparison
    references: Sequence[Sequence[int]]
    """For each `P()`, the choices whose probabilities it adds up."""

    @property
    def linear(self) -> bool:
        return self.comparison.term.linear is not None

    def coefficients(self) -> dict[int, float]:
        """Of a linear constraint, by choice or `CONSTANT`, scaled so that none is above 1."""
        sums: dict[int, float] = defaultdict(float)
        for slot, coefficient in (self.comparison.term.linear or {}).items():
            for choice in (CONSTANT,) if slot == CONSTANT else self.references[slot]:
                sums[choice] += coefficient
        scale = max(abs(each) for choice, each in sums.items() if choice != CONSTANT) or 1
        return {choice: each / scale for choice, each in sums.items()}

    def value(self, probability: _Values) -> complex:
        """The left side less the right; NaN where that is undefined."""
        sums = [sum(complex(probability[each]) for each in some) for some in self.references]
        try:
            return self.comparison.term.value(sums)
        except (ArithmeticError, ValueError):
            return math.nan

    def holds(self, probability: _Values) -> bool:
        value = self.value(probability)
        excess = abs(value) if self.comparison.equal else value.real
        return excess <= TOLERANCE and abs(value.imag) <= TOLERANCE


def _resolvable(constraint: ExpertConstraint) -> ExpertConstraint:
    """The solver would take a finer number for 0, and so rule out what the expert allows."""
    if constraint.linear and any(0 < abs(x) < _FINEST for x in constraint.coefficients().values()):
        raise ModelError(
            f"`{constraint.statement.text}` has a number or ratio below {_FINEST:g}, which is too "
            "fine to fit",
            where=constraint.statement.where,
            hint="Write so small a probability on its transition.",
        )
    return constraint


class ChoiceNames:
    """What `P(name)` can mean: an id, an input, `state.input` or `module.input`."""

    def __init__(self, machine: Machine, choices: Choices) -> None:
        self._machine = machine
        self._states: list[int] = choices.state.tolist()
        self._unused: list[bool] = (choices.given == 0).tolist()

    def constraints(self, statement: Statement) -> Iterator[ExpertConstraint]:
        """An input that several states have makes a constraint in each state that has them all."""
        with errors_at(statement.where):
            names, comparisons = parse_constraint(statement.text)
            places = list(map(self._resolved, names))
            several = [each for each in places if len(each) > 1]
            states = [s for s in several[0] if all(s in p for p in several)] if several else [-1]
            if not states:
                raise ModelError(
                    f"no one state has all the inputs in `{statement.text}`",
                    hint="Name each with its state, as in P(state.input).",
                )
        for state in states:
            references = [each.get(state) or next(iter(each.values())) for each in places]
            for comparison in comparisons:
                yield _resolvable(ExpertConstraint(statement, comparison, references))

    def _resolved(self, name: str) -> _Places:
        if places := self._places.get(name) or self._places.get(dotted(name)):
            return places
        raise ModelError(
            f"P({name}) names no transition",
            hint=did_you_mean(dotted(name), self._places, most_listed=0)
            or "Write a transition's id, an input, or state.input.",
        )

    @cached_property
    def _places(self) -> dict[str, _Places]:
        machine = self._machine
        symbols = [machine.inputs[symbol] for symbol in machine.input.tolist()]
        count, endings = len(symbols), len(self._states) - len(symbols)
        symbols += [f"({END})" if END in machine.inputs else END] * endings
        # Later tables win, so an input means the states where it is used, if there are any.
        tables = [defaultdict[str, _Places](lambda: defaultdict(list)) for _ in range(4)]
        unused, used, by_state, by_id = tables
        for choice, (state, symbol) in enumerate(zip(self._states, symbols, strict=True)):
            state_name, by_input = machine.states[state], unused if self._unused[choice] else used
            by_input[symbol][state].append(choice)
            by_state[f"{state_name}.{symbol}"][state].append(choice)
            if "." in state_name:
                by_input[f"{state_name.partition('.')[0]}.{symbol}"][state].append(choice)
            if choice < count and (given := machine.ids.get(choice)):
                for spelling in {given, given.removesuffix(f"@{state_name}")}:
                    by_id[spelling][state].append(choice)
        return {name: places for table in tables for name, places in table.items()}
