"""What the system chooses is judged by the real values, and counted once replies reveal it."""

import json
from pathlib import Path

import pytest

import statewalk
from statewalk import ModelBuilder

pytest_plugins = ["pytester"]
CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize("flags", [[], ["--online"]])
def test_user_1_may_have_order_1(cli, flags):
    call = "run", CASES / "ids.yaml", "--adapter", f"{CASES}/ids.py:Shop", "--min-coverage", 100
    assert cli(*call, *flags).exit_code == 0


def test_user_1_may_have_order_1_in_a_stored_suite_and_its_report(tmp_path):
    statewalk.save_suite(statewalk.generate(CASES / "ids.yaml"), stored := tmp_path / "s.jsonl")
    page = tmp_path / "page.html"
    assert statewalk.run(stored, f"{CASES}/ids.py:Shop", html=page).guaranteed
    assert "3 of 3" in page.read_text() and "is left out" not in page.read_text()


def test_user_1_may_have_order_1_under_pytest(pytester):
    pytester.makepyfile(
        f"import pytest\n@pytest.mark.statewalk({str(CASES / 'ids.yaml')!r})\n"
        f"def test(walk): walk.run({f'{CASES}/ids.py:Shop'!r})"
    )
    pytester.runpytest().assert_outcomes(passed=2)


def renewing():
    builder = ModelBuilder(initial="new").variable("token", 0).variable("old", 0)
    builder.input("use", parameters={"key": int})
    builder.transition("new", "login", "in", output="ok(?token)")
    builder.transition("in", "renew", "again", do="old = token", output="ok(?token)")
    builder.transition("again", "use", "again", when="key == token", output="yes")
    builder.transition("again", "use", "again", when="key == old and key != token", output="stale")
    return builder.build()


class Tokens:
    def __init__(self, second, confused=False):
        self.second, self.confused = second, confused

    def reset(self):
        pass

    def login(self):
        return "ok", 1

    def renew(self):
        return "ok", self.second

    def use(self, key):
        return "yes" if key == self.second and not (self.confused and key == 1) else "stale"


@pytest.mark.parametrize("options", [{}, {"online": True, "steps": 50}])
def test_a_repeated_value_is_judged_as_the_value_that_it_is(options):
    assert statewalk.run(renewing(), Tokens(second=2), **options)
    assert statewalk.run(renewing(), Tokens(second=1), **options)
    assert not statewalk.run(renewing(), Tokens(second=1, confused=True), **options)


def test_a_choice_counts_as_covered_once_a_later_reply_reveals_it(cli):
    call = "run", CASES / "may.yaml", "--adapter", f"{CASES}/may.py:Keeps", "--online"
    result = cli(*call, "--min-coverage", 50, "--json")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["covered"] == ["keep", "r0", "r1"]


def test_the_library_counts_that_choice_too():
    keeps = f"{CASES}/may.py:Keeps"
    result = statewalk.run(CASES / "may.yaml", keeps, online=True, steps=50, min_coverage=50)
    assert result.ok and result.coverage == 75


@pytest.mark.parametrize("field", ["_", "?n"])
def test_a_value_that_a_faulty_system_may_choose_proves_no_equivalence(write, field):
    """With a wrong target, `read` gives any value where 5 is due."""
    model = write(
        "m.yaml",
        f"""
        initial: a
        variables: {{n: int}}
        transitions:
          - {{id: fix, from: a, input: fix, to: fixed, output: ok}}
          - {{id: free, from: a, input: free, to: free, output: ok}}
          - {{from: fixed, input: read, to: a, output: value(5)}}
          - {{from: free, input: read, to: a, output: "value({field})"}}
        """,
    )
    faults = statewalk.score(model, statewalk.generate(model), survivors=99).suites[0].faults
    undecided = [each.transition for each in faults.survivors if "undecided" in each.description]
    assert undecided == ["fix"]
