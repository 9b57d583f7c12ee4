"""The parts of a checking sequence: one test that proves a system that cannot be reset."""
