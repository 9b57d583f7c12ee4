"""What a model means: what may be done in a configuration, and what must follow.

Each kind of model implements `Semantics`. The monitor, the state graph and all that rests on them
know nothing else of a model's behaviour.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Container, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeVar

from statewalk.model.outputs import fits, output_name, with_values

if TYPE_CHECKING:
    from statewalk.model.expressions.domains import Domain

Args: TypeAlias = Mapping[str, Any]
NO_ARGS: Args = {}

AnyAction = TypeVar("AnyAction")


class Action(NamedTuple):
    """An input with its arguments. A value that the system chose goes by a name such as `?id`."""

    input: str
    args: Args = NO_ARGS

    def __hash__(self) -> int:
        return hash(self.input)

    def __str__(self) -> str:
        """`pin(code=4711)`, or the bare input when it has no arguments."""
        return with_values(self.input, [f"{name}={value!r}" for name, value in self.args.items()])


class Options(NamedTuple, Generic[AnyAction]):
    actions: Sequence[AnyAction]
    whole: bool = True
    """Whether they show all that can happen, or are a sample."""


class Pattern(ABC):
    """An expected reply that equal text alone cannot judge."""

    __slots__ = ()

    @property
    @abstractmethod
    def text(self) -> str | None:
        """As a suite writes it. None reads as any output."""

    @abstractmethod
    def match(self, reply: object) -> Args | None:
        """The values that the reply gives the model, by name, or None if it does not fit.

        The reply is what the adapter returned, or what `Semantics.read` makes of a suite's output.
        """

    def why_not(self, reply: object) -> str:
        """Where a reply that does not fit differs, if the two texts do not show it at a glance."""
        return ""


Expected: TypeAlias = str | Pattern | None
"""An output's name, a pattern, or None for any reply."""


def written(expected: Expected) -> str | None:
    return expected if expected is None or isinstance(expected, str) else expected.text


class Outcome(NamedTuple):
    """One way to take an action. Among several, the choice is the system's."""

    after: Any
    reply: Expected
    fired: tuple[Any, ...] = ()
    """The transitions that are taken together."""


class Timer(NamedTuple):
    """A step that the system takes by itself, within a window of time after the timer starts."""

    action: Action
    """It names the timer."""
    earliest: int
    latest: int
    """In milliseconds. With 0, the step is taken at once whenever it has an outcome."""


class Chosen:
    """A value that the system chose, in the place of the stand-in that tests were planned with.

    It is equal to whatever its value is equal to, so two stand-ins may turn out the same.
    """

    __slots__ = "stand_in", "value"

    def __init__(self, stand_in: Hashable, value: Hashable) -> None:
        self.stand_in, self.value = stand_in, value

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Chosen):
            return self.value == other.value
        return other == self.value or other == self.stand_in

    def __hash__(self) -> int:
        return hash(self.value)

    def __str__(self) -> str:
        return output_name(self.value)


