"""Values that the system chooses, as `ticket(?token)` captures one.

Tests are planned with a stand-in for each, such as `?token`, which differs from every other value
in the model; a run sends the real value wherever a test has the stand-in. A real value need not
differ from anything, so proofs leave each choice free instead, as one more parameter of the input.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from statewalk.model.effects import Effect, Variable
from statewalk.model.errors import ModelError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import simplified
from statewalk.model.expressions.operators import EQUALITIES, Value
from statewalk.model.expressions.text import text_of
from statewalk.model.expressions.tree import Apply, Constant, Expression, Name, all_of, parts
from statewalk.model.replies import Capture

NEW_VALUES = (
    "each value that the system chooses differs from the model's other values and from the "
    "arguments that tests make up"
)
"""The assumption of whatever is worked out on stand-ins."""

_FIRST_INTEGER = 7_000_000_000_000_000_001


class Captures:
    """Which names can hold a captured value, and the stand-ins for those values."""

    def __init__(self, effects: Sequence[Effect], variables: Mapping[str, Variable]) -> None:
        captured = list(dict.fromkeys(name for each in effects for name in captured_by(each)))
        self.holders = _holders(effects, captured) if captured else set()
        self._kept = [name for name in variables if name in self.holders]
        self._stand_ins: dict[str, list[Value]] = {}
        self.texts: dict[Value, str] = {}
        """How suites write each stand-in."""
        for name in captured:
            for copy in range(len(self._kept)):
                text = f"?{name}#{copy + 1}" if copy else f"?{name}"
                is_text = variables[name].domain.kind is str
                stand_in = text if is_text else _FIRST_INTEGER + len(self.texts)
                self.texts[stand_in] = text
                self._stand_ins.setdefault(name, []).append(stand_in)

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
            *firsts, last = map(Constant, self._stand_ins[name])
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
                used := self.holders.intersection(_names(carried(*part.operands)))
            ):
                raise ModelError(
                    f"`{text_of(part)}` computes with {min(used)!r}, which is captured",
                    hint="A captured value can be copied, compared with == or !=, and sent back.",
                )


def captured_by(effect: Effect) -> list[str]:
    fields = (field for reply in effect.replies or () for field in reply.fields)
    return [field.variable for field in fields if isinstance(field, Capture)]


def choice_of(variable: str) -> str:
    """The parameter for the value that a variable captures. No user's name can look like it."""
    return f"?{variable}"


def is_choice(name: str) -> bool:
    return name.startswith("?")


def with_free_choices(effect: Effect) -> Effect:
    """The effect, with each capture assigning the parameter for its choice."""
    chosen = {name: Name(choice_of(name)) for name in captured_by(effect)}
    return replace(effect, updates={**effect.updates, **chosen})


def sharing_values(
    names: Iterable[str], updates: Iterable[tuple[str, Expression]], applications: Iterable[Apply]
) -> set[Expression]:
    """These names, and all that is copied to them, copied from them or compared with them."""
    groups = [{Name(name), *carried(value)} for name, value in updates]
    groups += [set(carried(*each.operands)) for each in applications if each.operator in EQUALITIES]
    found: set[Expression] = set(map(Name, names))
    while True:
        reached = {each for each in found if isinstance(each, Name)}
        if not (more := {each for group in groups if group & reached for each in group} - found):
            return found
        found |= more


def carried(*expressions: Expression) -> Iterator[Expression]:
    """The parts whose value an expression can pass on unchanged."""
    for expression in expressions:
        if isinstance(expression, Apply) and expression.operator == "if":
            yield from carried(*expression.operands[1:])
        else:
            yield expression


def _holders(effects: Sequence[Effect], captured: Iterable[str]) -> set[str]:
    updates = (update for effect in effects for update in effect.updates.items())
    applications = (part for effect in effects for part in _applications(effect))
    return _names(sharing_values(captured, updates, applications))


def _names(expressions: Iterable[Expression]) -> set[str]:
    return {each.name for each in expressions if isinstance(each, Name)}


def _applications(effect: Effect) -> Iterator[Apply]:
    fields = [field for reply in effect.replies or () for field in reply.fields]
    for expression in (effect.guard, *effect.updates.values(), *fields):
        if isinstance(expression, Apply):
            yield from (part for part in parts(expression) if isinstance(part, Apply))
