"""How a rule names steps: `DATA`, `DATA/354`, `*/5*`, `pay/ok [amount > balance]`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from statewalk.model.errors import ModelError, did_you_mean
from statewalk.model.expressions.tree import FALSE, TRUE, Expression, any_of
from statewalk.model.outputs import DONT_CARE, QUIET, fits_pattern, in_any_order, split_replies
from statewalk.model.times import WAIT
from statewalk.validation.properties.names import Names

_ENCLOSED = re.compile(r"""(?<!\w)"[^"]*"|(?<!\w)'[^']*'|\[(?:[^][]|\[[^][]*\])*\]|\([^()]*\)""")
_ANY_TEXT = re.compile(r"\*|(?<=[( ])_(?=[,)])")
_CONDITION = re.compile(r"(?<=\s)\[\0*\]")


def masked(text: str) -> str:
    """With NUL for what is inside quotes and brackets, so that no word there is taken for ours."""
    return _ENCLOSED.sub(
        lambda found: found[0][0] + "\0" * (len(found[0]) - 2) + found[0][-1], text
    )


def options(text: str) -> list[str]:
    """The parts between `or`."""
    cuts = [0, *(at for x in re.finditer(r" or ", masked(text)) for at in x.span()), len(text)]
    return [text[start:stop] for start, stop in zip(cuts[::2], cuts[1::2], strict=True)]


class Wildcard:
    """A name in which `*`, or `_` as a value, stands for any text, unless it is in quotes."""

    def __init__(self, text: str) -> None:
        text = text.strip()
        is_quoted = bool(re.fullmatch(r"([\"'])\0*\1", masked(text)))
        self.text = text[1:-1] if is_quoted else text
        self.parts = [self.text] if is_quoted else _ANY_TEXT.split(text)

    @property
    def is_plain(self) -> bool:
        return len(self.parts) == 1

    def fits(self, name: str) -> bool:
        if self.is_plain:
            return name == self.text
        first, *middle, last = self.parts
        at = len(first)
        for part in middle:
            if (at := name.find(part, at)) < 0:
                return False
            at += len(part)
        return name.startswith(first) and name[at:].endswith(last)

    def fits_input(self, name: str) -> bool:
        """A learned table has the arguments in its inputs' names, as in `pin(code=7)`."""
        return self.fits(name) or self.fits(name.partition("(")[0])

    def fits_output(self, output: str) -> bool:
        return any(map(self.fits, _readings(output)))


def replies_in(output: str) -> list[str]:
    return list(in_any_order(output) or split_replies(output))


def _readings(output: str) -> Iterator[str]:
    """An output goes by its whole text, and by each of its replies with or without the values."""
    yield output
    for reply in replies_in(output):
        yield from (reply, reply.partition("(")[0])


class StepPattern(NamedTuple):
    """Steps with some inputs, each under a condition, and with any of some outputs."""

    inputs: Mapping[str, Expression]
    outputs: Sequence[Wildcard] = ()
    """Empty for any."""
    is_negated: bool = False
    """With none of those outputs."""

    def holds(self, symbol: str, output: str) -> Expression:
        if symbol not in self.inputs:
            return FALSE
        fits = not self.outputs or any(each.fits_output(output) for each in self.outputs)
        return self.inputs[symbol] if fits != self.is_negated else FALSE


class Steps(NamedTuple):
    text: str = ""
    patterns: Sequence[StepPattern] = ()

    def holds(self, symbol: str, output: str) -> Expression:
        return any_of(each.holds(symbol, output) for each in self.patterns)

    def with_any_output(self, text: str = "") -> "Steps":
        return Steps(text or self.text, [StepPattern(each.inputs) for each in self.patterns])


def steps_of(text: str | None, names: Names) -> Steps:
    """A name that is no input is an output, of the input before it if there is one."""
    patterns, before = [], "*"
    for option in options(text) if text else ():
        condition = ""
        if found := _CONDITION.search(masked(option)):
            condition = option[found.start() + 1 : found.end() - 1]
            option = f"{option[: found.start()].rstrip()}{option[found.end() :]}"
        symbol, output = _halves(option, before, names)
        before = "*" if output is None else symbol
        inputs = list(filter(Wildcard(symbol).fits_input, names.inputs))
        if condition and names.semantics.timed and WAIT in inputs:
            hint = "Name the input, or state the condition as an invariant."
            raise ModelError("a condition cannot go with an unprompted output", hint=hint)
        conditions = {x: names.condition(condition, x) if condition else TRUE for x in inputs}
        patterns.append(
            StepPattern(conditions, [] if output is None else [output_of(output, names)])
        )
    return Steps(text or "", patterns)


def _halves(text: str, before: str, names: Names) -> tuple[str, str | None]:
    """Names may hold slashes too, so the input is the longest start that names one."""
    cuts = [at for at, each in enumerate(masked(text)) if each == "/"]
    for cut in reversed([*cuts, len(text)]):
        if any(map(Wildcard(text[:cut]).fits_input, names.inputs)):
            return text[:cut], text[cut + 1 :] if cut < len(text) else None
    if names.outputs is not None and is_known(Wildcard(text), names):
        return before, text
    name = Wildcard(text[: cuts[0]] if cuts else text).text
    if cuts or names.outputs is None:
        raise ModelError(f"the model has no input {name!r}", hint=did_you_mean(name, names.inputs))
    hint = did_you_mean(name, [*names.inputs, *_output_names(names)])
    raise ModelError(f"the model has no input or output {name!r}", hint=hint)


def output_of(text: str, names: Names) -> Wildcard:
    if not (output := Wildcard(text)).text:
        raise ModelError("an output is missing", hint=f"Write `{QUIET}` for silence.")
    if output.is_plain and not is_known(output, names):
        near = did_you_mean(output.text, _output_names(names))
        raise ModelError(
            f"the model has no output {output.text!r}",
            hint=f"{near} If it is not meant to have one, write `{output.text}*`.".lstrip(),
        )
    return output


def is_known(output: Wildcard, names: Names) -> bool:
    """Whether the model names such an output, or may work one out."""
    if names.outputs is None:
        return True
    bare = Wildcard(output.text.partition("(")[0]) if names.computes_outputs else output
    dont_care = names.model.control.dont_care
    return any(
        output.fits_output(each)
        or bare.fits_output(each)
        or (names.computes_outputs and not output.is_plain and "(" in each)
        or (
            dont_care
            and DONT_CARE in each
            and (not output.is_plain or fits_pattern(each, output.text))
        )
        for each in names.outputs
    )


def _output_names(names: Names) -> list[str]:
    replies = (reply for each in names.outputs or () for reply in replies_in(each))
    return [each.partition("(")[0] for each in replies] if names.computes_outputs else list(replies)
