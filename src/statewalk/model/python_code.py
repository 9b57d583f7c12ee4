"""Finding one's way in a user's Python code."""

import ast
from collections.abc import Iterator
from types import CodeType


def first_line(statement: ast.stmt) -> int:
    """With its decorators, as `co_firstlineno` counts."""
    return min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])


def codes_named(within: CodeType, name: str, line: int) -> Iterator[CodeType]:
    """Those of the functions, at any depth, that have this name and first line."""
    if (within.co_name, within.co_firstlineno) == (name, line):
        yield within
    for constant in within.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_named(constant, name, line)
