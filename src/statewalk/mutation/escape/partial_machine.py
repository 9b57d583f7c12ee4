"""What every machine that passes the suite must look like, as far as it follows without search.

Subtrees that are pairwise apart are met by different states, so each can be pinned to a state
number, which breaks the symmetry. A transition whose subtrees fit only one state must lead there,
and hands them on to that state, which may settle further transitions. So does a subtree further
down that fits only one. A transition never leads to a free state that could only copy a pinned one.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import islice

from statewalk.mutation.escape.reference import Response
from statewalk.mutation.escape.subtrees import DEEPEST, NOTHING, Subtrees

_CopyCheck = Callable[["PartialMachine", int, int], bool]

_MOST_CANDIDATES = 400
_REPAIR_ROUNDS = 4


class PartialMachine:
    """States below `len(pinned)` are pinned; the others are still interchangeable."""

    def __init__(self, subtrees: Subtrees, state_count: int, only_copies: _CopyCheck) -> None:
        self.subtrees, self._only_copies = subtrees, only_copies
        self.state_count = state_count
        basis = _pairwise_apart(subtrees)
        self.pinned = list(basis)
        """By pinned state, the model state whose subtree it meets."""
        self.meets: list[set[int]] = [set() for _ in range(state_count)]
        self.outputs: list[dict[int, int]] = [{} for _ in range(state_count)]
        """By state and input, the outputs that are still possible."""
        self.targets: dict[tuple[int, int], list[int]] = {}
        """By state and input, the targets still possible, where the tests leave one branch."""
        self.starts = list(range(state_count))
        """The states that may still be the initial one."""
        self.summary: dict[tuple[int, int], int] = defaultdict(lambda: NOTHING)
        """By state and input, one subtree for what is known of a target that is not settled."""
        self._after: dict[tuple[int, int], list[int]] = defaultdict(list)
        self._only_at: dict[int, int] = {}
        """By subtree, the one state that can meet it, where that is known."""
        self._fits: dict[tuple[int, int], bool] = {}
        self._together: dict[tuple[int, int], bool] = {}

        self._link(basis)
        for state, subtree in enumerate(basis.values()):
            self._require(state, subtree)
        if basis.get(0) == subtrees.root:
            self.starts = [self.pinned.index(0)]
        while self._narrow() or self._locate():
            pass

    def fits(self, subtree: int, state: int, depth: int = 0) -> bool:
        """False only if the state cannot meet the subtree."""
        if depth > DEEPEST or subtree in self.meets[state]:
            return True
        if subtree in self._only_at:
            return self._only_at[subtree] == state
        self.subtrees.spend()
        row, outputs = self.subtrees.rows[subtree], self.outputs[state]
        for symbol, step in row.items():
            if not step.outputs & outputs.get(symbol, -1):
                return False
        if (subtree, state) not in self._fits:
            self._fits[subtree, state] = True  # if the question comes round again
            self._fits[subtree, state] = all(
                self._may_follow(state, symbol, step, depth)
                for symbol, step in row.items()
                if (state, symbol) in self.targets
            )
        return self._fits[subtree, state]

    def _may_follow(self, state: int, symbol: int, step: Response, depth: int) -> bool:
        branch = self.subtrees.reference.branch_of(self.outputs[state][symbol].bit_length() - 1)
        after = dict(step.branches)[branch]
        targets = self.targets[state, symbol]
        if len(targets) == 1:
            return self.fits(after, targets[0], depth + 1)
        return self._may_share(after, self.summary[state, symbol], depth + 1)

    def _may_share(self, first: int, second: int, depth: int) -> bool:
        """False only if no state can meet both subtrees."""
        if second in self._only_at:
            return self.fits(first, self._only_at[second], depth)
        if first in self._only_at:
            return self.fits(second, self._only_at[first], depth)
        if self.subtrees.apart(first, second):
            return False
        if self._only_at and depth <= DEEPEST and (first, second) not in self._together:
            theirs = dict(self.subtrees.sure_steps(second))
            self._together[first, second] = all(
                self._may_share(after, theirs[symbol], depth + 1)
                for symbol, after in self.subtrees.sure_steps(first)
                if symbol in theirs
            )
        return self._together.get((first, second), True)

    def _link(self, basis: dict[int, int]) -> None:
        """Where one pinned subtree directly follows another, name its state by that transition."""
        model = self.subtrees.reference.rows
        unlinked = {model_state: state for state, model_state in enumerate(basis)}
        for state, (model_state, subtree) in enumerate(basis.items()):
            for symbol, (_, branches) in self.subtrees.rows[subtree].items():
                target = model[model_state][symbol].branches[0][1]
                if len(branches) == 1 and target in unlinked and basis[target] == branches[0][1]:
                    self.targets[state, symbol] = [unlinked.pop(target)]

    def _require(self, state: int, subtree: int) -> None:
        waiting = [(state, subtree)]
        while waiting:
            state, subtree = waiting.pop()
            if subtree in self.meets[state]:
                continue
            self.subtrees.spend()
            self.meets[state].add(subtree)
            for symbol, (allowed, branches) in self.subtrees.rows[subtree].items():
                self.outputs[state][symbol] = self.outputs[state].get(symbol, -1) & allowed
                if len(branches) > 1:
                    continue
                cell, after = (state, symbol), branches[0][1]
                if cell not in self.targets:
                    self.targets[cell] = list(range(self.state_count))
                if len(self.targets[cell]) == 1:
                    waiting.append((self.targets[cell][0], after))
                else:
                    self._after[cell].append(after)
                    self.summary[cell] = self.subtrees.both(self.summary[cell], after)

    def _narrow(self) -> bool:
        """Drop the targets that do not fit, and say whether that settled any transition."""
        self._fits.clear()
        self._together.clear()
        settled = False
        if len(self.starts) > 1:
            self.starts = self._fitting(self.subtrees.root, self.starts)
            if settled := len(self.starts) == 1:
                self._require(self.starts[0], self.subtrees.root)
        for cell in list(self._after):
            targets = self.targets[cell] = self._fitting(self.summary[cell], self.targets[cell])
            if len(targets) == 1:
                settled = True
                for after in self._after.pop(cell):
                    self._require(targets[0], after)
        return settled

    def _locate(self) -> bool:
        """Hand on each subtree further down that fits one state only, and say if there was any."""
        pending = list(dict.fromkeys(self.summary[cell] for cell in self._after))
        seen, known = {NOTHING, *pending}, len(self._only_at)
        for subtree in pending:
            for _, after in self.subtrees.sure_steps(subtree):
                if after not in seen and after not in self._only_at:
                    seen.add(after)
                    pending.append(after)
        for subtree in sorted(seen.difference(self._only_at)):
            states = (
                state for state in reversed(range(self.state_count)) if self.fits(subtree, state)
            )
            if len(left := list(islice(states, 2))) == 1:
                self._only_at[subtree] = left[0]
                self._require(left[0], subtree)
        return len(self._only_at) > known

    def _fitting(self, subtree: int, states: list[int]) -> list[int]:
        left = [state for state in states if self.fits(subtree, state)]
        one_pinned = len(left) > 1 and left[0] < len(self.pinned) <= left[1]
        return left[:1] if one_pinned and self._only_copies(self, subtree, left[0]) else left


def _pairwise_apart(subtrees: Subtrees) -> dict[int, int]:
    """For as many model states as it can, a subtree that is apart from all the others chosen."""
    candidates = _sure_subtrees(subtrees)
    chosen = {state: options[0] for state, options in candidates.items()}

    def clashes(state: int, subtree: int, enough: int) -> int:
        count = 0
        for other, rival in chosen.items():
            count += other != state and not subtrees.apart(subtree, rival)
            if count >= enough:
                break
        return count

    for _ in range(_REPAIR_ROUNDS):
        before = dict(chosen)
        for state, options in candidates.items():
            fewest = len(chosen)
            for subtree in options:
                if (count := clashes(state, subtree, fewest)) < fewest:
                    chosen[state], fewest = subtree, count
                if not fewest:
                    break
        if chosen == before:
            break

    counts = {state: clashes(state, subtree, len(chosen)) for state, subtree in chosen.items()}
    kept: dict[int, int] = {}
    for state in sorted(chosen, key=counts.__getitem__):
        if not counts[state] or all(subtrees.apart(chosen[state], each) for each in kept.values()):
            kept[state] = chosen[state]
    return kept


def _sure_subtrees(subtrees: Subtrees) -> dict[int, list[int]]:
    """By model state, the largest subtrees that every passing machine is sure to come to."""
    model = subtrees.reference.rows
    found = {0: {subtrees.root}}
    waiting = [(0, subtrees.root)]
    while waiting:
        state, subtree = waiting.pop()
        for symbol, after in subtrees.sure_steps(subtree):
            target = model[state][symbol].branches[0][1]
            if after not in found.setdefault(target, set()):
                found[target].add(after)
                waiting.append((target, after))
    return {
        state: sorted(options, key=lambda each: (-subtrees.sizes[each], each))[:_MOST_CANDIDATES]
        for state, options in sorted(found.items())
        if options
    }
