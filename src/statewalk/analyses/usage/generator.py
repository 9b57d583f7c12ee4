"""`generate` for usage models: tests in proportion to use."""

from typing import Any

import numpy as np

from statewalk.algorithms.rng import new_rng
from statewalk.analyses.usage.allocation import (
    Allocation,
    Data,
    allocated,
    covering_arrays,
    with_random_classes,
)
from statewalk.analyses.usage.concrete import tests_of
from statewalk.analyses.usage.profile import profile_digest, testable_cells, usage_chain
from statewalk.analyses.usage.random_uses import MAX_STEPS, Walker
from statewalk.calls.options import refuse_with
from statewalk.calls.request import Request
from statewalk.model.errors import LimitError
from statewalk.model.guarantees import OfUse
from statewalk.model.kinds import Model
from statewalk.model.suite import Suite
from statewalk.model.words import counted

DEFAULT_TESTS = 1000
DEFAULT_STRENGTH = 2

_DATA: dict[str, Data] = {"usage": "weighted", "usage-even": "even", "usage-random": "random"}


def generate(model: Model, request: Request) -> Suite:
    method, count = request.method or "usage", request.tests or DEFAULT_TESTS
    if method in ("sample", "usage-random"):  # they draw classes at random, so they combine none
        refuse_with(f"--method {method}", strength=request.strength, adjacent=not request.adjacent)
    chain = usage_chain(model)
    cells = testable_cells(model, chain)
    if count * chain.expected_length > MAX_STEPS:
        fitting = int(MAX_STEPS / chain.expected_length)
        raise LimitError(
            f"{counted(count, 'test')} of {chain.expected_length:,.0f} steps on average are past "
            f"the limit of {MAX_STEPS:,} steps",
            hint=f"--tests {fitting} would fit."
            if fitting
            else "Make the way to an exit likelier.",
        )
    rng = np.random.default_rng(new_rng(request.seed))
    profile, seed, combined = profile_digest(chain, cells), None, None
    details: dict[str, Any] = {"profile": profile}
    if method == "sample":
        walks = with_random_classes(Walker(chain).uses(count, rng), cells, rng)
        details["seed"] = seed = request.seed
        guarantee = (
            "Each test is an independent random use, so if all pass, then with 95% confidence "
            f"at most {_percent(1 - 0.05 ** (1 / count), up=True)} of uses fail, provided that "
            "real use follows the model."
        )
    else:
        strength = request.strength or DEFAULT_STRENGTH
        arrays = covering_arrays(
            strength, adjacent=request.adjacent, effort=request.effort, seed=request.seed
        )
        allocation = allocated(chain, cells, count, _DATA[method], arrays, rng)
        walks, guarantee = allocation.tests, _path_promise(allocation)
        details |= {
            "paths": allocation.paths,
            "probability_covered": allocation.probability,
            "sampled": allocation.sampled,
        }
        if cells.sizes.max() > 1 and allocation.combined_paths:
            steps = counted(strength, "neighbouring step" if request.adjacent else "step")
            guarantee += (
                f"; on {allocation.combined_paths:,} of those listed "
                f"({_percent(allocation.combined_probability)} of use), any {steps} take every "
                "combination of their classes of data"
            )
            combined = strength
            details |= {
                "strength": strength,
                "adjacent": request.adjacent,
                "combined_paths": allocation.combined_paths,
                "probability_combined": allocation.combined_probability,
            }
        guarantee += "."
    tests = tests_of(walks, cells, request.seed)
    claim = OfUse(guarantee, profile, seed, combined)
    return Suite(tests, method, claim, model, request.seed, details, chain.notes)


def _path_promise(allocation: Allocation) -> str:
    if not allocation.paths:
        return "No path is probable enough for a test of its own, so every test is a random use"
    promise = (
        f"Tests go by probability to the {counted(allocation.paths, 'likeliest path')} "
        f"({_percent(allocation.probability)} of use)"
    )
    drawn = (
        f"{allocation.sampled:,} {'is' if allocation.sampled == 1 else 'are'} drawn from the rest"
    )
    return f"{promise}, and {drawn}" if allocation.sampled else promise


def _percent(share: float, *, up: bool = False) -> str:
    """Rounded to the safe side, so that 99.996% does not read as all."""
    scale = 10.0 ** (2 - np.floor(np.log10(100 * share)))
    exact = 100 * share * scale
    return f"{(np.ceil(exact) if up else np.floor(exact + 1e-9)) / scale:g}%"
