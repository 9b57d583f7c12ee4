"""What each format's statecharts mean."""

import json

import pytest

import statewalk
from statewalk import Machine, StatewalkError
from tests.charts.support import SEEDS, notes, walk
from tests.formats.named import final, transitions
from tests.support import CORPUS, needs_corpus

ON = "power", {"charged": True}


@pytest.mark.parametrize(
    "name", ["chart.scxml", "xstate.json", "chart.yaml", "regions.mmd", "chart.puml"]
)
def test_every_format_says_the_same(name):
    model = statewalk.load(SEEDS / name)
    states = walk(model, ON, "play", ON, ON, "lift", "drop")
    assert [[each.split(".")[-1] for each in state.split(", ")] for state in states] == [
        *[["stopped", "shut"], ["playing", "shut"], ["off"], ["playing", "shut"]],
        *[["stopped", "open"], ["stopped", "shut"]],
    ]
    assert (model.transition_count, set(model.inputs)) == (6, {"power", "play", "lift", "drop"})
    assert statewalk.generate(model).guarantee.startswith("Covers all 6 transitions, with")


def scxml(body, data=""):
    return f"<scxml>\n<datamodel>{data}</datamodel>\n{body}</scxml>"


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (
            ".scxml",
            scxml('<state id="a"><transition event="x" target="b"/></state><state id="b"/>'),
        ),
        (".json", '{"initial": "a", "states": {"a": {"on": {"x": "b"}}, "b": {}}}'),
        (".puml", "@startuml\n[*] --> a\na --> b : x\n@enduml"),
        (".md", "```plantuml\n@startuml\n[*] --> a\na --> b : x\n@enduml\n```"),
        (".yaml", "states: {a: {entry: log}, b: }\ntransitions: [{from: a, input: x, to: b}]"),
    ],
)
def test_a_flat_chart_is_a_plain_machine(load_text, suffix, text):
    machine = load_text(suffix, text)
    assert isinstance(machine, Machine) and transitions(machine) == ["a --x--> b"]
    assert machine.digest == load_text(".csv", "from,input,to\na,x,b").digest


def test_scxml_events_match_by_prefix_and_sends_wait_their_turn(load_text):
    body = """<state id="a"><transition event="go" target="b">
        <send event="later"/><raise event="now"/><send event="hello" target="#_parent"/>
      </transition></state>
      <state id="b"><transition event="now" target="c"/>
        <transition event="later" target="a"/></state>
      <state id="c"><transition event="later" target="d"/></state>
      <state id="d"><transition event="go.on" target="a"/></state>"""
    model = load_text(".scxml", scxml(body))
    assert model.inputs == ("go", "go.on") and walk(model, "go.on") == ["d"]
    assert next(iter(statewalk.generate(model))).outputs[0] == "hello"


def test_a_variable_that_cannot_be_followed_is_left_to_the_adapter(load_text):
    body = """<state id="a"><transition event="x" cond="n &gt; 3" target="a">
        <assign location="n" expr="Math.random()"/></transition>
        <transition event="y" cond="the door is ajar" target="a"/></state>"""
    model = load_text(".scxml", scxml(body, '<data id="n" expr="0"/>'))
    calls = {call for test in statewalk.generate(model) for call in test.calls()}
    assert {"x(n=4)", "y(the_door_is_ajar=True)", "y(the_door_is_ajar=False)"} <= calls
    assert "'n' is outside" in notes(model) and "the adapter arranges" in notes(model)


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        (".scxml", scxml('<state id="a"><transition target="b"/></state>'), ":3: .* no state 'b'"),
        (".scxml", scxml('<state id="a"/>\n<state id="a"/>'), ":4: .* already defined on line 3"),
        (".scxml", scxml('<state id="a"><onentry><foreach/></onentry></state>'), ":3: <foreach>"),
        (".scxml", scxml('<state id="a"><transition target="a"/></state>'), ":3: .* never comes"),
        (
            ".scxml",
            scxml('<state id="a"><transition event="x" target="a b"/></state><state id="b"/>'),
            ":3: .* not in different regions",
        ),
        (".scxml", "<html/>", "no SCXML file"),
        (".json", '{"states": {"a": {"on":\n{"x": "c"}}}}', ":2: the chart has no state 'c'"),
        (".json", '{"states": {"a": {"type": "paralel"}}}', "Did you mean 'parallel'"),
        (".puml", "@startuml\nstart\n:work;\n@enduml", ":2: .* an activity diagram"),
        (".puml", "@startuml\nAlice -> Bob : hi\n@enduml", "sequence or class diagram"),
        (".puml", "@startgantt\n@endgantt", "gantt diagram"),
        (".puml", "@startuml\n[*] --> a\n!foreach x\n@enduml", ":3: .* preprocessor"),
        (".yaml", "states: {a: {exit: x}}\ntransitions:\n- {from: a, when: b}", ":3: unknown name"),
        (".yaml", "final: a\nstates: {a: {exit: x}}\ntransitions: []", "may end anywhere"),
    ],
)
def test_mistakes_have_their_place_and_cause(load_text, suffix, text, cause):
    with pytest.raises(StatewalkError, match=cause):
        load_text(suffix, text)


