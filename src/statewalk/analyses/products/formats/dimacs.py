"""DIMACS CNF, with `c NUMBER NAME` comments that name the variables."""

import re

from statewalk.analyses.products.feature_model import Constraint, FeatureModel, Operation
from statewalk.analyses.products.formats.draft import Draft
from statewalk.model.errors import FileError, LimitError, Location

MAX_VARIABLES = 1_000_000

_NAME = re.compile(r"[cC]\s+(\d{1,9})\$?\s+(.+)")
_COUNT = re.compile(r"(?:clauses|variables|vars|literals|constraints|features|clause|variable)\b")
_PHRASE = re.compile(r"[a-z]\S*\s+[a-z(].*")
_HEADER = re.compile(r"p\s+cnf\s+(\d{1,18})\s+(\d{1,18})", re.IGNORECASE)


def parse_dimacs(text: str, file: str) -> FeatureModel:
    """A variable with no name is a feature too, called by its number."""
    draft, clause = Draft(file), list[int]()
    comments: dict[int, tuple[int, str]] = {}
    variables = promised = header_line = 0
    for line, content in enumerate(map(str.strip, text.split("\n")), 1):
        if content == "%":  # the end mark of SATLIB's files
            break
        if not content or content[0] in "cC":
            if named := _NAME.fullmatch(content):
                comments[line] = int(named[1]), named[2]
        elif not header_line:
            variables, promised, header_line = *_header(content, Location(file, line)), line
        else:
            for literal in _literals(content, variables, file, line):
                if literal:
                    clause.append(literal)
                else:
                    draft.constraints.append(Constraint(Operation("|", tuple(clause)), line))
                    clause = []
    if clause:
        raise FileError(
            "the last clause does not end with 0", where=Location(file), hint="Was it cut short?"
        )
    if len(draft.constraints) != promised:
        raise FileError(
            f"the header promises {promised:,} clauses, but there are {len(draft.constraints):,}",
            where=Location(file, header_line),
            hint="Correct the header, if the file was not cut short.",
        )
    names = _names(comments, variables, promised, file)
    for variable in range(1, variables + 1):
        draft.declare(*names.get(variable, (str(variable), header_line)))
    return draft.finish()


def _names(
    comments: dict[int, tuple[int, str]], variables: int, clauses: int, file: str
) -> dict[int, tuple[str, int]]:
    """Each variable's name and its line, given the comments that start with a number.

    Such a comment may be prose too, as `c 2 clauses follow` is.
    """
    names: dict[int, tuple[str, int]] = {}
    for line, (number, text) in comments.items():
        is_phrase = bool(_PHRASE.fullmatch(text))
        in_a_list = line - 1 in comments or line + 1 in comments
        is_count = _COUNT.match(text) and (is_phrase or number in (variables, clauses))
        if not 0 < number <= variables or is_count or (is_phrase and not in_a_list):
            continue
        name, first = names.setdefault(number, (text, line))
        if name != text:
            raise FileError(
                f"variable {number} is named {text!r} here, and {name!r} on line {first}",
                where=Location(file, line),
                hint="Keep one name. Start a comment that is no name with a word.",
            )
    return names


def _header(content: str, where: Location) -> tuple[int, int]:
    if not (header := _HEADER.fullmatch(content)):
        raise FileError("expected the header 'p cnf VARIABLES CLAUSES'", where=where)
    if int(header[1]) > MAX_VARIABLES:
        raise LimitError(f"this is past the limit of {MAX_VARIABLES:,} variables", where=where)
    return int(header[1]), int(header[2])


def _literals(content: str, variables: int, file: str, line: int) -> list[int]:
    try:
        literals = list(map(int, content.split()))
    except ValueError:
        raise FileError("a clause holds whole numbers only", where=Location(file, line)) from None
    if (highest := max(map(abs, literals))) > variables:
        raise FileError(
            f"there is no variable {highest}: the header declares {variables}",
            where=Location(file, line),
        )
    return literals
