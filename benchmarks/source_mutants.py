"""One-edit mutants of installed classes, made and switched on in this process."""

import ast
import inspect
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import NamedTuple

_OTHER_OPERATORS = {
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.LShift: [ast.RShift],
    ast.RShift: [ast.LShift],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}
_DELETABLE = ast.Assign, ast.AugAssign, ast.Delete, ast.Raise, ast.Break, ast.Continue, ast.Return


class Mutant(NamedTuple):
    function: FunctionType
    code: CodeType
    edit: str

    @contextmanager
    def switched_on(self) -> Iterator[None]:
        original, self.function.__code__ = self.function.__code__, self.code
        try:
            yield
        finally:
            self.function.__code__ = original


def mutants_of(classes: Iterable[type], exercise: Callable[[], object]) -> list[Mutant]:
    """Every edit to a line of their methods that `exercise` runs. No other edit could show."""
    methods = {
        function.__code__: (owner, function)
        for owner in classes
        for member in vars(owner).values()
        if inspect.isfunction(function := getattr(member, "__func__", member))
        and function.__qualname__.startswith(owner.__qualname__)
    }
    lines = {code: set() for code in methods}

    def trace(frame, event, _):
        if frame.f_code in lines:
            lines[frame.f_code].add(frame.f_lineno)
            return trace
        return None

    sys.settrace(trace)
    try:
        exercise()
    finally:
        sys.settrace(None)
    return [each for code in methods if lines[code] for each in _of(*methods[code], lines[code])]


def _of(owner: type, function: FunctionType, lines: set[int]) -> Iterator[Mutant]:
    code = function.__code__
    tree = _definitions(code.co_filename)[code.co_firstlineno]
    for parent in ast.walk(tree):
        for field, value in ast.iter_fields(parent):
            if parent is tree and field != "body":
                continue
            for node in value if isinstance(value, list) else [value]:
                for new in _edits(node) if getattr(node, "lineno", None) in lines else ():
                    ast.fix_missing_locations(ast.copy_location(new, node))
                    edited = [new if x is node else x for x in value] if value is not node else new
                    setattr(parent, field, edited)
                    mutated = _compiled(owner, tree)
                    setattr(parent, field, value)
                    if mutated.co_freevars == code.co_freevars:
                        old, new = (ast.unparse(x).partition("\n")[0] for x in (node, new))
                        edit = f"{code.co_qualname}:{node.lineno}: {old} -> {new}"
                        yield Mutant(function, mutated, edit)


def _edits(node: ast.AST) -> Iterator[ast.AST]:
    """Another operator, a number off by one, a condition that never holds, a statement deleted."""
    match node:
        case ast.Compare(ops=operators):
            for place, operator in enumerate(operators):
                for other in _OTHER_OPERATORS[type(operator)]:
                    yield _with(node, ops=[*operators[:place], other(), *operators[place + 1 :]])
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign():
            yield from (_with(node, op=op()) for op in _OTHER_OPERATORS.get(type(node.op), ()))
        case ast.UnaryOp(op=ast.Not()):
            yield copy(node.operand)
        case ast.Constant(value=bool(truth)):
            yield ast.Constant(not truth)
        case ast.Constant(value=int(number)):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.If():
            yield _with(node, test=ast.Constant(False))
        case ast.Expr(value=ast.Call()):
            yield ast.Pass()
    if isinstance(node, _DELETABLE):
        yield ast.Pass()


def _with(node: ast.AST, **fields: object) -> ast.AST:
    vars(other := copy(node)).update(fields)
    return other


@cache
def _definitions(file: str) -> dict[int, ast.FunctionDef]:
    nodes = ast.walk(ast.parse(Path(file).read_bytes()))
    return {
        min(each.lineno for each in (node, *node.decorator_list)): node
        for node in nodes
        if isinstance(node, ast.FunctionDef)
    }


def _compiled(owner: type, method: ast.FunctionDef) -> CodeType:
    """Inside a class of the same name, on which private names and `super()` depend."""
    module = ast.parse(f"class {owner.__name__}: pass")
    module.body[0].body = [method]
    with warnings.catch_warnings(action="ignore"):
        code = compile(module, "<mutant>", "exec")
    for name in (owner.__name__, method.name):
        code = next(each for each in code.co_consts if getattr(each, "co_name", "") == name)
    return code
