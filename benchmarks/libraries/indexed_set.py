"""`boltons.setutils.IndexedSet`, an ordered set that leaves gaps and compacts them later."""

from boltons.setutils import IndexedSet

from statewalk import action, require

CODE = [IndexedSet]
ITEMS = range(24)
RUNS = [[], [5], [2, 20, 11], list(range(0, 24, 2)), list(range(23, 5, -1))]


class Model:
    def __init__(self):
        self.items = []

    @action(item=ITEMS)
    def add(self, item):
        if item not in self.items:
            self.items.append(item)

    @action(items=RUNS)
    def update(self, items):
        self.items = list(dict.fromkeys([*self.items, *items]))

    @action(item=ITEMS, raises=KeyError)
    def remove(self, item):
        if item not in self.items:
            raise KeyError
        self.items.remove(item)

    @action(items=RUNS)
    def difference_update(self, items):
        self.items = [each for each in self.items if each not in items]

    @action(place=range(-3, 20))
    def pop(self, place):
        require(-len(self.items) <= place < len(self.items))
        return self.items.pop(place)

    @action()
    def reverse(self):
        self.items.reverse()

    @action()
    def sort(self):
        self.items.sort()

    @action()
    def clear(self):
        self.items = []

    @action(place=range(-3, 20))
    def get(self, place):
        require(-len(self.items) <= place < len(self.items))
        return self.items[place]

    @action(item=ITEMS, raises=ValueError)
    def index(self, item):
        return self.items.index(item)

    @action(item=ITEMS)
    def contains(self, item):
        return item in self.items

    @action()
    def listed(self):
        return list(self.items)

    @action()
    def size(self):
        return len(self.items)


class System:
    def reset(self):
        self.items = IndexedSet()

    def add(self, item):
        self.items.add(item)

    def update(self, items):
        self.items.update(items)

    def remove(self, item):
        self.items.remove(item)

    def difference_update(self, items):
        self.items.difference_update(items)

    def pop(self, place):
        return self.items.pop(place)

    def reverse(self):
        self.items.reverse()

    def sort(self):
        self.items.sort()

    def clear(self):
        self.items.clear()

    def get(self, place):
        return self.items[place]

    def index(self, item):
        return self.items.index(item)

    def contains(self, item):
        return item in self.items

    def listed(self):
        return list(self.items)

    def size(self):
        return len(self.items)
