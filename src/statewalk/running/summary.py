"""Failures and results in words, the same for the command line, the library and pytest."""

from collections.abc import Callable, Iterator
from textwrap import indent
from typing import Literal

from statewalk.model.outputs import QUIET
from statewalk.model.semantics import NO_ARGS, Action
from statewalk.model.suite import Test
from statewalk.model.words import counted, listed, percent_down
from statewalk.running.results import Failure, Fault, RunResult

_MOST_FAULTS_SHOWN = 10
_MOST_STEPS_SHOWN = 20
_MOST_LINES_SHOWN = 20
_LONGEST_TEXT = 300
_LONGEST_NAME = 120
OUT_OF_TIME = "The time limit ended this run, so another may end at a different test."
HEADINGS = {
    "output": "Wrong output",
    "timing": "Wrong timing",
    "assertion": "Failed assertion",
    "timeout": "Time-out",
    "livelock": "Livelock",
    "crash": "Crash",
    "exception": "Exception",
}


def summary(result: RunResult, replay: Callable[[int], str] = "run(..., only=[{}])".format) -> str:
    """Each fault, then the verdict. `replay` spells how to run one test again."""
    return "\n\n".join([*fault_paragraphs(result, replay), "\n".join(verdict_lines(result))])


def fault_paragraphs(result: RunResult, replay: Callable[[int], str]) -> Iterator[str]:
    for fault in result.failures[:_MOST_FAULTS_SHOWN]:
        again = replay(fault.test)
        yield describe_failure(fault) + (f"\n  Replay: {again}" if again else "")
    if (hidden := len(result.failures) - _MOST_FAULTS_SHOWN) > 0:
        yield f"... and {counted(hidden, 'more fault')}. The JSON output lists them all."


def describe_failure(failure: Failure, *, briefly: bool = False) -> str:
    """A heading, the path through the model, and expected against observed.

    `briefly` gives only the first line of an exception's message.
    """
    heading = f"{HEADINGS[failure.kind]} in test {failure.test}"
    if isinstance(failure, Fault) and failure.count > 1:
        heading += f", the shortest of {failure.count:,} with this fault"
    if failure.original and (steps := len(failure.original.inputs)) > len(failure.inputs):
        heading += f", shrunk from {steps:,} steps"
    elif failure.original:
        heading += ", with simpler values"
    if failure.flaky:
        heading += " (flaky: it did not repeat when run again)"
    is_message = failure.kind in ("assertion", "exception")
    observed, *more = failure.observed.split("\n") if is_message else [failure.observed]
    more = [] if briefly else more[:_MOST_LINES_SHOWN]
    lines = [
        *_path(failure),
        f"Expected: {shown(failure.expected)}",
        f"Observed: {shown(observed)}" + (f" (at {failure.where})" * bool(failure.where)),
        *(f"  {shown(line.rstrip())}" for line in more if line.strip()),
    ]
    if failure.printed:
        printed = map(shown, failure.printed.split("\n"))
        lines += ["It printed:", *(f"  {line}" for line in printed if line != "''")]
    if isinstance(failure, Fault) and failure.cause:
        lines.append(f"Likely cause: {failure.cause}.")
    if hint := _adapter_hint(failure):
        lines.append(f"Hint: {hint}")
    return f"{heading}:\n" + indent("\n".join(lines), "  ")


def _adapter_hint(failure: Failure) -> str:
    """For the failures that are more often the adapter's than the system's."""
    if failure.kind == "output" and failure.observed == QUIET:
        return f"{QUIET} means no reply, as from an adapter's method that returns nothing."
    if failure.kind == "output" and failure.expected.isdigit():
        if failure.observed == f"{failure.expected}.0":
            return "a float is another output than a whole number; return int(...)."
        if failure.observed.isidentifier() and failure.observed.isupper():
            return "an enum member counts by its name; for its number, return its .value."
    if failure.kind == "exception" and failure.observed.partition(":")[0] == failure.expected:
        return "to make an exception an output, catch it in the adapter and return it."
    return ""


