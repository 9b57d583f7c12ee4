"""The reports of PIT and Stryker as kill matrices. What a report leaves out stays unknown."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from statewalk.analyses.code_mutants.kills import KILLED, SURVIVED, UNKNOWN, KillMatrix
from statewalk.formats.text.json_text import parse_json
from statewalk.formats.text.xml_tree import XmlElement, parse_xml
from statewalk.model.errors import FileError, LimitError, Location
from statewalk.model.words import counted

MOST_CELLS = 1_000_000_000

_UNKILLED = {"survived", "nocoverage"}
_STOPPED = {"timedout", "timeout", "memoryerror"}
_UNTESTED = {"nonviable", "notstarted", "started", "runerror", "equivalent"}  # PIT's
_UNTESTED |= {"compileerror", "runtimeerror", "ignored", "pending"}  # Stryker's


class _Outcome(NamedTuple):
    name: str
    description: str
    status: str
    killers: Sequence[str]
    passed: Sequence[str]
    covering: Sequence[str] | None
    """None if any test may reach the mutant."""
    all_ran: bool


def read_pit(text: str, file: str) -> KillMatrix:
    root = parse_xml(text, file)
    if root.tag != "mutations":
        raise FileError(
            f"this is not a PIT report: it starts with <{root.tag}>",
            where=Location(file, root.line),
            hint="Give PIT's mutations.xml.",
        )
    mutations = root.named("mutation")
    full = any(mutation.named("killingTests") for mutation in mutations)
    outcomes = [_pit_outcome(each, number, full) for number, each in enumerate(mutations, 1)]
    advice = "" if full else "PIT names only the first killer unless fullMutationMatrix is set."
    return _matrix(outcomes, {}, file, lists_all_tests=full, advice=advice)


def _pit_outcome(mutation: XmlElement, number: int, full: bool) -> _Outcome:
    fields = {child.tag: child.text.strip() for child in mutation.children}

    def tests(tag: str) -> list[str]:
        return [name.strip() for name in fields.get(tag, "").split("|") if name.strip()]

    place = f"{fields.get('sourceFile', '')}:{fields.get('lineNumber', '')}"
    return _Outcome(
        f"{place}#{number}",
        fields.get("description", ""),
        mutation.attributes.get("status", ""),
        tests("killingTests") if full else list(filter(None, [fields.get("killingTest")])),
        tests("succeedingTests"),
        tests("coveringTests") or None,
        all_ran=full,
    )


def read_stryker(text: str, file: str) -> KillMatrix:
    report = parse_json(text, file)
    try:
        outcomes = list(_stryker_outcomes(report))
        names = {
            str(test["id"]): str(test.get("name", test["id"]))
            for test_file in (report.get("testFiles") or {}).values()
            for test in test_file["tests"]
        }
    except (KeyError, TypeError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else "its shape is wrong"
        raise FileError(
            f"this is not a Stryker report: {cause}",
            where=Location(file),
            hint="Give the file that Stryker's json reporter writes, or a model and its suite.",
        ) from None
    advice = ""
    if not all(each.all_ran for each in outcomes if each.killers):
        advice = "Stryker stops at the first killer unless disableBail is set."
    return _matrix(outcomes, names, file, lists_all_tests=bool(names), advice=advice)


def _stryker_outcomes(report: Any) -> Iterator[_Outcome]:
    no_bail = bool((report.get("config") or {}).get("disableBail"))
    for path, source in report["files"].items():
        for mutant in source["mutants"]:
            # A static mutant runs as the code loads, so tests that do not cover it may kill it.
            covering = None if mutant.get("static") else [*map(str, mutant.get("coveredBy") or ())]
            change = " ".join(f"{mutant['mutatorName']} {mutant.get('replacement', '')}".split())
            yield _Outcome(
                str(mutant["id"]),
                f"{path}:{mutant['location']['start']['line']}: {change}",
                str(mutant["status"]),
                [*map(str, mutant.get("killedBy") or ())],
                (),
                covering or None,
                all_ran=no_bail,
            )


def _matrix(
    outcomes: Sequence[_Outcome],
    names: dict[str, str],
    file: str,
    *,
    lists_all_tests: bool,
    advice: str,
) -> KillMatrix:
    valid = [each for each in outcomes if _status(each) not in _UNTESTED]
    for each in valid:
        if _status(each) not in {"killed", *_UNKILLED, *_STOPPED}:
            cause = f"mutant {each.name} has the unknown status {each.status!r}"
            raise FileError(cause, where=Location(file))
    if not valid:
        raise FileError("the report has no mutant that was tested", where=Location(file))
    named = (
        test for each in valid for test in (*each.killers, *each.passed, *(each.covering or ()))
    )
    column = {test: index for index, test in enumerate(dict.fromkeys([*names, *named]))}
    if len(valid) * len(column) > MOST_CELLS:
        raise LimitError(f"mutants times tests is past {MOST_CELLS:,}", where=Location(file))

    def columns(tests: Iterable[str]) -> list[int]:
        return [column[test] for test in tests]

    cells = np.full((len(valid), len(column)), SURVIVED, dtype=np.int8)
    detected = np.array([_status(each) not in _UNKILLED for each in valid])
    for row, each, was_detected in zip(cells, valid, detected, strict=True):
        whole = each.all_ran and each.killers and _status(each) == "killed" and lists_all_tests
        if was_detected and not whole:
            row[slice(None) if each.covering is None else columns(each.covering)] = UNKNOWN
            row[columns(each.passed)] = SURVIVED
        row[columns(each.killers)] = KILLED
    notes = [advice] if advice else []
    if left_out := len(outcomes) - len(valid):
        notes.append(f"Left out: {counted(left_out, 'mutant')} that did not compile or run.")
    tests = _distinct([names.get(test, test) for test in column])
    mutants, descriptions = _distinct([each.name for each in valid]), [e.description for e in valid]
    return KillMatrix(mutants, tests, cells, descriptions, detected, lists_all_tests, (*notes,))


def _status(outcome: _Outcome) -> str:
    return outcome.status.strip().lower().replace("_", "")


def _distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that has been used before."""
    uses: Counter[str] = Counter()
    distinct = []
    for name in names:
        uses[name] += 1
        distinct.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return distinct
