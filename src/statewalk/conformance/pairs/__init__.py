"""Suites for one extra state, built by covering pairs of transitions."""
