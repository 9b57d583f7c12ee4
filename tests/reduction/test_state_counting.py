import random
from itertools import combinations, islice

import pytest

import statewalk
from statewalk.algorithms.observable import observable
from statewalk.conformance import state_counting
from statewalk.conformance.reduction.counting import Counting
from statewalk.conformance.reduction.relations import Relations
from statewalk.conformance.state_counting import reduction_suite
from statewalk.model.errors import LimitError
from statewalk.mutation.certify import certify
from tests.certify.machines import KINDS, complete_by_enumeration, small_machine
from tests.random_machines import random_machine
from tests.support import CORPUS, EXAMPLES, machine_of, needs_corpus


@pytest.mark.parametrize("kind", KINDS)
def test_suites_are_certified_complete(kind, monkeypatch):
    monkeypatch.setattr(state_counting, "MAX_TRACES", 150)
    rng, certified = random.Random(kind), 0
    for seed in range(40):
        sizes = rng.randint(2, 5), rng.randint(1, 3), rng.randint(2, 3)
        model, extra = small_machine(rng, *sizes, **KINDS[kind]), rng.randint(0, 1)
        try:
            suite = reduction_suite(model, extra_states=extra, seed=seed)
        except LimitError:
            continue
        certificate = certify(model, suite, extra_states=extra, effort="low")
        assert certificate.verdict != "incomplete"
        assert certificate.state_bound == suite.details["state_bound"]
        assert all((test.outputs is not None) == model.deterministic for test in suite)
        certified += certificate.verdict == "complete"
    assert certified >= 18


def test_states_that_only_an_adaptive_test_tells_apart():
    """After input 0 the first two states need input 1 or input 2, depending on the answer."""
    first = [(0, 0, 2, 0), (0, 0, 3, 1), (0, 1, 1, 0), (1, 0, 4, 0), (1, 0, 5, 1)]
    second = [(2, 1, 0, 0), (4, 1, 0, 1), (3, 2, 0, 0), (5, 2, 0, 1)]
    model = machine_of(first + second, states=6, inputs=3, outputs=2)
    assert certify(model, reduction_suite(model), effort="low").verdict != "incomplete"


def test_against_every_implementation_that_chooses():
    model = machine_of(
        [(0, 0, 0, 0), (0, 0, 1, 1), (0, 1, 1, 0), (1, 0, 0, 0), (1, 1, 1, 1)],
        states=2,
        inputs=2,
        outputs=2,
    )
    suite = reduction_suite(model)
    assert complete_by_enumeration(model, suite, 2)
    assert "fair" in suite.guarantee
    assert suite.details["repeats"] == 10


def test_a_large_suite_is_refused_with_an_estimate_and_the_cause():
    model = random_machine(40, 6, 1, seed=0, transitions_per_state=(3, 5))
    with pytest.raises(LimitError, match=r"e\+\d+ traces(.|\n)*No test is sure to tell"):
        reduction_suite(model)


@needs_corpus
@pytest.mark.parametrize("name", ["1", "2", "4", "5"])
def test_learned_models(name):
    model = statewalk.load(CORPUS / f"machines/nondeterministic/aalpy_onfsm_{name}.dot")
    assert certify(model, statewalk.generate(model)).verdict == "complete"


@needs_corpus
def test_a_loop_in_a_state_that_is_like_many_others_is_counted():
    suite = reduction_suite(statewalk.load(CORPUS / "machines/kiss2/lgsynth_train11.kiss2"))
    assert max(len(test.inputs) for test in suite) < 30


@pytest.mark.parametrize("kind", ["partial", "everything"])
def test_a_trace_counts_only_points_that_must_differ(kind):
    rng = random.Random(kind)
    for _ in range(12):
        relations = Relations(observable(small_machine(rng, 5, 3, **KINDS[kind])))
        counting = Counting(relations, len(relations.moves))
        differ = relations.apart | relations.stricter
        for trace in islice(counting.traces(), 10):
            points = [point.state for point in trace.counted_points()]
            basis = counting.basis(trace.best.cliques[0].may_precede)
            basis = [state for state in counting.cover if basis >> state & 1]
            assert trace.best.count == len(basis) + len(points)
            assert all(relations.apart[pair] for pair in combinations(basis, 2))
            assert all(differ[pair] for pair in combinations(basis + points, 2))


class Link:
    """Acknowledges or loses each message. The faulty one forgets a lost message on a timeout."""

    def __init__(self, faulty):
        self.faulty, self.rng = faulty, random.Random(1)

    def reset(self):
        self.waiting = False

    def step(self, name):
        if name == "status":
            return "waiting" if self.waiting else "idle"
        if (name == "send") == self.waiting:
            return "busy" if self.waiting else None
        lost = self.rng.random() < 0.5
        self.waiting = lost and not (self.faulty and name == "timeout")
        return "lost" if lost else "acknowledged"


@pytest.mark.parametrize("faulty", [False, True])
def test_the_runner_follows_whichever_output_comes(faulty):
    suite = statewalk.generate(EXAMPLES / "models/lossy_link.yaml")
    assert bool(statewalk.run(suite, Link(faulty)).failed) == faulty


def test_one_endless_trace_is_refused_too():
    model = machine_of([(0, 0, 0, 0)], states=1, inputs=1, outputs=1)
    with pytest.raises(LimitError, match="5,000 steps"):
        reduction_suite(model, extra_states=10**9)


def test_a_negative_seed_is_a_seed_like_any_other():
    model = machine_of([(0, 0, 0, 0), (0, 0, 1, 1), (1, 0, 0, 0)], states=2, inputs=1, outputs=2)
    assert len(reduction_suite(model, seed=-1))
