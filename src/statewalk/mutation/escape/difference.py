"""Asking the solver for a passing machine that the model does not allow.

Run the model and the unknown machine side by side. Some pairs of their states, the anchors, are
known to be reached. If the machines differ, a shortest path from an anchor to a wrong output
visits no other anchor and no pair twice. So the path grows a step at a time, until it can end in
a wrong output or cannot be made longer.
"""

from collections import defaultdict, deque
from typing import NamedTuple

from statewalk.algorithms.sat import FALSE, TRUE
from statewalk.mutation.escape.encoding import Unknown
from statewalk.mutation.escape.reference import Reference, Row, bits


class _StateLiterals(NamedTuple):
    """A literal for each state of the model, and for each state of the unknown machine."""

    model: dict[int, int]
    unknown: dict[int, int]


def differing_machine(unknown: Unknown) -> tuple[list[Row], int] | None:
    formula = unknown.formula
    exposed = _states_that_can_fail(unknown.reference)
    anchors = [anchor for anchor in _anchors(unknown).items() if anchor[0] in exposed]

    def new_pair() -> _StateLiterals:
        return _StateLiterals(formula.one_of(exposed), formula.one_of(unknown.states))

    path = [new_pair()]
    for chosen, (model_state, states) in zip(
        formula.one_of(range(len(anchors))).values(), anchors, strict=True
    ):
        formula.add(-chosen, path[0].model[model_state])
        for state, here in states.items():
            formula.add(-chosen, -here, path[0].unknown[state])

    while formula.solve():
        after = new_pair()
        wrong = _step(unknown, path[-1], after)
        if formula.solve(wrong):
            return unknown.solution()
        formula.add(-wrong)
        for model_state, states in anchors:
            for state, here in states.items():
                formula.add(-after.model[model_state], -after.unknown[state], -here)
        for earlier in path[1:]:
            same_model_state = formula.variable()
            for state in exposed:
                formula.add(-earlier.model[state], -after.model[state], same_model_state)
            for state in unknown.states:
                formula.add(-earlier.unknown[state], -after.unknown[state], -same_model_state)
        path.append(after)
    return None


def _step(unknown: Unknown, before: _StateLiterals, after: _StateLiterals) -> int:
    """Take one specified input, and return the literal that says its output is wrong."""
    formula, reference = unknown.formula, unknown.reference
    wrong = formula.variable()
    sent = formula.one_of(range(reference.input_count))
    seen = formula.one_of(range(reference.output_count))
    on_branch = {0: TRUE} if reference.deterministic else seen

    for state, here in before.model.items():
        for symbol, sending in sent.items():
            if not (step := reference.rows[state].get(symbol)):
                formula.add(-here, -sending)
                continue
            allowed = [seen[output] for output in bits(step.outputs)]
            formula.add(-here, -sending, wrong, *allowed)
            for literal in allowed:
                formula.add(-here, -sending, -wrong, -literal)
            for branch, target in step.branches:
                arrives = after.model.get(target, FALSE)
                formula.add(-here, -sending, wrong, -on_branch[branch], arrives)

    for (state, symbol), gives in unknown.gives.items():
        unless = -before.unknown[state], -sent[symbol]
        formula.add(*unless, *(seen[output] for output in gives))
        for output, given in gives.items():
            formula.add(*unless, -seen[output], given)
    for (state, symbol, branch), targets in unknown.goes.items():
        unless = -before.unknown[state], -sent[symbol]
        for target, goes in targets.items():
            formula.add(*unless, -on_branch[branch], -goes, after.unknown[target])
    return wrong


def _anchors(unknown: Unknown) -> dict[int, dict[int, int]]:
    """By model state, literals for where the unknown machine is after one trace that reaches it.

    Traces keep to settled transitions while they can, so that most anchors are constants.
    """
    formula = unknown.formula
    anchors: dict[int, dict[int, int]] = {}
    waiting = deque([(0, {TRUE: unknown.initial})])
    while waiting:
        model_state, ways = waiting.popleft()
        if model_state in anchors:
            continue
        states = anchors[model_state] = formula.one_of(sorted(set().union(*ways.values())))
        for here, targets in ways.items():
            for target, goes in targets.items():
                formula.add(-here, -goes, states[target])
        for symbol, (_, branches) in unknown.reference.rows[model_state].items():
            (branch, reached), *others = branches
            cells = {here: (state, symbol, branch) for state, here in states.items()}
            if not others and all(cell in unknown.goes for cell in cells.values()):
                ways = {here: unknown.goes[cell] for here, cell in cells.items()}
                settled = sum(map(len, ways.values())) == 1
                (waiting.appendleft if settled else waiting.append)((reached, ways))
    return anchors


def _states_that_can_fail(reference: Reference) -> list[int]:
    """The model states from which some input sequence has a wrong answer."""
    sources = defaultdict(list)
    found = set()
    for state, row in enumerate(reference.rows):
        for outputs, branches in row.values():
            if outputs != reference.any_output:
                found.add(state)
            for _, target in branches:
                sources[target].append(state)
    waiting = list(found)
    while waiting:
        fresh = set(sources[waiting.pop()]) - found
        found |= fresh
        waiting += fresh
    return sorted(found)
