"""The state graph of a model's slice, with each node's state and values at hand for heuristics."""

from collections.abc import Callable, Iterable, Sequence
from collections.abc import Set as AbstractSet

from statewalk.covering.goals import Goal
from statewalk.semantics.data.arguments import FEW_VALUES, Row
from statewalk.semantics.data.sliced import SlicedSemantics
from statewalk.semantics.data.slicing import Firing, TransitionSystem
from statewalk.semantics.graph import Edge, StateGraph


class SlicedGraph(StateGraph[Firing]):
    """Its edges count towards `goals`, by their numbers."""

    semantics: SlicedSemantics

    def __init__(
        self,
        system: TransitionSystem,
        goals: Sequence[Goal],
        *,
        few: int = FEW_VALUES,
        any_path: bool = False,
    ) -> None:
        """With `any_path`, the solver is not asked about a goal once a test can meet it."""
        self.system, self.goals, self.any_path = system, goals, any_path
        self.states: list[int] = []
        self.values: list[Row] = []
        self.nodes_at: list[list[int]] = [[] for _ in system.live]
        super().__init__(SlicedSemantics(system, [goal.disjuncts for goal in goals], few))
        self.solver = self.semantics.solver

    def may_meet(self, node: int, transitions: Iterable[int], goals: AbstractSet[int]) -> bool:
        """Whether one of these transitions meets one of the goals. It makes no new node."""
        if self.is_expanded(node):
            return any(not goals.isdisjoint(edge.goals) for edge in self.known[node])
        options = (self.semantics.options(self.values[node], each)[0] for each in transitions)
        meets = any(not goals.isdisjoint(met) for found in options for _, met in found)
        self.work += self.semantics.take_work()
        return meets

    def new_values(self) -> Callable[[Edge[Firing]], bool]:
        """For a search: whether an edge gives a variable a value that it has not had in that state.

        That is Lipovetzky and Geffner's width 1, and gets much deeper than plain breadth first.
        """
        had: list[set[tuple[int, object]]] = [set() for _ in self.system.live]

        def is_new(edge: Edge[Firing]) -> bool:
            values = had[self.states[edge.target]]
            if values and values.issuperset(enumerate(self.values[edge.target])):
                return False
            values.update(enumerate(self.values[edge.target]))
            return True

        return is_new

    def _add(self, at: tuple[int, Row]) -> None:
        state, values = at
        self.nodes_at[state].append(len(self.states))
        self.states.append(state)
        self.values.append(values)
        super()._add(at)

    def _keep(self, edge: Edge[Firing]) -> None:
        super()._keep(edge)
        if self.any_path and not self.system.final:
            self.semantics.unsought.update(edge.goals)

    def _work_of_expanding(self, successors: int) -> int:
        return self.semantics.take_work()
