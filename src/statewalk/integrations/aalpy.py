"""AALpy's automata as models and back, and complete suites as its equivalence oracle."""

import random
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from statewalk.api.generate import generate
from statewalk.calls.machines import as_machine
from statewalk.formats.files import PathLike
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Numbering
from statewalk.model.effort import Effort
from statewalk.model.errors import ModelError, OptionError, import_extra
from statewalk.model.kinds import Model
from statewalk.model.machine import ANY_OUTPUT, Machine
from statewalk.model.outputs import output_name

aalpy = import_extra("aalpy", extra="learn")

_REUSE_TESTS_FROM = 20
"""States. A suite for fewer takes no time to generate."""


def from_aalpy(automaton: Any, *, name: str = "learned") -> Machine:
    """The machine of a `MealyMachine`, `MooreMachine`, `Dfa` or `Onfsm`.

    Symbols become names as an adapter's replies do. A DFA's outputs are `true` and `false`.
    """
    if not isinstance(automaton, aalpy.MealyMachine | aalpy.MooreMachine | aalpy.Dfa | aalpy.Onfsm):
        raise ModelError(
            f"cannot convert a {type(automaton).__name__}",
            hint="It must be a MealyMachine, MooreMachine, Dfa or Onfsm.",
        )
    states, inputs, outputs = _Names("states"), _Names("inputs"), _Names("outputs")
    builder = ModelBuilder(name, initial=states[automaton.initial_state.state_id])
    for state in automaton.states:
        if isinstance(automaton, aalpy.MooreMachine | aalpy.Dfa):
            builder.state(states[state.state_id], output=outputs[_output_of(state)])
        else:
            builder.state(states[state.state_id])
    for state in automaton.states:
        for symbol, output, target in _moves(state):
            ends = states[state.state_id], inputs[symbol], states[target.state_id]
            builder.transition(*ends, output=outputs[output])
    return as_machine(builder.build(), needed_for="AALpy")


class _Names(dict[Any, str]):
    def __init__(self, what: str) -> None:
        self._what = what
        self._symbols: dict[str, Any] = {}

    def __missing__(self, symbol: Any) -> str:
        name = self[symbol] = output_name(symbol)
        if (other := self._symbols.setdefault(name, symbol)) is not symbol:
            raise ModelError(f"the {self._what} {other!r} and {symbol!r} would both be {name!r}")
        return name


