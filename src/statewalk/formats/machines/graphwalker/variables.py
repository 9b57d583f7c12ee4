"""The variables of a diagram, which scripts bring into being by assigning to them."""

import keyword
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from statewalk.formats.machines.graphwalker.drawn import Drawn, DrawnModel
from statewalk.formats.machines.javascript.syntax import (
    GLOBAL,
    Conditional,
    Statement,
    parse_guard,
    parse_script,
)
from statewalk.formats.machines.javascript.translation import Translator, Typed
from statewalk.model.errors import ModelError, StatewalkError, did_you_mean
from statewalk.model.expressions.evaluate import simplified
from statewalk.model.expressions.operators import KIND_NAMES, Kind
from statewalk.model.expressions.tree import (
    FALSE,
    TRUE,
    Assignment,
    Expression,
    Name,
    all_of,
    names_in,
    negated,
)
from statewalk.model.words import one_line

_ALIKE = 0.75


class _Script(NamedTuple):
    text: str
    model: DrawnModel
    owner: Drawn | DrawnModel

    @property
    def scope(self) -> DrawnModel | None:
        """As in GraphWalker, one mention of `global.` puts the whole script in the global scope."""
        return None if GLOBAL in self.text else self.model


class _UnsetError(ModelError):
    """A script reads a variable that has no type so far."""


