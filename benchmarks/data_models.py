"""Models with data for benchmarks and tests: seeded ones, and those of the corpus."""

import csv
import re
from pathlib import Path
from random import Random

from statewalk import ModelBuilder
from statewalk.model.kinds import Model

_MODES = ["idle", "normal", "eco", "service"]


def random_data_model(transitions: int, *, seed: int, variables: int = 12) -> Model:
    """A controller with about eight transitions a state, two thirds of them guarded.

    Half its variables are unbounded counters, and a quarter keep arguments; the rest are flags
    and a mode. A guard has one to three comparisons, and its negation has a transition too.
    Nothing makes the guards satisfiable, so some transitions may be unreachable.
    """
    random = Random(seed)
    counters = [f"count{index}" for index in range(variables // 2)]
    levels = [f"level{index}" for index in range(variables // 4)]
    flags = [f"flag{index}" for index in range(variables - len(counters) - len(levels) - 1)]
    states = [f"s{index}" for index in range(transitions // 8)]
    builder = ModelBuilder(f"controller_{transitions}", initial=states[0])
    for name in counters + levels:
        builder.variable(name, 0)
    for name in flags:
        builder.variable(name, False)
    builder.variable("mode", type=_MODES)
    inputs = {f"in{index}": index % 2 == 1 for index in range(10)}
    for name, has_parameter in inputs.items():
        builder.input(name, parameters={"x": "0..1000"} if has_parameter else {})

    def comparison(has_parameter: bool) -> str:
        counter, other = random.sample(counters, 2)
        level, relation = random.choice(levels), random.choice(["<", "<=", "==", ">=", ">"])
        on_variables = [
            f"{counter} {relation} {random.randint(1, 12)}",
            f"{counter} {relation} {other} + {random.randint(0, 3)}",
            f"{counter} % {random.randint(2, 5)} == 1",
            f"{level} {relation} {random.randint(1, 999)}",
            random.choice(["", "not "]) + random.choice(flags),
            f"mode == {random.choice(_MODES)}",
        ]
        on_parameter = [
            f"x {relation} {random.randint(1, 999)}",
            f"x {relation} {level} + {random.randint(1, 50)}",
            f"x == {random.randint(2, 9)} * {counter} + {random.randint(0, 99)}",
        ]
        return random.choice(on_variables + on_parameter * 2 * has_parameter)

    def update(has_parameter: bool) -> str:
        counter, level, flag = (random.choice(each) for each in (counters, levels, flags))
        return random.choice(
            [
                *[f"{counter} += 1"] * 3,
                f"{counter} = 0",
                f"{flag} = not {flag}",
                f"mode = {random.choice(_MODES)}",
                *[f"{level} = x", f"{level} += x"] * has_parameter,
            ]
        )

    cells = [(state, name) for name in list(inputs)[1:] for state in range(len(states))]
    random.shuffle(cells)
    ring = [(state, "in0") for state in range(len(states))]  # so that every state has a way in
    count = 0
    for state, name in ring + cells:
        guards: list[str | None] = [None]
        if random.random() < 0.5 and count + 2 <= transitions:
            guard = " and ".join(comparison(inputs[name]) for _ in range(random.randint(1, 3)))
            guards = [guard, f"not ({guard})"]
        for index, when in enumerate(guards[: transitions - count]):
            onward = name == "in0" and index == 0
            builder.transition(
                states[state],
                name,
                states[(state + 1) % len(states)] if onward else random.choice(states),
                when=when,
                do=[update(inputs[name]) for _ in range(random.randint(0, 2))],
                output=f"out{random.randrange(5)}({random.choice(counters + levels)})",
                id=f"t{count}",
            )
            count += 1
    return builder.build()


def korel_atm(corpus: Path) -> Model:
    """Korel's ATM. Its table has `Card(pin, sb, cb)` set the variables of those names."""
    builder = ModelBuilder("korel_atm", initial="START").variable("l", "")
    for name in ("attempts", "pin", "sb", "cb"):
        builder.variable(name, 0)
    return _with_table(builder, corpus / "efsm" / "atm_korel23.tsv", "int", ("pin", "sb", "cb"))


def connection_protocol(corpus: Path) -> Model:
    builder = ModelBuilder("scp", initial="s1")
    for name in ("TryCount", "ReqQos", "FinQos"):
        builder.variable(name, 0)
    return _with_table(builder, corpus / "efsm" / "scp.tsv", "0..3", ())


def _with_table(builder: ModelBuilder, path: Path, kind: str, kept: tuple[str, ...]) -> Model:
    rows = csv.DictReader(path.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    for row in rows:
        symbol, *names = re.findall(r"\w+", row["input"])
        builder.input(symbol, parameters={f"new_{n}" if n in kept else n: kind for n in names})
        builder.transition(
            row["source"],
            symbol,
            row["target"],
            when=row["guard"].replace("&", "and") or None,
            do=[*(f"{name} = new_{name}" for name in names if name in kept), row["action"]],
            output=row["output"].split(";") if row["output"] else None,
            id=row["id"],
        )
    return builder.build()
