"""Which faults are hard to catch."""

import math
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import compress
from typing import Any, Literal, TypeAlias

import numpy as np

from statewalk.algorithms.rng import new_rng
from statewalk.analyses.code_mutants import classify, reduction
from statewalk.analyses.code_mutants.kills import (
    KILLED,
    UNKNOWN,
    UNTRIED,
    Execute,
    KillMatrix,
    from_record,
)
from statewalk.calls.options import refuse_with, refuse_without
from statewalk.calls.overwriting import KILL_MATRIX, check_outputs
from statewalk.formats.files import PathLike
from statewalk.model.errors import OptionError, SuiteError, check_choice, import_extra
from statewalk.model.kinds import Model
from statewalk.model.progress import stage
from statewalk.model.suite import Suite
from statewalk.model.words import counted

DEFAULT_CAP, DEFAULT_TESTS_PER_AGENT, DEFAULT_BOUND = 0.05, 5, 0.25
MOST_MODEL_CELLS = 20_000_000
MOST_MODEL_FAULTS = 20_000

_Source: TypeAlias = tuple[KillMatrix, Execute]


@dataclass(frozen=True)
class Redundancy:
    """What the whole matrix adds."""

    subsuming: tuple[tuple[str, ...], ...]
    """Groups of mutants with equal killers. Killing one of each kills all that can be killed."""
    fewest_tests: tuple[str, ...]
    optimal: bool
    """Whether it is proven that no fewer tests keep every kill."""


@dataclass(frozen=True)
class HardMutants:
    """The mutants that few tests kill, and the executions that finding them took."""

    method: str
    most_kills: int | None
    """The cap, in tests; None for the swarm."""
    hard: tuple[str, ...]
    never_killed: tuple[str, ...]
    undecided: tuple[str, ...]
    """Mutants whose class depends on what a report does not say."""
    executions: int
    matrix: KillMatrix
    """The cells that are known by the end."""
    redundancy: Redundancy | None
    notes: tuple[str, ...]

    @property
    def saved(self) -> float:
        """The share of brute force's executions that were not needed."""
        possible = self.matrix.cells.size - int(self.matrix.count(UNKNOWN).sum())
        return 1 - self.executions / possible if possible else 0.0

    @property
    def descriptions(self) -> Mapping[str, str]:
        return dict(zip(self.matrix.mutants, self.matrix.descriptions, strict=False))

    @property
    def killers(self) -> Mapping[str, list[str]]:
        """For each hard mutant, the tests that were seen to kill it."""
        matrix = self.matrix
        rows = dict(zip(matrix.mutants, matrix.cells, strict=True))
        return {m: [*compress(matrix.tests, rows[m] == KILLED)] for m in self.hard}

    def save_matrix(self, path: PathLike) -> None:
        """Write the known cells as CSV, which `mutants` reads back."""
        from statewalk.analyses.code_mutants.formats.tables import write_matrix

        check_outputs({KILL_MATRIX: path})
        write_matrix(self.matrix, path)

    def as_json(self) -> dict[str, Any]:
        named = {*self.hard, *self.never_killed, *self.undecided}
        return {
            "method": self.method,
            "mutants": len(self.matrix.mutants),
            "tests": len(self.matrix.tests),
            "most_kills": self.most_kills,
            "hard": self.hard,
            "never_killed": self.never_killed,
            "undecided": self.undecided,
            "executions": self.executions,
            "saved": self.saved,
            **(vars(self.redundancy) if self.redundancy else {}),
            "killers": self.killers,
            "descriptions": {m: text for m, text in self.descriptions.items() if m in named},
            "notes": self.notes,
        }


@stage("Finding the mutants")
def mutants(
    source: Model | PathLike,
    tests: Suite | PathLike | None = None,
    *,
    method: Literal["cap", "swarm"] = "cap",
    cap: float = DEFAULT_CAP,
    tests_per_agent: int = DEFAULT_TESTS_PER_AGENT,
    bound: float = DEFAULT_BOUND,
    full: bool = False,
    jobs: int = 1,
    executor: Executor | None = None,
    scheduler: str | None = None,
    seed: int = 0,
) -> HardMutants:
    """Find the mutants that few tests kill, running a test on a mutant only when needed.

    `source` is a kill matrix's file, a model with its suite as `tests`, or a Python package
    or module, perhaps with the path of its pytest `tests`. A mutant is hard if at most the
    share `cap` of the tests kill it. The swarm tries `tests_per_agent` at a time on those in the
    lowest share `bound` of the range of kills. `full` runs everything, and adds `redundancy`.
    A package's tests run in `jobs` processes, on `executor`, or on Dask's `scheduler`.
    """
    check_choice("method", method, ("cap", "swarm"))
    if not 0 < cap <= 1:
        raise OptionError(f"the cap is a share of the tests, not {cap:g}", hint="Write 0.05 or 5%.")
    if method == "swarm":
        refuse_with("--method swarm", cap=cap != DEFAULT_CAP)
    else:
        agents = tests_per_agent != DEFAULT_TESTS_PER_AGENT
        refuse_without("--method swarm", tests_per_agent=agents, bound=bound != DEFAULT_BOUND)
    if tests_per_agent < 1 or not 0 <= bound <= 1:
        raise OptionError("give the swarm 1 or more tests per agent, and a bound from 0 to 1")
    swarm = (tests_per_agent, bound) if method == "swarm" else None
    if isinstance(source, str | os.PathLike) and _is_python(source):
        with _package(source, tests, jobs, executor, scheduler) as live:
            return _classified(*live, swarm, cap, full, seed)
    refuse_without("a Python package", jobs=jobs != 1, executor=executor, scheduler=scheduler)
    if tests is not None:
        recorded = _model_matrix(source, tests, seed)
    elif isinstance(source, str | os.PathLike):
        from statewalk.analyses.code_mutants.formats.reading import read_matrix

        recorded = read_matrix(source)
    else:
        raise OptionError("a model's mutants need a suite to kill them")
    blank = replace(recorded, cells=np.full_like(recorded.cells, UNTRIED))
    blank.cells[recorded.cells == UNKNOWN] = UNKNOWN
    return _classified(blank, from_record(recorded.cells), swarm, cap, full, seed)


