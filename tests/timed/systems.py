"""Small timed models as rows, systems that follow them, and an oracle from the definition."""

from itertools import product
from random import Random
from typing import NamedTuple

import statewalk


class Row(NamedTuple):
    source: str
    input: str | None
    target: str | None
    output: str | None = None
    window: tuple[int, int] = (0, 0)
    """In milliseconds, for a row with no input."""
    fault: str = ""


SESSION = [
    Row("down", "connect", "up", "connack"),
    Row("down", "ping", None, "refused"),
    Row("down", "disconnect", None, "refused"),
    Row("up", "connect", None, "refused"),
    Row("up", "ping", "up", "pong"),
    Row("up", "disconnect", "down", "bye"),
    Row("up", None, "down", "will", (2_000, 3_000)),
]


def model_of(rows):
    builder = statewalk.ModelBuilder("timed", initial=rows[0].source)
    for row in rows:
        after = None if row.input else "{}ms..{}ms".format(*row.window)
        builder.transition(row.source, row.input, row.target, output=row.output, after=after)
    return builder.build()


def changed(rows, number, **changes):
    return [row._replace(**changes) if at == number else row for at, row in enumerate(rows)]


def random_rows(seed, *, silent=0.3, second_timer=0.3, at_once=0.15):
    """Every state takes both inputs, unless it is left at once."""
    rng = Random(seed)
    states, rows = [f"s{each}" for each in range(rng.randint(2, 4))], []
    for number, state in enumerate(states):
        following = states[(number + 1) % len(states)]
        if number % 2 and rng.random() < at_once * 2:
            rows.append(Row(state, None, following, rng.choice([None, f"now{number}"])))
            continue
        rows.append(Row(state, "a", following, f"a{number}"))
        rows.append(Row(state, "b", rng.choice([None, state, state, *states]), rng.choice("xy")))
        windows = set()
        while rng.random() < (second_timer if windows else 0.9) and len(windows) < 2:
            earliest = rng.choice([20, 24, 30])
            windows.add((earliest, earliest + rng.choice([0, 0, 5, 10])))
        for window in sorted(windows):
            output = None if rng.random() < silent else f"t{number}"
            rows.append(Row(state, None, rng.choice(states), output, window))
    return rows


class Device:
    """It follows rows on a clock of its own, and picks each timer's moment as that starts."""

    def __init__(self, rows, seed=0, pick=None):
        self.rows, self.pick, self.logs = rows, pick or Random(seed).randint, []

    def reset(self):
        self.now, self.outbox, self.log, self.due = 0, [], [], {}
        self.logs.append(self.log)
        self._enter(self.rows[0].source)

    def step(self, symbol, /):
        row = next(each for each in self.rows if each[:2] == (self.state, symbol))
        self.log.append((symbol, row.output))
        self._follow(row)
        return row.output

    def advance(self, seconds):
        end = self.now + round(seconds * 1000)
        while self.due and min(self.due.values()) <= end:
            row = min(self.due, key=self.due.get)
            self._pass_until(self.due.pop(row))
            self._expire(row)
        self._pass_until(end)

    def receive(self, timeout):
        return self.outbox.pop(0) if self.outbox else None

    def _pass_until(self, time):
        self.log += [time - self.now] * (time > self.now)
        self.now = time

    def _expire(self, row):
        for _ in range(bool(row.output) * {"missing": 0, "repeated": 2}.get(row.fault, 1)):
            self.outbox.append(row.output)
            self.log.append(row.output)
        self._follow(row)

    def _follow(self, row):
        if row.target and row.fault != "unrestarted":
            self._enter(row.target, kept=self.due if row.fault == "unstopped" else {})

    def _enter(self, state, kept=()):
        self.state, self.due = state, dict(kept)
        timers = [row for row in self.rows if row[:2] == (state, None)]
        if timers and timers[0].window == (0, 0):
            self._expire(timers[0])
        else:
            self.due |= {row: self.now + self.pick(*row.window) for row in timers}


def allows(rows, log, slack):
    """Whether the rows allow a log, with each window wider by `slack`: by trying every moment.

    A log has a pair for an input and its reply, a name for an output, and a number for silence.
    """

    def entered(state, unheard):
        timers = [row for row in rows if row[:2] == (state, None)]
        if timers and timers[0].window == (0, 0):
            return expired(timers[0], unheard)
        moments = (range(row.window[0] - slack, row.window[1] + slack + 1) for row in timers)
        return {(state, tuple(zip(timers, x, strict=True)), unheard) for x in product(*moments)}

    def expired(row, unheard):
        return entered(row.target, unheard + (row.output,) * bool(row.output))

    def closed(now):
        due = [(row, unheard) for _, timers, unheard in now for row, left in timers if not left]
        return now.union(*(expired(*each) for each in set(due)))

    now = entered(rows[0].source, ())
    for entry in log:
        if isinstance(entry, str):
            now = {(*rest, unheard[1:]) for *rest, unheard in now if unheard[:1] == (entry,)}
        elif isinstance(entry, tuple):
            before, now = now, set()
            for state, timers, unheard in before:
                for row in (x for x in rows if (x.source, x.input, x.output) == (state, *entry)):
                    now |= (
                        entered(row.target, unheard) if row.target else {(state, timers, unheard)}
                    )
        else:
            for _ in range(entry):
                now = closed(
                    {
                        (state, tuple((row, left - 1) for row, left in timers), ())
                        for state, timers, unheard in now
                        if not unheard and all(left for _, left in timers)
                    }
                )
    return any(not unheard for *_, unheard in now)
