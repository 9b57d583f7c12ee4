import pytest

from statewalk import LimitError, ModelError, load
from statewalk.formats.machines.javascript.syntax import parse_guard
from tests.graphwalker.support import edge, model, write_json

BEFORE = "n = -7; k = 2; yes = true; s = 'ab';"

# Each script sets r. test_against_graphwalker.py holds these results against a real engine.
SCRIPTS = {
    "r = n % k": -1,
    "r = 7 % -k": 1,
    "r = Math.floor(n / k)": -4,
    "r = 1 + k * 3 - -n": 0,
    "r = 10 - k - 3": 5,
    "r = Math.max(n, k, 0) + Math.min(n, k) + Math.abs(n)": 2,
    "r = yes + 1": 2,
    "r = yes == 1": True,
    "r = yes === 1": False,
    "r = s !== 1": True,
    "r = !n": False,
    "r = !!s": True,
    "r = k < 3 == yes": True,
    "r = !yes || k >= 2 && n != 0": True,
    "r = 0 || k": 2,
    "r = k && n": -7,
    "r = n > 0 ? 1 : k > 0 ? 2 : 3": 2,
    "r = s + k + yes": "ab2true",
    "r = k + 1 + s": "3ab",
    'r = s.length + 0x10 /* ; */ // r = "no"': 18,
    "r = 'it\\'s\\u0041'": "it'sA",
    "r = k; r++, ++r; r *= 3; r -= 1; r %= 6": 5,
    "var r = 1, q = 2; r += q": 3,
    "r = q = k": 2,
    "r = 0; if (k == 2) { k = 5; r = k } else r = 1": 5,
    "r = 0; if (!yes) r = 1; else if (k) { if (n > 0) r = 2; else r = 3 }": 3,
    "r = 1\nr = r + 1": 2,
}


def loaded(folder, *, actions=(), guard=""):
    drawn = model(edge("e", "a", "a", guard=guard), actions=[BEFORE, *actions])
    return load(write_json(folder, drawn))


@pytest.mark.parametrize(("script", "value"), SCRIPTS.items())
def test_scripts_mean_what_they_do_in_javascript(tmp_path, script, value):
    diagram = loaded(tmp_path, actions=[script])
    assert repr(diagram.variables["r"].initial) == repr(value)


@pytest.mark.parametrize(
    ("guard", "cause"),
    [
        ("java.lang.Runtime.getRuntime()", "`java.lang.Runtime.getRuntime` is not understood"),
        ("valid(n)", "`valid` is not understood"),
        ("n > 0.5", "`0.5` is not understood"),
        ("n == 010", "`010` is not understood"),
        ("n / 2 > 1", "Math.floor"),
        ("n = 1", "Compare with `==`"),
        ("n >", "ends too early"),
        ("s == 1", "a string is used as a number"),
        ("n == null", "`null` is not understood"),
        ("yess", "which no action sets\nDid you mean 'yes'"),
        ("global.n > 0", "sees only global variables"),
    ],
)
def test_what_is_outside_the_subset_is_refused_with_its_place(tmp_path, guard, cause):
    with pytest.raises(ModelError, match=cause) as caught:
        loaded(tmp_path, guard=guard)
    assert "of edge 'e'" in caught.value.message
    lines = (tmp_path / "diagram.json").read_text().splitlines()
    assert '"id": "e"' in lines[caught.value.where.line - 1]


def test_a_variable_keeps_one_type(tmp_path):
    with pytest.raises(ModelError, match="'n' is given a boolean here, and an integer elsewhere"):
        loaded(tmp_path, actions=["n = true"])


@pytest.mark.parametrize(
    "guard", ["(" * 5_000 + "1" + ")" * 5_000, "!" * 500 + "yes", "1" * 30_000]
)
def test_outsized_scripts_are_refused(tmp_path, guard):
    with pytest.raises(LimitError):
        loaded(tmp_path, guard=guard)


def test_each_model_has_its_own_variables_beside_the_global_ones(tmp_path):
    first = model(edge("e", "a", "a"), actions=["n = 1", "global.n = 2; pass = 3"])
    second = model(edge("f", "b", "b"), name="Other model", start="", actions=["n = 'x'"])
    diagram = load(write_json(tmp_path, first, second))
    values = {name: variable.initial for name, variable in diagram.variables.items()}
    assert values == {"M_n": 1, "n": 2, "pass_": 3, "Other_model_n": "x"}
    assert "so 'pass' is global in it too" in diagram.origin.notes[0]


def test_two_escapes_may_spell_one_character():
    assert parse_guard(r"'\ud83d\ude00 \ud83d'").value == "😀 \N{REPLACEMENT CHARACTER}"
