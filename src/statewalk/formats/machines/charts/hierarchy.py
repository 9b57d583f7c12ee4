"""Which state of a diagram is inside which, and where each starts."""

from collections import defaultdict
from functools import cached_property

from statewalk.algorithms.graphs import closure
from statewalk.formats.machines.charts.builder import MAX_DEPTH
from statewalk.formats.machines.charts.diagram import ENDS, StateDiagram, too_deep
from statewalk.model.errors import Location
from statewalk.model.words import listed


class Hierarchy:
    """None stands for the diagram itself."""

    def __init__(self, diagram: StateDiagram) -> None:
        self._diagram = diagram
        self.arrows = list(zip(diagram.ends[::2], diagram.ends[1::2], strict=True))
        self.onward = defaultdict[str, list[int]](list)
        """The arrows out of each state."""
        for arrow, (source, _) in enumerate(self.arrows):
            self.onward[source].append(arrow)
        homes = _parents(diagram)
        named = [*diagram.declared, *diagram.ends, *homes, *homes.values(), *diagram.special]
        named += [state for state, _ in diagram.starts.values() if diagram.regions]
        self.parents: dict[str, str | None] = {state: homes.get(state) for state in named}
        self.starts = {holder: state for holder, (state, _) in diagram.starts.items()}
        self.parallel = set(diagram.regions)
        self.kinds = {state: kind for state, (kind, _) in diagram.special.items()}
        self._unwrap_regions()
        self._infer_regions()
        for fork in [state for state, kind in self.kinds.items() if kind == "fork"]:
            self._make_regions_for(fork)

    @cached_property
    def children(self) -> dict[str | None, list[str]]:
        children: dict[str | None, list[str]] = {}
        for state, parent in self.parents.items():
            children.setdefault(parent, []).append(state)
        for holder, regions in self._diagram.regions.items():
            first = {region: place for place, region in enumerate(regions)}
            children.get(holder, []).sort(key=lambda each: first.get(each, len(first)))
        return children

    def targets(self, state: str) -> list[str]:
        return [self.arrows[arrow][1] for arrow in self.onward[state]]

    def around(self, state: str) -> list[str]:
        """The state, and the composite states that hold it, from the inside out."""
        states = [state]
        while (parent := self.parents.get(states[-1])) is not None:
            states.append(parent)
        return states

    def start_of(self, holder: str | None) -> str:
        """Where no arrow from [*] says, the first state in it that none of the others leads to."""
        if holder not in self.starts:
            inner = [x for x in self.children[holder] if "history" not in self.kinds.get(x, "")]
            entered = {target for each in inner for target in self.targets(each)}
            first = next((each for each in inner if each not in entered), None)
            self.starts[holder] = start = first or next(iter(inner), ENDS)
            self._diagram.notes.append(
                f"{repr(holder) if holder else 'The model'} marks no initial state, so {start!r} "
                "is assumed."
            )
        return self.starts[holder]

    def _move(self, moves: dict[str, str | None]) -> None:
        self.parents |= moves
        vars(self).pop("children", None)

    def _unwrap_regions(self) -> None:
        """A region that holds just one composite state is that state. An empty one is nothing."""
        for holder, regions in self._diagram.regions.items():
            for place, region in enumerate(regions):
                inner = self.children.get(region, [])
                if not inner or (
                    len(inner) == 1 and inner[0] in self.children and not self.onward[inner[0]]
                ):
                    self.parents.pop(region, None)
                    regions[place : place + 1] = inner or [region]
                    self._move(dict.fromkeys(inner, holder))

    def _infer_regions(self) -> None:
        """Composite states side by side that nothing leads to, though they say where they start."""
        for holder, inner in self.children.items():
            if holder in self.parallel or len(inner) < 2 or not self.children.keys() >= {*inner}:
                continue
            first = self.around(self.starts[holder]) if holder in self.starts else []
            if not any(each in self.starts and each not in first for each in inner):
                continue
            homes = [[{*self.around(end)} & {*inner} for end in ends] for ends in self.arrows]
            if all(source == target or not target for source, target in homes):
                self.parallel.add(holder)
                self._diagram.notes.append(
                    f"No arrow joins {listed([*map(repr, inner)])}, so they are read as regions "
                    "that run together."
                )

    def _make_regions_for(self, fork: str) -> None:
        """Unless they are drawn, each branch of a fork is a region, up to the join."""
        diagram, line = self._diagram, self._diagram.special[fork][1]
        targets = self.targets(fork)
        if len(targets) < 2 or all(self.parallel & {*self.around(x)[1:]} for x in targets):
            return
        holder, whole, taken = self.parents[targets[0]], f"{fork} branches", set[str]()
        self._move({whole: holder})
        self.parallel.add(whole)

        def before_join(state: str) -> list[str]:
            onward = (each for each in self.targets(state) if not each.endswith(ENDS))
            return [each for each in onward if self.kinds.get(each) != "join"]

        for number, target in enumerate(targets, 1):
            branch = closure([target], before_join)
            if fork in branch or taken & {*branch} or {self.parents[x] for x in branch} != {holder}:
                raise diagram.error(
                    line,
                    f"the branches of the fork {fork!r} do not stay apart until a <<join>>",
                    "Draw them as regions of one state, divided by '--'.",
                )
            taken.update(branch)
            self.starts[region := f"{fork} branch {number}"] = target
            self._move({region: whole, **dict.fromkeys(branch, region)})


def _parents(diagram: StateDiagram) -> dict[str, str]:
    """As Mermaid draws it, a state belongs to the composite state inside which it is named."""
    parents = {}
    for state, mentions in diagram.mentions.items():
        claims = [each for each in mentions if not each.as_target] or mentions
        home = max(claims, key=lambda each: len(each.inside)).inside
        for other in (each for each in claims if each.inside != home[: len(each.inside)]):
            if not other.as_target:
                raise diagram.error(
                    other.line,
                    f"the state {state!r} is in both {home[-1]!r} and {other.inside[-1]!r}",
                    "A name stands for one state. If there are two, give each its own.",
                )
            home = tuple(each for each in home if each in other.inside)  # they only lead to it
        if home:
            parents[state] = home[-1]
    for state in parents:
        holders = [parents[state]]
        while holders[-1] in parents:
            line = diagram.mentions[holders[-1]][0].line
            if holders[-1] in holders[:-1]:
                raise diagram.error(
                    line,
                    f"the states {holders[-1]!r} and {holders[-2]!r} are each inside the other",
                    "Write the arrows between them outside both.",
                )
            if len(holders) > MAX_DEPTH:
                raise too_deep(Location(diagram.file, line))
            holders.append(parents[holders[-1]])
    return parents
