"""Standard JSON for any value: one that JSON lacks, such as NaN or bytes, goes by its name."""

import json
from collections.abc import Callable, Mapping
from math import isfinite
from typing import Any

from statewalk.model.outputs import output_name


def json_value(value: object) -> Any:
    match value:
        case None | str() | int():
            return value
        case float() if isfinite(value):
            return value
        case Mapping():
            return {output_name(key): json_value(each) for key, each in value.items()}
        case list() | tuple():
            return list(map(json_value, value))
        case _:
            return output_name(value)


def json_encoder(**options: Any) -> Callable[[object], str]:
    """Encodes `json_value(value)`, at the speed of C for a value that needs no change."""
    strict = json.JSONEncoder(allow_nan=False, **options).encode

    def encode(value: object) -> str:
        try:
            return strict(value)
        except (TypeError, ValueError):
            return strict(json_value(value))

    return encode
