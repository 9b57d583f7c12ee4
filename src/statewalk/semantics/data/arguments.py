"""Finding arguments for a transition when the variables' values are known.

Most guards compare a parameter with something known, so the values on and beside each such
comparison are all that need trying. The solver is asked only where those do not settle it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress, count
from typing import Any, NamedTuple, TypeAlias

from statewalk.algorithms.smt import Answer, Solver, term
from statewalk.model.errors import LimitError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import Evaluator, evaluator, substituted
from statewalk.model.expressions.linear import gap, is_linear_in, kind_of
from statewalk.model.expressions.operators import COMPARISONS, EQUALITIES, Value
from statewalk.model.expressions.tree import (
    FALSE,
    TRUE,
    Apply,
    Constant,
    Expression,
    Name,
    all_of,
    any_of,
    conjuncts,
    names_in,
    parts,
)

Row: TypeAlias = tuple[Any, ...]
"""The variables' values, then the parameters'."""
_Query: TypeAlias = tuple[Expression, Evaluator]

FEW_VALUES = 16
"""By default, a parameter with no more values than this has each of them tried."""

_QUESTION_WORK = 40
_WORK_OF_GIVING_UP = 20_000
"""Work is counted in transitions tried. These are about what the solver takes, in that unit."""
_EVALUATIONS_PER_WORK = 8
MOST_ROWS = 256
_LONGEST_STRING = 100_000
_MOST_BITS_SOLVED = 256


class CandidateRows(NamedTuple):
    rows: list[Row]
    all_tried: bool
    """Whether any row is, for the condition and the predicates, like one of these."""
    certain: bool
    """Whether the condition, and each predicate, is met by one of these if it is by any row."""


class Parameter:
    """The values of one parameter that are worth trying, given those of the ones before it."""

    def __init__(
        self, name: str, domains: Mapping[str, Domain], atoms: Sequence[Expression], few: int
    ) -> None:
        self.domain = domains[name]
        size = self.domain.size
        self.exhaustive = bool(self.domain.choices) or (size is not None and size <= few)
        self.decisive = True
        """Whether its values give every outcome that the atoms can have."""
        self._gaps: list[Evaluator] = []
        self._texts: list[Evaluator] = []
        if not self.exhaustive:
            slots = {each: slot for slot, each in enumerate(domains)}
            for atom in atoms:
                self._learn(name, atom, domains, slots)

    def values(self, before: Row) -> list[Value]:
        domain = self.domain
        if self.exhaustive:
            return list(domain.values)
        near = [number for each in self._gaps for number in self._around_zero(each, before)]
        if domain.kind is int:
            ends = [end for end in (domain.low, domain.high) if end is not None]
            return [*dict.fromkeys([domain.simplest, *map(domain.nearest, near), *ends])]
        texts = []
        for text in self._texts:
            with suppress(ZeroDivisionError):
                texts.append(text(before))
        other = next(each for each in ("a" * n for n in count(1)) if each not in (*texts, *before))
        lengths = ("a" * length for length in near if 0 <= length <= _LONGEST_STRING)
        return [*dict.fromkeys([other, *texts, *lengths])]

    def _learn(
        self, name: str, atom: Expression, domains: Mapping[str, Domain], slots: Mapping[str, int]
    ) -> None:
        read = names_in(atom)
        if name not in read:
            return
        if not isinstance(atom, Apply) or any(slots[each] > slots[name] for each in read):
            self.decisive = False
        elif kind_of(atom.operands[0], domains) is int and atom.operator in COMPARISONS:
            self._gaps.append(evaluator(gap(atom), slots))
            self.decisive &= is_linear_in(gap(atom), name)
        else:
            others = [each for each in atom.operands if name not in names_in(each)]
            self._texts += [evaluator(x, slots) for x in others if kind_of(x, domains) is str]
            self.decisive &= (
                atom.operator in EQUALITIES and Name(name) in atom.operands and bool(others)
            )

    def _around_zero(self, difference: Evaluator, before: Row) -> Sequence[int]:
        """Where a difference is about zero, if it is linear in the value or the string's length."""
        zero, one = (0, 1) if self.domain.kind is int else ("", "a")
        try:
            start = difference((*before, zero))
            root = -start // (difference((*before, one)) - start)
        except ZeroDivisionError:
            return ()
        return root, root + 1, root - 1


