"""An output whose replies may come in any order."""

from dataclasses import dataclass

from statewalk.model.outputs import ANY_ORDER, output_name, paired, split_replies
from statewalk.model.semantics import NO_ARGS, Args, Pattern, written


@dataclass(frozen=True, slots=True)
class AnyOrder(Pattern):
    parts: tuple[str | Pattern, ...]

    @property
    def text(self) -> str:
        return f"{ANY_ORDER}{', '.join(str(written(each)) for each in self.parts)})"

    def match(self, reply: object) -> Args | None:
        if (text := output_name(reply)) == self.text:  # as a suite writes it
            return NO_ARGS
        items = list(split_replies(text))
        if len(items) != len(self.parts):
            return None
        found = [[_match(part, item) for item in items] for part in self.parts]
        pairs = paired(len(items), len(items), lambda part, item: found[part][item] is not None)
        if len(pairs) < len(items):
            return None
        each = (found[part][item] or {} for item, part in pairs.items())
        return {name: value for values in each for name, value in values.items()}


def _match(part: str | Pattern, item: str) -> Args | None:
    if isinstance(part, str):
        return NO_ARGS if part == item else None
    return part.match(item)
