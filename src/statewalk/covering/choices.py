"""What can be claimed of a model in which the system chooses values.

Tests are planned on stand-ins, as if each chosen value were new. That finds every path that a
test can force, but proves nothing: a real system may give user 1 order 1. So each goal without
a path is surveyed again with the choices free, and each test is checked for whether it needs them
to be new.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from statewalk.algorithms.smt import Solver
from statewalk.covering.goals import CoverageTask, transition_goals
from statewalk.covering.survey import Survey
from statewalk.model.captures import captured_by, choice_of, is_choice
from statewalk.model.data_model import DataModel
from statewalk.model.errors import LimitError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import substituted
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.text import value_text
from statewalk.model.expressions.tree import (
    FALSE,
    Constant,
    Expression,
    Name,
    all_of,
    any_of,
    names_in,
    negated,
)
from statewalk.model.semantics import Action
from statewalk.model.words import listed
from statewalk.semantics.data.sliced import SOLVER_LIMIT
from statewalk.semantics.data.steps import DataSemantics
from statewalk.semantics.graph import Path


class GoalStatus:
    """What holds of the goals that a settled survey found no path for, whatever is chosen."""

    def __init__(self, planned: Survey) -> None:
        self.planned = planned
        self._goals = list(range(len(planned.goals)))
        """For each goal of `_proving`, its number in `planned`."""
        self._proving = planned
        missed = [goal for goal in self._goals if goal not in planned.paths]
        if missed and self.choices_matter:
            self._goals = missed
            self._proving = Survey(planned.task.with_free_choices(missed), planned.limits).settle()
        self.unreachable = {self._goals[goal] for goal in self._proving.unreachable}
        self.undecided = {self._goals[g]: why for g, why in self._proving.undecided.items()}
        """The goals with neither a test nor a proof, and why."""
        self.by_chance: dict[int, Path] = {}
        """Those of them that a path meets if the system chooses as it does there."""
        if self._proving is not planned:
            self.by_chance = {self._goals[g]: path for g, path in self._proving.paths.items()}
            self.undecided |= {goal: self._up_to_the_system(goal) for goal in self.by_chance}

    @cached_property
    def choices_matter(self) -> bool:
        """Whether a guard or a goal can depend on a value that the system chooses."""
        if not self.planned.task.model.stand_ins:
            return False
        transitions = self._free.system().transitions
        kept = (value for each in transitions for value in each.updates.values())
        predicates = (predicate for goal in self._free.goals for _, predicate in goal.disjuncts)
        return any(map(is_choice, names_in(*kept, *predicates)))

    def reasons(self) -> dict[int, str]:
        """Why each unreachable goal is so, but for the optional ones."""
        return {self._goals[goal]: why for goal, why in self._proving.reasons().items()}

    def choices_for(self, goal: int) -> str:
        """What the system chooses on the way to a goal that is met `by_chance`."""
        path, transitions = self.by_chance[goal], self._proving.task.transitions
        choices: list[str] = []
        for edge in path + (self._proving.ending(path[-1].target) or []):
            transition = transitions[edge.action.transition]
            args = dict(zip(transition.parameters, edge.action.args, strict=True))
            captured = (
                name for name, to in transition.updates.items() if to == Name(choice_of(name))
            )
            choices += (f"{name} = {value_text(args[choice_of(name)])}" for name in captured)
        return listed(choices, most=8)

    def need_new_values(self, tests: Sequence[Path]) -> bool:
        """Whether some choice by the system can turn a test from its path or from its goals."""
        if not self.choices_matter:
            return False
        solver = Solver(SOLVER_LIMIT)
        with suppress(LimitError):
            return not all(self._is_forced(test, solver) for test in tests)
        return True

    @cached_property
    def _free(self) -> CoverageTask:
        return self.planned.task.with_free_choices(range(len(self.planned.goals)))

    def _up_to_the_system(self, goal: int) -> str:
        otherwise = (
            "no test can force it"
            if goal in self.planned.unreachable
            else "no test was found that forces it"
        )
        return (
            "it is up to the system: it can be reached if the system happens to choose "
            f"{self.choices_for(goal)}, but {otherwise}"
        )

    def _is_forced(self, test: Path, solver: Solver) -> bool:
        unknowns: dict[str, Domain] = {}
        escape = any_of(negated(each) for each in self._path_condition(test, unknowns))
        return escape == FALSE or not solver.may_hold(escape, unknowns)

    def _path_condition(self, test: Path, unknowns: dict[str, Domain]) -> Iterator[Expression]:
        """Run a test with an unknown for each choice, and give what each step needs of those."""
        task, model = self._free, self.planned.task.model
        semantics = DataSemantics(model)
        at = semantics.initial
        values: dict[str, Expression] = {
            name: Constant(variable.initial)
            for name, variable in {**model.variables, **task.history}.items()
        }
        sent_for: dict[Value, Expression] = {}
        for edge in test:
            number, given = edge.action
            symbol, taken = model.input_of(number), task.transitions[number]
            args = dict(zip(model.parameters_of(number), given, strict=True))
            enabled = {each.fired[0]: each for each in semantics.step(at, Action(symbol, args))}
            rivals = [other for other in model.choices[at.state, symbol] if other not in enabled]
            at = enabled[number].after
            known = values | {n: sent_for.get(value, Constant(value)) for n, value in args.items()}
            for name in captured_by(model.effects[number]):
                unknown = Name(f"choice {len(unknowns)}")
                unknowns[unknown.name] = model.variables[name].domain
                known[choice_of(name)] = sent_for[semantics.value(at, name)] = unknown
            goals = (task.goals[goal] for goal in edge.goals if goal < len(task.goals))
            needs = [
                taken.condition,
                *(negated(task.transitions[rival].condition) for rival in rivals),
                *(any_of(when for by, when in goal.disjuncts if by == number) for goal in goals),
            ]
            yield substituted(all_of(needs), known)
            values |= {name: substituted(value, known) for name, value in taken.updates.items()}


def proved_impossible(model: DataModel, transitions: Sequence[int]) -> dict[int, str]:
    """Those of these transitions that a short survey proves no test can take, and why."""
    task = CoverageTask(model)
    goals = list(transition_goals(task))
    task.goals += (goals[transition] for transition in transitions)
    status = GoalStatus(Survey(task, "low").settle())
    reasons, idle = status.reasons(), "no test can come to where `otherwise` applies"
    return {transitions[goal]: reasons.get(goal, idle) for goal in sorted(status.unreachable)}
