"""Finding the object that `module:Name` or `file.py:Name` names."""

import os
import sys
import traceback
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from threading import RLock
from types import ModuleType, TracebackType
from typing import Any

from statewalk.model.errors import AdapterError, Location, did_you_mean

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


def describe(error: BaseException) -> str:
    """`ValueError: no such port`."""
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def users_traceback(error: BaseException) -> TracebackType | None:
    """From the first frame that is not statewalk's own."""
    entry = error.__traceback__
    while entry and entry.tb_frame.f_globals.get("__package__") == __package__:
        entry = entry.tb_next
    return entry


class RemoteError(Exception):
    """An exception in another process. The message is its traceback."""


def portable_error(error: BaseException | None) -> RemoteError | None:
    """Pickling loses a traceback, and an exception's class may be unknown where it arrives."""
    if error is None or isinstance(error, RemoteError):
        return error
    return RemoteError("".join(["\n", *traceback.format_exception(error)]).rstrip())


def place_of(error: BaseException) -> Location:
    """The last line of the user's own code that an exception passed through."""
    if isinstance(error, SyntaxError):
        return Location(_shown(error.filename or ""), error.lineno)
    folders = Path(sys.prefix, "lib"), Path(sys.base_prefix, "lib"), Path(__file__).parent.parent
    foreign = "<", *map(os.path.normcase, folders)
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if not os.path.normcase(frame.f_code.co_filename).startswith(foreign):
            return Location(_shown(frame.f_code.co_filename), line)
    return Location()


def _shown(file: str) -> str:
    path = Path(file)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else file
