"""The default run on tables: steps to real faults, going on to an extra state, partial models."""

import random
from collections import deque
from copy import copy
from functools import cache, partial
from itertools import permutations, tee
from statistics import geometric_mean, median

from aalpy import oracles
from aalpy.base import SUL

import statewalk
from benchmarks.harness import CORPUS, time_cli
from statewalk.api.stream import Stream, default_tests
from statewalk.calls.request import Request
from statewalk.conformance.characterising import characterising_set
from statewalk.conformance.specification import Specification
from statewalk.integrations.aalpy import to_aalpy
from tests.conformance.test_partial_default import machine_of, sparse, wizard
from tests.random_machines import random_machine

MOST_STEPS = 20_000
SEEDS = range(5)
KEPT_ASIDE = "TCP", "tlsprint"
SHORTEST_DIFFERENCE = 3
"""A fault that shows sooner is found by anything."""

# Their defaults, but with no end of their own.
AALPY_ORACLES = {
    "AALpy random Wp": partial(oracles.RandomWpMethodEqOracle, num_tests=MOST_STEPS),
    "AALpy random W": oracles.RandomWMethodEqOracle,
    "AALpy state prefix": oracles.StatePrefixEqOracle,
    "AALpy random words": partial(oracles.RandomWordEqOracle, num_walks=MOST_STEPS),
    "AALpy random walk": partial(oracles.RandomWalkEqOracle, num_steps=MOST_STEPS),
}


def moves_of(machine):
    columns = machine.source.tolist(), machine.input.tolist(), machine.target.tolist()
    return {
        (source, machine.inputs[symbol]): (target, machine.output_of(transition))
        for transition, (source, symbol, target) in enumerate(zip(*columns, strict=True))
    }


class EndedError(Exception):
    pass


class Pair(SUL):
    """The system beside its model. It counts steps and resets, until the two differ."""

    def __init__(self, model, system):
        super().__init__()
        self.model, self.start = model, (model.initial, system.initial)
        self.moves = moves_of(model), moves_of(system)

    def pre(self):
        self.at, self.spent = self.start, self.spent + 1

    def post(self):
        pass

    def step(self, symbol):
        (here, expected), (there, output) = self._after(self.at, symbol)
        self.at, self.spent = (here, there), self.spent + 1
        if output != expected or self.spent >= MOST_STEPS:
            raise EndedError
        return output

    def _after(self, at, symbol):
        return [moves[state, symbol] for moves, state in zip(self.moves, at, strict=True)]

    def shortest_difference(self):
        waiting, seen = deque([(self.start, 1)]), {self.start}
        while waiting:
            at, length = waiting.popleft()
            for symbol in self.model.inputs:
                (here, expected), (there, output) = self._after(at, symbol)
                if output != expected:
                    return length
                if (here, there) not in seen:
                    seen.add((here, there))
                    waiting.append(((here, there), length + 1))
        return 0

    def steps_to_failure(self, tester):
        self.spent = 0
        try:
            tester()
        except EndedError:
            return min(self.spent, MOST_STEPS)
        return MOST_STEPS

    def play(self, words):
        for word in words:
            self.pre()
            for symbol in word:
                self.step(symbol)

    def ask(self, oracle, seed):
        random.seed(seed)
        hypothesis = to_aalpy(self.model)
        for state in hypothesis.states:
            state.prefix = hypothesis.get_shortest_path(hypothesis.initial_state, state)
        hypothesis.characterization_set = hypothesis.compute_characterization_set()
        while True:
            oracle(list(self.model.inputs), self).find_cex(hypothesis)


def randomised_wp(model, seed):
    """A random state's access word, three random inputs on average, and one random separator."""
    spec, rng = Specification.of(model), random.Random(seed)
    separators = characterising_set(spec)
    while True:
        state = before = rng.randrange(spec.state_count)
        word = []
        while spec.entered_by[before] >= 0:
            before, symbol = divmod(int(spec.entered_by[before]), spec.input_count)
            word.insert(0, symbol)
        while rng.random() < 0.75:
            word.append(rng.randrange(spec.input_count))
            state = spec.target[state, word[-1]]
        words = rng.choice(separators)
        if rows := (words.state == state).nonzero()[0].tolist():
            row = rng.choice(rows)
            word += words.symbols[words.begin[row] : words.end[row]].tolist()
        yield [spec.machine.inputs[symbol] for symbol in word]


