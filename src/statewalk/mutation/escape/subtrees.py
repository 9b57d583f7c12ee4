"""The tests as a tree of inputs and allowed outputs, in which equal subtrees are one node."""

from collections.abc import Iterable, Iterator, Mapping

from statewalk.algorithms.sat import OutOfEffortError
from statewalk.model.suite import Test
from statewalk.mutation.escape.reference import Reference, Response, Row

NOTHING = 0
"""The empty subtree, which every state meets."""

DEEPEST = 100
"""How far two subtrees are compared. Stopping early only prunes less."""


class Subtrees:
    """A subtree is a row: the outputs allowed on each tested input, and the subtrees after it."""

    def __init__(
        self, reference: Reference, tests: Iterable[Test], inputs: Mapping[str, int], *, work: int
    ) -> None:
        self.reference = reference
        self.rows: list[Row] = [{}]
        self.sizes = [0]
        self.made_at: list[set[int]] = [set() for _ in reference.rows]
        """By model state, the subtrees that whatever state stands in for it must meet."""
        self._work = work
        self._numbers: dict[tuple[tuple[int, Response], ...], int] = {(): NOTHING}
        self._apart: dict[tuple[int, int], bool] = {}
        self._both: dict[tuple[int, int], int] = {}
        self.root = self._from_tests(tests, inputs)

    def spend(self, work: int = 1) -> None:
        self._work -= work
        if self._work < 0:
            raise OutOfEffortError

    def number(self, row: Row) -> int:
        key = tuple(sorted(row.items()))
        if key not in self._numbers:
            self._numbers[key] = len(self.rows)
            self.rows.append(dict(key))
            below = (after for step in row.values() for _, after in step.branches[:1])
            self.sizes.append(len(row) + sum(self.sizes[after] for after in below))
        return self._numbers[key]

    def sure_steps(self, subtree: int) -> Iterator[tuple[int, int]]:
        """The inputs that have one branch, each with the subtree that surely follows."""
        for symbol, (_, branches) in self.rows[subtree].items():
            if len(branches) == 1:
                yield symbol, branches[0][1]

    def apart(self, first: int, second: int, depth: int = 0) -> bool:
        """True only if no state can meet both subtrees."""
        if first == second or depth > DEEPEST:
            return False
        self.spend()
        ours, theirs = self.rows[first], self.rows[second]
        if len(ours) > len(theirs):
            ours, theirs = theirs, ours
        deeper = []
        for symbol, step in ours.items():
            if other := theirs.get(symbol):
                if not step.outputs & other.outputs:
                    return True
                deeper.append((step.branches, dict(other.branches)))
        if not deeper:
            return False
        if (first, second) not in self._apart:
            self._apart[first, second] = any(
                all(self.apart(after, others[b], depth + 1) for b, after in branches if b in others)
                for branches, others in deeper
            )
        return self._apart[first, second]

    def both(self, first: int, second: int, depth: int = 0) -> int:
        """A subtree that is met by every state that meets these two."""
        if second in (first, NOTHING) or depth > DEEPEST:
            return first
        if first == NOTHING:
            return second
        if (first, second) in self._both:
            return self._both[first, second]
        self.spend()
        row = self.rows[second] | self.rows[first]
        for symbol, other in self.rows[second].items():
            if (step := row[symbol]) != other:
                others = dict(other.branches)
                branches = tuple(
                    (branch, self.both(after, others[branch], depth + 1))
                    for branch, after in step.branches
                    if branch in others
                )
                row[symbol] = Response(step.outputs & other.outputs, branches)
        self._both[first, second] = self.number(row)
        return self._both[first, second]

    def met(self, machine: list[Row], state: int, subtrees: Iterable[int]) -> bool:
        """Whether a state of a complete machine meets all these subtrees."""
        seen = set()
        for start in subtrees:
            waiting = [(start, state)]
            while waiting:
                subtree, at = waiting.pop()
                self.spend()
                for symbol, (allowed, afters) in self.rows[subtree].items():
                    outputs, targets = machine[at][symbol]
                    if outputs & ~allowed:
                        return False
                    for branch, target in targets:
                        if (pair := (dict(afters)[branch], target)) not in seen:
                            seen.add(pair)
                            waiting.append(pair)
        return True

    def _from_tests(self, tests: Iterable[Test], inputs: Mapping[str, int]) -> int:
        tree, checked = self._tree(tests, inputs)
        model = self.reference.rows
        states: list[set[int]] = [{0}, *(set() for _ in tree[1:])]
        for node, children in enumerate(tree):
            self.spend(len(states[node]))
            for symbol, child in children.items():
                steps = (model[state][symbol] for state in states[node] if symbol in model[state])
                states[child] = {target for step in steps for _, target in step.branches}

        subtree_at: dict[tuple[int, int], int] = {}
        for node in reversed(range(len(tree))):
            for state in states[node]:
                row = {
                    symbol: Response(
                        step.outputs if child in checked else self.reference.any_output,
                        tuple((branch, subtree_at[child, to]) for branch, to in step.branches),
                    )
                    for symbol, child in tree[node].items()
                    if (step := model[state].get(symbol))
                }
                subtree_at[node, state] = self.number(row)
                self.made_at[state].add(subtree_at[node, state])
        return subtree_at[0, 0]

    def _tree(
        self, tests: Iterable[Test], inputs: Mapping[str, int]
    ) -> tuple[list[dict[int, int]], set[int]]:
        """The tests with common prefixes joined, and the nodes entered by a checked output."""
        tree: list[dict[int, int]] = [{}]
        checked = set()
        for test in tests:
            self.spend(len(test.inputs))
            judged_by_model = test.outputs is None or not self.reference.deterministic
            node = 0
            for position, name in enumerate(test.inputs):
                node = tree[node].setdefault(inputs.get(name, -1), len(tree))
                if node == len(tree):
                    tree.append({})
                if judged_by_model or (test.outputs and test.outputs[position] is not None):
                    checked.add(node)
        return tree, checked
