"""Settling every goal: a path that meets it, a proof that none does, or the bound that was hit.

Cheap ways go first, and each works only on the goals that are still open.
"""

from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from heapq import nsmallest
from itertools import islice, takewhile
from typing import NamedTuple

from statewalk.algorithms.smt import Answer, Solver
from statewalk.conformance.claims import NO_WAY_TO_END
from statewalk.model.effort import Effort, by_effort
from statewalk.model.expressions.tree import TRUE
from statewalk.model.words import counted
from statewalk.paths.arguments import FEW_VALUES, MOST_ROWS
from statewalk.paths.backwards.search import CAREFUL, HASTY, Manner, search_back
from statewalk.paths.backwards.shore import Shore
from statewalk.paths.best_first import best_first, heuristic_for
from statewalk.paths.breadth_first import Tree, layers, path_to, sweep
from statewalk.paths.goals import CoverageTask, Goal
from statewalk.paths.proofs import (
    BY_SEARCHING_BACK,
    BY_SYMMETRY,
    Finding,
    Proof,
    Prover,
    by_exhaustion,
)
from statewalk.paths.reasons import Explainer
from statewalk.paths.slicing import Step
from statewalk.paths.space import ROOT, Edge, Path, Space
from statewalk.paths.symmetry import with_pooled_choices
from statewalk.paths.unrolling import Unrolling, solved_path

_NO_GOAL = -1
"""A sweep for this goes on until all is seen, or its patience ends."""


class WorkLimits(NamedTuple):
    glance: int
    """In moves tried, as `search` is."""
    search: int
    search_back: int
    """In work on boxes."""
    solving: int
    """In the solver's own steps."""
    depth: int

    def times(self, scale: int) -> "WorkLimits":
        return WorkLimits(self.glance, *(amount * scale for amount in self[1:]))


def limits_for(effort: Effort) -> WorkLimits:
    scale = by_effort(effort, low=1, normal=5, high=20)
    depth = by_effort(effort, low=20, normal=50, high=150)
    return WorkLimits(3_000, 300_000 * scale, 400_000 * scale, 4_000_000 * scale, depth)


