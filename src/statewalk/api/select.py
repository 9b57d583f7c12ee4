"""Which of my tests fit the time, and in what order?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from statewalk.budgeted.budget import Budget
from statewalk.budgeted.judges import judge_of
from statewalk.budgeted.selection import early_order
from statewalk.calls.load import as_model
from statewalk.calls.suites import file_of, held_suite
from statewalk.formats.files import PathLike
from statewalk.model.effort import Effort
from statewalk.model.errors import OptionError
from statewalk.model.kinds import Model
from statewalk.model.progress import stage
from statewalk.model.suite import ListedTests, Suite
from statewalk.model.words import counted
from statewalk.mutation.fault_report import Rate, partial_guarantee


@dataclass(frozen=True)
class Selection:
    """The tests that were kept, in their new order, and how much they catch."""

    suite: Suite
    order: tuple[int, ...]
    """Where each chosen test stood in the given suite, from 0."""
    rate: Rate
    given: Suite
    given_rate: Rate

    def as_json(self) -> dict[str, Any]:
        def summary(suite: Suite, rate: Rate) -> dict[str, Any]:
            sizes = {"tests": len(suite), "steps": suite.steps}
            return {**sizes, "mutation_score": rate.value, "mutation": rate.as_json()}

        return {
            **summary(self.suite, self.rate),
            "guarantee": self.suite.guarantee,
            "order": self.order,
            "given": summary(self.given, self.given_rate),
        }


@stage("Selecting tests")
def select(
    model: Model | type | PathLike,
    suite: Suite | PathLike,
    *,
    budget: int | None = None,
    reset_cost: int = 0,
    effort: Effort = "normal",
    seed: int = 0,
) -> Selection:
    """Keep whole tests up to `budget` steps, in the order that catches faults earliest.

    Each test also pays `reset_cost`. With no budget, all are kept and only the order changes.
    """
    model = as_model(model)
    given, judge = held_suite(suite, model), judge_of(model, effort=effort, seed=seed)
    followed = judge.follow(given.tests, file_of(suite))
    lengths = np.diff(judge.walks(followed).offsets).tolist()
    everything = given.steps + reset_cost * len(given)
    limit = Budget(everything if budget is None else budget, reset_cost)
    order = early_order(lengths, judge.caught(followed), limit)
    if lengths and not order:
        raise OptionError(
            f"no test fits a budget of {counted(limit.steps, 'step')}: "
            f"the shortest needs {limit.cost(min(lengths), 1):,}",
            hint="Raise --budget, or write new tests with `generate --budget`.",
        )
    wanted = set(order)
    tests = {index: test for index, test in enumerate(given) if index in wanted}
    rate = judge.rate(judge.only(followed, order))
    chosen = ListedTests(tests[index] for index in order)
    if len(order) == len(given):
        kept = replace(
            given, tests=chosen, method="selected", model=model, seed=seed, notes=(), outdated=""
        )
    else:
        kept = Suite(chosen, "selected", partial_guarantee(rate, model), model, seed)
    return Selection(kept, tuple(order), rate, given, judge.rate(followed))
