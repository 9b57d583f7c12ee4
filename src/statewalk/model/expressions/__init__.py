"""Guards and updates: a subset of Python that is parsed, checked and evaluated, never run."""
