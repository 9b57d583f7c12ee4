"""Values that JSON lacks never make anything that statewalk writes non-standard."""

import json
import sys
from math import inf, nan

import pytest

import statewalk
from statewalk import SuiteError, Test
from tests.running.support import suite_of

ECHO = (
    "class Echo:\n"
    "    def reset(self): pass\n"
    "    def step(self, name, /, x): return 'got', x, float('nan')"
)
STRICT_PROGRAM = (
    "import json, sys\n"
    "for line in sys.stdin:\n"
    "    request = json.loads(line, parse_constant=sys.exit)\n"
    "    print(json.dumps({'output': request.get('args', {}).get('x'), 'values': [1e999]}))"
)


def standard(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_json_output_and_results_name_such_values(cli, write, tmp_path):
    suite = write(
        "suite.jsonl", '{"inputs": ["a"], "args": [{"x": [NaN, -1e999, 0.5]}], "outputs": ["ok"]}'
    )
    adapter, results = f"{write('echo.py', ECHO)}:Echo", tmp_path / "results.jsonl"
    for call in ("run", suite, "--adapter", adapter, "-o", results), ("merge", results):
        (failure,) = standard(cli(*call, "--json").stdout)["failures"]
        assert failure["args"] == [{"x": ["nan", "-inf", 0.5]}]
        assert failure["observed"] == "got(nan, -inf, 0.5, nan)"
    assert len(list(map(standard, results.read_text().splitlines()))) == 3


@pytest.mark.parametrize(("value", "name"), [(nan, "nan"), (inf, "inf"), (b"raw", "raw")])
def test_the_library_names_them_too_but_saves_no_changed_test(tmp_path, value, name):
    suite = suite_of([Test(("a",), ("ok",), ({"x": value},))])
    result = statewalk.run(suite, command=[sys.executable, "-Sc", STRICT_PROGRAM])
    (failure,) = standard(json.dumps(result.as_json()))["failures"]
    assert (failure["args"], failure["observed"]) == ([{"x": name}], f"{name}(inf)")
    with pytest.raises(SuiteError, match="as text"):
        statewalk.save_suite(suite, tmp_path / "suite.jsonl")
    assert not list(tmp_path.iterdir())
