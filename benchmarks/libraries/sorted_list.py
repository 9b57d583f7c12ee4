"""`sortedcontainers.SortedList`, with the small load factor that its own tests use."""

from bisect import bisect_left, bisect_right

from sortedcontainers import SortedList

from statewalk import action

CODE = [SortedList]
VALUES, PLACES = range(20), range(-12, 12)
RUNS = [[], [7], [3, 15], [18, 0, 9, 9, 12]]


class Model:
    def __init__(self):
        self.items = []

    @action(value=VALUES)
    def add(self, value):
        self.items = sorted([*self.items, value])

    @action(values=RUNS)
    def update(self, values):
        self.items = sorted([*self.items, *values])

    @action(value=VALUES, raises=ValueError)
    def remove(self, value):
        self.items.remove(value)

    @action(value=VALUES)
    def discard(self, value):
        if value in self.items:
            self.items.remove(value)

    @action(place=PLACES, raises=IndexError)
    def pop(self, place):
        return self.items.pop(place)

    @action(start=range(10), length=range(4))
    def delete(self, start, length):
        del self.items[start : start + length]

    @action()
    def clear(self):
        self.items = []

    @action(place=PLACES, raises=IndexError)
    def get(self, place):
        return self.items[place]

    @action(start=range(10), length=range(8))
    def slice(self, start, length):
        return self.items[start : start + length]

    @action(value=VALUES, raises=ValueError)
    def index(self, value):
        return self.items.index(value)

    @action(value=VALUES)
    def count(self, value):
        return self.items.count(value)

    @action(value=VALUES)
    def contains(self, value):
        return value in self.items

    @action(value=VALUES)
    def bisect(self, value):
        return bisect_left(self.items, value), bisect_right(self.items, value)

    @action(low=VALUES, width=range(8))
    def between(self, low, width):
        return [each for each in self.items if low <= each <= low + width]

    @action()
    def size(self):
        return len(self.items)


class System:
    def reset(self):
        self.items = SortedList()
        self.items._reset(4)

    def add(self, value):
        self.items.add(value)

    def update(self, values):
        self.items.update(values)

    def remove(self, value):
        self.items.remove(value)

    def discard(self, value):
        self.items.discard(value)

    def pop(self, place):
        return self.items.pop(place)

    def delete(self, start, length):
        del self.items[start : start + length]

    def clear(self):
        self.items.clear()

    def get(self, place):
        return self.items[place]

    def slice(self, start, length):
        return self.items[start : start + length]

    def index(self, value):
        return self.items.index(value)

    def count(self, value):
        return self.items.count(value)

    def contains(self, value):
        return value in self.items

    def bisect(self, value):
        return self.items.bisect_left(value), self.items.bisect_right(value)

    def between(self, low, width):
        return list(self.items.irange(low, low + width))

    def size(self):
        return len(self.items)
