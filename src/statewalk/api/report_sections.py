"""The parts of a report that rest on other commands: `score`, `usage reliability`, `masking`."""

from collections.abc import Sequence

from statewalk.analyses.masking.api import masking
from statewalk.analyses.masking.plots import plots_over_length
from statewalk.budgeted.judges import judge_of
from statewalk.formats.files import PathLike
from statewalk.model.data_model import DataModel
from statewalk.model.guarantees import Complete, Guarantee
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import Test
from statewalk.model.words import counted
from statewalk.mutation.fault_report import has_code_faults
from statewalk.report.contents import Figure, PageTable, Row, Section
from statewalk.report.evidence import transition_numbers
from statewalk.report.plots import Plot, Series

_MOST_SURVIVORS = 50
_MASKING_LENGTHS = range(1, 9)
_PERCENT_TICKS = {share / 100: f"{share}%" for share in range(0, 101, 25)}
_KINDS = {
    "transfer": "One transition goes to a wrong state.",
    "output": "One transition gives a wrong output.",
    "extra_state": "One transition enters an extra state, a faulty copy of its target.",
    "double": "Two transitions go to wrong states, and may hide each other.",
    "guard": "A condition is missing, negated, or has a wrong operator or number.",
    "update": "An assignment is skipped, or gives a wrong value.",
    "target": "One transition goes to a wrong state.",
    "statement": "A statement of the class is left out.",
    "condition": "A condition is negated, or has a wrong operator.",
    "value": "A constant, or the sign in a sum, is wrong.",
}


def faults_section(model: Model, tests: Sequence[Test], claim: Guarantee) -> Section | None:
    judge = judge_of(model, effort="low", seed=0)
    report = judge.report(judge.follow(tests, None), _MOST_SURVIVORS)
    if not (rate := report.overall).faults:
        return None
    has_rules = isinstance(model, DataModel) or has_code_faults(model)
    fault = "one small change" if has_rules else "one wrong target state"
    caught = f"{rate.caught:,} of {rate.faults:,}" + " sampled" * (not rate.exact)
    sentences = [f"The tests catch {caught} faulty copies of the model, each with {fault}."]
    if not has_rules:
        sentences.append("The mutation score counts these transfer faults alone.")
    if report.undecided:
        sentences.append(
            f"It is undecided whether any test could catch {report.undecided:,} of the rest."
        )
    if not all(each.exact for each in report.kinds.values()):
        sentences.append("± marks a sample, with its 95% interval.")
    if len(report.survivors) == _MOST_SURVIVORS:
        sentences.append("The score command lists more survivors.")
    steps, shares = zip(*report.curve, strict=True)
    curve = [Series("Caught", steps, shares)]
    kinds = [
        Row(
            [kind.replace("_", " ").capitalize(), f"{each.faults:,}", str(each)],
            remark=_meaning(kind, claim),
        )
        for kind, each in report.kinds.items()
        if each.faults
    ]
    numbers = transition_numbers(model) if report.survivors else {}
    return Section(
        "Faults that these tests would catch",
        sentences,
        [Plot("Faults caught against steps", "Steps", "Caught", curve, y_ticks=_PERCENT_TICKS)],
        [PageTable(["Kind of fault", "Tried", "Caught"], kinds)],
        Figure(
            str(rate),
            "mutation score",
            f"would catch {caught}{' transfer faults' * (not has_rules)}",
        ),
        [(each, numbers.get(each.transition)) for each in report.survivors],
    )


def _meaning(kind: str, claim: Guarantee) -> str:
    if kind == "extra_state" and isinstance(claim, Complete) and not claim.extra_states:
        return (
            f"{_KINDS[kind]} The guarantee assumes at most {counted(claim.state_bound, 'state')}, "
            "so it leaves these out. `--extra-states 1` allows for one more."
        )
    return _KINDS[kind]


def reliability_section(model: Model, results: Sequence[PathLike]) -> Section:
    from statewalk.analyses.usage.api.reliability import reliability

    found = reliability(model, *results)
    value, low, high = (f"{each:.{found.digits}f}" for each in (found.reliability, *found.interval))
    interval = f"{found.confidence:.0%} credible interval {low} to {high}"
    tests, estimates, lows, highs, _ = zip(*found.curve, strict=True)
    line = Series("Reliability", tests, estimates, list(zip(lows, highs, strict=True)))
    numbers = transition_numbers(model)
    limiting = [
        Row([arc, f"{share:.1%}", f"{passes:,}", f"{failures:,}"], numbers.get(arc))
        for arc, share, passes, failures in found.limiting
    ]
    return Section(
        "Reliability in use",
        [
            f"One use meets no failure with an estimated chance of {value} ({interval}).",
            f"That rests on {counted(found.tests, 'test')}, of which {found.failed:,} failed.",
            *found.notes,
        ],
        [Plot("Reliability as the tests ran", "Tests", "Single-use reliability", [line])],
        [PageTable(["What limits it", "Share of risk", "Passes", "Failures"], limiting)],
        Figure(value, "single-use reliability", interval),
    )


def masking_section(machine: Machine) -> Section:
    found = masking(machine, length=_MASKING_LENGTHS, effort="low")
    last = found.lengths[-1]
    return Section(
        "Masking",
        [
            "If another component feeds this one, a wrong input may give the right outputs.",
            f"Two different random sequences of {counted(last.length, 'input')} give the same "
            f"outputs with {'a' if last.log2_collision.exact else 'an estimated'} chance of "
            f"{last.collision_probability:.2g}.",
            "Squeeziness is how many bits of the inputs cannot be told from the outputs: at 0 "
            "nothing is hidden, and the higher it is, the more can be.",
            "Both describe the model, and not these tests.",
        ],
        plots_over_length([(machine.name, found.lengths)]),
    )
