"""The faults of a class: small changes to its own code, each run as if it were the system."""

import ast
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import count
from types import FrameType, FunctionType
from typing import Any, NamedTuple

from statewalk.model.python_code import codes_named, first_line
from statewalk.model.semantics import Action
from statewalk.model.structures import Raised, Symbol, shown, structure
from statewalk.model.suite import Test
from statewalk.semantics.classes.declaring import Invocation, current
from statewalk.semantics.classes.paths import EndlessLoop
from statewalk.semantics.classes.steps import ClassSemantics
from statewalk.semantics.monitor import Monitor

KINDS = ("statement", "condition", "value")

_MOST_LINES_IN_A_STEP = 100_000
_SLIPS: dict[type, type] = {
    ast.Lt: ast.LtE,
    ast.Gt: ast.GtE,
    ast.Eq: ast.NotEq,
    ast.In: ast.NotIn,
    ast.Is: ast.IsNot,
    ast.And: ast.Or,
    ast.Add: ast.Sub,
}
_SLIPS |= {wrong: right for right, wrong in _SLIPS.items()}


class ClassFault(NamedTuple):
    kind: str
    method: str
    line: int
    description: str
    function: FunctionType


def class_faults(semantics: ClassSemantics) -> Iterator[ClassFault]:
    """In the actions, and in the other methods that they were seen to enter."""
    entered = semantics.entered()
    for name, function in inspect.getmembers_static(semantics.kind, inspect.isfunction):
        if function.__code__ in entered:
            with suppress(OSError, StopIteration):  # typed at a prompt, it has no source
                yield from _faults_in(name, function)


def _faults_in(name: str, function: FunctionType) -> list[ClassFault]:
    code, faults = function.__code__, []
    module = ast.parse("".join(inspect.findsource(function)[0]))
    definition = next(
        each
        for each in ast.walk(module)
        if isinstance(each, ast.FunctionDef) and first_line(each) == code.co_firstlineno
    )
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    for node, put in list(_places(definition, "body")):
        for kind, wrong, how in _changes(node):
            put(ast.fix_missing_locations(ast.copy_location(wrong, node)))
            compiled = compile(module, code.co_filename, "exec")
            put(node)
            if changed := next(codes_named(compiled, code.co_name, code.co_firstlineno), None):
                closure = tuple(cells[each] for each in changed.co_freevars)
                faulty = FunctionType(
                    changed, function.__globals__, name, function.__defaults__, closure
                )
                faulty.__kwdefaults__ = function.__kwdefaults__
                told = f"in {name}, `{ast.unparse(node):.80}` {how}"
                faults.append(ClassFault(kind, name, node.lineno, told, faulty))
    return faults


def _places(parent: ast.AST, *fields: str) -> Iterator[tuple[Any, Any]]:
    """Each node below, with a function that puts another in its place."""
    for field in fields or parent._fields:
        held = getattr(parent, field, None)
        holder: Any = held if type(held) is list else vars(parent)
        for key, node in list(enumerate(held)) if type(held) is list else [(field, held)]:
            if isinstance(node, ast.AST) and not _is_for_tests(node):
                yield node, partial(holder.__setitem__, key)
                yield from _places(node)


def _is_for_tests(node: ast.AST) -> bool:
    """A system has no counterpart of it."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return ast.unparse(node.value.func).endswith("require")
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Assert | ast.Lambda | ast.pattern)


def _changes(node: Any) -> Iterator[tuple[str, Any, str]]:
    wrong = copy(node)
    match node:
        case ast.Assign([ast.Name()]):  # it would only raise NameError
            return
        case ast.Assign() | ast.AugAssign() | ast.Delete() | ast.Expr() | ast.Raise():
            yield "statement", ast.Pass(), "is left out"
            return
        case ast.Compare(ops=[relation, *others]) if type(relation) in _SLIPS:
            wrong.ops, kind = [_SLIPS[type(relation)](), *others], "condition"
        case ast.BoolOp(op) | ast.BinOp(op=op) if type(op) in _SLIPS:
            wrong.op = _SLIPS[type(op)]()
            kind = "condition" if isinstance(node, ast.BoolOp) else "value"
        case ast.UnaryOp(ast.Not(), operand):
            wrong, kind = copy(operand), "condition"
        case ast.Constant(int(number)):
            wrong.value, kind = not number if type(number) is bool else number + 1, "value"
        case _:
            return
    yield kind, wrong, f"becomes `{ast.unparse(wrong):.80}`"


class Mutant:
    """The class as a system, with a fault or without. Each id that it makes up is new."""

    def __init__(self, semantics: ClassSemantics, fault: ClassFault | None) -> None:
        self._semantics, self._monitor = semantics, Monitor(semantics)
        changed = {fault.method: fault.function} if fault else {}
        self._kind = type(semantics.kind.__name__, (semantics.kind,), {"__slots__": (), **changed})

    def caught_at(self, test: Test) -> int | None:
        """The step, from 0, at which a test catches the fault."""
        semantics, monitor = self._semantics, self._monitor
        monitor.reset()
        self._system, self._ids = semantics.instance(semantics.initial), count(10**9)
        object.__setattr__(self._system, "__class__", self._kind)
        for number, action in enumerate(test.actions()):
            if (real := monitor.send(action)) is None:
                break
            if monitor.receive(semantics.read(self._reply(real))):
                return number
        return None

    def _reply(self, action: Action) -> str:
        lines, outer = count(), sys.gettrace()

        def limit(frame: FrameType, event: str, arg: object) -> Any:
            if next(lines) > _MOST_LINES_IN_A_STEP:  # the fault has made a loop endless
                raise EndlessLoop
            return limit

        current.invocation = Invocation((), as_system=self._new_id)
        sys.settrace(limit)
        try:
            reply = getattr(self._system, action.input)(**action.args)
        except (Exception, SystemExit, EndlessLoop) as error:
            reply = Raised.of(type(error))
        finally:
            sys.settrace(outer)
            current.invocation = None
        return shown(structure(reply))

    def _new_id(self, kind: type | None) -> Any:
        number = next(self._ids)
        return (kind or int)(number) if kind in (None, int, str) else Symbol(f"id{number}")
