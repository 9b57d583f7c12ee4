"""How good are these tests?"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from statewalk.algorithms.jit import job_of
from statewalk.budgeted.judges import judge_of
from statewalk.calls.load import as_model
from statewalk.calls.machines import as_machine, for_machine, require_outputs
from statewalk.calls.suites import as_suite, file_of, held_suite
from statewalk.formats.files import PathLike
from statewalk.measures.profile import Diversity, Frequencies, Profiler, diversity_without_model
from statewalk.model.effort import Effort
from statewalk.model.errors import OptionError
from statewalk.model.guarantees import NO_GUARANTEE, NoGuarantee
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.progress import stage
from statewalk.model.suite import Suite
from statewalk.mutation.fault_report import FaultReport, score_notes

if TYPE_CHECKING:
    from statewalk.mutation.certify import Certificate


@dataclass(frozen=True)
class SuiteScore:
    """One suite's measures. Those that need a model are None without one."""

    name: str
    tests: int
    steps: int
    diversity: Diversity
    coverage: Mapping[str, tuple[float, ...]] | None = None
    """For `states`, `transitions`, `labels` and `inputs`: 1-, 2- and 3-way coverage."""
    faults: FaultReport | None = None
    certificate: "Certificate | None" = None

    @property
    def bmi(self) -> float:
        return self.diversity.bmi

    @property
    def transition_coverage(self) -> float | None:
        return self.coverage["transitions"][0] if self.coverage else None

    @property
    def mutation_score(self) -> float | None:
        return self.faults.overall.value if self.faults else None

    def as_json(self) -> dict[str, Any]:
        result = {
            "name": self.name,
            "tests": self.tests,
            "steps": self.steps,
            "transition_coverage": self.transition_coverage,
            "mutation_score": self.mutation_score,
            **vars(self.diversity),
        }
        if faults := self.faults:
            result |= {
                "coverage": self.coverage,
                "mutation": faults.overall.as_json() | {"undecided": faults.undecided},
                "faults": {kind: rate.as_json() for kind, rate in faults.kinds.items()},
                "survivors": [survivor._asdict() for survivor in faults.survivors],
                "curve": faults.curve,
            }
        if self.certificate:
            result["certificate"] = self.certificate.as_json()
        return result


@dataclass(frozen=True)
class Scores:
    """The measures of each suite, in the order given."""

    suites: tuple[SuiteScore, ...]
    killing_tests: Suite | None = None
    """If asked for: tests for the single faults that survive all the suites."""
    notes: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        result: dict[str, Any] = {"suites": [suite.as_json() for suite in self.suites]}
        if (killers := self.killing_tests) is not None:
            result["killing_tests"] = {"tests": len(killers), "steps": killers.steps}
        return result | {"notes": self.notes}


@stage("Scoring")
def score(
    model: Model | type | PathLike | None,
    *suites: Suite | PathLike,
    frequencies: Frequencies | PathLike | None = None,
    survivors: int = 10,
    kill: bool = False,
    certify: bool = False,
    extra_states: int = 0,
    effort: Effort = "normal",
    seed: int = 0,
) -> Scores:
    """Measure the coverage, diversity and mutation score of each suite.

    `survivors` is how many entries to describe of the faults that a suite misses, and `kill`
    writes tests for all of them. `certify` decides whether each suite is complete for
    `extra_states`. With no model, `frequencies` of labels give diversity alone.
    """
    if not suites:
        raise OptionError("there is no suite to score", hint="Give a model, then the suites.")
    if extra_states and not certify:
        raise OptionError("--extra-states goes with --certify")
    if model is None and frequencies is not None and not (kill or certify):
        return _without_model(frequencies, suites, effort)
    if model is None or frequencies is not None:
        raise OptionError(
            "--frequencies stands in for a model, and gives diversity alone",
            hint="Give either a model, or --frequencies without --kill and --certify.",
        )
    model = as_model(model)
    machine = as_machine(model, needed_for="`score --certify`") if certify else None
    if machine:
        require_outputs(machine, needed_for="`score --certify`")
    judge = judge_of(model, effort=effort, seed=seed)
    profiler = Profiler(judge.graph, effort)
    scores, followed, notes = [], [], [*model.origin.notes, *score_notes(model)]
    for given in suites:
        suite = held_suite(given, model)
        notes += suite.notes if suite.claim == NO_GUARANTEE else ()
        with job_of(suite.steps):
            followed.append(judge.follow(suite.tests, file_of(given)))
            walks = judge.walks(followed[-1])
            diversity, coverage = profiler.diversity(walks), profiler.coverage(walks)
            faults = judge.report(followed[-1], max(0, survivors))
        certificate = _certificate(machine, suite, extra_states, effort) if machine else None
        name, size = file_of(given) or suite.method, (len(suite), suite.steps)
        scores.append(SuiteScore(name, *size, diversity, coverage, faults, certificate))
    killers = None
    if kill:
        guarantee = "None on its own: it aims at the single faults that the scored suites miss."
        killers = Suite(
            judge.killing_tests(followed), "killing", NoGuarantee(guarantee), model, seed
        )
    return Scores(tuple(scores), killers, tuple(notes))


@stage("Certifying")
def _certificate(
    machine: Machine, suite: Suite, extra_states: int, effort: Effort
) -> "Certificate":
    from statewalk.mutation.certify import certify

    return certify(machine, for_machine(suite, machine), extra_states=extra_states, effort=effort)


def _without_model(
    frequencies: Frequencies | PathLike, suites: tuple[Suite | PathLike, ...], effort: Effort
) -> Scores:
    from statewalk.formats.frequencies import read_frequencies

    counts = frequencies if isinstance(frequencies, Mapping) else read_frequencies(frequencies)
    scores = []
    for given in suites:
        suite, file = as_suite(given), file_of(given)
        diversity = diversity_without_model(counts, suite, effort=effort, file=file)
        scores.append(SuiteScore(file or suite.method, len(suite), suite.steps, diversity))
    return Scores(tuple(scores))
