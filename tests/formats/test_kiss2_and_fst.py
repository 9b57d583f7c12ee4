import pytest

from statewalk import LimitError, StatewalkError
from tests.formats.named import final, initial, transitions


def test_kiss2_wildcards(load_text):
    text = ".i 2\n.o 2\n.r b # start\n0- a b 1-\n-1 a b 1-\n10 * a 00\n11 b * --\n.e\n"
    machine = load_text(".kiss2", text)
    assert transitions(machine) == [
        *["a --00/1---> b", "a --01/1---> b", "a --11/1---> b"],
        *["a --10/00--> a", "b --10/00--> a"],
    ]
    assert initial(machine) == "b" and machine.deterministic


def test_kiss2_blow_up_is_refused_before_expanding(load_text):
    with pytest.raises(LimitError, match="kiss2:2: the wildcards expand to 1,099,511,627,776"):
        load_text(".kiss2", f".i 40\n{'-' * 40} a b 1\n")


def test_openfst(load_text):
    machine = load_text(".fst.txt", "3\t1\ta\tx\t0.5\n1 2 b <eps>\n1 3 c\n2 1.5\n1 Infinity\n")
    assert transitions(machine) == ["3 --a/x--> 1", "1 --b/quiet--> 2", "1 --c--> 3"]
    assert (initial(machine), final(machine), machine.origin.notes) == ("3", {"2"}, ())


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        (".kiss2", ".i 2\n0 a b 1", ":2: the row must have 2 input bits"),
        (".kiss2", ".p 2\n0 a b 1", ":1: .p promises 2"),
        (".kiss2", ".i x\n0 a b 1", ":1: .i must be a number"),
        (".kiss2", "0 a b 1\n1 a", ":2: not a KISS2 row"),
        (".kiss2", ".r c\n0 a b 1", ":1: the initial state is 'c'"),
        (".fst", "0 1 a x\n1 0 <eps> y", ":2: the arc takes no input"),
        (".fst", "0 1 a x\n1 0 a y heavy", ":2: not a line"),
    ],
)
def test_mistakes(load_text, suffix, text, cause):
    with pytest.raises(StatewalkError, match=cause):
        load_text(suffix, text)
