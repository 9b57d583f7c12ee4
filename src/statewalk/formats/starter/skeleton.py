"""An adapter with nothing filled in, and a pytest file, for a model that exists.

The model's names go into the code only as checked identifiers or as quoted text.
"""

import json
import keyword
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from textwrap import indent, wrap

from statewalk.model.kinds import Model
from statewalk.model.words import listed
from statewalk.running.binding import method_name
from statewalk.semantics.classes.model import ClassModel
from statewalk.semantics.kinds import semantics_of

_MOST_METHODS = 200
_RESERVED = frozenset({"step", "close", "receive", "advance"})
_UNWRITTEN = "    raise NotImplementedError"


def skeleton_files(model: Model, name: str, sources: Sequence[str]) -> dict[str, str]:
    """By their names. `sources` are the model's files, as the test must name them."""
    adapter = f"{name}_adapter.py"
    test = (
        "import pytest\n\n\n"
        "# Each test that statewalk generates from the model becomes one pytest item.\n"
        f"@pytest.mark.statewalk({', '.join(map(_quoted, sources))})\n"
        f"def test_{name}(walk):\n"
        f'    walk.run("{adapter}:Adapter")\n'
    )
    return {adapter: _adapter(model), f"test_{name}.py": test}


def _adapter(model: Model) -> str:
    semantics = semantics_of(model)
    methods = [f'def reset(self):\n    """Runs before each test."""\n{_UNWRITTEN}']
    methods += _input_methods(model)
    if semantics.timed:
        methods.append(
            "def receive(self, timeout):\n"
            '    """The next unprompted output, or None after `timeout` seconds of silence."""\n'
            "    # Delete this method if the system says nothing unprompted.\n" + _UNWRITTEN
        )
    needs_state = not (model.control.outputs or semantics.structured)
    if len(model.states) > 1:
        name = "current_state" + "_now" * ("current_state" in map(method_name, model.inputs))
        states = _comment(f"Return {_some(model.states)}.")
        method = f"@statewalk.current_state\ndef {name}(self):\n{states}\n{_UNWRITTEN}"
        advice = "# If the system can tell its state, have that checked after every step:\n"
        methods.append(method if needs_state else advice + indent(method, "# "))
    imports = "import statewalk\n\n" * (len(model.states) > 1)
    imports = imports if needs_state else indent(imports, "# ")
    body = indent("\n\n".join(methods), "    ")
    return f'"""Connects the model to the real system."""\n\n{imports}\nclass Adapter:\n{body}\n'


def _input_methods(model: Model) -> Iterator[str]:
    """One for each input, or `step` for all if their names make no distinct methods."""
    graph = model.control
    names = [method_name(symbol.lower()) for symbol in model.inputs]
    names = [f"{name}_" if name in _RESERVED else name for name in names]
    distinct = len({name.rstrip("_") for name in names}) == len(names) <= _MOST_METHODS
    if not (distinct and all(map(_is_name, names))):
        about = _comment(f"Send the input, which is {_some(model.inputs)}, and return the output.")
        yield f"def step(self, input, /, **args):\n{about}\n{_UNWRITTEN}"
        return
    outputs = defaultdict[str, dict[str, None]](dict)
    for transition, symbol in enumerate(graph.input.tolist()):
        if (output := graph.output_of(transition)) is not None:
            outputs[graph.inputs[symbol]][output] = None
    for symbol, name in zip(model.inputs, names, strict=True):
        parameters = _parameters(model, symbol)
        if not all(_is_name(each) and each != "self" for each in parameters):
            parameters = ["/", "**args"]
        reply = f", and return {_some(list(outputs[symbol]))}" if outputs[symbol] else ""
        if isinstance(model, ClassModel):
            reply = ", and return or raise what the model's method does"
        about = _comment(f"Send {_quoted(symbol)}{reply}.")
        yield f"def {name}({', '.join(['self', *parameters])}):\n{about}\n{_UNWRITTEN}"


def _parameters(model: Model, symbol: str) -> list[str]:
    if isinstance(model, ClassModel):  # whose values may have no domain
        return list(model.code.methods[symbol].values)
    return list(semantics_of(model).domains(symbol))


def _is_name(text: str) -> bool:
    is_as_written = unicodedata.normalize("NFKC", text) == text
    return text.isidentifier() and is_as_written and not keyword.iskeyword(text)


def _some(names: Sequence[str]) -> str:
    return listed(list(map(_quoted, names)), word="or")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else ascii(text)


def _comment(text: str) -> str:
    return "\n".join(wrap(text, 84, initial_indent="    # ", subsequent_indent="    # "))
