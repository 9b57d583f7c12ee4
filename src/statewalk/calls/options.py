"""Refusing options that would have no effect, by the names of their flags."""

from statewalk.model.errors import OptionError

_FLAGS = {
    "wiring": "--wire",
    "columns": "--column",
    "weights": "--weight",
    "reset": "--no-reset",
    "adjacent": "--no-adjacent",
    "conflict_check": "--no-conflict-check",
    "feasibility_measure": "--no-feasibility-measure",
}


def flag_of(option: str) -> str:
    return _FLAGS.get(option, f"--{option.replace('_', '-')}")


def refuse_with(what: str, /, **options: object) -> None:
    """Refuse the first of the options that is set, since `what` would ignore it."""
    for option in filter(options.get, options):
        raise OptionError(f"{flag_of(option)} does not go with {what}", hint="Leave one out.")


def refuse_without(what: str, /, **options: object) -> None:
    """Refuse the first of the options that is set, since it needs `what`, which is missing."""
    for option in filter(options.get, options):
        raise OptionError(f"{flag_of(option)} goes only with {what}")
