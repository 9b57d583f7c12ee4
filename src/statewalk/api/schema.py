"""The JSON Schema of the model file."""

from pathlib import Path
from typing import Any

from statewalk import formats
from statewalk.formats.text.json_text import read_json


def model_schema() -> dict[str, Any]:
    """The schema with which an editor completes and checks a YAML model file."""
    schema: dict[str, Any] = read_json(Path(formats.__file__).with_name("model.schema.json"))
    return schema
