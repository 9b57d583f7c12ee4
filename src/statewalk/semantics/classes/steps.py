"""A Python class as a semantics. A configuration is a snapshot of an instance's attributes."""

import inspect
import re
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from functools import partial
from types import CodeType
from typing import Any

from statewalk.model.errors import LimitError, Location, ModelError
from statewalk.model.expressions.domains import Domain
from statewalk.model.outputs import output_name
from statewalk.model.semantics import Action, Args, Options, Outcome, Semantics
from statewalk.model.structures import ATOMS, Raised, parsed, shown, structure
from statewalk.semantics.classes.declaring import (
    ACTION,
    INVARIANT,
    Invocation,
    NotEnabled,
    current,
)
from statewalk.semantics.classes.mistakes import (
    UncopyableModelError,
    UnsoundModelError,
    place_of,
    raised_in_model,
)
from statewalk.semantics.classes.parameters import Method, count_of, with_real_ids
from statewalk.semantics.classes.paths import (
    MAX_LINES,
    CodePath,
    EndlessLoop,
    Tracer,
    kind_of,
    places,
    returned_literals,
)
from statewalk.semantics.classes.patterns import difference, is_open
from statewalk.semantics.classes.replies import (
    Binding,
    ExpectedReply,
    ReplyWithIds,
    Written,
    mentions,
    taken_apart,
)
from statewalk.semantics.classes.snapshots import (
    Id,
    outline,
    restored,
    size_of,
    snapshot,
    with_names_for_ids,
    with_values_for_ids,
)

MAX_OUTCOMES = 1_000
MAX_ACTIONS = 100_000
_SIZE_OF_A_STEP = 16
"""Copying so many objects takes about as long as the rest of a step."""
_MARKS = ACTION, INVARIANT
_MOST_SHARED_REPLIES = _MOST_RECENT_STEPS = 10_000
_UNCHANGING = ATOMS | {Id}

Configuration = tuple[Any, ...]
"""The names of the attributes, in order, and then the snapshot of each."""


def marked(kind: type, mark: str) -> dict[str, Any]:
    """The class's methods with a mark, its bases' first. One that overrides keeps the mark."""
    return {
        name: getattr(each, mark)
        for base in reversed(kind.__mro__)
        for name, each in vars(base).items()
        if inspect.isfunction(each) and hasattr(each, mark) and callable(getattr(kind, name))
    }


def _refuse_wrapped(kind: type) -> None:
    """`marked` sees only functions, and a marked method must not be left out in silence."""
    for name, each in inspect.getmembers_static(kind, lambda x: not inspect.isfunction(x)):
        inner = getattr(each, "fget", None) or getattr(each, "__func__", None)
        if any(mark in getattr(x, "__dict__", ()) for x in (each, inner) for mark in _MARKS):
            raise ModelError(
                f"{kind.__name__}.{name} is marked for statewalk, but is a {type(each).__name__}",
                hint="Actions and invariants are plain methods.",
            )


