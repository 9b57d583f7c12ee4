"""The core vocabulary: machines, expressions, suites and errors."""
