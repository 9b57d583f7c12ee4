"""Names that are used once and are one slip of the finger away from another."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from statewalk.model.columns import first_uses
from statewalk.model.machine import Machine
from statewalk.validation.problems import Problem

_LONGEST_COMPARED = 64
# In `s1`, `state_a` and `stateB` the ending is a serial mark, so a change in it is no slip.
# Nor is the sign in `!ready`.
_SERIAL = re.compile(r"^[!~¬?+-]|\d+|(?<=[\W_])[^\W_]$|(?<=[a-z])[A-Z]$")


def likely_typos(machine: Machine) -> Iterator[Problem]:
    written, count = _written_out(machine), len(machine.states)
    mentions = [machine.source[written], machine.target[written], [machine.initial, *machine.final]]
    uses = np.bincount(np.concatenate(mentions), minlength=count)
    for state, meant in _slips(machine.states, uses.tolist(), shortest=3, fewest_uses=1):
        yield Problem(
            "typo",
            f"state {machine.states[state]!r} is used only once, "
            f"and looks like a typo for {meant!r}",
            machine.origin.of_state(state),
        )
    uses = np.bincount(machine.input[written], minlength=len(machine.inputs))
    first = first_uses(machine.input, len(machine.inputs))
    for symbol, meant in _slips(machine.inputs, uses.tolist(), shortest=4, fewest_uses=2):
        if uses[symbol]:
            yield Problem(
                "typo",
                f"input {machine.inputs[symbol]!r} is used only once, "
                f"and looks like a typo for {meant!r}",
                machine.origin.of_transition(int(first[symbol])),
            )


def _written_out(machine: Machine) -> np.ndarray:
    """The transitions that are not among the many made by one `"*"` or `otherwise`."""
    lines = machine.origin.transition_lines
    if lines is None:
        return np.ones(machine.transition_count, np.bool_)
    other_source = machine.source != machine.source[first_uses(lines, lines.max() + 1)[lines]]
    from_many = np.bincount(lines, weights=other_source) > 0
    written: np.ndarray = ~from_many[lines] | (lines == 0) | (lines == lines[0]).all()
    return written


def _slips(
    names: Sequence[str], uses: list[int], *, shortest: int, fewest_uses: int
) -> Iterator[tuple[int, str]]:
    """Each rare name that is close to a more used, or equally used and earlier, name."""
    if min(uses) > 1:
        return
    stems: dict[str, int] = {}
    by_key: dict[str, str] = {}
    for index in sorted(range(len(names)), key=lambda index: -uses[index]):
        name = names[index]
        stem = _SERIAL.sub("#", name)
        if stems.setdefault(stem, index) != index:
            continue
        keys = _keys(stem, shortest)
        if uses[index] <= 1 and (meant := next((by_key[k] for k in keys if k in by_key), None)):
            yield index, meant
        elif uses[index] >= fewest_uses:
            for key in keys:
                by_key.setdefault(key, name)


def _keys(stem: str, shortest: int) -> list[str]:
    """Two names share a key if a letter is added, dropped, changed or swapped between them."""
    folded = re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", stem)).casefold()
    if not shortest <= len(folded.replace("#", "")) <= _LONGEST_COMPARED:
        return [folded]
    return [folded, *(folded[:at] + folded[at + 1 :] for at, c in enumerate(folded) if c != "#")]
