"""The page in headless browsers, with the network off.

Tests marked `in_both` run in Firefox too. With STATEWALK_TEST_BROWSER=firefox, all do.
"""

import os
import re
import shlex
import shutil
import signal
from functools import cache
from importlib.metadata import version

import pytest
from packaging.version import Version

import statewalk
from statewalk.model.times import DUE, waiting
from tests.random_machines import random_machine
from tests.report.support import AWKWARD, FAULTY, SQLITE, Echo, awkward_model, suite_of
from tests.support import EXAMPLES

PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
# Playwright itself turns off updates and telemetry. With no names resolved, nothing else goes out.
CHROMIUM_FLAGS = ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ^NOTFOUND"]
FIREFOX_PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0}

in_both = pytest.mark.parametrize("browser", PROGRAMS, indirect=True)


@pytest.fixture(scope="module")
def launched():
    api = pytest.importorskip("playwright.sync_api")

    @cache
    def launch(name):
        if not (program := next(filter(None, map(shutil.which, PROGRAMS[name])), None)):
            pytest.skip(f"there is no {name} on PATH")
        if name == "chromium":
            return playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        if Version(version("playwright")) >= Version("1.65"):
            pytest.skip("this playwright cannot drive Firefox: install the test extra")
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=program, firefox_user_prefs=FIREFOX_PREFERENCES
        )

    with api.sync_playwright() as playwright:
        yield launch


@pytest.fixture
def browser(request, launched):
    return launched(getattr(request, "param", os.environ.get("STATEWALK_TEST_BROWSER", "chromium")))


@pytest.fixture
def visit(browser):
    """Open a report. It must raise no error, and ask for nothing but itself."""
    context, troubles = browser.new_context(offline=True), []

    def opened(path, width=1280, height=800):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: troubles.append(message))
        page.on("request", lambda asked: asked.url == path.as_uri() or troubles.append(asked))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    context.close()
    assert troubles == []


