"""`pqdict.pqdict`, a heap whose entries can be looked up, changed and removed by their keys.

It promises no order among equal priorities, so the adapter breaks ties by a number for each key.
"""

from pqdict import pqdict

from statewalk import action, require

CODE = [pqdict]
KEYS, PRIORITIES = range(12), range(20)
BATCHES = [[], [(4, 9)], [(0, 17), (7, 2), (11, 9)], [(key, 7 * key % 20) for key in range(1, 9)]]


class Model:
    def __init__(self):
        self.priorities = {}

    @action(key=KEYS, priority=PRIORITIES)
    def put(self, key, priority):
        self.priorities[key] = priority

    @action(key=KEYS, priority=PRIORITIES, raises=KeyError)
    def add(self, key, priority):
        if key in self.priorities:
            raise KeyError
        self.priorities[key] = priority

    @action(entries=BATCHES)
    def rebuild(self, entries):
        self.priorities.update(entries)

    @action(key=KEYS, raises=KeyError)
    def get(self, key):
        return self.priorities[key]

    @action(key=KEYS, raises=KeyError)
    def delete(self, key):
        del self.priorities[key]

    @action(key=KEYS, raises=KeyError)
    def pop(self, key):
        return self.priorities.pop(key)

    @action()
    def top(self):
        require(self.priorities)
        return self.in_order()[0]

    @action()
    def pop_top(self):
        key = self.top()
        return key, self.priorities.pop(key)

    @action(key=KEYS, priority=PRIORITIES, raises=KeyError)
    def push_pop(self, key, priority):
        self.add(key, priority)
        return self.pop_top()

    @action()
    def in_order(self):
        return sorted(self.priorities, key=lambda key: (self.priorities[key], key))

    @action()
    def size(self):
        return len(self.priorities)


class System:
    def reset(self):
        self.queue = pqdict()

    def put(self, key, priority):
        self.queue[key] = priority, key

    def add(self, key, priority):
        self.queue.additem(key, (priority, key))

    def rebuild(self, entries):
        self.queue = pqdict({**self.queue, **{key: (each, key) for key, each in entries}})

    def get(self, key):
        return self.queue[key][0]

    def delete(self, key):
        del self.queue[key]

    def pop(self, key):
        return self.queue.pop(key)[0]

    def top(self):
        return self.queue.top()

    def pop_top(self):
        key, (priority, _) = self.queue.popitem()
        return key, priority

    def push_pop(self, key, priority):
        key, (priority, _) = self.queue.pushpopitem(key, (priority, key))
        return key, priority

    def in_order(self):
        return list(self.queue.copy().popkeys())

    def size(self):
        return len(self.queue)
