"""Learning a first model from the real system, with AALpy."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from statewalk.api.convert import save
from statewalk.formats.files import PathLike
from statewalk.integrations.aalpy import SuiteOracle, aalpy, from_aalpy
from statewalk.model.errors import AdapterError, FileError, LimitError, Location, OptionError
from statewalk.model.machine import Machine
from statewalk.model.outputs import output_name
from statewalk.model.words import counted
from statewalk.running.sessions import Breakdown, Session
from statewalk.running.summary import describe_failed_close
from statewalk.running.system import System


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
    with system.open() as session:
        learner = _SystemUnderLearning(session, max_steps)
        oracle = _RecordingOracle(alphabet, learner, extra_states=extra_states, seed=seed)
        try:
            aalpy.run_KV(alphabet, learner, oracle, "mealy", print_level=0)
        except LimitError:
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
    return Learned(model, learner.steps, learner.resets, oracle.guarantee or None)


def _check_writable(path: Path) -> None:
    """Before the learning, which may take hours."""
    where = Location(str(path))
    if path.exists():
        raise FileError("it exists already", where=where, hint="Delete it, or name another file.")
    save(Machine.from_table(*[np.zeros((1, 1), np.int32)] * 2), path)
    path.unlink()


class _SystemUnderLearning(aalpy.SUL):  # type: ignore[name-defined,misc]
    def __init__(self, session: Session, max_steps: int) -> None:
        super().__init__()
        self._session, self._max_steps = session, max_steps
        self.sent: list[str] = []
        self.steps = self.resets = 0

    def pre(self) -> None:
        self._session.drive(self._session.reset())
        self.sent = []
        self.resets += 1

    def post(self) -> None:
        """The next reset cleans up."""

    def step(self, letter: str) -> str:
        if self.steps >= self._max_steps:  # a system that counts would be learned for ever
            raise LimitError("the steps ran out before a first model", hint="Raise --max-steps.")
        self.sent.append(letter)
        self.steps += 1
        try:
            return output_name(self._session.drive(self._session.step(letter)))
        except Breakdown as breakdown:
            raise AdapterError(
                f"on the inputs {' '.join(self.sent)}: {breakdown.symptom.observed}",
                where=breakdown.symptom.where,
                hint="Learning tries every input in every state. Return an output for a refusal.",
            ) from breakdown


class _RecordingOracle(SuiteOracle):
    """Keeps the latest hypothesis, for when the steps run out."""

    latest: Machine | None = None

    def find_cex(self, hypothesis: Any) -> tuple[Any, ...] | None:
        logging.getLogger("statewalk").info("Testing %s.", counted(hypothesis.size, "state"))
        self.latest = from_aalpy(hypothesis)
        return super().find_cex(hypothesis)
