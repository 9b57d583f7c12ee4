"""A checking sequence that also allows for extra states.

With k of them, a locator leaves the implementation in one of at most k + 1 states, so it is a
reset that may land in any of these. If each of them failed some test of a complete suite, one
particular run of k + 1 tests would fail from all. So the walk holds every such run.
"""

from collections.abc import Iterator
from dataclasses import replace

from statewalk.conformance.complete import complete_suite
from statewalk.conformance.resetless.experiments import Separator
from statewalk.conformance.resetless.locators import Locators
from statewalk.conformance.resetless.walk import SequenceDraft
from statewalk.model.effort import Effort


def prove_with_extra_states(
    walk: SequenceDraft, separators: list[list[Separator]], extra_states: int, *, effort: Effort
) -> None:
    routes = walk.routes
    locators = Locators(routes, separators, len(separators) + extra_states)
    walk.expect(float(routes.machine.transition_count) ** min(extra_states + 1, 30))
    walk.show_states(locators, separators, fewest=1)
    home = min(range(len(separators)), key=lambda state: locators.of(state).length)
    locator = locators.of(home)
    landing = routes.after(home, locator.last)
    suite = complete_suite(
        replace(routes.machine, initial=landing),
        extra_states=extra_states,
        effort=effort,
        reset_cost=locator.length,
    )
    words = [tuple(map(routes.machine.input_index.__getitem__, test.inputs)) for test in suite]
    words = [word + routes.between(routes.after(landing, word), home) for word in words]
    walk.expect(len(words) ** extra_states * sum(len(word) + locator.length for word in words))

    reset = locator.word
    walk.send(routes.between(walk.state, home) + reset)
    for test in _every_run(len(words), extra_states + 1):
        walk.send(words[test] + reset)


def _every_run(symbols: int, length: int) -> Iterator[int]:
    """A de Bruijn sequence, as the Lyndon words whose length divides `length`, in order."""
    word = [0]
    while word:
        if length % len(word) == 0:
            yield from word
        word = (word * length)[:length]
        while word and word[-1] == symbols - 1:
            word.pop()
        if word:
            word[-1] += 1
    yield from [0] * (length - 1)