class ClassSemantics(Semantics[Action]):
    exact = structured = True
    most_followed = 2_000

    def __init__(self, instance: object) -> None:
        """The instance is the initial configuration, and is never changed."""
        self.kind = kind = type(instance)
        _refuse_wrapped(kind)
        self.methods = {
            name: Method(name, each := getattr(kind, name), how, place_of(inspect.unwrap(each)))
            for name, how in marked(kind, ACTION).items()
        }
        self.invariants = [getattr(kind, name) for name in marked(kind, INVARIANT)]
        self.functions = [
            inspect.unwrap(function)
            for base in kind.__mro__
            for each in vars(base).values()
            if inspect.isfunction(
                function := getattr(each, "fget", getattr(each, "__func__", each))
            )
        ]
        actions = (inspect.unwrap(each.function) for each in self.methods.values())
        self.files = list(dict.fromkeys(each.__code__.co_filename for each in actions))
        self.raises = {
            name: tuple(each.__name__ for each in method.raises)
            for name, method in self.methods.items()
            if method.raises
        }
        self.lines_run: set[int] = set()
        """As a `Tracer` numbers them, those of calls that `require` refused too."""
        self._literals = frozenset(x for f in self.functions for x in returned_literals(f.__code__))
        self._slots = [
            name
            for base in kind.__mro__
            for name, each in vars(base).items()
            if inspect.ismemberdescriptor(each)
        ]
        self.has_states = isinstance(getattr(instance, "state", None), str | Enum)
        self._local = threading.local()
        self._layouts: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._paths: dict[Any, tuple[CodePath]] = {}
        self._recent: dict[Any, Sequence[Outcome]] = {}
        self._domains = {name: _domains(each) for name, each in self.methods.items()}
        self._replies: dict[Any, ExpectedReply] = {}
        self._shared = self._class_attributes()
        self.initial = self._snapshot(instance)

    @property
    def start_text(self) -> str:
        """The initial configuration, in words that are the same in every process."""
        return re.sub(r" at 0x\w+", "", self.described(self.initial, most=None))

    def instance(self, at: Configuration) -> Any:
        made: list[Any] = [instance := object.__new__(self.kind)]
        try:
            for index, name in enumerate(at[0], 1):
                object.__setattr__(instance, name, restored(at[index], made))
        except Exception as error:
            raise self._uncopyable(name, error) from error
        return instance

    def actions(self, at: Configuration) -> Options[Action]:
        each = [calls for _, calls in self._calls(at)]
        actions = [action for calls in each for action, _ in calls.actions]
        return Options(actions, all(calls.whole for calls in each))

    def successors(
        self, at: Configuration, alphabet: Sequence[Action] | None = None
    ) -> Options[tuple[Action, Outcome]]:
        if alphabet is not None:
            return super().successors(at, alphabet)
        found, whole = [], True
        for method, calls in self._calls(at):
            whole &= calls.whole
            for action, args in calls.actions:
                for outcome in self._outcomes(at, method, action, args):
                    found.append((action, outcome))
        return Options(found, whole)

    def step(self, at: Configuration, action: Action) -> Sequence[Outcome]:
        """Recent answers are kept, as a test that is being planned weighs many steps, often."""
        if (outcomes := self._recent.get(key := (at, action.input, repr(action.args)))) is None:
            method = self.methods.get(action.input)
            if method is None or (args := self._arguments(at, method, action)) is None:
                return ()
            if len(self._recent) >= _MOST_RECENT_STEPS:
                self._recent.clear()
            outcomes = self._recent[key] = tuple(self._outcomes(at, method, action, args))
        return outcomes

    def sent(self, at: Configuration, action: Action) -> Action:
        if not action.args:
            return action
        args = with_real_ids(self._arguments(at, self.methods[action.input], action))
        return Action(action.input, restored(snapshot(args, {}), []))

    def work(self, at: Configuration) -> int:
        return 1 + size_of(at[1:]) // _SIZE_OF_A_STEP

    def state(self, at: Configuration) -> str:
        if not self.has_states:
            return self.kind.__name__
        if "state" not in at[0]:
            return output_name(self.instance(at).state)
        return output_name(outline(at[at[0].index("state") + 1]))

    def variables(self, at: Configuration, *, live: bool = False) -> Mapping[str, str]:
        instance = self.instance(at)
        names = (each for each in at[0] if each != "state" or not self.has_states)
        return {name: shown(structure(getattr(instance, name))) for name in names}

    def values(self, at: Configuration) -> Sequence[Any]:
        return list(map(outline, at[1:]))

    def real_values(self, at: Configuration) -> dict[str, Any]:
        instance = self.instance((at[0], *map(with_values_for_ids, at[1:])))
        return {name: getattr(instance, name) for name in at[0]}

    def fits(self, stated: str, reply: object) -> bool:
        given, _ = taken_apart(reply)
        return difference(given, parsed(stated), "text") is None

    def text(self, reply: object) -> str:
        return shown(structure(reply))

    def read(self, text: str) -> object:
        return Written(text)

    def bound(self, at: Configuration, values: Args) -> Any:
        assert isinstance(values, Binding)
        return values.after

    def canonical(self, at: Configuration, *, replies: bool) -> Configuration:
        return (at[0], *map(with_names_for_ids, at[1:])) if self.has_ids else at

    def domains(self, symbol: str) -> Mapping[str, Domain]:
        return self._domains.get(symbol, {})

    def boundaries(self, at: Configuration, symbol: str, fired: tuple[Any, ...]) -> Sequence[Args]:
        return [
            action.args
            for action, _ in self.methods[symbol].calls(self.instance(at)).actions
            if any(outcome.fired == fired for outcome in self.step(at, action))
        ]

    def alphabet(self) -> Sequence[Action] | None:
        methods = self.methods.values()
        if not all(method.fixed for method in methods):
            return None
        if count_of(methods) > MAX_ACTIONS:
            raise LimitError(f"its actions have more than {MAX_ACTIONS:,} sets of arguments")
        return [action for method in methods for action in method.every_action()]

    def table_output(self, outcome: Outcome) -> str | None:
        assert isinstance(outcome.reply, ExpectedReply)
        if isinstance(outcome.reply, ReplyWithIds):
            where = self.methods[outcome.fired[0].action].where
            raise ModelError("the system chooses an id", where=where)
        return None if is_open(outcome.reply.expected) else outcome.reply.text

    def check_invariants(self, instance: Any) -> None:
        for invariant in self.invariants:
            try:
                holds, told = invariant(instance), ""
            except NotEnabled:
                continue
            except AssertionError as error:
                holds, told = False, str(error).partition("\n")[0]
            except Exception as error:
                raise raised_in_model(error, f"in {invariant.__name__}") from error
            if holds is not None and not holds:
                raise UnsoundModelError(
                    f"the invariant {invariant.__name__} is broken{f' ({told})' * bool(told)}",
                    where=place_of(inspect.unwrap(invariant)),
                    hint=f"The model then has {self.described(self._snapshot(instance))}.",
                )

    def entered(self) -> dict[CodeType, list[int]]:
        """The methods that actions were seen to enter, each with the lines that never ran."""
        ran, found = set(places(self.lines_run, self.files)), {}
        for code in (each.__code__ for each in self.functions):
            lines = {line for *_, line in code.co_lines() if line and line > code.co_firstlineno}
            missed = sorted(line for line in lines if (code.co_filename, line) not in ran)
            if len(missed) < len(lines):
                found[code] = missed
        return found

    def changed_class_attributes(self) -> list[str]:
        now = self._class_attributes()
        return [name for name, before in self._shared.items() if now.get(name) != before]

    def _class_attributes(self) -> dict[str, str]:
        return {
            name: shown(structure(each))
            for base in self.kind.__mro__
            for name, each in vars(base).items()
            if isinstance(each, list | dict | set) and not name.startswith("__")
        }

    def _calls(self, at: Configuration) -> Iterator[tuple[Method, Any]]:
        instance = None
        for method in self.methods.values():
            if instance is None and not method.fixed:
                instance = self.instance(at)
            try:
                calls = method.calls(instance)
            except NotEnabled:
                continue
            except Exception as error:
                raise raised_in_model(error, f"in the values of {method.name}") from error
            yield method, calls

    def _arguments(
        self, at: Configuration, method: Method, action: Action, instance: Any = None
    ) -> Args | None:
        if instance is None and not method.fixed:
            instance = self.instance(at)
        try:
            return method.arguments(instance, action.args)
        except NotEnabled:
            return None
        except Exception as error:
            raise raised_in_model(error, f"in the values of {method.name}") from error

    def _outcomes(
        self, at: Configuration, method: Method, action: Action, args: Args
    ) -> list[Outcome]:
        """One for each way in which the calls of `choose` can go."""
        outcomes, choices = [], list[int]()
        for _ in range(MAX_OUTCOMES):
            invocation = Invocation(at, choices)
            if outcome := self._invoked(method, action, args, invocation):
                outcomes.append(outcome)
            if not (widths := invocation.widths):
                return outcomes
            choices = [*choices, *[0] * len(widths)][: len(widths)]
            while choices and choices[-1] + 1 >= widths[len(choices) - 1]:
                choices.pop()
            if not choices:
                return list(dict.fromkeys(outcomes))
            choices[-1] += 1
        raise LimitError(
            f"{action} has more than {MAX_OUTCOMES:,} outcomes",
            where=method.where,
            hint="Choose among fewer options, or return a pattern such as unordered(...).",
        )

    def _invoked(
        self, method: Method, action: Action, args: Args, invocation: Invocation
    ) -> Outcome | None:
        at = invocation.at
        spare_at, instance = vars(self._local).pop("spare", (None, None))
        if spare_at is not at:
            instance = self.instance(at)
        if not _UNCHANGING.issuperset(map(type, args.values())):
            args = self._own_arguments(at, method, action, instance)
        tracer = self._tracer()
        tracer.lines.clear()
        current.invocation, outer = invocation, sys.gettrace()
        try:
            sys.settrace(tracer.on_call)
            try:
                expected = structure(method.function(instance, **args))
            finally:
                sys.settrace(outer)
                current.invocation = None
        except NotEnabled:
            self.lines_run.update(tracer.lines)
            return None
        except EndlessLoop:
            raise ModelError(
                f"{action} has not ended after {MAX_LINES:,} lines",
                where=Location.from_here(*places(tracer.lines[-1:], self.files)[0]),
                hint=f"Before it, the model had {self.described(at)}.",
            ) from None
        except method.raises as error:
            expected = Raised.of(type(error))
        except (Exception, SystemExit) as error:
            advice = (
                f"Before it, the model had {self.described(at)}. If the system must raise this "
                f"too, add raises={type(error).__name__} to the action."
            )
            raise raised_in_model(error, f"in {action}", advice) from error
        after = self._snapshot(instance)
        if after == at:  # most calls change nothing, and the next one then needs no new copy
            after, self._local.spare = at, (at, instance)
        else:
            self.check_invariants(instance)
        if invocation.new_ids and invocation.real is None:
            reply: ExpectedReply = self._with_ids(method, action, args, invocation, expected, after)
            kind = "an id" if type(expected) is str else kind_of(expected, self._literals)
        else:
            reply, kind = self._reply(expected), kind_of(expected, self._literals)
        states = (self.state(at), self.state(after)) if self.has_states else ()
        key = method.name, frozenset(tracer.lines), kind, states
        if (fired := self._paths.get(key)) is None:
            self.lines_run.update(tracer.lines)
            lines = places(key[1], self.files)
            fired = self._paths[key] = (CodePath(method.name, lines, kind, states),)
        return Outcome(after, reply, fired)

    def _own_arguments(self, at: Any, method: Method, action: Action, instance: Any) -> Args:
        """Arguments that the action may change: parts of this very instance, or else copies."""
        args = dict(self._arguments(at, method, action, instance) or {})
        for key, values in method.values.items():
            if not callable(values) and key in args:
                args[key] = restored(snapshot(args[key], {}), [])
        return args

    def _with_ids(
        self,
        method: Method,
        action: Action,
        args: Args,
        first: Invocation,
        expected: Any,
        after: Configuration,
    ) -> ReplyWithIds:
        self.has_ids = True
        if not all(mentions(expected, [name]) for name in first.new_ids):
            raise ModelError(
                f"{method.name} makes a new id, but does not return it",
                where=method.where,
                hint="Put the id itself in the reply, where the system gives it.",
            )
        again = partial(self._with_real_ids, method, action, args, first.at, tuple(first.choices))
        return ReplyWithIds(expected, after[1:], first.new_ids, again)

    def _with_real_ids(
        self, method: Method, action: Action, args: Args, at: Any, choices: Any, real: Args
    ) -> Outcome | None:
        return self._invoked(method, action, args, Invocation(at, choices, real))

    def _reply(self, expected: Any) -> ExpectedReply:
        """Simple replies are shared, as a large exploration holds one for each transition."""
        if type(expected) not in ATOMS and type(expected) is not Raised:
            return ExpectedReply(expected)
        if (reply := self._replies.get(key := (type(expected), expected))) is None:
            reply = ExpectedReply(expected)
            if len(self._replies) < _MOST_SHARED_REPLIES:
                self._replies[key] = reply
        return reply

    def _tracer(self) -> Tracer:
        if not hasattr(self._local, "tracer"):
            self._local.tracer = Tracer(self.files)
        tracer: Tracer = self._local.tracer
        return tracer

    def _snapshot(self, instance: Any) -> Configuration:
        attributes = getattr(instance, "__dict__", {})
        if self._slots:
            slots = {x: getattr(instance, x) for x in self._slots if hasattr(instance, x)}
            attributes = attributes | slots
        given = tuple(attributes)
        if (layout := self._layouts.get(given)) is None:
            layout = self._layouts[given] = tuple(sorted(given))
        seen, taken = {id(instance): (0, instance)}, list[Any]([layout])
        try:
            for name in layout:
                taken.append(snapshot(attributes[name], seen))
        except Exception as error:
            raise self._uncopyable(name, error) from error
        return tuple(taken)

    def _uncopyable(self, name: str, error: Exception) -> ModelError:
        first = next(iter(self.methods.values()), None)
        return UncopyableModelError(
            f"self.{name} of {self.kind.__name__} cannot be copied or compared ({error})",
            where=Location(first.where.file if first else None),
            hint="A model holds plain data. Connections, locks and files belong in the adapter.",
        )

    def described(self, at: Configuration, most: int | None = 1_000) -> str:
        instance = self.instance(at)
        each = (f"{name} = {shown(structure(getattr(instance, name)))}" for name in at[0])
        return ", ".join(each)[:most] or "no attributes"


def _domains(method: Method) -> dict[str, Domain]:
    """For all its parameters, or for none."""
    found = {key: _domain(each) for key, each in method.values.items()}
    return {key: each for key, each in found.items() if each} if all(found.values()) else {}


def _domain(values: Any) -> Domain | None:
    if isinstance(values, range):
        return Domain(int, values[0], values[-1]) if values.step == 1 else None
    kinds = set() if callable(values) else set(map(type, values))
    return Domain(kinds.pop(), choices=tuple(values)) if kinds in ({int}, {str}, {bool}) else None
