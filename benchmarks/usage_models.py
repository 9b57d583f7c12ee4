"""Seeded usage models and logs of any size."""

import csv
import json
import random
from datetime import datetime, timedelta
from pathlib import Path

import statewalk
from statewalk import Machine, Model

SHAPES = ("site", "random", "grid")


def usage_model(
    states: int, shape: str, *, seed: int = 0, probabilities: bool = True, ending: float = 0.05
) -> Machine:
    """Four arcs a state, and an exit that the share `ending` of the steps take.

    A site is a tree of pages with links back and home. A random model has no structure to
    exploit, and a grid mixes slowly.
    """
    model = _builder(states, shape, random.Random(seed), probabilities, ending).build()
    assert isinstance(model, Machine)
    return model


def _builder(
    states: int, shape: str, rng: random.Random, given: bool, ending: float = 0.05
) -> statewalk.ModelBuilder:
    builder, side = statewalk.ModelBuilder(initial=0).final("exit"), int(states**0.5)
    for state in range(states):
        if shape == "site":
            targets = [2 * state + 1, 2 * state + 2, (state - 1) // 2, 0]
            targets = [each if 0 <= each < states else state for each in targets]
        elif shape == "grid":
            targets = [(state + step) % states for step in (1, -1, side, -side)]
        else:
            targets = [(state + 1) % states, *(rng.randrange(states) for _ in range(3))]
        weights = [rng.random() + 0.1 for _ in targets]
        for symbol, target, weight in zip("abcd", targets, weights, strict=True):
            share = (1 - ending) * weight / sum(weights)
            builder.transition(state, symbol, target, probability=share if given else None)
        builder.transition(state, "quit", "exit", probability=ending if given else None)
    return builder


def model_with_classes(states: int) -> Model:
    builder = _builder(states, "site", random.Random(0), True)
    for symbol in "ab":
        builder.data_class(symbol, "valid", {"size": "1..1000"}, weight=8)
        builder.data_class(symbol, "empty", {"size": [0]})
        builder.data_class(symbol, "too long", {"size": "1001..9999"})
    return builder.build()


def constrained_model(arcs: int, *, non_linear: int = 0) -> Model:
    """Two experts who speak of every state, and tie each to the next."""
    rng, states = random.Random(0), arcs // 5
    builder = _builder(states, "random", rng, False)
    for expert in ("ann", "bob"):
        for state in range(states):
            low = rng.uniform(0.02, 0.3)
            texts = [
                f"P({state}.a) == {rng.uniform(1, 3):.2f} * P({state}.b)",
                f"{low:.3f} <= P({state}.c) <= {low + 0.1:.3f}",
            ]
            if state < non_linear:
                texts.append(f"P({state}.d) <= P({state}.a) ** 2")
            elif state + 1 < states:
                texts.append(f"P({state}.d) + P({state + 1}.quit) <= {rng.uniform(0.1, 0.5):.2f}")
            for text in texts:
                builder.constraint(text, expert=expert)
    return builder.build()


def write_log(
    model: Machine, rows: int, path: Path, *, spelling: str = "%Y-%m-%d %H:%M:%S"
) -> None:
    """About so many events, each at a time of its own."""
    entries, time = [], datetime(2026, 1, 1)
    for case, test in enumerate(statewalk.generate(model, method="sample", tests=rows // 20)):
        for symbol in test.inputs:
            time += timedelta(seconds=3)
            entries.append((f"c{case}", symbol, f"{time:{spelling}}"))
    header = "case", "event", "time"
    with path.open("w", newline="") as stream:
        if path.suffix == ".csv":
            csv.writer(stream).writerows([header, *entries])
        else:
            stream.writelines(json.dumps(dict(zip(header, e, strict=True))) + "\n" for e in entries)