def _classified(
    matrix: KillMatrix,
    execute: Execute,
    swarm: tuple[int, float] | None,
    cap: float,
    full: bool,
    seed: int,
) -> HardMutants:
    untried, working = int(matrix.count(UNTRIED).sum()), matrix
    if full:
        working = replace(matrix, cells=matrix.cells.copy())
        classify.fill(matrix, execute)
        execute = from_record(matrix.cells)
    method, notes, most_kills = "swarm" if swarm else "cap", list(matrix.notes), None
    if swarm:
        classes = classify.by_swarm(working, execute, *swarm, np.random.default_rng(new_rng(seed)))
    else:
        most_kills = math.floor(cap * len(matrix.tests) + 1e-9)
        classes = classify.by_cap(working, execute, most_kills)
        if not most_kills and matrix.lists_all_tests:
            notes.append(
                f"{100 * cap:g}% of {counted(len(matrix.tests), 'test')} is less than one, so no "
                "mutant can be hard. Raise --cap, or use --method swarm."
            )
    if full and (unknown := int(matrix.count(UNKNOWN).sum())):
        notes.append(f"With {counted(unknown, 'cell')} unknown, only known kills are kept.")
    hard, never_killed, undecided = (tuple(compress(matrix.mutants, each)) for each in classes)
    executions = untried - int(matrix.count(UNTRIED).sum())
    redundancy = _redundancy(matrix) if full else None
    return HardMutants(
        method, most_kills, hard, never_killed, undecided, executions, matrix, redundancy, (*notes,)
    )


@stage("Finding the fewest tests")
def _redundancy(matrix: KillMatrix) -> Redundancy:
    kills, known = matrix.cells == KILLED, matrix.count(UNKNOWN) == 0
    groups = reduction.subsuming_groups(kills & known[:, None])
    chosen, optimal = reduction.fewest_tests(kills)
    return Redundancy(
        tuple(tuple(matrix.mutants[index] for index in group) for group in groups),
        tuple(matrix.tests[index] for index in chosen),
        optimal and bool(known.all()),
    )


def _model_matrix(source: Model | PathLike, tests: Suite | PathLike, seed: int) -> KillMatrix:
    from statewalk.analyses.code_mutants.model_kills import model_kills
    from statewalk.calls.load import as_model
    from statewalk.calls.suites import file_of, held_suite

    model = as_model(source)
    suite = held_suite(tests, model)
    if not len(suite):
        raise SuiteError("the suite has no tests")
    most = max(1, min(MOST_MODEL_FAULTS, MOST_MODEL_CELLS // len(suite)))
    file = file_of(tests)
    faults, kills, limit = model_kills(model, suite.tests, most=most, seed=seed, file=file)
    notes = (f"The model has more than {limit:,} faults, so these are a sample.",) if limit else ()
    names = [f"test {number}" for number in range(1, len(suite) + 1)]
    return KillMatrix(faults, names, kills.astype(np.int8), notes=notes)


def _is_python(path: PathLike) -> bool:
    return os.path.isdir(path) or os.fspath(path).endswith(".py")


@contextmanager
def _package(
    code: PathLike,
    tests: Suite | PathLike | None,
    jobs: int,
    executor: Executor | None,
    scheduler: str | None,
) -> Iterator[_Source]:
    from concurrent.futures import ThreadPoolExecutor

    from statewalk.analyses.code_mutants.running.package import package_mutants
    from statewalk.analyses.code_mutants.running.project import Project
    from statewalk.running.cluster import cluster_at

    if isinstance(tests, Suite):
        raise OptionError("a package is tested by pytest", hint="Give the path of its tests.")
    if not hasattr(os, "fork"):
        raise OptionError("mutating a package needs Linux or macOS", hint="On Windows, use WSL.")
    if jobs < 1 or (executor and scheduler):
        raise OptionError("give 1 or more jobs, or else one of an executor and a scheduler")
    for module in ("mutmut", "pytest"):
        if not find_spec(module):  # only the processes that run mutants need to load them
            import_extra(module, extra="mutate")
    project = Project.around(code, tests)
    with ExitStack() as stack:
        if scheduler:
            executor, _ = stack.enter_context(cluster_at(scheduler))
        executor = executor or stack.enter_context(ThreadPoolExecutor(jobs))
        yield stack.enter_context(package_mutants(project, executor))
