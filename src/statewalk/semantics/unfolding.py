"""Any model that is finite and small, as a plain machine with a state for each configuration."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf

import numpy as np

from statewalk.model.columns import Numbering
from statewalk.model.errors import LimitError, Location, ModelError
from statewalk.model.kinds import Model
from statewalk.model.machine import ANY_OUTPUT, Machine, Origin
from statewalk.model.outputs import output_name, with_values
from statewalk.model.progress import stage
from statewalk.model.semantics import Action, Outcome, Semantics
from statewalk.model.suite import Test, Tests
from statewalk.semantics.graph import ROOT, BreadthFirst, StateGraph
from statewalk.semantics.kinds import semantics_of

MAX_STATES = 20_000
MAX_CELLS = 500_000
"""States times actions."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Unfolded(Machine):
    """States read `menu(tries=1)` and inputs `pin(code=7)`."""

    model: Model
    actions: Mapping[str, Action]

    def model_tests(self, tests: Tests) -> Tests:
        """Tests of this machine as tests of the model, with arguments apart from inputs."""

        def converted(test: Test) -> Test:
            return Test.of([self.actions[name] for name in test.inputs], test.outputs)

        return _Converted(tests, converted)

    def machine_tests(self, tests: Tests) -> Tests:
        """Tests of the model as tests of this machine."""
        orders = {action.input: list(action.args) for action in self.actions.values()}

        def name(action: Action) -> str:
            declared = (each for each in orders.get(action.input, ()) if each in action.args)
            return _name(Action(action.input, {**dict.fromkeys(declared), **action.args}))

        def converted(test: Test) -> Test:
            return Test(tuple(map(name, test.actions())), test.outputs, line=test.line)

        return _Converted(tests, converted)


class _Converted(Tests):
    def __init__(self, tests: Tests, convert: Callable[[Test], Test]) -> None:
        self._tests, self._convert = tests, convert

    def __iter__(self) -> Iterator[Test]:
        return map(self._convert, self._tests)

    def __len__(self) -> int:
        return len(self._tests)

    @property
    def steps(self) -> int:
        return self._tests.steps


@stage("Unfolding the model into a table")
def unfolded(model: Model, *, most_transitions: float = inf) -> Unfolded:
    """Raises `ModelError` or `LimitError`, saying why, where the model is not finite and small."""
    semantics = semantics_of(model)
    alphabet = semantics.alphabet()
    graph = StateGraph(semantics, partial(semantics.canonical, replies=True), alphabet)
    actions = {_name(action): action for action in alphabet or ()}
    inputs = Numbering(zip(actions, range(len(actions)), strict=True))
    outputs, fired = Numbering(), []
    rows: list[tuple[int, int, int, int]] = []
    search = BreadthFirst(graph.edges, [ROOT])
    while not search.finished:
        cells = len(graph) * len(inputs)
        if len(graph) > MAX_STATES or cells > MAX_CELLS or len(rows) > most_transitions:
            raise _too_large(model, graph, len(inputs))
        for edge in search.expand():
            actions.setdefault(name := _name(edge.action), edge.action)
            text = semantics.table_output(Outcome(None, edge.reply, edge.goals))
            output = ANY_OUTPUT if text is None else outputs[text]
            rows.append((edge.source, inputs[name], edge.target, output))
            fired.append(edge.goals)
        if graph.sampled:
            message = "it has too many actions to try them all"
            raise ModelError(message, where=Location(model.origin.file))
    source, symbols, targets, given = np.array(rows, dtype=np.int32).reshape(-1, 4).T.copy()
    origins = [next(iter(model.transition_numbers(each)), -1) for each in fired]
    lines, tags = model.origin.transition_lines, model.control.tags
    ends = [node for node in range(len(graph)) if graph.may_end(node)]
    return Unfolded(
        name=model.name,
        states=_state_names(semantics, graph.configurations),
        inputs=tuple(inputs),
        outputs=tuple(outputs),
        initial=ROOT,
        source=source,
        input=symbols,
        target=targets,
        output=given,
        final=tuple(ends) if len(ends) < len(graph) else (),
        tags={row: tags[origin] for row, origin in enumerate(origins) if origin in tags},
        origin=Origin(model.origin.file, None if lines is None else np.append(lines, 0)[origins]),
        model=model,
        actions=actions,
    )


def _name(action: Action) -> str:
    return with_values(action.input, [f"{k}={output_name(v)}" for k, v in action.args.items()])


def _state_names(semantics: Semantics[Action], configurations: Sequence[object]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for at in configurations:
        values = map("=".join, semantics.variables(at, live=True).items())
        name = with_values(semantics.state(at), list(values))
        names[f"{name} #{len(names)}" if name in names else name] = None
    return tuple(names)


def _too_large(model: Model, graph: StateGraph[Action], inputs: int) -> LimitError:
    message = f"it unfolds to more than {len(graph) - 1:,} states with {inputs:,} inputs"
    hint = f"The limits are {MAX_STATES:,} states, and {MAX_CELLS:,} states times inputs."
    values: dict[str, set[object]] = {}
    for at in graph.configurations:
        for name, value in graph.semantics.variables(at).items():
            values.setdefault(name, set()).add(value)
    if values:
        count, name = max((len(each), name) for name, each in values.items())
        hint += f" Bound {name!r}, which takes at least {count:,} values."
    return LimitError(message, where=Location(model.origin.file), hint=hint)
