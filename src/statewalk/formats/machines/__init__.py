"""Behaviour models, a folder for each format."""
