"""Product lines: which configurations to test."""
