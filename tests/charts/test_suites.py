"""Generating from statecharts, and running what comes out."""

import pytest

import statewalk
from statewalk.model.semantics import Action
from tests.charts.support import SEEDS, regions

PLAYER = """\
initial: asleep
states:
  asleep:
  awake:
    type: parallel
    states:
      deck: {states: [stopped, playing]}
      lid: {states: [shut, open]}
transitions:
  - {from: asleep, input: power, to: awake, output: hello}
  - {from: awake, input: power, to: asleep, output: bye}
  - {from: stopped, input: play, when: In(shut), to: playing, output: music}
  - {from: playing, input: stop, to: stopped, output: silence}
  - {from: shut, input: lift, to: open, output: creak}
  - {from: open, input: drop, to: shut, output: click}
otherwise: {output: beep}
"""


class Player:
    def __init__(self, fault=""):
        self.fault = fault

    def reset(self):
        self.awake = self.playing = self.open = False

    def step(self, event):
        if event == "power":
            self.awake, self.playing, self.open = not self.awake, False, False
            return "hello" if self.awake else "bye"
        may_play = not self.open or self.fault == "no guard"
        may_stop = not self.open or self.fault != "interference"
        if self.awake and event == "play" and not self.playing and may_play:
            self.playing = True
            return "music"
        if event == "stop" and self.playing and may_stop:
            self.playing = False
            return "silence"
        if self.awake and event == ("drop" if self.open else "lift"):
            self.open = not self.open
            return "creak" if self.open else "click"
        return "beep"


@pytest.mark.parametrize(("fault", "state"), [("no guard", "stopped"), ("interference", "playing")])
def test_the_default_finds_faults_that_one_visit_to_each_transition_may_miss(
    load_text, fault, state
):
    suite = statewalk.generate(load_text(".yaml", PLAYER))
    assert "all 7 transitions, with 1 false guard and 7 pairs" in suite.guarantee
    assert statewalk.run(suite, Player(), min_coverage=100)
    assert f"{state}, open" in str(statewalk.run(suite, Player(fault)))


def test_a_small_chart_is_flattened_for_a_complete_suite(load_text, tmp_path):
    suite = statewalk.generate(load_text(".yaml", PLAYER), method="complete")
    assert "at most 5 states" in suite.guarantee
    statewalk.save_suite(suite, tmp_path / "suite.jsonl")
    assert statewalk.run(tmp_path / "suite.jsonl", Player()).guaranteed
    assert not statewalk.run(suite, Player("interference"))


def test_other_goals_and_commands(load_text, tmp_path):
    model = load_text(".yaml", PLAYER)
    assert statewalk.generate(model, cover=["states"]).steps == 3
    assert [test.inputs for test in statewalk.generate(model, to=["playing"])] == [
        ("power", "play")
    ]
    assert statewalk.run(statewalk.generate(model, cover=["pairs"]), Player())
    assert statewalk.run(model, Player(), online=True, min_coverage=100)
    assert not statewalk.run(model, Player("no guard"), html=tmp_path / "page.html")
    assert "<svg" in (tmp_path / "page.html").read_text()
    with pytest.raises(statewalk.ModelError, match="no usage model"):
        statewalk.generate(model, tests=3)
    assert load_text(".yaml", PLAYER, start="open").semantics.initial != model.semantics.initial


def test_coverage_and_check_name_the_charts_own_lines(load_text):
    model = load_text(".yaml", PLAYER.replace("In(shut)", "In(asleep)"))
    dead = [each for each in statewalk.check(model).problems if each.severity == "warning"]
    assert [each.where.line for each in dead] == [12, 13]
    assert "stopped --play [In(asleep)]--> playing" in dead[0].message


@pytest.mark.parametrize(("count", "coupled", "pairs"), [(10, False, "2,250"), (5, True, "420")])
def test_regions_of_five_states(load_text, count, coupled, pairs):
    suite = statewalk.generate(load_text(".mmd", regions(count, 5, coupled=coupled)))
    assert f"all {5 * count} transitions" in suite.guarantee and f"{pairs} pairs" in suite.guarantee


def test_guards_on_values_that_were_sent_earlier_are_solved(load_text):
    text = """
        variables: {total: 0}
        inputs: {add: {amount: 1..100000}}
        states: {outer: {states: [counting, hit, never]}}
        transitions:
          - {from: counting, input: add, do: total += 2 * amount}
          - {from: counting, input: look, when: total == 4710, to: hit}
          - {from: counting, input: look, when: total < 0, to: never}
    """
    suite = statewalk.generate(load_text(".yaml", text))
    assert suite.guarantee.startswith("Covers 2 of 3 transitions (1 proved unreachable)")
    assert any(Action("add", {"amount": 2355}) in test.actions() for test in suite)


def test_the_hash_does_not_depend_on_layout(load_text):
    text = (SEEDS / "chart.scxml").read_text()
    digest = load_text(".scxml", text).digest
    assert digest == load_text(".scxml", text.replace("\n", "\n\n")).digest == "d46050c40207bc4e"
    assert digest != load_text(".scxml", text.replace("&lt; 2", "&lt; 3")).digest
