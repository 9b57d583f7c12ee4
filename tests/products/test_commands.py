import os
import subprocess
import sys

import pytest

import statewalk
from tests.support import EXAMPLES

COFFEE = EXAMPLES / "coffee"
FEATURES, BEHAVIOUR = COFFEE / "features.uvl", COFFEE / "behaviour.yaml"


def test_check(cli, cli_json):
    result = cli_json("products", "check", FEATURES)
    assert (result["features"], result["products"], result["dead"]) == (8, 18, [])
    wrong = cli("products", "check", FEATURES, "--product", "CoffeeMachine,Payment,Card,Refund")
    assert wrong.exit_code == 1
    assert "Card => !Refund (line 16)" in wrong.stdout


def test_likeliest(cli, cli_json):
    result = cli_json("products", "likeliest", FEATURES, "--top", 2)
    assert result["features"] == ["CoffeeMachine", "Payment", "Coins", "Tea", "Refund"]
    assert result["probability"] == pytest.approx(0.7 * 0.6 * 0.6 * 0.7 * 0.8)
    assert (result["optimal"], len(result["products"])) == (True, 2)
    assert "(not proved)" in cli("products", "likeliest", FEATURES, "--method", "ants").stdout


def test_cheapest(cli, cli_json):
    result = cli_json("products", "cheapest", FEATURES, "--with", "Cappuccino", "--with", "Card")
    assert (result["cost"], result["optimal"]) == (90, True)
    assert "costs 20 (proved)" in cli("products", "cheapest", FEATURES).stdout


def test_sample_and_measure(cli, cli_json, tmp_path):
    made = cli_json("products", "sample", FEATURES, "-o", tmp_path / "s.csv")
    header, *rows = (tmp_path / "s.csv").read_text().splitlines()
    assert (len(rows), made["coverage"]) == (made["rows"], 1)
    assert made["lower_bound"] == len(made["exclusive"]) == 5
    assert "(proved), so this is the fewest" in cli("products", "sample", FEATURES).stdout
    (tmp_path / "s.csv").write_text("\n".join([header, rows[0], "0,0,0,0,0,0,0,0"]))
    measured = cli("products", "sample", FEATURES, "--measure", tmp_path / "s.csv")
    assert measured.exit_code == 1
    assert "1 valid product covers 28 of 80 valid pairs (35%)" in measured.stdout
    assert "Covering all takes at least 5 products (proved).\n" in measured.stdout
    assert "line 3 breaks:\n  CoffeeMachine is the root" in measured.stdout


def test_a_sample_never_overwrites_its_model(cli, write):
    model = write("m.uvl", FEATURES.read_text())
    assert cli("products", "sample", model, "-o", model).exit_code == 2
    assert model.read_text() == FEATURES.read_text()


def test_a_model_at_the_nesting_limit_works(cli_json, write):
    lines = ["features", " F0"]
    for level in range(1, 100):
        indent = " " * 2 * level
        lines += [f"{indent}optional", *(f"{indent} {name}{level}" for name in "ABF")]
    model = write("m.uvl", "\n".join([*lines, "constraints", "!" * 98 + "A1 => B1"]))
    assert cli_json("products", "check", model)["products"] > 3**99
    assert cli_json("products", "likeliest", model)["optimal"]
    assert cli_json("products", "cheapest", model, "--with", "F99")["optimal"]


def test_a_feature_name_stays_text_in_a_spreadsheet(cli, cli_json, write, tmp_path):
    model = write("m.uvl", 'features\n "=1+1"\n  optional\n   "a,b"')
    cli("products", "sample", model, "-o", tmp_path / "s.csv")
    assert (tmp_path / "s.csv").read_text().startswith('\'=1+1,"a,b"\n')
    assert cli_json("products", "sample", model, "--measure", tmp_path / "s.csv")["coverage"] == 1


@pytest.mark.parametrize(
    ("more", "args", "expected"),
    [
        ("", ["cheapest", "--with", "Capucino"], ["no feature 'Capucino'", "mean 'Cappuccino'"]),
        ("!Milk", ["cheapest", "--with", "Cappuccino"], ["is dead", "Cappuccino => Milk", "!Milk"]),
        ("", ["cheapest", "--with", "Card", "--with", "Refund"], ["no product has 'Card' and"]),
        ("", ["cheapest", "--cost-attribute", "cots"], ["Did you mean 'cost'"]),
        *(
            ("Card & Refund", [c], ["no product", "line 16"])
            for c in ("likeliest", "sample", "cheapest")
        ),
    ],
)
def test_errors_name_the_cause(cli, write, more, args, expected):
    result = cli("products", *args, write("m.uvl", f"{FEATURES.read_text()}    {more}"))
    assert result.exit_code == 2
    assert all(words in result.stderr for words in expected), result.stderr


def test_an_unsatisfiable_model_is_a_finding(cli_json, write):
    model = write("m.uvl", f"{FEATURES.read_text()}    Card & Refund")
    result = cli_json("products", "check", model, status=1)
    assert (result["satisfiable"], [each["line"] for each in result["conflict"]]) == (
        False,
        [16, 17],
    )


def test_generate_and_run_for_one_product(cli, cli_json):
    result = cli_json("generate", BEHAVIOUR, "--product", "Card,Tea")
    assert set(result["covered"]) == {"tap", "coffee", "tea", "no_refund"}
    run = (
        "run",
        BEHAVIOUR,
        "--product",
        "Card,Tea",
        "--adapter",
        f"{COFFEE}/machine.py:CoffeeMachine",
    )
    assert cli(*run, "--adapter-arg", "features=Card,Tea").exit_code == 0
    assert cli(*run, "--adapter-arg", "features=Card").exit_code == 1


def test_ways_to_name_a_product(write):
    sample = write(
        "s.csv", "Root,Coins,Card,Tea,Milk,Cappuccino,Refund\n1,1,0,0,0,0,0\n1,0,1,1,0,0,0"
    )
    flags = dict.fromkeys(statewalk.load(BEHAVIOUR).features, False) | {"Card": True, "Tea": True}
    ways = [
        "Tea, Card",
        {"Card", "Tea"},
        flags,
        f"{sample}:2",
        write("p.config", "Root\nCard\nTea"),
    ]
    assert len({statewalk.for_product(BEHAVIOUR, way).digest for way in ways}) == 1
    for wrong, message in [
        ("Crad", "Did you mean 'Card'"),
        (f"{sample}:3", "one of the sample's 2 products"),
        (write("t.csv", "Coins,Card\n1,0"), "reads the feature 'Cappuccino'"),
    ]:
        with pytest.raises(statewalk.OptionError, match=message):
            statewalk.for_product(BEHAVIOUR, wrong)


def test_the_example_runs_under_pytest_and_its_sample_is_complete():
    assert statewalk.measure_sample(FEATURES, COFFEE / "sample.csv").coverage == 1
    command = [sys.executable, "-m", "pytest", "-v", "-c", os.devnull, "-p", "no:cacheprovider"]
    done = subprocess.run(command, cwd=COFFEE, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "test_only_some_machines_take_coins[product5] PASSED" in done.stdout
    assert "test_each_product_conforms[product5-" in done.stdout


def test_wanted_features_may_be_written_with_commas(cli_json):
    result = cli_json("products", "cheapest", FEATURES, "--with", "Tea, Milk")
    assert {"Tea", "Milk"} <= set(result["features"])


def test_a_check_with_a_finding_is_false():
    assert statewalk.check_products(FEATURES)
    assert not statewalk.check_products(FEATURES, product="Tea")
