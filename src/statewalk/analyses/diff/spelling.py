"""A table that was learned or unfolded spells arguments in its inputs' names: `pin(code=7)`."""

import re
from collections.abc import Hashable, Sequence

from statewalk.model.expressions.domains import Domain
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.outputs import output_name, split_replies
from statewalk.model.semantics import Action, Semantics

_WITH_ARGUMENTS = re.compile(r"([^()]+)\((\w+=.*)\)", re.DOTALL)


class Spelling:
    """Matches such inputs with the actions of a model that has parameters. Often there are none."""

    def __init__(self, table: Model, other: Model) -> None:
        self._texts: dict[str, tuple[str, dict[str, str]]] = {}
        if isinstance(table, Machine) and not isinstance(other, Machine):
            for name in (each for each in table.inputs if each not in other.inputs):
                if (found := _WITH_ARGUMENTS.fullmatch(name)) and found[1] in other.inputs:
                    args = dict(each.partition("=")[::2] for each in split_replies(found[2]))
                    self._texts[name] = found[1], args
        self._names = {_key(Action(*each)): name for name, each in self._texts.items()}

    def __bool__(self) -> bool:
        return bool(self._texts)

    def pairs(
        self, spelt: Sequence[Action], actions: Sequence[Action], other: Semantics[Action]
    ) -> list[tuple[Action, Action]]:
        """Each action of the table or of the other model, as the two of them know it."""
        names = (self._names.get(_key(each)) for each in actions)
        pairs = [(Action(x) if x else y, y) for x, y in zip(names, actions, strict=True)]
        known = {each.input for each, _ in pairs if not each.args}
        return pairs + [(x, self._read(x, other)) for x in spelt if x.input not in known]

    def _read(self, spelt: Action, other: Semantics[Action]) -> Action:
        symbol, texts = self._texts.get(spelt.input, (spelt.input, {}))
        domains = other.domains(symbol)
        return Action(symbol, {name: _value(x, domains.get(name)) for name, x in texts.items()})


def _key(action: Action) -> Hashable:
    return action.input, frozenset((name, output_name(x)) for name, x in action.args.items())


def _value(text: str, domain: Domain | None) -> object:
    if domain and domain.kind is int and re.fullmatch(r"-?[0-9]{1,999}", text):
        return int(text)
    return (
        {"true": True, "false": False}.get(text, text) if domain and domain.kind is bool else text
    )
