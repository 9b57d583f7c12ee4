"""Models written as Python classes."""
