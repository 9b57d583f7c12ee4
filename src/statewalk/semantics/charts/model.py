"""A statechart as a model, whose states and transitions are the chart's own."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from statewalk.model.chart import Statechart, mask_of, members, statements_in
from statewalk.model.columns import Numbering
from statewalk.model.effort import Effort
from statewalk.model.errors import Location, ModelError
from statewalk.model.expressions.text import assignments_text, text_of
from statewalk.model.expressions.tree import Assignment, Expression
from statewalk.model.machine import ANY_OUTPUT, Machine
from statewalk.model.replies import Reply
from statewalk.model.timed_model import trigger_of
from statewalk.model.times import AT_ONCE
from statewalk.semantics.charts.steps import ChartSemantics
from statewalk.semantics.explored import ExploredModel


class ChartModel(ExploredModel):
    def __init__(self, chart: Statechart) -> None:
        self.chart, self._untimed = chart, ChartSemantics(chart)
        super().__init__(self._untimed)

    @property
    def name(self) -> str:
        return self.chart.name

    def __repr__(self) -> str:
        size = f"{len(self.states)} states, {self.transition_count} transitions"
        return f"<ChartModel {self.name!r}: {size}>"

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self.chart.parameters)

    @cached_property
    def transition_keys(self) -> tuple[int, ...]:
        return tuple(range(len(self.chart.transitions)))

    def transition_numbers(self, fired: Iterable[int]) -> list[int]:
        return list(fired)

    @cached_property
    def shown_states(self) -> list[int]:
        """The chart's number for each state of the control graph."""
        return list(members(self.chart.leaves | mask_of(chain(*self._ends))))

    @property
    def _ends(self) -> list[tuple[int, int]]:
        return [(x.source, (*x.targets, x.source)[0]) for x in self.chart.transitions]

    @cached_property
    def control(self) -> Machine:  # type: ignore[override]
        """The chart's arrows, between its leaves and the outer states that have any."""
        chart, transitions = self.chart, self.chart.transitions
        ends, shown = self._ends, self.shown_states
        states = {state: number for number, state in enumerate(shown)}
        inputs, outputs, rows = Numbering(), Numbering(), []
        for each, (source, target) in zip(transitions, ends, strict=True):
            text = ", ".join(x.name for x in statements_in(each.actions) if isinstance(x, Reply))
            output = outputs[text] if text else ANY_OUTPUT
            symbol = inputs[each.trigger or trigger_of(AT_ONCE)]
            rows.append((states[source], symbol, states[target], output, each.line))
        *columns, lines = np.array(rows, np.int32).T.copy()
        names = [each.id or chart.describe(number) for number, each in enumerate(transitions)]
        times = Counter[str]()
        for number, name in enumerate(names):
            times[name] += 1
            names[number] += f" #{times[name]}" * (times[name] > 1)
        return Machine(
            chart.name,
            tuple(chart.states[state].name for state in shown),
            tuple(inputs),
            tuple(outputs),
            states[next(members(self._untimed.initial.active & chart.leaves))],
            source=columns[0],
            input=columns[1],
            target=columns[2],
            output=columns[3],
            ids=dict(enumerate(names)),
            tags={number: each.tags for number, each in enumerate(transitions) if each.tags},
            origin=replace(
                chart.origin,
                transition_lines=lines,
                state_lines=np.array([chart.states[state].line for state in shown], np.int32),
            ),
            outline=True,
        )

    def with_effort(self, effort: Effort) -> Self:
        """The product of the regions is not worth more: `generate` searches goal by goal."""
        return super().with_effort(
            "normal" if effort == "high" and not self.chart.timers else effort
        )

    def describe(self, transition: int) -> str:
        return self.chart.describe(transition)

    def rule_texts(self, transition: int) -> tuple[str, str]:
        own = self.chart.transitions[transition]
        assignments = (each for each in own.actions if isinstance(each, Assignment))
        return own.condition, assignments_text(assignments)

    def with_control(self, control: Machine) -> "ChartModel":
        if control.final or control.probability is not None:
            message = "a statechart has no probabilities, and a test of it may end anywhere"
            raise ModelError(message, where=Location(self.origin.file))
        return ChartModel(replace(self.chart, origin=control.origin))

    @cached_property
    def digest(self) -> str:
        """A hash of the chart, whatever its lines, ids and tags."""
        chart = self.chart
        content = [
            [(*each[:4], *map(_text, each[4:7])) for each in chart.states],
            [
                (*each[:4], _text(each.guard), _text(each.actions), *each[6:8])
                for each in chart.transitions
            ],
            {event: {n: str(x) for n, x in own.items()} for event, own in chart.parameters.items()},
            {name: (str(domain), initial) for name, (domain, initial) in chart.variables.items()},
            [chart.watched, chart.timers, chart.scxml, chart.ignores],
        ]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def _text(part: object) -> object:
    """Plain values that outlast a change to the classes that hold them."""
    if isinstance(part, Expression):
        return text_of(part)
    if isinstance(part, tuple):
        return [type(part).__name__, *map(_text, part)]
    return part
