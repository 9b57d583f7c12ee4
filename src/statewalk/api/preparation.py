"""From what a user names to a suite, the policy that judges it, and a way to reach the system."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from statewalk.api.check import COUNTEREXAMPLES, errors_in
from statewalk.calls.load import as_model, model_for
from statewalk.calls.options import refuse_with
from statewalk.calls.request import Request
from statewalk.calls.suites import as_suite, file_of
from statewalk.formats.files import PathLike
from statewalk.formats.suite_tests import holds_a_suite
from statewalk.model.errors import (
    FileError,
    Location,
    ModelError,
    OptionError,
    SuiteError,
)
from statewalk.model.guarantees import OfUse
from statewalk.model.kinds import Model
from statewalk.model.suite import Suite
from statewalk.model.words import counted
from statewalk.running.policy import Policy
from statewalk.running.system import System
from statewalk.semantics.kinds import has_timers, semantics_of

Source: TypeAlias = Suite | Model | type | PathLike | Sequence[PathLike]


def suite_for(
    source: Source,
    *,
    model: Model | type | PathLike | Sequence[PathLike] | None = None,
    start: str | None = None,
    product: Any = None,
    ignore_model_errors: bool = False,
    **generation: Any,
) -> Suite:
    """A suite as it is, or the one that `generate` makes for a model, if it is fit to run."""
    stored, request = stored_suite(source, model), Request.of(generation)
    if stored is None:
        from statewalk.api.generate import generate

        assert not isinstance(source, Suite)
        model = _model_to_test(source, start, product)
        if not ignore_model_errors:
            for each in model, *request.context:
                _refuse_errors(as_model(each))
        return _with_tests(generate(model, **vars(request)))
    if generation:
        raise OptionError(
            f"{next(iter(generation))!r} is for generating tests, but this is already a suite",
            hint="Name the model in place of the suite.",
        )
    if not model and (start is not None or product is not None):
        raise OptionError(
            "--start and --product change a model, but this is a suite",
            hint="Name its model with --model, or leave them out.",
        )
    suite = as_suite(stored, model_for(model, start=start, product=product) if model else None)
    if outdated := suite.outdated or _other_use(suite):
        file = file_of(stored)
        raise SuiteError(
            f"the suite is out of date: {outdated}",
            where=Location(file),
            hint=f"Generate it again: statewalk generate MODEL -o {file or 'SUITE.jsonl'}, with "
            "the options it had. If the model is unchanged, name it with --model and give the "
            "suite's --start and --product.",
        )
    if suite.model is not None and suite.method != "in-context" and not ignore_model_errors:
        # The tests that show how a model breaks its rules are there to be run.
        _refuse_errors(suite.model, properties=suite.method != COUNTEREXAMPLES)
    return _with_tests(suite)


def _other_use(suite: Suite) -> str:
    """A model's own hash leaves out how it is used, on which a usage suite's guarantee rests."""
    model = suite.model
    if not isinstance(suite.claim, OfUse) or model is None:
        return ""
    from statewalk.analyses.usage.profile import profile_digest, testable_cells, usage_chain

    chain = usage_chain(model)
    if profile_digest(chain, testable_cells(model, chain)) == suite.claim.profile:
        return ""
    return "its model's probabilities or classes of data, or their order, have changed"


def _with_tests(suite: Suite) -> Suite:
    if not suite:
        raise SuiteError(
            "the suite has no tests, so running it would show nothing", hint="\n".join(suite.notes)
        )
    return suite


def _refuse_errors(model: Model, *, properties: bool = True) -> None:
    if errors := errors_in(model, properties=properties):
        first, *others = errors
        more = f"`statewalk check` lists {counted(len(others), 'more error')}. " * bool(others)
        raise ModelError(
            first.message,
            where=first.where,
            hint=f"{first.hint}\n{more}To run it as it is, add --ignore-model-errors.".lstrip(),
        )


def model_to_walk(
    source: Source,
    *,
    start: str | None = None,
    product: Any = None,
    ignore_model_errors: bool = False,
    **rest: Any,
) -> Model:
    """The model of an online run, whose tests are made up as it goes."""
    refuse_with("--online", **dict.fromkeys(rest, True))
    if stored_suite(source, None) is not None:
        raise OptionError("--online walks a model, but this is a suite", hint="Name the model.")
    assert not isinstance(source, Suite)
    model = model_for(source, start=start, product=product)
    if not ignore_model_errors:
        _refuse_errors(model)
    return model


def _model_to_test(
    source: Model | type | PathLike | Sequence[PathLike], start: str | None, product: Any
) -> Model:
    try:
        return model_for(source, start=start, product=product)
    except (FileError, ModelError) as error:
        if (error.where.file or "").lower().endswith(".txt"):  # a suffix of both models and suites
            error.hint += "\nIf this file holds tests, name their model with --model."
        raise


def stored_suite(source: Source, model: object) -> Suite | PathLike | None:
    """None if the source is a model."""
    if isinstance(source, Suite):
        return source
    if isinstance(source, str | os.PathLike) and (model is not None or holds_a_suite(source)):
        return source
    if model is not None:
        raise OptionError("a model was given twice", hint="--model goes with a stored suite.")
    return None


def policy_for(
    policy: Policy,
    *,
    known_failures: PathLike | None = None,
    repeats: int | None = None,
    fail_fast: bool = False,
    max_reruns: int | None = None,
) -> Policy:
    if max_reruns is not None and max_reruns < 0:
        raise OptionError("the cap on reruns cannot be negative")
    policy = replace(policy, fail_fast=fail_fast, max_reruns=max_reruns)
    if repeats is not None:
        if repeats != 1 and not policy.can_reset:
            raise OptionError("--repeats needs a reset between runs, and this suite has none")
        policy = replace(policy, repeats=repeats, repeats_all=True)
    if type(policy.repeats) is not int or policy.repeats < 1:
        raise OptionError(f"repeats must be at least 1, not {policy.repeats!r}")
    if known_failures is not None:
        from statewalk.formats.known_failures import read_known_failures

        policy = replace(policy, known=read_known_failures(known_failures, policy.model))
    return policy


def system_for(
    policy: Policy, adapter: Any, adapter_args: Mapping[str, Any] | None, **options: Any
) -> System:
    if _is_test_package(adapter) and (
        os.path.isdir(adapter) or (policy.model and policy.model.diagram)
    ):
        from statewalk.running.altwalker import DEFAULT_TIMEOUT, AltWalkerAdapter

        if policy.model is None or adapter_args:
            raise OptionError(
                "an AltWalker test package needs its diagram, and takes no adapter arguments",
                hint="With a stored suite, name the diagram with --model.",
            )
        adapter, adapter_args = AltWalkerAdapter, {"package": adapter, "model": policy.model}
        options["is_test_package"] = True
        if options.get("isolate") and options.get("timeout") is None:
            options["timeout"] = DEFAULT_TIMEOUT
    if policy.model is not None and (semantics := semantics_of(policy.model)).structured:
        options |= {"structured": True, "raises": semantics.raises}
    if options.get("tolerance") and not (policy.model and has_timers(policy.model)):
        raise OptionError(
            "--tolerance is for a model with timers", hint="For steps, use --timeout."
        )
    return System(
        adapter=adapter,
        adapter_args=dict(adapter_args or {}),
        inputs=() if policy.model is None else policy.model.inputs,
        needs_reset=policy.can_reset,
        **options,
    )


def _is_test_package(adapter: object) -> bool:
    """A folder or a whole file, where any other adapter is `file.py:Name`."""
    if not isinstance(adapter, str | os.PathLike):
        return False
    return os.path.isdir(adapter) or os.fspath(adapter).endswith(".py")
