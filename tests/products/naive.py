"""Slow references, written from the definitions: the rules of SPLA, and a diagram's products."""

from collections import defaultdict
from fractions import Fraction
from itertools import combinations

TICK = "✓"
OK, NIL = ("ok",), ("nil",)


def transitions(term):
    """(label, probability, term) by the rules of the operational semantics, one by one."""
    match term:
        case ("ok",):
            yield TICK, 1, NIL
        case ("prefix", a, rest):
            yield a, 1, rest
        case ("optional", a, p, rest):
            yield a, p, rest
            yield TICK, 1 - p, NIL
        case ("or", p, left, right):
            yield from ((a, p * q, rest) for a, q, rest in transitions(left))
            yield from ((a, (1 - p) * q, rest) for a, q, rest in transitions(right))
        case ("and", left, right):
            lefts, rights = list(transitions(left)), list(transitions(right))
            half = Fraction(1, 2)
            yield from ((a, p * half, ("and", rest, right)) for a, p, rest in lefts if a != TICK)
            yield from ((b, q * half, ("and", left, rest)) for b, q, rest in rights if b != TICK)
            for a, p, left_rest in lefts:
                for b, q, right_rest in rights:
                    if a == b == TICK:
                        yield TICK, p * q, NIL
                    elif b == TICK:
                        yield a, p * q * half, left_rest
                    elif a == TICK:
                        yield b, p * q * half, right_rest
        case ("requires", a, b, body):
            for c, p, rest in transitions(body):
                after = ("force", b, rest) if c == a else ("requires", a, b, rest)
                yield c, p, NIL if c == TICK else after
        case ("excludes", a, b, body):
            for c, p, rest in transitions(body):
                cases = {TICK: NIL, a: ("forbid", b, rest), b: ("forbid", a, rest)}
                yield c, p, cases.get(c, ("excludes", a, b, rest))
        case ("forbid", a, body):
            for c, p, rest in transitions(body):
                if c != a:
                    yield c, p, NIL if c == TICK else ("forbid", a, rest)
        case ("force", a, body):
            for c, p, rest in transitions(body):
                if c == TICK:
                    yield a, p, OK
                else:
                    yield c, p, rest if c == a else ("force", a, rest)


def traces(term, before=(), chance=1):
    for label, probability, rest in transitions(term):
        if label == TICK:
            yield before, chance * probability
        else:
            yield from traces(rest, (*before, label), chance * probability)


def products(term):
    found = defaultdict(Fraction)
    for trace, chance in traces(term):
        found[frozenset(trace)] += chance
    return dict(found)


def random_term(random, names="ABCDE", prefixes=5):
    """A term whose rules name only features that it has. Features may come more than once."""
    used = []

    def grow(size):
        chance = Fraction(random.randint(1, 9), 10)
        if size == 0:
            return NIL if random.random() < 0.04 else OK
        if size > 1 and random.random() < 0.6:
            left = random.randint(1, size - 1)
            parts = grow(left), grow(size - left)
            term = ("and", *parts) if random.random() < 0.6 else ("or", chance, *parts)
        else:
            used.append(name := random.choice(names))
            rest = grow(size - 1)
            term = (
                ("optional", name, chance, rest)
                if random.random() < 0.6
                else ("prefix", name, rest)
            )
        while len(set(used)) > 1 and random.random() < 0.3:
            a, b = random.sample(sorted(set(used)), 2)
            rules = [("requires", a, b), ("excludes", a, b), ("force", a), ("forbid", a)]
            term = (*random.choices(rules, [6, 4, 1, 1])[0], term)
        return term

    return grow(prefixes)


def spla(term):
    match term:
        case (leaf,):
            return leaf
        case ("prefix", a, rest):
            return f"{a}; {spla(rest)}"
        case ("optional", a, p, rest):
            return f"{a}?{float(p)}; {spla(rest)}"
        case ("or", p, left, right):
            return f"({float(p)}: {spla(left)} | {spla(right)})"
        case ("and", left, right):
            return f"({spla(left)} & {spla(right)})"
        case (verb, a, b, body):
            return f"({a} {verb} {b} in {spla(body)})"
        case (verb, a, body):
            return f"({verb} {a} in {spla(body)})"


def subsets(names):
    return (frozenset(c) for size in range(len(names) + 1) for c in combinations(names, size))


class Diagram:
    """A random diagram with constraints. With `algebraic`, only of what SPLA can express."""

    def __init__(self, random, size=8, *, algebraic=False):
        self.names = [f"F{number}" for number in range(size)]
        self.groups, self.parents = [], {}
        placed = 1
        while placed < size:
            parent = random.choice(self.names[:placed])
            children = self.names[placed : placed + random.randint(1, 4)]
            placed += len(children)
            count = len(children)
            kinds = [("mandatory", count, count), ("alternative", 1, 1)] + 2 * [
                ("optional", 0, count)
            ]
            if not algebraic:
                least, most = sorted(random.choices(range(count + 1), k=2))
                kinds += [("or", 1, count), (f"[{least}..{most}]", least, most)]
            self.groups.append((parent, children, *random.choice(kinds)))
            self.parents |= dict.fromkeys(children, parent)
        self.constraints = [
            self._simple(random) if algebraic else self._condition(random, 3)
            for _ in range(random.randint(0, 3))
        ]

    def _simple(self, random):
        a, b = random.sample(self.names, 2)
        if random.random() < 0.7:
            return f"{a} => {b}", lambda on: a not in on or b in on
        return f"!({a} & {b})", lambda on: not (a in on and b in on)

    def _condition(self, random, depth):
        if depth == 0 or random.random() < 0.2:
            name = random.choice(self.names)
            return name, lambda on: name in on
        (left, a), (right, b) = (self._condition(random, depth - 1) for _ in "ab")
        return random.choice(
            [
                (f"!{left}", lambda on: not a(on)),
                (f"({left} & {right})", lambda on: a(on) and b(on)),
                (f"({left} | {right})", lambda on: a(on) or b(on)),
                (f"({left} => {right})", lambda on: not a(on) or b(on)),
                (f"({left} <=> {right})", lambda on: a(on) == b(on)),
            ]
        )

    def is_valid(self, on):
        for parent, children, _, least, most in self.groups:
            count = len(on.intersection(children))
            if not (least <= count <= most if parent in on else count == 0):
                return False
        return "F0" in on and all(holds(on) for _, holds in self.constraints)

    def products(self):
        return list(filter(self.is_valid, subsets(self.names)))

    def uvl(self, attributes=None):
        def lines(name, depth):
            yield "\t" * depth + name + (attributes or {}).get(name, "")
            for parent, children, kind, _, _ in self.groups:
                if parent == name:
                    yield "\t" * (depth + 1) + kind
                    for child in children:
                        yield from lines(child, depth + 2)

        constraints = [f"\t{text}" for text, _ in self.constraints]
        return "\n".join(["features", *lines("F0", 1), "constraints", *constraints])
