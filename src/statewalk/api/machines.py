"""Plain machines for the commands that need one, whatever kind of model they were given."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from statewalk.api.load import as_model
from statewalk.formats.files import PathLike
from statewalk.model.errors import LimitError, Location, ModelError
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite, Test, Tests


def as_machine(
    model_or_path: Model | PathLike, *, needed_for: str, overlapping: bool = False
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
    from statewalk.paths.unfolding import unfolded

    _ = model.effects  # a mistake in the model is not a reason why it does not unfold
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


def folded(suite: Suite) -> Suite:
    """A suite made from `as_machine`'s result, as a suite for the model that was unfolded."""
    return _converted(suite, suite.model, back=True)


def flattened(suite: Suite, machine: Machine) -> Suite:
    """A model's suite, as a suite for the machine that `as_machine` made of that model."""
    return _converted(suite, machine, back=False)


def _converted(suite: Suite, machine: Model | None, *, back: bool) -> Suite:
    if machine is None or type(machine) is Machine:
        return suite
    from statewalk.paths.unfolding import Unfolded

    if not isinstance(machine, Unfolded):
        return suite
    if back:
        return replace(suite, tests=_Mapped(suite.tests, machine.model_test), model=machine.model)
    return replace(suite, tests=_Mapped(suite.tests, machine.machine_test), model=machine)


class _Mapped(Tests):
    def __init__(self, tests: Tests, convert: Callable[[Test], Test]) -> None:
        self._tests = tests
        self._convert = convert

    def __iter__(self) -> Iterator[Test]:
        return map(self._convert, self._tests)

    def __len__(self) -> int:
        return len(self._tests)

    @property
    def steps(self) -> int:
        return self._tests.steps