@pytest.mark.parametrize(
    ("old", "entries"), [({}, "1"), ({"predictableActionArguments": True}, "2")]
)
def test_only_xstate_4_enters_a_state_again_that_is_its_own_target(load_text, old, entries):
    count = {"type": "xstate.assign", "assignment": {"n": "{{ context.n + 1 }}"}}
    config = {"context": {"n": 0}, "states": {"a": {"entry": count, "on": {"x": "a"}}}, **old}
    semantics = load_text(".json", json.dumps(config)).semantics
    ((_, outcome),) = semantics.successors(semantics.initial).actions
    assert semantics.variables(outcome.after) == {"n": entries}


def test_what_xstate_invokes_ends_by_an_input(load_text):
    service = {"src": "fetch", "onDone": "b", "onError": "a"}
    model = load_text(".json", json.dumps({"states": {"a": {"invoke": service}, "b": {}}}))
    assert model.inputs == ("done.invoke.fetch", "error.platform.fetch")


def test_json_may_have_tabs_and_escapes(load_text):
    text = json.dumps({"states": {"a": {"on": {"\N{ROCKET}": "a"}}}}, indent="\t")
    assert load_text(".json", text).inputs == ("\N{ROCKET}",)


def test_python_statemachines_export_survives_an_editor(load_text):
    text = (SEEDS / "exported.mmd").read_text().replace("Done state working", "Stop")
    edited = text.replace("\n", " \n  \n    %% remark\n")
    assert load_text(".mmd", edited).digest == load_text(".mmd", text).digest


def test_python_statemachines_export():
    model = statewalk.load(SEEDS / "exported.mmd")
    assert set(model.inputs) == {"Try again", "Go", "Start", "Go on"}
    go = "Go", {"ready": True, "busy": False}
    assert walk(model, "Go on", "Try again", go) == ["First step", "First step", "Idle"]


def test_the_exports_of_transitions(load_text):
    text = r"""---
State Machine
---
stateDiagram-v2
  classDef s_default fill:white,color:black
  state "off\n- enter:\n  + log" as off
  Class off s_active
  state "on" as on
  state on {
    state "a" as on_a
    state on_a {
      [*] --> on_a_1
      state "1" as on_a_1
      state "2" as on_a_2
    }
    --
    state "b" as on_b
    state on_b {
      [*] --> on_b_1
      state "1" as on_b_1
    }
  }
  off --> on: start [ready & !busy]
  off --> off: tick [internal]
  on_a_1 --> on_a_2: go
  on --> off: stop
  [*] --> off"""
    for model in load_text(".mmd", text), statewalk.load(SEEDS / "markup.json"):
        states = walk(model, "tick", ("start", {"ready": True, "busy": False}), "go", "stop")
        assert states == ["off", "on_a_1, on_b_1", "on_a_2, on_b_1", "off"]
        assert "callback (log)" in notes(model)


