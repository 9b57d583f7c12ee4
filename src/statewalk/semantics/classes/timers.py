"""The timers of a class: methods marked `after`, each of which runs while `require` lets it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from statewalk.model.errors import ModelError
from statewalk.model.semantics import Action, Args, Outcome, Timer
from statewalk.model.times import window_of
from statewalk.semantics.classes.declaring import ACTION, Invocation
from statewalk.semantics.classes.mistakes import raised_in_model
from statewalk.semantics.classes.parameters import Method, written
from statewalk.semantics.classes.steps import ClassSemantics, Configuration, marked


def semantics_of_class(instance: object) -> ClassSemantics:
    has_timers = any(each.after is not None for each in marked(type(instance), ACTION).values())
    return (_WithTimers if has_timers else ClassSemantics)(instance)


class _Fired(tuple[Any, ...]):
    """An outcome's transitions, with the calls of `restart` that were made on the way."""

    restarted: Sequence[tuple[str, Args]]


class _WithTimers(ClassSemantics):
    has_timers = True

    def __init__(self, instance: object) -> None:
        super().__init__(instance)
        declared = marked(self.kind, ACTION).items()
        self._after = {name: each.after for name, each in declared if each.after is not None}
        self._running = lru_cache(maxsize=1024)(self._enabled_timers)

    def step(self, at: Configuration, action: Action) -> Sequence[Outcome]:
        return () if action.input in self._after else super().step(at, action)

    def timers(self, at: Configuration) -> Sequence[Timer]:
        return list(self._running(at))

    def expire(self, at: Configuration, timer: Timer) -> Sequence[Outcome]:
        return [
            each._replace(reply=None) if each.reply.expected is None else each  # type: ignore[union-attr]
            for each in self._running(at)[timer]
        ]

    def restarts(self, at: Configuration, action: Action, outcome: Outcome) -> list[Timer]:
        """A timer that has just expired and may still run is one that repeats."""
        assert isinstance(outcome.fired, _Fired)
        return [
            timer
            for timer in self.timers(outcome.after)
            if timer.action == action
            or any(
                name == timer.action.input
                and all(timer.action.args[key] == written(each) for key, each in args.items())
                for name, args in outcome.fired.restarted
            )
        ]

    def _calls(self, at: Configuration) -> Iterator[tuple[Method, Any]]:
        return (each for each in super()._calls(at) if each[0].name not in self._after)

    def _enabled_timers(self, at: Configuration) -> dict[Timer, list[Outcome]]:
        found = {}
        for method, calls in super()._calls(at):
            if method.name not in self._after:
                continue
            if not calls.whole:
                raise ModelError(f"the timer {method.name} has too many values", where=method.where)
            for action, args in calls.actions:
                if outcomes := self._outcomes(at, method, action, args):
                    found[Timer(action, *self._window(at, method, args))] = outcomes
        return found

    def _window(self, at: Configuration, method: Method, args: Args) -> tuple[int, int]:
        after = self._after[method.name]
        try:
            return window_of(after(self.instance(at), **args) if callable(after) else after)
        except ModelError as error:
            error.where = method.where
            raise
        except Exception as error:
            raise raised_in_model(error, f"in the time of {method.name}") from error

    def _invoked(
        self, method: Method, action: Action, args: Args, invocation: Invocation
    ) -> Outcome | None:
        if (outcome := super()._invoked(method, action, args, invocation)) is None:
            return None
        for name, given in invocation.restarted:
            if name not in self._after or not given.keys() <= self.methods[name].values.keys():
                raise ModelError(
                    f"{method.name} restarts {Action(name, given)}, which is no timer of the model",
                    where=method.where,
                    hint="Name a method marked with @statewalk.after, and its own parameters.",
                )
        fired = _Fired(outcome.fired)
        fired.restarted = invocation.restarted
        return outcome._replace(fired=fired)
