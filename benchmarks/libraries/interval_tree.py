"""`intervaltree.IntervalTree`, a self-balancing tree of half-open intervals."""

from intervaltree import IntervalTree
from intervaltree.node import Node

from statewalk import action

CODE = [IntervalTree, Node]
POINTS, LENGTHS = range(20), range(1, 5)


class Model:
    def __init__(self):
        self.spans = set()

    @action(begin=POINTS, length=LENGTHS)
    def add(self, begin, length):
        self.spans.add((begin, begin + length))

    @action(span=lambda self: sorted(self.spans))
    def remove(self, span):
        self.spans.remove(tuple(span))

    @action(begin=POINTS, length=LENGTHS)
    def discard(self, begin, length):
        self.spans.discard((begin, begin + length))

    @action(point=POINTS)
    def remove_at(self, point):
        self.spans -= set(self.at(point))

    @action(begin=POINTS, length=LENGTHS)
    def chop(self, begin, length):
        for low, high in self.overlap(begin, length):
            self.spans.remove((low, high))
            self.spans |= {(a, b) for a, b in ((low, begin), (begin + length, high)) if a < b}

    @action(point=POINTS)
    def at(self, point):
        return self.overlap(point, 1)

    @action(begin=POINTS, length=LENGTHS)
    def overlap(self, begin, length):
        return sorted((a, b) for a, b in self.spans if a < begin + length and begin < b)

    @action(begin=POINTS, length=LENGTHS)
    def overlaps(self, begin, length):
        return bool(self.overlap(begin, length))

    @action()
    def extent(self):
        begins, ends = zip(*self.spans or [(0, 0)], strict=True)
        return min(begins), max(ends)

    @action()
    def size(self):
        return len(self.spans)


class System:
    def reset(self):
        self.tree = IntervalTree()

    def add(self, begin, length):
        self.tree.addi(begin, begin + length)

    def remove(self, span):
        self.tree.removei(*span)

    def discard(self, begin, length):
        self.tree.discardi(begin, begin + length)

    def remove_at(self, point):
        self.tree.remove_overlap(point)

    def chop(self, begin, length):
        self.tree.chop(begin, begin + length)

    def at(self, point):
        return sorted(each[:2] for each in self.tree.at(point))

    def overlap(self, begin, length):
        return sorted(each[:2] for each in self.tree.overlap(begin, begin + length))

    def overlaps(self, begin, length):
        return self.tree.overlaps(begin, begin + length)

    def extent(self):
        return self.tree.begin(), self.tree.end()

    def size(self):
        return len(self.tree)