class Arguments:
    """Rows that enable a transition, with one for each of the `predicates` that can be met."""

    def __init__(
        self,
        domains: Mapping[str, Domain],
        parameters: Sequence[str],
        condition: Expression,
        solver: Solver,
        *,
        predicates: Sequence[Expression] = (),
        hints: Sequence[Expression] = (),
        few: int = FEW_VALUES,
    ) -> None:
        """`domains` has the variables, then the parameters. `hints` only suggest values."""
        self._domains = domains
        self._parameters = list(parameters)
        self._solver = solver
        slots = {name: slot for slot, name in enumerate(domains)}
        atoms = list(dict.fromkeys(_atoms(condition, *predicates)))
        self.decisive = all(Parameter(name, domains, atoms, few).decisive for name in parameters)
        self.parameters = [Parameter(name, domains, [*atoms, *hints], few) for name in parameters]
        self._any_row: _Query = TRUE, evaluator(TRUE, slots)
        self._queries = [(each, evaluator(each, slots)) for each in predicates]
        self._condition = condition
        self._work = 0
        self._answers: dict[Expression, tuple[Answer, Row]] = {}
        # Each part of the condition is tried as soon as it, and the parts before it, can be.
        stages: list[list[Expression]] = [[] for _ in range(len(parameters) + 1)]
        stage, known = 0, len(domains) - len(parameters)
        for part in conjuncts(condition):
            stage = max([stage, *(slots[name] - known + 1 for name in names_in(part))])
            stages[stage].append(part)
        self._on_variables, *self._stages = [evaluator(all_of(each), slots) for each in stages]

    def rows(self, values: Row, sought: Iterable[bool] | None = None) -> CandidateRows:
        """The solver is asked only about the predicates that are `sought`: by default, all."""
        if not self._on_variables(values):
            return CandidateRows([], all_tried=True, certain=True)
        rows, all_tried = [values], self.decisive
        for parameter, holds in zip(self.parameters, self._stages, strict=True):
            longer = [(*row, value) for row in rows for value in parameter.values(row)]
            self._work += len(longer) * (2 + len(self._queries)) // _EVALUATIONS_PER_WORK
            rows = list(filter(holds, longer))
            if len(rows) > MOST_ROWS:
                rows, all_tried = rows[:: len(rows) // MOST_ROWS + 1], False
        if all_tried:
            return CandidateRows(rows, all_tried=True, certain=True)
        certain = self._complete(rows, values, [self._any_row])
        if rows:
            queries = self._queries if sought is None else [*compress(self._queries, sought)]
            certain &= self._complete(rows, values, queries)
        return CandidateRows(rows, all_tried=False, certain=certain)

    def _complete(self, rows: list[Row], values: Row, queries: Sequence[_Query]) -> bool:
        """Add a row for each query that has none and can have one. False if some stay in doubt."""
        while queries := [(query, met) for query, met in queries if not any(map(met, rows))]:
            # Mostly none can be met, which one question shows.
            answer, row = self._solved(values, *(query for query, _ in queries))
            if answer is Answer.IMPOSSIBLE:
                break
            if answer is Answer.UNKNOWN or not any(met(row) for _, met in queries):
                apart = [
                    self._complete(rows, values, [query]) for query in queries if len(queries) > 1
                ]
                return bool(apart) and all(apart)
            rows.append(row)
        return True

    def take_work(self) -> int:
        """The work done since the last call, in transitions tried."""
        work, self._work = self._work, 0
        return work

    def _enabled(self, row: Row) -> bool:
        return self._on_variables(row) and all(holds(row) for holds in self._stages)

    def _solved(self, values: Row, *predicates: Expression) -> tuple[Answer, Row]:
        """Ask the solver for a row that meets the condition and one of the predicates."""
        known = {name: Constant(value) for name, value in zip(self._domains, values, strict=False)}
        try:
            query = substituted(all_of([self._condition, any_of(predicates)]), known)
        except LimitError:
            return Answer.UNKNOWN, ()
        if query == FALSE:
            return Answer.IMPOSSIBLE, ()
        self._work += _QUESTION_WORK
        if query not in self._answers:
            self._answers[query] = self._asked(query)
        answer, args = self._answers[query]
        if answer is Answer.POSSIBLE and not self._enabled((*values, *args)):
            return Answer.UNKNOWN, ()  # the solver may be wrong about a long numeral
        return answer, (*values, *args)

    def _asked(self, query: Expression) -> tuple[Answer, Row]:
        if any(map(_is_huge, parts(query))):
            return Answer.UNKNOWN, ()
        with self._solver.assuming():
            self._solver.declare({name: self._domains[name] for name in self._parameters})
            self._solver.require(term(query))
            if (answer := self._solver.check()) is not Answer.POSSIBLE:
                self._work += _WORK_OF_GIVING_UP * (answer is Answer.UNKNOWN)
                return answer, ()
            args = self._solver.values(self._parameters)
        return (Answer.UNKNOWN, ()) if args is None else (answer, args)


def _is_huge(part: Expression) -> bool:
    """Each of the solver's steps on such a number takes long, and it counts only steps."""
    return (
        isinstance(part, Constant)
        and int(part.kind is int and part.value).bit_length() > _MOST_BITS_SOLVED
    )


def _atoms(*conditions: Expression) -> Iterator[Expression]:
    """What conditions are made of, below `and`, `or` and `not`."""
    for condition in conditions:
        if isinstance(condition, Apply) and condition.operator in ("and", "or", "not"):
            yield from _atoms(*condition.operands)
        else:
            yield condition
