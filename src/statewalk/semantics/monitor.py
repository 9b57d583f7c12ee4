"""The monitor: judges a trace against a model, one step at a time.

The runner, shrinking, coverage, `score` and the report all ask it, so they cannot disagree.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from statewalk.model.outputs import as_it_looks, output_name
from statewalk.model.semantics import Action, Outcome, Pattern, Semantics, written
from statewalk.model.suite import Test

UNSEEN: Any = object()
"""In place of a reply that is not known. Every outcome stays possible."""

Alternative: TypeAlias = tuple[Any, Outcome]
"""A configuration, and one way in which a step can go on from it."""


class Step(NamedTuple):
    """A step of a trace, with the alternatives that no reply has ruled out."""

    action: Action
    alternatives: Sequence[Alternative]

    @property
    def configurations(self) -> list[Any]:
        """Where the model may have been before it."""
        return list(dict.fromkeys(at for at, _ in self.alternatives))

    @property
    def surely_fired(self) -> tuple[int, ...]:
        (_, first), *others = self.alternatives
        if not others:
            return first.fired
        return tuple(each for each in first.fired if all(each in one.fired for _, one in others))

    @property
    def possibly_fired(self) -> tuple[int, ...]:
        return tuple({each: None for _, outcome in self.alternatives for each in outcome.fired})


class Monitor:
    """After `reset`, call `send` and then `receive` for each step.

    Where a reply leaves several configurations possible, it keeps them all.
    """

    def __init__(self, semantics: Semantics[Action]) -> None:
        self.semantics = semantics
        self.reset()

    def reset(self, test: Test | None = None) -> None:
        """With a `test`, each reply must also be what that states."""
        self._test = test
        self._plan: Test | None = None
        self.configurations: list[Any] = [self.semantics.initial]
        self.choice: Step | None = None
        """The first step at which the system had a choice that makes a difference."""
        self.chosen: dict[str, Any] = {}
        """The values that replies have given the model, by the names that tests know them by."""
        self.alternatives: Sequence[Alternative] = ()
        """Of the last action: all that are allowed, and after `receive` those that fit."""
        self._history: list[tuple[Action, Sequence[Alternative]]] = []

    def send(self, action: Action) -> Action | None:
        """The action with real values for its stand-ins, or None if the model leaves it open.

        It is open if it is so in any of the configurations that the model may be in.
        """
        if len(self.configurations) > self.semantics.most_followed:
            return None
        if self.chosen and action.args:
            args = {name: self._known(value) for name, value in action.args.items()}
            action = Action(action.input, args)
        alternatives: list[Alternative] = []
        for at in self.configurations:
            if not (outcomes := self.semantics.step(at, action)):
                return None
            for outcome in outcomes:
                alternatives.append((at, outcome))
        if action.args and (self.chosen or self.semantics.structured):
            action = self.semantics.sent(at, action)
        self.alternatives, self._sent = alternatives, action
        return action

    @property
    def allowed(self) -> tuple[str | None, ...]:
        """The replies that may follow the action that was sent, as text. None is any."""
        return tuple({written(outcome.reply): None for _, outcome in self.alternatives})

    @property
    def may_have_strayed(self) -> bool:
        """Whether what the system chose may have turned the test from its planned path."""
        return bool(self.choice or (self.chosen and self._test and self._planned(self._test)))

    def receive(self, reply: object) -> tuple[str | None, ...]:
        """Take the step and return nothing, or else stay and return what was expected."""
        alternatives = self.alternatives
        outcome = alternatives[0][1]
        if (test := self._test) and test.outputs and (stated := self._broken(test, reply)):
            return stated
        if len(alternatives) == 1 and type(reply) is str and reply == outcome.reply:
            self.configurations = [outcome.after]  # nearly every step, so worth the shortcut
        else:
            fitting = self._fitting(reply)
            if not fitting and not self.semantics.exact:
                fitting = self._fitting(as_it_looks(output_name(reply)))
            if not fitting:
                return self.allowed
            if self.choice is None and len({each[:2] for _, each in alternatives}) > 1:
                self.choice = Step(self._sent, alternatives)
            self.configurations = list({outcome.after: None for _, outcome in fitting})
            self.alternatives = alternatives = fitting
        self._history.append((self._sent, alternatives))
        return ()

    def observed(self, reply: object) -> str:
        """A reply that `receive` has refused, and where it differs if that is hard to see."""
        text, expected = self.semantics.text(reply), self.alternatives[0][1].reply
        is_one = len(self.allowed) == 1
        why = expected.why_not(reply) if is_one and isinstance(expected, Pattern) else ""
        return f"{text} ({why})" if why else text

    def trace(self) -> list[Step]:
        """The steps since the reset. A later reply may have revealed an earlier choice."""
        steps = list(map(Step._make, self._history))
        if self.choice:
            alive = set(self.configurations)
            for index in reversed(range(len(steps))):
                action, alternatives = steps[index]
                kept = [(at, outcome) for at, outcome in alternatives if outcome.after in alive]
                steps[index], alive = Step(action, kept), {at for at, _ in kept}
        return steps

    def state(self, configurations: Iterable[Any] | None = None) -> str:
        """The name of the state that the model is in, or of those that it may be in."""
        among = self.configurations if configurations is None else configurations
        return " or ".join(dict.fromkeys(map(self.semantics.state, among)))

    def states(self) -> list[str]:
        """The state before each step since the reset, and the one that the model is in."""
        if not self.semantics.has_states:
            return []
        return [*(self.state(step.configurations) for step in self.trace()), self.state()]

    def replay(self, test: Test) -> str:
        """Follow a test with its own outputs as the replies. If it leaves the model, say why."""
        self.reset()
        for number, (action, stated) in enumerate(test.steps(), 1):
            if self.send(action) is None:
                return f"at step {number}, {self._why_open(action)}"
            if (expected := self.receive(self._read(stated))) and stated is not None:
                if self._leaves_open(stated, expected):
                    self.receive(UNSEEN)
                    continue
                given = " or ".join(map(repr, expected))
                return (
                    f"at step {number}, it expects {stated!r} where the model gives {given} "
                    f"in state {self.state()!r}"
                )
        return ""

    def completed(self, actions: Sequence[Action]) -> Test:
        """The test of these actions, with the model's outputs unless the system has a choice."""
        self.reset()
        outputs: list[str | None] = []
        for action in actions:
            if self.send(action) is None:
                break
            outputs += self.allowed
            self.receive(UNSEEN)
        return Test.of(actions, None if self.choice or len(outputs) < len(actions) else outputs)

    def as_written(self, run: Test) -> Test:
        """A test as it was run, without the replies, and with a stand-in for each chosen value.

        It ends where only the system's choice of equal values let the run go on as it did.
        """
        if not run.args:
            return Test(run.inputs)
        self.reset()
        planned, actions = Monitor(self.semantics), []
        for real, reply in run.steps():
            names = [[n for n, v in self.chosen.items() if v == x] for x in real.args.values()]
            choices = ([*each, x] for each, x in zip(names, real.args.values(), strict=True))
            for values in product(*choices):
                action = Action(real.input, dict(zip(real.args, values, strict=True)))
                if self.send(action) and planned.send(action) and self._fires_as(planned):
                    break
            else:
                break
            actions.append(action)
            if self.receive(self._read(reply)) or planned.receive(UNSEEN):
                break
        return Test.of(actions)

    def _read(self, text: str | None) -> object:
        return UNSEEN if text is None else self.semantics.read(text)

    def _broken(self, test: Test, reply: object) -> tuple[str, ...]:
        """What the test itself states for this step, if the reply is something else."""
        step = len(self._history)
        stated = test.outputs[step] if test.outputs else None
        if stated is None or self.allowed == (stated,) or self.semantics.fits(stated, reply):
            return ()
        # A test that states the model's own outputs was planned as if all chosen values differed.
        planned = self._planned(test) if self.chosen else None
        return () if planned and planned[step] == stated else (stated,)

    def _planned(self, test: Test) -> tuple[str | None, ...] | None:
        if self._plan is None:
            self._plan = Monitor(self.semantics).completed(test.actions())
        return self._plan.outputs

    def _leaves_open(self, stated: str, expected: Iterable[str | None]) -> bool:
        """Whether a test ignores a value that the model gives."""
        fitting = (self.semantics.fits(stated, each) for each in expected)
        return not self.semantics.judged_by_text and any(fitting)

    def _fitting(self, reply: object) -> list[Alternative]:
        return [(at, fit) for at, each in self.alternatives if (fit := self._fit(each, reply))]

    def _fires_as(self, other: "Monitor") -> bool:
        ours, theirs = ({each.fired for _, each in one.alternatives} for one in (self, other))
        return ours == theirs

    def _known(self, value: Any) -> Any:
        return self.chosen.get(value, value) if isinstance(value, str) else value

    def _fit(self, outcome: Outcome, reply: object) -> Outcome | None:
        """The outcome with what it takes from the reply, if it allows that reply."""
        expected = outcome.reply
        if expected is None or reply is UNSEEN:
            return outcome
        if isinstance(expected, str):
            return outcome if expected == output_name(reply) else None
        if not (values := expected.match(reply)):
            return None if values is None else outcome
        self.chosen.update(values)
        return outcome._replace(after=self.semantics.bound(outcome.after, values))

    def _why_open(self, action: Action) -> str:
        declared = self.semantics.domains(action.input)
        if declared and declared.keys() != action.args.keys():
            return (
                f"{action.input!r} takes the arguments ({', '.join(declared)}), "
                f"not ({', '.join(action.args)})"
            )
        call = action if action.args else repr(action.input)
        return f"state {self.state()!r} has no transition for {call}"