@pytest.fixture(scope="module")
def failing(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    return path, statewalk.run(SQLITE, FAULTY, html=path).failures[0]


@in_both
def test_a_failure_is_stepped_through_on_the_graph(visit, failing):
    path, fault = failing
    page = visit(path)
    here = page.locator("#whole [data-mark=here] .name")
    assert here.text_content() == fault.states[-1]
    assert fault.inputs[-1] in page.text_content("#whole tspan[data-tone=failed]")
    assert "commit" in page.text_content("#whole tspan[data-tone=suspect]")
    page.click(".steps tbody tr")
    for state, symbol in zip(fault.states[:-1], fault.inputs, strict=False):
        assert here.text_content() == state
        assert symbol in page.text_content("#whole tspan[data-tone=now]")
        page.keyboard.press("ArrowRight")
    page.click(".back")
    assert page.text_content("output") == f"Step {len(fault.inputs) - 1} of {len(fault.inputs)}"

    page.click("#colours [value=coverage]")
    assert page.locator("#whole .arrow[data-tone=covered]").count() > 10
    assert here.count() == 0


def test_a_transition_that_only_failing_tests_take_is_set_apart(visit, tmp_path):
    suite, path = tmp_path / "tests.txt", tmp_path / "report.html"
    suite.write_text("begin savepoint insert\nbegin savepoint insert commit insert\ninsert insert")
    statewalk.run(suite, FAULTY, model=SQLITE, html=path)
    page = visit(path)
    page.click("#colours [value=coverage]")
    page.click("#legend [data-tone=tainted]")
    assert "nested+row → stored: commit" in page.text_content("#detail")


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # Firefox emulates no theme
def test_dark(visit, failing):
    page = visit(failing[0])
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light


def test_narrow(visit, failing):
    page = visit(failing[0], 360, 700)
    for view in "near", "whole":
        page.click(f"#views [value={view}]")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


@in_both
def test_names_stay_text(visit, tmp_path):
    path, system = tmp_path / "report.html", Echo(**{AWKWARD[-1]: AWKWARD[1]})
    statewalk.run(awkward_model(), system, method="tour", html=path)
    page = visit(path)
    assert page.title().startswith(AWKWARD[0])
    assert page.locator(".steps td:nth-child(2)").all_text_contents() == AWKWARD
    assert page.locator("#requirements td:first-child").all_text_contents() == AWKWARD
    page.click("#requirements .test")
    assert AWKWARD[-1] in page.text_content("#witness summary")
    page.fill("#find", "<img")
    page.keyboard.press("Enter")
    assert page.text_content(".centre h3") == AWKWARD[1]
    assert page.evaluate("[window.ran, document.scripts.length, document.images.length]") == [
        None,
        2,
        0,
    ]


def test_a_dense_model_opens_on_one_state(visit, tmp_path):
    machine, path = random_machine(20, 15, 3, seed=1), tmp_path / "report.html"
    statewalk.write_report(machine, output=path, suite=statewalk.generate(machine, method="tour"))
    page = visit(path)
    assert page.is_visible("#near .centre")
    page.click("#views [value=whole]")
    page.click("#fit")
    assert page.locator("#whole .state").count() == 20
    assert page.eval_on_selector("#whole", "pane => pane.scrollWidth === pane.clientWidth")


def test_a_large_model_is_browsed_a_state_at_a_time(visit, tmp_path):
    machine, path = random_machine(3_000, 4, 3, seed=1), tmp_path / "report.html"
    statewalk.write_report(machine, output=path)
    assert path.stat().st_size < 200_000
    page = visit(path)
    page.fill("#find", "s2999")
    page.keyboard.press("Enter")
    neighbours = page.locator(".after .neighbour").all_text_contents()
    assert set(neighbours) == {f"s{state}" for state in machine.table.target[2999]}
    page.click(".after .neighbour")
    assert page.text_content(".centre h3") == neighbours[0]
    assert "s2999" in page.locator(".before .neighbour").all_text_contents()


@pytest.mark.parametrize("flags", [[], ["--online", "--steps", "3000"]])
def test_the_terminals_replay_command_is_copied(visit, cli, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "report.html"
    done = cli("run", SQLITE, "--adapter", FAULTY, "--html", path, "-o", "run.jsonl", *flags)
    page = visit(path)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click(".copy")
    page.wait_for_selector("text=Copied")
    command = page.evaluate("navigator.clipboard.readText()")
    assert f"Replay: {command}\n" in done.stdout
    assert cli(*shlex.split(command)[1:]).exit_code == 1

    statewalk.write_report(SQLITE, "run.jsonl", output=path)
    assert ("--only" in visit(path).text_content(".outcome")) == (not flags)


@pytest.mark.parametrize(
    "argument",
    [
        "password=a hunter2",
        "url=db://me:hunter2@db",
        "url=x?apiKey=hunter2",
        "url=x --token hunter2",
    ],
)
def test_the_page_holds_no_password_of_the_call(cli, write, tmp_path, argument):
    source = "class A:\n def __init__(s, **given): pass\n def step(s, name, /): return 0"
    path, adapter = tmp_path / "report.html", f"{write('mute.py', source)}:A"
    done = cli("run", SQLITE, "--adapter", adapter, "--adapter-arg", argument, "--html", path)
    assert "hunter2" in done.stdout and "hunter2" not in path.read_text(encoding="utf-8")
    assert "--adapter-arg" in path.read_text(encoding="utf-8")


def test_a_failure_has_the_terminals_hint(visit, tmp_path):
    path = tmp_path / "report.html"
    result = statewalk.run(SQLITE, Echo(begin=None), html=path)
    hint = str(result).partition("Hint: ")[2].splitlines()[0]
    assert hint in visit(path).text_content("#tests")


def test_known_failures_are_listed_with_their_reasons(visit, tmp_path):
    path, known, results = (tmp_path / name for name in ("report.html", "known.csv", "run.jsonl"))
    known.write_text(f"state,input,later,Reason,ticket\nnested+row,commit,yes,{AWKWARD[1]},DB-7\n")
    result = statewalk.run(SQLITE, FAULTY, known_failures=known, results=results, extra_states=1)
    statewalk.write_report(SQLITE, results, output=path)
    page = visit(path)
    assert page.text_content("header.open h1") == "Passed with known failures"
    assert page.locator(".excuse").all_inner_texts() == [f"{AWKWARD[1]}; DB-7 (known.csv:2)"]
    assert f"the shortest of {result.known} " in page.text_content(".trace summary")
    assert f"{result.known} failed as known" in page.text_content("header.open")
    assert page.is_visible(".steps .wrong")


def test_a_surviving_fault_is_explained_and_marked(visit, tmp_path):
    path = tmp_path / "report.html"
    statewalk.write_report(EXAMPLES / "models" / "atm.yaml", output=path)
    page = visit(path)
    rows = page.locator("#survivors li").all_inner_texts()
    assert not re.search("`|-->", "".join(rows))
    (row,) = (row for row in rows if "(pin_ok) has the guard code >= 4711" in row)
    assert "With the values that the tests use" in row
    assert int(re.search(r"Add the test insert, .*pin\(code=(\d+)\)", row)[1]) > 4711
    page.click("#survivors a")
    assert page.get_attribute("#whole tspan.picked", "data-tone") == "missed"
    assert "would be missed" in page.text_content("#detail")
    assert page.eval_on_selector(".beside", "table => table.scrollHeight === table.clientHeight")


def test_kinds_of_fault_are_explained_beside_the_guarantee(visit, failing):
    page = visit(failing[0])
    assert "transfer faults" in page.text_content(".figures")
    assert "at most 9 states, so it leaves" in page.text_content("tr:has-text('Extra state')")
    assert "Two transitions" in page.text_content("tr:has-text('Double')")
    assert "Squeeziness is" in page.text_content("section:has(h2:text('Masking'))")


def test_a_transition_has_one_count_of_passes(visit, tmp_path):
    path, folder = tmp_path / "report.html", EXAMPLES / "usage"
    suite = statewalk.generate(folder / "cart.yaml", method="usage", tests=1_000)
    assert statewalk.run(suite, f"{folder}/shop.py:FaultyCart", html=path).failed
    page = visit(path)
    rows = page.locator(".beside tr:has([data-show])").all()
    assert rows
    for row in rows:
        row.locator("a").click()
        passes = row.locator("td").nth(2).text_content()
        assert f"passed {passes} time" in page.text_content("#detail")


def test_a_guarantee_in_context_has_no_score_of_the_composed_model(visit, tmp_path):
    path, folder = tmp_path / "report.html", EXAMPLES / "models"
    suite = statewalk.generate(folder / "component.dot", context=folder / "context.dot")
    statewalk.write_report(suite.model, suite=suite, output=path)
    page = visit(path)
    assert "mutation score" not in page.text_content(".figures")
    assert "about the component alone" in page.text_content("#notes")


def in_view(page, selector):
    """Whether it is on the screen, with nothing over it."""
    return page.locator(selector).first.evaluate("""element => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")


def test_the_first_screen_has_the_failure_the_legend_and_the_detail(visit, failing):
    page = visit(failing[0])
    assert all(in_view(page, each) for each in ("tspan[data-tone=failed]", "#legend li", "#detail"))
    page.fill("#find", "nowhere")
    page.keyboard.press("Enter")
    assert page.text_content("#detail") == "No state is called nowhere."
    assert in_view(page, "#detail")


@pytest.mark.parametrize("view", ["whole", "near"])
def test_each_step_is_in_view_on_a_phone(visit, failing, view):
    page = visit(failing[0], 390, 720)
    assert 11 * page.eval_on_selector("#whole svg", "svg => svg.getScreenCTM().a") >= 10
    page.click(f"#views [value={view}]")
    page.click(".steps tbody tr")
    for _ in failing[1].inputs:
        label = f"#{view} :is(tspan, button):is([data-tone=now], [data-tone=failed])"
        assert all(in_view(page, each) for each in (label, ".next", "tr[aria-current]", "#detail"))
        page.click(".next")


def test_the_stepper_keeps_its_place(visit, failing):
    page = visit(failing[0])
    page.click(".steps tbody tr:nth-child(2)")
    page.click("#colours [value=failures]")
    page.click(".next")
    assert page.text_content("output").startswith("Step 3 ")
    page.click("#colours [value=failures]")
    page.keyboard.press("ArrowLeft")
    assert page.text_content("output").startswith("Step 2 ")


def test_the_way_back_from_a_neighbour(visit, tmp_path):
    builder, path = statewalk.ModelBuilder("star", initial="hub"), tmp_path / "report.html"
    for number in range(200):
        builder.transition("hub", f"to{number}", f"s{number}")
        builder.transition(f"s{number}", "home", "hub")
    statewalk.write_report(builder.build(), output=path)
    page = visit(path)
    page.fill("#find", "s150 ")
    page.keyboard.press("Enter")
    page.press(".after .neighbour", "Enter")
    assert page.text_content(".centre:focus h3") == "hubinitial"
    assert "s150" in page.locator(".before .neighbour").all_text_contents()

    rows = page.locator(".after .neighbour").all_text_contents()
    page.press(".after button:text-is('to7')", "Enter")
    assert page.locator(".after .neighbour").all_text_contents() == rows
    assert page.text_content(".picked:focus") == "to7"
    page.press(".after > .more", "Enter")
    assert page.text_content(".neighbour:focus") == "s11"
    page.click(".after .neighbour:text-is('s99')")
    page.go_back()
    assert in_view(page, ".after .neighbour:text-is('s99')")
    page.go_back()
    assert page.text_content(".centre h3") == "s150"
    page.go_forward()
    assert page.text_content(".centre h3") == "hubinitial"
    page.press("#find", "Enter")
    assert page.text_content(".centre h3") == "s150"


def test_a_run_that_ctrl_c_stopped_claims_nothing(visit, tmp_path):
    class Stopped(Echo):
        def step(self, name):
            if name == AWKWARD[-1]:
                signal.raise_signal(signal.SIGINT)
            return name

    path, handler = (
        tmp_path / "report.html",
        signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    with pytest.raises(KeyboardInterrupt):
        statewalk.run(suite_of(awkward_model(), AWKWARD[:2], AWKWARD), Stopped(), html=path)
    signal.signal(signal.SIGINT, handler)
    page = visit(path)
    assert page.text_content("header.open h1") == "Incomplete"
    assert "interrupted" in page.text_content(".verdict")
    assert page.locator("#legend li").all_inner_texts() == ["not covered (6)", "covered (2)"]


def test_shards_show_the_failure_that_one_run_shows(visit, failing, tmp_path):
    path, shards = tmp_path / "report.html", [tmp_path / f"{each}.jsonl" for each in (1, 2)]
    for number, results in enumerate(shards, 1):
        statewalk.run(SQLITE, FAULTY, shard=f"{number}/2", results=results)
    statewalk.write_report(SQLITE, *shards, output=path)
    merged, whole = visit(path), visit(failing[0])
    for part in "h1", ".figures", ".trace summary", ".steps", "#detail":
        assert merged.text_content(part) == whole.text_content(part)


STACK = """\
import statewalk

def top(items):
    return items[-1]  # </code><img src=x>

class Stack:
    def __init__(self):
        self.items = []

    @statewalk.action()
    def push(self):
        if len(self.items) < 2:
            self.items.append(len(self.items))
        if len(self.items) > 2:
            return "never"

    @statewalk.action()
    def peek(self):
        if self.items:
            return top(self.items)

class Queue(Stack):
    password = "hunter2"

    def peek(self):
        return self.items[0] if self.items else None
"""


@in_both
def test_a_class_is_shown_by_its_lines(visit, write, tmp_path):
    def lines(selector):
        return page.eval_on_selector_all(f"#source {selector}", "all => all.map(li => li.value)")

    path, file = tmp_path / "report.html", write("stack.py", STACK)
    suite = suite_of(statewalk.load(f"{file}:Stack"), ["peek", "push"], ["push", "push", "peek"])
    statewalk.run(suite, f"{file}:Queue", html=path)
    assert "hunter2" not in path.read_text(encoding="utf-8")
    page = visit(path, 390, 720)
    assert page.locator("#source code").all_text_contents() == [
        line for number, line in enumerate(STACK.splitlines()[2:20], 3) if number != 5
    ]
    assert lines("[data-tone=failed]") == [4, 18, 19, 20]
    page.click(".back")
    assert lines("[data-tone=now]") == [11, 12, 13, 14]
    assert in_view(page, "#source [value='14'] code")
    page.click("#colours [value=coverage]")
    assert lines(".code[data-tone=covered]") == [12, 13, 14, 19]
    assert lines("[data-tone=untested]") == [11]
    assert "nothing reaches" in page.text_content("#source [value='15']")
    page.click("#legend [data-tone=untested]")
    assert lines(".picked") == [11, 12, 14]
    assert page.text_content("#detail code") == "push (stack.py:12,14) gives None"
    assert not page.is_visible("#find")


PLAYER = """\
states:
  asleep:
  <b>awake:
    type: parallel
    states: {deck: {states: [stopped, playing]}, lid: {states: [shut, open]}}
transitions:
  - {from: asleep, input: power, to: <b>awake}
  - {from: <b>awake, input: power, to: asleep}
  - {from: <b>awake, input: eject, to: open}
  - {from: stopped, input: play, to: playing, output: music}
  - {from: shut, input: lift, to: open}
"""


@in_both
def test_a_statechart_is_shown_with_its_nesting(visit, write, tmp_path):
    def holds(outer, inner):
        (x, y, width, height), (left, top, wide, high) = boxes[outer], boxes[inner]
        return x < left < left + wide < x + width and y < top < top + high < y + height

    path, model = tmp_path / "report.html", statewalk.load(write("player.yaml", PLAYER))
    suite = suite_of(model, ["power", "lift", "play"])
    statewalk.run(suite, Echo(), html=path, max_reruns=0)
    page = visit(path)
    boxes = dict(
        page.eval_on_selector_all(
            "#whole .state:not(:has(.faint))",
            """all => all.map(each => {
                const { x, y, width, height } = each.querySelector("rect").getBBox();
                return [each.querySelector("title").textContent, [x, y, width, height]];
            })""",
        )
    )
    assert {outer: {each for each in boxes if holds(outer, each)} for outer in boxes} == {
        "<b>awake": {"deck", "stopped", "playing", "lid", "shut", "open"},
        "deck": {"stopped", "playing"},
        "lid": {"shut", "open"},
    } | {leaf: set() for leaf in ("asleep", "stopped", "playing", "shut", "open")}
    active = page.locator("#whole [data-mark=here] .name").all_text_contents()
    assert set(active) == {"<b>awake", "stopped", "open"}
    page.click("#views [value=near]")
    assert page.text_content(".centre small") == "in <b>awake, deck"


SESSION = """\
initial: down
transitions:
  - {from: down, input: connect, to: up}
  - {from: up, input: ping, to: up}
  - {from: up, after: 2s..3s, to: down, output: <i>will}
"""


class Session:
    """It never restarts its timer."""

    def __init__(self, lasts):
        self.lasts = lasts

    def reset(self):
        self.now = 0

    def step(self, name):
        pass

    def advance(self, seconds):
        self.now += seconds

    def receive(self, timeout):
        if self.now > self.lasts - 1e-6:
            self.now = -1e9
            return "<i>will"
        return None


@pytest.mark.parametrize(
    ("browser", "lasts", "failing_row"),
    [
        ("chromium", 2.5, ["", "<i>will", "2.5 s"]),
        ("firefox", 6, ["", "<i>will", "6 s"]),
        ("chromium", 99, ["4", "wait", "1.5 to 13.5 s"]),
    ],
    indirect=["browser"],
)
def test_a_timed_failure_is_shown_on_a_time_line(visit, write, tmp_path, lasts, failing_row):
    path, results = tmp_path / "report.html", tmp_path / "run.jsonl"
    model = statewalk.load(write("session.yaml", SESSION))
    suite = suite_of(model, ["connect", waiting(1_500), "ping", DUE])
    statewalk.run(suite, Session(lasts), results=results, max_reruns=0)
    statewalk.write_report(model, results, output=path)
    page = visit(path)
    rows = page.locator(".mark > :not(.track)").all_text_contents()
    assert rows[:15] == [
        *("1", "connect", "0 s"),
        *("", "(after 2s..3s) / <i>will", "until 1.5 s"),
        *("2", "wait", "0 to 1.5 s"),
        *("3", "ping", "1.5 s"),
        *("", "(after 2s..3s) / <i>will", "due 3.5 to 4.5 s"),
    ]
    assert page.locator(".mark.wrong > :not(.track)").all_text_contents() == failing_row
    start, window, moment = (
        page.locator(each).first.bounding_box()
        for each in ("i.wait", ".window:not(.cut)", ".moment")
    )
    second = start["width"] / 1.5
    assert (window["x"] - start["x"]) / second == pytest.approx(3.5, abs=0.1)
    assert (moment["x"] - start["x"]) / second == pytest.approx(min(lasts, 13.5), abs=0.1)
    page.click(".mark:has-text('ping')")
    assert page.text_content("output") == "Step 3 of 4"
    page.click("#colours [value=coverage]")
    assert page.is_visible("#whole svg")
    assert not page.is_visible("#views [value=times]")
