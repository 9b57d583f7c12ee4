"""Transition tables from a spreadsheet."""
