"""A module for each area; each has `run(report)`."""
