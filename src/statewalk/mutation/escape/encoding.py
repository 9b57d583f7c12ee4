"""An unknown machine that passes the suite, as clauses."""

from statewalk.algorithms.sat import FALSE, TRUE, Formula
from statewalk.mutation.escape.partial_machine import PartialMachine
from statewalk.mutation.escape.reference import Response, Row, bits
from statewalk.mutation.escape.subtrees import NOTHING


class Unknown:
    """A completion of the partial machine. With several outputs on an input, each has a target."""

    def __init__(self, formula: Formula, partial: PartialMachine) -> None:
        self.formula = formula
        self.partial = partial
        self.reference = reference = partial.subtrees.reference
        self.states = range(partial.state_count)
        self.gives: dict[tuple[int, int], dict[int, int]] = {}
        """By state and input, a literal for each output."""
        self.goes: dict[tuple[int, int, int], dict[int, int]] = {}
        """By state, input and branch, a literal for each target."""
        self._meets: dict[tuple[int, int], int] = {}
        self._keeps_to: dict[tuple[int, int, int], int] = {}
        self._unencoded = [(each, state) for state in self.states for each in partial.meets[state]]

        root = partial.subtrees.root
        self.initial = formula.one_of(partial.starts)
        choose = formula.one_of if reference.deterministic else formula.some_of
        for state in self.states:
            for symbol in range(reference.input_count):
                outputs = list(bits(partial.outputs[state].get(symbol, reference.any_output)))
                self.gives[state, symbol] = choose(outputs)
                targets = partial.targets.get((state, symbol), self.states)
                for branch in sorted({reference.branch_of(output) for output in outputs}):
                    self.goes[state, symbol, branch] = formula.one_of(targets)

        for state, starts_here in self.initial.items():
            formula.add(-starts_here, self._meeting(root, state))
        while self._unencoded:
            self._encode(*self._unencoded.pop())
        self._order_free_states()

    def solution(self) -> tuple[list[Row], int]:
        """The machine that the solver just found, and its initial state."""

        def true_in(literals: dict[int, int]) -> list[int]:
            return [option for option, literal in literals.items() if self.formula.holds(literal)]

        rows: list[Row] = [{} for _ in self.states]
        for (state, symbol), literals in self.gives.items():
            outputs = true_in(literals)
            branches = map(self.reference.branch_of, outputs)
            rows[state][symbol] = Response(
                sum(1 << output for output in outputs),
                tuple((each, true_in(self.goes[state, symbol, each])[0]) for each in branches),
            )
        return rows, true_in(self.initial)[0]

    def _meeting(self, subtree: int, state: int) -> int:
        """A literal that makes the state meet the subtree."""
        if subtree == NOTHING or subtree in self.partial.meets[state]:
            return TRUE
        literal = self._meets.get((subtree, state))
        if literal is None:
            literal = self.formula.variable() if self.partial.fits(subtree, state) else FALSE
            self._meets[subtree, state] = literal
            if literal != FALSE:
                self._unencoded.append((subtree, state))
        return literal

    def _encode(self, subtree: int, state: int) -> None:
        add, meets = self.formula.add, self._meeting(subtree, state)
        for symbol, (allowed, branches) in self.partial.subtrees.rows[subtree].items():
            add(-meets, self._keeping_to(state, symbol, allowed))
            for branch, after in branches:
                if after == NOTHING or (state, symbol, branch) not in self.goes:
                    continue
                unless = [-meets]
                if len(branches) > 1:
                    unless.append(-self.gives[state, symbol][branch])
                options = []
                for target, goes in self.goes[state, symbol, branch].items():
                    options.append(self._meeting(after, target))
                    add(*unless, -goes, options[-1])
                if len(options) > 1:
                    add(*unless, *options)  # implied, but lets a dead end propagate backwards

    def _keeping_to(self, state: int, symbol: int, allowed: int) -> int:
        """A literal that rules out every output but the allowed ones."""
        if (state, symbol, allowed) not in self._keeps_to:
            gives = self.gives[state, symbol]
            others = [literal for output, literal in gives.items() if not allowed >> output & 1]
            keeps = self.formula.variable() if others else TRUE
            self._keeps_to[state, symbol, allowed] = keeps
            for literal in others:
                self.formula.add(-keeps, -literal)
        return self._keeps_to[state, symbol, allowed]

    def _order_free_states(self) -> None:
        """Number the states that are not pinned in the order in which the table names them."""
        free = self.states[len(self.partial.pinned) :]
        named = dict.fromkeys(free[:-1], FALSE)
        for targets in (self.initial, *self.goes.values()):
            for state in reversed(named):
                self.formula.add(-targets.get(state + 1, FALSE), named[state])
                if state in targets:
                    before, named[state] = named[state], self.formula.variable()
                    self.formula.add(-named[state], before, targets[state])
