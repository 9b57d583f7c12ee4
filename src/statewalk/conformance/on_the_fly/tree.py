"""A growing tree of tests, with its words in classes that are known to converge.

Node s and class s stand for state s's word in the state cover. Classes have successors as nodes do.
Every merge starts at one of the cover's, so what follows any other class is a finite tree.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Ints, Longs

NONE = -1
_SEVERAL = -2
_MOST_CELLS = 200_000_000


class TreeFullError(Exception):
    """Kernels cannot grow their arrays, so the caller starts again with larger ones."""


class Successors(NamedTuple):
    """Most nodes have one successor at most, so only the others get a row of `cells`."""

    symbol: Ints
    """That of the only successor, `NONE` for a leaf, or `_SEVERAL`."""
    link: Ints
    """The only successor, or where the row begins."""
    cells: Ints
    cells_used: Longs
    input_count: int

    @classmethod
    def of(cls, spec: Specification, room: int) -> "Successors":
        symbol, link = np.empty((2, room), dtype=np.int32)
        # Up to about one node in eight has several successors, and so does all of the cover.
        count = min(room * (2 + spec.input_count // 8), _MOST_CELLS) + spec.target.size
        cells = np.empty(count, dtype=np.int32)
        return cls(symbol, link, cells, np.zeros(1, dtype=np.int64), spec.input_count)


class Nodes(NamedTuple):
    after: Successors
    parent: Ints
    symbol: Ints
    depth: Ints
    next_in_class: Ints


class Classes(NamedTuple):
    """A class has the number of the node that founded it."""

    after: Successors
    state: Ints
    shortest: Ints
    first: Ints
    """Its members are a linked list, and none before this one is still a leaf."""
    last: Ints


class Tree(NamedTuple):
    target: Ints
    nodes: Nodes
    classes: Classes
    size: Longs

    @classmethod
    def of_cover(cls, spec: Specification, room: int) -> "Tree":
        def columns(count: int) -> Ints:
            return np.empty((count, room), dtype=np.int32)

        nodes = Nodes(Successors.of(spec, room), *columns(4))
        classes = Classes(Successors.of(spec, room), *columns(4))
        cover = np.arange(spec.state_count)
        nodes.parent[cover], nodes.symbol[cover] = np.divmod(
            spec.entered_by, max(1, spec.input_count)
        )
        nodes.depth[cover] = spec.depth
        for column in nodes.after.symbol, classes.after.symbol:
            column[cover] = NONE
        for column in classes.state, classes.shortest, classes.first, classes.last:
            column[cover] = cover
        for state in np.flatnonzero(spec.depth).tolist():
            for after in nodes.after, classes.after:
                set_successor(after, nodes.parent[state], nodes.symbol[state], state)
        return cls(spec.target, nodes, classes, np.array([spec.state_count], dtype=np.int64))


@lean_kernel
def successor(after: Successors, at: int, symbol: int) -> int:
    if after.symbol[at] == _SEVERAL:
        return int(after.cells[after.link[at] + symbol])
    return int(after.link[at]) if after.symbol[at] == symbol else NONE


@lean_kernel
def set_successor(after: Successors, at: int, symbol: int, reached: int) -> None:
    if after.symbol[at] == NONE or after.symbol[at] == symbol:
        after.symbol[at], after.link[at] = symbol, reached
        return
    if after.symbol[at] != _SEVERAL:
        row = after.cells_used[0]
        after.cells_used[0] += after.input_count
        if after.cells_used[0] > len(after.cells):
            raise TreeFullError
        for cell in range(row, row + after.input_count):
            after.cells[cell] = NONE
        after.cells[row + after.symbol[at]] = after.link[at]
        after.symbol[at], after.link[at] = _SEVERAL, row
    after.cells[after.link[at] + symbol] = reached


@lean_kernel
def leaf_in(tree: Tree, class_: int) -> int:
    """The first of the class's words that ends a test, or `NONE`."""
    nodes, classes = tree.nodes, tree.classes
    while nodes.after.symbol[classes.first[class_]] != NONE:
        if classes.first[class_] == classes.last[class_]:
            return NONE
        classes.first[class_] = nodes.next_in_class[classes.first[class_]]
    return int(classes.first[class_])


@lean_kernel
def append(tree: Tree, class_: int, word: Ints, length: int) -> int:
    """See that the word follows the class, and return the class that it leads to.

    It extends the test that ends furthest along it, or else the class's shortest word.
    """
    nodes, classes = tree.nodes, tree.classes
    node, begin, reached = int(classes.shortest[class_]), 0, class_
    for index in range(length):
        leaf = leaf_in(tree, reached)
        if leaf != NONE:
            node, begin, class_ = leaf, index, reached
        reached = successor(classes.after, reached, word[index])
        if reached == NONE:
            break
    if reached != NONE:
        return reached
    for index in range(begin, length):
        symbol = int(word[index])
        reached = successor(classes.after, class_, symbol)
        child = successor(nodes.after, node, symbol)
        if child == NONE:
            child = _new_node(tree, node, symbol, tree.target[classes.state[class_], symbol])
            if reached == NONE:
                reached = child
                set_successor(classes.after, class_, symbol, child)
            else:
                _join(tree, reached, child)
        node, class_ = child, reached
    return class_


@lean_kernel
def _new_node(tree: Tree, parent: int, symbol: int, state: int) -> int:
    nodes, classes, node = tree.nodes, tree.classes, int(tree.size[0])
    if node == len(nodes.parent):
        raise TreeFullError
    tree.size[0] += 1
    nodes.parent[node], nodes.symbol[node] = parent, symbol
    nodes.depth[node] = nodes.depth[parent] + 1
    nodes.after.symbol[node] = classes.after.symbol[node] = NONE
    classes.state[node] = state
    classes.shortest[node] = classes.first[node] = classes.last[node] = node
    set_successor(nodes.after, parent, symbol, node)
    return node


@lean_kernel
def _join(tree: Tree, kept: int, merged: int) -> None:
    nodes, classes = tree.nodes, tree.classes
    nodes.next_in_class[classes.last[kept]] = classes.first[merged]
    classes.last[kept] = classes.last[merged]
    if nodes.depth[classes.shortest[merged]] < nodes.depth[classes.shortest[kept]]:
        classes.shortest[kept] = classes.shortest[merged]


@lean_kernel
def converge(tree: Tree, state: int, symbol: int, pending: Longs) -> None:
    """Merge a verified transition's class into its target's, and so all that follows the two."""
    after, target = tree.classes.after, tree.target[state, symbol]
    pending[0, 0], pending[0, 1] = target, successor(after, state, symbol)
    set_successor(after, state, symbol, target)
    done, count = 0, 1
    while done < count:
        kept, merged = int(pending[done, 0]), int(pending[done, 1])
        done += 1
        _join(tree, kept, merged)
        for following in range(after.input_count):
            moved = successor(after, merged, following)
            if moved == NONE:
                continue
            there = successor(after, kept, following)
            if there == NONE:
                set_successor(after, kept, following, moved)
            else:
                pending[count, 0], pending[count, 1] = there, moved
                count += 1
