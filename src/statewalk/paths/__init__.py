"""Feasible tests, with solved inputs, for models with data."""
