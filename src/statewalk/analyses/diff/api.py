"""How do two models differ?"""

from collections.abc import Iterable

from statewalk.analyses.diff.comparison import Comparison
from statewalk.analyses.diff.findings import LEFT_IS_LOOSER, RIGHT_IS_LOOSER, Findings, grouped
from statewalk.calls.load import model_for
from statewalk.calls.overwriting import COMPARISON, SUITE, check_outputs
from statewalk.formats.files import PathLike, write_text
from statewalk.model.effort import Effort, by_effort
from statewalk.model.kinds import Model
from statewalk.model.machine import MAX_TABLE_CELLS, Machine
from statewalk.model.progress import stage
from statewalk.model.words import counted, listed

_PASSES_OVER_A_TABLE = 10
"""The limit on work grows with the tables, so that large ones too are searched to the end."""


@stage("Comparing the models")
def diff(
    left: Model | PathLike,
    right: Model | PathLike,
    *,
    suite: PathLike | None = None,
    page: PathLike | None = None,
    product: PathLike | Iterable[str] | None = None,
    effort: Effort = "normal",
) -> Comparison:
    """Compare the behaviour of two models of any kind, whatever their states are called.

    Each difference has a witness. `suite` is a file for those, as tests of the right model, and
    `page` is one for an HTML page that marks the differences on both graphs.
    """
    check_outputs({SUITE: suite, COMPARISON: page}, inputs=[left, right])
    left, right = _loaded(left, right, product)
    findings = _compared(left, right, effort)
    notes = {f"{each.name}: {note}": None for each in (left, right) for note in each.origin.notes}
    kinds = {each.kind for each in findings.symptoms}
    complete = findings.is_complete
    result = Comparison(
        left,
        right,
        equivalent=not kinds and (complete or None),
        left_refines_right=not kinds & LEFT_IS_LOOSER and (complete or None),
        right_refines_left=not kinds & RIGHT_IS_LOOSER and (complete or None),
        differences=tuple(grouped(findings, left, right)),
        complete=complete,
        extent=findings.proof or _extent(findings),
        pairs=findings.pairs,
        depth=findings.depth,
        notes=tuple(notes),
    )
    if suite is not None:
        from statewalk.formats.suite_writer import write_suite

        write_suite(result.suite, suite)
    if page is not None:
        from statewalk.analyses.diff.page import page_of

        write_text(page, page_of(result))
    return result


def _loaded(
    left: Model | PathLike, right: Model | PathLike, product: PathLike | Iterable[str] | None
) -> tuple[Model, Model]:
    """The product fixes the features of whichever model has any."""
    ours, theirs = model_for(left), model_for(right)
    if ours.features:
        ours = model_for(ours, product=product)
    elif not theirs.features:
        return model_for(ours, product=product), theirs
    return ours, model_for(theirs, product=product if theirs.features else None)


def _compared(left: Model, right: Model, effort: Effort) -> Findings:
    if isinstance(left, Machine) and isinstance(right, Machine):
        cells = max(len(left.states), len(right.states)) * len({*left.inputs, *right.inputs})
        if not (left.needs_following or right.needs_following) and cells <= MAX_TABLE_CELLS:
            from statewalk.analyses.diff.tables import compare_tables

            spare = by_effort(effort, low=10_000_000, normal=50_000_000, high=500_000_000)
            return compare_tables(left, right, spare + _PASSES_OVER_A_TABLE * cells)
    from statewalk.analyses.diff.searches import compare_any

    return compare_any(left, right, effort)


def _extent(findings: Findings) -> str:
    pairs = counted(findings.pairs, "pair of configurations", "pairs of configurations")
    gaps = f", but {listed(findings.gaps)}" * bool(findings.gaps)
    if findings.finished:
        return f"The search went to the end, through {pairs}{gaps}."
    return (
        f"The search stopped after {pairs}. It compared the sequences of up to "
        f"{counted(findings.depth, 'step')}, and some longer ones{gaps}."
    )
