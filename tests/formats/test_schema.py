import json

import pytest
import yaml
from jsonschema import Draft7Validator

from statewalk import StatewalkError
from statewalk.api.schema import model_schema
from statewalk.formats.machines.yaml import chart as yaml_chart
from statewalk.formats.machines.yaml import data as yaml_data
from statewalk.formats.machines.yaml import reader as yaml_reader
from tests.charts.support import SEEDS
from tests.formats.test_yaml import DOOR, ONE
from tests.support import EXAMPLES

SCHEMA = model_schema()
MODELS = [path for path in sorted(EXAMPLES.rglob("*.yaml")) if "\ntransitions:" in path.read_text()]


def complaints(text):
    return [error.message for error in Draft7Validator(SCHEMA).iter_errors(yaml.safe_load(text))]


def test_the_command_prints_a_valid_schema(cli):
    printed = json.loads(cli("schema").stdout)
    Draft7Validator.check_schema(printed)
    assert printed == SCHEMA


@pytest.mark.parametrize(
    ("part", "keys"),
    [
        (SCHEMA, (*yaml_reader.MODEL_KEYS, "type")),
        (SCHEMA["definitions"]["transition"], (*yaml_reader.TRANSITION_KEYS, "raise")),
        (SCHEMA["definitions"]["state"], yaml_chart.STATE_KEYS),
        (SCHEMA["definitions"]["otherwise"], yaml_reader.OTHERWISE_KEYS),
        (SCHEMA["definitions"]["variable"], yaml_data.VARIABLE_KEYS),
    ],
)
def test_it_has_exactly_the_keys_that_the_reader_knows(part, keys):
    assert set(part["properties"]) == set(keys)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: str(path.relative_to(EXAMPLES)))
def test_it_accepts_the_examples(path):
    assert complaints(path.read_text()) == []


@pytest.mark.parametrize(
    "text",
    [
        DOOR,
        (SEEDS / "chart.yaml").read_text(),
        ONE + "states: {a: , b: {output: [x, 1]}}\ninputs: [x, on]",
        ONE + "variables: {n: 0, m: 0..3, e: [p, q], v: {type: str, initial: hi}}",
        ONE + "constants: {most: 3}\nfeatures: [Fast]\ninputs: {x: {code: 0..9}, y: }",
    ],
)
def test_it_accepts_what_the_reader_accepts(load_text, text):
    assert load_text(".yaml", text).transition_count
    assert complaints(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "name: nothing",
        ONE + "intial: a",
        ONE + "initial: [a]",
        ONE + "otherwise: error",
        ONE + "- {from: a, input: y}",
        ONE + "- {from: a, input: y, to: b, probability: 2}",
        ONE + "variables: {n: 0.5}",
        ONE + "inputs: {x: [code]}",
    ],
)
def test_it_refuses_what_the_reader_refuses(load_text, text):
    with pytest.raises(StatewalkError):
        load_text(".yaml", text)
    assert complaints(text)