def _moves(state: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each transition's input, output and target."""
    for symbol, target in state.transitions.items():
        if isinstance(state, aalpy.OnfsmState):
            yield from ((symbol, output, each) for output, each in target)
        elif isinstance(state, aalpy.MealyState):
            yield symbol, state.output_fun[symbol], target
        else:
            yield symbol, _output_of(target), target


def _output_of(state: Any) -> Any:
    return state.is_accepting if isinstance(state, aalpy.DfaState) else state.output


def to_aalpy(model: Model | PathLike) -> Any:
    """A `MealyMachine`; a `MooreMachine` or an `Onfsm` where the model is one."""
    machine = as_machine(model, needed_for="AALpy")
    for transition in np.flatnonzero(machine.output == ANY_OUTPUT)[:1].tolist():
        raise ModelError(
            f"{machine.describe(transition)} accepts any output, which AALpy cannot express",
            where=machine.origin.of_transition(transition),
            hint="Give it an output.",
        )
    if not machine.deterministic:
        kind, states = aalpy.Onfsm, list(map(aalpy.OnfsmState, machine.states))
    elif machine.state_outputs is not None and ANY_OUTPUT not in machine.state_outputs:
        outputs = [machine.outputs[output] for output in machine.state_outputs]
        kind, states = aalpy.MooreMachine, list(map(aalpy.MooreState, machine.states, outputs))
    else:
        kind, states = aalpy.MealyMachine, list(map(aalpy.MealyState, machine.states))
    for transition in range(machine.transition_count):
        source, target = states[machine.source[transition]], states[machine.target[transition]]
        symbol, output = machine.inputs[machine.input[transition]], machine.output_of(transition)
        if kind is not aalpy.Onfsm:
            source.transitions[symbol] = target
        elif any(output == other for other, _ in source.transitions[symbol]):
            raise ModelError(
                f"in state {source.state_id!r}, {symbol!r} with the output {output!r} has two "
                "targets, which AALpy cannot express",
                where=machine.origin.of_transition(transition),
            )
        else:
            source.transitions[symbol].append((output, target))
        if kind is aalpy.MealyMachine:
            source.output_fun[symbol] = output
    return kind(states[machine.initial], states)


class SuiteOracle(aalpy.Oracle):  # type: ignore[name-defined,misc]
    """Tests each hypothesis, whether Mealy, Moore or DFA, with a complete suite.

    When it finds no counterexample, the system equals the hypothesis, or has more than
    `extra_states` states more than the smallest Mealy machine that behaves as the hypothesis.
    """

    def __init__(
        self,
        alphabet: Sequence[Any],
        sul: Any,
        *,
        extra_states: int = 1,
        effort: Effort = "normal",
        reset_cost: int = 0,
        seed: int = 0,
    ) -> None:
        super().__init__(list(alphabet), sul)
        self._options: dict[str, Any] = {"effort": effort, "reset_cost": reset_cost, "seed": seed}
        if extra_states < 0:
            raise OptionError("extra_states must be at least 0")
        self._extra_states = extra_states
        self._random = random.Random(seed)
        self._untried: Iterator[tuple[Any, ...]] = iter(())
        self.guarantee = ""
        """That of the last suite, if the system passed it."""

    def find_cex(self, hypothesis: Any) -> tuple[Any, ...] | None:
        machine, self.guarantee = self._numbered(hypothesis), ""
        symbols = dict(zip(machine.inputs, self.alphabet, strict=True))
        # A large hypothesis often falls to the last one's tests, which saves generating its own.
        reused = hypothesis.size if hypothesis.size >= _REUSE_TESTS_FROM else 0
        if found := self._counterexample(hypothesis, islice(self._untried, reused)):
            return found
        # Most hypotheses fall to a smaller suite, which is far quicker to generate.
        for extra_states in range(min(1, self._extra_states), self._extra_states + 1):
            suite = generate(machine, extra_states=extra_states, **self._options)
            words = [tuple(map(symbols.__getitem__, test.inputs)) for test in suite]
            self._random.shuffle(words)  # neighbours test the same transitions, and pass together
            self._untried = iter(words)
            if found := self._counterexample(hypothesis, self._untried):
                return found
        if found := self._contradiction(hypothesis):
            return found
        self.guarantee = suite.guarantee
        return None

    def _contradiction(self, hypothesis: Any) -> tuple[Any, ...] | None:
        """A shortest trace in the learner's cache that the hypothesis gets wrong.

        A learner may leave some, and they prove that the system is larger than the suite assumes.
        """
        root = getattr(getattr(self.sul, "cache", None), "root_node", None)
        moves = {
            (state, symbol): (output, target)
            for state in hypothesis.states
            for symbol, output, target in _moves(state)
        }
        waiting = deque([(root, hypothesis.initial_state, tuple[Any, ...]())] if root else [])
        while waiting:
            node, state, word = waiting.popleft()
            for symbol, child in node.children.items():
                output, target = moves[state, symbol]
                if child.value != output:
                    return (*word, symbol)
                waiting.append((child, target, (*word, symbol)))
        return None

    def _counterexample(
        self, hypothesis: Any, words: Iterable[tuple[Any, ...]]
    ) -> tuple[Any, ...] | None:
        for word in words:
            expected = hypothesis.execute_sequence(hypothesis.initial_state, word)
            if (step := self._first_difference(word, expected)) is not None:
                return word[: step + 1]
        return None

    def _numbered(self, hypothesis: Any) -> Machine:
        """The hypothesis with numbers for names, since AALpy's symbols may be any objects."""
        states = {state: index for index, state in enumerate(hypothesis.states)}
        first = states[hypothesis.initial_state]
        states[hypothesis.states[0]], states[hypothesis.initial_state] = first, 0
        inputs = {symbol: index for index, symbol in enumerate(self.alphabet)}
        outputs = Numbering()
        target = np.full((len(states), len(inputs)), -1, dtype=np.int32)
        output = target.copy()
        for state, row in states.items():
            for symbol, reply, entered in _moves(state):
                cell = row, inputs[symbol]
                target[cell], output[cell] = states[entered], outputs[reply]
        return Machine.from_table(target, output)

    def _first_difference(self, word: tuple[Any, ...], expected: list[Any]) -> int | None:
        cache = getattr(self.sul, "cache", None)  # the learner's record of all that was asked
        known = cache.in_cache(word) if hasattr(cache, "in_cache") else None  # type: ignore[union-attr]
        if known:
            return next((step for step, out in enumerate(known) if out != expected[step]), None)
        self.sul.pre()
        self.num_queries += 1
        try:
            for step, symbol in enumerate(word):
                self.num_steps += 1
                if self.sul.step(symbol) != expected[step]:
                    return step
        finally:
            self.sul.post()
        return None
