import pytest

import statewalk
from tests.random_machines import random_machine
from tests.support import EXAMPLES

DOOR = EXAMPLES / "budget" / "door.yaml"
COMPONENT = EXAMPLES / "models" / "component.dot"


def test_each_trial_scores_the_suite_that_generate_gives():
    def most_pushes(tests):
        return sum(test.inputs.count("push") for test in tests)

    models = [DOOR, random_machine(6, 2, 2, seed=1)]
    compared = statewalk.compare_measures(models, "greedy", most_pushes, budget=8, seeds=2, seed=3)
    greedy, own = compared.measures
    for found, options in (greedy, {}), (own, {"fitness": most_pushes}):
        suites = [
            (m, statewalk.generate(m, budget=8, seed=s, **options)) for m in models for s in (3, 4)
        ]
        scores = [statewalk.score(*each).suites[0].mutation_score for each in suites]
        assert list(found.scores) == scores
        assert found.mutation_score == pytest.approx(sum(scores) / 4)
    assert greedy.wins == sum(map(float.__gt__, greedy.scores, own.scores)) / 4 > 0
    assert own.name == "most_pushes"


def test_a_tie_is_won_by_neither(cli):
    shown = cli(
        "score", DOOR, COMPONENT, "--compare", "random", "RANDOM", "--budget", 9, "--seeds", 3
    )
    assert shown.stdout.startswith("6 trials, 6 tied.")
    assert [line.split()[1] for line in shown.stdout.splitlines()[2:]] == ["0.0%", "0.0%"]


def test_a_complete_suite_that_fits_catches_every_fault(cli_json):
    first, _ = cli_json("score", DOOR, "--compare", "greedy", "random", "--budget", 99)["measures"]
    assert (first["name"], first["scores"]) == ("greedy", [1])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--compare bmi random", "needs a budget"),
        ("--compare bmy random --budget 9", "unknown fitness 'bmy'"),
        ("--compare bmi random --budget 9 --certify", "--certify does not go with --compare"),
        ("--budget 9", "--budget goes only with --compare"),
        ("--seeds 2", "--seeds goes only with --compare"),
    ],
)
def test_wrong_options_are_refused(cli, flags, message):
    result = cli("score", DOOR, *flags.split())
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(("models", "seeds"), [([], 1), (DOOR, 0)])
def test_there_must_be_a_trial(models, seeds):
    with pytest.raises(statewalk.OptionError, match="at least one model and one seed"):
        statewalk.compare_measures(models, "bmi", "random", budget=9, seeds=seeds)
