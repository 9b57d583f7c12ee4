"""The search that finds a circuit: decide a variable, split what is left, reuse known parts.

Variable v has the literals 2v and 2v + 1, and a part decides its lowest variable. Variable 0
stands for the whole formula, and is only ever true. Parts are known by 124-bit hashes.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.jit import COMPILE_ABOVE, lean_kernel, sized
from statewalk.algorithms.sat import OutOfEffortError
from statewalk.model.arrays import Flags, Ints, Longs, offsets_of

NONE = -1

# Whoever reads the circuit spends about this many of the search's steps on each piece of it.
_STEPS_A_DECISION, _STEPS_AN_ITEM = 4000, 100

# The columns of `_Search.parts`. The first two are also those of `_Search.hashes`.
_HASH, _CHECK, _LOW, _HIGH, _VARIABLE, _PARENT, _PLACE = range(7)
_SIDE, _MARK, _FIRST, _NEXT, _BRANCH = range(7, 12)
# The cells of `_Search.counts`.
_TRAIL, _PARTS, _DECISIONS, _BRANCHES, _ITEMS, _STAMP, _STEPS = range(7)


class Found(NamedTuple):
    decisions: Ints
    """Rows of a variable and the branches for its two literals, or `NONE`. Parts come first."""
    branches: Ints
    """Rows of where in `items` its literals begin, its parts begin and they end."""
    items: Ints


class _Search(NamedTuple):
    clause_starts: Longs
    literals: Ints
    use_starts: Longs
    uses: Ints
    """The clauses, by literal."""
    keys: Longs
    """Two random numbers for each variable, and then for each clause."""
    seen: Longs
    """In the same order, the stamp of the last split to meet each."""
    true: Flags
    trail: Ints
    members: Ints
    """The variables, ordered so that each open part is a stretch from `_LOW` to `_HIGH`."""
    queue: Ints
    parts: Longs
    """A stack. A part on a `_SIDE` has its own from `_FIRST` on, and its literals from `_MARK`."""
    table: Ints
    """One more than a decision's place, by its hash."""
    hashes: Longs
    decisions: Ints
    branches: Ints
    items: Ints
    counts: Longs


def search(clauses: list[list[int]], variables: int, work: float) -> Found:
    """Raises `OutOfEffortError` after about `work` steps."""
    for steps in sorted({min(work, COMPILE_ABOVE), work}):
        state = _prepared(clauses, variables, work)
        if sized(_run, steps)(state, int(steps)):
            decisions, branches, items = state.counts[[_DECISIONS, _BRANCHES, _ITEMS]]
            return Found(
                state.decisions[:decisions], state.branches[:branches], state.items[:items]
            )
    raise OutOfEffortError


def _prepared(clauses: list[list[int]], variables: int, work: float) -> _Search:
    lengths = np.fromiter(map(len, clauses), np.int64, len(clauses))
    literals = np.fromiter(chain.from_iterable(clauses), np.int32)
    order, use_starts = grouped_by(literals, 2 * variables)
    most = variables + int(work / _STEPS_A_DECISION)
    return _Search(
        offsets_of(lengths),
        literals,
        use_starts,
        np.repeat(np.arange(len(clauses), dtype=np.int32), lengths)[order],
        keys=np.random.default_rng(0).integers(2**62, size=(variables + len(clauses), 2)),
        seen=np.zeros(variables + len(clauses), np.int64),
        true=np.zeros(2 * variables, np.bool_),
        trail=np.empty(variables, np.int32),
        members=np.arange(variables, dtype=np.int32),
        queue=np.empty(variables, np.int32),
        parts=np.zeros((2 * variables + 1, _BRANCH + 1), np.int64),
        table=np.zeros(2 * most + 1, np.int32),
        hashes=np.empty((most, 2), np.int64),
        decisions=np.empty((most, 3), np.int32),
        branches=np.empty((2 * (most + variables), 3), np.int32),
        items=np.empty(8 * variables + int(work / _STEPS_AN_ITEM), np.int32),
        counts=np.zeros(_STEPS + 1, np.int64),
    )


@lean_kernel
def _run(state: _Search, steps: int) -> bool:
    parts, counts = state.parts, state.counts
    part = _add_part(state, NONE, 0)
    parts[part, _HIGH] = len(state.members)
    while part != NONE:
        full = counts[_ITEMS] + len(state.members) > len(state.items)
        if full or counts[_DECISIONS] == len(state.decisions) or counts[_STEPS] > steps:
            return False
        child = parts[part, _NEXT]
        if child == NONE:
            if not _open_side(state, part):
                part = _close_side(state, part, False)
        elif child == counts[_PARTS]:
            part = _close_side(state, part, True)
        else:
            place = parts[child, _PLACE] = state.table[_slot(state, child)] - 1
            if place == NONE:
                part = child
            elif state.decisions[place, 1] == NONE and state.decisions[place, 2] == NONE:
                part = _close_side(state, part, False)
            else:
                parts[part, _NEXT] += 1
    return True


@lean_kernel
def _add_part(state: _Search, parent: int, low: int) -> int:
    parts, part = state.parts, int(state.counts[_PARTS])
    state.counts[_PARTS] += 1
    parts[part, _HASH] = parts[part, _CHECK] = parts[part, _SIDE] = 0
    parts[part, _LOW], parts[part, _PARENT], parts[part, _NEXT] = low, parent, NONE
    return part


