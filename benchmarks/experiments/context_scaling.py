"""How large a component gets a proven suite in context: `python -m ... [STATES ...]`."""

import sys
from pathlib import Path

from benchmarks.areas.context import SCALING_HEADER, scaling_row
from benchmarks.harness import Report

if __name__ == "__main__":
    sizes = list(map(int, sys.argv[1:])) or [6, 8, 10, 15, 20]
    rows = (scaling_row(states, pairs=24 if states <= 6 else 5) for states in sizes)
    Report(Path()).table("Components with 3 inputs and outputs, in 6 states", SCALING_HEADER, rows)
