"""What a search of two models' product finds, and the differences that it comes to."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from statewalk.model.errors import Location
from statewalk.model.kinds import Model
from statewalk.model.semantics import Action

Kind: TypeAlias = Literal[
    "conflict", "left-open", "right-open", "left-allows-more", "right-allows-more"
]
LEFT_IS_LOOSER = frozenset(["conflict", "left-open", "left-allows-more"])
RIGHT_IS_LOOSER = frozenset(["conflict", "right-open", "right-allows-more"])
ANY_REPLY = "(any)"


class Half(NamedTuple):
    """What one model does in a step."""

    state: str
    replies: Sequence[str | None]
    """Empty if it leaves the step open."""
    fired: tuple[Any, ...]

    @property
    def text(self) -> str | None:
        return " or ".join(ANY_REPLY if x is None else x for x in self.replies) or None


@dataclass(slots=True, eq=False, repr=False)
class Step:
    """A step of both models, linked to those before it."""

    before: "Step | None"
    action: Action
    left: Half
    right: Half
    shared: str | None = None
    """The reply, allowed by both, from which the steps after it go on."""
    is_conflict: bool = False
    length: int = field(init=False)
    is_behind_a_conflict: bool = field(init=False)

    def __post_init__(self) -> None:
        last = self.before
        self.length = last.length + 1 if last else 1
        self.is_behind_a_conflict = bool(last and (last.is_conflict or last.is_behind_a_conflict))

    def path(self) -> list["Step"]:
        steps = [self]
        while steps[-1].before:
            steps.append(steps[-1].before)
        return steps[::-1]


class Symptom(NamedTuple):
    """A step in which the models are seen to differ."""

    kind: Kind
    step: Step
    causes: tuple[Hashable, ...]
    """Symptoms that have one of these in common are one difference."""
    parting: Step | None = None
    """An earlier step that is to blame: it led the models to places that do not correspond."""


class Findings(NamedTuple):
    symptoms: Sequence[Symptom]
    pairs: int
    """Of configurations, one of each model, whose steps were compared."""
    depth: int
    """Every sequence of up to so many steps was compared, but for the `gaps`."""
    finished: bool
    gaps: tuple[str, ...] = ()
    """Why even a finished search proves nothing."""
    shortest_to: int | None = None
    """If set, a witness that is longer than this may not be the shortest."""
    proof: str = ""
    """What settled the question, if the search did not."""

    @property
    def is_complete(self) -> bool:
        return bool(self.proof) or (self.finished and not self.gaps)


@dataclass(frozen=True)
class Place:
    """Where one model has its part in a difference."""

    state: str
    transitions: tuple[int, ...]
    text: str
    where: Location

    @staticmethod
    def of(model: Model, half: Half, action: Action) -> "Place":
        numbers = tuple(dict.fromkeys(model.transition_numbers(half.fired)))
        if not numbers:
            text = f"state {half.state!r} has no transition for {action}"
            text = f"{action} leaves state {half.state!r} as it is" if half.replies else text
            return Place(half.state, (), text, Location(model.origin.file))
        text = "; ".join(_described(model, each) for each in numbers)
        return Place(half.state, numbers, text, model.origin.of_transition(numbers[0]))

    def as_json(self) -> dict[str, Any]:
        where = self.where.as_json()
        return {"state": self.state, "transition": self.text if self.transitions else None, **where}


def _described(model: Model, transition: int) -> str:
    updates = model.rule_texts(transition)[1]
    return model.describe(transition) + f" do {updates}" * bool(updates)


@dataclass(frozen=True)
class Difference:
    """One cause of different behaviour, with a witness."""

    kind: Kind
    inputs: tuple[str, ...]
    args: tuple[Mapping[str, Any], ...]
    """For each input. A value that the system chooses has the right model's name for it."""
    outputs: tuple[str | None, ...]
    """For each step but the last, a reply that both allow. None is any, or that there is none."""
    left: str | None
    right: str | None
    """What each model allows in the last step. None if it leaves that step open."""
    step: int
    """The step of the witness at which the models part, counted from 1."""
    left_cause: Place
    right_cause: Place
    shortest: bool = True
    """False if the search had to skip sequences, so that a shorter witness may exist."""
    behind_another: bool = False
    """It lies beyond a step in which the replies already conflict."""
    symptoms: int = 1
    """How many transitions, or pairs of them, were seen to differ for this cause."""
    marks: tuple[frozenset[int], frozenset[int]] = field(
        default=(frozenset(), frozenset()), repr=False
    )
    """The transitions of each model that are to blame."""

    def actions(self) -> list[Action]:
        return list(map(Action, self.inputs, self.args))

    def as_json(self) -> dict[str, Any]:
        causes = {key: getattr(self, key).as_json() for key in ("left_cause", "right_cause")}
        lists = {key: list(getattr(self, key)) for key in ("inputs", "args", "outputs")}
        return {key: x for key, x in vars(self).items() if key != "marks"} | lists | causes


def grouped(findings: Findings, left: Model, right: Model) -> list[Difference]:
    """One difference for each cause, the shortest witness first."""
    groups: list[list[Symptom]] = []
    by_cause: dict[Hashable, list[Symptom]] = {}
    for symptom in sorted(findings.symptoms, key=_directness):
        causes = (*symptom.causes, *_appearance(symptom))
        if not (group := next((by_cause[x] for x in causes if x in by_cause), [])):
            groups.append(group)
            by_cause |= dict.fromkeys(causes, group)
        group.append(symptom)
    return [_difference(group, findings, left, right) for group in groups]


def _directness(symptom: Symptom) -> tuple[bool, int]:
    return symptom.step.is_behind_a_conflict, symptom.step.length


def _appearance(symptom: Symptom) -> Iterable[Hashable]:
    """The same wrong reply in many states is one difference, as is an input that one lacks."""
    step = symptom.step
    if symptom.parting is None:
        replies = () if symptom.kind.endswith("open") else (step.left.text, step.right.text)
        yield symptom.kind, step.action.input, *replies


def _difference(group: list[Symptom], findings: Findings, left: Model, right: Model) -> Difference:
    kind, last, _, parting = group[0]
    *before, _ = path = last.path()
    cause, blamed = parting or last, [each.parting or each.step for each in group]
    return Difference(
        kind,
        tuple(each.action.input for each in path),
        tuple(each.action.args for each in path),
        tuple(each.shared for each in before),
        last.left.text,
        last.right.text,
        cause.length,
        Place.of(left, cause.left, cause.action),
        Place.of(right, cause.right, cause.action),
        shortest=findings.shortest_to is None or len(path) <= findings.shortest_to,
        behind_another=last.is_behind_a_conflict,
        symptoms=len({(x.step.left[::2], x.step.right[::2]) for x in group}),
        marks=(
            frozenset(left.transition_numbers({t for x in blamed for t in x.left.fired})),
            frozenset(right.transition_numbers({t for x in blamed for t in x.right.fired})),
        ),
    )
