"""Which system some results are of, without its arguments or paths in clear."""

import hashlib
import inspect
import json
import os
import shutil
import sys
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from statewalk.running.system import System

_SCRIPTS = ".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl", ".php", ".lua", ".jar", ".dll"


class Identity(NamedTuple):
    name: str
    """The adapter or program, which is the same on every machine."""
    digest: str
    """Of its arguments and its own file."""


def identity_of(system: System) -> Identity:
    name, file, arguments = _of_adapter(system) if system.command is None else _of_command(system)
    text = json.dumps([name, arguments], sort_keys=True, default=_lasting_text)
    digest = hashlib.sha256(text.replace(os.path.join(os.getcwd(), ""), "").encode())
    with suppress(OSError), open(file, "rb") as stream:
        digest.update(hashlib.file_digest(stream, "sha256").digest())
    return Identity(name, digest.hexdigest()[:16])


def _of_command(system: System) -> tuple[str, str, Any]:
    """Named by its script or module if it has one, as interpreters differ between machines."""
    words = system.words or [""]
    for before, word in pairwise(["", *words]):
        if before == "-m" and Path(words[0]).name.startswith("python"):
            return word, _file_of(word), words[1:]
        if word.endswith(_SCRIPTS) and os.path.isfile(word):
            return Path(word).name, word, words[1:]
    return Path(words[0]).name, shutil.which(words[0]) or "", words[1:]


def _of_adapter(system: System) -> tuple[str, str, Any]:
    adapter, arguments = system.adapter, [system.adapter_args]
    if system.is_test_package:
        package = Path(system.adapter_args["package"]).resolve()
        file = package / "test.py" if package.is_dir() else package
        return (file.parent if file.stem == "test" else file).name, str(file), []
    if isinstance(adapter, str):
        source, _, name = adapter.rpartition(":")
        path = source if source.endswith(".py") else _file_of(source)
        return f"{Path(path).stem}:{name}", path, arguments
    while isinstance(adapter, partial):
        arguments.append({"": adapter.args, **adapter.keywords})
        adapter = adapter.func
    if not (inspect.isclass(adapter) or inspect.isroutine(adapter)):
        arguments.append(_constructor_arguments(adapter))
        adapter = type(adapter)
    path = getattr(sys.modules.get(adapter.__module__), "__file__", None) or ""
    return f"{Path(path).stem}:{adapter.__name__}", path, arguments


def _constructor_arguments(adapter: object) -> dict[str, object]:
    """Those that a ready-made adapter keeps under their own names, and that cannot have grown."""
    try:
        names = inspect.signature(type(adapter)).parameters
    except ValueError:  # some built-ins have none
        return {}
    kept = {name: getattr(adapter, name, None) for name in names}
    return {name: value for name, value in kept.items() if isinstance(value, str | int | float)}


def _file_of(module: str) -> str:
    return f"{module.replace('.', os.sep)}.py"


def _lasting_text(value: object) -> str:
    """Text that is the same in the next process, as an object's address is not."""
    if isinstance(value, set | frozenset):
        return str(sorted(map(str, value)))
    text = str(value)
    return getattr(value, "__name__", type(value).__name__) if " at 0x" in text else text
