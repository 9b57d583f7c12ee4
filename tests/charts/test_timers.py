"""A chart's delays, on a clock that the adapter owns."""

import json

import pytest

import statewalk
from tests.charts.support import notes, regions

CHARTS = {
    ".puml": """@startuml
        [*] --> dark
        dark --> lit : press / on
        state lit {
            [*] --> dim
            dim --> bright : press / more
        }
        lit --> dark : after(5s) / off
        @enduml""",
    ".yaml": """
        states: {dark: , lit: {states: [dim, bright]}}
        transitions:
          - {from: dark, input: press, to: lit, output: "on"}
          - {from: dim, input: press, to: bright, output: more}
          - {from: lit, after: 5s, to: dark, output: "off"}""",
    ".scxml": """<scxml>
        <state id="dark"><transition event="press" target="lit"><send event="on" target="x"/>
        </transition></state>
        <state id="lit"><onentry><send id="t" event="over" delay="5s"/></onentry>
          <transition event="over" target="dark"><send event="off" target="x"/></transition>
          <state id="dim"><transition event="press" target="bright"><send event="more" target="x"/>
          </transition></state><state id="bright"/>
        </state></scxml>""",
}


class Lamp:
    def __init__(self, seconds=5, restarts=False):
        self.seconds, self.restarts = seconds, restarts

    def reset(self):
        self.left, self.outputs = None, []

    def press(self):
        was_dark = self.left is None
        if was_dark or self.restarts:
            self.left = self.seconds * 1000
        return "on" if was_dark else "more"

    def advance(self, seconds):
        if self.left is not None:
            self.left -= round(seconds * 1000)
            if self.left <= 0:
                self.left, self.outputs = None, ["off"]

    def receive(self, timeout):
        return self.outputs.pop() if self.outputs else None


@pytest.mark.parametrize("suffix", CHARTS)
def test_an_outer_states_timer_runs_on_through_inner_transitions(load_text, suffix):
    suite = statewalk.generate(load_text(suffix, CHARTS[suffix]))
    assert statewalk.run(suite, Lamp(), min_coverage=100)
    for faulty in Lamp(seconds=4), Lamp(seconds=6), Lamp(restarts=True):
        assert not statewalk.run(suite, faulty)


def test_entering_a_state_again_restarts_its_timer(load_text):
    poke = {"target": "a", "reenter": True}
    config = {"states": {"a": {"after": {"500": "b"}, "on": {"poke": poke, "stay": "a"}}, "b": {}}}
    semantics = load_text(".json", json.dumps(config)).semantics.untimed
    at = semantics.initial
    steps = semantics.successors(at).actions
    restarted = {each.input: semantics.restarts(at, each, outcome) for each, outcome in steps}
    assert restarted == {"poke": semantics.timers(at), "stay": []}
    assert [timer[1:] for timer in semantics.timers(at)] == [(500, 500)]


def test_a_chart_with_timers_has_pairs_across_regions_too(load_text):
    text = regions(2, 3).replace(": turn0", ": after 2s / tick", 1)
    suite = statewalk.generate(load_text(".mmd", text))
    assert "timer checks" in suite.guarantee and "18 pairs across regions" in suite.guarantee


def test_a_delay_as_xstates_to_json_writes_it(load_text):
    delayed = {"xstate.after.500.m.a": [{"target": ["#m.b"], "delay": 500, "actions": []}]}
    waits = {
        "on": delayed,
        "entry": [{"type": "xstate.raise"}],
        "exit": [{"type": "xstate.cancel"}],
    }
    model = load_text(
        ".json", json.dumps({"id": "m", "order": -1, "states": {"a": waits, "b": {}}})
    )
    assert model.transition_ids() == ["a --after 500ms--> b"]
    assert "leaves out `always`" in notes(model)
