"""`pygtrie.CharTrie`, a map from strings that shares their prefixes."""

from itertools import product

import pygtrie

from statewalk import action

CODE = [pygtrie.Trie, pygtrie.CharTrie, pygtrie._Node, pygtrie._Step]
CODE += [pygtrie._NoChildren, pygtrie._OneChild, pygtrie._Children]
KEYS = ["".join(each) for length in range(4) for each in product("abc", repeat=length)]
VALUES = range(10)
OTHERS = [{}, {"b": 1}, {"": 2, "ab": 3, "abc": 4}, {"aa": 5, "ac": 6, "cab": 7, "cb": 8}]


class Model:
    def __init__(self):
        self.entries = {}

    @action(key=KEYS, value=VALUES)
    def put(self, key, value):
        self.entries[key] = value

    @action(key=KEYS, value=VALUES)
    def setdefault(self, key, value):
        return self.entries.setdefault(key, value)

    @action(other=OTHERS, overwrite=[False, True])
    def merge(self, other, overwrite):
        self.entries = self.entries | other if overwrite else other | self.entries

    @action(key=KEYS)
    def get(self, key):
        return self.entries.get(key)

    @action(key=KEYS)
    def pop(self, key):
        return self.entries.pop(key, None)

    @action(prefix=KEYS, raises=KeyError)
    def delete_under(self, prefix):
        for key, _ in self.under(prefix):
            del self.entries[key]

    @action()
    def copy(self):
        pass

    @action(prefix=KEYS, raises=KeyError)
    def under(self, prefix):
        found = sorted(each for each in self.entries.items() if each[0].startswith(prefix))
        if prefix and not found:
            raise KeyError
        return found

    @action(key=KEYS)
    def has_subtrie(self, key):
        return any(each != key and each.startswith(key) for each in self.entries)

    @action(key=KEYS)
    def longest_prefix(self, key):
        return max(filter(key.startswith, self.entries), key=len, default=None)

    @action()
    def size(self):
        return len(self.entries)


class System:
    def reset(self):
        self.trie = pygtrie.CharTrie()

    def put(self, key, value):
        self.trie[key] = value

    def setdefault(self, key, value):
        return self.trie.setdefault(key, value)

    def merge(self, other, overwrite):
        self.trie.merge(pygtrie.CharTrie(other), overwrite)

    def get(self, key):
        return self.trie.get(key)

    def pop(self, key):
        return self.trie.pop(key, None)

    def delete_under(self, prefix):
        del self.trie[prefix:]

    def copy(self):
        self.trie = self.trie.copy()

    def under(self, prefix):
        return sorted(self.trie.items(prefix))

    def has_subtrie(self, key):
        return self.trie.has_subtrie(key)

    def longest_prefix(self, key):
        return self.trie.longest_prefix(key).key

    def size(self):
        return len(self.trie)
