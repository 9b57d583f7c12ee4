"""Settling every goal: a path that meets it, a proof that none does, or the bound that was hit.

Cheap ways go first, and each works only on the goals that are still open.
"""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from fractions import Fraction
from functools import cache, cached_property, partial
from heapq import nsmallest
from itertools import islice, takewhile
from typing import NamedTuple

from statewalk.algorithms.smt import Answer, Solver
from statewalk.algorithms.threads import end_if_abandoned, interruptibly
from statewalk.conformance.claims import NO_WAY_TO_END
from statewalk.covering.backwards.forward_set import ForwardSet
from statewalk.covering.backwards.search import BALANCED, GREEDY, Priorities, search_back
from statewalk.covering.best_first import best_first, heuristic_for
from statewalk.covering.exploration import Exploration, WorkLimits, limits_for
from statewalk.covering.goals import CoverageTask, Goal
from statewalk.covering.graph import SlicedGraph
from statewalk.covering.proofs import (
    BY_SEARCHING_BACK,
    BY_SYMMETRY,
    Finding,
    Proof,
    Prover,
    by_exhaustion,
)
from statewalk.covering.reasons import Explainer
from statewalk.covering.symmetry import with_pooled_choices
from statewalk.covering.unrolling import Unrolling, solved_path
from statewalk.model.effort import Effort
from statewalk.model.expressions.tree import TRUE
from statewalk.model.progress import stage
from statewalk.model.words import counted
from statewalk.semantics.data.arguments import FEW_VALUES, MOST_ROWS
from statewalk.semantics.data.slicing import Firing
from statewalk.semantics.graph import ROOT, Path, path_to, sweep

_NO_GOAL = -1
"""A sweep for this goes on until all is seen, or its patience ends."""

_STALL_WORK_PER_TRANSITION = 20
_MOST_TRANSITIONS_COUNTED = 500
"""A sweep that meets no new goal is given longer in a larger model, up to this size. Past that
work, steering to each goal costs less than sweeping on for the next."""
_BOX_WORK_PER_TRANSITION_TRIED = 10
"""Roughly what the two units of work are worth in time."""
_EARLY_NODES = 300
"""A cheap search looks for near misses only among so many nodes of a state."""
_NEAR_MISSES_SEARCHED, _NEAR_MISSES_SOLVED = 4, 6
"""How many near misses of a goal are starts for a best-first search, and go to the solver."""
_GOALS_SHARING_A_SEARCH = 3
"""Hard goals come in groups, so one that is found serves more than many that nearly are: each
may take up to a third of the work that is left, however many wait."""
_FEWEST_SHARES = 4
"""Where goals split a turn's work evenly, a lone goal still gets only this part of it."""
_COARSE_PRECISIONS = 2
"""The first analyses track no variable, or ignore the state, and so are quick."""
_QUESTIONS_PER_LIMIT = 4
"""No question to the solver may use more than this part of a turn's work."""
_SHARE_OF_AN_AFTERTHOUGHT = Fraction(1, 20)
"""For work that settles no goal by itself: a way to end a test, or a clearer reason."""
_SHARE_OF_A_KNOWN_PATH = Fraction(1, 50)
"""For solving the arguments of one given path, which is far easier than finding the path."""


class _Technique(Enum):
    COARSE_INVARIANTS = auto()
    INVARIANTS = auto()
    HORN_CLAUSES = auto()
    BACKWARDS = auto()
    BACKWARDS_GREEDILY = auto()
    BEST_FIRST = auto()
    EXHAUSTION = auto()
    NEAR_MISSES = auto()
    UNROLLING = auto()
    ENDINGS = auto()


class _Turn(NamedTuple):
    technique: _Technique
    share: Fraction = Fraction(1)
    """Of the limit for the technique's kind of work."""
    per_goal: Fraction = Fraction(1)
    """The most of that limit that a search may spend on one goal."""


