"""Clocks for any semantics that has timers: letting time pass becomes an action."""
