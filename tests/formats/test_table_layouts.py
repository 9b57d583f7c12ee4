"""Tables that are not laid out as from, input and to, and tables in Excel workbooks."""

import random
import zipfile

import pytest

import statewalk
from statewalk import FileError, LimitError, StatewalkError
from tests.formats.named import final, initial, moore_outputs, transitions
from tests.fuzz.damage import damaged

GATE = {"shut --coin--> open", "shut --push--> shut", "open --coin--> open", "open --push--> shut"}
ROWS = "shut,coin,open\nshut,push,shut\nopen,coin,open\nopen,push,shut\n"


@pytest.mark.parametrize(
    "text",
    [
        "State,coin,push\nshut,open,shut\nopen,open,shut",
        ",coin,push\nshut,open,shut\nopen,open,shut\n",
        "The gate;;\n;;\nState \\ Event;coin;push\nshut;open;shut\nopen;open;shut\n",
        ",State,coin,push\n,shut,open,shut\n,open,open,shut\n",
        "State\tcoin\tpush\tNotes\nshut\topen\tstay\tpay first\nopen\tignore\tshut\t\n",
        "push,coin,State\nshut,open,shut\nshut,open,open\n",
        "From \\ To,shut,open\nshut,push,coin\nopen,push,coin\n",
        "Q,coin,push\nopen,open,shut\n-shut,open,shut\n",
        "Event,shut,open\ncoin,open,open\npush,shut,shut\n",
        "State,coin,push\nopen,open,shut\n-> shut,open,shut\n",
        "State,start?,coin,push\nopen,no,open,shut\nshut,yes,open,shut\n",
        f"State,Event,NewState\n{ROWS}",
        f"old-state,symbol,dst\n{ROWS}",
        f"Start State,Action,End State\n{ROWS}",
        ROWS,
    ],
)
def test_layouts_of_one_machine(load_text, text):
    machine = load_text(".csv", text)
    assert (set(transitions(machine)), initial(machine)) == (GATE, "shut")


def test_inputs_named_like_the_columns_of_a_list(load_text):
    machine = load_text(".csv", "state,read,start,end\na,b,a,-\nb,a,b,a\n")
    assert (machine.inputs, machine.transition_count) == (("read", "start", "end"), 5)


def test_cells(load_text):
    machine = load_text(".csv", 's,x,y\n->a,b / ok,{a,c}\nb,"a, no",-\n*c,beep / a,- / no\n')
    assert final(machine) == {"c"}
    assert transitions(machine) == [
        "a --x/ok--> b",
        "b --x/no--> a",
        "c --x/beep--> a",
        "a --y--> a",
        "a --y--> c",
        "c --y/no--> c",
    ]


def test_columns_about_the_states(load_text):
    machine = load_text(".csv", "state,x,Output,accepting\n0,1,0,FALSE\n1,0,1,TRUE\n")
    assert (machine.inputs, final(machine)) == (("x",), {"1"})
    assert moore_outputs(machine) == {"0": "0", "1": "1"}


class Silent:
    def step(self, symbol):
        pass


@pytest.mark.parametrize("text", ["State,test,y\na,b,a\nb,a,b\n", "s,x,y\na,b,{a,b}\nb,a,b\n"])
def test_run_takes_it_for_a_model_and_not_a_suite(tmp_path, text):
    (path := tmp_path / "model.csv").write_text(text)
    assert statewalk.run(path, Silent).suite.method == "tour"


def test_a_list_with_no_inputs(load_text):
    assert transitions(load_text(".csv", "From,To\na,b\nb,a\n")) == ["a --b--> b", "b --a--> a"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("s,x,y\na,b,a\nb,a,B\n", ":3: 'B' is not among the table's states"),
        ("s,x,x\na,b,a\nb,a,b\n", "the input 'x' twice"),
        ("s,x,y\na,b,a\nb,a,b,a\n", ":3: the cell 'a' is under no heading"),
        ("s,x,y,z\na,b,a,0\nb,a,b,0\n", "no cell under 'z'"),
        ("s,x,ε\na,b,a\nb,a,\n", "take no input"),
        ("go,a,b\na,b,a\nb,a,a\n", "seems to have no header"),
        ("s,x\n->a,b\n->b,a\n", "each marked as the initial state"),
        (f"from,inptu,to\n{ROWS}", "misspelt as 'inptu'"),
        ("name,age\nann,3\nbo,4\n", "no column 'from'"),
    ],
)
def test_mistakes(load_text, text, cause):
    with pytest.raises(StatewalkError, match=cause):
        load_text(".csv", text)


