"""A chart as a model with a state for each of its configurations."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from statewalk.model.builder import ANY, ModelBuilder
from statewalk.model.chart import TOP, Statechart, members
from statewalk.model.data_model import DataModel
from statewalk.model.effects import Effect, Rule
from statewalk.model.errors import LimitError, Location
from statewalk.model.expressions.tree import TRUE, Expression, Name
from statewalk.model.replies import Reply
from statewalk.semantics.charts.macrostep import MAX_WAYS, ChartConfiguration, Macrostep
from statewalk.semantics.charts.steps import ChartSemantics, reply_of

MAX_ROWS = 1_000_000
_MOST_ROWS_WITH_DATA = 2_000


def is_flat(chart: Statechart) -> bool:
    """Whether a plain machine says the same, transition for transition."""
    ranks: dict[tuple[int, str], set[int]] = {}
    for event in chart.parameters:
        for each in map(chart.transitions.__getitem__, chart.takers(event)):
            ranks.setdefault((each.source, event), set()).add(each.rank)
    return (
        not (chart.variables or chart.is_parallel(TOP) or any(chart.parameters.values()))
        and all(
            state.parent == TOP and not (state.entry or state.exit) for state in chart.states[1:]
        )
        and not (chart.histories or chart.states[TOP].entry)
        and all(
            each.source != TOP
            and each.guard == TRUE
            and not chart.parameters.keys().isdisjoint(each.events)
            and all(isinstance(statement, Reply) for statement in each.actions)
            for each in chart.transitions
        )
        and all(len(each) == 1 for each in ranks.values())
    )


def table_of(chart: Statechart) -> ModelBuilder:
    builder, semantics = ModelBuilder(chart.name, file=chart.origin.file), ChartSemantics(chart)
    builder.initial(semantics.state(semantics.initial))
    for note in chart.origin.notes:
        builder.note(note)
    for state in chart.states[1:]:
        builder.state(state.name, line=state.line)
    rows = list(rows_of(semantics, lambda _: True))
    copies = Counter(way.fired[0][0] for *_, way in rows)
    for source, event, way in rows:
        first = chart.transitions[number := way.fired[0][0]]
        builder.transition(
            chart.states[source].name,
            event,
            semantics.state(way.after),
            output=reply_of(way.replies) or ANY,
            id=first.id and first.id + f"@{event}" * (copies[number] > 1),
            tags=first.tags,
            line=first.line,
        )
    return builder


def rows_of(
    semantics: ChartSemantics, always: Callable[[int], bool]
) -> Iterator[tuple[int, str, Macrostep]]:
    """For a chart that is in one state at a time and remembers nothing: each step from each leaf.

    A leaf that is not `always` wanted is left out unless some step ends in it.
    """
    chart, interpreter = semantics.chart, semantics.interpreter
    leaves, made = list(filter(always, members(chart.leaves))), 0
    listed = set(leaves)
    for leaf in leaves:
        at = interpreter.before_start._replace(active=chart.above[leaf] | 1 << leaf)
        for event in semantics.events(at):
            ways = interpreter.react(at, event, {})
            if (made := made + len(ways.steps)) > MAX_ROWS or not ways.whole:
                limit = f"{MAX_ROWS:,} arrows" if ways.whole else f"{MAX_WAYS:,} ways for one input"
                message = f"composite states and choices expand past the limit of {limit}"
                raise LimitError(message, where=Location(chart.origin.file))
            for way in ways.steps:
                if (target := way.after.active.bit_length() - 1) not in listed:
                    listed.add(target)
                    leaves.append(target)
                yield leaf, event, way


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Flattened(DataModel):
    """Its variables stay variables, so the searches and proofs for models with data apply."""

    ways: tuple[Macrostep, ...]
    """By transition."""

    @cached_property
    def effects(self) -> tuple[Effect, ...]:
        return tuple(Effect(way.condition, (), self._updates(way), None) for way in self.ways)

    def _updates(self, way: Macrostep) -> dict[str, Expression]:
        values = zip(self.variables, way.after.values, strict=True)
        return {name: value for name, value in values if value != Name(name)}


def with_data_kept(semantics: ChartSemantics) -> Flattened | None:
    """None if it would be large."""
    chart, builder = semantics.chart, ModelBuilder(initial=0)
    unknown = tuple(map(Name, chart.variables))
    found: list[ChartConfiguration] = [semantics.initial._replace(values=unknown)]
    numbers, ways = {found[0]: 0}, list[Macrostep]()
    for at in found:
        for event in semantics.events(at):
            try:
                steps, whole, settles = semantics.interpreter.react(
                    at, event, {}, _MOST_ROWS_WITH_DATA // 20
                )
            except LimitError:
                return None
            if not (whole and settles) or len(ways) > _MOST_ROWS_WITH_DATA:
                return None
            for way in (each for each in steps if each.fired or chart.ignores):
                if (after := way.after._replace(values=unknown)) not in numbers:
                    numbers[after] = len(found)
                    found.append(after)
                builder.transition(numbers[at], event, numbers[after], id=f"way {len(ways)}")
                ways.append(way)
    if not ways:
        return None
    starts = zip(chart.variables.items(), semantics.values(semantics.initial), strict=False)
    return Flattened(
        builder.build().control,
        tuple(Rule(way.condition) for way in ways),
        {name: variable._replace(initial=value) for (name, variable), value in starts},
        {event: own for event, own in chart.parameters.items() if own},
        ways=tuple(ways),
    )
