"""Running a Python package's tests on its mutants, each in a forked process."""
