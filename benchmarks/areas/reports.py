"""Pictures and reports, on random machines of rising size and on a real one of 3,410 states."""

import statewalk
from benchmarks.harness import EXAMPLES, LARGEST_REAL, time_call, time_cli
from tests.random_machines import random_machine


class WrongOutput:
    """The machine itself, but for the output of its last transition."""

    def __init__(self, machine):
        self.machine = machine
        self.transitions = machine.table.transition.tolist()

    def reset(self):
        self.state = self.machine.initial

    def step(self, symbol):
        machine = self.machine
        transition = self.transitions[self.state][machine.input_index[symbol]]
        self.state = machine.target[transition]
        return None if transition == machine.transition_count - 1 else machine.output_of(transition)


def measure(path, scratch):
    """For a failing run of a transition tour."""
    model, results = statewalk.load(path), scratch / f"{path.stem}.jsonl"
    svg, html = scratch / "model.svg", scratch / "report.html"
    run = statewalk.run(model, WrongOutput(model), method="tour", results=results)
    drawn, _ = time_call(lambda: statewalk.draw(model, svg), repeats=2)
    written, page = time_call(
        lambda: statewalk.write_report(model, results, output=html), repeats=2
    )
    process = time_cli("report", path, results, "-o", html, repeats=2)
    return {
        "model": path.stem,
        "states": len(model.states),
        "steps": run.steps,
        "draw s": drawn,
        "draw process s": time_cli("draw", path, "-o", svg, repeats=2).seconds,
        "report s": written,
        "report process s": process.seconds,
        "peak MB": process.peak_mb,
        "page kB": page.size / 1000,
    }


def run(report):
    paths = [EXAMPLES / "sqlite" / "transactions.yaml"]
    for states in (30, 300, 3_000):
        paths.append(report.scratch / f"random_{states}.dot")
        statewalk.save(random_machine(states, 10, 5, seed=1), paths[-1])
    paths += [LARGEST_REAL] * LARGEST_REAL.is_file()
    rows = [measure(path, report.scratch) for path in paths]
    report.table("Pictures and reports", list(rows[0]), ([*row.values()] for row in rows))
    usual, large = rows[2:4]
    for column in "draw process s", "report process s", "peak MB", "page kB":
        report.target(f"{column}, 3,000 states over 300", large[column] / usual[column], at_most=10)
    if not LARGEST_REAL.is_file():
        return report.skip(LARGEST_REAL.name, "the corpus is not beside the clone")
    share = 1000 * rows[-1]["page kB"] / LARGEST_REAL.stat().st_size
    return report.target(
        f"{LARGEST_REAL.name}: the page's size over the model's", share, at_most=0.1
    )
