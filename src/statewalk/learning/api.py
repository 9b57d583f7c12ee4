"""Learning a first model from the real system."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from math import inf
from pathlib import Path
from random import Random
from typing import Any

from statewalk.api.generate import generate
from statewalk.calls.convert import save
from statewalk.formats.files import PathLike
from statewalk.learning import oracle
from statewalk.learning.answers import AnswersFile
from statewalk.learning.learner import Hypothesis, Learner, sending
from statewalk.learning.models import Inputs, actions_of, declared, model_of, table_of
from statewalk.learning.teacher import OutOfStepsError, Teacher
from statewalk.learning.tree import ROOT, ContradictionError, ObservationTree, Trace, Word
from statewalk.model.errors import AdapterError, FileError, Location, OptionError
from statewalk.model.kinds import Model
from statewalk.model.progress import stage
from statewalk.model.semantics import Action
from statewalk.model.words import counted
from statewalk.running.identity import identity_of
from statewalk.running.summary import describe_failed_close
from statewalk.running.system import System

_CREEPING_ROUNDS = 6
_log = logging.getLogger("statewalk")


@dataclass(frozen=True)
class Learned:
    """A model of what the system did, and what learning it cost."""

    model: Model
    steps: int
    resets: int
    guarantee: str | None
    """None if learning stopped at `max_steps`."""
    steps_to_model: int = 0
    """Steps and resets until this model was first proposed. The rest only tested it."""

    def as_json(self) -> dict[str, Any]:
        sizes = {"states": len(self.model.states), "transitions": self.model.transition_count}
        costs = {"steps": self.steps, "resets": self.resets, "steps_to_model": self.steps_to_model}
        return sizes | costs | {"guarantee": self.guarantee}


def learn(
    adapter: Any = None,
    *,
    inputs: Sequence[str] | Inputs,
    output: PathLike | None = None,
    extra_states: int = 1,
    steps: int = 50_000,
    max_steps: int = 1_000_000,
    jobs: int = 1,
    resume: bool = False,
    seed: int = 0,
    adapter_args: Mapping[str, Any] | None = None,
    **system_options: Any,
) -> Learned:
    """Learn what a deterministic system does, given any of `inputs` in any state.

    `inputs` are names, or a mapping from names to the values of their parameters. A model is
    accepted once it has passed `steps` steps of tests, and a complete suite for `extra_states`.
    The system is reached as in `run`. `output` names a new file, which always holds the best model
    so far; until one is accepted, all answers lie beside it, for `resume`.
    """
    if min(extra_states, steps, jobs - 1, max_steps - 1) < 0:
        raise OptionError("jobs and max_steps must be at least 1, and the other counts at least 0")
    inputs = declared(inputs)
    actions = actions_of(inputs)
    system = System(
        adapter=adapter,
        adapter_args=adapter_args or {},
        inputs=tuple(inputs),
        needs_factory=jobs > 1 and not system_options.get("isolate"),
        **system_options,
    )
    path = None if output is None else Path(output)
    answers = AnswersFile(path, actions, identity_of(system)) if path else None
    _check_files(path, answers, resume)
    model, cost, guarantee = None, 0, None
    with ExitStack() as stack:
        run = _Run(stack, system, actions, answers, jobs=jobs, max_steps=max_steps)
        try:
            run.recall()
            rng = Random(seed)
            while guarantee is None:
                hypothesis = run.learner.hypothesis()
                model = model_of(hypothesis, path.stem if path else "learned", inputs, actions)
                cost = run.teacher.steps + run.teacher.resets
                if path is not None:
                    save(model, path)
                guarantee = run.test(hypothesis, rng, steps, extra_states)
        except OutOfStepsError:
            if model is None:
                raise
        except ContradictionError as error:
            raise _two_answers(error, actions) from None
        finally:
            if guarantee is None and answers and answers.path.exists():
                _log.warning("The answers so far are in %s: add --resume to go on.", answers.path)
    for session in run.teacher.sessions:
        for how in session.take_failed_closes():
            _log.warning(describe_failed_close(how))
    if answers and guarantee:
        answers.path.unlink(missing_ok=True)
    assert model is not None
    return Learned(model, run.teacher.steps, run.teacher.resets, guarantee, cost)


def _check_files(path: Path | None, answers: AnswersFile | None, resume: bool) -> None:
    """Before the learning, which may take hours."""
    if path is None or answers is None:
        if resume:
            raise OptionError("there is nothing to resume from", hint="Name the model with -o.")
        return
    if answers.path.exists():
        if resume:
            return
        hint = "Add --resume to go on from them, or delete this file and the model."
        where = Location(str(answers.path))
        raise FileError("it holds the answers of unfinished learning", where=where, hint=hint)
    if path.exists():
        hint = "Delete it, or name another file."
        raise FileError("it exists already", where=Location(str(path)), hint=hint)
    save(table_of(Hypothesis({ROOT: [ROOT]}, {ROOT: ["ok"]})), path)
    path.unlink()


def _two_answers(error: ContradictionError, actions: Sequence[Action]) -> AdapterError:
    earlier, now = (
        " ".join(f"{actions[symbol]}/{output}" for symbol, output in trace)
        for trace in (error.earlier, error.now)
    )
    return AdapterError(
        f"the system answered the same inputs in two different ways:\n  {earlier}\n  {now}",
        hint="Check that reset() clears all state, and leave ids and times out of outputs.",
    )


class _Run:
    """A learner with its teacher."""

    def __init__(
        self,
        stack: ExitStack,
        system: System,
        actions: Sequence[Action],
        answers: AnswersFile | None,
        *,
        jobs: int,
        max_steps: int,
    ) -> None:
        self.teacher = Teacher(
            stack, system, actions, jobs=jobs, max_steps=max_steps, keep=self._keep
        )
        self.learner = Learner(len(actions), self.teacher.ask, jobs)
        self._answers, self._jobs = answers, jobs
        self._size = self._creeping = 0
        """The last hypothesis's states, and the rounds in a row that each gained just one."""
        self._counterexample: Trace = []
        self._trusted = self.learner.tree
        """The answers that need not be asked for again to test a hypothesis."""
        self._stage = stack.enter_context(stage("Learning", "steps"))

    def recall(self) -> None:
        if self._answers is None or not self._answers.path.exists():
            return
        for trace in self._answers.read():
            self.learner.observe(trace)
        if not self._answers.same_code:  # the guarantee is about the system as it now is
            self._trusted = ObservationTree()

    def test(self, hypothesis: Hypothesis, rng: Random, steps: int, extra: int) -> str | None:
        """The guarantee if the hypothesis passes, or None after a counterexample."""
        machine, first = table_of(hypothesis), self.teacher.steps
        self._stage.remark = f"{counted(len(machine.states), 'state')} so far"
        _log.info("Testing %s.", counted(len(machine.states), "state"))
        if self._stretching_refutes(hypothesis):
            return None
        separate, known = self.learner.tree.witness, self._trusted
        words = oracle.search(hypothesis, machine, separate, known, rng=rng, steps=steps)
        if self._fails(hypothesis, words, steps):
            return None
        suite = generate(machine, method="complete", extra_states=extra)
        words = (w for w in oracle.words_of(machine, suite) if not oracle.is_known(known, w))
        if self._fails(hypothesis, words, inf):
            return None
        tested = counted(self.teacher.steps - first, "step")
        return f"{suite.guarantee} It agreed with the model for the last {tested}."

    def _stretching_refutes(self, hypothesis: Hypothesis) -> bool:
        """A system that counts gives up one state a round, and each round needs a new suite.

        The last counterexample with each input sent twice then gives as many states again.
        """
        gained, self._size = len(hypothesis.target) - self._size, len(hypothesis.target)
        if self._creeping < _CREEPING_ROUNDS:
            self._creeping = self._creeping + 1 if gained == 1 else 0
            return False
        word = tuple(symbol for symbol, _ in self._counterexample for _ in range(2))
        (self._counterexample,) = self.teacher.ask([sending(word)])
        self.learner.observe(self._counterexample)
        if self._counterexample == hypothesis.trace(word[: len(self._counterexample)]):
            self._creeping = 0
        return bool(self._creeping)

    def _fails(self, hypothesis: Hypothesis, words: Iterator[Word], steps: float) -> bool:
        stop = self.teacher.steps + steps
        while self.teacher.steps < stop and (some := list(islice(words, self._jobs))):
            expected = list(map(hypothesis.trace, some))
            observed = self.teacher.test(expected)
            for trace in observed:
                self.learner.observe(trace)
            for seen, own in zip(observed, expected, strict=True):
                if seen != own[: len(seen)]:
                    self._counterexample = seen
                    return True
            if observed != expected:
                raise OutOfStepsError("the steps ran out")
        return False

    def _keep(self, trace: Trace) -> None:
        if self._trusted is not self.learner.tree:
            self._trusted.add(trace)
        if self._answers is not None:
            if self.teacher.resets == 1:
                self._answers.begin()
            self._answers.add(trace)
        self._stage.done = self.teacher.steps
