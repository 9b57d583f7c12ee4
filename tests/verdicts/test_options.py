"""Every option is honoured or refused, and a call that makes no test does not succeed."""

import inspect
from pathlib import Path

import click
import pytest

import statewalk
from tests.cli.test_contract import COMMANDS
from tests.support import EXAMPLES

pytest_plugins = ["pytester"]

CASES = Path(__file__).parent / "cases"
SHOP, NOTHING = CASES / "shop.json", CASES / "nothing_reachable.json"
ATM = EXAMPLES / "models/atm.yaml"
SHOP_EDGES = {
    "e_start": (None, "v_home"),
    "e_find": ("v_home", "v_list"),
    "e_home": ("v_list", "v_home"),
    "e_pick": ("v_list", "v_item"),
    "e_back": ("v_item", "v_list"),
    "e_buy": ("v_item", "v_paid"),
    "e_again": ("v_paid", "v_home"),
    "e_logout": ("v_home", "v_out"),
    "e_login": ("v_out", "v_home"),
}


def vertices(test):
    sources, targets = zip(*map(SHOP_EDGES.get, test.inputs), strict=True)
    assert sources == (None, *targets[:-1])
    return targets


@pytest.fixture(params=["command", "library"])
def shop_tests(request, cli, tmp_path):
    def generated(flags, **options):
        if request.param == "library":
            return list(statewalk.generate(SHOP, **options))
        assert cli("generate", SHOP, *flags.split(), "-o", tmp_path / "s.jsonl").exit_code == 0
        return list(statewalk.load_suite(tmp_path / "s.jsonl", SHOP))

    return generated


def test_every_target_is_reached(shop_tests):
    (test,) = shop_tests("--to v_out --to v_paid", to=["v_out", "v_paid"])
    assert {"v_out", "v_paid"} <= set(vertices(test)) and len(test.inputs) == 6


def test_a_tour_ends_at_the_target(shop_tests):
    (test,) = shop_tests("--method tour --to v_out", method="tour", to="v_out")
    assert set(test.inputs) == set(SHOP_EDGES) and vertices(test)[-1] == "v_out"


def test_a_diagram_gives_as_many_walks_as_asked(shop_tests):
    tests = shop_tests("--tests 3", tests=3)
    assert len(set(map(vertices, tests))) == len(tests) == 3
    assert set(tests[0].inputs) == set(SHOP_EDGES)


def test_random_walks_keep_to_the_guards():
    suite = statewalk.generate(diagram := EXAMPLES / "graphwalker/shop.json", tests=20)
    assert len(suite) == 20 and statewalk.score(diagram, suite).suites[0].steps == suite.steps


def test_a_suite_with_data_ends_at_the_target():
    suite = statewalk.generate(ATM, method="tour", to="locked")
    assert suite.details["covered"] == statewalk.generate(ATM).details["covered"]
    assert suite.model.digest == statewalk.load(ATM).digest
    assert {test.inputs[-1] for test in suite} == {"pin"}  # only a wrong PIN leads there


def test_repeated_goals_add_up(cli_json):
    repeated = cli_json("generate", ATM, "--cover", "states", "--cover", "pairs")
    assert repeated == cli_json("generate", ATM, "--cover", "states,pairs")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "tour", "to": "busy"}, "covers busy --jam--> stuck and then ends"),
        ({"method": "tour", "to": ["idle", "busy"]}, "the one state"),
        ({"to": ["busy", "island"]}, "reaches island"),
        ({"method": "tour", "cover": "pairs"}, "--cover does not go with --method tour"),
        ({"method": "mbfs", "reset_cost": 5}, "--reset-cost does not go"),
        ({"method": "sample", "reset_cost": 5}, "--reset-cost does not go"),
        ({"extra_state": 1}, "Did you mean 'extra_states'"),
    ],
)
def test_what_generate_cannot_honour_it_refuses(options, cause):
    job = statewalk.ModelBuilder("job", initial="idle").state("island")
    job = job.transition("idle", "start", "busy").transition("busy", "stop", "idle")
    with pytest.raises(statewalk.StatewalkError, match=cause):
        statewalk.generate(job.transition("busy", "jam", "stuck").build(), **options)


