"""Every measure, written slowly from its definition."""

import math
import random
from collections import Counter
from itertools import combinations, pairwise

from statewalk.measures.diversity import HEADER_TOKENS, MATCHES_TRIED
from statewalk.model.machine import ANY_OUTPUT
from statewalk.model.suite import Walks
from tests.certify.machines import small_machine


def machines(count, *, most_states=6):
    """Complete and partial machines, some with transitions that accept any output."""
    for seed in range(count):
        rng = random.Random(seed)
        sizes = rng.randint(1, most_states), rng.randint(1, 3), rng.randint(1, 3)
        missing, any_output = rng.choice([0, 0, 0.3]), rng.choice([0, 0, 0.3])
        yield rng, small_machine(rng, *sizes, missing=missing, any_output=any_output)


def leaving(machine, state):
    return [t for t in range(machine.transition_count) if machine.source[t] == state]


def random_suite(rng, machine, tests=4, longest=8):
    suite = []
    for _ in range(rng.randint(0, tests)):
        walk, state, length = [], machine.initial, rng.randint(1, longest)
        while len(walk) < length and (moves := leaving(machine, state)):
            walk.append(rng.choice(moves))
            state = machine.target[walk[-1]]
        suite += [walk] * bool(walk)
    return suite


def as_lists(walks: Walks):
    return [walks.transitions[start:end].tolist() for start, end in pairwise(walks.offsets)]


def rules_of(machine):
    columns = machine.source, machine.input, machine.target, machine.output
    return {(s, i): (t, o) for s, i, t, o in zip(*(c.tolist() for c in columns), strict=True)}


def faulty_rules(machine, faults, index):
    rules, extra = rules_of(machine), len(machine.states)
    rules |= {(extra, i): rule for (s, i), rule in rules.items() if s == faults.copied[index]}
    for number, target, output in zip(*(c[index].tolist() for c in faults[:3]), strict=True):
        in_copy, transition = divmod(number, machine.transition_count)
        state = extra if in_copy else machine.source[transition]
        rules[state, machine.input[transition]] = target, output
    return rules


def fails(expected, rule):
    return rule is None or (expected != rule[1] and ANY_OUTPUT not in (expected, rule[1]))


def first_kill(machine, rules, suite):
    step = 0
    for walk in suite:
        state = machine.initial
        for transition in walk:
            rule = rules.get((state, machine.input[transition]))
            if fails(machine.output[transition], rule):
                return step
            state, step = rule[0], step + 1
    return -1


def differs(machine, rules):
    pairs = [(machine.initial, machine.initial)]
    for state, other in pairs:
        for transition in leaving(machine, state):
            rule = rules.get((other, machine.input[transition]))
            if fails(machine.output[transition], rule):
                return True
            if (pair := (machine.target[transition], rule[0])) not in pairs:
                pairs.append(pair)
    return False


def transfer_mutants(machine):
    rules = rules_of(machine)
    states = range(len(machine.states))
    mutants = (rules | {cell: (s, o)} for cell, (t, o) in rules.items() for s in states if s != t)
    return [mutant for mutant in mutants if differs(machine, mutant)]


def transfer_score(machine, suite):
    mutants = transfer_mutants(machine)
    return sum(first_kill(machine, mutant, suite) >= 0 for mutant in mutants), len(mutants)


def label(machine, transition):
    return machine.input[transition], machine.output[transition]


def coverage(machine, suite, kind, way):
    def runs(start, walk):
        elements = {
            "states": [start, *machine.target[walk]],
            "transitions": walk,
            "labels": [label(machine, t) for t in walk],
            "inputs": [*machine.input[walk]],
        }[kind]
        return {tuple(elements[at : at + way]) for at in range(len(elements) - way + 1)}

    def walks(state, length):
        yield []
        for t in leaving(machine, state) if length else ():
            yield from ([t, *rest] for rest in walks(machine.target[t], length - 1))

    reachable = [machine.initial]
    for state in reachable:
        reachable += {machine.target[t] for t in leaving(machine, state)} - set(reachable)
    possible = {run for s in reachable for walk in walks(s, way) for run in runs(s, walk)}
    covered = {run for walk in suite for run in runs(machine.initial, walk)}
    return len(covered) / len(possible) if possible else 1


def bmi(machine, suite):
    """Definitions 26 and 27 of the thesis: between each two tests, and within each."""
    m = Counter(label(machine, t) for t in range(machine.transition_count))
    weight = {x: math.log2(m[x] + 1) / m[x] for x in m}
    tests = [[label(machine, t) for t in walk] for walk in suite]
    between = sum(a.count(x) * weight[x] for a, b in combinations(tests, 2) for x in b)
    within = sum(n * (n - 1) / 2 * weight[x] for test in tests for x, n in Counter(test).items())
    return between + within


def compressed_size(text):
    tokens = at = 0
    while at < len(text):
        starts = [s for s in range(at) if text[s : s + 2] == text[at : at + 2]][-MATCHES_TRIED:]
        lengths = range(2, len(text) - at + 1)
        at += max(
            (n for s in starts for n in lengths if text[s : s + n] == text[at : at + n]), default=1
        )
        tokens += 1
    return HEADER_TOKENS + tokens


def diameter(tests):
    def size(bag):
        return compressed_size([symbol for test in bag for symbol in test])

    widest = 0
    while len(tests) > 1:
        rests = [tests[:at] + tests[at + 1 :] for at in range(len(tests))]
        rest = max(rests, key=size)
        widest = max(widest, (size(tests) - min(map(compressed_size, tests))) / size(rest))
        tests = rest
    return widest
