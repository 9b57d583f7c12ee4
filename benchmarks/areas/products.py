"""Product lines: loading, the cheapest and likeliest products, and samples of generated models.

To time flamapy beside the loading, set FLAMAPY_PYTHON to a Python that has `flamapy-fm`.
Samples of real models are in `benchmarks.experiments.product_samples`.
"""

import json
import os
import sys
from collections.abc import Iterator
from random import Random
from statistics import fmean

from benchmarks.feature_models import random_uvl
from benchmarks.harness import CORPUS, EXAMPLES, Report, time_call, time_cli, time_process
from statewalk import LimitError, cheapest_product, likeliest_products, load_features
from statewalk.analyses.products.formats.uvl import parse_uvl
from statewalk.formats.text.tables import write_table

LINUX = CORPUS / "features/uvl/linux.uvl"
_OUR_LOAD = "import sys, statewalk; statewalk.load_features(sys.argv[1])"
_FLAMAPY_LOAD = (
    "import sys; from flamapy.metamodels.fm_metamodel.transformations import UVLReader; "
    "UVLReader(sys.argv[1]).transform()"
)
_MODELS_PER_SIZE = 10


def run(report: Report) -> None:
    if LINUX.exists():
        _linux(report)
    else:
        report.skip("Linux", "the corpus is not beside the clone")
    if LINUX.exists():
        header = ["model", "features", "seconds", "proved", "features' probabilities"]
        report.table("The likeliest product of real models", header, _likeliest())
    commands = ["check", "likeliest", "cheapest", "sample"]
    report.table("Seconds per process", ["features", *commands], _commands(report, commands))
    report.table(
        f"Methods, as means over {_MODELS_PER_SIZE} generated models",
        ["features", "method", "probability lost", "seconds", "extra cost", "seconds"],
        _methods(),
    )


def _linux(report: Report) -> None:
    ours = time_process(sys.executable, "-c", _OUR_LOAD, LINUX).seconds
    if python := os.environ.get("FLAMAPY_PYTHON"):
        peer = time_process(python, "-c", _FLAMAPY_LOAD, LINUX, repeats=1).seconds
        what = f"flamapy's time to load Linux ({peer:.1f} s) over ours ({ours:.2f} s)"
        report.target(what, peer / ours, at_least=20)
    else:
        report.skip(f"flamapy beside our {ours:.2f} s to load Linux", "FLAMAPY_PYTHON is not set")
    random, table = Random(0), report.scratch / "linux-costs.csv"
    costs = [(name, random.randint(1, 100)) for name in load_features(LINUX).features]
    write_table(table, ["feature", "cost"], costs)
    done = time_cli("products", "cheapest", LINUX, "--costs", table, "--json")
    report.target("seconds to find the cheapest Linux product", done.seconds, at_most=5)
    report.target("and it is proved", int(json.loads(done.stdout)["optimal"]), at_least=1)


def _likeliest() -> Iterator[list[object]]:
    for path in sorted(LINUX.parent.iterdir()):
        done = time_cli("products", "likeliest", path, "--json", repeats=1)
        result, size = json.loads(done.stdout), len(load_features(path).features)
        shares = "exact" if result["feature_probabilities"] else "undecided"
        yield [path.stem, size, done.seconds, result["optimal"], shares]


def _commands(report: Report, commands: list[str]) -> Iterator[list[object]]:
    paths = {8: EXAMPLES / "coffee/features.uvl"}
    for size in 100, 1000:
        paths[size] = report.scratch / f"{size}.uvl"
        paths[size].write_text(random_uvl(size, seed=0))
    for size, path in paths.items():
        yield [size, *(time_cli("products", name, path, repeats=2).seconds for name in commands)]


def _methods() -> Iterator[list[object]]:
    for size in 13, 40, 85:
        models = [parse_uvl(random_uvl(size, seed), "m") for seed in range(_MODELS_PER_SIZE)]
        best: dict[object, list[float]] = {}
        for method in ["exact", "ants", "random", *["exhaustive"] * (size == 13)]:
            row: list[object] = [size, method]
            for solve, key in (likeliest_products, "probability"), (cheapest_product, "cost"):
                seconds, values = zip(
                    *(_solved(solve, each, method, key) for each in models), strict=True
                )
                optima = best.setdefault(solve, list(values))
                gaps = [
                    abs(a / b - 1) for a, b in zip(values, optima, strict=True) if a is not None
                ]
                stopped = f" ({values.count(None)} stopped)" * (None in values)
                row += [f"{fmean(gaps):.1%}{stopped}", fmean(seconds)]
            yield row


def _solved(solve, model, method: str, key: str) -> tuple[float, float | None]:
    def answer() -> float | None:
        try:
            result = solve(model, method=method)
        except LimitError:
            return None
        assert result.optimal or method != "exact"
        return getattr(result, key)

    return time_call(answer, repeats=1)
