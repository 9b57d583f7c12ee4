"""What it costs to integrate a feature, given the features before it. None is undefined."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple, Self, TypeAlias

from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.model.product import Product

Cost: TypeAlias = Decimal | None
FREE = Decimal(0)


class Integrated(Product):
    """The features integrated so far: a set, whose `order` is there for a cost that needs it."""

    _order: tuple[str, ...]
    order_was_read = False

    @classmethod
    def of(cls, model: FeatureModel, trace: Sequence[int]) -> Self:
        order = tuple(map(model.name, trace))
        before = cls.among(model.numbers, order)
        before._order = order
        return before

    @property
    def order(self) -> tuple[str, ...]:
        self.order_was_read = True
        return self._order


class CostCase(NamedTuple):
    """A cost that applies when these signed features have come, or have not."""

    after: tuple[int, ...]
    cost: Cost


@dataclass(frozen=True)
class Costs:
    plain: Mapping[int, Cost] = field(default_factory=dict)
    cases: Mapping[int, Sequence[CostCase]] = field(default_factory=dict)
    """The first case that applies takes the place of the plain cost."""
    function: Callable[[Integrated, str], Cost] | None = None

    @property
    def depend_on_order(self) -> bool:
        return bool(self.cases or self.function)


class Pricing:
    """Prices the steps of traces. A feature that comes twice is paid for once."""

    def __init__(self, model: FeatureModel, costs: Costs) -> None:
        self._model, self._costs = model, costs
        self.sets_suffice = True
        """Whether no cost so far has looked at the order of the features before it."""

    def steps(self, trace: Sequence[int], features: Sequence[int]) -> list[Cost]:
        """The cost of each feature if it came next. `END` is free."""
        come, costs = {0, *trace}, self._costs
        if not costs.function:
            return [FREE if each in come else self._from_table(each, come) for each in features]
        before, name = Integrated.of(self._model, trace), self._model.name
        prices = [FREE if each in come else costs.function(before, name(each)) for each in features]
        self.sets_suffice &= not before.order_was_read
        return prices

    def along(self, trace: Sequence[int]) -> list[Cost]:
        """The cost of each step of a trace."""
        if not self._costs.depend_on_order:
            return self.steps((), trace)
        return [self.steps(trace[:place], [each])[0] for place, each in enumerate(trace)]

    def _from_table(self, feature: int, come: set[int]) -> Cost:
        for after, cost in self._costs.cases.get(feature, ()):
            if all((abs(literal) in come) == (literal > 0) for literal in after):
                return cost
        return self._costs.plain.get(feature, FREE)
