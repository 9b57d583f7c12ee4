"""Settling every goal: a path that meets it, a proof that none does, or the bound that was hit.

Cheap ways go first, and each works only on the goals that are still open.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from heapq import nsmallest
from itertools import islice
from typing import NamedTuple

from statewalk.algorithms.smt import Answer, Solver
from statewalk.conformance.claims import NO_WAY_TO_END
from statewalk.model.data_model import DataModel
from statewalk.model.effort import Effort, by_effort
from statewalk.model.expressions.tree import TRUE
from statewalk.model.words import counted
from statewalk.paths.arguments import FEW_VALUES, MOST_ROWS
from statewalk.paths.best_first import (
    Heuristic,
    best_first,
    heuristic_for,
    heuristics_a_step_before,
)
from statewalk.paths.breadth_first import Tree, layers, path_to, sweep
from statewalk.paths.goals import CoverageTask, Goal, transition_goals
from statewalk.paths.proofs import Finding, Proof, Prover, by_exhaustion
from statewalk.paths.reasons import Explainer
from statewalk.paths.slicing import Step
from statewalk.paths.space import ROOT, Edge, Path, Space
from statewalk.paths.unrolling import Unrolling, solved_path

_NO_GOAL = -1
"""A sweep for this goes on until all is seen, or its patience ends."""


class WorkLimits(NamedTuple):
    """Work in the space is counted in moves tried, and the solver's in its own steps."""

    glance: int
    search: int
    solving: int
    depth: int


def limits_for(effort: Effort) -> WorkLimits:
    scale = by_effort(effort, low=1, normal=5, high=20)
    depth = by_effort(effort, low=20, normal=50, high=150)
    return WorkLimits(3_000, 300_000 * scale, 4_000_000 * scale, depth)


def proved_impossible(model: DataModel, transitions: Sequence[int]) -> list[int]:
    """Those of these transitions that a short survey proves no test can take."""
    task = CoverageTask(model)
    goals = list(transition_goals(task))
    task.goals += (goals[transition] for transition in transitions)
    return [transitions[goal] for goal in sorted(Survey(task, "low").settle().unreachable)]


