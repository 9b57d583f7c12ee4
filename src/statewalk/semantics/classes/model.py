"""A Python class as a model."""

import ast
import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from statewalk.model.errors import Location, ModelError
from statewalk.model.machine import Origin
from statewalk.semantics.classes.declaring import ACTION
from statewalk.semantics.classes.mistakes import raised_in_model
from statewalk.semantics.classes.patterns import is_open
from statewalk.semantics.classes.replies import ExpectedReply
from statewalk.semantics.classes.steps import marked
from statewalk.semantics.classes.timers import semantics_of_class
from statewalk.semantics.explored import ExploredModel


def has_actions(source: object) -> bool:
    return bool(marked(source if isinstance(source, type) else type(source), ACTION))


class ClassModel(ExploredModel):
    def __init__(self, source: Any, reloading: tuple[Any, ...] = ()) -> None:
        """From a class, or from an instance of one, which is then the initial configuration.

        `reloading` is a function and its arguments, by which another process can get the model.
        """
        self.source, self._reloading = source, reloading
        if not has_actions(source):
            raise ModelError(
                f"{getattr(source, '__name__', type(source).__name__)} has no actions",
                hint="Mark each method that tests should call with @statewalk.action().",
            )
        self.code = semantics_of_class(self.built())
        """The semantics without its clocks, which knows the methods and lines."""
        super().__init__(self.code)

    def built(self) -> object:
        try:
            return self.source() if isinstance(self.source, type) else self.source
        except Exception as error:
            advice = "A model that needs arguments is passed as an instance, or has a subclass."
            needs = isinstance(error, TypeError) and "required" in str(error)
            raise raised_in_model(error, "while it was built", advice * needs) from error

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reloading or (ClassModel, (self.source,))

    @property
    def name(self) -> str:
        return self.code.kind.__name__

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(name for name, x in marked(self.code.kind, ACTION).items() if x.after is None)

    @cached_property
    def origin(self) -> Origin:
        """It lists no `files`, from which a stored suite would load the model unasked."""
        return Origin(Location.from_here(self.code.files[-1]).file)

    @property
    def is_table(self) -> bool:
        """Whether all of it is known, and each call has just one right reply."""
        graph = self.graph
        if not graph.exhausted or self.code.has_ids or self.code.has_timers or self.has_choices:
            return False
        replies = (edge.reply for edge in graph.known_edges())
        return not any(
            is_open(each.expected) for each in replies if isinstance(each, ExpectedReply)
        )

    def never_enabled(self) -> list[str]:
        taken = {path.action for path in self.transition_keys}
        return [name for name in self.code.methods if name not in taken]

    def _placed(self) -> Origin:
        methods = self.code.methods
        lines = [methods[key.action].where.line or 0 for key in self.transition_keys]
        return replace(self.origin, transition_lines=np.array(lines, np.int32))

    def _start(self) -> None:
        self.code.check_invariants(self.code.instance(self.code.initial))

    def _code(self) -> Iterator[str]:
        """How it starts, and the statements that define the class and what it uses, less layout."""
        yield self.code.start_text
        for base in self.code.kind.__mro__[:-1]:
            if not has_actions(base):
                continue
            with suppress(OSError, TypeError, SyntaxError):  # typed at a prompt, it has no source
                lines, start = inspect.findsource(base)
                module = ast.parse("".join(lines))
                classes = (each for each in ast.walk(module) if isinstance(each, ast.ClassDef))
                own = [each for each in classes if each.name == base.__name__]
                used: list[ast.AST] = [*sorted(own, key=lambda x: abs(x.lineno - start))[:1]]
                for statement in used:
                    names = _names(statement, ast.Load)
                    used += [x for x in module.body if x not in used and _defined(x) & names]
                yield from map(ast.unparse, used)


def _defined(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    is_assignment = isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign)
    return _names(statement, ast.Store) if is_assignment else set()


def _names(tree: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {x.id for x in ast.walk(tree) if isinstance(x, ast.Name) and isinstance(x.ctx, use)}
