"""Failures in words, the same for the command line, the library and pytest."""

from collections.abc import Iterator
from textwrap import indent

from statewalk.model.outputs import QUIET
from statewalk.model.semantics import NO_ARGS, Action
from statewalk.model.suite import Test
from statewalk.model.words import counted
from statewalk.running.failures import Failure, Fault

_MOST_STEPS_SHOWN = 20
_MOST_LINES_SHOWN = 20
_LONGEST_TEXT = 300
_LONGEST_NAME = 120
OUT_OF_TIME = "Time ran out, so another run may end at a different test. --seconds sets the limit."
HEADINGS = {
    "output": "Wrong output",
    "timing": "Wrong timing",
    "state": "Wrong state",
    "assertion": "Failed assertion",
    "timeout": "Time-out",
    "livelock": "Livelock",
    "crash": "Crash",
    "exception": "Exception",
}


def describe_failure(failure: Failure, *, briefly: bool = False) -> str:
    """A heading, the path through the model, and expected against observed.

    `briefly` gives only the first line of an exception's message.
    """
    heading = f"{HEADINGS[failure.kind]} in test {failure.test}{qualifiers(failure)}"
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
    if hint := adapter_hint(failure):
        lines.append(f"Hint: {hint}")
    return f"{heading}:\n" + indent("\n".join(lines), "  ")


def qualifiers(failure: Failure) -> str:
    """What follows the number of its test."""
    text = ""
    if isinstance(failure, Fault) and failure.count > 1:
        text += f", the shortest of {failure.count:,} with this fault"
    if failure.original and (steps := len(failure.original.inputs)) > len(failure.inputs):
        text += f", shrunk from {steps:,} steps"
    elif failure.original:
        text += ", with simpler values"
    if failure.flaky:
        text += " (flaky: it did not repeat when run again)"
    return text


def adapter_hint(failure: Failure) -> str:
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


def describe_failed_close(how: str) -> str:
    return f"The tear-down failed: {shown(how)}"


def name_of(number: int, test: Test) -> str:
    """`17-begin-insert-commit`, for lists of tests."""
    name = "-".join([str(number), *test.inputs[:_LONGEST_NAME]])
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