class Survey:
    """After `settle`, each goal is in just one of `paths`, `unreachable` and `undecided`."""

    def __init__(self, task: CoverageTask, effort: Effort | WorkLimits) -> None:
        self.task = task
        self.goals = task.goals
        self.limits = effort if isinstance(effort, WorkLimits) else limits_for(effort)
        system = self.system = task.system()
        endings = ((n, TRUE) for n, move in enumerate(system.moves) if move.target in system.final)
        self.space = Space(system, [*self.goals, Goal("a final state", tuple(endings))])
        self.paths: dict[int, Path] = {}
        """From the start to an edge that meets the goal, after which a test can be ended."""
        self.unreachable: dict[int, Proof] = {}
        self.undecided: dict[int, str] = {}
        self.heuristic = cache(partial(heuristic_for, self.space))
        self.distances_from = cache(lambda state: system.distances([state]))
        self._prover = Prover(task, self.space, self.limits.solving)
        self._tree: Tree = {ROOT: None}
        self._endings: dict[int, Path] = {}
        self._dead_ends: set[int] = set()
        self._rejoined: set[int] = set()
        self._ruled_out_to: dict[int, int] = {}

    @property
    def open(self) -> list[int]:
        settled = self.paths.keys() | self.unreachable.keys()
        return [goal for goal in range(len(self.goals)) if goal not in settled]

    def settle(self) -> "Survey":
        limits, prover = self.limits, self._prover
        # Past this patience, steering to each goal costs less than sweeping on for the next.
        glance = limits.glance + 20 * min(len(self.system.moves), 500)
        self._prove(prover.by_control)
        self._sweep(glance, only_new_values=False)
        self._sweep(glance, only_new_values=True)
        self._search_best_first(
            limits.glance * len(self.open), most_each=limits.glance, look_back=False
        )
        self._prove(partial(prover.by_invariants, thorough=False))
        self._search_best_first(limits.search // 3, most_each=10 * glance)
        self._solve_near_misses()
        self._sweep(limits.search // 50, only_new_values=False)
        self._prove(partial(prover.by_invariants, thorough=True))
        self._sweep(limits.search // 10, only_new_values=False)
        self._exhaust()
        self._settle_endings()
        self._unroll(limits.solving // 20)
        share = limits.solving // 2 // max(len(self.open), 4)
        self._prove(partial(prover.by_clauses, limit=share))
        self._search_best_first(limits.search, most_each=limits.search // 2)
        self._unroll(limits.solving // 2)
        self._settle_endings()
        self.undecided = {goal: self._bound_hit(goal) for goal in self.open}
        return self

    def ending(self, node: int) -> Path | None:
        """A short way from a node to where a test may end, if one is found."""
        if self.space.may_end(node):
            return []
        if node not in self._endings and node not in self._dead_ends:
            tree: Tree = {node: None}
            near = (
                edge for edges in layers(self.space, tree, self.limits.glance) for edge in edges
            )
            if last := next((edge for edge in near if self.space.may_end(edge.target)), None):
                self._endings[node] = [*path_to(tree, last.source), last]
            elif far := best_first(
                self.heuristic(len(self.goals)), [node], self.limits.search // 20
            ):
                self._endings[node] = far
            else:
                self._dead_ends.add(node)
        return self._endings.get(node)

    def reasons(self) -> dict[int, str]:
        """Why each unreachable goal is so, but for the optional ones."""
        explainer = Explainer(self.task, self.system)
        proofs = sorted(self.unreachable.items())
        return {
            g: explainer.reason(self.goals[g], p) for g, p in proofs if not self.goals[g].optional
        }

    def _prove(self, attempt: Callable[[Goal], Proof | None]) -> None:
        for goal in self.open:
            if proof := attempt(self.goals[goal]):
                self.unreachable[goal] = proof

    def _exhaust(self) -> None:
        """If the model is finite and small, whatever has not been seen in it is unreachable."""
        space, wanted = self.space, self.open
        sizes = [each.size for move in self.system.moves for each in move.parameters.values()]
        if wanted and space.sampled and any(FEW_VALUES < (n or 0) <= MOST_ROWS for n in sizes):
            space = Space(self.system, self.goals, few=MOST_ROWS)
            sweep(space, [_NO_GOAL], self.limits.search // 10, only_new_values=False)
        for goal in wanted if space.exhausted else ():
            if goal not in space.sightings:
                self.unreachable[goal] = by_exhaustion(space)
            elif space is self.space:
                self.unreachable[goal] = Finding(NO_WAY_TO_END)

    def _sweep(self, patience: int, *, only_new_values: bool) -> None:
        if wanted := self.open:
            unseen = [goal for goal in wanted if goal not in self.space.sightings]
            sweep(self.space, unseen or [_NO_GOAL], patience, only_new_values=only_new_values)
            self._harvest()

    def _search_best_first(self, limit: int, *, most_each: int, look_back: bool = True) -> None:
        if not (wanted := self.open) or self.space.exhausted:
            return
        share = min(most_each, limit // len(wanted))
        for goal in wanted:
            if self._found(goal, self.heuristic(goal), share // (1 + look_back)) or not look_back:
                continue
            others = list(islice(heuristics_a_step_before(self.space, goal), 6))
            any(self._found(goal, heuristic, share // 2 // len(others)) for heuristic in others)
        self._harvest()

    def _found(self, goal: int, heuristic: Heuristic, limit: int) -> bool:
        if any(edge.target not in self._dead_ends for edge in self.space.sightings.get(goal, ())):
            return True
        path = best_first(
            heuristic, [ROOT, *self._near_misses(goal, 4)], limit, shunned=self._dead_ends
        )
        return bool(path and self.ending(path[-1].target) is not None)

    def _near_misses(self, goal: int, count: int) -> list[int]:
        """Of the nodes known where the goal's moves start, those nearest to meeting it."""
        states = dict.fromkeys(
            self.system.moves[move].source for move, _ in self.goals[goal].places
        )
        nodes = (node for state in states for node in islice(self.space.nodes_at(state), 300))
        return nsmallest(count, nodes, key=self.heuristic(goal).miss)

    def _solve_near_misses(self) -> None:
        """Keep the moves of a path that came close, and solve all its arguments anew."""
        if not self.space.sampled or not (wanted := self.open):
            return
        solver = Solver(self.limits.solving // 50)
        for goal in wanted:
            for node in filter(self._tree.__contains__, self._near_misses(goal, 6)):
                moves = [edge.move for edge in path_to(self._tree, node)]
                for last, _ in self.goals[goal].places:
                    fits = self.system.moves[last].source == self.space.states[node]
                    if fits and solver.work < self.limits.solving // 4:
                        steps = solved_path(self.system, [*moves, last], self.goals[goal], solver)
                        if not isinstance(steps, Answer):
                            self.space.followed(ROOT, steps)
        self._harvest()

    def _unroll(self, limit: int) -> None:
        """Ask the solver for paths of 1 step, then of 2, and so on."""
        if not (wanted := self.open):
            return
        solver = Solver(limit // 4)
        unrolling = Unrolling(self.system, self.system.initial, self.system.start, solver)
        while wanted and unrolling.length < self.limits.depth and solver.work < limit:
            unrolling.extend()
            for goal in list(wanted):
                if self._ruled_out_to.get(goal, 0) >= unrolling.length or solver.work >= limit:
                    continue
                found = next(unrolling.paths(self.goals[goal]))
                if found is Answer.IMPOSSIBLE:
                    self._ruled_out_to[goal] = unrolling.length
                    continue
                wanted.remove(goal)
                if not isinstance(found, Answer):
                    self.space.followed(ROOT, found)
        self._harvest()

    def _settle_endings(self) -> None:
        """Goals that were reached, but with no way on to a final state: survey both as one."""
        stuck = [goal for goal in self.open if goal in self.space.sightings.keys() - self._rejoined]
        glance, search, solving, depth = self.limits
        for goal in stuck:
            self._rejoined.add(goal)
            share = WorkLimits(
                glance, search // (3 + len(stuck)), solving // (3 + len(stuck)), depth
            )
            whole = Survey(self.task.then_final(self.goals[goal]), share).settle()
            if whole.unreachable:
                self.unreachable[goal] = Finding(NO_WAY_TO_END)
            for path in whole.paths.values():
                self.space.followed(ROOT, [Step(edge.move, edge.args) for edge in path])
        if stuck:
            self._harvest()

    def _harvest(self) -> None:
        """Take each goal's shortest path through the edges that are known by now."""
        space = self.space
        for goal in self.open:
            any(self.ending(edge.target) is not None for edge in space.sightings.get(goal, ()))
        can_end = self._nodes_that_can_end() if self.system.final else None
        tree: Tree = {ROOT: None}
        last: dict[int, Edge] = {}
        for node in (queue := [ROOT]):
            for edge in space.known[node]:
                if edge.target not in tree:
                    tree[edge.target] = edge
                    queue.append(edge.target)
                for goal in edge.goals:
                    if goal not in last and (can_end is None or edge.target in can_end):
                        last[goal] = edge
        last.pop(len(self.goals), None)
        self._tree = tree
        self.paths = {goal: [*path_to(tree, e.source), e] for goal, e in sorted(last.items())}
        for edge in last.values() if can_end else ():
            self._endings.setdefault(edge.target, _forwards(can_end or {}, edge.target))

    def _nodes_that_can_end(self) -> Tree:
        """For each, its next edge on a shortest known way to a final state."""
        entering: list[list[Edge]] = [[] for _ in self.space.known]
        for edges in self.space.known:
            for edge in edges:
                entering[edge.target].append(edge)
        onward: Tree = dict.fromkeys(filter(self.space.may_end, range(len(entering))))
        for node in (queue := list(onward)):
            for edge in entering[node]:
                if edge.source not in onward:
                    onward[edge.source] = edge
                    queue.append(edge.source)
        self._dead_ends -= onward.keys()
        return onward

    def _bound_hit(self, goal: int) -> str:
        searched = f"in a search of {counted(len(self.space.states), 'configuration')}"
        if goal in self.space.sightings:
            return f"it can be reached, but no way on to a final state was found {searched}"
        depth = self._ruled_out_to.get(goal)
        shorter = f", and none has {counted(depth, 'step')} or fewer" if depth else ""
        return f"no path was found {searched}{shorter}, but no proof was found that there is none"


def _forwards(onward: Tree, node: int) -> Path:
    path = []
    while edge := onward[node]:
        path.append(edge)
        node = edge.target
    return path
