"""The channel of a machine under each distribution of its inputs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from statewalk.analyses.masking.channel import Channel
from statewalk.model.arrays import Floats, Ints, totals
from statewalk.model.errors import LimitError, Location, ModelError, OptionError, did_you_mean
from statewalk.model.machine import Machine

_MOST_SUBSET_WORK = 5_000_000
_LIGHTEST = 1e-50


def uniform_channel(machine: Machine, steps: int) -> Channel:
    """Each trace is one path of weight 1, however many runs of the machine give it."""
    if machine.deterministic:
        return _weighted(machine, steps, np.ones(machine.transition_count))
    edges = np.array(_subset_edges(machine, steps), dtype=np.int32).reshape(-1, 4)
    source, hidden, shown, target = np.ascontiguousarray(edges.T)
    return Channel.within(steps, 0, (source, hidden, shown, target), np.ones(len(edges)))


def channel_by_inputs(machine: Machine, steps: int, weights: Mapping[str, float]) -> Channel:
    """Inputs drawn independently by weight; one that is not named weighs 1."""
    by_input = np.ones(len(machine.inputs))
    for name, weight in weights.items():
        if name not in machine.input_index:
            hint = did_you_mean(name, machine.inputs)
            raise OptionError(f"{machine.name} has no input {name!r} to weigh", hint=hint)
        if not 0 <= weight < math.inf:
            raise OptionError(f"the weight of {name!r} must be 0 or more, not {weight}")
        by_input[machine.input_index[name]] = weight
    return _weighted(machine, steps, by_input[machine.input])


def channel_by_probabilities(machine: Machine, steps: int) -> Channel:
    """The model's own probabilities; transitions with none share what their state has left."""
    if machine.probability is None:
        raise ModelError(
            "the model gives no probabilities",
            where=Location(machine.origin.file),
            hint="Give its transitions probabilities, or weigh inputs with --weight INPUT=W.",
        )
    missing, count = np.isnan(machine.probability), len(machine.states)
    given = np.where(missing, 0.0, machine.probability)
    left = 1 - totals(machine.source, given, count)
    shares = np.where(left > 1e-9, left, 0) / totals(machine.source, missing, count).clip(1)
    return _weighted(machine, steps, np.where(missing, shares[machine.source], given))


def channel_by_observation(machine: Machine, steps: int, walks: Iterable[Sequence[int]]) -> Channel:
    """The tree of observed walks, in which a path weighs as often as it begins one."""
    child: dict[tuple[int, int], int] = {}
    visits: Counter[int] = Counter()
    for walk in walks:
        node = 0
        visits[node] += 1
        for transition in walk[:steps]:
            node = child.setdefault((node, transition), len(child) + 1)
            visits[node] += 1
    parent, taken = np.array(list(child), dtype=np.int32).reshape(-1, 2).T
    nodes = np.arange(1, len(child) + 1, dtype=np.int32)
    weight = np.array([visits[node] / visits[above] for (above, _), node in child.items()])
    edges = parent, machine.input[taken], _shown(machine)[taken], nodes
    return Channel.within(steps, 0, edges, weight)


def shown_output(machine: Machine, symbol: int) -> str | None:
    return machine.outputs[symbol - 1] if symbol else None


def _shown(machine: Machine) -> Ints:
    """Transitions that state no output all show symbol 0."""
    return machine.output + np.int32(1)


def _weighted(machine: Machine, steps: int, weight: Floats) -> Channel:
    weight = weight / (weight.max(initial=0) or 1)
    if weight[weight > 0].min(initial=1) < _LIGHTEST:
        raise LimitError(f"a weight is less than {_LIGHTEST} of the largest", hint="Make it 0.")
    edges = machine.source, machine.input, _shown(machine), machine.target
    return Channel.within(steps, machine.initial, edges, weight)


def _subset_edges(machine: Machine, steps: int) -> list[tuple[int, int, int, int]]:
    """Edges between the sets of states that a trace can lead to."""
    leaving = defaultdict(list)
    columns = machine.source, machine.input, _shown(machine), machine.target
    for source, symbol, output, target in zip(*(each.tolist() for each in columns), strict=True):
        leaving[source].append(((symbol, output), target))
    subsets = [(frozenset([machine.initial]), 0)]
    numbers, edges, work = {subsets[0][0]: 0}, [], 0
    for number, (states, depth) in enumerate(subsets):
        if depth == steps:
            break
        targets = defaultdict(set)
        for state in states:
            work += len(leaving[state])
            for label, target in leaving[state]:
                targets[label].add(target)
        if work > _MOST_SUBSET_WORK:
            raise LimitError(
                f"traces of {depth + 1} steps leave this model in too many sets of states",
                where=Location(machine.origin.file),
                hint=f"Use --length {depth} or less.",
            )
        for label, reached in targets.items():
            if (after := frozenset(reached)) not in numbers:
                numbers[after] = len(subsets)
                subsets.append((after, depth + 1))
            edges.append((number, *label, numbers[after]))
    return edges
