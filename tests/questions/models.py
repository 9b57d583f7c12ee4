"""Seeded small models of every kind, as rows that a test can change, and what brute force sees."""

import random
from itertools import product

import statewalk
from statewalk.model.builder import ANY, ModelBuilder
from statewalk.model.semantics import Action

GUARDS = ["x < 2", "x == y", "n > x", "y != 1", "n == 2", "x + y > 2", "n % 2 == 0"]
UPDATES = ["x = (x + 1) % 4", "y = n", "x = 0", "y = x", "x = n", "y = (y + n) % 4", ""]
REPLIES = ["ok", "no", "v(x)", "v(y)", "v(n)"]
ACTIONS = {
    False: [Action(each) for each in "abc"],
    True: [Action(each, {"n": n}) for each, n in product("ab", range(4))],
}


def table_rows(rng, *, choices=False, gaps=False, size=5):
    outputs = ["ok", "no", "hm", *[ANY] * gaps]
    return [
        {
            "source": f"s{s}",
            "input": i,
            "target": f"s{rng.randrange(size)}",
            "output": rng.choice(outputs),
        }
        for s, i in product(range(size), "abc")
        for _ in range(1 + (choices and rng.random() < 0.25))
        if not gaps or not s or rng.random() < 0.85
    ]


def data_rows(rng, size=3):
    rows = []
    for state, symbol in product(range(size), "ab"):
        guard = rng.choice(GUARDS)
        for when in rng.choice(
            [[None], [guard, f"not ({guard})"], [guard, f"not ({guard})"], [guard]]
        ):
            target = f"s{rng.randrange(size)}"
            parts = {"when": when, "do": rng.choice(UPDATES), "output": rng.choice(REPLIES)}
            rows.append(dict(source=f"s{state}", input=symbol, target=target, **parts))
    return rows


def changed(rng, rows):
    """With one part of one row taken from another."""
    rows = [dict(row) for row in rows]
    row = rng.choice(rows)
    key = rng.choice([each for each in ("target", "output", "do") if each in row])
    row[key] = rng.choice(rows)[key]
    return rows


def built(rows, name="model", prefix="", final=()):
    builder = ModelBuilder(name, initial=f"{prefix}s0")
    if "when" in rows[0]:
        builder.variable("x", 0, type="0..3").variable("y", 1, type="0..3")
        builder.input("a", parameters={"n": "0..3"}).input("b", parameters={"n": "0..3"})
    for row in rows:
        ends = {key: prefix + row[key] for key in ("source", "target")}
        builder.transition(**row | ends)
    return builder.final(*final).build()


def as_class(rows):
    """A class that does as a table's rows say."""

    class Rows:
        def __init__(self):
            self.state = "s0"

    def method(symbol):
        def step(self):
            own = [x for x in rows if (x["source"], x["input"]) == (self.state, symbol)]
            statewalk.require(own)
            row = own[statewalk.choose(range(len(own)))]
            self.state = row["target"]
            return statewalk.ANY if row["output"] is ANY else row["output"]

        return statewalk.action()(step)

    for symbol in "abc":
        setattr(Rows, symbol, method(symbol))
    return Rows


def seeded(seed):
    return random.Random(seed)
