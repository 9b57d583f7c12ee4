"""What is fuzzed: each reader, the files that seed it, and what is done with what it reads."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import statewalk
from statewalk import StatewalkError
from statewalk.formats.frequencies import read_frequencies
from statewalk.formats.known_failures import read_known_failures
from statewalk.formats.penalties import read_penalties
from tests.graphwalker.support import edge, model, write_json
from tests.support import EXAMPLES

SEEDS = Path(__file__).parent / "seeds"
ATM, DOOR = EXAMPLES / "models/atm.yaml", EXAMPLES / "budget/door.yaml"
SERVER, COFFEE = EXAMPLES / "products/server.uvl", EXAMPLES / "coffee/features.uvl"

_model, _features = cache(statewalk.load), cache(statewalk.load_features)


class Target(NamedTuple):
    suffix: str
    use: Callable[[Path], object]
    """Reads a file, and returns what a user would be shown of it."""
    seeds: Callable[[Path], list[str]]
    """Sound texts, given a folder to make them in."""

    def run(self, data, folder):
        """Whether the data was accepted. Any exception is a fault of the product."""
        (path := folder / f"input{self.suffix}").write_bytes(data)
        try:
            shown = self.use(path)
        except StatewalkError:
            return False
        shown = shown.as_json() if hasattr(shown, "as_json") else shown
        json.dumps(shown, allow_nan=False, ensure_ascii=False).encode()
        return True


def _files(use, *names):
    paths = [EXAMPLES / name if "/" in name else SEEDS / name for name in names]
    return Target(paths[0].suffix, use, lambda _: [path.read_text() for path in paths])


def _texts(use, *texts):
    """For a language that is written inside a model file."""
    return Target(
        ".txt", lambda path: use(path.read_text(errors="ignore"), path.parent), lambda _: [*texts]
    )


def _checked(path):
    loaded = statewalk.load(path)
    return statewalk.check(loaded).as_json(), loaded.digest, loaded.states, loaded.inputs


def _in_bulk_too(setting):
    """Large files take a faster way through their reader, which must give the same model."""

    def digest(path):
        with suppress(StatewalkError):
            return statewalk.load(path).digest

    def use(path):
        with patch(f"statewalk.formats.machines.{setting}.BULK_ABOVE", 0):
            in_bulk = digest(path)
        assert in_bulk == digest(path)
        return statewalk.load(path).states

    return use


def _with_expressions(text, folder):
    guard, _, updates = text.partition("\n")
    builder = statewalk.ModelBuilder("m", initial="a").variable("x", 0, type="-3..3")
    builder.variable("s", "").variable("b", False).input("go", parameters={"n": "0..9"})
    builder.transition("a", "go", "a", when=guard, do=updates, output="ok(x)")
    return statewalk.check(builder.build())


def _with_scripts(text, folder):
    guard, _, actions = text.partition("\n")
    drawn = model(edge("go", "a", "a", guard=guard, actions=[actions]))
    return _checked(write_json(folder, drawn | {"actions": ["x = 0; s = ''; b = false;"]}))


def _with_constraint(text, folder):
    builder = statewalk.ModelBuilder("m", initial="a").final("b")
    builder.transition("a", "x", "a", id="p").transition("a", "y", "b", id="q")
    return statewalk.fit_usage(builder.constraint(text, expert="e").build(), effort="low")


def _suite(path):
    suite = statewalk.load_suite(path)
    return suite.method, suite.guarantee, suite.notes, [test.calls() for test in suite]


def _scored(path):
    return statewalk.score(_model(DOOR), path, effort="low")


def _ran(path):
    """Not as JSON, because a test may send NaN on purpose."""
    return str(statewalk.run(path, _Faulty(), model=_model(ATM), min_coverage=50))


def _generated_suites(*model_files):
    def seeds(folder):
        for each in model_files:
            statewalk.save_suite(
                statewalk.generate(each, method="tour" if each == DOOR else None),
                folder / "suite.jsonl",
            )
            yield (folder / "suite.jsonl").read_text()

    return lambda folder: list(seeds(folder))


class _Faulty:
    def reset(self):
        pass

    def step(self, symbol, /, **args):
        return {"push": "opens", "close": "shut", "insert": "prompt"}.get(symbol)


def _recorded_results(folder):
    suite = statewalk.load_suite(EXAMPLES / "budget/door_tests.txt", DOOR)
    statewalk.run(suite, _Faulty(), results=folder / "results.jsonl", only=[1, 2, 3])
    return [(folder / "results.jsonl").read_text()]


def _merged(path):
    alone = statewalk.merge(path, junit=path.with_suffix(".xml"))
    judged = statewalk.merge(path, model=_model(DOOR), min_coverage=50)
    return str(alone), str(judged), judged.seconds


def _products(path):
    features = statewalk.load_features(path)
    if len(features.features) > 100:  # a header alone can ask for a million
        return features.features[:100]
    shown = [statewalk.check_products(features, effort="low").as_json()]
    for best in statewalk.cheapest_product, statewalk.likeliest_products:
        with suppress(StatewalkError):
            shown.append(best(features).as_json())
    return shown


def _fitted(path):
    return statewalk.fit_usage(log=path)


TARGETS = {
    "yaml": _files(_checked, "moore.yaml", "models/usage.yaml", "models/lossy_link.yaml"),
    "yaml-data": _files(_checked, "data.yaml", "models/atm.yaml", "coffee/behaviour.yaml"),
    "yaml-usage": _files(_checked, "modules.yaml", "usage/cart.yaml"),
    "yaml-bulk": _files(_in_bulk_too("yaml.reader"), "blocks.yaml", "models/usage.yaml"),
    "dot": _files(_checked, "grammar.dot", "models/context.dot"),
    "dot-bulk": _files(_in_bulk_too("dot.graph"), "grammar.dot", "models/context.dot"),
    "dot-drawing": _files(_checked, "drawing.dot"),
    "grid": _files(_checked, "grid.csv"),
    "plain-graphml": _files(_checked, "prose.graphml"),
    "table": _files(_checked, "table.csv", "data.csv"),
    "mermaid": _files(_checked, "diagram.mmd", "statechart.mmd", "page.md"),
    "mermaid-regions": _files(_checked, "regions.mmd", "exported.mmd"),
    "plantuml": _files(_checked, "chart.puml"),
    "scxml": _files(_checked, "chart.scxml"),
    "xstate": _files(_checked, "xstate.json", "markup.json"),
    "yaml-chart": _files(_checked, "chart.yaml"),
    "kiss2": _files(_checked, "table.kiss2"),
    "fst": _files(_checked, "arcs.fst"),
    "graphwalker": _files(_checked, "graphwalker/shop.json"),
    "graphml": _files(_checked, "drawn.graphml"),
    "expressions": _texts(
        _with_expressions,
        "0 <= x < n // 2 and not b or x in (1, -2)\nx = min(x + 1, 3) if b else abs(n % 2)",
        "s.startswith('a') or len(s) ** 2 < 9\ns = str(n) + '!'; b = True; x -= 1",
    ),
    "javascript": _texts(
        _with_scripts,
        "x < 3 && !b || s.length === 0\nif (x % 2 == 0) { x++; } else b = x > 1 ? true : false;",
        "\nglobal.z = 1;",
        "Math.max(x, -1) < 0x4;\nvar y = x = Math.floor(x / 2); s = 'a\\u0041';",
    ),
    "constraints": _texts(_with_constraint, "10% <= P(p) <= 2 * P(a.y)", "sqrt(P(p)) = P(q)^2"),
    "suite": Target(".jsonl", _suite, _generated_suites(DOOR, ATM)),
    "suite-run": Target(".jsonl", _ran, _generated_suites(ATM)),
    "suite-table": _files(_ran, "steps.csv"),
    "suite-lines": _files(_scored, "budget/door_tests.txt"),
    "results": Target(".jsonl", _merged, _recorded_results),
    "known-failures": _files(
        lambda path: len(read_known_failures(path, _model(DOOR))), "known.csv"
    ),
    "penalties": _files(lambda path: [*read_penalties(path).table.values()], "penalties.yaml"),
    "frequencies": _files(lambda path: [*read_frequencies(path).items()], "budget/frequencies.csv"),
    "uvl": _files(_products, "phone.uvl", "coffee/features.uvl"),
    "featureide": _files(_products, "phone.xml"),
    "dimacs": _files(_products, "phone.dimacs"),
    "spla": _files(_products, "products/server.spla"),
    "costs": _files(
        lambda path: statewalk.cheapest_product(_features(SERVER), costs=path),
        "products/server_costs.csv",
    ),
    "probabilities": _files(
        lambda path: statewalk.likeliest_products(_features(SERVER), probabilities=path),
        "probabilities.csv",
    ),
    "sample": _files(
        lambda path: statewalk.measure_sample(_features(COFFEE), path), "coffee/sample.csv"
    ),
    "configuration": _files(
        lambda path: statewalk.check_products(_features(COFFEE), product=path), "configuration.xml"
    ),
    "kills-table": _files(statewalk.mutants, "kills.csv"),
    "kills-spaced": _files(statewalk.mutants, "kills.txt"),
    "pit": _files(statewalk.mutants, "pit.xml"),
    "stryker": _files(statewalk.mutants, "stryker.json"),
    "log-table": _files(_fitted, "log.csv", "dated_log.csv"),
    "log-lines": _files(_fitted, "log.jsonl"),
}
