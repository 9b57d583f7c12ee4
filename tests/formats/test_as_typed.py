"""Forms that every reader shares: numbers, look-alike names, JSON and pasted tables."""

import json
import os
import subprocess
import sys
import unicodedata

import pytest

import statewalk
from statewalk import StatewalkError
from statewalk.analyses.code_mutants.formats.reading import read_matrix
from statewalk.formats.frequencies import read_frequencies
from statewalk.formats.text.json_lines import json_lines
from statewalk.formats.text.json_text import parse_json
from statewalk.formats.text.numbers import parse_number
from statewalk.model.errors import Location
from tests.formats.named import transitions

DECOMPOSED = unicodedata.normalize("NFD", "café\N{NO-BREAK SPACE}noir")


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1 200", 1200),
        ("1\N{NARROW NO-BREAK SPACE}200,5", 1200.5),
        ("-1,200.5", -1200.5),
        ("1.200,500", 1200.5),
        ("1'200'000", 1_200_000),
        ("1,200,000", 1_200_000),
        ("1.200", 1.2),
        ("0,250", 0.25),
        ("\N{MINUS SIGN}3", -3),
        ("\uff12\uff0e\uff15\uff05", 0.025),
    ],
)
def test_numbers(text, number):
    assert parse_number(text, "it", Location()) == number


@pytest.mark.parametrize("text", ["1,200", "1 20", "1,200,5", "1.200.5", "1 1/2", "12,34.5"])
def test_doubtful_numbers_are_refused(text):
    with pytest.raises(StatewalkError):
        parse_number(text, "it", Location())


def test_a_point_before_three_digits_is_decimal_only_where_its_column_shows_that(write):
    model = write("m.uvl", "features\n A\n  mandatory\n   B\n")

    def cost(other):
        costs = write("costs.csv", f"feature;cost\nA;{other}\nB;€1.200\n")
        return statewalk.cheapest_product(model, costs=costs).as_json()["cost"]

    assert cost("3.5") == 4.7
    for other in "3", "3,5", "5.000,5":
        with pytest.raises(StatewalkError, match=r"costs\.csv:3: .*thousands or decimals"):
            cost(other)
    with pytest.raises(StatewalkError, match="thousands or decimals"):
        read_frequencies(write("f.csv", "input;output;count\na;b;1.000\n"))


def test_names_print_on_a_terminal_that_lacks_their_letters(write):
    command = [
        sys.executable,
        "-m",
        "statewalk",
        "check",
        write("m.csv", "from,input,to\na,x,寒\n"),
    ]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert rb"'\u5bd2'" in done.stdout and not done.stderr


def test_a_name_pasted_into_several_files_is_one_name(write):
    model = statewalk.load(write("m.csv", f"from,input,to\na,{DECOMPOSED},a\n"))
    for name, text in ("s.csv", f"test,input\n1,{DECOMPOSED}\n"), ("s.txt", DECOMPOSED):
        (test,) = statewalk.load_suite(write(name, text), model)
        assert test.inputs == ("café noir",)
    counts = read_frequencies(write("f.csv", f"input,output,count\n{DECOMPOSED},,1\ncafé noir,,2"))
    assert counts == {("café noir", None): 3}


def test_a_table_pasted_with_its_markdown_fence(load_text):
    assert transitions(load_text(".csv", "```csv\nfrom,input,to,output\na,x,a,y\n```\n")) == [
        "a --x/y--> a"
    ]


def test_a_kill_matrix_with_formatted_numbers(write):
    plain = read_matrix(write("a.csv", "m,t,u\nm1,1,0\nm2,0,1\n"))
    formatted = read_matrix(write("b.csv", "m;t;u\nm1;1,00;0.00\nm2;0E+00;1.00E+00\n"))
    assert formatted.cells.tolist() == plain.cells.tolist()


def test_steps_are_ordered_by_their_numbers_test_by_test(write):
    rows = "test,step,input\nfirst,10.0,b\nfirst,9.0,a\nsecond,,c\nsecond,,d\n"
    suite = statewalk.load_suite(write("s.csv", rows))
    assert [test.inputs for test in suite] == [("a", "b"), ("c", "d")]


@pytest.mark.parametrize("respelt", ["Login", "login."])
def test_a_test_that_a_spreadsheet_respelt_is_not_cut_in_two(write, respelt):
    with pytest.raises(StatewalkError, match=r"s\.csv:3: .* one test or two"):
        statewalk.load_suite(write("s.csv", f"test,input\n{respelt},a\nlogin,b\n"))


def test_a_json_list_stands_for_json_lines(write):
    tests = [{"inputs": ["a"]}, {"inputs": ["b", "],"]}]
    assert list(json_lines(write("s.jsonl", "\n" + json.dumps(tests, indent=1)))) == [
        (3, tests[0]),
        (8, tests[1]),
    ]
    assert list(json_lines(write("s.jsonl", json.dumps(tests)))) == [(1, tests[0]), (1, tests[1])]


def test_json_may_be_nested_up_to_the_limit():
    assert parse_json('{"a": [' * 50 + "1" + "]}" * 50, "f")
    with pytest.raises(StatewalkError, match="100 levels"):
        parse_json('{"a": [' * 50 + "[]" + "]}" * 50, "f")


def test_half_a_surrogate_pair_stays_as_written():
    assert parse_json(r'["\ud83d\ude00", "\ud83d", "\\ud83d"]', "f") == ["😀", *[r"\ud83d"] * 2]


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ('{"a": [1,\n]}', "Remove the comma before the ]"),
        ('// mine\n{"a": 1}', "no comments"),
        ("```json\n{}\n```", "Markdown"),
        ("{'a': 1}", "double quotes"),
    ],
)
def test_json_errors_say_what_to_change(text, remedy):
    with pytest.raises(StatewalkError, match=remedy):
        parse_json(text, "f")


def test_entities_in_quoted_dot_text_read_as_graphviz_shows_them(load_text, tmp_path):
    machine = load_text(".dot", 'digraph { a -> a [label="&epsilon;&#65; / &amp;lt; &check;"] }')
    assert transitions(machine) == ["a --εA/&lt; &check;--> a"]
    statewalk.save(machine, tmp_path / "again.dot")
    assert transitions(statewalk.load(tmp_path / "again.dot")) == transitions(machine)


def test_a_model_cannot_hold_a_string_that_no_file_can(load_text):
    text = "variables: {s: ''}\ntransitions:\n- from: a\n  input: x\n  to: a\n  do: s = '\\ud83d'"
    with pytest.raises(StatewalkError, match=r"yaml:3: .*surrogate"):
        load_text(".yaml", text)


def test_a_constraint_that_compares_two_numbers_is_refused(load_text):
    loop = "final: [a]\ntransitions:\n- {from: a, input: x, to: a}\n"
    model = load_text(".yaml", loop + "experts: {Ann: [0.1 <= 0.2 <= P(a.x)]}")
    with pytest.raises(StatewalkError, match=r"yaml:4: cannot read the constraint"):
        statewalk.fit_usage(model)
