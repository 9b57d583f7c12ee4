"""Complete suites for non-deterministic models, and for any whose states are not all apart."""

import math
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from statewalk.algorithms.observable import Observable, observable
from statewalk.conformance.priority import likeliest_first, scattered
from statewalk.conformance.reduction.counting import LONGEST_TRACE, Counting, Trace
from statewalk.conformance.reduction.identifiers import identifier_of
from statewalk.conformance.reduction.relations import Relations
from statewalk.conformance.reduction.tree import SeparatedTree
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import LimitError, Location
from statewalk.model.guarantees import Complete, Fair
from statewalk.model.machine import Machine, Word
from statewalk.model.suite import ListedTests, Suite, Test, Tests, WalkedTests
from statewalk.model.words import counted, roughly
from statewalk.semantics.walks import walks_of

MAX_STATES = 3_000
MAX_TRACES = 1_000_000
REPEATS = 10


class TooManyTracesError(LimitError):
    size = "too many tests to count"
    """The suite's estimated size, in words."""


def reduction_suite(
    machine: Machine,
    *,
    extra_states: int = 0,
    effort: Effort = "normal",
    reset_cost: int = 0,
    seed: int = 0,
    most_traces: float = MAX_TRACES,
) -> Suite:
    """Catch every implementation within the bound that can give an answer the model forbids.

    The bound is the states of the model's minimal observable form, plus `extra_states`.
    """
    model = observable(machine)
    if len(model.states) > MAX_STATES:
        raise TooManyTracesError(
            f"state counting takes up to {MAX_STATES:,} states, and this model has "
            f"{len(model.states):,}",
            where=Location(machine.origin.file),
            hint=_weaker_choice(machine),
        )
    counting = Counting(Relations(model), len(model.states) + extra_states)
    most_traces = min(most_traces, MAX_TRACES)
    if (estimate := counting.estimate(enough=MAX_TRACES)) > most_traces:
        raise _too_large(machine, counting, estimate)

    rng = np.random.default_rng(abs(seed))
    tries = max(1, min(by_effort(effort, low=1, normal=8, high=40), 4_000 // len(model.states)))
    identifier = partial(identifier_of, counting.relations, tries=tries, rng=rng)
    tree = SeparatedTree(counting, identifier, reset_cost)
    tree.grow(_limited(machine, counting, most_traces))
    claim = Complete.of(extra_states, counting.state_bound, partial=True)
    if repeats := None if machine.deterministic else REPEATS:
        claim = Fair.within(extra_states, counting.state_bound, repeats)
    return Suite(
        _tests(machine, tree.words()),
        method="state-counting",
        claim=claim,
        model=machine,
        seed=seed,
        repeats=repeats,
        notes=tuple(_why_long(model, counting)),
    )


def _limited(machine: Machine, counting: Counting, most_traces: float) -> Iterator[Trace]:
    """The traces, in case random probes missed where most of them are."""
    for count, trace in enumerate(counting.traces()):
        if count > 2 * most_traces:
            raise _too_large(machine, counting, count)
        yield trace


def _tests(machine: Machine, words: Iterable[Word]) -> Tests:
    tests = (Test(tuple(map(machine.inputs.__getitem__, word))) for word in words)
    if machine.deterministic:
        return WalkedTests.of(machine, likeliest_first(machine, walks_of(machine, tests)))
    by_input = list(tests)  # neighbours here differ only in their ends, and so fail together
    return ListedTests(by_input[index] for index in np.argsort(scattered(len(by_input))))


def _why_long(model: Observable, counting: Counting) -> Iterator[str]:
    """What makes the suite longer than that of a model whose states are all reachable and apart."""
    alike = np.argwhere(np.triu(~counting.relations.apart, k=1))
    if len(alike):
        first, second = (model.states[state] for state in alike[0])
        yield (
            f"No test is sure to tell {first!r} from {second!r} "
            f"({counted(len(alike), 'such pair')} in all), so tests must go deeper."
        )
    if elusive := [name for state, name in enumerate(model.states) if state not in counting.cover]:
        yield (
            f"No input sequence is sure to reach {elusive[0]!r} "
            f"({counted(len(elusive), 'such state')} in all), so tests must go deeper."
        )


def _too_large(machine: Machine, counting: Counting, estimate: float) -> LimitError:
    model = counting.relations.model
    fewer = ["Lower --extra-states."] if counting.state_bound > len(model.states) else []
    amount = f"{'at least' if estimate >= 1e30 else 'about'} {min(estimate, 1e30):.1e} traces"
    error = TooManyTracesError(
        f"a complete suite would follow {amount}, past the limit of {MAX_TRACES:,}"
        if estimate < math.inf
        else f"a complete suite would follow traces past the limit of {LONGEST_TRACE:,} steps",
        where=Location(machine.origin.file),
        hint=" ".join([*_why_long(model, counting), *fewer, _weaker_choice(machine)]),
    )
    if estimate < 1e30:
        error.size = f"{roughly(estimate)} tests or more"
    return error


def _weaker_choice(machine: Machine) -> str:
    if machine.deterministic:
        return "For a weaker guarantee, use --budget STEPS or --method tour."
    return "For a weaker check, use `statewalk run --online`."
