import random
from itertools import pairwise

import numpy as np
import pytest

import statewalk
from statewalk import ModelBuilder
from statewalk.algorithms.graphs import closed_groups
from tests.support import EXAMPLES

FLAWED = """initial: idle
transitions:
  - {from: idle, input: coin, to: paid, output: ok}
  - {from: idle, input: push, to: twin, output: no}
  - {from: twin, input: coin, to: paid, output: ok}
  - {from: twin, input: push, to: idle, output: no}
  - {from: paid, input: push, to: idle, output: go}
  - {from: paid, input: coin, to: piad, output: ok}
  - {from: lost, input: coin, to: idle, output: ok}
"""


def found(builder, kind):
    return [each for each in statewalk.check(builder.build()).problems if each.kind == kind]


def chain(*states):
    builder = ModelBuilder(initial=states[0])
    for index, (source, target) in enumerate(pairwise(states)):
        builder.transition(source, f"go{index}", target, output=index)
    return builder


def test_each_problem_is_named_with_its_line(cli, cli_json, tmp_path):
    (path := tmp_path / "gate.yaml").write_text(FLAWED)
    result = cli_json("check", path, status=1)
    assert [(p["severity"], p["kind"], p["line"]) for p in result["problems"]] == [
        ("error", "unreachable", 9),
        ("warning", "equivalent", 4),
        ("warning", "typo", 8),
        ("warning", "trap", 8),
        ("note", "missing-input", 8),
    ]
    facts = [
        result[key] for key in ("states", "transitions", "deterministic", "complete", "minimal")
    ]
    assert facts == [5, 7, True, False, False]
    printed = cli("check", path).stdout
    assert printed.startswith("gate has 1 error and 3 warnings.\n")
    assert (
        f"{path}:8: warning: state 'piad' is used only once, and looks like a typo for 'paid'"
        in printed
    )


def test_a_sound_model_has_no_problems(cli_json):
    result = cli_json("check", EXAMPLES / "models" / "component.dot", "--strict")
    assert (result["problems"], result["complete"], result["minimal"]) == ([], True, True)


def test_strict_fails_on_warnings(cli, tmp_path):
    statewalk.save(chain("a", "b").build(), path := tmp_path / "m.yaml")
    assert (cli("check", path).exit_code, cli("check", path, "--strict").exit_code) == (0, 1)


def test_long_lists_are_cut_short_on_screen(cli, tmp_path):
    statewalk.save(chain(*range(30)).build(), path := tmp_path / "m.yaml")
    assert "and 20 more (missing-input)" in cli("check", path).stdout


@pytest.mark.parametrize(
    ("second", "severities"),
    [
        ({"output": "n"}, ["warning"]),
        ({"output": "y"}, ["warning"]),
        ({}, ["warning"]),
        ({"probability": 0.5}, []),
    ],
)
def test_conflicts(second, severities):
    builder = ModelBuilder().transition("a", "x", "a", output="y", probability=0.5, line=3)
    problems = found(builder.transition("a", "x", "b", line=7, **second), "conflict")
    assert [each.severity for each in problems] == severities
    assert all(each.where.line == 7 and "line 3" in each.message for each in problems)
    assert statewalk.check(builder.build()).minimal is None


def test_how_grave_a_trap_is():
    def severities(builder):
        return [each.severity for each in found(builder, "trap")]

    assert severities(chain("a", "b", "a")) == []
    assert severities(chain("a", "b", "c", "d", "c")) == ["warning"]
    assert severities(chain("boot", "b", "c", "d", "b")) == ["note"]
    assert severities(chain("a", "b", "c").final("c")) == []
    assert severities(chain("a", "b", "c").final("b")) == ["error"]


def test_closed_groups_agree_with_the_definition():
    for seed in range(200):
        rng, builder = random.Random(seed), ModelBuilder()
        for index in range(rng.randint(1, 10)):
            builder.transition(rng.randrange(7), index, rng.randrange(7))
        machine = builder.build()
        step = np.eye(len(machine.states), dtype=bool)
        step[machine.source, machine.target] = True
        reaches = np.linalg.matrix_power(step, 8)
        expected = {
            tuple(np.flatnonzero(row)) for s, row in enumerate(reaches) if reaches[row, s].all()
        }
        groups = closed_groups(machine.source, machine.target, np.ones(len(step), bool))
        assert sorted(map(tuple, groups)) == sorted(expected)


@pytest.mark.parametrize("slip", ["lockd", "lcoked", "lockked", "locjed", "Locked", "loc_ked"])
def test_typos(slip):
    (problem,) = found(chain("open", "locked", "open", slip), "typo")
    assert f"{slip!r} is used only once, and looks like a typo for 'locked'" in problem.message


@pytest.mark.parametrize(
    ("usual", "rare"),
    [
        ("locked", "unlocked"),
        ("wait1", "wait2"),
        ("state_a", "state_b"),
        ("s1", "t1"),
        ("on", "no"),
        ("ready", "!ready"),
    ],
)
def test_names_that_are_only_alike(usual, rare):
    assert found(chain("start", usual, "start", rare), "typo") == []


def test_wildcards_do_not_hide_a_typo(tmp_path):
    extra = '  - {from: "*", input: reset, to: idle}\n  - {from: paid, input: psuh, to: idle}\n'
    (path := tmp_path / "m.yaml").write_text(FLAWED + extra + "otherwise: {output: no}")
    typos = [each for each in statewalk.check(path).problems if each.kind == "typo"]
    assert [each.where.line for each in typos] == [8, 11]


def test_a_model_with_data_gets_the_checks_for_data():
    result = statewalk.check(EXAMPLES / "models" / "needle.yaml")
    assert any("never" in each.message and each.where.line == 23 for each in result.problems)


@pytest.mark.parametrize(("guard", "expected"), [("n > 4", True), ("n > 3", False), ("m", None)])
def test_guards_decide_whether_a_model_with_data_is_deterministic(guard, expected):
    builder = ModelBuilder().input("x", parameters={"n": "0..9"})
    builder.transition("a", "x", "a", when="n <= 4").transition("a", "x", "b", when=guard)
    assert statewalk.check(builder.build()).deterministic is expected
