"""What comparing two models comes to."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from statewalk.analyses.diff.findings import Difference
from statewalk.model.guarantees import NoGuarantee
from statewalk.model.kinds import Model
from statewalk.model.suite import ListedTests, Suite
from statewalk.model.words import counted
from statewalk.semantics.kinds import semantics_of
from statewalk.semantics.monitor import Monitor

_SIDES = "left", "right"


@dataclass(frozen=True)
class Comparison:
    """How two models differ. None marks a question that the search could not decide."""

    left: Model = field(repr=False)
    right: Model = field(repr=False)
    equivalent: bool | None
    left_refines_right: bool | None
    """The left specifies all that the right does, and allows no reply there that it forbids."""
    right_refines_left: bool | None
    differences: tuple[Difference, ...]
    complete: bool
    """Whether nothing was left unsearched that could hold another difference."""
    extent: str
    """How far it looked, as a sentence."""
    pairs: int
    depth: int
    notes: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.equivalent is True

    @cached_property
    def suite(self) -> Suite:
        """The witnesses as tests of the right model, unless it leaves their last step open."""
        monitor = Monitor(semantics_of(self.right))
        testable = [each for each in self.differences if each.right is not None]
        tests = [monitor.completed(each.actions()) for each in testable]
        claim = NoGuarantee(
            f"None beyond the tests themselves: each shows one difference from {self.names[0]}."
        )
        lacking = counted(len(self.differences) - len(testable), "difference")
        note = f"There is no test for {lacking}, where {self.names[1]} leaves the step open."
        notes = (note,) * (len(testable) < len(self.differences))
        return Suite(ListedTests(tests), "diff", claim, self.right, notes=notes)

    @property
    def names(self) -> tuple[str, str]:
        """What tells the models apart: their names, their files, or else their sides."""
        for ours, theirs in (
            (self.left.name, self.right.name),
            (self.left.origin.file, self.right.origin.file),
        ):
            if ours and theirs and ours != theirs:
                return ours, theirs
        return _SIDES

    @property
    def headline(self) -> str:
        both = " and ".join(self.names) if self.names != _SIDES else "The two models"
        if self.differences:
            more = "" if self.complete else "at least "
            return f"{both} differ in {more}{counted(len(self.differences), 'way')}."
        if self.equivalent:
            return f"{both} behave alike."
        return f"{both} showed no difference, but are not proved alike."

    @property
    def refinement(self) -> str:
        """Which model refines the other, in a sentence. Empty if no difference was found."""
        answers = self.left_refines_right, self.right_refines_left
        for answer, (tight, loose) in zip(answers, (self.names, self.names[::-1]), strict=True):
            if self.differences and answer is not False:
                doubt = "" if answer else ", as far as the search went"
                return (
                    f"{tight} refines {loose}{doubt}: a system that conforms to {tight} "
                    f"conforms to {loose} too."
                )
        return "Neither refines the other." * bool(self.differences)

    def as_json(self) -> dict[str, Any]:
        facts = {key: x for key, x in vars(self).items() if key != "suite"}
        differences = [each.as_json() for each in self.differences]
        return facts | {
            "left": self.left.name,
            "right": self.right.name,
            "differences": differences,
        }
