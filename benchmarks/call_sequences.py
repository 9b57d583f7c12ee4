"""The calls that each tool makes on a library, recorded once and replayed on its mutants.

No tool adapts to a system that passes, so up to its first failure a mutant gets the same calls.
"""

import gc
import signal
from collections.abc import Sequence
from random import Random
from types import ModuleType
from typing import Any

import hypothesis
from hypothesis import stateful, strategies

import statewalk
from statewalk.model.semantics import Action
from statewalk.semantics.classes.declaring import ACTION
from statewalk.semantics.classes.model import ClassModel
from statewalk.semantics.kinds import semantics_of
from statewalk.semantics.monitor import Monitor

Call = tuple[str, dict[str, Any], Any]
"""A method, its arguments, and the library's reply. A reset is a call too."""

_RANDOM_WALK_LENGTH = 50
_WATCHDOGS = (
    (signal.ITIMER_VIRTUAL, signal.SIGVTALRM, 0.02),
    (signal.ITIMER_REAL, signal.SIGALRM, 1),
)
"""A call hangs if it lasts from one tick to the next: in CPU time, or else waiting for a lock."""


class Recorder:
    """An adapter that passes each call on."""

    def __init__(self, library: ModuleType) -> None:
        self.system, self.calls = library.System(), list[Call]()

    def reset(self) -> None:
        self.step("reset")

    def step(self, name: str, /, **args: Any) -> Any:
        try:
            reply = getattr(self.system, name)(**args)
        except Exception as error:
            self.calls.append((name, args, type(error)))
            raise
        self.calls.append((name, args, reply))
        return reply


def by_statewalk(library: ModuleType, seed: int, steps: int | None = None) -> list[Call]:
    recorder, options = Recorder(library), {} if steps is None else {"steps": steps}
    result = statewalk.run(library.Model, recorder, seed=seed, **options)
    assert result and not result.as_json()["out_of_time"], result
    return recorder.calls[:steps]


class _Checked(Recorder):
    """For the other tools: makes the calls that the model allows, and checks the replies by it."""

    def __init__(self, library: ModuleType) -> None:
        super().__init__(library)
        self.monitor = Monitor(semantics_of(ClassModel(library.Model)))

    def reset(self) -> None:
        super().reset()
        self.monitor.reset()

    def attempt(self, name: str, args: dict[str, Any]) -> bool:
        if self.monitor.send(Action(name, args)) is None:
            return False
        try:
            reply = self.step(name, **args)
        except Exception as error:
            reply = error
        assert not self.monitor.receive(reply), self.calls[-_RANDOM_WALK_LENGTH:]
        return True

    def offered(self, name: str) -> list[Action]:
        actions = self.monitor.semantics.actions(self.monitor.configurations[0]).actions
        return [each for each in actions if each.input == name]


def _declared(library: ModuleType) -> dict[str, dict[str, Any]]:
    members = vars(library.Model).items()
    return {name: getattr(x, ACTION).parameters for name, x in members if hasattr(x, ACTION)}


def by_random_walk(
    library: ModuleType, seed: int, steps: int, length: int = _RANDOM_WALK_LENGTH
) -> list[Call]:
    """Each method is as likely as any other, and so is each value."""
    checked, rng, declared = _Checked(library), Random(seed), list(_declared(library).items())
    while len(checked.calls) < steps:
        checked.reset()
        end = len(checked.calls) + length
        while len(checked.calls) < end:
            name, parameters = rng.choice(declared)
            if not any(map(callable, parameters.values())):
                checked.attempt(name, {key: rng.choice(each) for key, each in parameters.items()})
            elif offered := checked.offered(name):
                checked.attempt(*rng.choice(offered))
    return checked.calls[:steps]


def by_hypothesis(library: ModuleType, seed: int) -> list[Call]:
    """One run at its default settings, with a rule for each method.

    A call that the model does not allow is passed over, and does not count as a step.
    """
    checked = _Checked(library)

    def start(self):
        stateful.RuleBasedStateMachine.__init__(self)
        checked.reset()

    def rule(name, parameters):
        if any(map(callable, parameters.values())):

            def call(_, data):
                checked.attempt(*data.draw(strategies.sampled_from(checked.offered(name))))

            call = stateful.precondition(lambda _: checked.offered(name))(call)
            drawn = {"data": strategies.data()}
        else:

            def call(_, **args):
                checked.attempt(name, args)

            drawn = {key: _strategy(values) for key, values in parameters.items()}
        call.__name__ = name
        return stateful.rule(**drawn)(call)

    rules = {f"do_{name}": rule(name, each) for name, each in _declared(library).items()}
    machine = type("Machine", (stateful.RuleBasedStateMachine,), {"__init__": start, **rules})
    settings = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    stateful.run_state_machine_as_test(hypothesis.seed(seed)(machine), settings=settings)
    return checked.calls


def _strategy(values: Sequence[Any]) -> strategies.SearchStrategy[Any]:
    if isinstance(values, range):
        return strategies.integers(values[0], values[-1])
    return strategies.sampled_from(values)


class _Hang(BaseException):
    pass


def first_failure(library: ModuleType, calls: Sequence[Call]) -> int | None:
    """The number of the first call, resets included, that hangs or goes otherwise than recorded."""
    system, number, seen = library.System(), 0, dict[int, int]()

    def watch(clock: int, _: object) -> None:
        if seen.get(clock) == number:
            seen.clear()  # or the other clock could raise again, while this is handled
            raise _Hang
        seen[clock] = number

    gc.disable()  # a long collection would look like a hang
    for timer, clock, seconds in _WATCHDOGS:
        signal.signal(clock, watch)
        signal.setitimer(timer, seconds, seconds)
    try:
        for number, (name, args, expected) in enumerate(calls, 1):
            try:
                reply = getattr(system, name)(**args)
            except Exception as error:
                reply = type(error)
            if reply != expected or type(reply) is not type(expected):
                return number
    except _Hang:
        return number
    finally:
        for timer, _, _ in _WATCHDOGS:
            signal.setitimer(timer, 0)
        gc.enable()
    return None
