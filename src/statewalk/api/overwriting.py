"""Checking where results will go, before the work that makes them."""

import os
from collections.abc import Iterable

from statewalk.formats.files import PathLike, check_writable
from statewalk.model.errors import OptionError


def check_outputs(outputs: Iterable[PathLike | None], *, inputs: Iterable[object]) -> None:
    """Refuse a path that cannot be written, or that is one of the inputs that are files."""
    read = {os.path.realpath(each) for each in inputs if isinstance(each, str | os.PathLike)}
    for output in filter(None, outputs):
        if os.path.realpath(output) in read:
            raise OptionError(
                f"the result would overwrite {os.fspath(output)}, which it is made from",
                hint="Name another file.",
            )
        check_writable(output)