def test_help_lists_the_options_of_generate():
    flags = {each.name for each in COMMANDS["generate"].params}
    keywords = set(inspect.signature(statewalk.generate).parameters)
    assert flags - keywords == {"files", "output", "file_format", "as_json"}


def test_no_flag_drops_a_value_when_it_is_given_twice(cli):
    for name, command in COMMANDS.items():
        for flag in command.params:
            if isinstance(flag, click.Option) and not (flag.multiple or flag.is_flag):
                more = ["3"] * (flag.nargs - 1)
                result = cli(*name.split(), flag.opts[0], "1", *more, f"{flag.opts[-1]}=2", *more)
                assert result.exit_code == 2 and f"{flag.opts[-1]} is given 2 " in result.stderr


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("run m.yaml --adapter-arg a=1 --adapter-arg a=2", "'a' is given two values"),
        ("generate m.yaml --wire a=b --wire a=c", "'a' is given two values"),
        ("usage fit --column case=a --column case=b", "'case' is given two values"),
        ("masking m.yaml --length 2 --weight a=1 --weight a=2", "'a' is given two values"),
        ("generate m.yaml --format graphwalker", "--format goes only with -o"),
        ("masking MODEL --length 2 --correlation spearman", "--correlation goes only with"),
        ("masking m.yaml --length 2 --best-alpha --curve", "--curve does not go"),
        ("masking --length 2 --shape 25,5,5,5,5 --start a", "--start does not go"),
        ("score s.txt --frequencies f.csv --survivors 3", "--survivors does not go"),
        ("mutants k.csv --method swarm --cap 0.5", "--cap does not go"),
        ("mutants k.csv --bound 0", "--bound goes only with"),
        ("mutants k.csv --tests-per-agent 2", "--tests-per-agent goes only with"),
        ("mutants k.csv --jobs 2", "--jobs goes only with"),
        ("products sample f.uvl --measure s.csv --costs c.csv", "--costs does not go"),
        ("usage fit m.yaml --smoothing 2", "--smoothing goes only with --log"),
        ("usage reliability MODEL r.jsonl --dates dmy", "--dates goes only with --observed"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(cli, call, cause):
    door = EXAMPLES / "budget/door.yaml"
    result = cli(*(door if word == "MODEL" else word for word in call.split()))
    assert result.exit_code == 2 and cause in result.stderr


def test_generate_fails_without_tests_and_says_why(cli, tmp_path):
    result = cli("generate", NOTHING, "-o", tmp_path / "s.jsonl")
    assert result.exit_code != 0 and "known == true" in result.stderr
    assert not (tmp_path / "s.jsonl").exists()
    assert cli("generate", ATM, "--to", "balance < 0", "--json").exit_code == 1


def test_run_says_why_there_are_no_tests(cli, pytester):
    result = cli("run", NOTHING, "--command", "true")
    assert result.exit_code == 2 and "known" in result.stderr
    for anyway in False, True:
        with pytest.raises(statewalk.StatewalkError, match="known == true"):
            statewalk.run(NOTHING, object, ignore_model_errors=anyway)
    pytester.makepyfile(f"""
        import pytest

        @pytest.mark.statewalk({str(NOTHING)!r})
        def test_safe(walk): ...
        """)
    result = pytester.runpytest_subprocess()
    assert result.ret != 0 and "known == true" in result.stdout.str()


def test_markers_take_the_same_options_and_none_is_dropped(pytester):
    pytester.makepyfile(f"""
        import pytest

        @pytest.mark.statewalk({str(SHOP)!r}, to="v_out")
        @pytest.mark.statewalk({str(SHOP)!r}, to="v_paid")
        def test_shop(walk): ...
        """)
    pytester.runpytest_subprocess("--co").stdout.fnmatch_lines(["*more than one statewalk marker*"])
    pytester.makepyfile(f"""
        import pytest

        @pytest.mark.statewalk({str(SHOP)!r}, tests=3)
        def test_shop(walk): ...
        """)
    pytester.runpytest_subprocess("--co").stdout.fnmatch_lines(["*3 tests collected*"])
