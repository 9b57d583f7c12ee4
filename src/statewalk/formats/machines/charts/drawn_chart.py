"""The statechart that a diagram means."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from statewalk.algorithms.graphs import closure
from statewalk.formats.machines.charts.builder import (
    ANY_STATE,
    ChartBuilder,
    DraftState,
    DraftTransition,
)
from statewalk.formats.machines.charts.diagram import ENDS, StateDiagram, end_of
from statewalk.formats.machines.charts.hierarchy import Hierarchy
from statewalk.formats.machines.charts.scripts import DraftStatement, Scripts, assignment_in
from statewalk.formats.machines.labels import Label, listed_names
from statewalk.model.chart import Raise, StateKind, done_event
from statewalk.model.errors import ModelError
from statewalk.model.expressions.operators import Value
from statewalk.model.replies import Reply
from statewalk.model.times import Window, window_of

CALL = re.compile(r"[\w.]+\(\)")
"""An action that is a callback, and no output."""

_GUARDED = re.compile(r"(?s)(.*?)\s*\[(.*)]")
_AFTER = re.compile(r"(?i)after\b[\s(]*([^()[]*?)[\s)]*(?:\[.*])?")
_RAISE = re.compile(r"(?:raise\s+|\^)(\w[\w.]*)")
# Guards are tried in the order drawn, and then the arrows that have none.
_LAST = 1 << 30


def window_in(label: str) -> Window | None:
    """Of `after 5s` or `after(5s)`."""
    with suppress(ModelError):
        return window_of(found[1]) if (found := _AFTER.fullmatch(label)) else None
    return None


def variables_of(diagram: StateDiagram) -> dict[str, Value]:
    """What the first arrow sets, as in `[*] --> idle : / count = 0`."""
    text = diagram.start_labels[None].text if None in diagram.start_labels else ""
    found = filter(None, map(assignment_in, listed_names(text.rpartition("/")[2])))
    values = {name: Scripts({}).constant(value or "") for name, value in found}
    return {name: value for name, value in values.items() if value is not None}


class DrawnChart:
    """With `plain`, a label is all one name, and `Transition.trigger` is what a step adds to it."""

    def __init__(
        self,
        diagram: StateDiagram,
        tree: Hierarchy,
        steps: Sequence[Sequence[Label]],
        *,
        plain: bool,
    ) -> None:
        self._diagram, self._tree, self._steps, self._plain = diagram, tree, steps, plain
        self.chart = ChartBuilder(diagram.title, diagram.file)
        self.drawn: list[int] = []
        """The arrow that each transition comes from."""
        self.passed = {state for state, kind in tree.kinds.items() if "history" not in kind}
        """States that are left as soon as they are entered."""
        self._targets = {*diagram.ends[1::2], *tree.starts.values()}
        self._keep_waiting_choices()
        if ENDS in diagram.final or self.passed & diagram.final.keys():
            tree.parents.setdefault(ENDS, None)
            vars(tree).pop("children", None)
        shown = {state: diagram.names.get(state, state) for state in tree.parents}
        distinct = len({ANY_STATE, *shown.values()}) > len(shown)
        self.names = shown if distinct and not plain else {state: state for state in shown}
        for name, value in variables_of(diagram).items():
            self.chart.variable(name, value)
        self._add_states(None, self.chart.top)
        for arrow, (source, target) in enumerate(tree.arrows):
            self._add_arrow(arrow, source, target)
        self._add_special_arrows()
        for state, when, (text, _) in diagram.actions:
            getattr(self.chart.nodes[self.names[state]], when).extend(
                self._actions(text, entry=True)
            )

    def leads_out(self, composite: str | None) -> bool:
        """Whether reaching a composite state's end does more than end it and those around it."""
        tree = self._tree
        if composite is None or not self._has_end(composite):
            return False
        if tree.parents[composite] in tree.parallel and self.leads_out(tree.parents[composite]):
            return True
        targets = (tree.arrows[n][1] for n in tree.onward[composite] if self._is_bare(n))
        outer = tree.around(composite)[1:]
        return any(
            not self._is_end(each)
            or (tree.parents[each] in outer and self.leads_out(tree.parents[each]))
            for each in targets
        )

    def _has_end(self, state: str) -> bool:
        if state in self._tree.parallel:
            return all(map(self._has_end, self._tree.children.get(state, ())))
        return end_of(state) in self._tree.parents

    def _is_bare(self, arrow: int) -> bool:
        return not self._steps[arrow][0].input

    def _is_end(self, state: str) -> bool:
        return state.endswith(f".{ENDS}")

    def _stops_at(self, state: str) -> bool:
        """Whether its only arrows lead, with no label, to the end of the state that holds it."""
        tree = self._tree
        onward, end = tree.onward[state], end_of(tree.parents[state] or "")
        simple = state not in tree.children and state not in tree.kinds
        bare = (tree.arrows[n][1] == end and self._steps[n][0] == ("", None) for n in onward)
        return simple and bool(onward) and all(bare)

    def _keep_waiting_choices(self) -> None:
        """No input leads to a choice at the start, or round a loop of them."""
        tree, start = self._tree, self._tree.starts.get(None)
        for _ in tree.starts:
            start = tree.starts.get(start, start) if start else None

        def passed_after(state: str) -> set[str]:
            return self.passed.intersection(tree.targets(state))

        for state in [each for each in tree.kinds if each in self.passed]:
            is_join = tree.kinds[state] == "join"
            if not (tree.onward[state] or is_join or state in self._diagram.final):
                kind, line = self._diagram.special[state]
                raise self._diagram.error(line, f"no arrow leaves the {kind} {state!r} for a state")
            labelled = not all(map(self._is_bare, tree.onward[state]))
            starts = state == start and not variables_of(self._diagram)
            if tree.kinds[state] != "choice":
                waits = is_join and (labelled or not tree.onward[state])
                self.passed -= {state} if waits else set()
            elif state in closure(passed_after(state), passed_after) or starts:
                self.passed.remove(state)
                where = "at the start" if starts else "on a loop of choices"
                self._diagram.notes.append(
                    f"The choice {state!r} is {where}, so it is read as a state, and its branches "
                    "as inputs."
                )

    def _add_states(self, holder: str | None, node: DraftState) -> None:
        diagram, tree = self._diagram, self._tree
        if holder in tree.parallel:
            node.kind = "parallel"
        needs_start = holder in tree.children and holder not in tree.parallel
        if holder in tree.starts or (needs_start and self._is_entered(holder)):
            start = tree.start_of(holder)
            line = diagram.starts.get(holder, ("", 0))[1]
            if start not in self.names:
                raise diagram.error(line, f"the initial state is {start!r}, but no arrow joins it")
            node.initial = [self.names[start]]
        for state in tree.children.get(holder, ()):
            if self._is_end(state) and all(
                self._stops_at(tree.arrows[arrow][0]) for arrow in self._into(state)
            ):
                continue  # the states that lead there are final themselves
            ends = state.endswith(ENDS) or self._stops_at(state)
            special = tree.kinds.get(state)
            kind: StateKind = "final" if ends else "state"
            kind = special if special == "history" or special == "deep history" else kind
            child = self.chart.state(self.names[state], node, kind, line=self._line_of(state))
            self._add_states(state, child)

    def _is_entered(self, composite: str | None) -> bool:
        tree = self._tree
        if composite is None or tree.parents[composite] in tree.parallel:
            return True
        return composite in self._targets

    def _line_of(self, state: str) -> int:
        diagram, onward = self._diagram, self._tree.onward[state]
        lines = [each.line for each in diagram.mentions.get(state, ())]
        return diagram.declared.get(state) or next(
            iter(lines + [diagram.lines[n] for n in onward]), 0
        )

    def _add_arrow(self, arrow: int, source: str, target: str) -> None:
        tree, diagram = self._tree, self._diagram
        if "history" in tree.kinds.get(source, ""):
            self.chart.nodes[self.names[source]].initial = [self.names[target]]
        elif self._stops_at(source) or tree.kinds.get(source) == "fork":
            pass
        elif tree.kinds.get(target) == "join" and len(self._into(target)) > 1:
            if not self._is_bare(arrow):  # it waits in its region for the others
                waiting = f"{self.names[source]} done"
                if waiting not in self.chart.nodes:
                    holder = self.chart.nodes[self.names[source]].parent or self.chart.top
                    self.chart.state(waiting, holder, line=diagram.lines[arrow])
                self._add_steps(arrow, source, [waiting], target)
        elif not (self._is_bare(arrow) and self._is_end(target)) or (
            source in self.passed or self.leads_out(source) or self.leads_out(tree.parents[target])
        ):
            self._add_steps(
                arrow, source, [self.names[target]] * (arrow not in diagram.internal), target
            )

    def _into(self, state: str) -> list[int]:
        return [arrow for arrow, (_, target) in enumerate(self._tree.arrows) if target == state]

    def _add_steps(self, arrow: int, source: str, targets: list[str], target: str) -> None:
        diagram, line, name = self._diagram, self._diagram.lines[arrow], self.names[source]
        for label, output in self._steps[arrow]:
            guarded = None if self._plain else _GUARDED.fullmatch(label)
            event, condition = guarded.groups() if guarded else (label, "")
            trigger = None
            if source in self.passed:
                event, condition = "", "" if self._plain else label if event else condition
            elif not self._plain and (window := window_in(event)):
                trigger, event = f"after {window}", self.chart.after(name, window, line)
            elif event.startswith(done := done_event("")) and event[len(done) :] in self.names:
                event = done_event(self.names[event[len(done) :]])
            elif event or (diagram.eventless and not self._plain):
                pass
            elif self._has_end(source):
                event = done_event(name)
            elif condition and not self._is_known(condition):
                event, condition = label, ""
            elif not condition and not self._only_ends(source):
                event = diagram.name_of(target)
                diagram.unlabelled.append(line)
            condition = "" if condition.strip().lower() == "else" else condition
            tags = diagram.details.get(arrow, {}).get("tags", "")
            self.drawn.append(arrow)
            self.chart.add(
                DraftTransition(
                    name,
                    [event] * bool(event),
                    targets,
                    line,
                    condition,
                    list(self._actions(output)),
                    rank=arrow if condition else _LAST,
                    trigger=label if self._plain else trigger,
                    id=None if self._plain else diagram.details.get(arrow, {}).get("id"),
                    tags=listed_names(tags),
                )
            )

    def _only_ends(self, state: str) -> bool:
        tree = self._tree
        ending = (self._is_bare(n) and self._is_end(tree.arrows[n][1]) for n in tree.onward[state])
        return state not in tree.children and all(ending)

    def _is_known(self, condition: str) -> bool:
        """Whether the chart itself can tell when it holds."""
        scripts = Scripts({name: each.domain for name, each in self.chart.variables.items()})
        scripts.guard(condition)
        return not scripts.arranged

    def _add_special_arrows(self) -> None:
        tree, names = self._tree, self.names
        for state, kind in tree.kinds.items():
            line, added = self._diagram.special[state][1], []
            if kind == "fork":
                if not all(map(self._is_bare, tree.onward[state])):
                    raise self._diagram.error(
                        line, f"an arrow out of the fork {state!r} has an input"
                    )
                targets = [names[each] for each in tree.targets(state)]
                outputs = (self._steps[arrow][0].output for arrow in tree.onward[state])
                actions = [action for output in outputs for action in self._actions(output)]
                added.append(DraftTransition(names[state], [], targets, line, actions=actions))
            elif kind == "join" and len(into := self._into(state)) > 1:
                sources = (
                    names[tree.arrows[n][0]] + " done" * (not self._is_bare(n)) for n in into
                )
                first, *others = dict.fromkeys(sources)
                together = " and ".join(f"In({each!r})" for each in others)
                if not tree.parallel:
                    message = f"the states before the join {state!r} are never active together"
                    raise self._diagram.error(line, message, "For alternatives, use a <<choice>>.")
                added.append(DraftTransition(first, [], [names[state]], line, together))
            if state in self.passed and state in self._diagram.final:
                added.append(DraftTransition(names[state], [], [ENDS], line, rank=_LAST))
            for each in added:
                self.drawn.append(-1)
                self.chart.add(each)

    def _actions(self, text: str | None, *, entry: bool = False) -> Iterator[DraftStatement]:
        if text is None or (self._plain and not entry):
            yield from [Reply(text)] if text else ()
            return
        for piece in listed_names(text):
            if (assignment := assignment_in(piece)) and assignment.variable in self.chart.variables:
                yield assignment
            elif (raised := _RAISE.fullmatch(piece)) and not self._plain:
                yield Raise(raised[1])
            elif entry or assignment or CALL.fullmatch(piece):
                self.chart.callbacks[piece] = None
            else:
                yield Reply(piece)
