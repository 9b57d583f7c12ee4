"""Run the benchmarks of some areas, or of all. Exits 1 if a target is missed."""

import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import click

from benchmarks import areas
from benchmarks.harness import Report

AREAS = [module.name for module in pkgutil.iter_modules(areas.__path__)]


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(AREAS))
def main(names: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        report = Report(Path(scratch))
        for name in names or AREAS:
            print(f"\n## {name}")
            import_module(f"{areas.__name__}.{name}").run(report)
    sys.exit(1 if report.missed else 0)


main()
