"""Running the identifier search under a budget of work, at prices drawn at random."""

from functools import cached_property

import numpy as np

from statewalk.algorithms.jit import sized
from statewalk.algorithms.refinement import NEVER
from statewalk.algorithms.rng import uniform
from statewalk.conformance.identifiers.groups import Groups
from statewalk.conformance.identifiers.growing import SearchState
from statewalk.conformance.identifiers.pricing import ON_VERIFIED, ONE_STEP_FREE, Prices, SuiteTrie
from statewalk.conformance.identifiers.search import improve
from statewalk.conformance.obligations import FIRST
from statewalk.conformance.specification import Job
from statewalk.model.arrays import Flags, Floats, Ints, Longs, totals

_PASSES = 4
_FEWEST_TRIES = 4
_MOST_TEMPERATURE = 2.0
"""In steps: more lets a search leave local optima, and less lets it settle."""
_MOST_SAVED, _MOST_END_GAIN = 0.5, 1.2
"""Shares of a state's depth: what convergence saves on arriving, and what ending there is worth."""


class Tuner:
    """With no extra states the trie holds the suite itself. With some it holds the traversals'
    last inner points, each of which stands for as many points of the suite as have its state.
    """

    def __init__(self, job: Job) -> None:
        self._job, self._spec = job, job.spec
        self.spent = 0

    @property
    def tested(self) -> Flags:
        """The transitions that identifiers follow."""
        return self._spec.specified if self._job.extra_states else self._spec.frontier

    def tuned(self, groups: Groups, verified_at: Ints, *, work: int, rng: Longs) -> Groups:
        """A copy of the groups after a search. The costliest go first, and get the most tries."""
        spec, groups, prices = self._spec, groups.copy(), self._prices(rng)
        if self._job.extra_states:
            verified_at = np.where(spec.specified, FIRST, NEVER).astype(np.int32)
        uses, starts = prices.uses[groups.place_state], groups.place_starts[:-1]
        weight = np.add.reduceat(uses, starts)
        overhead = np.add.reduceat(uses * prices.arrive[groups.place_state], starts) / weight + 1
        lengths = groups.lengths[:-1]
        costs = weight * (lengths.sum(axis=1) + overhead * (lengths > 0).sum(axis=1))
        visits = np.argsort(-costs, kind="stable").astype(np.int32)
        share = np.sqrt(costs + 1) / np.sqrt(costs + 1).sum()
        tries_per_pass = work / (_PASSES * 2 * spec.target.size)
        tries = np.maximum(share * tries_per_pass, _FEWEST_TRIES).astype(np.int32)

        at_places = int(np.diff(groups.place_starts) @ lengths.sum(axis=1))
        trie = SuiteTrie.empty(
            spec.target, verified_at, prices, 2 * (at_places + groups.reference_word.size)
        )
        covers, live, live_state, live_node = np.zeros((4, spec.state_count), dtype=np.int32)
        search = SearchState(
            spec.output,
            spec.distances,
            weight,
            overhead,
            self._first_nodes,
            covers,
            np.zeros((lengths.shape[1], spec.state_count), dtype=np.int32),
            live,
            live_state,
            live_node,
            np.zeros(spec.state_count),
            rng,
            np.zeros(1, dtype=np.int64),
        )
        temperature = _MOST_TEMPERATURE * uniform(rng)
        sized(improve, 4 * work)(groups, trie, search, visits, tries, work, temperature)
        self.spent += int(search.work[0])
        return groups

    def _prices(self, rng: Longs) -> Prices:
        """No one set of prices is right for every machine, so each search draws its own."""
        spec, reset_cost = self._spec, float(self._job.reset_cost)
        depth = spec.depth.astype(np.float64)
        paid = 1.0 - _MOST_SAVED * uniform(rng)
        arrive, reset_only = paid * depth + reset_cost, (1.0 - paid) * depth + reset_cost
        uses, mean_depth = self._points
        if self._job.extra_states:
            arrive, reset_only = paid * (mean_depth - 1) + 1 + reset_cost, np.zeros_like(depth)
        words_per_start = uses.sum() * spec.input_count / max(1, spec.frontier.sum())
        return Prices(
            arrive,
            reset_only,
            leave=np.zeros_like(depth),
            sure_gain=np.where(spec.sinks, 0.0, reset_cost),
            scarce_gain=paid * _MOST_END_GAIN * uniform(rng) * depth,
            room=self._starts_below * words_per_start * (0.5 + 4.0 * uniform(rng)),
            ends=np.zeros_like(depth),
            uses=uses,
        )

    @cached_property
    def _points(self) -> tuple[Floats, Floats]:
        """By state: how many points the trie's stands for, and their mean depth."""
        spec = self._spec
        count: Floats = np.ones(spec.state_count)
        depths = spec.depth.astype(np.float64)
        for level in range(self._job.extra_states):
            source, symbol = np.nonzero(spec.specified if level else spec.frontier)
            count, depths = (
                totals(spec.target[source, symbol], each[source], spec.state_count) + own
                for each, own in ((count, 1), (depths + count, spec.depth))
            )
        return count, depths / count

    @cached_property
    def _starts_below(self) -> Floats:
        """By state: the frontier transitions that start in it or below it in the state cover."""
        spec = self._spec
        starts: Floats = spec.frontier.sum(axis=1) + 0.5
        for state in np.argsort(-spec.depth, kind="stable")[:-1].tolist():
            starts[spec.entered_by[state] // spec.input_count] += starts[state]
        return starts

    @cached_property
    def _first_nodes(self) -> Ints:
        """In a traversal only a state's predecessors need its references. The others are needed
        just in the state cover, where every first step is taken anyway.
        """
        spec = self._spec
        default = ONE_STEP_FREE if self._job.extra_states else ON_VERIFIED
        nodes = np.full(spec.distances.shape, default, dtype=np.int32)
        nodes[spec.machine.target, spec.machine.source] = ON_VERIFIED
        return nodes
