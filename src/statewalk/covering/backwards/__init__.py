"""Searching from a goal back to the configurations that are known."""