class Survey:
    """After `settle`, each goal is in just one of `paths`, `unreachable` and `undecided`.

    That holds for the task as given, stand-ins included. `Verdicts` says what may be claimed.
    """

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
        self._prover = Prover(task, self.space)
        # Past this, steering to each goal costs less than sweeping on for the next.
        self._patience = self.limits.glance + 20 * min(len(system.moves), 500)
        self._tree: Tree = {ROOT: None}
        self._endings: dict[int, Path] = {}
        self._dead_ends: set[int] = set()
        self._rejoined: set[int] = set()
        self._ruled_out_to: dict[int, int] = {}

    @property
    def open(self) -> list[int]:
        settled = self.paths.keys() | self.unreachable.keys()
        return [goal for goal in range(len(self.goals)) if goal not in settled]

    def skim(self, tests: Iterable[Iterable[Step]] = ()) -> "Survey":
        """Only the cheap searches. They may go on from any point of these `tests`."""
        glance = self.limits.glance
        self._prove(self._prover.by_control)
        self._sweep(self._patience, only_new_values=False)
        stop = self.space.work + self.limits.search
        for steps in takewhile(lambda _: self.space.work < stop, tests):
            self.space.followed(ROOT, steps)
        self._sweep(self._patience, only_new_values=True)
        self._search_best_first(glance * len(self.open), glance, among=300)
        self._search_back(CAREFUL, 10 * glance * len(self.open), 10 * glance)
        return self

    def settle(self, tests: Iterable[Iterable[Step]] = ()) -> "Survey":
        """Searches and proofs take turns, each with more work than the last of its kind."""
        _, search, search_back, solving, _ = self.limits
        self.skim(tests)
        self._prove_by_invariants(solving // 2, focuses=2)
        self._search_back(CAREFUL, search_back, search_back // 6)
        self._search_best_first(search // 6, search // 30)
        self._solve_near_misses()
        self._prove_by_invariants(solving // 6)
        self._exhaust(search // 50)
        self._search_back(HASTY, search_back, search_back * 2 // 3)
        self._search_best_first(search // 3, search // 6)
        self._prove_by_invariants(solving * 3 // 4)
        self._exhaust(search // 10)
        self._settle_endings()
        self._unroll(solving // 20)
        self._prove(partial(self._prover.by_clauses, limit=solving // 2 // max(len(self.open), 4)))
        self._unroll(solving // 2)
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
        proofs = {g: proof for g, proof in self.unreachable.items() if not self.goals[g].optional}
        # An invariant says more about the cause than a search does.
        for limit, focuses in ((self.limits.solving, 2), (self.limits.solving // 20, None)):
            self._prover.grant(limit)
            for goal in [goal for goal, proof in proofs.items() if proof is BY_SEARCHING_BACK]:
                proofs[goal] = self._prover.by_invariants(self.goals[goal], focuses) or proofs[goal]
        explainer = Explainer(self.task, self.system)
        return {goal: explainer.reason(self.goals[goal], proofs[goal]) for goal in sorted(proofs)}

    def _prove_by_invariants(self, limit: int, focuses: int | None = None) -> None:
        self._prover.grant(limit)
        self._prove(partial(self._prover.by_invariants, focuses=focuses))

    def _prove(self, attempt: Callable[[Goal], Proof | None]) -> None:
        for goal in self.open:
            if proof := attempt(self.goals[goal]):
                self.unreachable[goal] = proof

    def _exhaust(self, patience: int) -> None:
        """If the model is finite and small, whatever has not been seen in it is unreachable."""
        self._sweep(patience, only_new_values=False)
        space, wanted = self.space, self.open
        sizes = [each.size for move in self.system.moves for each in move.parameters.values()]
        pooled = with_pooled_choices(self.system, self.goals) if wanted and space.sampled else None
        listable = pooled or any(FEW_VALUES < (n or 0) <= MOST_ROWS for n in sizes)
        if wanted and space.sampled and listable:
            space = Space(pooled or self.system, self.goals, few=MOST_ROWS)
            sweep(space, [_NO_GOAL], patience, only_new_values=False)
        for goal in wanted if space.exhausted else ():
            if goal not in space.sightings:
                self.unreachable[goal] = BY_SYMMETRY if pooled else by_exhaustion(space)
            elif space is self.space:
                self.unreachable[goal] = Finding(NO_WAY_TO_END)

    def _sweep(self, patience: int, *, only_new_values: bool) -> None:
        if wanted := self.open:
            unseen = [goal for goal in wanted if goal not in self.space.sightings]
            sweep(self.space, unseen or [_NO_GOAL], patience, only_new_values=only_new_values)
            self._harvest()

    def _search_best_first(self, limit: int, most_each: int, among: int | None = None) -> None:
        if not (wanted := self.open) or self.space.exhausted:
            return
        share, space = min(most_each, limit // len(wanted)), self.space
        for goal in wanted:
            if self._dead_ends.issuperset(edge.target for edge in space.sightings.get(goal, ())):
                starts = [ROOT, *self._near_misses(goal, 4, among)]
                if path := best_first(self.heuristic(goal), starts, share, shunned=self._dead_ends):
                    self.ending(path[-1].target)
        self._harvest()

    def _search_back(self, manner: Manner, limit: int, most_each: int) -> None:
        sightings = self.space.sightings
        if not (wanted := [goal for goal in self.open if goal not in sightings]):
            return
        self._shore.renew()
        boxes = self._shore.boxes
        stop = boxes.work + limit
        for left, goal in zip(range(len(wanted), 0, -1), wanted, strict=True):
            if goal in sightings:
                continue
            # Hard goals come in groups, so one that is found serves more than many near misses.
            share = min(most_each, (stop - boxes.work) // min(left, 3))
            if search_back(self._shore, goal, manner, share) is Answer.IMPOSSIBLE:
                self.unreachable[goal] = BY_SEARCHING_BACK
        self._harvest()

    @cached_property
    def _shore(self) -> Shore:
        return Shore(self.space)

    def _near_misses(self, goal: int, count: int, among: int | None) -> list[int]:
        """Of the first nodes, or all, where the goal's moves start, those nearest to meeting it."""
        states = dict.fromkeys(
            self.system.moves[move].source for move, _ in self.goals[goal].places
        )
        nodes = (node for state in states for node in islice(self.space.nodes_at(state), among))
        return nsmallest(count, nodes, key=self.heuristic(goal).miss)

    def _solve_near_misses(self) -> None:
        """Keep the moves of a path that came close, and solve all its arguments anew."""
        if not self.space.sampled or not (wanted := self.open):
            return
        solver = Solver(self.limits.solving // 50)
        for goal in wanted:
            for node in filter(self._tree.__contains__, self._near_misses(goal, 6, 300)):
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
        glance, *amounts, depth = self.limits
        search, search_back, solving = (each // (3 + len(stuck)) for each in amounts)
        share = WorkLimits(glance, search, search_back, solving, depth)
        for goal in stuck:
            self._rejoined.add(goal)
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
