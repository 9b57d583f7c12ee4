"""Covering suites: feasible paths to goals, with solved inputs, merged into few tests."""