class Variables:
    """Gives each variable one name across all scopes and one type, and translates scripts."""

    def __init__(self, models: list[DrawnModel]) -> None:
        self.kinds: dict[str, Kind] = {}
        self.notes: list[str] = []
        self._names: dict[tuple[DrawnModel | None, str], str] = {}
        self._taken: set[str] = set()
        self._read: set[str] = set()
        assignments = [
            (script, assignment)
            for model in models
            for script in _scripts_of(model)
            for assignment in self._assignments_in(script)
        ]
        self._setters = {_key(script, each.variable): script for script, each in assignments}
        scopes = Counter(name for _, name in self._setters)
        for scope, name in self._setters:
            prefix = f"{scope.name}_" if scope and scopes[name] > 1 else ""
            self._names[scope, name] = self._unused(prefix + name)
        self._infer_kinds(assignments)

    def guard(self, edge: Drawn, model: DrawnModel) -> Expression:
        if not edge.guard:
            return TRUE
        script = _Script(edge.guard, model, edge)
        with _reading(script):
            return self._translator(script).condition(parse_guard(edge.guard))

    def actions(self, owner: Drawn | DrawnModel, model: DrawnModel) -> tuple[Assignment, ...]:
        translated: list[Assignment] = []
        for text in owner.actions:
            script = _Script(text, model, owner)
            with _reading(script):
                translated += self._statements(script, parse_script(text), TRUE)
        return tuple(translated)

    def seen_by(self, model: DrawnModel) -> dict[str, str]:
        """The variables that a model's test code sees, by their names in its scripts."""
        return {
            name: variable
            for scope in (None, model)
            for (owner, name), variable in self._names.items()
            if owner is scope
        }

    def likely_typos(self) -> Iterator[str]:
        """Once all scripts are translated: unread variables named almost as one that is read."""
        read = [name for (_, name), variable in self._names.items() if variable in self._read]
        for (scope, name), script in self._setters.items():
            if self._names[scope, name] not in self._read and name not in read:
                from difflib import get_close_matches

                for meant in get_close_matches(name, read, n=1, cutoff=_ALIKE):
                    yield (
                        f"{script.owner.where}: `{script.text}` sets {name!r}, which no script "
                        f"reads. Did you mean {meant!r}?"
                    )

    def new_flag(self, name: str) -> str:
        """A boolean that no script uses."""
        flag = self._unused(name)
        self.kinds[flag] = bool
        return flag

    def _assignments_in(self, script: _Script) -> list[Assignment]:
        with _reading(script):
            assignments = list(_flattened(parse_script(script.text)))
        plain = [each.variable for each in assignments if not each.variable.startswith(GLOBAL)]
        if script.scope is None and plain:
            self.notes.append(
                f"{script.owner.where}: `{script.text}` mentions `global.`, so {plain[0]!r} is "
                "global in it too, as in GraphWalker."
            )
        return assignments

    def _infer_kinds(self, assignments: list[tuple[_Script, Assignment]]) -> None:
        """Type each variable by the first value that can be typed, until no more can be."""
        known = -1
        while known < len(self.kinds):
            known = len(self.kinds)
            for script, (name, value) in assignments:
                if (variable := self._names[_key(script, name)]) not in self.kinds:
                    with _reading(script), suppress(_UnsetError):
                        self.kinds[variable] = self._translator(script).value(value).kind

    def _statements(
        self, script: _Script, statements: list[Statement], when: Expression
    ) -> Iterator[Assignment]:
        """Statements that take effect only `when` a condition holds."""
        for statement in statements:
            if isinstance(statement, Conditional):
                yield from self._branch(script, statement, when)
                continue
            value, kind = self._translator(script).value(statement.value)
            variable = self._names[_key(script, statement.variable)]
            if self.kinds[variable] is not kind:
                raise ModelError(
                    f"{statement.variable!r} is given {KIND_NAMES[kind]} here, "
                    f"and {KIND_NAMES[self.kinds[variable]]} elsewhere",
                    hint="Keep each variable to one type.",
                )
            yield Assignment(variable, simplified("if", when, value, Name(variable)))

    def _branch(
        self, script: _Script, branch: Conditional, when: Expression
    ) -> Iterator[Assignment]:
        test = self._translator(script).condition(branch.condition)
        written = [self._names[_key(script, each.variable)] for each in _flattened([branch])]
        flag = ""
        if set(written[:-1]) & set(names_in(test)):  # the body would change its own condition
            flag = self.new_flag("branch_taken")
            yield Assignment(flag, all_of([when, test]))
            test = Name(flag)
        yield from self._statements(script, branch.then, all_of([when, test]))
        yield from self._statements(script, branch.otherwise, all_of([when, negated(test)]))
        if flag:
            yield Assignment(flag, FALSE)

    def _translator(self, script: _Script) -> Translator:
        def variable(name: str) -> Typed:
            found = self._names.get(_key(script, name), "")
            if found not in self.kinds:
                raise self._unset(script, name)
            self._read.add(found)
            return Typed(Name(found), self.kinds[found])

        return Translator(variable)

    def _unset(self, script: _Script, name: str) -> ModelError:
        scope, bare = _key(script, name)
        others = [each for owner, each in self._names if owner is scope and each != bare]
        if scope is None and (script.model, bare) in self._names:
            hint = "A script that mentions `global.` sees only global variables."
        elif scope and (None, bare) in self._names:
            hint = f"Write {GLOBAL}{bare} for the global variable."
        else:
            hint = did_you_mean(bare, others, most_listed=0)
        return _UnsetError(
            f"it reads {name!r}, which no action sets",
            hint=hint or "Give it a first value in the model's actions, or under INIT: in yEd.",
        )

    def _unused(self, wanted: str) -> str:
        name = "".join(each if f"_{each}".isidentifier() else "_" for each in wanted)
        name = name if name.isidentifier() else f"_{name}"
        while name in self._taken or keyword.iskeyword(name) or name.lower() in ("true", "false"):
            name += "_"
        self._taken.add(name)
        return name


def _scripts_of(model: DrawnModel) -> list[_Script]:
    owners: list[Drawn | DrawnModel] = [model, *model.elements]
    return [_Script(text, model, owner) for owner in owners for text in owner.actions]


def _key(script: _Script, name: str) -> tuple[DrawnModel | None, str]:
    return script.scope, name.removeprefix(GLOBAL)


def _flattened(statements: list[Statement]) -> Iterator[Assignment]:
    for statement in statements:
        if isinstance(statement, Conditional):
            yield from _flattened(statement.then + statement.otherwise)
        else:
            yield statement


@contextmanager
def _reading(script: _Script) -> Iterator[None]:
    """Add the script and its place to an error."""
    try:
        yield
    except StatewalkError as error:
        owner = script.owner if isinstance(script.owner, Drawn) else f"model {script.owner.name!r}"
        error.message = f"in `{one_line(script.text)}` of {owner}: {error.message}"
        error.where = script.owner.where
        raise
