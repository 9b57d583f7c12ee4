from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from statewalk.algorithms.set_cover import exact_cover, greedy_cover, greedy_order

priced_sets = st.lists(
    st.tuples(st.lists(st.integers(0, 7), unique=True, max_size=4), st.integers(1, 5)), max_size=8
).map(lambda pairs: ([each for each, _ in pairs], [cost for _, cost in pairs]))


def union(sets, chosen):
    return {element for index in chosen for element in sets[index]}


@given(priced_sets)
def test_lazy_greedy_picks_as_the_plain_one_does(problem):
    sets, costs = problem
    expected = []
    while offers := [
        (cost / len(fresh), index)
        for index, cost in enumerate(costs)
        if (fresh := set(sets[index]) - union(sets, expected))
    ]:
        expected.append(min(offers)[1])
    assert list(greedy_order(sets, costs)) == expected


@given(priced_sets)
def test_a_greedy_cover_needs_each_of_its_sets(problem):
    sets, costs = problem
    chosen = greedy_cover(sets, costs)
    everything = union(sets, range(len(sets)))
    assert union(sets, chosen) == everything
    assert all(union(sets, set(chosen) - {index}) != everything for index in chosen)


@given(priced_sets)
def test_an_exact_cover_is_as_cheap_as_any(problem):
    sets, costs = problem
    everything = union(sets, range(len(sets)))
    cheapest = min(
        sum(costs[index] for index in chosen)
        for size in range(len(sets) + 1)
        for chosen in combinations(range(len(sets)), size)
        if union(sets, chosen) == everything
    )
    chosen, optimal = exact_cover(sets, costs)
    assert optimal
    assert union(sets, chosen) == everything
    assert sum(costs[index] for index in chosen) == cheapest


def test_exact_beats_greedy_where_greedy_is_misled():
    halves = [range(0, 14, 2), range(1, 14, 2)]
    sets = [*halves, range(2), range(2, 6), range(6, 14)]
    assert len(greedy_cover(sets)) == 3
    assert exact_cover(sets) == ([0, 1], True)
