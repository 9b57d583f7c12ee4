import pytest
from cachetools import TTLCache
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

KEYS, SIZE, TTL = st.sampled_from(["a", "b", "c"]), 2, 3


class CacheMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.entries = {}  # key: (value, seconds left), the least recently used first
        self.now = 0
        self.cache = TTLCache(SIZE, TTL, timer=lambda: self.now)

    @rule(key=KEYS, value=st.sampled_from([1, 2]))
    def set(self, key, value):
        self.cache[key] = value
        self.entries.pop(key, None)
        self.entries[key] = value, TTL
        if len(self.entries) > SIZE:
            del self.entries[next(iter(self.entries))]

    @rule(key=KEYS)
    def get(self, key):
        if key in self.entries:
            self.entries[key] = self.entries.pop(key)
            assert self.cache[key] == self.entries[key][0]
        else:
            with pytest.raises(KeyError):
                self.cache[key]

    @rule(key=KEYS)
    def pop(self, key):
        if key in self.entries:
            assert self.cache.pop(key) == self.entries.pop(key)[0]
        else:
            with pytest.raises(KeyError):
                self.cache.pop(key)

    @rule(seconds=st.sampled_from([1, 2]))
    def wait(self, seconds):
        self.now += seconds
        self.entries = {k: (v, t - seconds) for k, (v, t) in self.entries.items() if t > seconds}

    @rule()
    def keys(self):
        assert sorted(self.cache) == sorted(self.entries)