@pytest.fixture
def workbook(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")

    def save(merged=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cells in merged:
                sheet.merge_cells(cells)
        book.save(path := tmp_path / "model.xlsx")
        return path

    return save


GRID = [["State", "coin", "push"], ["shut", "open", "shut"], ["open", "open", "shut"]]


def test_workbook_with_a_title_numbers_and_merged_cells(workbook):
    rows = [["The gate"], [None, "from", "input", "to", "output"], [None, 1, "x", 2, 200.0]]
    rows += [[None, 1, "y", 1, None], [None, 2, "-x", 1, True]]
    machine = statewalk.load(workbook(["A1:E1", "E3:E4"], Gate=rows))
    assert transitions(machine) == ["1 --x/200--> 2", "1 --y/200--> 1", "2 ---x/true--> 1"]
    assert machine.origin.of_transition(2).line == 5


def test_choosing_a_sheet(workbook):
    machine = statewalk.load(workbook(About=[["Drawn in May"]], Gate=GRID))
    assert set(transitions(machine)) == GATE
    path = workbook(Gate=GRID, Other=[["s", "x"], ["a", "a"]])
    with pytest.raises(FileError, match=r"model\.xlsx#Gate and .*model\.xlsx#Other"):
        statewalk.load(path)
    assert statewalk.load(f"{path}#other").states == ("a",)
    statewalk.save_suite(statewalk.generate(f"{path}#Gate"), stored := path.with_suffix(".jsonl"))
    assert statewalk.load_suite(stored).model.states == ("shut", "open")
    assert statewalk.run(f"{path}#Gate", Silent) and statewalk.run(stored, Silent)


@pytest.mark.parametrize(("cell", "cause"), [("=A2", "no value yet"), ("#REF!", "the error #REF!")])
def test_a_cell_with_no_value_is_refused(workbook, cell, cause):
    with pytest.raises(FileError, match=f"B4 of the sheet 'Gate' .*{cause}"):
        statewalk.load(workbook(Gate=[*GRID, ["stuck", cell]]))


@pytest.mark.parametrize(
    "extra",
    [
        '<mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells>',
        '<sheetData><row r="900000"><c r="XA900000"><v>1</v></c></row></sheetData>',
        " " * 33 * 2**20,
    ],
    ids=["merged", "far", "packed"],
)
def test_workbook_limits(workbook, tmp_path, extra):
    with (
        zipfile.ZipFile(workbook(Gate=GRID)) as sound,
        zipfile.ZipFile(path := tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as big,
    ):
        for name in sound.namelist():
            text = sound.read(name).decode()
            big.writestr(name, text.replace("</sheetData>", f"</sheetData>{extra}"))
    with pytest.raises(LimitError):
        statewalk.load(path)


def test_damaged_workbooks_give_a_model_or_a_clear_error(workbook, tmp_path):
    rng, refused = random.Random(0), 0
    with zipfile.ZipFile(workbook(Gate=GRID)) as sound:
        parts = {name: sound.read(name).decode() for name in sound.namelist()}
    for _ in range(40):
        chosen = rng.choice([name for name in parts if "sheet" in name or "workbook" in name])
        with zipfile.ZipFile(path := tmp_path / "damaged.xlsx", "w") as archive:
            for name, text in parts.items():
                archive.writestr(name, damaged(text, rng) if name == chosen else text)
        try:
            statewalk.load(path)
        except StatewalkError:
            refused += 1
    assert refused
