"""What a suite may cost."""

from dataclasses import dataclass

from statewalk.model.errors import OptionError
from statewalk.model.suite import Walks


@dataclass(frozen=True)
class Budget:
    """Steps to spend. Every test pays `reset_cost`; without `reset` there is only one test."""

    steps: int
    reset_cost: int = 0
    reset: bool = True

    def __post_init__(self) -> None:
        if self.steps < 0 or self.reset_cost < 0:
            raise OptionError("neither the budget nor the reset cost can be negative")

    def cost(self, steps: int, tests: int) -> int:
        return steps + tests * self.reset_cost

    def after(self, walks: Walks) -> "Budget":
        """What these tests leave."""
        tests = len(walks.offsets) - 1
        left = self.steps - self.cost(len(walks.transitions), tests)
        return Budget(left if self.reset or not tests else 0, self.reset_cost, self.reset)

    @property
    def room(self) -> int:
        """The steps open to the first test."""
        return max(0, self.steps - self.reset_cost)

    @property
    def restart(self) -> int:
        """What each further test costs before its first step."""
        return self.reset_cost if self.reset else self.steps


UNLIMITED = Budget(2**40)