def test_a_fork_makes_regions_up_to_its_join(load_text):
    text = """stateDiagram-v2
        state f <<fork>>; state j <<join>>
        [*] --> a; a --> f : go; f --> b; f --> c
        b --> j : packed; c --> d : paid; d --> j; j --> e"""
    states = walk(load_text(".mmd", text), "go", "packed", "paid")
    assert states == ["b, c", "b done, c", "e"]


def test_a_state_is_done_when_all_its_regions_are(load_text):
    text = """stateDiagram-v2
        [*] --> p
        state p {
            [*] --> a; a --> [*] : x
            --
            [*] --> b; b --> c : y; c --> [*]
        }
        p --> z"""
    assert walk(load_text(".mmd", text), "y", "x") == ["a, c", "z"]


def test_callbacks_are_no_outputs(load_text):
    text = (
        "stateDiagram-v2\n[*] --> a\nb : entry / notify\na --> b : x / log()\nb --> c : y\nc : / ok"
    )
    machine = load_text(".mmd", text)
    assert transitions(machine) == ["a --x--> b", "b --y/ok--> c"]
    assert "2 callbacks (notify and log())" in notes(machine)


def test_a_state_output_that_the_first_release_wrote_is_still_one(load_text):
    lines = ['state "a" as a', "a : entry / red", "[*] --> a", "a --> a : x"]
    text = "\n    ".join(['---\ntitle: "lamp"\n---\nstateDiagram-v2', *lines])
    assert transitions(load_text(".mmd", text)) == ["a --x/red--> a"]


def test_semicolons_and_percent_signs(load_text):
    text = 'stateDiagram; state "5%% off" as a; a --> b : 9%% more; b --> a : x; y %% z; a --> a'
    assert transitions(load_text(".mmd", text)) == [
        "5%% off --9%% more--> b",
        "b --x; y--> 5%% off",
    ]


def test_a_test_may_end_where_no_way_leads_to_the_end(load_text):
    machine = load_text(".mmd", "stateDiagram\n[*] --> a\na --> b\na --> c\nb --> [*]")
    assert final(machine) == {"b", "c"} and statewalk.check(machine).ok


def test_one_of_several_diagrams_is_chosen_by_heading_or_number(tmp_path, cli):
    block = "```mermaid\nstateDiagram-v2\n[*] --> a\na --> b : {} / ok\n```\n"
    page = tmp_path / "design.md"
    page.write_text(
        f"# Door\n{block.format('pull')}## The lamp\n```sh\n# no\n```\n{block.format('press')}"
    )
    for which in "2", "The lamp", "the-lamp":
        assert statewalk.load(f"{page}#{which}").origin.transition_lines.tolist() == [14]
    with pytest.raises(StatewalkError, match=r"(?s)#1  Door \(line 3\).*#2  The lamp"):
        statewalk.load(page)
    statewalk.save_suite(statewalk.generate(f"{page}#Door"), tmp_path / "suite.jsonl")
    assert statewalk.load_suite(tmp_path / "suite.jsonl").model.inputs == ("pull",)


@needs_corpus
@pytest.mark.parametrize(
    ("name", "arrows"),
    [
        ("scxml/atthom__state_machine.scxml", 7),
        ("scxml/jp-embedded__microwave-02-cplusplus.scxml", 8),
        ("scxml/rprtr258__statemachine.scxml", 9),
        ("xstate/Francesco-Bovi__xstate_histo.json", 5),
        ("xstate/eejai42__machine.json", 11),
        ("xstate/eejai42__2machine.json", 13),
        ("plantuml/craftone__state.puml", 7),
        ("plantuml/eagle-head__finite-state-machine.plantuml", 10),
        ("plantuml/olivier4429__state.puml", 9),
        ("mermaid/ahadu777__state-machines.md#Ticket", 10),
    ],
)
def test_real_charts(name, arrows):
    model = statewalk.load(CORPUS / "charts" / name)
    assert model.transition_count == arrows and statewalk.generate(model)
