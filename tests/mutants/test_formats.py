import json

import pytest

import statewalk
from statewalk.analyses.code_mutants.formats.reading import read_matrix
from tests.support import CORPUS, needs_corpus


def rows(matrix):
    return ["".join("01?"[cell] for cell in row) for row in matrix.cells]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.dat", "ktestSM a b\nm1 1 0\nm2 ? 1\n"),
        ("m.txt", "# made by hand\n\na\tb\n m1   1\t0 \nm2 NA True"),
        ("m.csv", "mutant,a,b\nm1,1,0\nm2,,1\n"),
        ("m.csv", ",a,b\nm1,1.0,0.0\nm2,,1.0\n"),
        ("m.CSV", "Kills;;\n\nid;a;b\nm1;Killed;SURVIVED\n;;\nm2;?;TRUE\n"),
    ],
)
def test_tables_as_people_save_them(write, name, text):
    matrix = read_matrix(write(name, text))
    assert (list(matrix.mutants), list(matrix.tests)) == (["m1", "m2"], ["a", "b"])
    assert rows(matrix) == ["10", "?1"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.dat", "id a b\nm1 1 0\nm2 1\n", "m.dat:3: mutant 'm2' has 1 cell"),
        ("m.dat", "id a b\nm1 1 7\n", "m.dat:2: '7' is not a cell"),
        ("m.dat", "id a b\n", "has no mutants"),
        ("m.dat", "1 0 1\n0 0 1\n0 1 1\n", "no header"),
        ("m.csv", "m1,1,0\nm2,0,1\n", "no header"),
        ("m.csv", "id,a\nm1,1\nm2,maybe\n", "m.csv:3: 'maybe' is not a cell"),
        ("m.csv", "id,a\nm1,1\nm1,0\n", "m.csv:3: mutant 'm1' is also on line 2"),
        ("m.csv", "id,a\nm1,1\nSource: CI,\n", "m.csv:3: 'Source: CI' has no cells"),
        ("m.xml", "<mutations><mutation status='ODD'/></mutations>", "unknown status 'ODD'"),
        ("m.xml", "<testsuite/>", "not a PIT report"),
        ("m.xml", "<mutations/>", "no mutant that was tested"),
        ("m.json", '{"models": []}', "'files' is missing"),
        ("m.json", "[1]", "not a Stryker report"),
        ("m.yaml", "name: door", "need a suite"),
    ],
)
def test_bad_files_are_named_with_their_cause(cli, write, name, text, message):
    result = cli("mutants", write(name, text))
    assert result.exit_code == 2
    assert message in result.stderr


def test_pits_full_matrix(write):
    mutations = "".join(
        f"<mutation status='{status}'><sourceFile>A.java</sourceFile><lineNumber>7</lineNumber>"
        f"<killingTests>{killing}</killingTests><succeedingTests>{passing}</succeedingTests>"
        "</mutation>"
        for status, killing, passing in [
            ("KILLED", "a|b", "c"),
            ("KILLED", "c", ""),
            ("SURVIVED", "", "a"),
            ("TIMED_OUT", "", ""),
            ("NON_VIABLE", "", ""),
        ]
    )
    path = write("mutations.xml", f"<mutations>{mutations}</mutations>")
    assert rows(read_matrix(path)) == ["110", "001", "000", "???"]
    result = statewalk.mutants(path, cap=0.4)
    assert result.hard == ("A.java:7#2",)
    assert (result.never_killed, result.undecided) == (("A.java:7#3",), ("A.java:7#4",))


@pytest.mark.parametrize(
    ("status", "tests"),
    [
        ("KILLED", "<killingTest>a</killingTest>"),
        ("TIMED_OUT", ""),
        ("TIMED_OUT", "<killingTests/><succeedingTests>a</succeedingTests>"),
    ],
)
def test_the_swarm_does_not_class_a_mutant_whose_killers_a_report_leaves_out(write, status, tests):
    mutations = f"<mutation status='{status}'>{tests}</mutation><mutation status='SURVIVED'/>"
    path = write("mutations.xml", f"<mutations>{mutations}</mutations>")
    result = statewalk.mutants(path, method="swarm")
    assert (result.hard, result.never_killed, result.undecided) == ((), (":#2",), (":#1",))


@needs_corpus
def test_pits_first_killer_decides_nothing():
    result = statewalk.mutants(CORPUS / "kill" / "pit_first_killer.xml")
    assert (len(result.hard), len(result.never_killed), len(result.undecided)) == (0, 1, 10)
    assert "fullMutationMatrix" in result.notes[0]


@pytest.mark.parametrize(
    ("no_bail", "expected", "hard"),
    [
        (False, ["1??0", "0001", "0?00", "0000", "1???"], ("1", "2")),
        (True, ["1000", "0001", "0?00", "0000", "1000"], ("0", "1", "2", "4")),
    ],
)
def test_stryker(write, no_bail, expected, hard):
    outcomes = [
        {"status": "Killed", "killedBy": ["a"], "coveredBy": ["a", "b", "c"]},
        {"status": "Killed", "killedBy": ["d"], "coveredBy": ["d"]},
        {"status": "Timeout", "coveredBy": ["b"]},
        {"status": "NoCoverage"},
        {"status": "Killed", "killedBy": ["a"], "coveredBy": ["a"], "static": True},
        {"status": "CompileError"},
    ]
    common = {"mutatorName": "Boolean", "location": {"start": {"line": 3}}}
    report = {
        "config": {"disableBail": no_bail},
        "files": {"a.js": {"mutants": [{"id": n, **common, **o} for n, o in enumerate(outcomes)]}},
        "testFiles": {"a.spec.js": {"tests": [{"id": name, "name": "works"} for name in "abcd"]}},
    }
    path = write("mutation.json", json.dumps(report))
    assert rows(matrix := read_matrix(path)) == expected
    assert len(set(matrix.tests)) == 4
    assert statewalk.mutants(path, cap=0.25).hard == hard
