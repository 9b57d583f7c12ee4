"""`generate --budget`: the strongest suite that fits, or a genetic or a random one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from statewalk.algorithms.rng import new_rng
from statewalk.budgeted.budget import Budget
from statewalk.budgeted.grammar import random_walks
from statewalk.calls.machines import as_machine, for_model
from statewalk.calls.options import refuse_with, refuse_without
from statewalk.calls.request import FITNESS_NAMES, Request
from statewalk.model.data_model import DataModel
from statewalk.model.errors import LimitError, ModelError, OptionError, check_choice, did_you_mean
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import ListedTests, Suite, Test, Tests, WalkedTests, Walks
from statewalk.model.words import counted
from statewalk.mutation.fault_report import Rate, partial_guarantee
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.scoring import mutation_score

OwnFitness: TypeAlias = Callable[[Sequence[Test]], float]

MOST_STEPS = 20_000_000
"""A suite that is not complete is held in memory, and stops at this length."""
_HOPELESS = 100
"""A vast complete suite estimated at this many budgets is not made just to count its steps."""


def generate(model: Model, request: Request) -> Suite:
    method = request.method or ("genetic" if request.fitness or request.crossover else "greedy")
    if request.budget is None:
        raise OptionError(f"the {method} method needs a budget", hint="Add --budget STEPS.")
    if method != "genetic":
        refuse_without("--method genetic", fitness=request.fitness, crossover=request.crossover)
    if method != "greedy":
        refuse_with(f"--method {method}", extra_states=request.extra_states)
    budget = Budget(request.budget, request.reset_cost, request.reset)
    if method == "greedy" and isinstance(model, DataModel) and not request.extra_states:
        return _strongest_with_data(model, budget, request)
    need = "--extra-states" if request.extra_states else f"the {method} method"
    machine = as_machine(model, needed_for=need, overlapping=True)
    if method == "greedy":
        return for_model(_strongest(machine, budget, request))
    if method == "random":
        walks = random_walks(machine, _capped(budget), new_rng(request.seed))
        return for_model(_walked(FaultSpace(machine), walks, method, request))
    return for_model(_genetic(machine, budget, request))


def _capped(budget: Budget) -> Budget:
    return replace(budget, steps=min(budget.steps, MOST_STEPS + budget.reset_cost))


def _strongest(machine: Machine, budget: Budget, request: Request) -> Suite:
    from statewalk.budgeted.strongest import strongest_walks

    space = FaultSpace(machine)
    complete, notes = _complete_if_it_fits(space, budget, request)
    if complete is not None:
        return replace(complete, notes=(*complete.notes, *notes))
    budget = _capped(budget)
    aimed = strongest_walks(space, budget, effort=request.effort, seed=request.seed)
    spare = random_walks(machine, budget.after(aimed), new_rng(request.seed))
    if len(spare.transitions) > len(aimed.transitions) // 20 + 2:
        notes.append(
            f"The first {counted(len(aimed.transitions), 'step')} left no single fault to aim at. "
            "The rest are random walks, against other faults."
        )
    return _walked(space, Walks.joined([aimed, spare]), "greedy", request, notes=notes)


def _complete_if_it_fits(
    space: FaultSpace, budget: Budget, request: Request
) -> tuple[Suite | None, list[str]]:
    """The complete suite for the most extra states that fit, and why there is no better one."""
    from statewalk.api.generators import complete
    from statewalk.conformance.complete import rough_steps

    # A complete suite checks every output of the minimal machine, so less cannot hold it.
    machine = space.machine
    cells = space.classes[machine.source].astype(np.int64) * len(machine.inputs) + machine.input
    if budget.room < len(np.unique(cells[space.all_outputs().transition])):
        return None, []
    best, hopeless = None, max(_HOPELESS * budget.steps, MOST_STEPS)
    for extra in range(request.extra_states + 1):
        name = "The complete suite" + f" for {counted(extra, 'extra state')}" * bool(extra)
        try:
            if not extra and (rough := rough_steps(machine)) > hopeless:
                return None, [f"{name} was not made: it is estimated at {rough:.1e} steps."]
            plain = replace(request, method="complete", budget=None, extra_states=extra)
            suite = complete.generate(space.machine, plain)
        except (LimitError, ModelError) as error:
            return best, [f"{name} cannot be made: {error.message}."]
        if (cost := budget.cost(suite.steps, len(suite))) > budget.steps:
            return best, [f"{name} needs a budget of {cost:,}."]
        best = suite
    return best, ["The complete suite fits the budget."]


def _strongest_with_data(model: DataModel, budget: Budget, request: Request) -> Suite:
    from statewalk.api.generators import covering
    from statewalk.budgeted.data_judge import DataJudge

    judge = DataJudge(model, request.effort, request.seed)
    covering_suite = covering.generate(model, replace(request, method=None, budget=None))
    tests = judge.strongest(list(covering_suite), budget)
    rate = judge.rate(judge.follow(tests, None))
    return _suite(model, ListedTests(tests), rate, "greedy", request)


def _genetic(machine: Machine, budget: Budget, request: Request) -> Suite:
    from statewalk.budgeted.fitness import DIAMETERS, named_fitness, own_fitness
    from statewalk.budgeted.genetic import CROSSOVERS, evolve

    crossover, guide = (request.crossover or "improved").lower(), request.fitness or "bmi"
    check_choice("crossover", crossover, CROSSOVERS)
    if isinstance(guide, str) and ":" not in guide:
        if guide.lower() not in FITNESS_NAMES:
            hint = did_you_mean(guide, FITNESS_NAMES, most_listed=len(FITNESS_NAMES))
            raise OptionError(
                f"unknown fitness {guide!r}", hint=f"{hint} Your own is file.py:function."
            )
        fitness = named_fitness(guide.lower(), machine, effort=request.effort, seed=request.seed)
    else:
        fitness = own_fitness(_guarded(guide), machine)
    machine.require_deterministic()
    space = FaultSpace(machine)
    walks, epochs = evolve(machine, budget, fitness, CROSSOVERS[crossover], request.seed)
    name = guide if isinstance(guide, str) else getattr(guide, "__name__", "own")
    unguided = name.lower() in DIAMETERS and len(walks.offsets) == 2
    notes = ["A single test has no diameter, so this is a random walk. Try --fitness bmi."]
    return _walked(
        space,
        walks,
        "genetic",
        request,
        notes * unguided,
        fitness=name,
        crossover=crossover,
        epochs=epochs,
    )


def _guarded(guide: str | OwnFitness) -> OwnFitness:
    """A user's fitness function. If it is given by name, what it raises becomes an error."""
    if not isinstance(guide, str):
        return guide
    from statewalk.running.specs import load_object
    from statewalk.running.tracebacks import describe, place_of

    function = load_object(guide)

    def guarded(tests: Sequence[Test]) -> Any:
        try:
            return function(tests)
        except Exception as error:
            message = f"the fitness function raised {describe(error)}"
            raise OptionError(message, where=place_of(error)) from error

    return guarded


def _walked(
    space: FaultSpace,
    walks: Walks,
    method: str,
    request: Request,
    notes: Sequence[str] = (),
    **details: object,
) -> Suite:
    rate = mutation_score(space, walks, seed=request.seed)
    tests = WalkedTests.of(space.machine, walks)
    suite = _suite(space.machine, tests, rate, method, request)
    return replace(suite, details={**suite.details, **details}, notes=tuple(notes))


def _suite(model: Model, tests: Tests, rate: Rate, method: str, request: Request) -> Suite:
    if not len(tests):
        raise OptionError(
            f"no test fits a budget of {counted(request.budget or 0, 'step')}",
            hint="A test needs a reset and a step, and must end in a final state if there are any.",
        )
    details = {"budget": request.budget, "mutation_score": rate.value, "mutation": rate.as_json()}
    return Suite(tests, method, partial_guarantee(rate, model), model, request.seed, details)
