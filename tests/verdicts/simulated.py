"""Random models, each with a correct and a faulty system. None of this uses statewalk.

A table maps (state, input) to the (target, reply) pairs that may follow. In a model's table, a
reply of None allows any, and `-` allows any one character.
"""

import json
import re
from dataclasses import dataclass, field
from itertools import product
from random import Random


@dataclass
class Drawn:
    files: dict
    """The text of each by name, the model's first."""
    system: type
    correct: dict
    faulty: dict
    """The system's arguments, as in `correct`."""
    states: int = 0
    """How many the faulty system has, where the guarantee rests on that."""
    options: dict = field(default_factory=dict)


class Table:
    def __init__(self, rows, seed):
        self.table, self.random, self.state = dict(rows), Random(seed), 0

    def reset(self):
        self.state = 0

    def step(self, name):
        self.state, reply = self.random.choice(self.table[self.state, name])
        return reply


class NoReset(Table):
    def reset(self):
        pass


def allows(written, reply):
    return written is None or bool(re.fullmatch(written.replace("-", "."), reply))


def can_go_wrong(model, system, start=0):
    """Whether the system can give a reply that the model forbids."""
    pairs = [(0, start)]
    for state, other in pairs:
        for (source, name), choices in model.items():
            for there, reply in system[other, name] if source == state else ():
                ahead = [target for target, written in choices if allows(written, reply)]
                if not ahead:
                    return True
                if (ahead[0], there) not in pairs:
                    pairs.append((ahead[0], there))
    return False


def ring(rng, size, inputs, replies):
    """A table in which every state can reach every other."""
    table = {
        cell: [(rng.randrange(size), rng.choice(replies))] for cell in product(range(size), inputs)
    }
    for state in range(size):
        table[state, inputs[0]] = [((state + 1) % size, rng.choice(replies))]
    return table


def filled(table, replies, rng=None):
    """With every reply that the table allows, or with one that `rng` picks."""
    ways = {
        cell: [(to, out) for to, written in choices for out in replies if allows(written, out)]
        for cell, choices in table.items()
    }
    return {cell: [rng.choice(each)] if rng else each for cell, each in ways.items()}


def mutated(rng, table, size, replies):
    """With one or two wrong targets or replies."""
    table = dict(table)
    for cell in rng.sample(sorted(table), rng.choice([1, 1, 2])):
        (to, reply), *others = table[cell]
        slips = (rng.randrange(size), reply), (to, rng.choice(replies))
        table[cell] = [rng.choice(slips), *others]
    return table


def yaml_of(table, **more):
    rows = [
        {"from": f"s{state}", "input": name, "to": f"s{to}"} | ({"output": out} if out else {})
        for (state, name), choices in table.items()
        for to, out in choices
    ]
    return json.dumps({"initial": "s0", **more, "transitions": rows})


def of_tables(rng, files, correct, faulty, states, system=Table, **options):
    correct, faulty = ({"rows": [*t.items()], "seed": rng.random()} for t in (correct, faulty))
    return Drawn(files, system, correct, faulty, states, options)


def deterministic(rng, written, replies, *, gaps=0, **more):
    size, extra = rng.randint(2, 4), rng.choice([0, 0, 1])
    whole = ring(rng, size, "ab", written)
    left_out = rng.sample([(state, "b") for state in range(size)], gaps)
    model = {cell: choices for cell, choices in whole.items() if cell not in left_out}
    faulty = filled(whole, replies, rng)
    if extra:  # a copy of one transition's target
        cell = rng.choice(sorted(model))
        ((copied, reply),) = faulty[cell]
        faulty[cell] = [(size, reply)]
        faulty |= {(size, name): faulty[copied, name] for name in "ab"}
    faulty = mutated(rng, faulty, size + extra, replies)
    if can_go_wrong(model, faulty):
        files, correct = {"m.yaml": yaml_of(model, **more)}, filled(whole, replies)
        return of_tables(rng, files, correct, faulty, size + extra, extra_states=extra)
    return None


