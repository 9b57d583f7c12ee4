"""Slow answers by brute force over every argument, and small seeded models to ask about."""

from collections import deque
from functools import cache
from itertools import product
from random import Random

from statewalk import ModelBuilder
from statewalk.formats.machines.yaml.reader import read_yaml_model
from statewalk.model.expressions.text import assignments_text, text_of


def from_yaml(text):
    return read_yaml_model(text, "model.yaml").build()


def small_model(seed, *, final=False):
    """Finite, but with a parameter that has too many values for the search to try them all."""
    random = Random(seed)
    states = ["p", "q", "r"]
    builder = ModelBuilder(f"small_{seed}", initial="p")
    builder.variable("a", type="0..4").variable("b", type="0..19").variable("on", False)
    builder.input("set", parameters={"x": "0..19"})

    def comparison(symbol):
        relation = random.choice(["<", "<=", "==", "==", "!=", ">=", ">"])
        sides = [f"a {relation} {random.randint(0, 4)}", f"b {relation} {random.randint(0, 19)}"]
        sides += [f"(b - 7) // 3 {relation} a", f"b % 4 {relation} a", "on", "not on"]
        if symbol == "set":
            sides += [f"x {relation} b + 3", f"2 * x {relation} b", f"x * x % 7 {relation} a"]
        return random.choice(sides)

    for state, symbol in product(states, ["set", "go"]):
        guard = random.choice([" and ", " and ", " or "]).join(
            comparison(symbol) for _ in range(random.randint(1, 2))
        )
        updates = ["a += 1", "a += 1", "a = 0", "on = not on", "b = (b + 6) % 20", "b -= a"]
        updates += ["b = x", "b += x", "b = x // 2"] * (symbol == "set")
        for when in [guard, f"not ({guard})"][: random.choice([1, 2, 2])]:
            do = random.sample(updates, random.randint(0, 2))
            builder.transition(
                state, symbol, random.choice(states), when=when, do=do, output="ok(b)"
            )
    if final:
        builder.final(random.choice(states))
    return builder.build()


class BruteForce:
    """Runs the model's text with Python itself, so it shares no evaluation with statewalk."""

    def __init__(self, model, *, values=(0, 1)):
        self.model = model
        self.values = values
        self.choices = {c: c for each in model.variables.values() for c in each.domain.choices}
        self.start = model.control.initial, tuple(each.initial for each in model.variables.values())
        self.code = [
            (
                compile(text_of(rule.guard), "guard", "eval"),
                [compile(assignments_text([each]), "do", "exec") for each in rule.assignments],
            )
            for rule in model.rules
        ]
        self.steps = cache(self._steps)

    def _steps(self, at):
        """Each transition that some arguments enable, with each configuration it leads to."""
        model, found = self.model, {}
        for transition in (model.control.source == at[0]).nonzero()[0].tolist():
            parameters = model.parameters_of(transition)
            for args in product(*(each.values or self.values for each in parameters.values())):
                if after := self.after(at, transition, dict(zip(parameters, args, strict=True))):
                    found[transition, after] = None
        return list(found)

    def after(self, at, transition, args):
        model, (guard, statements) = self.model, self.code[transition]
        names = {"true": True, "false": False, **self.choices, **model.constants, **args}
        names |= zip(model.variables, at[1], strict=True)
        if not eval(guard, names):
            return None
        for statement in statements:
            exec(statement, names)
            if any(names[name] not in each.domain for name, each in model.variables.items()):
                return None
        return int(model.control.target[transition]), tuple(names[n] for n in model.variables)

    def may_end(self, at):
        return not self.model.control.final or at[0] in self.model.control.final

    def depths(self, limit=None):
        depth, queue = {self.start: 0}, deque([self.start])
        while queue and depth[queue[0]] != limit:
            for _, after in self.steps(at := queue.popleft()):
                if after not in depth:
                    depth[after] = depth[at] + 1
                    queue.append(after)
        return depth

    def shortest(self, limit=None):
        """For each transition that a whole test can have, the fewest steps up to and with it."""
        depths = self.depths(limit)
        ending = {at for at in depths if self.may_end(at)}
        while self.model.control.final and (
            more := {
                at for at in depths.keys() - ending if any(s[1] in ending for s in self.steps(at))
            }
        ):
            ending |= more
        lengths = {}
        for at, depth in depths.items():
            for transition, after in self.steps(at):
                if after in ending or not self.model.control.final:
                    lengths.setdefault(self.model.transition_id(transition), depth + 1)
        return lengths

    def paths(self, length):
        """Every feasible sequence of so many transitions."""
        ends = {(): {self.start}}
        for _ in range(length):
            longer = {}
            for path, places in ends.items():
                for transition, after in (step for at in places for step in self.steps(at)):
                    longer.setdefault((*path, transition), set()).add(after)
            ends = longer
        return list(ends)

    def fewest_steps(self, wanted):
        """The least total length of tests that take these transitions."""
        layer, seen, steps = {(self.start, frozenset(wanted))}, set(), 0
        while not any(not left and self.may_end(at) for at, left in layer):
            layer |= {(self.start, left) for at, left in layer if self.may_end(at)}
            seen |= layer
            layer = {
                (after, left - {t}) for at, left in layer for t, after in self.steps(at)
            } - seen
            steps += 1
        return steps

    def walk(self, test):
        """The transitions that a test takes. It must be valid, and end where a test may."""
        model, at, taken = self.model, self.start, []
        for index, symbol in enumerate(test.inputs):
            args = test.args[index] if test.args else {}
            assert all(
                args[name] in each for name, each in model.parameters.get(symbol, {}).items()
            )
            ways = ((t, self.after(at, t, args)) for t in model.choices[at[0], symbol])
            ((transition, at),) = (way for way in ways if way[1])
            taken.append(transition)
        assert self.may_end(at)
        return taken

    def covered_by(self, suite):
        return {self.model.transition_id(each) for test in suite for each in self.walk(test)}
