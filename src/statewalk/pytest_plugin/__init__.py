"""The pytest plugin: each generated test is its own item."""
