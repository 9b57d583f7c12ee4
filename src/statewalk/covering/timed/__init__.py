"""Covering suites for models with timers."""