def real_faults():
    """Two implementations of one protocol, one as the model and the other as the system."""
    for folder in sorted(path for path in (CORPUS / "families").iterdir() if path.is_dir()):
        machines = map(statewalk.load, sorted(folder.glob("*.dot")))
        for model, system in permutations([each for each in machines if each.complete], 2):
            if set(model.inputs) == set(system.inputs):
                pair = Pair(model, system)
                if pair.shortest_difference() >= SHORTEST_DIFFERENCE:
                    yield folder.name, pair


def steps_of_each_tester(pair, words_by_seed):
    def seeded(tester):
        return median(pair.steps_to_failure(partial(tester, seed)) for seed in SEEDS)

    return {
        "statewalk": seeded(lambda seed: pair.play(words_by_seed[seed])),
        "Randomised Wp": seeded(lambda seed: pair.play(randomised_wp(pair.model, seed))),
        **{name: seeded(partial(pair.ask, oracle)) for name, oracle in AALPY_ORACLES.items()},
    }


def first_failures(report, pairs):
    @cache
    def stream(model, seed):
        """Each copy of it starts at the first test."""
        return tee(test.inputs for test in default_tests(model, steps=MOST_STEPS, seed=seed))[0]

    found = {"tuned on": [], "kept aside": []}
    for folder, pair in pairs:
        steps = steps_of_each_tester(pair, [copy(stream(pair.model, seed)) for seed in SEEDS])
        found["kept aside" if folder in KEPT_ASIDE else "tuned on"].append(steps)
    found = {"all": [*found["tuned on"], *found["kept aside"]], **found}
    means = {
        name: {part: geometric_mean(each[name] for each in rows) for part, rows in found.items()}
        for name in found["all"][0]
    }
    missed = {name: sum(each[name] >= MOST_STEPS for each in found["all"]) for name in means}
    report.table(
        "Steps to the first failure, geometric mean",
        ["tests", *(f"{part} ({len(rows)})" for part, rows in found.items()), "missed"],
        ([name, *means[name].values(), missed[name]] for name in means),
    )
    for part in found:
        ratio = means["statewalk"][part] / means["Randomised Wp"][part]
        report.target(f"steps over randomised Wp's, {part}", ratio, at_most=0.5)
    report.target(f"faults missed within {MOST_STEPS:,} steps", missed["statewalk"], at_most=0)


def going_on(model):
    """The steps until one extra state is guaranteed, over those of that suite alone."""
    alone = statewalk.generate(model, extra_states=1).steps
    stream = Stream(statewalk.generate(model), Request(), steps=2 * alone)
    spent = [0, *(stream.spent for _ in stream.tests())]
    return spent[next(n for n, claim in stream.reached.items() if claim.extra_states)] / alone


def partial_models(report):
    shapes = {
        "9 pages, 3 choices": wizard(9, 3),
        "25 pages, 2 choices": wizard(25, 2),
        "5 pages, 10 choices": wizard(5, 10),
        "12 pages, 3 choices, back": wizard(12, 3, back=True),
        "sparse, 10 states": sparse(10, 1),
        "sparse, 25 states": sparse(25, 1),
    }
    rows = []
    for name, transitions in shapes.items():
        statewalk.save(model := machine_of(transitions), path := report.scratch / "partial.csv")
        steps, process = statewalk.generate(model).steps, time_cli("generate", path)
        rows.append([name, len(transitions), steps, steps / len(transitions), process.cpu_seconds])
    report.table("Partial models", ["model", "transitions", "steps", "each", "CPU s"], rows)
    report.target("steps a transition, at worst", max(row[3] for row in rows), at_most=30)


def run(report):
    partial_models(report)
    for inputs in 2, 3, 5, 8:
        ratio = going_on(random_machine(20, inputs, 3, seed=1))
        report.target(f"going on to one extra state, {inputs} inputs", ratio, at_most=1.15)
    if not (CORPUS / "families").exists():
        return report.skip("real faults", "the corpus is absent")
    pairs = list(real_faults())
    first_failures(report, pairs)
    worst = max(map(going_on, {pair.model: None for _, pair in pairs}))
    return report.target("going on to one extra state, worst real model", worst, at_most=1.15)
