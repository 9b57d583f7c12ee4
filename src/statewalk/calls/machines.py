"""Plain machines for the commands that need one, whatever kind of model they were given."""

from dataclasses import replace

from statewalk.calls.load import as_model
from statewalk.formats.files import PathLike
from statewalk.model.errors import LimitError, Location, ModelError
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite
from statewalk.semantics.kinds import semantics_of
from statewalk.semantics.unfolding import Unfolded, unfolded


def as_machine(
    model_or_path: Model | type | PathLike, *, needed_for: str, overlapping: bool = False
) -> Machine:
    """A plain machine, unfolded if the model has data, or an error that says why there is none.

    `needed_for` starts that error's sentence: "a complete suite", "`masking`". With
    `overlapping`, the caller copes with outputs that one reply fits several of.
    """
    model = as_model(model_or_path)
    if isinstance(model, Machine):
        if not overlapping:
            model.require_disjoint_outputs(needed_for)
        return model
    if semantics_of(model).timed:  # a mistake in the model is not a reason why it does not unfold
        raise ModelError(
            f"{needed_for} needs a model in which every step has an input, and this one has timers",
            where=Location(model.origin.file),
            hint="`generate` with no method covers its transitions and checks its timers.",
        )
    try:
        return unfolded(model)
    except (ModelError, LimitError) as error:
        raise type(error)(
            f"{needed_for} needs a model whose data is finite and small, but {error.message}",
            where=error.where,
            hint=f"{error.hint} `generate` with no method covers any model with data.".strip(),
        ) from None


def require_outputs(machine: Machine, *, needed_for: str) -> None:
    """Where any answer will do, every system conforms, and completeness would say nothing."""
    if machine.transition_count and not machine.outputs:
        raise ModelError(
            f"{needed_for} tells states apart by their outputs, and this model gives none",
            where=Location(machine.origin.file),
            hint="Give its transitions or states outputs. Without them, tests can only cover it.",
        )


def for_model(suite: Suite) -> Suite:
    """A suite made from `as_machine`'s result, as a suite for the model that was unfolded."""
    machine = suite.model
    if not isinstance(machine, Unfolded):
        return suite
    return replace(suite, tests=machine.model_tests(suite.tests), model=machine.model)


def for_machine(suite: Suite, machine: Machine) -> Suite:
    """A model's suite, as a suite for the machine that `as_machine` made of that model."""
    if not isinstance(machine, Unfolded):
        return suite
    return replace(suite, tests=machine.machine_tests(suite.tests), model=machine)
