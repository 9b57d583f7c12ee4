"""Invariants, and rules about the order of steps."""
