"""A report as one HTML page that needs no network."""

import base64
import hashlib
import re
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from statewalk.model.arrays import Longs
from statewalk.model.guarantees import NoGuarantee
from statewalk.model.words import counted, percent
from statewalk.report import plots
from statewalk.report.contents import Contents, Figure
from statewalk.report.evidence import Fate, Requirement
from statewalk.report.explorer import Explorer
from statewalk.report.listing import excerpts
from statewalk.report.stepping import as_test
from statewalk.running.results import remarks, replay_advice, verdict_of
from statewalk.running.summary import HEADINGS, adapter_hint, qualifiers, shown

MOST_FAULTS = 100
MOST_GOALS = 500

_SCRIPT_PARTS = "data", "colours", "words", "neighbourhood", "timeline", "stepping", "controls"


class Opening(NamedTuple):
    tone: str
    """`good`, `bad` or `open`."""
    headline: str
    sentences: list[str]


def page(contents: Contents) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "shown": shown,
        "quoted": _with_code,
        "number": "{:,}".format,
    }
    script = "\n".join(_asset(f"script/{part}.js") for part in _SCRIPT_PARTS)
    fates, source = contents.evidence.fates, list(excerpts(contents.model))
    return environment.from_string(_asset("page.html")).render(
        vars(contents),
        opening=opening_of(contents),
        promises=contents.suite and not isinstance(contents.suite.claim, NoGuarantee),
        figures=list(_figures(contents)),
        standing=lambda requirement: _standing(requirement, fates, contents),
        notes=_notes(contents),
        survivors=contents.survivors,
        explorer=Explorer(contents),
        source=source,
        has_states=len(contents.model.states) > 1 or not source,
        as_test=as_test,
        drawn=lambda plot: Markup(plots.svg(plot)),
        headings=HEADINGS,
        qualifiers=qualifiers,
        adapter_hint=adapter_hint,
        replay_advice=replay_advice,
        most_faults=MOST_FAULTS,
        most_goals=MOST_GOALS,
        style=Markup(_asset("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def opening_of(contents: Contents) -> Opening:
    result, suite = contents.result, contents.suite
    if result is None:
        if suite is None:
            return Opening("open", "No tests yet", ["This page shows the model alone."])
        size = f"{counted(suite.tests, 'test')} of {counted(contents.steps, 'step')} in all"
        return Opening("open", "Not run yet", [f"The suite has {size}."])
    headline: str
    headline, counts = verdict_of(result)
    if not result.failures and not result.covered_enough:
        headline = "Short of the required coverage"
    tone = "good" if result.ok else "open" if headline == "Incomplete" else "bad"
    if result.ok and result.known:
        tone, headline = "open", "Passed with known failures"
    return Opening(tone, headline, [counts[0].upper() + counts[1:], *remarks(result)])


def _with_code(text: str) -> Markup:
    """What a sentence has between backticks, set as code."""
    parts = enumerate(re.split("`([^`]+)`", text))
    return Markup().join(Markup("<code>%s</code>") % part if i % 2 else part for i, part in parts)


def _notes(contents: Contents) -> list[str]:
    """Without those on goals, which have a table of their own."""
    told = contents.suite.claim.goals.notes() if contents.suite else ()
    return [note for note in dict.fromkeys(contents.notes) if note not in told]


def _figures(contents: Contents) -> Iterator[Figure]:
    model, result = contents.model, contents.result
    if result is not None:
        yield Figure(
            f"{result.passed:,}",
            f"test{'s' * (result.passed != 1)} passed",
            f"of {result.selected:,}",
        )
    if contents.suite is not None:
        coverage = contents.evidence.coverage
        covered, unreachable = len(coverage.covered), len(coverage.unreachable)
        reachable = model.transition_count - unreachable
        remark = f"{covered:,} of {reachable:,}{' reachable' * bool(unreachable)}"
        remark += ", by passing tests" * (result is not None)
        remark += ", context included" * contents.suite.includes_context
        yield Figure(percent(coverage.percent / 100), "transitions covered", remark)
    yield from (section.figure for section in contents.sections if section.figure)


def _standing(requirement: Requirement, fates: Longs, contents: Contents) -> tuple[str, str]:
    """A requirement's tone and verdict."""
    own = set(fates[requirement.transitions].tolist()) - {Fate.UNREACHABLE}
    faults = () if contents.result is None else contents.result.failures
    if requirement.failing_tests:
        return "bad", "failed"
    if any(fault.suspect in requirement.transitions for fault in faults):
        return "bad", "suspected"
    if not own:
        return "idle", "unreachable"
    if own == {Fate.COVERED}:
        return ("idle", "planned") if contents.result is None else ("good", "passed")
    if Fate.COVERED in own:
        return "open", "partly covered"
    return "open", "undecided" if own == {Fate.UNDECIDED} else "not covered"
