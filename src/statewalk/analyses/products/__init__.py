"""Product lines: analysing feature models and choosing configurations."""
