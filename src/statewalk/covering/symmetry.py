"""A finite pool of values that does for all that the system may choose.

Values that are only copied and compared for equality are interchangeable, apart from the
constants that they meet (data independence). So any run can be renamed to one that uses only those
constants and as many other values as can be in play at once.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice

from statewalk.covering.goals import Goal
from statewalk.model.captures import carried, is_choice, sharing_values
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import EQUALITIES, Kind, Value
from statewalk.model.expressions.tree import Apply, Constant, Name, names_in, parts
from statewalk.semantics.data.slicing import TransitionSystem


def with_pooled_choices(system: TransitionSystem, goals: Sequence[Goal]) -> TransitionSystem | None:
    """A system that meets the same goals; None if it has no choices, or computes with them."""
    if not any(is_choice(name) for each in system.transitions for name in each.parameters):
        return None
    updates = [update for transition in system.transitions for update in transition.updates.items()]
    expressions = [
        *(transition.condition for transition in system.transitions),
        *(value for _, value in updates),
        *(predicate for goal in goals for _, predicate in goal.disjuncts),
    ]
    applications = [part for each in expressions for part in parts(each) if isinstance(part, Apply)]
    sharing = sharing_values(filter(is_choice, names_in(*expressions)), updates, applications)
    operands = (each.operands for each in applications if each.operator not in (*EQUALITIES, "if"))
    computed_with = {leaf for each in operands for leaf in carried(*each)}
    if sharing & computed_with or any(isinstance(each, Apply) for each in sharing):
        return None
    variables = [variable for name, variable in system.variables.items() if Name(name) in sharing]
    parameters = [
        {name: domain for name, domain in transition.parameters.items() if Name(name) in sharing}
        for transition in system.transitions
    ]
    domains = {v.domain for v in variables} | {d for each in parameters for d in each.values()}
    if not domains <= {Domain(int), Domain(str)}:
        return None
    constants = {each.value for each in sharing if isinstance(each, Constant)}
    constants |= {variable.initial for variable in variables}
    in_play = len(variables) + max(map(len, parameters))
    pools = {domain: _pool(domain.kind, constants, in_play) for domain in domains}
    transitions = [
        each._replace(parameters={**each.parameters, **{n: pools[d] for n, d in own.items()}})
        for each, own in zip(system.transitions, parameters, strict=True)
    ]
    return replace(system, transitions=transitions)


def _pool(kind: Kind, constants: set[Value], others: int) -> Domain:
    own = sorted((each for each in constants if type(each) is kind), key=str)
    numbered = (str(number) if kind is str else number for number in count())
    new = (value for value in numbered if value not in own)
    return Domain(kind, choices=(*own, *islice(new, others)))
