"""The one place that knows which semantics goes with which kind of model."""

from statewalk.model.data_model import DataModel
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.semantics import Action, Semantics
from statewalk.model.times import WAIT
from statewalk.semantics.explored import ExploredModel
from statewalk.semantics.tables import TableSemantics


def semantics_of(model: Model) -> Semantics[Action]:
    match model:
        case Machine():
            return TableSemantics(model)
        case DataModel():
            from statewalk.semantics.data.steps import DataSemantics, DiagramSemantics

            return DiagramSemantics(model) if model.diagram else DataSemantics(model)
        case ExploredModel():
            return model.semantics
    from statewalk.semantics.timed.states import timed_semantics

    return timed_semantics(model)  # type: ignore[arg-type]


def explored(model: Model) -> ExploredModel:
    """The model as exploring shows it, whatever else is known of it."""
    return model if isinstance(model, ExploredModel) else ExploredModel(semantics_of(model))


def has_timers(model: Model) -> bool:
    return not isinstance(model, Machine | DataModel) and semantics_of(model).timed


def step_names(model: Model) -> tuple[str, ...]:
    """What a test may do: send each input and, if the model has timers, wait."""
    return (*model.inputs, WAIT) if has_timers(model) else model.inputs
