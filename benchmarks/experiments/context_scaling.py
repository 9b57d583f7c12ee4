"""How large a component gets a proven suite in context: `python -m ... [STATES ...]`."""

import sys
from pathlib import Path

from benchmarks.areas.context import SCALING_HEADER, scaling_row
from benchmarks.harness import Report

if __name__ == "__main__":
    sizes = list(map(int, sys.argv[1:])) or [4, 6, 8, 10, 20]
    rows = (scaling_row(states, seed) for states in sizes for seed in (11, 12, 13))
    Report(Path()).table("Components with 3 inputs and outputs, in 6 states", SCALING_HEADER, rows)
