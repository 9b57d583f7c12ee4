"""Errors in a class's own code. They are never findings about the system."""

import traceback
from pathlib import Path
from typing import Any

import statewalk
from statewalk.model.errors import Location, ModelError, StatewalkError

_OWN_FOLDER = str(Path(statewalk.__file__).parent)


class UnsoundModelError(ModelError):
    """The class runs, but not as a model must. `check` lists this among its problems."""

    kind = "invariant"


class UncopyableModelError(UnsoundModelError):
    kind = "state"


def place_of(function: Any) -> Location:
    code = function.__code__
    return Location.from_here(code.co_filename, code.co_firstlineno)


def raised_in_model(error: BaseException, during: str, advice: str = "") -> StatewalkError:
    """With the model's own traceback, and none of the frames around it."""
    if isinstance(error, StatewalkError):
        return error
    told = traceback.TracebackException.from_exception(error)
    told.stack[:] = [each for each in told.stack if not each.filename.startswith(_OWN_FOLDER)]
    last = told.stack[-1] if told.stack else None
    return ModelError(
        f"the model raised {type(error).__name__} {during}",
        where=last and Location.from_here(last.filename, last.lineno),
        hint="".join([*told.format(), advice]).rstrip(),
    )
