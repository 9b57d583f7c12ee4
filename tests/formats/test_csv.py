import pytest

from statewalk import FileError, StatewalkError
from statewalk.formats.text.numbers import parse_number
from statewalk.formats.text.tables import read_table, write_table
from statewalk.model.errors import Location
from tests.formats.named import final, initial, transitions

EXPECTED = ["shut --010/a, b--> open", "open --push--> shut"]


@pytest.mark.parametrize(
    "text",
    [
        'from,input,to,output\nshut,010,open,"a, b"\nopen,push,shut,\n',
        '\ufeffOutput,TO,Input,From\r\n"a, b",open,010,shut\r\n,shut,push,open',
        "sep=;\nfrom;input;to;output\nshut;010;open;a, b\nopen;push;shut\n",
        "Door, draft 2\t\t\t\n\nfrom\tinput\tto\toutput\n"
        "shut\t010\topen\ta, b\n\t\t\t\nopen\tpush\tshut\t\n",
        ',from, input , to,output,,\n,shut, 010 ,open, "a, b",,\n\n,open,push,shut,,,\n',
        "Current State|Event|Next_State|Expected\nshut|010|open|a, b\nopen|push|shut|\n",
        "from;input;to;output\nshut;010;open;a, b\nfrom;input;to;output\nopen;push;shut;\n",
    ],
)
def test_tables_as_people_save_them(load_text, text):
    machine = load_text(".csv", text)
    assert (transitions(machine), initial(machine), machine.origin.notes) == (EXPECTED, "shut", ())


@pytest.mark.parametrize(("yes", "no"), [("Yes", "NO"), ("✓", "-"), ("1.00", "0.00"), ("X", "")])
def test_a_cell_says_yes_or_no_as_in_any_other_table(load_text, yes, no):
    assert final(load_text(".csv", f"from,input,to,final\na,x,b,{yes}\nb,x,a,{no}")) == {"b"}


def test_optional_columns_lists_and_the_wildcard(load_text):
    machine = load_text(
        ".csv",
        "from;input;to;id;tags;probability;final;owner\n"
        "a;x;b;first;R1, R2;0,25;;me\na, b;y;c;second;;50%;yes;\n*;z;a;;;;;\n",
    )
    assert transitions(machine) == [
        *["a --x--> b", "a --y--> c", "b --y--> c"],
        *["a --z--> a", "b --z--> a", "c --z--> a"],
    ]
    assert machine.ids == {0: "first", 1: "second@a", 2: "second@b"}
    assert (machine.tags, final(machine)) == ({0: ("R1", "R2")}, {"c"})
    assert machine.probability[:3].tolist() == [0.25, 0.5, 0.5]
    assert "'owner'" in machine.origin.notes[0]


def test_merged_cells_take_the_state_above(load_text):
    machine = load_text(".csv", "from,input,to\na,x,b\n,y,a\nb,x,a\n,y,b\n")
    assert transitions(machine) == ["a --x--> b", "a --y--> a", "b --x--> a", "b --y--> b"]
    assert "line 3" in machine.origin.notes[0]


def test_staying_and_otherwise_mean_what_they_do_in_the_model_file(load_text):
    table = "from;input;to;output\na;x;b;ok\na, b;get;;200\n*;ping;;pong\n*;*;;no\n"
    file = """
        initial: a
        transitions:
        - {from: a, input: x, to: b, output: ok}
        - {from: [a, b], input: get, output: 200}
        - {from: "*", input: ping, output: pong}
        otherwise: {output: no}
    """
    assert (
        transitions(load_text(".csv", table))
        == transitions(load_text(".yaml", file))
        == [
            *["a --x/ok--> b", "a --get/200--> a", "b --get/200--> b"],
            *["a --ping/pong--> a", "b --ping/pong--> b", "b --x/no--> b"],
        ]
    )


def test_a_spreadsheets_truth_values_match_an_adapters(load_text):
    machine = load_text(".csv", "from,input,to,output\na,x,a,TRUE\na,y,a,FALSE\na,z,a,'TRUE\n")
    assert machine.outputs == ("true", "false", "TRUE")


def test_a_comma_can_be_part_of_a_state(load_text):
    machine = load_text(".csv", "from;input;to\nidle, cold;x;on, warm\non, warm;x;on\n")
    assert machine.states == ("idle, cold", "on, warm", "on")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("title\nfrom,inptu,to\na,x,b", 2, "misspelt as 'inptu'"),
        ("from,input,to,ouput\na,x,b,y", 1, "Did you mean 'output'"),
        ("from,input,to,To\na,x,b,c", 1, "'to' twice"),
        ('from,input,to\na,"x\ny",b\n\na,y\n', 5, "no 'to'"),
        ("from,input,to\na,f(1,2),b", 2, "4 cells"),
        ("from,input,to,\na,f(1,2),b", 2, "no heading"),
        ('from,input,to\na,x,"b\nb,x,a\n', 2, "never closed"),
        ("from,input,to\n,x,b\nb,x,b", 2, "no 'from'"),
        ("from,input,to\na,x,b\nb,x,-", 3, "'to' is '-'"),
        ("from,input,to,final\na,x,b,\n*,y,,yes", 3, "no 'to'"),
        ("from,input,to\na,x,b\n*,*,a\n*,*,b", 4, "one such row"),
        ("from,input,to,final\na,x,b,maybe", 2, "yes or no"),
        ("from,input,to,output\na,x,b,y\nb,x,a", 3, "middle of a row"),
        ("from,input,to\nshut,x,open\nOpen.,x,shut\nopen,y,shut", 3, "spelt 'open' elsewhere"),
        ("from,input,to\n*,x,b", 2, "initial state"),
        ("from,input,to\n", None, "no transitions"),
    ],
)
def test_mistake_gives_line_and_cause(load_text, text, line, cause):
    with pytest.raises(StatewalkError, match=cause) as caught:
        load_text(".csv", text)
    assert caught.value.where.line == line


def test_any_table_comes_back_as_written(tmp_path):
    rows = [(f"={index}", "'-x", 'a;b,"c"') for index in range(1200)]
    write_table(path := tmp_path / "table.csv", ["@one", "two", "three"], rows)
    table = read_table(path)
    assert (table.header, list(table.rows())) == (("@one", "two", "three"), rows)
    assert table.where(1199).line == 1201


def test_numbers():
    spellings = ["0.25", "0,25", "0,250", "1/4", "25%", "25 %", "2.5e-1"]
    assert {parse_number(text, "it", Location()) for text in spellings} == {0.25}
    for text in ["1,250", "nan", "1/0", "", "1e999"]:
        with pytest.raises(FileError):
            parse_number(text, "it", Location())
