"""SCXML."""
