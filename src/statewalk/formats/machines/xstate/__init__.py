"""Statecharts in JSON: XState's, and those of the `transitions` library."""
