"""A file for each command; each exposes a click command named `command`."""