class Semantics(ABC, Generic[AnyAction]):
    """A configuration is any hashable value. Only `initial`, `actions` and `step` are required."""

    initial: Any
    judged_by_text = False
    """A test's own outputs say all that the model does, so a run need not follow the model."""
    exact = False
    """Some outputs only look like others, so a reply must be the very text."""
    structured = False
    """Arguments and replies are Python values, and their text is only a picture of them."""
    has_states = True
    """Without, `state` gives one name for all configurations, which failures need not show."""
    most_followed: float = float("inf")
    """A test ends once hidden choices have left more configurations than this possible."""
    has_ids = False
    """A step was seen to take an id from the system. Tests are planned as if all ids differ."""
    raises: Mapping[str, tuple[str, ...]] = {}
    """For each input, the names of the exceptions that count as replies."""
    outer_states: Sequence[str] = ()
    """Names that `active_states` may give, beside those of the model's control graph."""
    has_timers = False
    """It implements `timers`, so `with_clocks` must wrap it before anything else asks it."""
    timed = False
    """It is so wrapped: its actions include waiting, and a run must listen to the system."""

    @abstractmethod
    def actions(self, at: Any) -> Options[AnyAction]:
        """The actions worth trying. Some of them may turn out to have no outcome."""

    @abstractmethod
    def step(self, at: Any, action: AnyAction) -> Sequence[Outcome]:
        """No outcome means that the model does not say what must happen."""

    def may_end(self, at: Any) -> bool:
        """Whether a test may end here."""
        return True

    def successors(
        self, at: Any, alphabet: Sequence[AnyAction] | None = None
    ) -> Options[tuple[AnyAction, Outcome]]:
        """Each action with each of its outcomes. Override it where one pass is quicker."""
        actions, whole = self.actions(at) if alphabet is None else (alphabet, True)
        return Options([(each, one) for each in actions for one in self.step(at, each)], whole)

    def work(self, at: Any) -> int:
        """What a step from here counts as in a search, where some take far longer than others."""
        return 1

    def state(self, at: Any) -> str:
        """The state that pictures draw it in, and that failures name."""
        return "any"

    def variables(self, at: Any, *, live: bool = False) -> Mapping[str, str]:
        """The rest of it, for people to read. With `live`, only what can still matter."""
        return {"at": str(at)}

    def values(self, at: Any) -> Sequence[Any]:
        """The value of each variable, always in the same order. A collection has a length."""
        return (at,)

    def active_states(self, at: Any) -> Collection[str]:
        """Each state that it is in, where states nest or run side by side."""
        return (self.state(at),)

    def real_values(self, at: Any) -> dict[str, Any]:
        """The variables by name, as an adapter's checks get them."""
        values = (each.value if isinstance(each, Chosen) else each for each in self.values(at))
        return dict(zip(self.variables(at), values, strict=False))

    def fits(self, stated: str, reply: object) -> bool:
        """Whether a reply is what a test itself says that it must be."""
        return fits(stated, output_name(reply))

    def text(self, reply: object) -> str:
        """A reply as failures show it and results keep it."""
        return output_name(reply)

    def read(self, text: str) -> object:
        """The reply that such a text stands for."""
        return text

    def sent(self, at: Any, action: Action) -> Action:
        """An action that has an outcome here, with the arguments that the system gets."""
        args = action.args.items()
        return Action(action.input, {k: v.value if isinstance(v, Chosen) else v for k, v in args})

    def bound(self, at: Any, values: Args) -> Any:
        """The configuration after a step whose pattern took these values from the reply."""
        return at

    def canonical(self, at: Any, *, replies: bool) -> Any:
        """One configuration for all those that allow the same steps, or the same `replies` too.

        It has a stand-in in place of each `Chosen`.
        """
        return at

    def domains(self, symbol: str) -> Mapping[str, "Domain"]:
        """The types of an input's parameters, from which to draw other values."""
        return {}

    def boundaries(self, at: Any, symbol: str, fired: tuple[Any, ...]) -> Sequence[Args]:
        """Arguments at the edges of those with which an input fires these transitions."""
        return ()

    def timers(self, at: Any) -> Sequence[Timer]:
        """Those that belong to a configuration. Each starts with the step that brings it in.

        One that has expired stays spent for as long as it is listed, unless a step `restarts` it.
        """
        return ()

    def expire(self, at: Any, timer: Timer) -> Sequence[Outcome]:
        """What a timer does. The reply is an unprompted output; None and `quiet` are silent."""
        return self.step(at, timer.action)  # type: ignore[arg-type]

    def restarts(self, at: Any, action: AnyAction, outcome: Outcome) -> Container[Timer]:
        """Of the timers listed both before and after a step, those that it starts anew."""
        return ()

    def duration(self, at: Any, action: AnyAction) -> int | None:
        """The most milliseconds that an action lets pass, or None if it is no wait."""
        return None

    def alphabet(self) -> Sequence[AnyAction] | None:
        """Every action there is, where `actions` gives only a sample.

        Raises `ModelError` or `LimitError` if they are too many to list.
        """
        return None

    def table_output(self, outcome: Outcome) -> str | None:
        """The reply as an output of a table, in which two different outputs exclude each other."""
        return outcome.reply if isinstance(outcome.reply, str) else None
