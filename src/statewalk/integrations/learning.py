"""Learning a first model from the real system, with AALpy."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from statewalk.algorithms.separation import minimised
from statewalk.calls.convert import save
from statewalk.formats.files import PathLike
from statewalk.integrations.aalpy import SuiteOracle, aalpy, from_aalpy
from statewalk.model.errors import AdapterError, FileError, LimitError, Location, OptionError
from statewalk.model.machine import Machine
from statewalk.model.outputs import output_name
from statewalk.model.words import counted
from statewalk.running.opening import open_session
from statewalk.running.sessions import Breakdown, Session
from statewalk.running.summary import describe_failed_close
from statewalk.running.system import System

# A complete suite looks only `extra_states` steps past the states that are known, so it misses
# those that take several inputs to show. Random walks find most of them.
_WALK_LENGTH = 50
"""For the same steps in all, longer walks find more: a short one ends before much has built up."""
_WALKS_PER_TRANSITION = 2
_FEWEST_WALKS_PER_INPUT = 25
"""An early hypothesis is small because it is wrong, so its size says little."""


@dataclass(frozen=True)
class Learned:
    """A model of what the system did, and what learning it cost."""

    model: Machine
    steps: int
    resets: int
    guarantee: str | None
    """None if learning stopped at `max_steps`."""

    def as_json(self) -> dict[str, Any]:
        sizes = {"states": len(self.model.states), "transitions": self.model.transition_count}
        return sizes | {"steps": self.steps, "resets": self.resets, "guarantee": self.guarantee}


def learn(
    adapter: Any = None,
    *,
    inputs: Sequence[str],
    output: PathLike | None = None,
    extra_states: int = 1,
    max_steps: int = 1_000_000,
    seed: int = 0,
    adapter_args: Mapping[str, Any] | None = None,
    **system_options: Any,
) -> Learned:
    """Learn what a deterministic system does, given any of `inputs` in any state.

    The system is reached as in `run`. `output` names a new file for the model.
    """
    alphabet = [] if isinstance(inputs, str) else list(dict.fromkeys(inputs))
    if not alphabet:
        raise OptionError("learning needs a list of the inputs to try")
    if output is not None:
        _check_writable(Path(output))
    system = System(
        adapter=adapter, adapter_args=adapter_args or {}, inputs=tuple(alphabet), **system_options
    )
    with open_session(system) as session:
        learner = _SystemUnderLearning(session, max_steps)
        oracle = _LearningOracle(alphabet, learner, extra_states=extra_states, seed=seed)
        guarantee = None
        try:
            aalpy.run_KV(alphabet, learner, oracle, "mealy", print_level=0)
            guarantee = oracle.guarantee
        except _OutOfStepsError:
            if oracle.latest is None:
                raise
        except SystemExit:  # how AALpy reports two answers to one question
            raise AdapterError(
                f"the system answered {' '.join(learner.sent)} in two different ways",
                hint="Check that reset() clears all state, and leave ids and times out of outputs.",
            ) from None
    for how in session.take_failed_closes():
        logging.getLogger("statewalk").warning(describe_failed_close(how))
    assert oracle.latest is not None
    model = replace(oracle.latest, name=Path(output or "learned").stem)
    if output is not None:
        save(model, output)
    return Learned(model, learner.steps, learner.resets, guarantee)


def _check_writable(path: Path) -> None:
    """Before the learning, which may take hours."""
    where = Location(str(path))
    if path.exists():
        raise FileError("it exists already", where=where, hint="Delete it, or name another file.")
    save(Machine.from_table(*[np.zeros((1, 1), np.int32)] * 2), path)
    path.unlink()


class _OutOfStepsError(LimitError):
    """The one limit that still leaves a model to write."""


class _SystemUnderLearning(aalpy.SUL):  # type: ignore[name-defined,misc]
    def __init__(self, session: Session, max_steps: int) -> None:
        super().__init__()
        self._session, self._max_steps = session, max_steps
        self.sent: list[str] = []
        self.steps = self.resets = 0

    def pre(self) -> None:
        self._session.reset()
        self.sent = []
        self.resets += 1

    def post(self) -> None:
        """The next reset cleans up."""

    def step(self, letter: str) -> str:
        if self.steps >= self._max_steps:  # a system that counts would be learned for ever
            raise _OutOfStepsError(
                "the steps ran out before a first model", hint="Raise --max-steps."
            )
        self.sent.append(letter)
        self.steps += 1
        try:
            return output_name(self._session.step(letter))
        except Breakdown as breakdown:
            raise AdapterError(
                f"on the inputs {' '.join(self.sent)}: {breakdown.symptom.observed}",
                where=breakdown.symptom.where,
                hint="Learning tries every input in every state. Return an output for a refusal.",
            ) from breakdown


class _LearningOracle(SuiteOracle):
    """Follows each complete suite with random walks, and keeps the latest hypothesis."""

    latest: Machine | None = None

    def find_cex(self, hypothesis: Any) -> tuple[Any, ...] | None:
        self.latest = minimised(from_aalpy(hypothesis))  # the learner may leave unreachable states
        logging.getLogger("statewalk").info(
            "Testing %s.", counted(len(self.latest.states), "state")
        )
        found = super().find_cex(hypothesis)
        return found or self._counterexample(hypothesis, self._walks(hypothesis))

    def _walks(self, hypothesis: Any) -> Iterator[tuple[Any, ...]]:
        """From each state in turn, so that those far from the start get their share."""
        per_input = max(_FEWEST_WALKS_PER_INPUT, _WALKS_PER_TRANSITION * hypothesis.size)
        for state in islice(cycle(hypothesis.states), per_input * len(self.alphabet)):
            yield (*state.prefix, *self._random.choices(self.alphabet, k=_WALK_LENGTH))
