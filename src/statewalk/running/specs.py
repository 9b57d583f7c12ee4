"""Finding the object that `module:Name` or `file.py:Name` names."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any

from statewalk.model.errors import AdapterError, Location, did_you_mean
from statewalk.running.tracebacks import describe, place_of

_MOST_SUGGESTED = 6

_import_locks: dict[str, RLock] = {}


def load_object(spec: str) -> Any:
    """Import the user's own code, and return what `module:Name` or `file.py:Name` names."""
    source, _, name = spec.rpartition(":")
    if spec.endswith(".py") and os.path.isfile(spec):
        choices = [f"{spec}:{each}" for each in _defined_in(load_module(spec)) or ["Name"]]
        raise AdapterError(
            "name what to use in this file",
            where=Location(spec),
            hint=f"Write {' or '.join(choices[:_MOST_SUGGESTED])}.",
        )
    if not source or not name.isidentifier():
        raise AdapterError(
            f"{spec!r} does not name anything in a module",
            hint="Write file.py:Name or package.module:Name.",
        )
    module = load_module(source)
    if not hasattr(module, name):
        hint = did_you_mean(name, _defined_in(module))
        raise AdapterError(f"there is no {name!r} in it", where=Location(source), hint=hint)
    return getattr(module, name)


def _defined_in(module: ModuleType) -> list[str]:
    return [
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__ and not name.startswith("_")
    ]


def anchored(adapter: Any, folder: Path) -> Any:
    """`file.py:Name` with its path taken from `folder`; any other adapter as it is."""
    if isinstance(adapter, str) and adapter.rpartition(":")[0].endswith(".py"):
        return os.path.join(folder, adapter)
    return adapter


def load_module(source: str) -> ModuleType:
    """Import a `.py` file, or a module by name. Either may import what lies beside it."""
    is_file = source.endswith(".py")
    path = Path(source).resolve()
    if is_file and not path.is_file():
        raise AdapterError("there is no such file", where=Location(source))
    folder = str(path.parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        if not is_file:
            return import_module(source)
        # A module is in sys.modules before it has run, and other jobs must not use it so soon.
        with _import_locks.setdefault(path.stem, RLock()):
            return _import_file(path)
    except (Exception, SystemExit) as error:
        raise AdapterError(
            f"importing {source} raised {describe(error)}", where=place_of(error)
        ) from error


def _import_file(path: Path) -> ModuleType:
    name = path.stem
    while name in sys.modules:  # two folders may each hold an adapter.py
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]
        name += "_"
    spec = find_spec(name) if name.isidentifier() else None  # so pytest can rewrite its asserts
    if spec is None or spec.origin != str(path):
        spec = spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
