"""Proving any suite complete for no extra states, by rules A to E of docs/completeness.md."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.algorithms.separation import differ
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Ints, Longs

RESET = -1
_NONE = -1


class Proof(NamedTuple):
    """The tests as a tree. Node s is the basis node: where the state cover reaches state s.

    An edge has the number of the node that it first led to.
    """

    target: Ints
    output: Ints
    entered_by: Ints
    initial: int
    transition_count: int
    work: Longs
    basis_edge: Ints
    """By state and input."""
    first_edge: Ints
    next_edge: Ints
    parent: Ints
    symbol: Ints
    state: Ints
    same: Ints
    """A node that this one has merged into, or itself."""
    rival: Ints
    """The node is apart from the basis nodes before this one."""
    left: Ints
    right: Ints
    """A stack of pairs of nodes."""

    @classmethod
    def with_room(cls, spec: Specification, steps: int) -> "Proof":
        columns = np.empty((9, spec.state_count + steps + 1), dtype=np.int32)
        machine = spec.machine
        return cls(
            spec.target,
            spec.output,
            spec.entered_by,
            int(machine.initial),
            machine.transition_count,
            np.zeros(1, np.int64),
            np.empty_like(spec.target),
            *columns,
        )


@lean_kernel
def proves(proof: Proof, inputs: Ints, length: int) -> bool:
    """Whether these tests are found complete. Each starts with `RESET` and is specified."""
    state_count = len(proof.target)
    node_count = _build_tree(proof, inputs, length)
    for state in range(state_count):
        for other in range(state):
            if not _apart(proof, state, other):
                return False
    anywhere = False  # nodes next to the basis are the likeliest, and are tried first
    while True:
        merged = False
        proof.work[0] += node_count
        for node in range(state_count, node_count):
            if proof.same[node] == node and (
                anywhere or _find(proof.same, proof.parent[node]) < state_count
            ):
                merged |= _identify(proof, node)
        if _verified(proof) == proof.transition_count:
            return True
        if anywhere and not merged:
            return False
        anywhere = not merged


@lean_kernel
def _build_tree(proof: Proof, inputs: Ints, length: int) -> int:
    """Build the tree of the tests, and count its nodes."""
    node_count, input_count = proof.target.shape
    state_count = node_count
    for state in range(state_count):
        proof.first_edge[state] = _NONE
        proof.state[state] = proof.same[state] = state
        for symbol in range(input_count):
            proof.basis_edge[state, symbol] = _NONE
    node = proof.initial
    for index in range(length):
        symbol = inputs[index]
        if symbol == RESET:
            node = proof.initial
            continue
        child = _edge(proof, node, symbol)
        if child == _NONE:
            child = state = int(proof.target[proof.state[node], symbol])
            if node >= state_count or proof.entered_by[state] != node * input_count + symbol:
                child, node_count = node_count, node_count + 1
                proof.first_edge[child], proof.rival[child] = _NONE, 0
                proof.state[child], proof.same[child] = state, child
            proof.symbol[child] = symbol
            _attach(proof, node, child)
        node = child
    proof.work[0] += 4 * length
    return int(node_count)


@lean_kernel
def _identify(proof: Proof, node: int) -> bool:
    """Merge the node into the basis if it is apart from every other state."""
    state = int(proof.state[node])
    for rival in range(proof.rival[node], len(proof.target)):
        if rival != state and not _apart(proof, node, rival):
            proof.rival[node] = rival
            return False
    _merge(proof, state, node)
    return True


@lean_kernel
def _apart(proof: Proof, node: int, other: int) -> bool:
    """Whether some word is known to draw different outputs from the nodes (rules A and D)."""
    state_count = len(proof.target)
    waiting = visited = 0
    while True:
        edge = int(proof.first_edge[node])
        while edge != _NONE:
            visited += 1
            symbol = proof.symbol[edge]
            twin = _edge(proof, other, symbol)
            if twin != _NONE:
                outputs = proof.output
                if differ(outputs[proof.state[node], symbol], outputs[proof.state[other], symbol]):
                    proof.work[0] += 4 * visited
                    return True
                if proof.state[edge] != proof.state[twin]:
                    left, right = _find(proof.same, edge), _find(proof.same, twin)
                    if left < state_count and right < state_count:
                        proof.work[0] += 4 * visited
                        return True
                    if left >= state_count or left == edge:  # downwards only, so this ends
                        proof.left[waiting], proof.right[waiting] = left, right
                        waiting += 1
            edge = int(proof.next_edge[edge])
        if not waiting:
            proof.work[0] += 4 * visited
            return False
        waiting -= 1
        node, other = int(proof.left[waiting]), int(proof.right[waiting])


@lean_kernel
def _merge(proof: Proof, node: int, other: int) -> None:
    proof.left[0], proof.right[0], waiting = node, other, 1
    while waiting:
        waiting -= 1
        left = _find(proof.same, proof.left[waiting])
        right = _find(proof.same, proof.right[waiting])
        if left == right:
            continue
        kept, gone = min(left, right), max(left, right)
        proof.same[gone] = kept
        edge = int(proof.first_edge[gone])
        while edge != _NONE:
            following, twin = int(proof.next_edge[edge]), _edge(proof, kept, proof.symbol[edge])
            if twin == _NONE:
                _attach(proof, kept, edge)
            else:
                proof.left[waiting], proof.right[waiting] = twin, edge
                waiting += 1
            edge = following


@lean_kernel
def _verified(proof: Proof) -> int:
    """How many transitions lead from the basis to the basis."""
    state_count = len(proof.target)
    count = 0
    for state in range(state_count):
        edge = int(proof.first_edge[state])
        while edge != _NONE:
            count += _find(proof.same, edge) < state_count
            edge = int(proof.next_edge[edge])
    return count


@lean_kernel
def _attach(proof: Proof, node: int, edge: int) -> None:
    proof.parent[edge] = node
    proof.next_edge[edge], proof.first_edge[node] = proof.first_edge[node], edge
    if node < len(proof.target):
        proof.basis_edge[node, proof.symbol[edge]] = edge


@lean_kernel
def _edge(proof: Proof, node: int, symbol: int) -> int:
    if node < len(proof.target):
        return int(proof.basis_edge[node, symbol])
    edge = int(proof.first_edge[node])
    while edge != _NONE and proof.symbol[edge] != symbol:
        edge = int(proof.next_edge[edge])
    return edge


@lean_kernel
def _find(same: Ints, node: int) -> int:
    """The node that stands for all that have merged with this one."""
    while same[node] != node:
        node = int(same[node])
    return node
