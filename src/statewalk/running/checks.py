"""Running an adapter's checks on what the model expects of the system."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from statewalk.model.errors import AdapterError, did_you_mean
from statewalk.model.kinds import Model
from statewalk.running.hooks import Hook
from statewalk.running.sessions import Breakdown, Session, Symptom
from statewalk.semantics.monitor import Monitor


class FailedCheck(NamedTuple):
    symptom: Symptom
    expected: str


def checks_of(session: Session, model: Model | None, monitor: Monitor | None) -> list[Hook]:
    """Those of a session that has started. One that could never run is an error."""
    checks = [hook for hook in session.hooks if hook.kind == "check"]
    for check in checks:
        if model is None or monitor is None:
            raise AdapterError(
                f"the check {check.name}() needs the model",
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


def failed_check(session: Session, checks: Sequence[Hook], monitor: Monitor) -> FailedCheck | None:
    """Where the model may be in several configurations, the checks must pass for one."""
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
