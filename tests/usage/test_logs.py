import json
from datetime import datetime, timedelta

import pytest

import statewalk
from tests.support import EXAMPLES

USAGE = EXAMPLES / "models" / "usage.yaml"
CASES = ["ace", "abbe", "abcf", "acacf"]


def write(tmp_path, text, name="log.csv"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def log_of(tmp_path, cases):
    rows = (f"{number},{event}\n" for number, case in enumerate(cases) for event in case)
    return write(tmp_path, "case,event\n" + "".join(rows))


def timed_rows():
    """Out of order, over noon, midnight and the end of a month."""
    start = datetime(2024, 1, 31, 9, 5)
    rows = [
        (number, event, start + timedelta(hours=7 * step))
        for number, case in enumerate(CASES)
        for step, event in enumerate(case)
    ]
    return rows[::-1]


def fit(log, model=USAGE, **options):
    return statewalk.fit_usage(model, log=log, **{"smoothing": 0} | options)


def test_frequencies_and_smoothing(tmp_path):
    log = log_of(tmp_path, CASES)
    assert fit(log).probabilities["A --b--> B"] == pytest.approx(2 / 5)
    assert fit(log, smoothing=1).probabilities["A --b--> B"] == pytest.approx(3 / 7)
    unseen = fit(log_of(tmp_path, ["ace"]), smoothing=0.5).probabilities
    assert unseen["C --f--> exit"] > 0 and unseen["B --b--> B"] == 0.5


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M:%S",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H:%M:%S,250",
        "%d-%b-%Y %H:%M",
        "%B %d, %Y %I:%M%p",
        "%a, %d %b %Y %H:%M:%S +0100",
        "%d/%b/%Y:%H:%M:%S -0500",
        "%Y%m%d%H%M",
    ],
)
def test_spellings_of_time(tmp_path, spelling):
    rows = "".join(f"{time:{spelling}};{case};{event}\n" for case, event, time in timed_rows())
    log = write(tmp_path, f"Export\n\nTimestamp;Case ID;Activity\n{rows}", "timed.csv")
    assert fit(log).probabilities == fit(log_of(tmp_path, CASES)).probabilities


def test_json_lines_and_own_headings(tmp_path):
    lines = (json.dumps({"Visit": c, "event": e, "ts": t.timestamp()}) for c, e, t in timed_rows())
    log = write(tmp_path, "\n".join(lines), "log.jsonl")
    with pytest.raises(statewalk.FileError, match="--column case=HEADING"):
        fit(log)
    expected = fit(log_of(tmp_path, CASES)).probabilities
    assert fit(log, columns={"case": "visit"}).probabilities == expected


def test_day_and_month_are_asked_for_only_if_they_matter(tmp_path):
    log = write(tmp_path, "case,event,time\n1,a,02/01/2024\n1,b,01/02/2024\n")
    with pytest.raises(statewalk.FileError, match="--dates dmy"):
        fit(log, None)
    assert "start --a--> after a" in fit(log, None, dates="dmy").probabilities
    assert "start --b--> after b" in fit(log, None, dates="mdy").probabilities
    assert fit(write(tmp_path, "case,event,time\n1,a,02/01/2024\n1,b,03/01/2024\n"), None).cases


def test_times_of_day_that_pass_midnight_need_a_date(tmp_path):
    with pytest.raises(statewalk.FileError, match="past midnight"):
        fit(write(tmp_path, "case,event,time\n1,a,23:59\n1,c,00:01\n"))
    dated = "case,event,date,time\n1,c,2 May 2024,00:01\n1,a,1 May 2024,23:59\n"
    assert not fit(write(tmp_path, dated)).refused


@pytest.mark.parametrize("model", [USAGE, None])
def test_letter_case_of_events(tmp_path, model):
    mixed = fit(log_of(tmp_path, ["ace", "AbE"]), model).probabilities
    assert mixed == fit(log_of(tmp_path, ["ace", "abe"]), model).probabilities


def test_a_time_that_cannot_be_read(tmp_path):
    with pytest.raises(statewalk.FileError, match=r"log.csv:3: cannot read the time 'soon'"):
        fit(write(tmp_path, "case,event,time\n1,a,2024-01-01\n1,c,soon\n"))


def test_events_that_the_model_does_not_allow(tmp_path, cli_json):
    log = log_of(tmp_path, ["azce", "afce", "afce", "ab"])
    result = cli_json("usage", "fit", USAGE, "--log", log, "--smoothing", 0)
    assert result["refused"] == [
        {"event": "f", "state": "A", "count": 2, "line": 7},
        {"event": "z", "state": None, "count": 1, "line": 3},
    ]
    assert result["unfinished"] == 1 and result["probabilities"]["A --c--> C"] == 0.5


def test_a_derived_model_has_the_logs_mean_length(tmp_path):
    cases = [*CASES, "a", "ac"]
    fit(log_of(tmp_path, cases), None, output=tmp_path / "derived.yaml")
    result = statewalk.analyze_usage(tmp_path / "derived.yaml")
    assert result.expected_length == pytest.approx(sum(map(len, cases)) / len(cases))
    assert statewalk.check(tmp_path / "derived.yaml").ok


@pytest.mark.parametrize("cases", [["io", "iwoio", "iwwo"], ["io", "iwo"]])
def test_cases_that_end_where_they_began(tmp_path, cases):
    builder = statewalk.ModelBuilder(initial="idle").transition("idle", "i", "busy")
    model = builder.transition("busy", "w", "busy").transition("busy", "o", "idle").build()
    result = statewalk.analyze_usage(fit(log_of(tmp_path, cases), model).model)
    assert result.expected_length == pytest.approx(sum(map(len, cases)) / len(cases), rel=1e-5)


def test_later_events_tell_which_transition_was_taken(tmp_path):
    builder = statewalk.ModelBuilder(initial="out").final("gone")
    builder.transition("out", "l", "in", id="right").transition("out", "l", "out", id="wrong")
    model = builder.transition("in", "q", "gone").build()
    assert fit(log_of(tmp_path, ["lq", "lllq", "lq"]), model).probabilities["wrong"] == 0.4


def test_classes_choose_transitions_and_get_weights(tmp_path):
    log = write(
        tmp_path, "case,event,class\n1,add,None\n1,add,few\n1,add,few\n1,add,bulk\n1,pay,\n"
    )
    result = fit(log, EXAMPLES / "usage" / "cart.yaml")
    assert result.probabilities["empty --add [quantity <= 0]/rejected--> empty"] == 0.5
    assert [each.weight for each in result.model.control.usage.classes["add"]] == [2, 1, 1]


def test_the_sources_are_not_overwritten(tmp_path):
    log = log_of(tmp_path, CASES)
    with pytest.raises(statewalk.OptionError, match="overwrite"):
        fit(log, None, output=log)
