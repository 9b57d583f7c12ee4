"""Generating a suite: choosing the family of methods that a request asks for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from inspect import signature
from typing import Unpack

from statewalk.api.check import errors_in
from statewalk.calls.load import model_for
from statewalk.calls.options import refuse_with
from statewalk.calls.request import METHODS, Family, GenerateOptions, Request
from statewalk.formats.files import PathLike
from statewalk.model.data_model import DataModel
from statewalk.model.errors import ModelError, check_choice
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.progress import stage
from statewalk.model.suite import Suite

_MOST_ERRORS_SHOWN = 5


@stage("Generating tests")
def generate(
    model: Model | type | PathLike | Sequence[PathLike],
    *,
    start: str | None = None,
    product: PathLike | Iterable[str] | None = None,
    **options: Unpack[GenerateOptions],
) -> Suite:
    """Write the fewest tests that give a guarantee, which the suite states.

    With no `method`, that is a complete suite for a plain machine, a covering suite for a model
    with data, and the strongest suite that fits when there is a `budget`. The options are those
    of `statewalk generate --help`. The same model, options and seed give the same suite.
    If no test exists, the suite is empty and so false, and its notes say why.
    """
    request = Request.of(options)
    model = model_for(model, start=start, product=product)
    family = _family(model, request)
    asked = f"--method {request.method}" if request.method else family.purpose
    refuse_with(asked, **{name: name not in family.options for name in request.given})
    only_a_count = request.tests and set(request.given) <= {"tests", "effort", "seed"}
    if only_a_count and isinstance(model, DataModel) and model.diagram:
        suite = _walks(model, request)
    else:
        suite = _generator(family)(model, request)
    if not request.reset:
        suite = replace(suite, reset=False)
    notes = [*_error_notes(model), *model.origin.notes, *suite.notes]
    return replace(suite, notes=tuple(dict.fromkeys(notes)))


# So that help() and notebooks list each option in place of **options.
*_own, _ = signature(generate).parameters.values()
vars(generate)["__signature__"] = signature(generate).replace(
    parameters=[*_own, *signature(Request).parameters.values()]
)


def _walks(diagram: DataModel, request: Request) -> Suite:
    """With weights, and an end for every walk, a diagram is a usage model."""
    if diagram.control.probability is not None:
        with suppress(ModelError):
            return _generator(Family.USAGE)(diagram, request)
    from statewalk.api.generators import diagram_walks

    return diagram_walks.generate(diagram, request.tests or 0, request)


def _error_notes(model: Model) -> Iterator[str]:
    errors = errors_in(model)
    for error in errors[:_MOST_ERRORS_SHOWN]:
        place = f" on line {error.where.line}" if error.where.line else ""
        yield f"The model has an error{place}, so `run` refuses it: {error.message}."
    if errors[_MOST_ERRORS_SHOWN:]:
        yield f"`statewalk check` lists all {len(errors):,} errors."


def _family(model: Model, request: Request) -> Family:
    if request.method is not None:
        check_choice("method", request.method, METHODS)
        return METHODS[request.method]
    for family in Family:
        if set(family.own_options) & set(request.given):
            return family
    is_plain = isinstance(model, Machine)
    return Family.COMPLETE if is_plain or request.extra_states else Family.COVERING


def _generator(family: Family) -> Callable[[Model, Request], Suite]:
    """Imports only the family that is asked for."""
    match family:
        case Family.COMPLETE:
            from statewalk.api.generators.complete import generate
        case Family.COVERING:
            from statewalk.api.generators.covering import generate
        case Family.BUDGETED:
            from statewalk.api.generators.budgeted import generate
        case Family.IN_CONTEXT:
            from statewalk.analyses.context.generator import generate
        case Family.USAGE:
            from statewalk.analyses.usage.generator import generate
    return generate
