"""KISS2 state tables."""
