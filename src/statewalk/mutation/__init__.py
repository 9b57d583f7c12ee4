"""Faults in models and programs, and which tests catch them."""
