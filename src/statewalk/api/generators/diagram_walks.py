"""`generate --tests N` for a diagram: its covering walks, then random ones, all different."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from random import Random

from statewalk.api.generators import covering
from statewalk.calls.request import Request
from statewalk.model.data_model import DataModel
from statewalk.model.errors import LimitError, OptionError
from statewalk.model.semantics import Action, written
from statewalk.model.suite import ListedTests, Suite, Test
from statewalk.model.words import counted
from statewalk.semantics.data.steps import DataSemantics

MAX_STEPS = 1_000_000
# Once the walks of one length keep repeating, longer ones give more to choose from.
_REPEATS_BEFORE_LONGER = 10
_MOST_REPEATS = 1_000


def generate(model: DataModel, count: int, request: Request) -> Suite:
    suite = covering.generate(model, request)
    if count < len(suite):
        raise OptionError(
            f"the diagram was covered in {len(suite):,} walks, and --tests asks for {count:,}",
            hint="Raise --tests, or leave it out.",
        )
    if len(suite) in (0, count):
        return suite
    length, more = max(len(test.inputs) for test in suite), count - len(suite)
    if more * length > MAX_STEPS:
        raise LimitError(
            f"{count:,} walks of {length:,} steps are past the limit of {MAX_STEPS:,} steps",
            hint="For long random walks, use `statewalk run --online`.",
        )
    semantics, random = DataSemantics(model), Random(request.seed)
    leaving = defaultdict[int, list[str]](list)
    for state, symbol in model.choices:
        leaving[state].append(symbol)
    different, steps, repeats = {test.inputs: test for test in suite}, 0, 0
    while len(different) < count:
        walk = _random_walk(semantics, leaving, length, random)
        repeats = repeats + 1 if different.setdefault(walk.inputs, walk) is not walk else 0
        if repeats and not repeats % _REPEATS_BEFORE_LONGER:
            length += 1
        if (steps := steps + len(walk.inputs) + 1) > 2 * MAX_STEPS or repeats > _MOST_REPEATS:
            raise OptionError(
                f"only {counted(len(different), 'different walk')} can be found in the diagram, "
                f"and --tests asks for {count:,}",
                hint="Lower --tests, or leave it out.",
            )
    added = f"That takes {counted(len(suite), 'test')}, and the suite "
    added += f"adds {counted(more, 'random walk')}."
    return replace(
        suite,
        tests=ListedTests(list(different.values())),
        claim=replace(suite.claim, sentence=f"{suite.claim} {added}"),
        details={**suite.details, "shortest": False},
    )


def _random_walk(
    semantics: DataSemantics, leaving: Mapping[int, list[str]], length: int, random: Random
) -> Test:
    model, at = semantics.model, semantics.initial
    inputs, outputs = [], []
    for _ in range(length):
        ways = (semantics.step(at, Action(symbol)) for symbol in leaving[at.state])
        # No fixed test can steer between edges that one input enables together.
        if not (enabled := [outcomes[0] for outcomes in ways if len(outcomes) == 1]):
            break
        weights = model.control.weights([each.fired[0] for each in enabled])
        (taken,) = random.choices(enabled, weights if any(weights) else None)
        inputs.append(model.input_of(taken.fired[0]))
        outputs.append(written(taken.reply))
        at = taken.after
    return Test(tuple(inputs), tuple(outputs))
