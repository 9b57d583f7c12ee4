"""A file's mutants, from mutmut's generator. That is internal to it, so its version is pinned."""

import ast
import os
import tempfile
import tokenize
import warnings
from collections.abc import Iterator, Mapping
from contextlib import chdir
from itertools import accumulate
from pathlib import Path
from typing import Any

from statewalk.analyses.code_mutants.running.project import Change
from statewalk.model.errors import FileError, Location
from statewalk.model.python_code import first_line

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def read_source(path: str | Path) -> str:
    with tokenize.open(path) as stream:
        return stream.read()


def changes_in(sources: Mapping[str, str]) -> list[Change]:
    # mutmut reads settings from the current folder, and insists on finding code there.
    with tempfile.TemporaryDirectory() as empty, chdir(empty), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        os.mkdir("src")
        return [change for file, source in sources.items() for change in _changes(file, source)]


def _changes(file: str, source: str) -> Iterator[Change]:
    from mutmut.mutation.file_mutation import create_mutations

    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        where = Location(file, error.lineno)
        raise FileError(f"this is not valid Python: {error.msg}", where=where) from None
    module, mutations, *_ = create_mutations(file, source)
    starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
    for mutation in mutations:
        if (span := mutation.source_span) is None:
            continue
        start = starts[span.start_line - 1] + span.start_column
        stop = starts[span.end_line - 1] + span.end_column
        replacement = _replacement(module, mutation, source, start, stop)
        holders = list(_statements_at(tree, span.start_line))
        top = holders[0]
        begin, end = starts[first_line(top) - 1], starts[top.end_lineno or top.lineno]
        if _compiles(changed := source[begin:start] + replacement + source[stop:end]):
            yield Change(
                file,
                span.start_line,
                start,
                stop,
                replacement,
                _difference(source[begin:end], changed),
                range(holders[-1].lineno, (holders[-1].end_lineno or 0) + 1),
                _function_around(holders),
            )


def _replacement(module: Any, mutation: Any, source: str, start: int, stop: int) -> str:
    """The mutant's text for its span, which leaves out enclosing brackets and indentation."""
    old, new = map(module.code_for_node, (mutation.original_node, mutation.mutated_node))
    before, found, after = old.partition(source[start:stop])
    if found and new.startswith(before) and new.endswith(after):
        return str(new[len(before) : len(new) - len(after)])
    whole = module.deep_replace(mutation.original_node, mutation.mutated_node).code
    if whole.startswith(source[:start]) and whole.endswith(source[stop:]):
        return str(whole[start : len(whole) - len(source) + stop])
    return str(new)


def _statements_at(node: ast.AST, line: int) -> Iterator[ast.stmt]:
    """The statements that span a line, outermost first; none that shares its header's line."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from _statements_at(child, line)
        elif isinstance(child, ast.stmt) and first_line(child) <= line <= (child.end_lineno or 0):
            yield child
            if child.lineno < line:
                yield from _statements_at(child, line)
            return


def _function_around(holders: list[ast.stmt]) -> tuple[str, int] | None:
    functions = (each for each in holders[:-1] if isinstance(each, _Function))
    return next(((each.name, first_line(each)) for each in functions), None)


def _compiles(text: str) -> bool:
    try:
        compile(text, "", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    return True


def _difference(old: str, new: str) -> str:
    """The lines that differ, before and after."""
    sides = old.split("\n"), new.split("\n")
    for end in (-1, 0):
        while all(sides) and sides[0][end] == sides[1][end]:
            del sides[0][end], sides[1][end]
    return " → ".join(" ".join(" ".join(lines).split()) or "nothing" for lines in sides)
