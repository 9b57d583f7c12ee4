from cachetools import TTLCache

import statewalk

KEYS, SIZE, TTL = ["a", "b", "c"], 2, 3


class Cache:
    def __init__(self):
        self.entries = {}  # key: (value, seconds left), the least recently used first

    @statewalk.action(key=KEYS, value=[1, 2])
    def __setitem__(self, key, value):
        self.entries.pop(key, None)
        self.entries[key] = value, TTL
        if len(self.entries) > SIZE:
            del self.entries[next(iter(self.entries))]

    @statewalk.action(key=KEYS, raises=KeyError)
    def __getitem__(self, key):
        self.entries[key] = self.entries.pop(key)
        return self.entries[key][0]

    @statewalk.action(key=KEYS, raises=KeyError)
    def pop(self, key):
        return self.entries.pop(key)[0]

    @statewalk.action(seconds=[1, 2])
    def wait(self, seconds):
        self.entries = {k: (v, t - seconds) for k, (v, t) in self.entries.items() if t > seconds}

    @statewalk.action
    def keys(self):
        return statewalk.unordered(self.entries)


class Adapter(TTLCache):
    def __init__(self):
        self.now = 0
        super().__init__(SIZE, TTL, timer=lambda: self.now)

    def wait(self, seconds):
        self.now += seconds
