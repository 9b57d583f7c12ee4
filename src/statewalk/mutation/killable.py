"""Whether any test could catch a fault of a plain machine, and the shortest that does.

A test catches a fault when the faulty machine gives an output that the model forbids, or is
given an input that its state lacks.
"""

import numpy as np

from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.model.arrays import Flags, Ints
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED
from statewalk.mutation.faults import NO_COPY, Faults, FaultSpace, Grid


def killable(space: FaultSpace, faults: Faults) -> Flags:
    """Which of these faults some test would catch. The rest are equivalent to the model."""
    machine, single = space.machine, faults.transition.shape[1] == 1
    if space.total and single:
        return np.ones(faults.size, dtype=np.bool_)
    # Two edits can hide each other, and then the search goes through many pairs of states.
    work = faults.size * (
        5 * len(machine.inputs) + (0 if single else len(machine.states) ** 2 / 10)
    )
    return sized(_killable, work)(
        space.grid, space.faulty_grid, faults, space.access.distance, machine.initial
    )


def killing_walk(space: FaultSpace, transition: int, wrong_target: int) -> list[int]:
    """A shortest test that catches a transfer fault which is `killable`."""
    machine, model = space.machine, space.grid
    faulty = model._replace(target=model.target.copy())
    faulty.target[machine.source[transition], machine.input[transition]] = wrong_target
    state = int(machine.target[transition])
    word = sized(exposing_word, 5 * machine.transition_count)(model, faulty, state, wrong_target)
    walk = [*space.path_to(int(machine.source[transition])), transition]
    for symbol in word:
        walk.append(int(machine.table.transition[machine.target[walk[-1]], symbol]))
    return walk


@lean_kernel
def shows(model: Grid, faulty: Grid, state: int, other: int, symbol: int) -> bool:
    """Whether an input of the model's `state` exposes a faulty machine that is in `other`."""
    expected, given = model.output[state, symbol], faulty.output[other, symbol]
    wrong = expected != given and expected != ANY_OUTPUT and given != ANY_OUTPUT
    if len(model.overlap):  # tested on its own, which keeps the usual case fast
        wrong = wrong and (given >= len(model.overlap) or not model.overlap[expected, given])
    return bool(faulty.target[other, symbol] == UNSPECIFIED or wrong)


@kernel
def exposing_word(model: Grid, faulty: Grid, state: int, other: int) -> list[int]:
    """The shortest inputs that expose the faulty machine from this pair of states, or none.

    Once the two are in one state, the search follows them only if they started in one.
    """
    rows, symbols = model.target.shape
    pairs, parents, steps = [state * rows + other], [-1], [-1]
    seen = {pairs[0]}
    word = steps[:0]
    done = 0
    while done < len(pairs):
        here, there = pairs[done] // rows, pairs[done] % rows
        for symbol in range(symbols):
            ahead = model.target[here, symbol]
            if ahead == UNSPECIFIED:
                continue
            if shows(model, faulty, here, there, symbol):
                word.append(symbol)
                while done > 0:
                    word.append(steps[done])
                    done = parents[done]
                word.reverse()
                return word
            pair = int(ahead) * rows + int(faulty.target[there, symbol])
            apart = ahead != faulty.target[there, symbol] or state == other
            if apart and pair != pairs[done] and pair not in seen:
                seen.add(pair)
                pairs.append(pair)
                parents.append(done)
                steps.append(symbol)
        done += 1
    return word


@lean_kernel
def edit_grid(model: Grid, faulty: Grid, faults: Faults, fault: int, undo: bool) -> None:
    spare, copied = len(model.target) - 1, faults.copied[fault]
    if copied != NO_COPY and not undo:
        for symbol in range(model.target.shape[1]):
            faulty.target[spare, symbol] = model.target[copied, symbol]
            faulty.output[spare, symbol] = model.output[copied, symbol]
    for edit in range(faults.transition.shape[1]):
        transition = faults.transition[fault, edit]
        if transition < len(model.source):
            state, symbol = model.source[transition], model.input[transition]
        else:
            state, symbol = spare, model.input[transition - len(model.source)]
        target, output = faults.target[fault, edit], faults.output[fault, edit]
        faulty.target[state, symbol] = model.target[state, symbol] if undo else target
        faulty.output[state, symbol] = model.output[state, symbol] if undo else output


@kernel
def _killable(model: Grid, faulty: Grid, faults: Faults, depth: Ints, initial: int) -> Flags:
    found = np.full(len(faults.copied), False)
    for fault in range(len(found)):
        # A shortest walk to the shallowest edit passes no other, so both machines arrive there.
        first = faults.transition[fault, 0]
        for transition in faults.transition[fault]:
            if transition < len(model.source) and (
                depth[model.source[transition]] < depth[model.source[first]]
            ):
                first = transition
        edit_grid(model, faulty, faults, fault, False)
        state, symbol = model.source[first], model.input[first]
        here, there = int(model.target[state, symbol]), int(faulty.target[state, symbol])
        found[fault] = shows(model, faulty, state, state, symbol)
        for symbol in range(model.target.shape[1]):  # most need no search
            if found[fault]:
                break
            if model.target[here, symbol] != UNSPECIFIED:
                found[fault] = shows(model, faulty, here, there, symbol)
        if not found[fault]:
            found[fault] = len(exposing_word(model, faulty, here, there)) > 0
        if not found[fault] and faults.transition.shape[1] > 1:
            found[fault] = len(exposing_word(model, faulty, initial, initial)) > 0
        edit_grid(model, faulty, faults, fault, True)
    return found