_SCHEDULE = (
    # A search for an unreachable goal uses up all its work, so each round begins with proofs.
    _Turn(_Technique.COARSE_INVARIANTS, Fraction(1, 2)),
    _Turn(_Technique.BACKWARDS, per_goal=Fraction(1, 6)),
    _Turn(_Technique.BEST_FIRST, Fraction(1, 6), per_goal=Fraction(1, 30)),
    _Turn(_Technique.NEAR_MISSES, Fraction(1, 4)),
    # Few goals are left, so each gets more work.
    _Turn(_Technique.INVARIANTS, Fraction(1, 6)),
    _Turn(_Technique.EXHAUSTION, Fraction(1, 50)),
    _Turn(_Technique.BACKWARDS_GREEDILY, per_goal=Fraction(2, 3)),
    _Turn(_Technique.BEST_FIRST, Fraction(1, 3), per_goal=Fraction(1, 6)),
    # Searches have failed twice, so what is left is likely unreachable.
    _Turn(_Technique.INVARIANTS, Fraction(3, 4)),
    _Turn(_Technique.EXHAUSTION, Fraction(1, 10)),
    _Turn(_Technique.ENDINGS),
    # Last, the solver by itself: the most general, and the slowest.
    _Turn(_Technique.UNROLLING, Fraction(1, 20)),
    _Turn(_Technique.HORN_CLAUSES, Fraction(1, 2)),
    _Turn(_Technique.UNROLLING, Fraction(1, 2)),
    _Turn(_Technique.ENDINGS),
)
"""Searches and proofs take turns, each with more work than the last of its kind."""

_QUICK_TURNS = _SCHEDULE[1:3]
"""The first searches, which settle most goals for their work."""


