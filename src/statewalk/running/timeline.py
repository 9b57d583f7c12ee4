"""When things happened in a timed test that failed, and when the model allowed them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from statewalk.model.semantics import Action, Timer, written
from statewalk.running.failures import Mark
from statewalk.semantics.timed.monitor import TimedMonitor
from statewalk.semantics.timed.runs import Observation, is_silent

_MOST_STEPS = _MOST_OUTPUTS_OF_A_STEP = 20


def timeline(
    monitor: TimedMonitor, actions: Sequence[Action], seen: Sequence[Observation], *, refused: bool
) -> tuple[Mark, ...]:
    """Of the last steps. `refused` says that it was the monitor that failed the test."""
    origins = [0, *accumulate(each.end for each in seen)]
    last, first = len(seen) - 1, max(0, len(seen) - _MOST_STEPS)
    explained = monitor.explained if refused else -1
    marks = list(_timers(monitor, origins))
    if refused:
        for each in monitor.awaited():
            started = origins[last] + each.started
            name = _name(each.timer, [written(each.outcome.reply)])
            if not any((mark.text, mark.start) == (name, started) for mark in marks):
                marks.append(_run(name, each.timer, last, started, origins[-1]))
    for step in range(first, last + 1):
        origin, own, is_last = origins[step], seen[step], step == last
        start, end = own.sent or (0, own.end)
        wrong = is_last and not 0 <= explained < len(own.heard)
        text = str(actions[step]) if own.sent else actions[step].input
        start, end = origin + start, origin + end
        marks.append(Mark("input" if own.sent else "wait", text, step, start, end, wrong=wrong))
        around = max(0, explained - _MOST_OUTPUTS_OF_A_STEP // 2) * is_last
        for number, heard in list(enumerate(own.heard))[around : around + _MOST_OUTPUTS_OF_A_STEP]:
            text, came = monitor.semantics.text(heard.output), origin + heard.by
            wrong = is_last and number == explained
            marks.append(Mark("output", text, step, came, came, wrong=wrong))
    recent = (each for each in marks if each.step >= first or each.end > origins[first])
    return tuple(sorted(recent, key=lambda each: (each.step, bool(each.window))))


def _timers(monitor: TimedMonitor, origins: list[int]) -> Iterator[Mark]:
    """Each run of a timer, from its start to the end of the last step that began during it."""
    starts = [step.configurations[0] for step in monitor.trace()] + monitor.configurations[:1]
    running: dict[Timer, Mark] = {}
    for step, at in enumerate(starts[: len(origins) - 1]):
        before, running, end = running, {}, origins[step + 1]
        for timer, moment in zip(at.zone.timers, at.zone.expiries, strict=True):
            started = origins[step] + at.zone.latest(moment) - timer.latest - monitor.tolerance
            if timer in before and started <= before[timer].start:
                running[timer] = replace(before.pop(timer), end=end)
            else:
                outcomes = monitor.semantics.untimed.expire(at.at, timer)
                name = _name(timer, [written(x.reply) for x in outcomes if not is_silent(x)])
                running[timer] = _run(name, timer, step - 1, started, end)
        for timer, run in before.items():
            is_cut = run.end < run.start + timer.earliest - monitor.tolerance
            yield replace(run, kind="stopped") if is_cut else run
    yield from running.values()


def _run(name: str, timer: Timer, step: int, started: int, end: int) -> Mark:
    window = started + timer.earliest, started + timer.latest
    return Mark("timer", name, step, started, end, window)


def _name(timer: Timer, outputs: list[str | None]) -> str:
    return " / ".join([str(timer.action), *filter(None, outputs[:1])])
