"""Running an adapter's checks on what the model expects of the system."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from statewalk.model.errors import AdapterError, did_you_mean
from statewalk.model.kinds import Model
from statewalk.running.hooks import Hook
from statewalk.running.reported_state import StateJudge
from statewalk.running.sessions import Breakdown, Session, Symptom
from statewalk.semantics.monitor import Monitor


class FailedCheck(NamedTuple):
    symptom: Symptom
    expected: str


def checks_of(session: Session, model: Model | None, monitor: Monitor | None) -> list[Hook]:
    """Those of a session that has started. One that could never run is an error."""
    checks = [hook for hook in session.hooks if hook.kind in ("state", "check")]
    for check in checks:
        if model is None or monitor is None:
            what = "the reported state" if check.kind == "state" else f"the check {check.name}()"
            raise AdapterError(
                f"{what} needs the model",
                where=check.where,
                hint="Name it with --model.",
            )
        if check.states and model.origin.product is None:  # a product may lack some states
            states = *model.states, *monitor.semantics.outer_states
            for state in sorted(check.states.difference(states)):
                raise AdapterError(
                    f"the check {check.name}() is for {state!r}, which is no state of the model",
                    where=check.where,
                    hint=did_you_mean(state, states),
                )
    return checks


def failed_check(
    session: Session, checks: Sequence[Hook], monitor: Monitor, states: StateJudge
) -> FailedCheck | None:
    """Where the model may be in several configurations, the checks must pass for one."""
    for report in (each for each in checks if each.kind == "state"):
        try:
            wrong = states.wrong(cast(tuple[str, ...], session.call_hook(report, {})))
        except Breakdown as breakdown:
            return FailedCheck(breakdown.symptom, f"state {monitor.state()}")
        if wrong:
            return FailedCheck(Symptom("state", wrong), f"state {monitor.state()}")
    if not (checks := [each for each in checks if each.kind == "check"]):
        return None
    semantics, symptoms = monitor.semantics, []
    for at in monitor.configurations:
        active = semantics.active_states(at)
        offered: dict[str, Any] = {"state": semantics.state(at)}
        try:
            for check in checks:
                if not check.states or not check.states.isdisjoint(active):
                    if "variables" in check.parameters:
                        offered["variables"] = semantics.real_values(at)
                    session.call_hook(check, check.arguments(offered))
            return None
        except Breakdown as breakdown:
            symptoms.append(breakdown.symptom)
            if breakdown.symptom.kind != "assertion":  # the system may be gone
                break
    symptom = symptoms[0] if symptoms[-1].kind == "assertion" else symptoms[-1]
    return FailedCheck(symptom, f"state {monitor.state()}")
