"""A feature model while it is being read."""

from collections import defaultdict
from collections.abc import Mapping
from copy import copy

from statewalk.analyses.products.feature_model import Constraint, FeatureModel, Group, Written
from statewalk.analyses.products.terms import Term
from statewalk.model.errors import Location, ModelError
from statewalk.model.product import unknown_feature


class Draft:
    def __init__(self, file: str) -> None:
        self.file = file
        self.numbers: dict[str, int] = {}
        self.groups: list[Group] = []
        self.constraints: list[Constraint] = []
        self._lines: dict[str, int] = {}
        self._attributes: dict[str, dict[int, Written]] = defaultdict(dict)

    def continued_in(self, file: str) -> "Draft":
        """The same features and rules, with errors placed in another file."""
        draft = copy(self)
        draft.file = file
        return draft

    def declare(self, name: str, line: int) -> int:
        if name in self.numbers:
            raise ModelError(
                f"the feature {name!r} is declared twice, first on line {self._lines[name]}",
                where=Location(self.file, line),
                hint="Give each feature its own name.",
            )
        self._lines[name] = line
        self.numbers[name] = len(self.numbers) + 1
        return self.numbers[name]

    def number(self, name: str, line: int) -> int:
        if name not in self.numbers:
            raise unknown_feature(name, self.numbers, Location(self.file, line), ModelError)
        return self.numbers[name]

    def describe(self, feature: int, attributes: Mapping[str, Written]) -> None:
        for name, value in attributes.items():
            if (first := self._attributes[name].setdefault(feature, value)).text != value.text:
                message = f"the feature has another {name} already, at {first.where}"
                raise ModelError(message, where=value.where)

    def finish(self, *, root: int | None = None, term: Term | None = None) -> FeatureModel:
        if not self.numbers:
            raise ModelError("the model has no features", where=Location(self.file))
        return FeatureModel(
            file=self.file,
            features=tuple(self.numbers),
            root=root,
            groups=tuple(sorted(self.groups, key=lambda group: group.line)),
            constraints=tuple(self.constraints),
            term=term,
            attributes=dict(self._attributes),
        )
