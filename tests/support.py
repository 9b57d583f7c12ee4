"""Places that tests read from, and small machines written as numbers."""

from pathlib import Path

import numpy as np
import pytest

from statewalk.model.machine import Machine
from statewalk.semantics.kinds import semantics_of
from statewalk.semantics.monitor import Monitor

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CORPUS = ROOT.parent / "shared" / "corpus"

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not beside the clone")


def machine_of(rows, *, states=None, inputs=None, outputs=None):
    """From rows of source, input, target and output. A size not given is the least that fits."""
    columns = np.array(rows, dtype=np.int32).reshape(-1, 4).T.copy()
    sizes = ("s", states, columns[[0, 2]]), ("i", inputs, columns[1]), ("o", outputs, columns[3])
    names = (
        tuple(f"{letter}{index}" for index in range(used.max() + 1 if size is None else size))
        for letter, size, used in sizes
    )
    return Machine("small", *names, 0, *columns)


def monitor_of(model):
    return Monitor(semantics_of(model))
