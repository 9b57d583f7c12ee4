"""Filling in a usage model's probabilities from experts and from a log."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from statewalk.analyses.usage.cells import Cells
from statewalk.analyses.usage.chain import chain_of, filled_in
from statewalk.analyses.usage.event_log import DateOrder, read_event_log
from statewalk.analyses.usage.events import EventLog
from statewalk.analyses.usage.fitting.counts import fitted_probabilities, with_fitted_classes
from statewalk.analyses.usage.fitting.derived_model import derived_model
from statewalk.analyses.usage.fitting.logs import Refusal, log_counts
from statewalk.calls.convert import save
from statewalk.calls.load import as_model
from statewalk.calls.options import refuse_without
from statewalk.calls.overwriting import MODEL, check_outputs
from statewalk.formats.files import PathLike
from statewalk.formats.text.numbers import MAX_NUMBER
from statewalk.model.arrays import Floats
from statewalk.model.effort import Effort
from statewalk.model.errors import ModelError, OptionError
from statewalk.model.kinds import Model
from statewalk.model.progress import stage
from statewalk.model.usage import Statement, Usage
from statewalk.model.words import counted, listed

if TYPE_CHECKING:
    from statewalk.analyses.usage.fitting.experts import ExpertFit

DEFAULT_SMOOTHING = 0.5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class UsageFit:
    """A model with a probability on every transition, and how they were found."""

    model: Model
    """With a probability on every transition, and no constraints left."""
    experts: tuple[str, ...] = ()
    optimal: bool = True
    """False where a non-linear constraint leaves only a local optimum."""
    departures: tuple[tuple[str, Statement], ...] = ()
    """By expert, the constraints that gave way to other experts or to the log."""
    cases: int = 0
    events: int = 0
    refused: tuple[Refusal, ...] = ()
    """Events that the model does not allow, the commonest first."""
    unfinished: int = 0
    """Cases that stop in a state that is not final."""
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<UsageFit {self.model.name!r}: {self.model.transition_count} transitions>"

    @property
    def probabilities(self) -> dict[str, float]:
        """By transition id."""
        given = self.model.control.probability
        assert given is not None
        return {self.model.transition_id(t): p for t, p in enumerate(given.tolist())}

    def as_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "model": self.model.name,
            "probabilities": self.probabilities,
            "departures": [
                {"expert": expert, "constraint": each.text, "line": each.where.line}
                for expert, each in self.departures
            ],
            "refused": [
                {"event": event, "state": state, "count": times, "line": where.line}
                for event, state, times, where in self.refused
            ],
        }


@stage("Fitting probabilities")
def fit_usage(
    model: Model | PathLike | None = None,
    *,
    log: PathLike | None = None,
    output: PathLike | None = None,
    smoothing: float = DEFAULT_SMOOTHING,
    columns: Mapping[str, str] | None = None,
    dates: DateOrder | None = None,
    effort: Effort = "normal",
    seed: int = 0,
) -> UsageFit:
    """Give every transition a probability, and write the model to `output` if there is one.

    What the model leaves open is filled in by maximum entropy under each expert's constraints,
    and the experts are merged. A `log` then decides, smoothed towards that result with
    `smoothing` made-up events for each choice. With no model, one is derived from the log.
    """
    if not 0 <= smoothing <= MAX_NUMBER:
        raise OptionError(f"--smoothing must be from 0 to {MAX_NUMBER:g}, not {smoothing}")
    if log is None:
        smoothed = smoothing != DEFAULT_SMOOTHING
        refuse_without("--log", columns=columns, dates=dates, smoothing=smoothed)
    check_outputs({MODEL: output}, inputs=[model, log])
    events = None if log is None else read_event_log(log, columns=columns, dates=dates)
    if model is not None:
        model = as_model(model)
    elif events:
        model = derived_model(events.spelt_as(()), Path(events.file).stem)
    else:
        raise OptionError("there is nothing to fit", hint="Give a model, a --log, or both.")
    graph, experts, events = model.control, None, events and events.spelt_as(model.inputs)
    if events and not graph.final:
        model = _ending_as(events, model)
        graph = model.control
    if graph.usage and graph.usage.experts:
        from statewalk.analyses.usage.fitting.experts import fit_experts

        experts = fit_experts(graph, effort=effort, seed=seed)
    probability, notes = (experts.probability, experts.notes) if experts else filled_in(graph)
    if events:
        fit, probability = _from_log(model, events, probability, smoothing)
    else:
        fit = UsageFit(model=model, notes=tuple(notes))
    fit = _finished(fit, probability, experts)
    if output is not None:
        save(fit.model, output)
    return fit


def _with_graph(model: Model, **changes: Any) -> Model:
    graph = replace(model.control, **changes)
    return model.with_control(graph)


def _ending_as(log: EventLog, model: Model) -> Model:
    """For a model with no final states, those where the log's cases end, and its dead ends."""
    graph = model.control
    ended = np.array(log_counts(log, Cells.of(model), np.ones(graph.transition_count)).ended)
    dead_ends = np.bincount(graph.source, minlength=len(ended)) == 0
    return _with_graph(model, final=tuple(np.flatnonzero((ended > 0) | dead_ends).tolist()))


def _from_log(
    model: Model, log: EventLog, prior: Floats, smoothing: float
) -> tuple[UsageFit, Floats]:
    graph = model.control
    counts = log_counts(log, Cells.of(model), prior)
    refused = sorted(counts.refusals.values(), key=lambda each: -each.times)
    if not any(counts.taken):
        raise ModelError(
            f"the model allows none of the log's cases to begin, as with {refused[0].event!r}",
            where=refused[0].where,
            hint=f"Its inputs are {listed(graph.inputs)}. Events must be spelt as they are.",
        )
    probability = fitted_probabilities(graph, counts, prior, log.case_count, smoothing)
    if graph.usage:
        model = _with_graph(model, usage=with_fitted_classes(graph.usage, counts, smoothing))
    notes = list(log.notes)
    if graph.probability is not None and (written := int(np.sum(graph.probability > 0))):
        notes.append(
            f"The log replaces {counted(written, 'written probability', 'written probabilities')}."
        )
    unfinished = sum(counts.ended) - sum(counts.ended[state] for state in graph.final)
    return UsageFit(
        model=model,
        cases=log.case_count,
        events=len(log.codes),
        refused=tuple(refused),
        unfinished=round(unfinished),
        notes=tuple(notes),
    ), probability


def _ten_digits(probability: float) -> float:
    """Near 1, more: what is left may be the only chance of ending."""
    return round(probability, 15) if probability > 1 - 1e-6 else float(f"{probability:.10g}")


def _finished(fit: UsageFit, probability: Floats, experts: "ExpertFit | None") -> UsageFit:
    graph = fit.model.control
    tidy = np.array(list(map(_ten_digits, probability.tolist())))
    usage = Usage(graph.usage.classes) if graph.usage and graph.usage.classes else None
    model = _with_graph(fit.model, probability=tidy[: graph.transition_count], usage=usage)
    notes = *graph.origin.notes, *fit.notes, *chain_of(model.control).notes
    fit = replace(fit, model=model, notes=notes)
    if experts is None:
        return fit
    return replace(
        fit,
        experts=tuple(experts.constraints),
        optimal=experts.optimal,
        departures=tuple(experts.departures(tidy)),
    )