def plain(rng):
    return deterministic(rng, "xy", "xyz")


def partial(rng):
    return deterministic(rng, [*"xyxy", None], "xyz", gaps=1, inputs=["a", "b", "unused"])


def dont_care(rng):
    bits = ["00", "01", "10", "11"]
    return deterministic(rng, [*bits, "0-", "-1"], bits, dont_care=True)


def nondeterministic(rng):
    size = rng.randint(2, 3)
    model = ring(rng, size, "ab", "xy")
    model[rng.choice(sorted(model))].append((rng.randrange(size), "z"))
    # The faulty system chooses at random, perhaps where the model has no choice.
    faulty, cell = dict(model), rng.choice(sorted(model))
    faulty[cell] = [*model[cell], (rng.randrange(size), rng.choice("xyw"))]
    if len({reply for _, reply in faulty[cell]}) < len(faulty[cell]):
        faulty = mutated(rng, model, size, "xy")
    if can_go_wrong(model, faulty):
        correct = rng.choice([model, filled(model, "xyz", rng)])
        return of_tables(rng, {"m.yaml": yaml_of(model)}, correct, faulty, size)
    return None


def no_reset(rng):
    size = rng.randint(2, 4)
    model = ring(rng, size, "ab", "xy")
    faulty = mutated(rng, model, size, "xyz")
    # A pass need not rule out that the system started in another state.
    if all(can_go_wrong(model, faulty, start) for start in range(size)):
        return of_tables(rng, {"m.yaml": yaml_of(model)}, model, faulty, size, NoReset, reset=False)
    return None


def in_context(rng):
    size, modes = rng.randint(2, 3), range(2)
    component = ring(rng, size, "uv", "pq")
    asks = {cell: rng.choice("uv") for cell in product(modes, "ab")}
    answers = {
        (*cell, message): (rng.choice(modes), rng.choice(["x", "y", "x", "y", None]))
        for cell, message in product(asks, "pq")
    }
    answers[0, "a", "p"] = 1, "x"
    context = {(mode, name): [(f"{mode}{name}", ask)] for (mode, name), ask in asks.items()}
    context |= {(f"{mode}{name}", message): [to] for (mode, name, message), to in answers.items()}

    def composed(inner):
        table = {}
        for state, (mode, name) in product(range(size), asks):
            ((target, message),) = inner[state, asks[mode, name]]
            next_mode, reply = answers[mode, name, message]
            table[2 * state + mode, name] = [(2 * target + next_mode, reply)]
        return table

    model, faulty = composed(component), composed(mutated(rng, component, size, "pq"))
    unnamed = rng.choice("xyw")
    correct, faulty = (
        {cell: [(to, reply or unnamed)] for cell, ((to, reply),) in table.items()}
        for table in (model, faulty)
    )
    if can_go_wrong(model, faulty):
        files = {"m.yaml": yaml_of(component), "context.yaml": yaml_of(context)}
        return of_tables(rng, files, correct, faulty, size, context="context.yaml")
    return None


class Tank:
    def __init__(self, size, wrong=""):
        self.size, self.wrong, self.random = size, wrong, Random(size)

    def reset(self):
        self.level = 0

    def put(self, amount):
        if self.level + amount > self.size - (self.wrong == "bound"):
            return "spilt" if self.wrong == "full" else "full"
        self.level += amount
        return "level", self.level + (self.wrong == "put")

    def take(self):
        if not self.level:
            return self.random.choice(["none", "empty"])
        self.level -= 1
        return "left", self.level + (self.wrong == "take")


