"""The model of a diagram: a plain machine if it is in one state at a time, or else a statechart."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import compress, islice

import numpy as np

from statewalk.algorithms.graphs import reached
from statewalk.formats.machines.charts.builder import ChartBuilder, callbacks_note
from statewalk.formats.machines.charts.diagram import ENDS, StateDiagram, end_of
from statewalk.formats.machines.charts.drawn_chart import (
    CALL,
    DrawnChart,
    variables_of,
    window_in,
)
from statewalk.formats.machines.charts.hierarchy import Hierarchy
from statewalk.formats.machines.labels import (
    Label,
    listed_names,
    named_after_targets,
    step_columns,
    unlabelled_note,
)
from statewalk.formats.machines.transition_columns import add_details
from statewalk.model.arrays import Ints
from statewalk.model.builder import ModelBuilder
from statewalk.model.chart import done_event, members
from statewalk.model.columns import Column
from statewalk.model.errors import Location
from statewalk.model.replies import Reply
from statewalk.model.words import counted, listed
from statewalk.semantics.charts.flattening import rows_of
from statewalk.semantics.charts.steps import ChartSemantics, reply_of


def model_of(
    diagram: StateDiagram, steps: Sequence[Sequence[Label]], codes: Ints
) -> ModelBuilder | ChartBuilder:
    """Arrow i has `steps[codes[i]]`. A label with no input has one step, whose input is empty."""
    variables = variables_of(diagram)
    for holder, (text, _) in diagram.start_labels.items():
        if holder or not variables:
            state = diagram.starts[holder][0]
            diagram.notes.append(
                f"The arrow from [*] to {state!r} is no step, so its label {text!r} is left out."
            )
    nested = diagram.mentions or diagram.special
    labels = [step.input for each in steps for step in each]
    runs_by_itself = not diagram.exact and (
        (diagram.timed and any(map(window_in, labels)))
        or (diagram.eventless and any(not x or x.startswith(("[", done_event(""))) for x in labels))
    )
    if not (nested or variables or runs_by_itself):
        steps, codes, bare = named_after_targets(
            _outputs_only(diagram, steps), codes, lambda n: diagram.name_of(diagram.ends[2 * n + 1])
        )
        diagram.unlabelled = [diagram.lines[arrow] for arrow in bare]
        return _machine(diagram, steps, codes)
    tree = Hierarchy(diagram)
    if variables or runs_by_itself or tree.parallel or set(tree.kinds.values()) - {"choice"}:
        return _chart(diagram, tree, [steps[code] for code in codes.tolist()])
    steps = _outputs_only(diagram, steps)
    flat, flat_steps = _flattened(diagram, tree, [steps[code] for code in codes.tolist()])
    return _machine(
        flat, [[step] for step in flat_steps], np.arange(len(flat_steps), dtype=np.int32)
    )


def _chart(
    diagram: StateDiagram, tree: Hierarchy, steps: Sequence[Sequence[Label]]
) -> ChartBuilder:
    drawn = DrawnChart(diagram, tree, steps, plain=False)
    chart = drawn.chart
    for state, output in diagram.outputs.items():
        chart.nodes[drawn.names[state]].entry.append(Reply(output))
    for arrow, details in diagram.details.items():
        if "probability" in details:
            raise diagram.error(diagram.lines[arrow], "a statechart has no probabilities")
    chart.inputs |= {name: {} for name in diagram.inputs}
    chart.notes += [*diagram.notes, *_drawn_in(diagram, tree), *unlabelled_note(diagram.unlabelled)]
    if diagram.eventless and any(not each.events for each in chart.arrows):
        chart.notes.append("As in python-statemachine, an arrow with no event is taken at once.")
    return chart


def _outputs_only(
    diagram: StateDiagram, steps: Sequence[Sequence[Label]]
) -> Sequence[Sequence[Label]]:
    """Without the callbacks, which go into a note."""
    callbacks = {name: None for *_, (text, _) in diagram.actions for name in listed_names(text)}

    def without(step: Label) -> Label:
        if diagram.exact or not step.output or "()" not in step.output:
            return step
        pieces = listed_names(step.output)
        callbacks.update(dict.fromkeys(filter(CALL.fullmatch, pieces)))
        return Label(step.input, ", ".join(x for x in pieces if x not in callbacks) or None)

    steps = [list(map(without, each)) for each in steps]
    if callbacks:
        hint = " For a state's output, write `state : / output`." * bool(diagram.actions)
        diagram.notes.append(callbacks_note(list(callbacks)) + hint * (not diagram.timed))
    return steps


def _flattened(
    diagram: StateDiagram, tree: Hierarchy, steps: Sequence[Sequence[Label]]
) -> tuple[StateDiagram, list[Label]]:
    """A diagram of simple states, and the step of each of its arrows."""
    drawn = DrawnChart(diagram, tree, steps, plain=True)
    semantics = ChartSemantics(chart := drawn.chart.chart())
    ids = [state.name for state in chart.states]
    eventless = {chart.transitions[each].source for each in chart.takers(None)}

    def rests(leaf: int) -> bool:
        ends = chart.states[leaf].kind == "final" and drawn.leads_out(tree.parents[ids[leaf]])
        return not (ends or leaf in eventless or ids[leaf].endswith(ENDS))

    states = dict.fromkeys(ids[leaf] for leaf in filter(rests, members(chart.leaves)))
    ends, arrows, flat_steps, bare = list[str](), list[int](), list[Label](), dict[int, None]()
    rows, innermost = [], dict[tuple[int, str], int]()
    for leaf, _, way in rows_of(semantics, rests):
        fired = [chart.transitions[number] for number, _ in way.fired]
        label = reduce(_joined, (each.trigger for each in fired))
        rows.append((leaf, way, label, fired[0].source))
        innermost[leaf, label] = max(fired[0].source, innermost.get((leaf, label), 0))
    for leaf, way, label, source in rows:
        if label and source < innermost[leaf, label]:  # a choice can spell an inner arrow's input
            continue
        states[target := semantics.state(way.after)] = None
        ends += ids[leaf], target
        arrows.append(drawn.drawn[way.fired[0][0]])
        flat_steps.append(Label(label or diagram.name_of(target), reply_of(way.replies)))
        bare |= {} if label else {diagram.lines[arrows[-1]]: None}
    for state in diagram.outputs.keys() - states:
        raise diagram.error(
            diagram.declared[state],
            f"{state!r} has an output, but the system only passes through it",
            "Put the output on the arrows that enter it.",
        )
    copies, details = Counter(arrows), {}
    for row, arrow in enumerate(arrows):
        if own := diagram.details.get(arrow):
            shared = "id" in own and copies[arrow] > 1
            details[row] = own | ({"id": f"{own['id']}@{ends[2 * row]}"} if shared else {})
    line = diagram.starts.get(None, ("", 0))[1]
    return replace(
        diagram,
        ends=ends,
        lines=[diagram.lines[arrow] for arrow in arrows],
        details=details,
        starts={None: (semantics.state(semantics.initial), line)},
        final=dict(_final(diagram, tree, steps, states, drawn.passed)),
        declared={state: diagram.declared[state] for state in states if state in diagram.declared},
        notes=[*diagram.notes, *_drawn_in(diagram, tree)],
        unlabelled=list(bare),
    ), flat_steps


def _joined(first: str, then: str) -> str:
    """One input for two arrows in a row. The second label is a guard on the first."""
    guard = then if then.startswith("[") else f"[{then}]"
    return f"{first} {guard}" if first and then else first or then


def _final(
    diagram: StateDiagram,
    tree: Hierarchy,
    steps: Sequence[Sequence[Label]],
    states: Iterable[str],
    passed: set[str],
) -> Iterator[tuple[str, int]]:
    """In a final composite state, a test may end where it is done; with no end, anywhere."""
    marked = {
        end_of(state) if end_of(state) in tree.parents else ENDS if state in passed else state: line
        for state, line in diagram.final.items()
    }

    def ends_after(state: str) -> Iterator[str]:
        yield state
        # The arrows with no input out of a composite state that has an end start from that end.
        source = tree.parents[state] if state.endswith(f".{ENDS}") else state
        for arrow in tree.onward[source or ""] if end_of(state) not in tree.parents else ():
            target = tree.arrows[arrow][1]
            if not steps[arrow][0].input and target.endswith(f".{ENDS}") and target != state:
                yield from ends_after(target) if tree.parents[target] in tree.around(state) else ()

    for state in states:
        ends = (end for holder in tree.around(state) for end in ends_after(holder))
        yield from islice(((state, marked[end]) for end in ends if end in marked), 1)


def _drawn_in(diagram: StateDiagram, tree: Hierarchy) -> Iterator[str]:
    """Notes on states that are inside only because an arrow written there leads to them."""
    for state, mentions in diagram.mentions.items():
        outside = tree.onward[state] and all(each.as_target for each in mentions)
        holders = tree.around(state)[1:]
        if outside and state not in tree.kinds and any(tree.onward[each] for each in holders):
            yield (
                f"{state!r} is named inside {holders[0]!r}, so it is part of it and takes its "
                "arrows too. If it is not, write the arrows into it outside the { }."
            )


def _machine(diagram: StateDiagram, steps: Sequence[Sequence[Label]], codes: Ints) -> ModelBuilder:
    builder, ends = ModelBuilder(diagram.title, file=diagram.file), Column.of(diagram.ends)
    # Mermaid with a label on every arrow is taken at its word, and so keeps its hash from 0.1.0.
    if diagram.final and (diagram.timed or diagram.unlabelled):
        _end_where_stuck(diagram, ends)
    names = _add_states(builder, diagram, ends)
    for name in diagram.inputs:
        builder.input(name)
    for note in (*diagram.notes, *unlabelled_note(diagram.unlabelled)):
        builder.note(note)
    _add_transitions(builder, diagram, ends.renamed(names.__getitem__), steps, codes)
    return builder


def _end_where_stuck(diagram: StateDiagram, ends: Column) -> None:
    """People draw arrows to [*] from only some of the states in which things stop."""
    final = [number for number, state in enumerate(ends.names) if state in diagram.final]
    can_end = reached(len(ends.names), ends.codes[1::2].copy(), ends.codes[::2].copy(), final)
    if stuck := list(compress(ends.names, ~can_end)):
        diagram.final = diagram.final | dict.fromkeys(stuck, 0)
        names = listed([repr(diagram.name_of(state)) for state in stuck])
        diagram.notes.append(f"No way leads to [*] from {names}, so a test may end there too.")


def _add_states(builder: ModelBuilder, diagram: StateDiagram, ends: Column) -> dict[str, str]:
    """Returns each state's name, by its id."""
    names = {state: diagram.names.get(state, state) for state in (*diagram.declared, *ends.names)}
    if len(set(names.values())) < len(names):
        names = {state: state for state in names}
    for state, line in diagram.declared.items():
        builder.state(names[state], line=line)
    for state, output in diagram.outputs.items():
        builder.state(names[state], output=output)
    for part, text in diagram.descriptions:
        if part is None or part in names:
            builder.describe(text, state=part and names[part])
        elif text:  # a composite state, which flattening leaves out
            builder.describe(f"{part}: {text}")
    for state, line in diagram.final.items():
        builder.final(names.get(state, state), line=line)
    if start := diagram.starts.get(None):
        builder.initial(names.get(start[0], start[0]), line=start[1])
    return names


def _add_transitions(
    builder: ModelBuilder,
    diagram: StateDiagram,
    ends: Column,
    steps: Sequence[Sequence[Label]],
    codes: Ints,
) -> None:
    arrows, symbol, output = step_columns(steps, codes, Location(diagram.file))
    source, target = ends.take(2 * arrows), ends.take(2 * arrows + 1)
    lines = np.array(diagram.lines, np.int32)[arrows]
    rules = builder.columns(source, symbol, target, output, lines)
    for row in np.flatnonzero(np.isin(arrows, list(diagram.details))).tolist():
        where = Location(diagram.file, int(lines[row]))
        add_details(builder, rules[row], diagram.details[arrows[row]], where)
    if guarded := [name for name in symbol.names if re.search(r".\[.*\]$", name)]:
        builder.note(
            f"Guards are conditions that the adapter arranges. They are part of the name in "
            f"{counted(len(guarded), 'input')}, such as {guarded[0]!r}."
        )
