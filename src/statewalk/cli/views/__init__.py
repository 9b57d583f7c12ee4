"""Printing results that take more than a few lines."""
