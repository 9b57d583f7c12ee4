"""From a model to the chain that every usage command works on."""

import hashlib
from dataclasses import replace

from statewalk.analyses.usage.cells import Cells
from statewalk.analyses.usage.chain import ENDING, Chain, chain_of, filled_in
from statewalk.model.data_model import DataModel
from statewalk.model.errors import Location, ModelError
from statewalk.model.kinds import Model
from statewalk.semantics.kinds import has_timers
from statewalk.validation.problems import Problem


def usage_chain(model: Model) -> Chain:
    """The model's chain, with what its experts say filled in first."""
    graph = model.control
    if has_timers(model):
        raise ModelError(
            "in a usage model every step is an input, and this model has timers",
            where=Location(model.origin.file),
            hint="`convert --lossy` to another format turns them into inputs.",
        )
    if not (graph.usage and graph.usage.experts):
        return chain_of(graph)
    from statewalk.analyses.usage.fitting.experts import fit_experts

    fitted = fit_experts(graph)
    chain = chain_of(replace(graph, probability=fitted.probability[: graph.transition_count]))
    return replace(chain, notes=(*fitted.notes, *chain.notes))


def testable_cells(model: Model, chain: Chain) -> Cells:
    cells = Cells.of(model)
    cells.require_for(chain.transition[chain.transition != ENDING])
    return cells


def profile_digest(chain: Chain, cells: Cells) -> str:
    """A hash of how the model is used, which its own digest leaves out."""
    shares = chain.by_transition(chain.probability)[cells.transition] * cells.weight
    classes = sorted({f"{each.name} {dict(each.args)}" for each in cells.classes if each.args})
    return hashlib.sha256(shares.astype("<f4").tobytes() + repr(classes).encode()).hexdigest()[:16]


def usage_problems(model: Model) -> list[Problem]:
    """Why the model could not be used as a usage model, if there is a reason."""
    graph = model.control
    try:
        if not (graph.final or graph.usage):
            filled_in(graph)  # the probabilities may only be meant to steer `run --online`
        elif not isinstance(model, DataModel) or not graph.usage or model.errors or model.features:
            usage_chain(model)
        else:
            testable_cells(model, usage_chain(model))
    except ModelError as error:
        return [Problem("usage", error.message, error.where, "error", error.hint)]
    return []
