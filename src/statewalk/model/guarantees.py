"""What passing every test of a suite shows. Code reads the fields; people read the sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from statewalk.model.words import counted

_MOST_GOAL_NOTES = 12


class Goals(NamedTuple):
    """What a suite set out to cover, by name. Each goal that it does not meet has the reason."""

    covered: Sequence[str] = ()
    unreachable: Mapping[str, str] = {}
    undecided: Mapping[str, str] = {}

    @property
    def unmet(self) -> dict[str, str]:
        return {**self.unreachable, **self.undecided}

    def share(self, noun: str) -> str:
        """`3 of 5 transitions (2 proved unreachable)`."""
        total = sum(map(len, self))
        share = "all" if len(self.covered) == total > 1 else f"{len(self.covered):,} of"
        rest = {"proved unreachable": self.unreachable, "undecided": self.undecided}
        others = ", ".join(f"{len(names):,} {fate}" for fate, names in rest.items() if names)
        return f"{share} {counted(total, noun)}" + f" ({others})" * bool(others)

    def notes(self) -> tuple[str, ...]:
        notes = [
            *(f"{goal} is undecided: {why}." for goal, why in self.undecided.items()),
            *(f"{goal} is unreachable: {why}." for goal, why in self.unreachable.items()),
        ]
        if (more := len(notes) - _MOST_GOAL_NOTES) > 0:
            notes[_MOST_GOAL_NOTES:] = [f"--json gives the reasons for {more:,} more."]
        return tuple(notes)

    def as_json(self) -> dict[str, Any]:
        return {fate: list(names) for fate, names in self._asdict().items()}


@dataclass(frozen=True)
class Guarantee:
    sentence: str
    """With all its assumptions. A stored suite keeps the wording that it was saved with."""
    goals: Goals = field(default=Goals(), kw_only=True)

    def __str__(self) -> str:
        return self.sentence

    def with_repeats(self, repeats: int) -> "Guarantee":
        """What holds when each test is run this many times."""
        return self

    def as_json(self) -> dict[str, Any]:
        """What it adds to its suite's details."""
        return {}


class NoGuarantee(Guarantee):
    """A pass shows only that these tests passed."""


NO_GUARANTEE = NoGuarantee(
    "None beyond the tests themselves: passing shows only that these sequences work."
)


@dataclass(frozen=True)
class Complete(Guarantee):
    """Every faulty system of up to `state_bound` states fails a test."""

    extra_states: int
    state_bound: int

    @staticmethod
    def of(extra_states: int, state_bound: int, *, partial: bool) -> "Complete":
        does = "does all that the model specifies" if partial else "behaves exactly as the model"
        sentence = (
            f"A system that passes {does}, provided that it is deterministic, has at most "
            f"{counted(state_bound, 'state')}, and resets reliably."
        )
        return Complete(sentence, extra_states, state_bound)

    def as_json(self) -> dict[str, Any]:
        return {"extra_states": self.extra_states, "state_bound": self.state_bound}


@dataclass(frozen=True)
class Fair(Complete):
    """Complete for a system that chooses, if `repeats` runs of a test show all its responses."""

    repeats: int

    @staticmethod
    def within(extra_states: int, state_bound: int, repeats: int) -> "Fair":
        sentence = (
            f"Catches every system with at most {counted(state_bound, 'state')} that can give an "
            "answer the model does not allow, if its inputs and outputs so far decide its state, "
            "its reset is reliable, and it is fair: every response it can give to a test shows "
            f"within {counted(repeats, 'run')} of that test."
        )
        return Fair(sentence, extra_states, state_bound, repeats)

    def with_repeats(self, repeats: int) -> "Fair":
        return Fair.within(self.extra_states, self.state_bound, repeats)


@dataclass(frozen=True)
class OfUse(Guarantee):
    """About the uses of a usage model."""

    profile: str
    """The digest of the probabilities that the tests follow."""
    sample_seed: int | None = None
    """Set where each test is a random use. Samples are independent only if their seeds differ."""
    strength: int | None = None
    """How many steps of a path take every combination of their classes of data."""
