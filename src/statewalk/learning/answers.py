"""The file that keeps a system's answers, so that learning can resume after any ending."""

import json
import os
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from statewalk.formats.text.json_lines import json_lines
from statewalk.learning.tree import Trace
from statewalk.model.errors import FileError, Location
from statewalk.model.semantics import Action
from statewalk.running.identity import Identity

ANSWERS_VERSION = 1


class AnswersFile:
    """A header, then a line for each trace. It lies beside the model until that is accepted."""

    def __init__(self, model: Path, actions: Sequence[Action], system: Identity) -> None:
        self.path = model.with_name(f"{model.name}.answers.jsonl")
        self._names = list(map(str, actions))
        self._header = {"statewalk_answers": ANSWERS_VERSION, **system._asdict()}
        self.same_code = True
        """Whether the answers that were read came from the adapter as it now is."""

    def read(self) -> Iterator[Trace]:
        """Each trace, as far as it keeps to the inputs that are tried now."""
        numbers = {name: number for number, name in enumerate(self._names)}
        for line, entry in json_lines(self.path, skip_unended=True):
            where = Location(os.fspath(self.path), line)
            match entry:
                case {"statewalk_answers": 1, "name": name} if name == self._header["name"]:
                    self.same_code &= entry == self._header
                case {"statewalk_answers": 1, "name": str(name)}:
                    hint = "Delete it and the model to start again."
                    raise FileError(f"these answers are of {name}", where=where, hint=hint)
                case [*steps] if all(map(_is_step, steps)):
                    known = takewhile(lambda step: step[0] in numbers, steps)
                    yield [(numbers[name], output) for name, output in known]
                case _:
                    raise FileError("this is not a trace of answers", where=where)

    def begin(self) -> None:
        whole = self.path.read_bytes().rfind(b"\n") + 1 if self.path.exists() else 0
        self._write(self._header, keep=whole)

    def add(self, trace: Trace) -> None:
        self._write([(self._names[symbol], output) for symbol, output in trace])

    def _write(self, entry: object, keep: int | None = None) -> None:
        try:
            with self.path.open("a", encoding="utf-8") as file:
                if keep is not None:  # a kill may have left half a line
                    file.truncate(keep)
                file.write(json.dumps(entry) + "\n")
        except OSError as error:
            where = Location(os.fspath(self.path))
            raise FileError(f"cannot write it: {error.strerror}", where=where) from None


def _is_step(step: object) -> bool:
    return isinstance(step, list) and list(map(type, step)) == [str, str]
