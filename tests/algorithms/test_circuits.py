from collections import defaultdict
from decimal import Decimal
from itertools import product
from math import prod
from random import Random

import pytest

from statewalk.algorithms.cnf import Cnf
from statewalk.algorithms.graphs import strong_components
from statewalk.algorithms.sat import OutOfEffortError
from statewalk.analyses.products.circuits.compiling import compile_circuit


def random_cnf(random, variables, clauses, lengths):
    def literal():
        return random.randint(1, variables) * random.choice([1, -1])

    rows = [[literal() for _ in range(random.choice(lengths))] for _ in range(clauses)]
    return Cnf(variables, rows)


@pytest.mark.parametrize("policy", ["never", "always"])
def test_circuits_agree_with_trying_every_assignment(policy, monkeypatch):
    monkeypatch.setenv("STATEWALK_JIT", policy)
    satisfiable = set()
    for seed in range(150):
        random = Random(seed)
        cnf = random_cnf(random, 8, random.randint(0, 22), [1, *[2] * 8, *[3] * 8, 5])
        weights = {each: Decimal(random.randint(1, 9)) for each in range(-8, 9) if each}
        solutions = {
            row: prod(map(weights.get, row))
            for row in product(*((each, -each) for each in range(1, 9)))
            if not any(map(set(row).isdisjoint, cnf.clauses))
        }
        satisfiable.add(bool(solutions))
        circuit = compile_circuit(cnf, work=1e6)
        assert circuit.count() == len(solutions)
        assert circuit.total(weights) == sum(solutions.values())
        marginals = circuit.marginals(weights)
        for literal in weights if solutions else ():
            expected = sum(weight for row, weight in solutions.items() if literal in row)
            assert round(marginals[literal]) == expected
        summed = defaultdict(int)
        for row, weight in solutions.items():
            summed[frozenset(each for each in row[:4] if each > 0)] += weight
        ordered = compile_circuit(cnf, work=1e6, first=range(1, 5))
        assert ordered.count() == len(summed)
        assert {frozenset(on): weight for weight, on in ordered.heaviest(weights, 16)} == summed
    assert satisfiable == {True, False}


@pytest.mark.parametrize("work", [1e3, 1e5])
def test_the_search_stops_at_its_effort(work):
    with pytest.raises(OutOfEffortError):
        compile_circuit(random_cnf(Random(0), 40, 60, [4]), work=work)


def test_components_are_the_nodes_that_reach_each_other_in_order():
    for seed in range(100):
        random = Random(seed)
        successors = [random.choices(range(8), k=random.randint(0, 2)) for _ in range(8)]
        reach = [{node} for node in range(8)]
        for _ in range(8):
            reach = [some.union(*(successors[each] for each in some)) for some in reach]
        components = strong_components(successors)
        assert sorted(node for each in components for node in each) == list(range(8))
        for place, members in enumerate(components):
            own = reach[members[0]]
            assert set(members) == {other for other in own if members[0] in reach[other]}
            assert not any(own.intersection(earlier) for earlier in components[:place])
