"""Values that the system chooses. The model holds a stand-in for each, such as `?token`.

A stand-in differs from every other value in the model, which is all that a guard can ask of
it. A run notes the real value, and sends that wherever a test has the stand-in.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from statewalk.model.effects import Effect, Variable
from statewalk.model.errors import ModelError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import simplified
from statewalk.model.expressions.operators import EQUALITIES, Value
from statewalk.model.expressions.text import text_of
from statewalk.model.expressions.tree import Apply, Constant, Expression, Name, all_of, parts
from statewalk.model.replies import Capture

_FIRST_INTEGER = 7_000_000_000_000_000_001


class Captures:
    """Which names can hold a captured value, and the stand-ins for those values."""

    def __init__(self, effects: Sequence[Effect], variables: Mapping[str, Variable]) -> None:
        captured = list(dict.fromkeys(name for each in effects for name in captured_by(each)))
        self.holders = _holders(effects, set(captured)) if captured else set()
        self._kept = [name for name in variables if name in self.holders]
        self._choices: dict[str, list[Value]] = {}
        self.spellings: dict[Value, str] = {}
        """How suites write each stand-in."""
        for name in captured:
            for copy in range(len(self._kept)):
                text = f"?{name}#{copy + 1}" if copy else f"?{name}"
                is_text = variables[name].domain.kind is str
                stand_in = text if is_text else _FIRST_INTEGER + len(self.spellings)
                self.spellings[stand_in] = text
                self._choices.setdefault(name, []).append(stand_in)

    def applied(self, effect: Effect, domains: Mapping[str, Domain]) -> Effect:
        """The effect, with each capture assigning a stand-in that no other variable holds."""
        self._refuse_other_uses(effect, domains)
        updates = dict(effect.updates)
        for name in captured_by(effect):
            held = [
                updates.get(other, Name(other))
                for other in self._kept
                if other != name and domains[other].kind is domains[name].kind
            ]
            *firsts, last = map(Constant, self._choices[name])
            fresh: Expression = last
            for stand_in in reversed(firsts):
                unused = all_of(simplified("!=", value, stand_in) for value in held)
                fresh = simplified("if", unused, stand_in, fresh)
            updates[name] = fresh
        return replace(effect, updates=updates)

    def _refuse_other_uses(self, effect: Effect, domains: Mapping[str, Domain]) -> None:
        for name, domain in domains.items():
            if name in self.holders and domain not in (Domain(int), Domain(str)):
                raise ModelError(
                    f"{name!r} can hold a value that the system chooses, so it cannot be {domain}",
                    hint="Declare it as int or str.",
                )
        for part in _applications(effect):
            if part.operator not in (*EQUALITIES, "if") and (
                used := self.holders.intersection(_carried(*part.operands))
            ):
                raise ModelError(
                    f"`{text_of(part)}` computes with {min(used)!r}, which is captured",
                    hint="A captured value can be copied, compared with == or !=, and sent back.",
                )


def captured_by(effect: Effect) -> list[str]:
    fields = (field for reply in effect.replies or () for field in reply.fields)
    return [field.variable for field in fields if isinstance(field, Capture)]


def _holders(effects: Sequence[Effect], holders: set[str]) -> set[str]:
    """The captured names, and all that they are copied to or compared with."""
    groups = [{name, *_carried(value)} for each in effects for name, value in each.updates.items()]
    groups += [
        set(_carried(*part.operands))
        for effect in effects
        for part in _applications(effect)
        if part.operator in EQUALITIES
    ]
    while joined := {name for group in groups if group & holders for name in group} - holders:
        holders |= joined
    return holders


def _applications(effect: Effect) -> Iterator[Apply]:
    fields = [field for reply in effect.replies or () for field in reply.fields]
    for expression in (effect.guard, *effect.updates.values(), *fields):
        if isinstance(expression, Apply):
            yield from (part for part in parts(expression) if isinstance(part, Apply))


def _carried(*expressions: Expression) -> Iterator[str]:
    """The names whose value an expression can pass on unchanged."""
    for expression in expressions:
        if isinstance(expression, Name):
            yield expression.name
        elif isinstance(expression, Apply) and expression.operator == "if":
            yield from _carried(*expression.operands[1:])
