"""A picture of a model."""

import os
from dataclasses import dataclass, field
from typing import Any

from statewalk.calls.load import as_model
from statewalk.calls.overwriting import DRAWING, check_outputs
from statewalk.formats.files import PathLike, write_text
from statewalk.model.errors import LimitError, OptionError, did_you_mean
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.progress import stage
from statewalk.model.words import counted
from statewalk.report.neighbourhood import nearest_first, sizes
from statewalk.report.picture import picture

# Each counts boxes and arrows together. Layout time rises steeply with them in a dense model.
MOST_DRAWN_WHOLE = 300
NEIGHBOURHOOD = 120
MOST_DRAWN = 1_000


@dataclass(frozen=True)
class Drawing:
    """It shows itself in Jupyter."""

    svg: str = field(repr=False)
    path: str | None
    states: int
    """How many are shown."""
    states_left_out: int
    notes: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "svg"}

    def _repr_svg_(self) -> str:
        return self.svg


@stage("Drawing")
def draw(
    model: Model | type | PathLike,
    output: PathLike | None = None,
    *,
    around: str | None = None,
    depth: int | None = None,
) -> Drawing:
    """Draw a model as SVG, and write it to `output` if that is given.

    A large model is cut down to the states nearest the initial one. `around` names another
    centre, and `depth` asks for all the states up to that many steps before or after it.
    """
    check_outputs({DRAWING: output}, inputs=[model])
    model = as_model(model)
    graph = model.control
    if around is not None and around not in graph.state_index:
        hint = did_you_mean(around, graph.states)
        raise OptionError(f"the model has no state {around!r}", hint=hint)
    centre = graph.initial if around is None else graph.state_index[around]
    if depth is None:
        states = _that_fit(graph, centre, both_ways=around is not None)
    else:
        states = _within(graph, centre, depth)
    notes, footnote = list(model.origin.notes), ""
    if left_out := len(graph.states) - len(states):
        footnote = f"{len(states):,} of {len(graph.states):,} states, around {graph.states[centre]}"
        if depth is None:
            notes.append("The model is too large for one picture: see --around and --depth.")
    svg = picture(model, states, footnote=footnote)
    if output is not None:
        write_text(output, svg)
    path = None if output is None else os.fspath(output)
    return Drawing(svg, path, len(states), left_out, tuple(notes))


def _that_fit(graph: Machine, centre: int, *, both_ways: bool) -> list[int]:
    states = nearest_first(graph, centre)
    if sizes(graph, states)[-1] <= MOST_DRAWN_WHOLE:
        return states
    if both_ways:
        states = nearest_first(graph, centre, len(states))
    return states[: (sizes(graph, states) <= NEIGHBOURHOOD).sum()]


def _within(graph: Machine, centre: int, depth: int) -> list[int]:
    if depth < 0:
        raise OptionError(f"the depth cannot be {depth}")
    states = nearest_first(graph, centre, depth)
    if (size := int(sizes(graph, states)[-1])) > MOST_DRAWN:
        raise LimitError(
            f"depth {depth} takes {counted(len(states), 'state')} and "
            f"{counted(size - len(states), 'arrow')}, past the limit of {MOST_DRAWN:,} together",
            hint="Lower --depth, or leave it out. `report` lets you browse a model of any size.",
        )
    return states
