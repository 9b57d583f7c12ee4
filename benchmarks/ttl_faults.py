"""A cache for `models/ttl_cache.yaml`, which can be given one of eight one-line faults."""

FAULTS = (
    "a read does not refresh recency",
    "a write does not refresh recency",
    "a membership test refreshes recency",
    "expiry is one tick late",
    "an update keeps the old expiry",
    "an update evicts",
    "a read extends the expiry",
    "a clear keeps the size",
)
SLOTS, TTL = 2, 3


class Cache:
    def __init__(self, fault=None):
        self.fault = fault

    def reset(self):
        self.entries, self.size, self.now = {}, 0, 0

    def put(self, key, value):
        new, expiry = key not in self.entries, self.now + TTL
        if not new and self.fault == "an update keeps the old expiry":
            expiry = self.entries[key][1]
        if self.size >= SLOTS and self.entries and (new or self.fault == "an update evicts"):
            self._drop(next(iter(self.entries)))
        self.size += key not in self.entries
        self.entries[key] = value, expiry
        if self.fault != "a write does not refresh recency":
            self._refresh(key)
        return "ok"

    def get(self, key):
        if key not in self.entries:
            return "miss"
        if self.fault != "a read does not refresh recency":
            self._refresh(key)
        if self.fault == "a read extends the expiry":
            self.entries[key] = self.entries[key][0], self.now + TTL
        return "hit", self.entries[key][0]

    def has(self, key):
        if key in self.entries and self.fault == "a membership test refreshes recency":
            self._refresh(key)
        return "present" if key in self.entries else "absent"

    def tick(self):
        self.now += 1
        for key, (_, expiry) in list(self.entries.items()):
            if expiry + (self.fault == "expiry is one tick late") <= self.now:
                self._drop(key)
        return "ok"

    def clear(self):
        self.entries = {}
        if self.fault != "a clear keeps the size":
            self.size = 0
        return "ok"

    def _refresh(self, key):
        self.entries[key] = self.entries.pop(key)

    def _drop(self, key):
        del self.entries[key]
        self.size -= 1
