"""An AltWalker test package as an adapter: a class for each model, a method for each element."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from statewalk.model.diagram import Element
from statewalk.model.errors import AdapterError, Location, did_you_mean
from statewalk.model.expressions.operators import KIND_NAMES
from statewalk.model.expressions.tree import Constant
from statewalk.model.kinds import Model
from statewalk.model.outputs import output_name
from statewalk.model.words import listed
from statewalk.running.specs import load_module
from statewalk.semantics.data.diagram_walk import DiagramWalk

DEFAULT_TIMEOUT = 120.0
"""AltWalker has no time-out, so test code written for it may wait long for a browser."""

_Step = dict[str, Any]


class AltWalkerAdapter:
    """Runs `package/test.py` as AltWalker would. Each test is one run, with all its fixtures.

    A step calls the method of an edge and then that of the vertex it leads to. Its reply names
    the diagram's variables that those methods changed through `data`.
    """

    def __init__(self, package: str | Path, model: Model) -> None:
        self._walk = DiagramWalk(model, needed_for="an AltWalker test package")
        self._file = Path(package) / "test.py" if Path(package).is_dir() else Path(package)
        self._module = _imported(self._file)
        self._require_methods()
        self._instances: dict[str, object] = {}
        self._running = False

    def reset(self) -> None:
        self.close()
        self._first: Iterator[Element] = self._walk.begin()
        self._model = self._walk.first_model
        self._kept: dict[tuple[str, str], object] = {}
        self._fixture(None, "setUpRun")
        self._running = True

    def step(self, symbol: str, /) -> str | None:
        # The start vertex is checked here, where a failed check fails a test and not the reset.
        for elements in (self._first, self._walk.step(symbol)):
            for element in elements:
                self._visit(element)
        return self._walk.changes()

    def close(self) -> None:
        if not self._running:
            return
        self._running = False
        try:
            for model in self._instances:
                self._fixture(model, "tearDownModel")
        finally:
            self._instances = {}
            self._fixture(None, "tearDownRun")

    def _visit(self, element: Element) -> None:
        model = self._model = element.model
        if model not in self._instances and hasattr(self._module, model):
            self._instances[model] = getattr(self._module, model)()
            self._fixture(model, "setUpModel")
        if not element.name:
            return
        step: _Step = {"id": element.id, "name": element.name, "modelName": model}
        step |= {"data": self._data(), "properties": dict(element.properties)}
        if element.actions:  # AltWalker has the key only then
            step["actions"] = list(element.actions)
        self._fixture(None, "beforeStep", step)
        self._fixture(model, "beforeStep", step)
        passed = False
        try:
            self._call(getattr(self._instances[model], element.name), step)
            passed = True
        finally:
            self._fixture(model, "afterStep", step | {"status": passed})
            self._fixture(None, "afterStep", step | {"status": passed})

    def _fixture(self, model: str | None, name: str, step: _Step | None = None) -> None:
        owner = self._module if model is None else self._instances[model]
        if callable(fixture := getattr(owner, name, None)):
            own = {"type": "fixture", "name": name} | ({"modelName": model} if model else {})
            self._call(fixture, step or own)

    def _call(self, method: Callable[..., object], step: _Step) -> None:
        count = len(inspect.signature(method).parameters)
        if count == 0:
            method()
            return
        given = self._data()
        data = dict(given)
        method(*(data, dict(step))[:count])
        for name, value in data.items():
            if name not in given or value != given[name]:
                self._set(name, value)

    def _data(self) -> dict[str, object]:
        """AltWalker hands over the diagram's values as strings."""
        own = {name: output_name(value) for name, value in self._walk.data(self._model).items()}
        kept = {name: text for (model, name), text in self._kept.items() if model == self._model}
        return {**own, **kept}

    def _set(self, name: str, value: object) -> None:
        text = output_name(value)
        variable = self._walk.diagram.variables[self._model].get(name.removeprefix("global."))
        if variable is None:
            self._kept[self._model, name] = text
            return
        kind, typed = self._walk.model.variables[variable].domain.kind, None
        with suppress(KeyError, ValueError):
            typed = {"true": True, "false": False}[text] if kind is bool else kind(text)
        if typed is None:
            raise AdapterError(
                f"the test code set data[{name!r}] to {value!r}, "
                f"but in the diagram it is {KIND_NAMES[kind]}",
                where=Location(str(self._file)),
            )
        self._walk.values[variable] = Constant(typed)

    def _require_methods(self) -> None:
        wanted: dict[str, dict[str, None]] = {}
        for element in (each for route in self._walk.diagram.routes for each in route[:3]):
            if element and element.name:
                wanted.setdefault(element.model, {})[element.name] = None
        where = Location(str(self._file))
        for model, names in wanted.items():
            if not isinstance(owner := getattr(self._module, model, None), type):
                classes = [name for name, each in vars(self._module).items() if type(each) is type]
                raise AdapterError(
                    f"there is no class for the model {model!r}",
                    where=where,
                    hint=f"{did_you_mean(model, classes, most_listed=0)} A test package has a "
                    "class named as each model; any other adapter is file.py:Name.".strip(),
                )
            if missing := [name for name in names if not callable(getattr(owner, name, None))]:
                raise AdapterError(
                    f"the class {model} lacks {listed([f'{name}()' for name in missing])}",
                    where=where,
                    hint=did_you_mean(missing[0], set(dir(owner)) - set(names), most_listed=0)
                    or "Each named vertex and edge needs a method.",
                )


def _imported(file: Path) -> ModuleType:
    """The test module, which may import from its package by either relative or full names."""
    if not file.is_file():
        raise AdapterError(
            "there is no such file",
            where=Location(str(file)),
            hint="An AltWalker test package is a folder with a test.py.",
        )
    folder = file.resolve().parent
    sys.path += [root for root in (str(folder.parent), str(folder)) if root not in sys.path]
    name = folder.name if folder.name.isidentifier() else "altwalker_tests"
    while name in sys.modules and str(folder) not in getattr(sys.modules[name], "__path__", ()):
        name += "_"  # another package of that name, such as the caller's own `tests`
    if name not in sys.modules:
        if name == folder.name and (folder / "__init__.py").is_file():
            sys.path.insert(0, str(folder.parent))
        else:
            package = ModuleType(name)
            package.__path__ = [str(folder)]
            sys.modules.setdefault(name, package)  # another job may be doing the same
    return load_module(f"{name}.{file.stem}")
