"""Covering arrays: few rows that show every possible combination of t values."""
