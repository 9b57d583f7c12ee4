"""Following a recorded test through its model, to show where each step went."""

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import repeat
from typing import NamedTuple

from statewalk.model.data_follower import DataFollower
from statewalk.model.follower import Args, Follower, follower_of
from statewalk.model.kinds import Model
from statewalk.model.outputs import output_name
from statewalk.model.suite import Test, call_text
from statewalk.running.results import Failure


class Step(NamedTuple):
    state: str
    call: str
    output: str | None
    transitions: Sequence[int]
    """Several where the replies leave open which was taken; none if the model lost track."""
    values: str
    """The variables before the step."""


def as_test(failure: Failure) -> Test:
    """The failure's steps, with the reply to the last left to the model."""
    return Test(failure.inputs, (*failure.outputs, None), failure.args)


class Replayer:
    def __init__(self, model: Model) -> None:
        self._follower = follower_of(model)

    def transitions(self, test: Test) -> Iterator[Sequence[int]]:
        """For each step, the transitions that it may have taken."""
        follower, lost = self._follower, False
        follower.reset()
        for symbol, args, reply in _steps_of(test):
            if lost:
                yield ()
            elif reply is not None:
                taken = follower.advance(symbol, args, reply)
                lost = taken is None
                yield taken or ()
            elif len(allowed := follower.allowed(symbol, args)) == 1:
                yield follower.advance(symbol, args, allowed[0]) or ()
            else:
                lost = True
                yield [
                    t for each in allowed for t in copy(follower).advance(symbol, args, each) or ()
                ]

    def steps(self, test: Test) -> list[Step]:
        self._follower.reset()
        transitions, steps = self.transitions(test), []
        for symbol, args, reply in _steps_of(test):
            state, values = self._follower.state, _values(self._follower)
            steps.append(Step(state, call_text(symbol, args), reply, next(transitions), values))
        return steps

    def as_written(self, test: Test) -> Test:
        """A test as it was run, without the replies, and with `?name` for each captured value."""
        follower = self._follower
        if not (isinstance(follower, DataFollower) and follower.model.stand_ins and test.args):
            return Test(test.inputs, None, test.args)
        follower.reset()
        spellings = {text: text for text in follower.model.stand_ins.values()}
        transitions, written = self.transitions(test), []
        for args in test.args:
            spelled = {real: text for text, real in follower.arguments("", spellings).items()}
            opaque = (name for name in args if name in follower.model.opaque)
            written.append(
                {**args, **{name: spelled.get(args[name], args[name]) for name in opaque}}
            )
            next(transitions)
        return Test(test.inputs, None, tuple(written))


def _steps_of(test: Test) -> Iterator[tuple[str, Args, str | None]]:
    return zip(test.inputs, test.args or repeat({}), test.outputs or repeat(None), strict=False)


def _values(follower: Follower) -> str:
    if not isinstance(follower, DataFollower) or len(follower.configurations) > 1:
        return ""
    model = follower.model
    pairs = zip(model.variables, follower.configurations[0].values, strict=True)
    return ", ".join(
        f"{name}={model.stand_ins.get(value) or output_name(value) or repr(value)}"
        for name, value in pairs
    )
