"""Writing a model in another format."""

import os
from dataclasses import dataclass, replace
from typing import Any

from statewalk.calls.load import as_model
from statewalk.calls.machines import as_machine
from statewalk.calls.overwriting import MODEL, check_outputs
from statewalk.formats.files import PathLike, suffix_of
from statewalk.formats.models import holds_data, lost_in, write_model
from statewalk.model.columns import Column
from statewalk.model.data_model import DataModel
from statewalk.model.errors import Location, ModelError
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.progress import stage
from statewalk.model.timed_model import TimedModel
from statewalk.model.words import listed
from statewalk.semantics.kinds import semantics_of

_YAML = ".yaml", ".yml"


@dataclass(frozen=True)
class Conversion:
    """What `convert` wrote, and what the format could not hold."""

    path: str
    states: int
    transitions: int
    lost: tuple[str, ...]
    """What the format could not hold. Empty unless `lossy` was asked for."""
    notes: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return dict(vars(self))


@stage("Converting")
def convert(model: Model | type | PathLike, path: PathLike, *, lossy: bool = False) -> Conversion:
    """Write a model as YAML, DOT, CSV or Mermaid, by the suffix of `path`.

    If the format cannot hold all of the model, nothing is written unless `lossy` is set.
    """
    model = as_model(model)
    check_outputs({MODEL: path}, inputs=[model.origin.file])
    return _write(model, path, lossy=lossy)


@stage("Writing the model")
def save(model: Model, path: PathLike) -> None:
    """Write a whole model, in the format that the suffix of `path` gives."""
    check_outputs({MODEL: path})
    _write(as_model(model), path, lossy=False)


def _write(model: Model, path: PathLike, *, lossy: bool) -> Conversion:
    notes, lost, properties = model.origin.notes, [], model.origin.properties
    if isinstance(model, TimedModel):
        if suffix_of(path) not in _YAML:
            lost.append("its timers, which would become inputs")
            model = model.untimed
    elif not isinstance(model, Machine | DataModel):
        structured = semantics_of(model).structured
        model = as_machine(model, needed_for="`convert`")
        model = _with_output_names(model) if structured else model
    if isinstance(model, DataModel) and not holds_data(path, model):
        lost.append("its variables, parameters and updates")
        model = _outline(model)
    if properties and (suffix_of(path) not in _YAML or model.origin.properties != properties):
        lost.append(f"its {listed(sorted({f'{each.kind}s' for each in properties}))}")
    lost += lost_in(path, model.control)
    if lost and not lossy:
        raise ModelError(
            f"a {suffix_of(path)} file cannot hold all of this model: it would lose {listed(lost)}",
            where=Location(model.origin.file),
            hint="Pass --lossy to write the rest."
            if suffix_of(path) in _YAML
            else "Write it as .yaml, or pass --lossy to write the rest.",
        )
    write_model(model, path)
    return Conversion(
        os.fspath(path), len(model.states), model.transition_count, tuple(lost), notes
    )


def _with_output_names(machine: Machine) -> Machine:
    """A table names the reply `"ok"` as `ok`. Python's text stays if two names would clash."""
    from statewalk.model.structures import name_of, parsed

    names = tuple(name_of(parsed(each)) for each in machine.outputs)
    return replace(machine, outputs=names) if len(set(names)) == len(names) else machine


def _outline(model: DataModel) -> Machine:
    """The states and transitions of a model with data, each guard as part of its input."""
    from statewalk.formats.machines.yaml.data_writer import with_given_ids
    from statewalk.model.expressions.text import text_of
    from statewalk.model.expressions.tree import TRUE

    def guarded(transition: int) -> str:
        rule = model.rules[transition]
        guard = "otherwise" if rule.otherwise else rule.guard != TRUE and text_of(rule.guard)
        return model.input_of(transition) + (f" [{guard}]" if guard else "")

    names, codes = Column.of([guarded(each) for each in range(model.transition_count)])
    return replace(with_given_ids(model), inputs=tuple(names), input=codes)
