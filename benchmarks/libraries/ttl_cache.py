"""`cachetools.TTLCache` with three slots, on a clock that the test moves."""

import cachetools

from statewalk import action

CODE = [cachetools.Cache, cachetools._TimedCache, cachetools.TTLCache]
CODE += [cachetools._TimedCache._Timer, cachetools.TTLCache._Link]
SLOTS, TTL = 3, 4
KEYS, VALUES = list("abcde"), range(10)


class Model:
    def __init__(self):
        self.entries = {}  # the least recently used first
        self.left = {}

    @action(key=KEYS, value=VALUES)
    def put(self, key, value):
        self.entries.pop(key, None)
        if len(self.entries) == SLOTS:
            self.popitem()
        self.entries[key], self.left[key] = value, TTL

    @action(key=KEYS, raises=KeyError)
    def get(self, key):
        self.entries[key] = self.entries.pop(key)
        return self.entries[key]

    @action(key=KEYS, value=VALUES)
    def setdefault(self, key, value):
        if key not in self.entries:
            self.put(key, value)
        return self.get(key)

    @action(key=KEYS, raises=KeyError)
    def pop(self, key):
        del self.left[key]
        return self.entries.pop(key)

    @action(raises=KeyError)
    def popitem(self):
        if not self.entries:
            raise KeyError
        key = next(iter(self.entries))
        return key, self.pop(key)

    @action(key=KEYS)
    def contains(self, key):
        return key in self.entries

    @action(seconds=[1, 2, 3])
    def wait(self, seconds):
        self.left = {key: left - seconds for key, left in self.left.items() if left > seconds}
        self.entries = {key: value for key, value in self.entries.items() if key in self.left}

    @action()
    def clear(self):
        self.entries, self.left = {}, {}

    @action()
    def keys(self):
        return sorted(self.entries)

    @action()
    def size(self):
        return len(self.entries)


class System:
    def reset(self):
        self.now = 0
        self.cache = cachetools.TTLCache(SLOTS, TTL, timer=lambda: self.now)

    def put(self, key, value):
        self.cache[key] = value

    def get(self, key):
        return self.cache[key]

    def setdefault(self, key, value):
        return self.cache.setdefault(key, value)

    def pop(self, key):
        return self.cache.pop(key)

    def popitem(self):
        return self.cache.popitem()

    def contains(self, key):
        return key in self.cache

    def wait(self, seconds):
        self.now += seconds

    def clear(self):
        self.cache.clear()

    def keys(self):
        return sorted(self.cache)

    def size(self):
        return len(self.cache)
