"""The one place where named transitions become a model, from a file or from Python."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, Self, TypeAlias

import numpy as np

from statewalk.model.arrays import Floats, Ints
from statewalk.model.columns import Column, interleaved
from statewalk.model.declarations import Declarations, Details
from statewalk.model.errors import Location, ModelError, errors_at
from statewalk.model.expressions.domains import Domain, DomainLike, domain_of
from statewalk.model.expressions.operators import Value
from statewalk.model.kinds import Model
from statewalk.model.machine import ANY_OUTPUT
from statewalk.model.outputs import ANY_ORDER, output_name
from statewalk.model.properties import Property
from statewalk.model.rows import (
    EVERY_STATE,
    STAY,
    Rows,
)
from statewalk.model.structures import Unordered
from statewalk.model.timed_model import trigger_of
from statewalk.model.times import AT_ONCE, WindowLike, window_of
from statewalk.model.usage import DataClass, Statement

Name: TypeAlias = str | int | Enum

ANY: Any = object()
"""The default for `output`: any is accepted. `None` would mean silence."""


class ModelBuilder:
    """Builds in Python the same model that a file describes.

        door = ModelBuilder("door", initial="closed")
        door.transition("closed", "open", "opened", output="ok")
        door.transition("opened", "close", "closed", output="ok")
        door.otherwise(output="refused")
        model = door.build()

    Calls can be chained, and come in any order. `file` and `line` are for readers of files,
    so that messages can point at the place.
    """

    def __init__(
        self, name: str = "model", *, initial: Name | None = None, file: str | None = None
    ) -> None:
        self._declared = Declarations(name, file)
        self._id_lines: dict[str, int] = {}
        if initial is not None:
            self.initial(initial)

    def initial(self, state: Name, *, line: int = 0) -> Self:
        """The state after a reset. Without it, the first transition's source is assumed."""
        self._declared.initial = output_name(state), line
        return self

    def final(self, *states: Name, line: int = 0) -> Self:
        """States where a test may end. Without any, it may end anywhere."""
        self._declared.final |= {output_name(state): line for state in states}
        return self

    def state(self, name: Name, *, output: object = ANY, line: int = 0) -> Self:
        """Declare a state. In a Moore machine, every transition into it gives `output`."""
        state = self._declared.states[self._checked(name, "a state", line)]
        if line:
            self._declared.state_lines.setdefault(state, line)
        if output is not ANY:
            self._declared.state_outputs[state] = self._output(output, line)
        return self

    def describe(
        self,
        text: str,
        *,
        state: Name | None = None,
        variable: str | None = None,
        data_class: tuple[str, str] | None = None,
    ) -> Self:
        """Add a line of free text about the model, or about the part that is named."""
        kept = self._declared.descriptions
        if not (text := text.strip()):
            return self
        if state is not None:
            name = output_name(state)
            kept.states[name] = f"{kept.states.get(name, '')}\n{text}".lstrip()
        elif variable:
            kept.variables[variable] = text
        elif data_class:
            kept.classes[data_class] = text
        else:
            kept.model = f"{kept.model}\n{text}".lstrip()
        return self

    def no_other_states(self) -> Self:
        """Make it an error to name any state but those declared so far."""
        self._declared.listed_states = len(self._declared.states)
        return self

    def input(
        self, name: Name, *, parameters: Mapping[str, DomainLike] | None = None, line: int = 0
    ) -> Self:
        """Declare an input, which need not have any transition, and its parameters' types.

        A type is `int`, `bool`, `str`, a range such as `"0..9"`, or a list of choices.
        """
        symbol = self._checked(name, "an input", line)
        self._declared.inputs[symbol]
        self._declared.data.parameters(symbol, parameters or {}, line)
        return self

    def variable(
        self,
        name: str,
        initial: Value | None = None,
        *,
        type: DomainLike | None = None,
        line: int = 0,
    ) -> Self:
        """Declare a variable by its initial value, its type, or both."""
        self._declared.data.variable(name, initial, type, line)
        return self

    def constant(self, name: str, value: Value, *, line: int = 0) -> Self:
        """Give a value a name that expressions can use."""
        self._declared.data.constant(name, value, line)
        return self

    def feature(self, name: str, *, line: int = 0) -> Self:
        """Declare a boolean that is fixed for each product of a product line."""
        self._declared.data.feature(name, line)
        return self

    def parameters_of(self, input: str) -> Mapping[str, Domain]:
        """The types declared for an input's parameters so far."""
        return self._declared.data.parameters_of(input)

    def data_class(
        self,
        input: Name,
        name: str,
        args: Mapping[str, DomainLike],
        *,
        weight: float = 1,
        line: int = 0,
    ) -> Self:
        """Add a class of data for an input: each argument's values, as a list or a range."""
        values = {key: domain_of(each) for key, each in args.items()}
        new = DataClass(name, weight, values, self._at(line))
        self._declared.usage = self._declared.usage.with_class(output_name(input), new)
        return self

    def constraint(
        self, text: str, *, expert: str = "expert", where: Location | None = None
    ) -> Self:
        """Say what an expert knows of the probabilities, such as `P(a) == 2 * P(b)`."""
        self._declared.experts.setdefault(expert, []).append(Statement(text, where or self._at(0)))
        return self

    def invariant(self, condition: str, *, name: str = "", line: int = 0) -> Self:
        """Claim that a condition over the variables and `state` holds between all steps."""
        return self._claim(Property("invariant", condition, name, self._at(line)))

    def order_rule(self, text: str, *, name: str = "", line: int = 0) -> Self:
        """Claim something of the order of steps, such as `DATA/354 only after MAIL/250`."""
        return self._claim(Property("rule", text, name, self._at(line)))

    def _claim(self, stated: Property) -> Self:
        if not isinstance(stated.text, str):
            raise ModelError(f"the {stated.kind} must be text", where=stated.where)
        self._declared.properties.append(stated)
        return self

    def transition(
        self,
        source: Name | Iterable[Name],
        input: Name | Iterable[Name] | None,
        target: Name | None,
        *,
        after: WindowLike | None = None,
        output: object = ANY,
        when: str | None = None,
        do: str | Iterable[str] = (),
        id: str | None = None,
        tags: str | Iterable[str] = (),
        probability: float | None = None,
        description: str = "",
        line: int = 0,
    ) -> Self:
        """In state `source`, `input` gives `output` and leads to `target`.

        `source` may be a list, or `"*"` for every state with no transition of its own on this
        input. `input` may be a list too. A `target` of None stays in the source. An `output` of
        None is silence and a list is several replies; leave it out to accept any. `when` is a
        guard and `do` has assignments, as text that is parsed. An `output` of
        `unordered([...])` is several replies in any order.

        With an `input` of None, the system takes the step by itself: at once, or `after` a time
        or window such as `"2s..3s"`. It is silent unless it has an `output`.
        """
        if source == "*":
            sources = [EVERY_STATE]
        else:
            sources = [self._declared.states[name] for name in self._all(source, "a state", line)]
        if input is not None and after is not None:
            hint = "`after` is for a step that the system takes by itself. Write one for each."
            raise ModelError(
                "the transition has both an input and `after`", where=self._at(line), hint=hint
            )
        trigger = self._trigger(after, line) if input is None else input
        symbols = self._all(trigger, "an input", line)
        if not sources or not symbols:
            lack = "has no input" if sources else "starts from no state"
            raise ModelError(f"the transition {lack}", where=self._at(line))
        end = (
            STAY
            if target is None
            else self._declared.states[self._checked(target, "a state", line)]
        )
        for symbol in symbols:
            rule, number = self._declared.rule_count, self._declared.inputs[symbol]
            for state in sources:
                self._declared.store.add(state, number, end, self._output(output, line), line, rule)
            if target is None:
                self._declared.staying.add(rule)
            self.rule(rule, when=when, do=do, line=line)
            own_id = f"{id}@{symbol}" if id and len(symbols) > 1 else id
            self.annotate(
                rule,
                id=own_id,
                tags=tags,
                probability=probability,
                description=description,
                line=line,
            )
            self._declared.rule_count += 1
        return self

    def otherwise(self, *, output: object = ANY, to: Name | None = None, line: int = 0) -> Self:
        """What an input with no transition does: give `output`, and go `to` a state or stay."""
        self._declared.otherwise = (
            None if to is None else output_name(to),
            self._output(output, line),
            line,
        )
        return self

    def dont_care(self, *, line: int = 0) -> Self:
        """Let each `-` in an output stand for any one character. Not for a model with data."""
        self._declared.dont_care_line = line
        return self

    def columns(
        self, source: Column, input: Column, target: Column, output: Column, lines: Ints
    ) -> range:
        """Add many transitions at once, and return their numbers for `annotate`.

        A blank source is every state, a blank target stays, and a blank output accepts any.
        """
        ends = interleaved(source, target).numbered_by(self._declared.states)
        symbols, outputs = (
            input.numbered_by(self._declared.inputs),
            output.numbered_by(self._declared.outputs),
        )
        rules = range(self._declared.rule_count, self._declared.rule_count + len(lines))
        numbers = np.arange(rules.start, rules.stop, dtype=np.int32)
        self._declared.store.add_block(
            Rows(ends[::2], symbols, ends[1::2], outputs, lines, numbers)
        )
        self._declared.rule_count = rules.stop
        return rules

    def state_column(self, states: Column, lines: Ints) -> None:
        """Declare many states at once."""
        numbers = states.numbered_by(self._declared.states)
        self._declared.state_lines |= zip(numbers.tolist(), lines.tolist(), strict=True)

    def annotate(
        self,
        rule: int,
        *,
        id: str | None = None,
        tags: str | Iterable[str] = (),
        probability: float | None = None,
        description: str = "",
        line: int = 0,
    ) -> None:
        """Give details to the transition with this number, counting from 0 as they were added."""
        if id in self._id_lines:
            first = f" on line {self._id_lines[id]}" if self._id_lines[id] else ""
            raise ModelError(
                f"the id {id!r} is already used{first}",
                where=self._at(line),
                hint="Give each transition its own id.",
            )
        if probability is not None and not 0 <= probability <= 1:
            raise ModelError(
                f"the probability {probability:g} is not between 0 and 1", where=self._at(line)
            )
        if id:
            self._id_lines[id] = line
        if id or tags:
            named = (tags,) if isinstance(tags, str) else tuple(tags)
            self._declared.details[rule] = Details(id or None, named)
        if probability is not None:
            self._declared.probabilities[rule] = probability
        if description := description.strip():
            self._declared.rule_descriptions[rule] = description

    def rule(
        self, rule: int, *, when: str | None = None, do: str | Iterable[str] = (), line: int = 0
    ) -> None:
        """Give a guard and updates to the transition with this number."""
        self._declared.data.rule(rule, when, do, line)

    def probability_column(self, rules: range, probabilities: Floats) -> None:
        """Give many transitions a probability each, from 0 to 1."""
        self._declared.probabilities |= zip(rules, probabilities.tolist(), strict=True)

    def note(self, assumption: str) -> None:
        """Record something that had to be assumed, for commands to tell the user."""
        self._declared.notes.append(assumption)

    def build(self) -> Model:
        """The finished model. Raises `ModelError` if the parts do not fit together."""
        return self._declared.model()

    def _trigger(self, after: WindowLike | None, line: int) -> str:
        with errors_at(self._at(line)):
            window = AT_ONCE if after is None else window_of(after)
        self._declared.windows[name := trigger_of(window)] = window
        return name

    def _all(self, names: Name | Iterable[Name], what: str, line: int) -> list[str]:
        if isinstance(names, Name) or not isinstance(names, Iterable):
            return [self._checked(names, what, line)]
        return [self._checked(name, what, line) for name in names]

    def _checked(self, name: Name, what: str, line: int) -> str:
        if isinstance(name, list | set):
            hint = "For a choice among targets, add a transition to each."
            raise ModelError(
                f"{what} must be one name, not {name}", where=self._at(line), hint=hint
            )
        if name is None or not (text := output_name(name)):
            raise ModelError(f"{what} has no name", where=self._at(line))
        return text

    def _output(self, output: object, line: int) -> int:
        if isinstance(output, Unordered):
            output = {"any_order": output.items}
        if isinstance(output, Mapping) and list(output) == ["any_order"]:
            if not isinstance(replies := output["any_order"], list | tuple | set | frozenset):
                raise ModelError("'any_order' takes a list of replies", where=self._at(line))
            names = sorted(map(output_name, replies))
            output = f"{ANY_ORDER}{', '.join(names)})" if len(set(names)) > 1 else names
        return ANY_OUTPUT if output is ANY else self._declared.outputs[output_name(output)]

    def _at(self, line: int) -> Location:
        return self._declared.at(line)