class Survey(Exploration):
    """After `settle`, each goal is in just one of `paths`, `unreachable` and `undecided`.

    That holds for the task as given, stand-ins included. `GoalStatus` says what may be claimed.
    """

    graph: SlicedGraph

    def __init__(
        self, task: CoverageTask, effort: Effort | WorkLimits, *, any_path: bool = False
    ) -> None:
        """With `any_path` it is quicker, and its graph may lack the shortest paths to goals."""
        self.task = task
        self.goals = task.goals
        system = self.system = task.system()
        endings = (
            (n, TRUE)
            for n, transition in enumerate(system.transitions)
            if transition.target in system.final
        )
        graph = SlicedGraph(
            system, [*self.goals, Goal("a final state", tuple(endings))], any_path=any_path
        )
        super().__init__(graph, effort if isinstance(effort, WorkLimits) else limits_for(effort))
        self.unreachable: dict[int, Proof] = {}
        self.undecided: dict[int, str] = {}
        self.heuristic = cache(partial(heuristic_for, self.graph))
        self._prover = Prover(task, self.graph)
        counted_size = min(len(system.transitions), _MOST_TRANSITIONS_COUNTED)
        self._patience = self.limits.quick_search + _STALL_WORK_PER_TRANSITION * counted_size
        self._afterthought = self.limits.share(_SHARE_OF_AN_AFTERTHOUGHT)
        self._surveyed_to_the_end: set[int] = set()
        self._ruled_out_to: dict[int, int] = {}

    @property
    def open(self) -> list[int]:
        settled = self.paths.keys() | self.unreachable.keys()
        return [goal for goal in range(len(self.goals)) if goal not in settled]

    def _search_cheaply(self, tests: Iterable[Iterable[Firing]]) -> None:
        """The searches may go on from any point of these `tests`."""
        quick_search = self.limits.quick_search
        self._prove(self._prover.by_control)
        self._sweep(self._patience, only_new_values=False)
        stop = self.graph.work + self.limits.search
        for steps in takewhile(lambda _: self.graph.work < stop, tests):
            self.graph.followed(ROOT, steps)
        self._sweep(self._patience, only_new_values=True)
        self._search_best_first(quick_search * len(self.open), quick_search, among=_EARLY_NODES)
        on_boxes = _BOX_WORK_PER_TRANSITION_TRIED * quick_search
        self._search_back(BALANCED, on_boxes * len(self.open), on_boxes)

    def settle(self, tests: Iterable[Iterable[Firing]] = (), *, negligible: int = 0) -> "Survey":
        """The cheap searches, then the schedule: for `negligible` open goals, its quick turns."""
        # One thread for all the solver's questions: one for each would take longer than they do.
        return interruptibly(lambda: self._settle(tests, negligible))

    def _settle(self, tests: Iterable[Iterable[Firing]], negligible: int) -> "Survey":
        with stage("Finding paths and proofs", "goals", len(self.goals)) as settled:
            self._search_cheaply(tests)
            for turn in _SCHEDULE:
                settled.done = len(self.paths) + len(self.unreachable)
                end_if_abandoned()
                if len(self.open) > negligible or turn in _QUICK_TURNS:
                    self._run(turn)
        self.undecided = {goal: self._bound_hit(goal) for goal in self.open}
        return self

    def reasons(self) -> dict[int, str]:
        """Why each unreachable goal is so, but for the optional ones."""
        proofs = {g: proof for g, proof in self.unreachable.items() if not self.goals[g].optional}
        # An invariant says more about the cause than a search does.
        for limits, precisions in ((self.limits, _COARSE_PRECISIONS), (self._afterthought, None)):
            self._prover.grant(limits.solving)
            for goal in [goal for goal, proof in proofs.items() if proof is BY_SEARCHING_BACK]:
                proofs[goal] = (
                    self._prover.by_invariants(self.goals[goal], precisions) or proofs[goal]
                )
        explainer = Explainer(self.task, self.system)
        return {goal: explainer.reason(self.goals[goal], proofs[goal]) for goal in sorted(proofs)}

    def _run(self, turn: _Turn) -> None:
        total, each = self.limits.share(turn.share), self.limits.share(turn.per_goal)
        match turn.technique:
            case _Technique.COARSE_INVARIANTS:
                self._prove_by_invariants(total.solving, _COARSE_PRECISIONS)
            case _Technique.INVARIANTS:
                self._prove_by_invariants(total.solving)
            case _Technique.HORN_CLAUSES:
                limit = total.solving // max(len(self.open), _FEWEST_SHARES)
                self._prove(partial(self._prover.by_clauses, limit=limit))
            case _Technique.BACKWARDS:
                self._search_back(BALANCED, total.search_back, each.search_back)
            case _Technique.BACKWARDS_GREEDILY:
                self._search_back(GREEDY, total.search_back, each.search_back)
            case _Technique.BEST_FIRST:
                self._search_best_first(total.search, each.search)
            case _Technique.EXHAUSTION:
                self._exhaust(total.search)
            case _Technique.NEAR_MISSES:
                self._solve_near_misses(total.solving)
            case _Technique.UNROLLING:
                self._unroll(total.solving)
            case _Technique.ENDINGS:
                self._settle_endings()

    def _prove_by_invariants(self, limit: int, precisions: int | None = None) -> None:
        self._prover.grant(limit)
        self._prove(partial(self._prover.by_invariants, precisions=precisions))

    def _prove(self, attempt: Callable[[Goal], Proof | None]) -> None:
        for goal in self.open:
            if proof := attempt(self.goals[goal]):
                self.unreachable[goal] = proof
                self.graph.semantics.unsought.add(goal)

    def _exhaust(self, patience: int) -> None:
        """If the model is finite and small, whatever has not been seen in it is unreachable."""
        self._sweep(patience, only_new_values=False)
        graph, wanted = self.graph, self.open
        sizes = [
            each.size
            for transition in self.system.transitions
            for each in transition.parameters.values()
        ]
        pooled = with_pooled_choices(self.system, self.goals) if wanted and graph.sampled else None
        listable = pooled or any(FEW_VALUES < (n or 0) <= MOST_ROWS for n in sizes)
        if wanted and graph.sampled and listable:
            graph = SlicedGraph(pooled or self.system, self.goals, few=MOST_ROWS)
            sweep(graph, [_NO_GOAL], patience)
        for goal in wanted if graph.exhausted else ():
            if goal not in graph.covering_edges:
                self.unreachable[goal] = BY_SYMMETRY if pooled else by_exhaustion(graph)
            elif graph is self.graph:
                self.unreachable[goal] = Finding(NO_WAY_TO_END)

    def _sweep(self, patience: int, *, only_new_values: bool) -> None:
        if wanted := self.open:
            unseen = [goal for goal in wanted if goal not in self.graph.covering_edges]
            admits = self.graph.new_values() if only_new_values else None
            sweep(self.graph, unseen or [_NO_GOAL], patience, admits)
            self._collect_paths()

    def _search_best_first(self, limit: int, most_each: int, among: int | None = None) -> None:
        if not (wanted := self.open) or self.graph.exhausted:
            return
        share, graph = min(most_each, limit // len(wanted)), self.graph
        for goal in wanted:
            if self._dead_ends.issuperset(
                edge.target for edge in graph.covering_edges.get(goal, ())
            ):
                starts = [ROOT, *self._near_misses(goal, _NEAR_MISSES_SEARCHED, among)]
                if path := best_first(self.heuristic(goal), starts, share, avoided=self._dead_ends):
                    self.ending(path[-1].target)
        self._collect_paths()

    def _search_back(self, priorities: Priorities, limit: int, most_each: int) -> None:
        covering_edges = self.graph.covering_edges
        if not (wanted := [goal for goal in self.open if goal not in covering_edges]):
            return
        self._forward_set.refresh()
        boxes = self._forward_set.boxes
        stop = boxes.work + limit
        for left, goal in zip(range(len(wanted), 0, -1), wanted, strict=True):
            if goal in covering_edges:
                continue
            share = min(most_each, (stop - boxes.work) // min(left, _GOALS_SHARING_A_SEARCH))
            if search_back(self._forward_set, goal, priorities, share) is Answer.IMPOSSIBLE:
                self.unreachable[goal] = BY_SEARCHING_BACK
        self._collect_paths()

    @cached_property
    def _forward_set(self) -> ForwardSet:
        return ForwardSet(self.graph)

    def _near_misses(self, goal: int, count: int, among: int | None) -> list[int]:
        """Of the first nodes, or all, where the goal's transitions start, those nearest to it."""
        states = dict.fromkeys(
            self.system.transitions[transition].source
            for transition in self.goals[goal].transitions
        )
        nodes = (node for state in states for node in islice(self.graph.nodes_at[state], among))
        return nsmallest(count, nodes, key=self.heuristic(goal).distance)

    def _solve_near_misses(self, limit: int) -> None:
        """Keep the transitions of a path that came close, and solve all its arguments anew."""
        if not self.graph.sampled or not (wanted := self.open):
            return
        solver = Solver(self.limits.share(_SHARE_OF_A_KNOWN_PATH).solving)
        for goal in wanted:
            near = self._near_misses(goal, _NEAR_MISSES_SOLVED, _EARLY_NODES)
            for node in filter(self._tree.__contains__, near):
                transitions = [edge.action.transition for edge in path_to(self._tree, node)]
                for last in self.goals[goal].transitions:
                    fits = self.system.transitions[last].source == self.graph.states[node]
                    if fits and solver.work < limit:
                        steps = solved_path(
                            self.system, [*transitions, last], self.goals[goal], solver
                        )
                        if not isinstance(steps, Answer):
                            self.graph.followed(ROOT, steps)
        self._collect_paths()

    def _unroll(self, limit: int) -> None:
        """Ask the solver for paths of 1 step, then of 2, and so on."""
        if not (wanted := self.open):
            return
        solver = Solver(limit // _QUESTIONS_PER_LIMIT)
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
                    self.graph.followed(ROOT, found)
        self._collect_paths()

    def _settle_endings(self) -> None:
        """Goals that were reached, but with no way on to a final state: survey both as one."""
        stuck = [
            goal
            for goal in self.open
            if goal in self.graph.covering_edges.keys() - self._surveyed_to_the_end
        ]
        share = self.limits.share(Fraction(1, _FEWEST_SHARES - 1 + len(stuck)))
        for goal in stuck:
            self._surveyed_to_the_end.add(goal)
            whole = Survey(self.task.then_final(self.goals[goal]), share).settle()
            if whole.unreachable:
                self.unreachable[goal] = Finding(NO_WAY_TO_END)
            for path in whole.paths.values():
                self.graph.followed(ROOT, [edge.action for edge in path])
        if stuck:
            self._collect_paths()

    def _collect_paths(self) -> None:
        self.collect_paths(self.open, range(len(self.goals)), with_endings=bool(self.system.final))
        if self.graph.any_path:
            self.graph.semantics.unsought.update(self.paths)

    def _far_ending(self, node: int) -> Path | None:
        return best_first(self.heuristic(len(self.goals)), [node], self._afterthought.search)

    def _bound_hit(self, goal: int) -> str:
        searched = f"in a search of {counted(len(self.graph.states), 'configuration')}"
        if goal in self.graph.covering_edges:
            return f"it can be reached, but no way on to a final state was found {searched}"
        depth = self._ruled_out_to.get(goal)
        shorter = f", and none has {counted(depth, 'step')} or fewer" if depth else ""
        return f"no path was found {searched}{shorter}, but no proof was found that there is none"
