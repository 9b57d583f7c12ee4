"""`collections.OrderedDict`, in the Python version that the C one normally hides."""

import ast
import collections
import inspect

from statewalk import action

KEYS, VALUES = list("abcde"), range(10)


def _in_python():
    module = ast.parse(inspect.getsource(collections))
    module.body = [each for each in module.body if getattr(each, "name", "") == "OrderedDict"]
    names = dict(vars(collections))
    exec(compile(module, collections.__file__, "exec"), names)
    return names["OrderedDict"]


OrderedDict = _in_python()
CODE = [OrderedDict]


class Model:
    def __init__(self):
        self.entries = {}

    @action(key=KEYS, value=VALUES)
    def put(self, key, value):
        self.entries[key] = value

    @action(key=KEYS, raises=KeyError)
    def get(self, key):
        return self.entries[key]

    @action(key=KEYS, raises=KeyError)
    def delete(self, key):
        del self.entries[key]

    @action(key=KEYS, raises=KeyError)
    def pop(self, key):
        return self.entries.pop(key)

    @action(key=KEYS, value=VALUES)
    def setdefault(self, key, value):
        return self.entries.setdefault(key, value)

    @action(last=[True, False], raises=KeyError)
    def popitem(self, last):
        if not self.entries:
            raise KeyError
        key = list(self.entries)[-1 if last else 0]
        return key, self.entries.pop(key)

    @action(key=KEYS, last=[True, False], raises=KeyError)
    def move_to_end(self, key, last):
        moved = {key: self.entries.pop(key)}
        self.entries = self.entries | moved if last else moved | self.entries

    @action()
    def clear(self):
        self.entries = {}

    @action()
    def copy(self):
        pass

    @action()
    def items(self):
        return list(self.entries.items())

    @action()
    def backwards(self):
        return list(reversed(self.entries))

    @action()
    def size(self):
        return len(self.entries)


class System:
    def reset(self):
        self.entries = OrderedDict()

    def put(self, key, value):
        self.entries[key] = value

    def get(self, key):
        return self.entries[key]

    def delete(self, key):
        del self.entries[key]

    def pop(self, key):
        return self.entries.pop(key)

    def setdefault(self, key, value):
        return self.entries.setdefault(key, value)

    def popitem(self, last):
        return self.entries.popitem(last)

    def move_to_end(self, key, last):
        self.entries.move_to_end(key, last)

    def clear(self):
        self.entries.clear()

    def copy(self):
        self.entries = self.entries.copy()

    def items(self):
        return list(self.entries.items())

    def backwards(self):
        return list(reversed(self.entries))

    def size(self):
        return len(self.entries)