@lean_kernel
def _slot(state: _Search, part: int) -> int:
    """Where the table has the part, or would have it."""
    own, check = state.parts[part, _HASH], state.parts[part, _CHECK]
    slot = own % len(state.table)
    while state.table[slot]:
        place = state.table[slot] - 1
        if state.hashes[place, _HASH] == own and state.hashes[place, _CHECK] == check:
            break
        slot = (slot + 1) % len(state.table)
    return int(slot)


@lean_kernel
def _open_side(state: _Search, part: int) -> bool:
    """Set the part's next literal, and split what is left. False if that breaks a clause."""
    parts, counts = state.parts, state.counts
    parts[part, _MARK] = counts[_TRAIL]
    parts[part, _FIRST] = parts[part, _NEXT] = counts[_PARTS]
    if not _propagate(state, 2 * parts[part, _VARIABLE] + parts[part, _SIDE]):
        return False
    counts[_STAMP] += 1
    end, back = parts[part, _LOW], parts[part, _HIGH]
    for at in range(parts[part, _LOW], parts[part, _HIGH]):
        variable = int(state.members[at])
        if state.true[2 * variable] or state.true[2 * variable + 1]:
            back -= 1
            state.queue[back] = variable
        elif state.seen[variable] != counts[_STAMP]:
            end = _gather(state, _add_part(state, part, end), variable)
    for at in range(parts[part, _LOW], parts[part, _HIGH]):
        state.members[at] = state.queue[at]
    return True


@lean_kernel
def _close_side(state: _Search, part: int, holds: bool) -> int:
    """Record a branch and undo it. After the last, record the decision and go to the parent."""
    parts, counts, branch = state.parts, state.counts, NONE
    if holds:
        branch = _record_branch(state, part)
    for at in range(parts[part, _MARK], counts[_TRAIL]):
        state.true[state.trail[at]] = False
    counts[_TRAIL], counts[_PARTS] = parts[part, _MARK], parts[part, _FIRST]
    if part and not parts[part, _SIDE]:
        parts[part, _SIDE], parts[part, _BRANCH], parts[part, _NEXT] = 1, branch, NONE
        return part
    place = counts[_DECISIONS]
    counts[_DECISIONS] += 1
    state.decisions[place, 0] = parts[part, _VARIABLE]
    state.decisions[place, 1] = parts[part, _BRANCH] if part else NONE
    state.decisions[place, 2] = branch
    state.table[_slot(state, part)] = place + 1
    state.hashes[place, _HASH], state.hashes[place, _CHECK] = (
        parts[part, _HASH],
        parts[part, _CHECK],
    )
    return int(parts[part, _PARENT])


@lean_kernel
def _record_branch(state: _Search, part: int) -> int:
    counts, branch, end = state.counts, int(state.counts[_BRANCHES]), state.counts[_ITEMS]
    state.branches[branch, 0] = end
    for at in range(state.parts[part, _MARK], counts[_TRAIL]):
        state.items[end] = state.trail[at]
        end += 1
    state.branches[branch, 1] = end
    for child in range(state.parts[part, _FIRST], counts[_PARTS]):
        state.items[end] = state.parts[child, _PLACE]
        end += 1
    state.branches[branch, 2] = counts[_ITEMS] = end
    counts[_BRANCHES] += 1
    return branch


@lean_kernel
def _propagate(state: _Search, literal: int) -> bool:
    true, trail, starts = state.true, state.trail, state.clause_starts
    done, steps, holds = state.counts[_TRAIL], 0, True
    true[literal], trail[done], end = True, literal, done + 1
    while holds and done < end:
        false = trail[done] ^ 1
        done += 1
        for use in range(state.use_starts[false], state.use_starts[false + 1]):
            clause, open_count, last = state.uses[use], 0, 0
            for at in range(starts[clause], starts[clause + 1]):
                steps += 1
                if not true[state.literals[at] ^ 1]:
                    last = state.literals[at]
                    open_count += 2 if true[last] else 1
                    if open_count > 1:
                        break
            holds = holds and open_count > 0
            if open_count == 1:
                true[last], trail[end], end = True, last, end + 1
    state.counts[_TRAIL] = end
    state.counts[_STEPS] += steps
    return holds


@lean_kernel
def _gather(state: _Search, part: int, first: int) -> int:
    """Queue the variables that open clauses tie to the first. Returns where they end."""
    true, seen, queue, keys = state.true, state.seen, state.queue, state.keys
    starts, literals, stamp = state.clause_starts, state.literals, state.counts[_STAMP]
    done, own, check, lowest, steps = state.parts[part, _LOW], 0, 0, first, 0
    seen[first], queue[done], end = stamp, first, done + 1
    while done < end:
        variable = int(queue[done])
        done, lowest, steps = done + 1, min(lowest, variable), steps + 2
        own, check = own ^ keys[variable, 0], check ^ keys[variable, 1]
        for use in range(state.use_starts[2 * variable], state.use_starts[2 * variable + 2]):
            clause, steps = int(state.uses[use]), steps + 1
            row = len(queue) + clause
            if seen[row] == stamp:
                continue
            seen[row], at, stop = stamp, starts[clause], starts[clause + 1]
            while at < stop and not true[literals[at]]:
                at, steps = at + 1, steps + 1
            if at < stop:
                continue
            own, check = own ^ keys[row, 0], check ^ keys[row, 1]
            for place in range(starts[clause], stop):
                other = literals[place] >> 1
                if seen[other] != stamp and not true[literals[place] ^ 1]:
                    seen[other], queue[end], end = stamp, other, end + 1
    state.parts[part, _HASH], state.parts[part, _CHECK] = own, check
    state.parts[part, _HIGH], state.parts[part, _VARIABLE] = end, lowest
    state.counts[_STEPS] += steps
    return int(end)
