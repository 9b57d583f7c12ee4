"""Classes and systems that several test files share."""

from collections import OrderedDict
from dataclasses import dataclass
from itertools import count

import statewalk


def cache_of(keys, values, *, size):
    class Cache:
        def __init__(self):
            self.entries = {}

        @statewalk.action(key=keys, value=values)
        def put(self, key, value):
            self.entries.pop(key, None)
            self.entries[key] = value
            if len(self.entries) > size:
                del self.entries[next(iter(self.entries))]

        @statewalk.action(key=keys, raises=KeyError)
        def get(self, key):
            self.entries[key] = self.entries.pop(key)
            return self.entries[key]

        @statewalk.action()
        def oldest(self):
            statewalk.require(self.entries)
            return next(iter(self.entries))

        @statewalk.invariant
        def bounded(self):
            return len(self.entries) <= size

    return Cache


Cache = cache_of(["a", "b", "c"], [1, 2], size=2)


class RealCache:
    def __init__(self, fault=""):
        self.fault = fault

    def reset(self):
        self.entries = OrderedDict()

    def put(self, key, value):
        self.entries[key] = value
        self.entries.move_to_end(key)
        if len(self.entries) > 2:
            self.entries.popitem(last=False)

    def get(self, key):
        value = self.entries[key]
        if self.fault != "fifo":
            self.entries.move_to_end(key)
        return str(value) if self.fault == "text" else value

    def oldest(self):
        return next(iter(self.entries))


@dataclass
class Order:
    id: object
    items: tuple


class Shop:
    def __init__(self):
        self.orders = {}
        self.gone = []

    @statewalk.action(items=[("tea",), ("tea", b"jam")])
    def create(self, items):
        statewalk.require(len(self.orders) < 3)
        order = Order(statewalk.new_id(int), items)
        self.orders[order.id] = order
        return {"order": order, "url": f"/orders/{order.id}", "at": statewalk.such_that(float)}

    @statewalk.action(id=lambda self: [*self.orders, *self.gone], raises=LookupError)
    def read(self, id):
        return self.orders[id]

    @statewalk.action(id=lambda self: self.orders)
    def delete(self, id):
        del self.orders[id]
        self.gone = [id]

    @statewalk.action
    def everything(self):
        return statewalk.unordered(self.orders.values())


class RealShop:
    def __init__(self, ids="rising"):
        self.ids = ids

    def reset(self):
        self.orders, self.made = {}, 0

    def create(self, items):
        self.made += 1
        id = {
            "rising": 100 + self.made,
            "reused": next(each for each in count(1) if each not in self.orders),
            "by size": len(self.orders) + 1,
            "text": str(self.made),
        }[self.ids]
        self.orders[id] = order = Order(id, items)
        return {"at": 0.5 * self.made, "url": f"/orders/{id}", "order": order}

    def read(self, id):
        return self.orders[id]

    def delete(self, id):
        del self.orders[id]

    def everything(self):
        return list(reversed(self.orders.values()))
