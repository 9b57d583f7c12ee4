"""Works out the variables and parameters that a table uses without declaring them."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, TypeAlias

from statewalk.model.errors import Location, ModelError
from statewalk.model.expressions.operators import EQUALITIES, OPERATORS, Kind
from statewalk.model.expressions.tree import Apply, Constant, Expression, Name, names_in, parts

Slot: TypeAlias = tuple[str | None, str]
"""An input and the name of its parameter, or None and the name of a variable or constant."""

_ALIKE, _ALIKE_FROM_THE_START = 0.75, 0.65


class Use(NamedTuple):
    """An expression in a row. An assignment stands as an equation, since its sides are alike."""

    input: str
    expression: Expression
    kind: Kind | None
    where: Location


def inferred(
    uses: Sequence[Use], known: Mapping[Slot, Kind | None], captured: Iterable[str]
) -> dict[Slot, Kind]:
    """The type of each `known` name that has none, and of each other name, as a parameter."""
    inference = _Inference(known)
    inference.settle(uses)
    inference.sums = int  # only now, as `+` also joins strings
    inference.settle(uses)
    for name in captured:
        inference.kinds.setdefault((None, name), str)
    inference.settle(uses)
    for use in uses:
        inference.check(use)
    return {slot: kind for slot, kind in inference.kinds.items() if not known.get(slot)}


class _Inference:
    def __init__(self, known: Mapping[Slot, Kind | None]) -> None:
        self._known = known
        self.kinds = {slot: kind for slot, kind in known.items() if kind}
        self.sums: Kind | None = None

    def check(self, use: Use) -> None:
        """Refuse a name with no type, and a would-be parameter that is likelier something else."""
        for name in names_in(use.expression):
            slot = self._slot(use.input, name)
            if slot not in self._known and (likelier := self._likelier(use, name)):
                hint = f"{likelier} If it is a parameter, write the input as {use.input}({name})."
                raise ModelError(f"unknown name {name!r}", where=use.where, hint=hint)
        for name in names_in(use.expression):
            if self._slot(use.input, name) not in self.kinds:
                raise ModelError(
                    f"nothing in the table shows the type of {name!r}",
                    where=use.where,
                    hint="Put quotes around a string. Declare a variable in a column 'variables', "
                    "as `mode: [slow, fast]`, and a parameter in its input, as `pay(sum: 1..500)`.",
                )

    def _likelier(self, use: Use, name: str) -> str:
        others = [each for owner, each in self._known if owner in (None, use.input)]
        for meant in (each for each in others if _slip_for(name.lower(), each.lower())):
            return f"Did you mean {meant!r}?"
        for part in parts(use.expression):
            match part:
                case Apply("==" | "!=", (Name(left), Name(right))) if name in (left, right):
                    if self.kinds.get((None, right if name == left else left)) is str:
                        return "If it is a string, put quotes around it."
        return "Give a constant its value in a column 'constants'." if name.isupper() else ""

    def settle(self, uses: Sequence[Use]) -> None:
        typed = -1
        while typed < len(self.kinds):
            typed = len(self.kinds)
            for use in uses:
                self._kind(use.input, use.expression, use.kind)

    def _slot(self, symbol: str, name: str) -> Slot:
        shared = (None, name) in self._known and (symbol, name) not in self._known
        return None if shared else symbol, name

    def _kind(self, symbol: str, expression: Expression, needed: Kind | None) -> Kind | None:
        """The expression's type so far. Its names take the types that their places need."""
        match expression:
            case Constant(value):
                return type(value)
            case Name(name):
                slot = self._slot(symbol, name)
                return self.kinds.setdefault(slot, needed) if needed else self.kinds.get(slot)
            case Apply("if", (condition, *branches)):
                self._kind(symbol, condition, bool)
                return self._alike(symbol, branches, needed)
            case Apply("+", operands):
                return self._alike(symbol, operands, needed, self.sums)
            case Apply(operator, operands) if operator in EQUALITIES:
                self._alike(symbol, operands, None)
                return bool
            case Apply(operator, operands) if operator in OPERATORS:
                meaning = OPERATORS[operator]
                self._alike(symbol, operands, meaning.operands[0])
                return meaning.result
        return self._alike(
            symbol, expression.operands, int if expression.operator == "**" else bool
        )

    def _alike(
        self,
        symbol: str,
        sides: Sequence[Expression],
        kind: Kind | None,
        default: Kind | None = None,
    ) -> Kind | None:
        """The type that several sides share, given to each as soon as one shows it."""
        found = [self._kind(symbol, side, kind) for side in sides]
        kind = kind or next(filter(None, found), default)
        for side, own in zip(sides, found, strict=True):
            if kind and not own:
                self._kind(symbol, side, kind)
        return kind


def _slip_for(name: str, known: str) -> bool:
    """`trys` is one for `tries`, but `amount` is none for `count`."""
    least = _ALIKE_FROM_THE_START if name[:1] == known[:1] else _ALIKE
    return SequenceMatcher(None, name, known).ratio() >= least
