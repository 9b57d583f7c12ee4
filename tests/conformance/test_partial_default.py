"""The default suite of a partial model whose complete suite is out of all proportion."""

import random
from collections import deque

import pytest

import statewalk


def machine_of(rows, final=()):
    builder = statewalk.ModelBuilder("partial", initial=rows[0][0])
    if final:
        builder.final(*final)
    for source, symbol, target, output in rows:
        builder.transition(source, symbol, target, output=output)
    return builder.build()


def wizard(pages, choices, *, back=False):
    rows = [
        (f"p{page}", f"c{page}_{choice}", f"p{page + 1}", f"chose{page}_{choice}")
        for page in range(pages)
        for choice in range(choices)
    ]
    return rows + [(f"p{page + 1}", "back", f"p{page}", "ok") for page in range(pages * back)]


def sparse(states, seed):
    rng, rows = random.Random(seed), []
    for state in range(states):
        onward, other = rng.sample(range(12), 2)
        for symbol, target in (onward, (state + 1) % states), (other, rng.randrange(states)):
            rows.append((f"s{state}", f"i{symbol}", f"s{target}", f"o{rng.randrange(3)}"))
    return rows


def can_differ(model, faulty, start):
    waiting, seen = deque([(start, start)]), set()
    while waiting:
        here, there = waiting.popleft()
        for (state, symbol), (target, output) in model.items():
            if state == here:
                other, given = faulty.get((there, symbol), (None, None))
                if given != output:
                    return True
                if (target, other) not in seen:
                    seen.add((target, other))
                    waiting.append((target, other))
    return False


def fails(faulty, start, test):
    state = start
    for symbol, output in zip(test.inputs, test.outputs, strict=True):
        state, given = faulty.get((state, symbol), (None, None))
        if given != output:
            return True
    return False


SHAPES = [wizard(9, 3), wizard(25, 2), wizard(12, 3, back=True), *(sparse(10, s) for s in range(4))]


@pytest.mark.parametrize("rows", SHAPES, ids=range(len(SHAPES)))
@pytest.mark.parametrize("ends", [False, True])
def test_it_is_small_and_catches_every_single_fault_that_a_test_can(rows, ends):
    start, states = rows[0][0], sorted({row[2] for row in rows} | {rows[0][0]})
    suite = statewalk.generate(machine_of(rows, final=[rows[len(rows) // 2][2]] * ends))
    assert suite.method == "single-fault"
    assert suite.steps <= 30 * len(rows)
    tests = list(suite)
    model = {(source, symbol): (target, output) for source, symbol, target, output in rows}
    for cell, (target, output) in model.items():
        for change in (target, "wrong"), *((state, output) for state in states):
            faulty = model | {cell: change}
            caught = any(fails(faulty, start, test) for test in tests)
            assert caught == can_differ(model, faulty, start), (cell, change)


def test_it_names_what_would_make_a_complete_suite_cheap():
    rows = wizard(9, 3)
    (note,) = statewalk.generate(machine_of(rows)).notes
    assert "about 20,000 tests" in note
    assert "otherwise" in note
    builder = statewalk.ModelBuilder("wizard", initial="p0")
    for source, symbol, target, output in rows[:9]:
        builder.transition(source, symbol, target, output=output)
    builder.otherwise(output="refused")
    assert statewalk.generate(builder.build()).method == "complete"


def test_a_complete_suite_is_given_when_it_is_small_or_asked_for():
    assert statewalk.generate(machine_of(wizard(2, 2))).details["extra_states"] == 0
    model = machine_of(wizard(6, 3))
    assert "extra_states" not in statewalk.generate(model).details
    assert len(statewalk.generate(model, method="complete")) == 3**6
    with pytest.raises(statewalk.LimitError, match="traces"):
        statewalk.generate(machine_of(wizard(25, 2)), method="complete")
