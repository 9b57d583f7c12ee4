"""The backward search by itself, held against every configuration with every argument."""

from itertools import product
from math import inf
from pathlib import Path
from random import Random

import pytest

import benchmarks
import statewalk
from benchmarks.data_models import random_data_model
from statewalk.algorithms.smt import Answer
from statewalk.covering.backwards.boxes import Boxes
from statewalk.covering.backwards.forward_set import ForwardSet
from statewalk.covering.backwards.quantities import GlobalInvariant
from statewalk.covering.backwards.search import BALANCED, search_back
from statewalk.covering.goals import covering_task, target_task
from statewalk.covering.graph import SlicedGraph
from statewalk.covering.survey import Survey
from statewalk.model.effects import Variable
from statewalk.model.expressions.domains import domain_of
from statewalk.model.expressions.evaluate import defined, evaluator
from statewalk.model.expressions.parse import parse_expression
from statewalk.model.expressions.tree import TRUE, all_of
from statewalk.semantics.data.slicing import SymbolicTransition, TransitionSystem
from tests.data_models.reference import BruteForce, small_model
from tests.data_models.test_expressions import DOMAINS, SCOPE, SLOTS, random_text

LINEAR = [
    "m + 2",
    "3 * m - 2 * n",
    "n - m",
    "min(m, 2)",
    "abs(n)",
    "(m + 1) % 3",
    "(n % 4 - 1) % 2",
]


def within(boxes, box, row):
    values = ((evaluator(boxes.quantities[n].value, SLOTS)(row), span) for n, span in box.items())
    return all(low <= value <= high for value, (low, high) in values)


@pytest.mark.parametrize("plain", [True, False])
def test_boxes_hold_all_that_leads_to_a_condition_and_for_plain_ones_no_more(plain):
    random = Random(3)

    def text(kind):
        if not plain:
            return random_text(random, kind, 2)
        if kind == "I":
            return random.choice(LINEAR[:5])
        tests = (f"{random.choice(LINEAR)} {sign} {random.randint(-1, 2)}" for sign in ("<", "!="))
        return random.choice([" and ", " or "]).join([*tests, random.choice(["flag", "s == 'a'"])])

    variables = {name: Variable(domain, domain.simplest) for name, domain in DOMAINS.items()}
    for _ in range(60):
        guard, wanted, update = (SCOPE.resolved(parse_expression(text(kind))) for kind in "BBI")
        guard, wanted = (
            all_of([defined(guard), guard, defined(update)]),
            all_of([defined(wanted), wanted]),
        )
        transitions = [
            SymbolicTransition(0, 0, {}, guard, {"m": update}),
            SymbolicTransition(0, 0, {}, wanted, {}),
        ]
        system = TransitionSystem(0, frozenset(), variables, transitions, [frozenset(variables)])
        boxes = Boxes(system, GlobalInvariant(dict.fromkeys("mn", (-inf, inf)), {}))
        found = [each for box in boxes.enabling(1, TRUE) for each in boxes.before(0, box)]
        enabled, met, after = (evaluator(each, SLOTS) for each in (guard, wanted, update))
        for _ in range(12):
            row = (*random.choices(range(-4, 5), k=2), random.random() < 0.5, random.choice("ab"))
            leads = enabled(row) and met((after(row), *row[1:]))
            inside = any(within(boxes, box, row) for box in found)
            assert inside == leads if plain else inside >= leads


def test_arguments_are_projected_away():
    variables = {"m": Variable(domain_of("int"), 0)}
    for domain in map(domain_of, ["0..3", "0..99", [1, 5]]):
        guard = SCOPE.resolved(parse_expression("n != 1 and 2 < m + n <= 4"))
        system = TransitionSystem(
            0, frozenset(), variables, [SymbolicTransition(0, 0, {"n": domain}, guard, {})], []
        )
        boxes = Boxes(system, GlobalInvariant({"m": (-inf, inf)}, {}))
        found = {
            m
            for m, box in product(range(-200, 9), boxes.enabling(0, TRUE))
            if within(boxes, box, (m,))
        }
        assert found == {total - n for total in (3, 4) for n in domain.values if n != 1}


def test_its_verdicts_are_those_of_brute_force():
    verdicts = []
    for seed in range(400, 408):
        model = small_model(seed)
        task, reachable = covering_task(model, ["transitions"]), BruteForce(model).shortest()
        forward_set = ForwardSet(SlicedGraph(task.system(), task.goals))
        for number, goal in enumerate(task.goals):
            verdicts.append(search_back(forward_set, number, BALANCED, 20_000))
            assert verdicts[-1] is not (
                Answer.IMPOSSIBLE if goal.id in reachable else Answer.POSSIBLE
            )
    assert min(map(verdicts.count, (Answer.IMPOSSIBLE, Answer.POSSIBLE))) > 20


def test_a_string_that_ends_in_nul_is_found_where_it_is():
    builder = statewalk.ModelBuilder(initial="idle").variable("frame", "ok\0", type=str)
    builder.transition("idle", "flush", "idle", when=r"frame == 'ok\0'")
    builder.transition("idle", "drop", "idle", when="frame == 'ok'")
    task = covering_task(builder.build(), ["transitions"])
    forward_set = ForwardSet(SlicedGraph(task.system(), task.goals))
    verdicts = [search_back(forward_set, goal, BALANCED, 20_000) for goal in range(2)]
    assert verdicts == [Answer.POSSIBLE, Answer.IMPOSSIBLE]


def test_an_argument_behind_a_long_count_and_a_reset_is_found():
    task = target_task(random_data_model(100, seed=4), "t8")
    assert Survey(task, "normal").settle().paths


def test_a_quota_is_reached_exactly_through_hundreds_of_refills():
    model = statewalk.load(Path(benchmarks.__file__).parent / "models" / "rate_limiter.yaml")
    assert Survey(target_task(model, "used == 9999 and tokens == 7"), "normal").settle().paths
