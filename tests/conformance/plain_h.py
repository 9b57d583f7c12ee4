"""H and SPYH on plain sets of words, as the papers state them."""

from itertools import count, product


class Tests:
    """A prefix-closed set of words, in the order of their adding, and in convergent classes."""

    __test__ = False

    def __init__(self, spec, reset_cost):
        self.spec, self.reset_cost, self.inputs = spec, reset_cost, range(spec.input_count)
        self.cover = [self._access(state) for state in range(spec.state_count)]
        self.class_of = {word: [word] for word in self.cover}

    def _access(self, state):
        if self.spec.entered_by[state] < 0:
            return ()
        source, symbol = divmod(int(self.spec.entered_by[state]), self.spec.input_count)
        return (*self._access(source), symbol)

    def state(self, word):
        """None if the model does not specify the word."""
        state = self.spec.machine.initial
        for symbol in word:
            if (state := self.spec.target[state, symbol]) < 0:
                return None
        return state

    def separates(self, word, u, v):
        """Whether the model's answers differ on the word's last input."""
        if None in (self.state(u + word), self.state(v + word)):
            return False
        one, other = (self.spec.output[self.state(each + word[:-1]), word[-1]] for each in (u, v))
        return one != other and min(one, other) >= 0

    def shortest_separator(self, u, v):
        words = (word for length in count(1) for word in product(self.inputs, repeat=length))
        return next(word for word in words if self.separates(word, u, v))

    def after(self, u, symbol):
        """A word of the class that follows u's, if any does."""
        return next(
            (w for each in self.class_of[u] if (w := (*each, symbol)) in self.class_of), None
        )

    def is_leaf(self, word):
        return not any((*word, symbol) in self.class_of for symbol in self.inputs)

    def leaf(self, u):
        return next(filter(self.is_leaf, self.class_of[u]), None)

    def start_cost(self, u):
        return min(map(len, self.class_of[u])) + self.reset_cost if self.leaf(u) is None else 0

    def append(self, u, word):
        start, rest = min(self.class_of[u], key=len), word
        for index, symbol in enumerate(word):
            if (leaf := self.leaf(u)) is not None:
                start, rest = leaf, word[index:]
            if (u := self.after(u, symbol)) is None:
                break
        else:
            return u
        for symbol in rest:
            known, start = self.after(start, symbol), (*start, symbol)
            if start not in self.class_of:
                self.class_of[start] = [] if known is None else self.class_of[known]
                self.class_of[start].append(start)
        return start

    def best_prefix(self, u, v):
        """The estimated growth, 0 if the two are apart, and how the separator is to begin."""
        least = 2 * len(self.shortest_separator(u, v)) + self.start_cost(u) + self.start_cost(v)
        best = ()
        for x in self.inputs:
            ux, vx, differ = self.after(u, x), self.after(v, x), self.separates((x,), u, v)
            states = self.state((*u, x)), self.state((*v, x))
            if None in states or (ux is None and vx is None) or not (differ or len({*states}) > 1):
                continue
            if ux is not None and vx is not None:
                growth, prefix = (0, ()) if differ else self.best_prefix(ux, vx)
                if growth == 0:
                    return 0, ()
                if growth <= least:
                    least, best = growth, (x, *prefix)
                continue
            has, beyond, lacks = (u, ux, v) if vx is None else (v, vx, u)
            growth = 1 + self.start_cost(lacks)
            if not differ:
                growth += 2 * len(self.shortest_separator((*u, x), (*v, x)))
                growth += self.start_cost(beyond) if self.leaf(has) is None else 1
            if growth < least:
                least, best = growth, (x,)
        return least, best

    def separate(self, u, rivals, identifiers=None):
        for v in rivals:
            if self.state(u) == self.state(v):
                continue
            growth, word = self.best_prefix(u, v)
            if growth == 0:
                continue
            if identifiers:
                starts = (w[: n + 1] for w in identifiers[self.state(u)] for n in range(len(w)))
                word = next(start for start in starts if self.separates(start, u, v))
            elif not word or not self.separates(word, u, v):
                word += self.shortest_separator(u + word, v + word)
            self.append(u, word)
            self.append(v, word)

    def merge(self, kept, merged):
        """Join two classes, and then any two that follow one class on one input."""
        pending = [(kept, merged)]
        for one, other in pending:
            if self.class_of[one] is not self.class_of[other]:
                following = ((self.after(one, x), self.after(other, x)) for x in self.inputs)
                pending += [pair for pair in following if None not in pair]
                members = self.class_of[other]
                self.class_of[one] += members
                self.class_of |= dict.fromkeys(members, self.class_of[one])

    def extensions(self, words):
        return [(*w, x) for w in words for x in self.inputs if self.state((*w, x)) is not None]

    def frontier(self):
        return [word for word in self.extensions(self.cover) if word not in self.cover]

    def maximal(self):
        return sorted(word for word in self.class_of if word and self.is_leaf(word))


def h(spec, extra_states, reset_cost, identifiers=None):
    tests = Tests(spec, reset_cost)
    points = layer = tests.frontier()
    for _ in range(extra_states):
        layer = tests.extensions(layer)
        points = points + layer
    for word in points:
        tests.append((), word)
    for word in tests.cover + points[::-1]:
        tests.separate(word, tests.cover, identifiers)
    for word in points[::-1]:
        prefixes = [word[:-cut] for cut in range(1, len(word)) if word[:-cut] in points]
        tests.separate(word, prefixes, identifiers)
    return tests.maximal()


def spyh(spec, extra_states, reset_cost):
    tests = Tests(spec, reset_cost)

    def verify(u, v, rivals, depth):
        tests.separate(u, rivals)
        if tests.class_of[v][0] not in tests.cover:
            tests.separate(v, rivals)
        for x in tests.inputs:
            if depth and tests.state((*u, x)) is not None:
                verify(tests.append(u, (x,)), tests.append(v, (x,)), [*rivals, u, v], depth - 1)

    def target_of(word):
        return tests.cover[tests.state(word)]

    for word in tests.cover:
        tests.separate(word, tests.cover)
    for word in sorted(tests.frontier(), key=lambda word: len(word) + len(target_of(word))):
        taken = tests.append(word[:-1], word[-1:])
        verify(taken, target_of(word), tests.cover, extra_states)
        tests.merge(target_of(word), taken)
    return tests.maximal()
