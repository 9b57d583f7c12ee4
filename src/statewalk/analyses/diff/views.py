"""Differences in words, for the terminal and the page."""

from collections.abc import Iterator

from statewalk.analyses.diff.comparison import Comparison
from statewalk.analyses.diff.findings import Difference
from statewalk.model.words import counted


def title(result: Comparison, difference: Difference) -> str:
    (left, right), action = result.names, difference.actions()[difference.step - 1]
    if difference.step < len(difference.inputs):
        return f"{action} has another effect, which shows later"
    return {
        "conflict": f"{action} gets another reply",
        "left-open": f"{right} specifies {action} where {left} leaves it open",
        "right-open": f"{left} specifies {action} where {right} leaves it open",
        "left-allows-more": f"{left} allows more replies to {action}",
        "right-allows-more": f"{right} allows more replies to {action}",
    }[difference.kind]


def witness(difference: Difference) -> list[str]:
    """Each step with the reply that both allow, and the last one bare."""
    steps = zip(difference.actions(), (*difference.outputs, None), strict=True)
    return [str(action) if reply is None else f"{action}/{reply}" for action, reply in steps]


def replies(difference: Difference) -> tuple[str, str]:
    left, right = ("(left open)" if x is None else x for x in (difference.left, difference.right))
    return left, right


def remarks(difference: Difference) -> Iterator[str]:
    if difference.step < len(difference.inputs):
        yield f"The models part at step {difference.step}."
    if difference.symptoms > 1:
        yield f"It shows in {counted(difference.symptoms, 'place')}."
    if difference.behind_another:
        yield "The way there passes another difference."
    if not difference.shortest:
        yield "A shorter witness may exist."