def _path(failure: Failure) -> Iterator[str]:
    count = len(failure.inputs)
    first = max(0, count - _MOST_STEPS_SHOWN)
    last = failure.observed if failure.kind == "output" else f"({failure.kind})"
    outputs = [*("(any)" if each is None else each for each in failure.outputs), last]
    rows = [["step", "state", "input", "output"]]
    for step in range(first, count):
        sent = str(Action(failure.inputs[step], failure.args[step] if failure.args else NO_ARGS))
        state = failure.states[step] if failure.states else ""
        rows.append([str(step + 1), *map(shown, (state, sent, outputs[step]))])
    if not failure.states:
        rows = [[number, *rest] for number, _, *rest in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if first:
        yield f"(after {counted(first, 'earlier step')})"
    for number, *cells in rows:
        line = "  ".join([number.rjust(widths[0]), *map(str.ljust, cells, widths[1:])]).rstrip()
        yield f"{line}  <--" if number == str(count) else line


def shown(text: str) -> str:
    """Quoted where it would otherwise be invisible, or would steer the terminal."""
    if len(text) > _LONGEST_TEXT:
        text = text[:_LONGEST_TEXT] + "..."
    return text if text and text.isprintable() and not text.endswith(" ") else repr(text)


def verdict_lines(result: RunResult) -> Iterator[str]:
    yield ": ".join(verdict_of(result))
    yield from remarks(result)
    if result.guaranteed:
        yield f"Guarantee: {result.suite.guarantee}"
    if result.suite.next and result.passed == result.executed:
        yield result.suite.next
    if result.reset_cost is not None and not result.failures:
        if cost := round(result.reset_cost):
            yield f"A reset takes as long as {counted(cost, 'step')} (--reset-cost {cost})."
        else:
            yield "A reset takes less time than a step (--reset-cost 0)."


def remarks(result: RunResult) -> Iterator[str]:
    """What qualifies the verdict."""
    yield from map(describe_failed_close, result.failed_closes)
    if result.stopped:
        yield f"Stopped early: {result.stopped}"
    if result.suite.due is not None:
        yield OUT_OF_TIME
    if result.coverage is not None:
        short = "" if result.covered_enough else f", short of the {result.min_coverage:g}% required"
        percent = percent_down(result.coverage / 100, places=1)
        yield f"Passing tests took {percent:g}% of the transitions{short}."
    if not result.failures and result.known:
        yield "No guarantee holds while there are known failures."
    elif result.off_plan and not result.failures:
        yield (
            f"No guarantee holds: in {counted(result.off_plan, 'test')}, a timer kept coming too "
            "close to a step for the test to go as planned. The model allows what the system did."
        )
    elif not (result.guaranteed or result.failures or result.failed_closes):
        needed = result.suite.needed or result.suite.tests
        yield f"No guarantee yet: it needs all {needed:,} tests of the suite to pass."


def describe_failed_close(how: str) -> str:
    return f"The tear-down failed: {shown(how)}"


def verdict_of(result: RunResult) -> tuple[Literal["Passed", "Failed", "Incomplete"], str]:
    """The verdict in a word, and the counts behind it."""
    others = {"failed as known": result.known, "did not run": result.selected - result.executed}
    rest = listed([f"{count:,} {what}" for what, count in others.items() if count])
    rest = f"; {rest}" * bool(rest)
    rest += f" ({counted(result.steps, 'step')}, {_duration(result.seconds)})."
    tests = counted(result.selected, "test")
    if result.passed == result.selected and not result.failed_closes:
        return "Passed", f"{'all ' * (result.passed > 1)}{tests}{rest}"
    if result.failures:
        faults = counted(len(result.failures), "fault")
        return "Failed", f"{faults}, in {result.failed + result.errors:,} of {tests}{rest}"
    if result.failed_closes:
        return "Failed", f"the tear-down, though {result.passed:,} of {tests} passed{rest}"
    if result.known == result.selected:
        return "Failed", f"no test passed{rest}"
    if result.executed == result.selected:
        return "Passed", f"{result.passed:,} of {tests}{rest}"
    return "Incomplete", f"{result.passed:,} of {tests} passed{rest}"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{2 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6_000 else f"{seconds / 3_600:.1f} h"


def name_of(number: int, test: Test) -> str:
    """`17-begin-insert-commit`, for lists of tests."""
    name = "-".join([str(number), *test.inputs[:_LONGEST_NAME]])
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
