"""What a builder has been told, and its expansion into a model."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from statewalk.model.arrays import Ints
from statewalk.model.columns import Numbering, first_uses
from statewalk.model.data_model import DataModel
from statewalk.model.data_parts import DataParts
from statewalk.model.errors import Location, ModelError, did_you_mean
from statewalk.model.kinds import Model
from statewalk.model.machine import ANY_OUTPUT, Descriptions, Machine, Origin
from statewalk.model.outputs import DONT_CARE, in_any_order, split_replies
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
from statewalk.model.timed_model import TimedModel, trigger_of
from statewalk.model.times import AT_ONCE, Window
from statewalk.model.usage import Statement, Usage, parameter_types
from statewalk.model.words import counted


@dataclass(frozen=True, slots=True)
class Details:
    """What a rule says beyond its states, input and output."""

    id: str | None
    tags: tuple[str, ...]


class Declarations:
    """Each call for a transition is a *rule*, which may expand into many transitions."""

    def __init__(self, name: str, file: str | None) -> None:
        self.name = name
        self.file = file
        self.states, self.inputs, self.outputs = Numbering(), Numbering(), Numbering()
        self.store = RowStore()
        self.rule_count = 0
        self.details: dict[int, Details] = {}
        self.probabilities: dict[int, float] = {}
        self.state_lines: dict[int, int] = {}
        self.state_outputs: dict[int, int] = {}
        self.listed_states: int | None = None
        self.initial: tuple[str, int] | None = None
        self.final: dict[str, int] = {}
        self.otherwise: tuple[str | None, int, int] | None = None
        self.descriptions = Descriptions()
        self.rule_descriptions: dict[int, str] = {}
        self.dont_care_line: int | None = None
        self.notes: list[str] = []
        self.data = DataParts(file)
        self.windows: dict[str, Window] = {}
        self.staying: set[int] = set()
        self.usage = Usage()
        self.properties: list[Property] = []
        self.experts: dict[str, list[Statement]] = {}

    def model(self) -> Model:
        machine, rules = self._expand()
        model = self._with_data(self._with_usage(machine, rules), rules)
        if not self.windows:
            return model
        if model.control.usage or model.control.probability is not None:
            first = next(each for each in machine.input if machine.inputs[each] in self.windows)
            raise ModelError(
                "a transition with no input does not go with probabilities or classes of data",
                where=machine.origin.of_transition(int(np.argmax(machine.input == first))),
                hint="In a usage model, every step is an input. Give this one a name.",
            )
        stays = [OTHERWISE] if self.otherwise and self.otherwise[0] is None else []
        staying = np.flatnonzero(np.isin(rules, [*self.staying, *stays])).tolist()
        return TimedModel(model, dict(self.windows), frozenset(staying))

    def _with_data(self, machine: Machine, rules: Ints) -> Machine | DataModel:
        if not self.data and not (machine.has_any_order and _orders_overlap(machine)):
            return machine
        if self.dont_care_line is not None:
            raise ModelError(
                "'dont_care' does not go with variables, parameters, guards or 'any_order'",
                where=self.at(self.dont_care_line),
                hint="Write _ for a value that does not matter, as in status(_, 1).",
            )
        written = self.store.rows()
        wildcards = set(written.rule[written.source == EVERY_STATE].tolist())
        return self.data.model(machine, rules.tolist(), wildcards)

    def _with_usage(self, machine: Machine, rules: Ints) -> Machine:
        for symbol, classes in self.usage.classes.items():
            if symbol not in self.inputs:
                raise ModelError(
                    f"there are classes for {symbol!r}, but the model has no such input",
                    where=classes[0].where,
                    hint=did_you_mean(symbol, self.inputs),
                )
            types = parameter_types(symbol, classes, self.data.parameters_of(symbol))
            self.data.parameters(symbol, types, classes[0].where.line or 0)
        experts = {name: tuple(statements) for name, statements in self.experts.items()}
        if usage := replace(self.usage, experts=experts):
            machine = replace(machine, usage=usage)
        if self.otherwise and (usage or machine.probability is not None):
            # What `otherwise` covers is no part of ordinary use.
            given = np.nan if machine.probability is None else machine.probability
            machine = replace(machine, probability=np.where(rules == OTHERWISE, 0.0, given))
        return machine

    def _expand(self) -> tuple[Machine, Ints]:
        """The machine, and for each of its transitions the rule that it comes from."""
        rows = self.store.rows()
        if not len(rows.rule) and not (self.otherwise and self.states and self.inputs):
            raise ModelError("the model has no transitions", where=self.at(0))
        refuse_too_many(len(rows.rule), self.at(0))
        origin = Origin(self.file, state_lines=self._lines_of_states(rows))
        origin = replace(origin, properties=tuple(self.properties))
        if self.listed_states is not None and self.listed_states < len(self.states):
            names, unknown = list(self.states), self.listed_states
            raise ModelError(
                f"{names[unknown]!r} is not among the model's states",
                where=origin.of_state(unknown),
                hint=did_you_mean(names[unknown], names[:unknown]),
            )
        shape = len(self.states), len(self.inputs)
        guarded = self.data.guarded
        rows = with_wildcards_spread(rows, shape, self.at(0), conditional=guarded)
        rows = rows._replace(target=np.where(rows.target == STAY, rows.source, rows.target))
        if self.otherwise:
            to, output, line = self.otherwise
            target = None if to is None else self._known_state(to, line, "'otherwise' leads to")
            rows = with_gaps_filled(
                rows, shape, self.at(line), target=target, output=output, conditional=guarded
            )
            if self.windows:
                rows = self._without_idle_gaps(rows)
        if self.state_outputs:
            rows = self._with_state_outputs(rows)
        machine = self._machine(rows, origin)
        distinct = {*self.details, *self.probabilities, *self.data.rules}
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
        filled, timers = rows.rule == OTHERWISE, [self.inputs[name] for name in self.windows]
        at_once = ~filled & (rows.input == self.inputs.get(trigger_of(AT_ONCE), -1))
        passing = rows.source[at_once & ~np.isin(rows.rule, self.data.guarded)]
        return rows.take(~(filled & (np.isin(rows.input, timers) | np.isin(rows.source, passing))))

    def _machine(self, rows: Rows, origin: Origin) -> Machine:
        states, notes = tuple(self.states), [*self.notes, *origin.notes]
        if self.initial:
            initial = self._known_state(*self.initial, "the initial state is")
        else:
            initial = int(rows.source[0])
            notes.append(
                f"The model marks no initial state, so {states[initial]!r}, "
                "where its first transition starts, is assumed."
            )
        if "*" in self.inputs:
            notes.append("The input '*' is only a name. For all other inputs, use `otherwise`.")
        final = {self._known_state(*each, "a final state is") for each in self.final.items()}
        descriptions, texts = deepcopy(self.descriptions), self.rule_descriptions
        for transition in np.flatnonzero(np.isin(rows.rule, list(texts))).tolist():
            descriptions.transitions[transition] = texts[int(rows.rule[transition])]
        machine = Machine(
            name=self.name,
            states=states,
            inputs=tuple(self.inputs),
            outputs=tuple(self.outputs),
            initial=initial,
            source=rows.source,
            input=rows.input,
            target=rows.target,
            output=rows.output,
            final=tuple(sorted(final)),
            state_outputs=tuple(self._outputs_of_states()) if self.state_outputs else None,
            origin=replace(
                origin, transition_lines=rows.line, notes=tuple(notes), descriptions=descriptions
            ),
            dont_care=self.dont_care_line is not None and DONT_CARE in "".join(self.outputs),
        )
        if self.probabilities:
            by_rule = np.full(self.rule_count + 1, np.nan)  # the spare slot takes OTHERWISE
            by_rule[list(self.probabilities)] = list(self.probabilities.values())
            machine = replace(machine, probability=by_rule[rows.rule])
        return self._with_details(machine, rows.rule) if self.details else machine

    def _with_details(self, machine: Machine, rules: Ints) -> Machine:
        ids, tags = {}, {}
        copies = np.bincount(rules[rules >= 0]).tolist()
        for transition, rule in enumerate(rules.tolist()):
            if not (details := self.details.get(rule)):
                continue
            if details.id:
                state = machine.states[machine.source[transition]]
                ids[transition] = details.id if copies[rule] == 1 else f"{details.id}@{state}"
            if details.tags:
                tags[transition] = details.tags
        return replace(machine, ids=ids, tags=tags)

    def _outputs_of_states(self) -> list[int]:
        return [self.state_outputs.get(state, ANY_OUTPUT) for state in range(len(self.states))]

    def _with_state_outputs(self, rows: Rows) -> Rows:
        entered = np.array(self._outputs_of_states(), dtype=np.int32)[rows.target]
        output = np.where(rows.output == ANY_OUTPUT, entered, rows.output)
        for row in np.flatnonzero((entered != ANY_OUTPUT) & (entered != output))[:1]:
            outputs = list(self.outputs)
            raise ModelError(
                f"the transition gives {outputs[output[row]]!r}, but the state that it enters, "
                f"{list(self.states)[rows.target[row]]!r}, gives {outputs[entered[row]]!r}",
                where=self.at(int(rows.line[row])),
                hint="Put the output on the state or on the transition, not on both.",
            )
        return rows._replace(output=output)

    def _lines_of_states(self, rows: Rows) -> Ints:
        """Where each state is declared, or else first used."""
        first = np.minimum(
            *(first_uses(end, len(self.states)) for end in (rows.source, rows.target))
        )
        lines: Ints = np.append(rows.line, np.int32(0))[first]
        lines[list(self.state_lines)] = list(self.state_lines.values())
        return lines

    def _known_state(self, name: str, line: int, role: str) -> int:
        if name not in self.states:
            raise ModelError(
                f"{role} {name!r}, but the model has no such state",
                where=self.at(line),
                hint=did_you_mean(name, self.states),
            )
        return self.states[name]

    def at(self, line: int) -> Location:
        return Location(self.file, line or None)


def _orders_overlap(machine: Machine) -> bool:
    """Whether one reply may fit an `any_order` and another output, which no table can say."""
    free = [tuple(sorted(each)) for each in map(in_any_order, machine.outputs) if each]
    others = {tuple(sorted(split_replies(each))) for each in machine.outputs}
    return machine.dont_care or len(set(free)) < len(free) or not others.isdisjoint(free)
