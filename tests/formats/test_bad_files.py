import subprocess
import sys
from importlib.util import find_spec

import pytest

from statewalk import StatewalkError
from statewalk.formats.text.json_text import parse_json
from tests.formats.test_mermaid import DIAGRAM
from tests.formats.test_yaml import DOOR
from tests.support import EXAMPLES

SAMPLES = {
    ".yaml": DOOR,
    ".dot": (EXAMPLES / "models" / "component.dot").read_text(),
    ".csv": 'from,input,to,output,probability,final\na,x,b,"p, q",1,yes\n"a, b",y,a,r,,\n',
    ".mmd": DIAGRAM,
    ".kiss2": ".i 2\n.o 1\n.p 2\n.r a\n0- a b 1\n1- * a 0\n",
    ".fst": "0 1 a x 0.5\n1 0 b y 1e-3\n1 0 c <eps>\n1\n",
}


@pytest.mark.parametrize("suffix", SAMPLES)
@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"\x89PNG\r\n\xff", "UTF-8"), (b"a\0b", "binary"), (None, "")],
    ids=["empty", "not text", "binary", "cut short"],
)
def test_bad_file_gets_status_2_and_one_message(cli, tmp_path, suffix, content, cause):
    cut = {".yaml": 140, ".dot": 120, ".csv": 48, ".mmd": 110, ".kiss2": 30, ".fst": 22}[suffix]
    path = tmp_path / f"model{suffix}"
    path.write_bytes(SAMPLES[suffix][:cut].encode() if content is None else content)
    result = cli("check", path)
    assert (result.exit_code, result.stdout, result.stderr.count("error:")) == (2, "", 1)
    assert str(path) in result.stderr and cause in result.stderr


def test_wrong_paths(cli, tmp_path):
    (sheet := tmp_path / "model.xlsx").write_bytes(b"PK\3\4\xff")
    (suite := tmp_path / "suite.jsonl").write_text('{"inputs": ["u1"]}')
    model = EXAMPLES / "models" / "component.dot"
    for arguments, cause in [
        (("check", tmp_path / "absent.yaml"), "No such file"),
        (("check", sheet), "not a readable Excel workbook" if find_spec("openpyxl") else "[excel]"),
        (("check", model.with_suffix("")), "Did you mean 'component.dot'?"),
        (("check", model.with_name("compnent.dot")), "Did you mean 'component.dot'?"),
        (("check", tmp_path / "absent" / "model.dot"), "no such folder"),
        (("check", EXAMPLES / "products" / "server.uvl"), "statewalk products check"),
        (("score", suite, model), "the model comes first"),
        (("check", model, model), "several files"),
        (("convert", model, "-o", tmp_path / "out.kiss2"), "cannot write a .kiss2 file"),
        (("convert", model, "-o", tmp_path / "absent" / "out.dot"), "cannot write it"),
    ]:
        result = cli(*arguments)
        assert result.exit_code == 2 and cause in result.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{\n"a": }', "f:11: not valid"), ("[1,", "ends too early"), ("[" * 10**5, "nesting")],
    ids=["wrong", "cut short", "deep"],
)
def test_json_errors(text, cause):
    with pytest.raises(StatewalkError, match=cause):
        parse_json(text, "f", line=10)


def test_a_small_dot_file_imports_no_other_format():
    model = EXAMPLES / "models" / "component.dot"
    code = f"import statewalk, sys; statewalk.load({str(model)!r}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"yaml", "csv", "scipy", "numba", "statewalk.formats.text.spans"} & set(modules)
