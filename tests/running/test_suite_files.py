import pytest

import statewalk
from statewalk import StatewalkError, SuiteError, Test
from tests.running.systems import Door


def test_a_saved_suite_reads_back_and_finds_its_model(suite, suite_file, door):
    loaded = statewalk.load_suite(suite_file)
    assert list(loaded) == list(suite)
    assert (loaded.guarantee, loaded.steps) == (suite.guarantee, 81)
    assert loaded.model.digest == door.digest


def test_a_large_suite_streams(suite, suite_file, monkeypatch):
    monkeypatch.setattr("statewalk.formats.suite_reader._STEPS_KEPT_IN_MEMORY", 10)
    loaded = statewalk.load_suite(suite_file)
    assert list(loaded) == list(loaded) == list(suite)


def test_a_suite_runs_on_its_own_when_its_model_is_not_there(suite_file, door_file):
    door_file.unlink()
    (fault,) = statewalk.run(suite_file, Door("wrong")).failures
    assert (fault.inputs, fault.states, fault.count) == (("lock", "open"), (), 5)


def test_a_suite_cut_anywhere_is_an_error(suite_file):
    whole = suite_file.read_bytes()
    line_ends = [index + 1 for index, byte in enumerate(whole[:-1]) if byte == ord("\n")]
    for length in [*line_ends, *range(0, len(whole) - 1, 97)]:
        suite_file.write_bytes(whole[:length])
        with pytest.raises(StatewalkError, match=r"suite\.jsonl"):
            statewalk.load_suite(suite_file)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.jsonl", '\ufeff{"inputs": ["open", "shut"], "id": 1}\r\n\r\n {"inputs": ["lock"]}'),
        ("s.txt", "# smoke tests\nopen  shut\n\nlock\n"),
        ("s.txt", "open, shut,\r\nlock\r\n"),
        ("s.csv", "test,input\n1,open\n1,shut\n2,lock\n"),
        ("s.csv", "Tests\nTest;Input\nfirst;open\n;shut\n;\nsecond;lock\n"),
        ("s.csv", "test,step,input\na,10,shut\nb,1,lock\na,9,open\n"),
    ],
)
def test_suites_as_people_write_them(tmp_path, door, name, text):
    (tmp_path / name).write_text(text)
    tests = list(statewalk.load_suite(tmp_path / name, door))
    assert tests == [Test(("open", "shut")), Test(("lock",))]
    assert statewalk.run(tmp_path / name, Door, model=door).passed == 2


def test_a_table_with_outputs_runs_without_a_model(tmp_path):
    (tmp_path / "s.csv").write_text("test,input,expected\n1,lock,\n1,open,403\n")
    assert statewalk.run(tmp_path / "s.csv", Door)
    assert not statewalk.run(tmp_path / "s.csv", Door("wrong"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('["open"]', "not a test"),
        ('{"inputs": ["opn"]}', "Did you mean 'open'"),
        ('{"inputs": [["open"]]}', "must be a name"),
        ('{"inputs": ["open"], "outputs": []}', "one for each input"),
        ('{"inputs": ["open"], "output": ["creak"]}', "Did you mean 'outputs'"),
        ('{"inputs": ["open"], "args": [1]}', "one object for each"),
        ('{"statewalk_suite": 1}', "second header"),
    ],
)
def test_a_wrong_line_is_named(tmp_path, door, line, message):
    (tmp_path / "s.jsonl").write_text('{"inputs": ["open"]}\n' + line)
    with pytest.raises(SuiteError, match=f"(?s)s.jsonl:2: .*{message}"):
        statewalk.load_suite(tmp_path / "s.jsonl", door)


def test_a_header_with_damaged_details_is_refused(tmp_path):
    header = '{"statewalk_suite": 1, "details": {"unreachable": 5}}'
    (path := tmp_path / "suite.jsonl").write_text(f'{header}\n{{"inputs": ["a"]}}\n')
    with pytest.raises(SuiteError, match=r"suite\.jsonl:1: .*details"):
        statewalk.load_suite(path)


def test_a_model_file_that_cannot_exist_is_passed_over(tmp_path):
    header = f'{{"statewalk_suite": 1, "model_file": "{"m" * 5000}"}}'
    (path := tmp_path / "suite.jsonl").write_text(f'{header}\n{{"inputs": ["a"]}}\n')
    assert statewalk.load_suite(path).model is None
