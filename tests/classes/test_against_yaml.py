"""A class and the same model in YAML behave alike."""

from itertools import product
from random import Random

import pytest

import statewalk
from statewalk.calls.load import as_model
from statewalk.model.semantics import Action, written
from statewalk.semantics.kinds import semantics_of
from tests.data_models.reference import from_yaml

ACTIONS = [Action(name, {"p": p}) for name, p in product("fg", range(3))]


def twins(rng):
    """Random guarded rules, of which the first that applies is taken, if any does."""
    rows, code = [], ["class Twin:", " def __init__(self): self.state, self.x, self.y = 'a', 0, 0"]
    for name in "fg":
        code += [
            " @statewalk.action(p=range(3))",
            f" def {name}(self, p):",
            "  x, y = self.x, self.y",
        ]
        for source in "ab":
            earlier = []
            for _ in range(rng.randint(1, 3)):
                guard = (
                    f"{rng.choice('xy')} {rng.choice(['<', '==', '>=', '!='])} {rng.choice('p1y')}"
                )
                variable, value = (
                    rng.choice("xy"),
                    f"({rng.choice('xy')} + {rng.choice('p12')}) % 3",
                )
                target, output = rng.choice("ab"), rng.choice(["ok", "no", "fine"])
                when = " and ".join([guard, *(f"not ({each})" for each in earlier)])
                earlier.append(guard)
                rows.append(
                    f"  - {{from: {source}, input: {name}, when: '{when}', to: {target}, "
                    f"do: '{variable} = {value}', output: {output}}}"
                )
                code += [
                    f"  if self.state == {source!r} and {guard}:",
                    f"   self.state, self.{variable} = {target!r}, {value}",
                    f"   return {output!r}",
                ]
        code.append("  statewalk.require(False)")
    names = {"statewalk": statewalk}
    exec("\n".join(code), names)
    head = "initial: a\nvariables: {x: 0, y: 0}\ninputs: {f: {p: 0..2}, g: {p: 0..2}}\ntransitions:"
    return as_model(names["Twin"]), from_yaml("\n".join([head, *rows]))


@pytest.mark.parametrize("seed", range(25))
def test_every_step_from_every_configuration_agrees(seed):
    ours, theirs = map(semantics_of, twins(Random(seed)))
    pairs = [(ours.initial, theirs.initial)]
    for mine, other in pairs:
        assert ours.state(mine) == theirs.state(other)
        assert ours.variables(mine) == theirs.variables(other)
        for action in ACTIONS:
            for one, two in zip(ours.step(mine, action), theirs.step(other, action), strict=True):
                assert written(one.reply) == repr(written(two.reply))
                pairs += [(one.after, two.after)] * ((one.after, two.after) not in pairs)
