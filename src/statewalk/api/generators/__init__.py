"""A module for each family of methods behind `generate`."""
