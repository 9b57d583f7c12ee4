"""Fault-seeking tests, for models whose suites prove little. They come from the model alone."""
