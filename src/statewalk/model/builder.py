"""The one place where named transitions become a model, from a file or from Python."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Self, TypeAlias

import numpy as np

from statewalk.model.arrays import Floats, Ints
from statewalk.model.columns import Column, Numbering, first_uses, interleaved
from statewalk.model.data_model import DataModel
from statewalk.model.data_parts import DataParts
from statewalk.model.errors import Location, ModelError, did_you_mean
from statewalk.model.expressions.domains import Domain, DomainLike, domain_of
from statewalk.model.expressions.operators import Value
from statewalk.model.kinds import Model
from statewalk.model.machine import ANY_OUTPUT, Descriptions, Machine, Origin
from statewalk.model.outputs import ANY_ORDER, DONT_CARE, in_any_order, output_name, split_replies
from statewalk.model.properties import Property
from statewalk.model.rows import (
    EVERY_STATE,
    OTHERWISE,
    STAY,
    Rows,
    RowStore,
    refuse_too_many,
    repeats,
    with_gaps_filled,
    with_wildcards_spread,
)
from statewalk.model.structures import Unordered
from statewalk.model.timed_model import TimedModel, trigger_of
from statewalk.model.times import AT_ONCE, Window, WindowLike, window_of
from statewalk.model.usage import DataClass, Statement, Usage, parameter_types
from statewalk.model.words import counted

Name: TypeAlias = str | int | Enum

ANY: Any = object()
"""The default for `output`: any is accepted. `None` would mean silence."""


@dataclass(frozen=True, slots=True)
class _Details:
    """What a rule says beyond its states, input and output."""

    id: str | None
    tags: tuple[str, ...]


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
        self._name = name
        self._file = file
        self._states, self._inputs, self._outputs = Numbering(), Numbering(), Numbering()
        self._store = RowStore()
        self._rule_count = 0
        self._details: dict[int, _Details] = {}
        self._probabilities: dict[int, float] = {}
        self._id_lines: dict[str, int] = {}
        self._state_lines: dict[int, int] = {}
        self._state_outputs: dict[int, int] = {}
        self._listed_states: int | None = None
        self._initial = None if initial is None else (output_name(initial), 0)
        self._final: dict[str, int] = {}
        self._otherwise: tuple[str | None, int, int] | None = None
        self._descriptions = Descriptions()
        self._rule_descriptions: dict[int, str] = {}
        self._dont_care_line: int | None = None
        self._notes: list[str] = []
        self._data = DataParts(file)
        self._windows: dict[str, Window] = {}
        self._staying: set[int] = set()
        self._usage = Usage()
        self._properties: list[Property] = []
        self._experts: dict[str, list[Statement]] = {}

    def initial(self, state: Name, *, line: int = 0) -> Self:
        """The state after a reset. Without it, the first transition's source is assumed."""
        self._initial = output_name(state), line
        return self

    def final(self, *states: Name, line: int = 0) -> Self:
        """States where a test may end. Without any, it may end anywhere."""
        self._final |= {output_name(state): line for state in states}
        return self

    def state(self, name: Name, *, output: object = ANY, line: int = 0) -> Self:
        """Declare a state. In a Moore machine, every transition into it gives `output`."""
        state = self._states[self._checked(name, "a state", line)]
        if line:
            self._state_lines.setdefault(state, line)
        if output is not ANY:
            self._state_outputs[state] = self._output(output, line)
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
        kept = self._descriptions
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
        self._listed_states = len(self._states)
        return self

    def input(
        self, name: Name, *, parameters: Mapping[str, DomainLike] | None = None, line: int = 0
    ) -> Self:
        """Declare an input, which need not have any transition, and its parameters' types.

        A type is `int`, `bool`, `str`, a range such as `"0..9"`, or a list of choices.
        """
        symbol = self._checked(name, "an input", line)
        self._inputs[symbol]
        self._data.parameters(symbol, parameters or {}, line)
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
        self._data.variable(name, initial, type, line)
        return self

    def constant(self, name: str, value: Value, *, line: int = 0) -> Self:
        """Give a value a name that expressions can use."""
        self._data.constant(name, value, line)
        return self

    def feature(self, name: str, *, line: int = 0) -> Self:
        """Declare a boolean that is fixed for each product of a product line."""
        self._data.feature(name, line)
        return self

    def parameters_of(self, input: str) -> Mapping[str, Domain]:
        """The types declared for an input's parameters so far."""
        return self._data.parameters_of(input)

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
        self._usage = self._usage.with_class(output_name(input), new)
        return self

    def constraint(
        self, text: str, *, expert: str = "expert", where: Location | None = None
    ) -> Self:
        """Say what an expert knows of the probabilities, such as `P(a) == 2 * P(b)`."""
        self._experts.setdefault(expert, []).append(Statement(text, where or self._at(0)))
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
        self._properties.append(stated)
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
            sources = [self._states[name] for name in self._all(source, "a state", line)]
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
        end = STAY if target is None else self._states[self._checked(target, "a state", line)]
        for symbol in symbols:
            rule, number = self._rule_count, self._inputs[symbol]
            for state in sources:
                self._store.add(state, number, end, self._output(output, line), line, rule)
            if target is None:
                self._staying.add(rule)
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
            self._rule_count += 1
        return self

    def otherwise(self, *, output: object = ANY, to: Name | None = None, line: int = 0) -> Self:
        """What an input with no transition does: give `output`, and go `to` a state or stay."""
        self._otherwise = None if to is None else output_name(to), self._output(output, line), line
        return self

    def dont_care(self, *, line: int = 0) -> Self:
        """Let each `-` in an output stand for any one character. Not for a model with data."""
        self._dont_care_line = line
        return self

    def columns(
        self, source: Column, input: Column, target: Column, output: Column, lines: Ints
    ) -> range:
        """Add many transitions at once, and return their numbers for `annotate`.

        A blank source is every state, a blank target stays, and a blank output accepts any.
        """
        ends = interleaved(source, target).numbered_by(self._states)
        symbols, outputs = input.numbered_by(self._inputs), output.numbered_by(self._outputs)
        rules = range(self._rule_count, self._rule_count + len(lines))
        numbers = np.arange(rules.start, rules.stop, dtype=np.int32)
        self._store.add_block(Rows(ends[::2], symbols, ends[1::2], outputs, lines, numbers))
        self._rule_count = rules.stop
        return rules

    def state_column(self, states: Column, lines: Ints) -> None:
        """Declare many states at once."""
        numbers = states.numbered_by(self._states)
        self._state_lines |= zip(numbers.tolist(), lines.tolist(), strict=True)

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
            self._details[rule] = _Details(id or None, named)
        if probability is not None:
            self._probabilities[rule] = probability
        if description := description.strip():
            self._rule_descriptions[rule] = description

    def rule(
        self, rule: int, *, when: str | None = None, do: str | Iterable[str] = (), line: int = 0
    ) -> None:
        """Give a guard and updates to the transition with this number."""
        self._data.rule(rule, when, do, line)

    def probability_column(self, rules: range, probabilities: Floats) -> None:
        """Give many transitions a probability each, from 0 to 1."""
        self._probabilities |= zip(rules, probabilities.tolist(), strict=True)

    def note(self, assumption: str) -> None:
        """Record something that had to be assumed, for commands to tell the user."""
        self._notes.append(assumption)

    def build(self) -> Model:
        """The finished model. Raises `ModelError` if the parts do not fit together."""
        machine, rules = self._expand()
        model = self._with_data(self._with_usage(machine, rules), rules)
        if not self._windows:
            return model
        if model.control.usage or model.control.probability is not None:
            first = next(each for each in machine.input if machine.inputs[each] in self._windows)
            raise ModelError(
                "a transition with no input does not go with probabilities or classes of data",
                where=machine.origin.of_transition(int(np.argmax(machine.input == first))),
                hint="In a usage model, every step is an input. Give this one a name.",
            )
        stays = [OTHERWISE] if self._otherwise and self._otherwise[0] is None else []
        staying = np.flatnonzero(np.isin(rules, [*self._staying, *stays])).tolist()
        return TimedModel(model, dict(self._windows), frozenset(staying))

    def _trigger(self, after: WindowLike | None, line: int) -> str:
        try:
            window = AT_ONCE if after is None else window_of(after)
        except ModelError as error:
            error.where = self._at(line)
            raise
        self._windows[name := trigger_of(window)] = window
        return name

    def _with_data(self, machine: Machine, rules: Ints) -> Machine | DataModel:
        if not self._data and not (machine.has_any_order and _orders_overlap(machine)):
            return machine
        if self._dont_care_line is not None:
            raise ModelError(
                "'dont_care' does not go with variables, parameters, guards or 'any_order'",
                where=self._at(self._dont_care_line),
                hint="Write _ for a value that does not matter, as in status(_, 1).",
            )
        written = self._store.rows()
        wildcards = set(written.rule[written.source == EVERY_STATE].tolist())
        return self._data.model(machine, rules.tolist(), wildcards)

    def _with_usage(self, machine: Machine, rules: Ints) -> Machine:
        for symbol, classes in self._usage.classes.items():
            if symbol not in self._inputs:
                raise ModelError(
                    f"there are classes for {symbol!r}, but the model has no such input",
                    where=classes[0].where,
                    hint=did_you_mean(symbol, self._inputs),
                )
            types = parameter_types(symbol, classes, self.parameters_of(symbol))
            self._data.parameters(symbol, types, classes[0].where.line or 0)
        experts = {name: tuple(statements) for name, statements in self._experts.items()}
        if usage := replace(self._usage, experts=experts):
            machine = replace(machine, usage=usage)
        if self._otherwise and (usage or machine.probability is not None):
            # What `otherwise` covers is no part of ordinary use.
            given = np.nan if machine.probability is None else machine.probability
            machine = replace(machine, probability=np.where(rules == OTHERWISE, 0.0, given))
        return machine

    def _expand(self) -> tuple[Machine, Ints]:
        """The machine, and for each of its transitions the rule that it comes from."""
        rows = self._store.rows()
        if not len(rows.rule) and not (self._otherwise and self._states and self._inputs):
            raise ModelError("the model has no transitions", where=self._at(0))
        refuse_too_many(len(rows.rule), self._at(0))
        origin = Origin(self._file, state_lines=self._lines_of_states(rows))
        origin = replace(origin, properties=tuple(self._properties))
        if self._listed_states is not None and self._listed_states < len(self._states):
            names, unknown = list(self._states), self._listed_states
            raise ModelError(
                f"{names[unknown]!r} is not among the model's states",
                where=origin.of_state(unknown),
                hint=did_you_mean(names[unknown], names[:unknown]),
            )
        shape = len(self._states), len(self._inputs)
        guarded = self._data.guarded
        rows = with_wildcards_spread(rows, shape, self._at(0), conditional=guarded)
        rows = rows._replace(target=np.where(rows.target == STAY, rows.source, rows.target))
        if self._otherwise:
            to, output, line = self._otherwise
            target = None if to is None else self._known_state(to, line, "'otherwise' leads to")
            rows = with_gaps_filled(
                rows, shape, self._at(line), target=target, output=output, conditional=guarded
            )
            if self._windows:
                rows = self._without_idle_gaps(rows)
        if self._state_outputs:
            rows = self._with_state_outputs(rows)
        machine = self._machine(rows, origin)
        distinct = {*self._details, *self._probabilities, *self._data.rules}
        if not machine.deterministic and len(again := repeats(rows, distinct=distinct)):
            note = (
                f"Left out {counted(len(again), 'transition')} that only repeated another, "
                f"such as {machine.describe(int(again[0]))}."
            )
            rows = rows.take(np.delete(np.arange(len(rows.rule)), again))
            machine = self._machine(rows, replace(origin, notes=(note,)))
        return machine, rows.rule

    def _without_idle_gaps(self, rows: Rows) -> Rows:
        """`otherwise` is not for timers, nor for a state that is always left at once."""
        filled, timers = rows.rule == OTHERWISE, [self._inputs[name] for name in self._windows]
        at_once = ~filled & (rows.input == self._inputs.get(trigger_of(AT_ONCE), -1))
        passing = rows.source[at_once & ~np.isin(rows.rule, self._data.guarded)]
        return rows.take(~(filled & (np.isin(rows.input, timers) | np.isin(rows.source, passing))))

    def _machine(self, rows: Rows, origin: Origin) -> Machine:
        states, notes = tuple(self._states), [*self._notes, *origin.notes]
        if self._initial:
            initial = self._known_state(*self._initial, "the initial state is")
        else:
            initial = int(rows.source[0])
            notes.append(
                f"The model marks no initial state, so {states[initial]!r}, "
                "where its first transition starts, is assumed."
            )
        if "*" in self._inputs:
            notes.append("The input '*' is only a name. For all other inputs, use `otherwise`.")
        final = {self._known_state(*each, "a final state is") for each in self._final.items()}
        descriptions, texts = deepcopy(self._descriptions), self._rule_descriptions
        for transition in np.flatnonzero(np.isin(rows.rule, list(texts))).tolist():
            descriptions.transitions[transition] = texts[int(rows.rule[transition])]
        machine = Machine(
            name=self._name,
            states=states,
            inputs=tuple(self._inputs),
            outputs=tuple(self._outputs),
            initial=initial,
            source=rows.source,
            input=rows.input,
            target=rows.target,
            output=rows.output,
            final=tuple(sorted(final)),
            state_outputs=tuple(self._outputs_of_states()) if self._state_outputs else None,
            origin=replace(
                origin, transition_lines=rows.line, notes=tuple(notes), descriptions=descriptions
            ),
            dont_care=self._dont_care_line is not None and DONT_CARE in "".join(self._outputs),
        )
        if self._probabilities:
            by_rule = np.full(self._rule_count + 1, np.nan)  # the spare slot takes OTHERWISE
            by_rule[list(self._probabilities)] = list(self._probabilities.values())
            machine = replace(machine, probability=by_rule[rows.rule])
        return self._with_details(machine, rows.rule) if self._details else machine

    def _with_details(self, machine: Machine, rules: Ints) -> Machine:
        ids, tags = {}, {}
        copies = np.bincount(rules[rules >= 0]).tolist()
        for transition, rule in enumerate(rules.tolist()):
            if not (details := self._details.get(rule)):
                continue
            if details.id:
                state = machine.states[machine.source[transition]]
                ids[transition] = details.id if copies[rule] == 1 else f"{details.id}@{state}"
            if details.tags:
                tags[transition] = details.tags
        return replace(machine, ids=ids, tags=tags)

    def _outputs_of_states(self) -> list[int]:
        return [self._state_outputs.get(state, ANY_OUTPUT) for state in range(len(self._states))]

    def _with_state_outputs(self, rows: Rows) -> Rows:
        entered = np.array(self._outputs_of_states(), dtype=np.int32)[rows.target]
        output = np.where(rows.output == ANY_OUTPUT, entered, rows.output)
        for row in np.flatnonzero((entered != ANY_OUTPUT) & (entered != output))[:1]:
            outputs = list(self._outputs)
            raise ModelError(
                f"the transition gives {outputs[output[row]]!r}, but the state that it enters, "
                f"{list(self._states)[rows.target[row]]!r}, gives {outputs[entered[row]]!r}",
                where=self._at(int(rows.line[row])),
                hint="Put the output on the state or on the transition, not on both.",
            )
        return rows._replace(output=output)

    def _lines_of_states(self, rows: Rows) -> Ints:
        """Where each state is declared, or else first used."""
        first = np.minimum(
            *(first_uses(end, len(self._states)) for end in (rows.source, rows.target))
        )
        lines: Ints = np.append(rows.line, np.int32(0))[first]
        lines[list(self._state_lines)] = list(self._state_lines.values())
        return lines

    def _known_state(self, name: str, line: int, role: str) -> int:
        if name not in self._states:
            raise ModelError(
                f"{role} {name!r}, but the model has no such state",
                where=self._at(line),
                hint=did_you_mean(name, self._states),
            )
        return self._states[name]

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
        return ANY_OUTPUT if output is ANY else self._outputs[output_name(output)]

    def _at(self, line: int) -> Location:
        return Location(self._file, line or None)


def _orders_overlap(machine: Machine) -> bool:
    """Whether one reply may fit an `any_order` and another output, which no table can say."""
    free = [tuple(sorted(each)) for each in map(in_any_order, machine.outputs) if each]
    others = {tuple(sorted(split_replies(each))) for each in machine.outputs}
    return machine.dont_care or len(set(free)) < len(free) or not others.isdisjoint(free)