def data(rng):
    size, complete = rng.randint(2, 4), rng.random() < 0.5
    model = f"""
initial: s
variables: {{n: 0..{size}, unused: 0..1}}
inputs: {{put: {{amount: 1..2}}}}
transitions:
  - {{from: s, input: put, when: n + amount <= {size}, do: n += amount, to: s, output: level(n)}}
  - {{from: s, input: put, when: n + amount > {size}, to: s, output: full}}
  - {{from: s, input: take, when: n > 0, do: n -= 1, to: s, output: left(n)}}
  - {{from: s, input: take, when: n == 0, to: s}}
"""
    # A covering suite promises only the outputs of its transitions.
    faulty = {"size": size, "wrong": rng.choice(["put", "full", "take"] + ["bound"] * 3 * complete)}
    options = {"method": "complete"} if complete else {}
    return Drawn({"m.yaml": model}, Tank, {"size": size}, faulty, complete * (size + 1), options)


class Orders:
    def __init__(self, ids, seed, wrong=""):
        self.ids, self.wrong, self.random = ids, wrong, Random(seed)

    def reset(self):
        pass

    def signup(self):
        self.user = self.random.choice(self.ids)
        return "user", self.user, self.random.random()

    def order(self, user):
        self.number = self.random.choice(self.ids)
        return "denied" if user != self.user or self.wrong == "order" else ("order", self.number)

    def pay(self, order):
        if order != self.number:
            return "accepted" if self.wrong == "refuse" else "refused"
        return "paid", self.user + (self.wrong == "pay"), order


def captured_values(rng):
    refusal = rng.random() < 0.5
    model = """
initial: new
variables: {uid: int, oid: int}
inputs: {order: {user: int}, pay: {order: int}}
transitions:
  - {from: new, input: signup, to: known, output: "user(?uid, _)"}
  - {from: known, input: order, when: user == uid, to: due, output: "order(?oid)"}
  - {from: due, input: pay, when: order == oid, to: known, output: "paid(uid, oid)"}
"""
    model += "  - {from: due, input: pay, when: order != oid, to: due, output: refused}" * refusal
    correct = {"ids": rng.choice([[0], [1], [0, 1], [-1, 7, 10**12]]), "seed": rng.random()}
    faulty = correct | {"wrong": rng.choice(["order", "pay"] + ["refuse"] * refusal)}
    if refusal:  # the guarantee then assumes values that no test makes up
        faulty["ids"] = [4711]
    return Drawn({"m.yaml": model}, Orders, correct, faulty)


class Pages:
    def __init__(self, edges, needs, broken=""):
        self.edges, self.needs, self.broken = edges, needs, broken

    def reset(self):
        self.page, self.visits = None, 0

    def step(self, name):
        source, target = self.edges[name]
        assert source == self.page and name != self.broken
        assert name != "e_guarded" or self.visits >= self.needs
        self.page, self.visits = target, self.visits + (name == "e_0")


def diagram(rng):
    pages, needs = [f"v_{number}" for number in range(rng.randint(2, 4))], rng.randint(0, 3)
    edges = {f"e_{n}": (page, pages[(n + 1) % len(pages)]) for n, page in enumerate(pages)}
    edges |= {name: tuple(rng.choices(pages, k=2)) for name in ("e_guarded", "e_other")}
    edges["e_start"] = None, pages[0]
    scripts = {"e_0": {"actions": ["visits++;"]}, "e_guarded": {"guard": f"visits >= {needs}"}}
    drawn = {
        "name": "Site",
        "startElementId": "e_start",
        "actions": ["visits = 0;"],
        "vertices": [{"id": page, "name": page} for page in pages],
        "edges": [
            {"id": name, "name": name, "targetVertexId": target, **scripts.get(name, {})}
            | ({"sourceVertexId": source} if source else {})
            for name, (source, target) in edges.items()
        ],
    }
    correct = {"edges": edges, "needs": needs}
    faulty = correct | {"broken": rng.choice(sorted(edges))}
    return Drawn({"m.json": json.dumps({"models": [drawn]})}, Pages, correct, faulty)


KINDS = (
    *(plain, partial, dont_care, nondeterministic, no_reset),
    *(in_context, data, captured_values, diagram),
)
"""Each gives None if the fault that it drew can never show."""
