"""The meaning of a plain machine, whose configurations are its states."""

from collections.abc import Sequence
from dataclasses import dataclass

from statewalk.model.machine import Machine
from statewalk.model.outputs import (
    DONT_CARE,
    fits_pattern,
    has_lookalikes,
    in_any_order,
    output_name,
)
from statewalk.model.semantics import (
    NO_ARGS,
    Action,
    Args,
    Expected,
    Options,
    Outcome,
    Pattern,
    Semantics,
)
from statewalk.semantics.any_order import AnyOrder


@dataclass(frozen=True, slots=True)
class _WithDontCares(Pattern):
    output: str

    @property
    def text(self) -> str:
        return self.output

    def match(self, reply: object) -> Args | None:
        return NO_ARGS if fits_pattern(self.output, output_name(reply)) else None


class TableSemantics(Semantics[Action]):
    """A state's transitions leave the arrays only when it is first visited."""

    def __init__(self, machine: Machine) -> None:
        self.initial = machine.initial
        self.exact = has_lookalikes(machine.outputs)
        self.judged_by_text = not (machine.needs_following or self.exact)
        self._machine, self._final = machine, frozenset(machine.final)
        self._rows: dict[int, dict[str, list[Outcome]]] = {}

    def actions(self, at: int) -> Options[Action]:
        return Options(list(map(Action, self._rows.get(at) or self._row(at))))

    def step(self, at: int, action: Action) -> Sequence[Outcome]:
        return (self._rows.get(at) or self._row(at)).get(action.input, ())

    def may_end(self, at: int) -> bool:
        return not self._final or at in self._final

    def state(self, at: int) -> str:
        return self._machine.states[at]

    def variables(self, at: int, *, live: bool = False) -> dict[str, str]:
        return {}

    def fits(self, stated: str, reply: object) -> bool:
        return super().fits(stated, reply) or (
            self._machine.dont_care and fits_pattern(stated, output_name(reply))
        )

    def _row(self, state: int) -> dict[str, list[Outcome]]:
        machine, (order, starts) = self._machine, self._machine.outgoing
        row = self._rows[state] = {}
        for transition in order[starts[state] : starts[state + 1]].tolist():
            outcome = Outcome(
                int(machine.target[transition]), self._reply(transition), (transition,)
            )
            row.setdefault(machine.inputs[machine.input[transition]], []).append(outcome)
        return row

    def _reply(self, transition: int) -> Expected:
        output = self._machine.output_of(transition)
        if output is not None and (replies := in_any_order(output)):
            return AnyOrder(tuple(replies))
        if output is not None and self._machine.dont_care and DONT_CARE in output:
            return _WithDontCares(output)
        return output
