from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse import coo_array

from statewalk.algorithms import postman
from statewalk.algorithms.min_cost_flow import Circulation
from statewalk.algorithms.postman import NO_RESET, shortest_cover
from statewalk.model.errors import LimitError
from tests.tours.reference import cheapest


def random_case(seed):
    rng = np.random.default_rng(seed)
    nodes = int(rng.integers(1, 6))
    source, target = rng.integers(nodes, size=(2, rng.integers(1, 9)), dtype=np.int32)
    ends = rng.random(nodes) < rng.choice([0.4, 1])
    return rng, nodes, source, target, ends, int(rng.choice([0, 1, 3, NO_RESET]))


def cost_of_valid(walks, source, target, ends, reset_cost):
    for first, stop in pairwise(walks.offsets):
        walk = walks.transitions[first:stop]
        assert source[walk].tolist() == [0, *target[walk[:-1]]]
        assert ends[target[walk[-1]]]
    tests = len(walks.offsets) - 1
    return len(walks.transitions) + reset_cost * tests, tests


def test_the_tour_is_as_cheap_as_brute_force_with_as_few_tests():
    for seed in range(400):
        _, nodes, source, target, ends, reset_cost = random_case(seed)
        cover = shortest_cover(nodes, source, target, 0, ends=ends, reset_cost=reset_cost)
        edges, goals = list(zip(source, target, strict=True)), [{n} for n in range(len(source))]
        met, least = cheapest(edges, 0, set(np.flatnonzero(ends)), goals, reset_cost)
        assert set(cover.walks.transitions) == met == set(np.flatnonzero(cover.taken))
        assert cost_of_valid(cover.walks, source, target, ends, reset_cost) == least
        assert cover.shortest


@pytest.mark.parametrize("rounds", [0, 6])
def test_some_required_edges_are_all_taken_and_shortest_is_claimed_only_if_true(
    rounds, monkeypatch
):
    monkeypatch.setattr(postman, "_JOINING_ROUNDS", rounds)
    unproved = 0
    for seed in range(400):
        rng, nodes, source, target, ends, reset_cost = random_case(seed)
        required = rng.random(len(source)) < 0.4
        cover = shortest_cover(
            nodes, source, target, 0, required=required, ends=ends, reset_cost=reset_cost
        )
        edges = list(zip(source, target, strict=True))
        goals = [{n} if wanted else set() for n, wanted in enumerate(required)]
        met, least = cheapest(edges, 0, set(np.flatnonzero(ends)), goals, reset_cost)
        assert met <= set(cover.walks.transitions)
        cost = cost_of_valid(cover.walks, source, target, ends, reset_cost)
        assert cost == least or not cover.shortest
        unproved += not cover.shortest
    assert 0 < unproved < 80


@pytest.mark.parametrize("jit", ["never", "always"])
def test_the_flow_costs_what_linear_programming_finds(jit, monkeypatch):
    monkeypatch.setenv("STATEWALK_JIT", jit)
    for seed in range(10):
        rng, nodes = np.random.default_rng(seed), 80
        ring = np.arange(nodes)
        source = np.concatenate([ring, rng.integers(nodes, size=120)], dtype=np.int32)
        target = np.concatenate([np.roll(ring, 1), rng.integers(nodes, size=120)], dtype=np.int32)
        cost, rank = rng.integers(6, size=200), rng.random(200)
        signs, arcs = np.repeat([1, -1], 200), np.tile(np.arange(200), 2)
        balance = coo_array((signs, (np.concatenate([source, target]), arcs)))
        circulation = Circulation(nodes, source, target, cost)
        for required in (rank < 0.1, rank < 0.15, rank < 0.7):
            flow = circulation.through(required)
            assert (flow >= required).all()
            assert not (balance @ flow).any()
            bounds = [(int(each), None) for each in required]
            least = linprog(cost, A_eq=balance, b_eq=np.zeros(nodes), bounds=bounds).fun
            assert flow @ cost == round(least)


@pytest.mark.parametrize(("limit", "steps"), [(100, 190), (200, 230)])
def test_a_tour_past_the_limit_is_refused_by_a_bound_or_its_size(limit, steps, monkeypatch):
    monkeypatch.setattr(postman, "MAX_STEPS", limit)
    chain = np.arange(20, dtype=np.int32)
    with pytest.raises(LimitError, match=f"at least {steps} steps"):
        shortest_cover(
            21,
            np.concatenate([chain, chain + 1]),
            np.concatenate([chain + 1, chain * 0]),
            0,
            reset_cost=5,
        )
